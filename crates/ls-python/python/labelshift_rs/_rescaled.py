"""Noticing a classifier that class weights do not move, and correcting its probabilities instead."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from ._estimate import Estimate
from ._tables import Floats

# A correction that moves the batch's mean probabilities by less than this is too small to look for.
_LEAST_CHANGE = 0.01

# Retraining must take them this share of the way.
_LEAST_PROGRESS = 0.25


def is_unmoved(before: Floats, after: Floats, weights: Floats) -> bool:
    """Whether retraining changed a batch's mean probabilities far less than Bayes' rule does with the same weights."""
    corrected = before * weights / (before @ weights)[:, None]
    wanted, found = (np.mean(scores - before, axis=0) for scores in (corrected, after))
    return bool(np.linalg.norm(wanted) > _LEAST_CHANGE and found @ wanted < _LEAST_PROGRESS * (wanted @ wanted))


class RescaledClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The classifier of a fitted ``ClassifierQuantifier``, with its probabilities corrected for one estimate."""

    def __init__(self, quantifier: Any, estimate: Estimate) -> None:
        self.quantifier = quantifier
        self.estimate = estimate
        self.classes_ = quantifier.classes_

    def fit(self, X: Any, y: Any) -> Self:
        raise ValueError("this classifier is already fitted; fit the LabelShiftedClassifier that gave it")

    def predict_proba(self, X: Any) -> Any:
        return self.quantifier.rescale(X, self.estimate)

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def decision_function(self, X: Any) -> Any:
        """The corrected log-probabilities or, for two classes, the log-odds."""
        logs = np.log(np.maximum(self.predict_proba(X), np.finfo(np.float64).tiny))
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs
