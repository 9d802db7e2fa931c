import pickle

import numpy as np
import pandas as pd
import pytest
import quapy as qp
from labelshift_rs import ClassifierQuantifier, LabelShiftedClassifier
from labelshift_rs.quapy import QuaPyMethod
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

CLASSIFIERS = [
    LogisticRegression(),
    LogisticRegression(class_weight="balanced"),
    LinearSVC(),
    make_pipeline(StandardScaler(), LogisticRegression()),
    make_pipeline(StandardScaler(), make_pipeline(GaussianNB())),
]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_adapting_gains_accuracy(features, classifier):
    x, y, target, truth = features
    names = np.array(["z", "b", "m"])
    adapter = clone(LabelShiftedClassifier(classifier)).fit(pd.DataFrame(x), names[y])
    adapter = pickle.loads(pickle.dumps(adapter))
    assert adapter.score(target, names[truth]) > clone(classifier).fit(x, y).score(target, truth) + 0.03


def test_weights_are_rebased_floored_and_multiplied(features):
    x, y, target, truth = features
    fitted = ClassifierQuantifier(LogisticRegression(), "acc").fit(x, y)
    batch = target[(truth == 2) & (target[:, 2] > 3)]
    assert fitted.get_importance_weights(batch) == pytest.approx([0, 0, 3])
    # In the first 750 rows, class 2 has a fifth and not a third.
    own = LogisticRegression(class_weight={0: 2, 1: 1, 2: 0.5})
    adapter = LabelShiftedClassifier(own, FrozenEstimator(fitted), weight_epsilon=0.01).fit(x[:750], y[:750])
    assert adapter.get_classifier(batch).class_weight == pytest.approx({0: 0.02, 1: 0.01, 2: 2.5})
    assert own.class_weight == {0: 2, 1: 1, 2: 0.5} and not hasattr(own, "coef_")


@pytest.mark.parametrize(
    "classifier", [KNeighborsClassifier(), make_pipeline(KNeighborsClassifier()), LinearRegression()]
)
def test_an_unsuitable_classifier_is_refused_at_fit(features, classifier):
    adapter = LabelShiftedClassifier(classifier)
    assert adapter.get_params()["weight_epsilon"] == 1e-4
    with pytest.raises(ValueError, match="class_weight or sample_weight"):
        adapter.fit(*features[:2])


def test_quapy_scores_our_method_as_it_does_its_own(features):
    x, y, target, truth = features
    protocol = qp.protocol.UPP(qp.data.LabelledCollection(target, truth), sample_size=200, repeats=20, random_state=0)
    methods = QuaPyMethod(LogisticRegression(), "pacc"), qp.method.aggregative.PACC(LogisticRegression())
    ours, theirs = (qp.evaluation.evaluate(method.fit(x, y), protocol, "mae") for method in methods)
    assert ours == pytest.approx(theirs, abs=1e-3)
    search = qp.model_selection.GridSearchQ(
        QuaPyMethod(LogisticRegression()), {"method": ["cc", "auto"]}, protocol, refit=False
    )
    assert search.fit(x, y).best_params_ == {"method": "auto"}
