"""The user's own classifiers and methods, as functions that an experiment calls."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import _safe_indexing

from . import _classes, _training
from ._data import Converted
from ._estimate import Estimate
from ._tables import Floats


@dataclass
class OnScores:
    """Takes the holdout, and returns a function from a batch's scores to its shares."""

    on_scores: Callable[[Floats, list[int]], Callable[[Floats], list[float]]]
    definition: str


@dataclass
class OnRows:
    """Takes row numbers to fit on, and returns a function of other row numbers and of any sample's position."""

    on_rows: Callable[..., Any]
    definition: str


def method(given: Any, data: Sequence[Converted]) -> str | OnScores | OnRows:
    if isinstance(given, str):
        return given
    if isinstance(given, type):
        raise ValueError(f"give an instance of {given.__name__}, and not the class")
    if hasattr(given, "fit") and (hasattr(given, "predict") or hasattr(given, "quantify_and_weigh")):
        return _quantifier(given, {each.name: each for each in data})
    if not callable(given):
        raise ValueError(f"{given!r} is no method; give a name, a function, or a quantifier with fit and predict")

    def fit(holdout: Floats, labels: list[int]) -> Callable[[Floats], list[float]]:
        positions = np.array(labels)
        # Every batch is given the same two arrays.
        holdout.flags.writeable = positions.flags.writeable = False
        return lambda target: _shares(given(holdout, positions, target), holdout.shape[1]).tolist()

    return OnScores(fit, name(given))


def name(given: Any) -> str:
    return given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)


def learner(classifier: Any, data: Sequence[Converted], seed: int) -> str | OnRows:
    if isinstance(classifier, str):
        return classifier
    scoring = _training.scoring(classifier)
    if _training.is_frozen(classifier):
        raise ValueError("a trained classifier may have seen these rows; give its scores for new ones, with scores=")
    unseeded = [key for key, value in classifier.get_params().items() if key.endswith("random_state") and value is None]
    seeded = clone(classifier).set_params(**dict.fromkeys(unseeded, seed % 2**32))

    def fit(position: int, rows: list[int], classes: list[str], weights: list[float]) -> tuple[Any, list[float]]:
        x, y = data[position].x, data[position].y[rows]
        order = _order(y, classes)
        by_label = None if set(weights) == {1.0} else np.array(weights)[np.argsort(order)]
        if by_label is not None:
            _training.check_takes_weights(seeded)
        fitted = _training.trained(seeded, _safe_indexing(x, rows), y, by_label)

        def scores(rows: list[int], sample: int | None) -> tuple[Floats, bool]:
            given = np.asarray(getattr(fitted, scoring)(data[position].select(rows, sample)), np.float64)
            # For two classes, scikit-learn gives the second's log-odds.
            values = np.column_stack([np.zeros_like(given), given]) if given.ndim == 1 else given
            return values[:, order], scoring != "predict_proba"

        prior = _training.train_prior(seeded, y)[order] * weights
        return scores, (prior / prior.sum()).tolist()

    return OnRows(fit, _described(classifier))


def _quantifier(given: Any, data: dict[str, Converted]) -> OnRows:
    """One of QuaPy's, or any other that is fitted on features."""

    def fit(dataset: str, rows: list[int], classes: list[str]) -> Callable[[list[int], int | None], list[float]]:
        own, fitted = data[dataset], copy.deepcopy(given)
        x, y = own.x, own.y[rows]
        source = _safe_indexing(x, rows)
        is_aggregative = hasattr(fitted, "classifier_fit_predict")
        if own.has_scores and is_aggregative:
            fitted.classifier, fitted.fit_classifier, fitted.val_split = _Scored().fit(source, y), False, (source, y)
            fitted.aggregation_fit(*fitted.classifier_fit_predict(source, y))
        else:
            fitted.fit(source, y)
        order = np.arange(len(classes)) if own.has_scores else _order(y, classes)
        predict = fitted.predict if hasattr(fitted, "predict") else lambda x: fitted.quantify_and_weigh(x)[0]
        pool = np.setdiff1d(np.arange(len(own.y)), rows)

        @cache
        def classified() -> Any:
            """The pool is classified once, as for our own methods, and in the time of the first estimate."""
            return fitted.classify(own.select(pool.tolist()))

        def estimate(rows: list[int], sample: int | None) -> list[float]:
            if sample is not None:
                answer = predict(own.sample(sample))
            elif is_aggregative:
                answer = fitted.aggregate(_safe_indexing(classified(), np.searchsorted(pool, rows)))
            else:
                answer = predict(own.select(rows))
            return [float(share) for share in _shares(answer, len(classes))[order]]

        return estimate

    return OnRows(fit, _described(given))


class _Scored(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose features are its probabilities."""

    def fit(self, x: Floats, y: Any) -> "_Scored":
        self.classes_ = np.arange(x.shape[1])
        return self

    def predict_proba(self, x: Floats) -> Floats:
        return x

    def predict(self, x: Floats) -> Any:
        return x.argmax(axis=1)

    def decision_function(self, x: Floats) -> Floats:
        return x[:, 1] if x.shape[1] == 2 else x


def _order(y: Any, classes: list[str]) -> Any:
    """Each class's position among the sorted labels."""
    return np.array(_classes.find(np.unique(y).tolist(), classes))


def _shares(answer: Any, n_classes: int) -> Floats:
    if answer is None:
        raise ValueError("the method returned None; it must return a share for each class")
    if isinstance(answer, dict):
        answer = [answer[label] for label in sorted(answer)]
    shares = np.array(_classes.prior(answer.target_prior if isinstance(answer, Estimate) else answer, None))
    if len(shares) != n_classes:
        raise ValueError(f"the method returned {len(shares)} shares, and there are {n_classes} classes")
    return shares


def _described(estimator: Any) -> str:
    try:
        return " ".join(repr(estimator).split()) if isinstance(estimator, BaseEstimator) else name(estimator)
    except AttributeError:
        # QuaPy's neural quantifiers do not keep all their arguments, and so cannot be printed.
        return name(estimator)
