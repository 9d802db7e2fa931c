"""The peers' methods, fitted on posteriors that are already there."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from datasets import BATCH_SIZE, Scores
from harness import Array
from mlquantify.counting import GACC, GPACC
from mlquantify.likelihood import EMQ
from mlquantify.matching import KDEyML
from quapy.data import LabelledCollection
from quapy.method import aggregative
from quapy.model_selection import GridSearchQ
from quapy.protocol import UPP
from sklearn.base import BaseEstimator, ClassifierMixin

Estimator = Callable[[Array], Any]

BANDWIDTHS = [0.01, 0.02, 0.05, 0.1, 0.2]


class Identity(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose features are its probabilities."""

    def fit(self, x: Array, y: Array) -> "Identity":
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, x: Array) -> Array:
        return x

    def predict(self, x: Array) -> Any:
        return x.argmax(axis=1)

    def decision_function(self, x: Array) -> Array:
        return x[:, 1]


def quapy_method(method: str, classifier: Any, **settings: Any) -> Any:
    """QuaPy's counterpart of one of our methods, at its defaults."""
    if method in ("cc", "em"):
        settings.pop("val_split", None)
    make = {
        "cc": aggregative.CC,
        "acc": aggregative.ACC,
        "pacc": aggregative.PACC,
        "bbse-hard": aggregative.BBSEhard,
        "bbse-soft": aggregative.BBSEsoft,
        "rlls": aggregative.RLLS,
        "em": aggregative.EMQ,
        "em-bcts": aggregative.EMQ.EMQ_BCTS,
        "kdey": aggregative.KDEyML,
        "kdey-hd": aggregative.KDEyHD,
        "kdey-cs": aggregative.KDEyCS,
        "dys": partial(aggregative.DyS, divergence="topsoe"),
        "smm": aggregative.SMM,
        "x": aggregative.X,
        "t50": aggregative.T50,
        "median-sweep-2": aggregative.MS2,
    }[method]
    return make(classifier, **settings)


def quapy(method: str, scores: Scores) -> Any:
    """A fitted QuaPy method. Its calibration fails on a probability of 0, so those become 1e-12."""
    if method == "kdey-tuned":
        return tuned_kdey(scores)
    x, y = without_zeros(scores.holdout) if method == "em-bcts" else scores.holdout, scores.holdout_labels
    return quapy_method(method, Identity().fit(x, y), fit_classifier=False, val_split=(x, y)).fit(x, y)


def tuned_kdey(scores: Scores) -> Any:
    """KDEy-ML with the bandwidth that GridSearchQ chooses on 40% of the holdout, fitted again on all of it."""
    x, y = scores.holdout, scores.holdout_labels
    fitting, validation = LabelledCollection(x, y).split_stratified(0.6, random_state=0)
    method = aggregative.KDEyML(Identity().fit(x, y), fit_classifier=False, val_split=None)
    protocol = UPP(validation, sample_size=BATCH_SIZE, repeats=20 if x.shape[1] < 100 else 4)
    return GridSearchQ(method, {"bandwidth": BANDWIDTHS}, protocol, raise_errors=True).fit(*fitting.Xy)


def without_zeros(rows: Array) -> Array:
    return np.where(rows == 0, 1e-12, rows)


def mlquantify(method: str, scores: Scores) -> Estimator | None:
    """mlquantify's counterpart of one of our methods, fitted, if it has one."""
    make = {"acc": GACC, "pacc": GPACC, "em": EMQ, "kdey": KDEyML}.get(method)
    estimate: Estimator | None = make and make(Identity()).fit(scores.holdout, scores.holdout_labels).predict
    return estimate
