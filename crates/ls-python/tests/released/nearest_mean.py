"""The classifier inside the stored pickles. scikit-learn's own do not unpickle across its versions."""

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin


class NearestMean(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        self.classes_, y = np.unique(y, return_inverse=True)
        self.means_ = np.array([X[y == k].mean(axis=0) for k in range(len(self.classes_))])
        self.masses_ = np.bincount(y, sample_weight)
        return self

    def predict_proba(self, X):
        return softmax(np.log(self.masses_) - ((X[:, None] - self.means_) ** 2).sum(axis=2) / 2, axis=1)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
