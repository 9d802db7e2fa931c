"""Estimating and correcting from a classifier's scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _tables
from ._estimate import Estimate, announced
from ._tables import Floats, Shares


class Quantifier:
    """A method, fitted on a holdout: scores for labelled rows that the classifier was not trained on.

    Scores have a column per class, or are one number a row for the second class of two. A frame's
    columns are named for the classes. An array's are in the order of ``classes``, which by default
    are 0, 1, 2 and so on, or else the sorted labels, as in scikit-learn.

    ``train_prior`` is the prior that the classifier was trained under, if that is not the holdout's
    label frequency. With ``logits``, all scores are logits. Nothing changes a quantifier, so threads
    can share it.
    """

    def __init__(
        self,
        holdout: ArrayLike,
        labels: ArrayLike,
        *,
        method: str = "auto",
        classes: Sequence[Any] | None = None,
        train_prior: Shares | None = None,
        logits: bool = False,
    ) -> None:
        if np.ndim(labels) != 1:
            raise ValueError("the labels must have 1 dimension")
        listed = np.asarray(labels).tolist()
        for row, label in enumerate(listed):
            if _tables.is_missing(label):
                raise ValueError(f"the label of row {row} is missing; drop the rows that have none")
        self.method = method
        self.classes: tuple[Any, ...] = tuple(_classes(holdout, listed) if classes is None else classes)
        self._logits = logits
        positions = {_tables.key(label): position for position, label in enumerate(self.classes)}
        indices = {label: positions.get(_tables.key(label)) for label in dict.fromkeys(listed)}
        if unknown := [label for label, index in indices.items() if index is None]:
            raise ValueError(f"the label {unknown[0]!r} is none of the classes {list(self.classes)}")
        self._fitted = _core.Fitted.fit(
            method,
            self._scores(holdout),
            [str(label) for label in self.classes],
            [indices[label] or 0 for label in listed],
            None if train_prior is None else _tables.prior(train_prior, self.classes),
        )

    def estimate(self, target: ArrayLike, *, level: float = 0.95, point_only: bool = False) -> Estimate:
        """The target's class mix, with intervals and tests unless ``point_only``."""
        scores = self._scores(target)
        found = self._fitted.estimate(scores, None if point_only else level)
        return announced(self.classes, found, None if point_only else self._fitted.test([self._fitted.count(scores)]))

    def quantify_and_weigh(self, target: ArrayLike) -> tuple[Floats, Floats]:
        """The target's prevalence and its importance weights."""
        found = self.estimate(target, point_only=True)
        return found.target_prior, found.weights

    def get_importance_weights(self, target: ArrayLike) -> Floats:
        """The target's importance weights."""
        return self.quantify_and_weigh(target)[1]

    def rescale(self, target: ArrayLike, estimate: Estimate | None = None) -> Any:
        """The target's probabilities in its own form, corrected for an estimate: by default, its own.

        A method that calibrates corrects its calibrated probabilities.
        """
        weights = (estimate or self.estimate(target, point_only=True)).weights
        columns = _tables.class_columns(target, self.classes)
        return _tables.shaped_like(target, columns, self._fitted.rescale(self._scores(target), weights.tolist()))

    def _scores(self, table: Any) -> tuple[Floats, bool]:
        return _tables.matrix(table, _tables.class_columns(table, self.classes), self._logits)


def _classes(holdout: Any, labels: list[Any]) -> Sequence[Any]:
    width = np.shape(holdout)[1] if np.ndim(holdout) == 2 else 2
    names, positions, distinct = _tables.column_names(holdout), list(range(width)), set(labels)
    if names is not None and names != positions:
        return names
    if len(distinct) == width and len({isinstance(label, str) for label in distinct}) == 1:
        return sorted(distinct)
    return positions


def estimate(
    holdout: ArrayLike,
    labels: ArrayLike,
    target: ArrayLike,
    *,
    method: str = "auto",
    classes: Sequence[Any] | None = None,
    train_prior: Shares | None = None,
    logits: bool = False,
    level: float = 0.95,
    point_only: bool = False,
) -> Estimate:
    """Fits a :class:`Quantifier`, and estimates the class mix of one target."""
    fitted = Quantifier(holdout, labels, method=method, classes=classes, train_prior=train_prior, logits=logits)
    return fitted.estimate(target, level=level, point_only=point_only)


def correct(probs: ArrayLike, train_prior: Shares, target_prior: Shares, *, logits: bool = False) -> Any:
    """Probabilities in the same form, corrected for a target prior that you know.

    A prior is a share per column, a dict or Series by class name, or one number for the second class
    of two. A row that is impossible under the target prior raises ValueError.
    """
    classes = _tables.named_classes(train_prior, target_prior)
    if classes and (
        _tables.column_names(probs) is None or hasattr(train_prior, "keys") != hasattr(target_prior, "keys")
    ):
        raise ValueError("to name classes, give a frame and name them in both priors; otherwise use column order")
    columns = _tables.class_columns(probs, classes) if classes else None
    priors = _tables.prior(train_prior, classes), _tables.prior(target_prior, classes)
    return _tables.shaped_like(probs, columns, _core.correct(_tables.matrix(probs, columns, logits), *priors))
