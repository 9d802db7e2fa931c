"""Choosing the rows to label."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from . import _core
from ._estimate import Picked
from ._reading import Reading, ReadOptions, Table, Target, warn
from ._tables import Column

OTHER_TARGET = "this is not the target that the rows were picked from; give that one, in its order"


def pick(
    target: ArrayLike,
    budget: int,
    *,
    weight: Column | None = None,
    cluster: Column | None = None,
    level: float = 0.95,
    seed: int = 0,
    classes: Sequence[Any] | None = None,
    logits: bool = False,
    positive: Any = None,
    verdict: str | None = None,
    **options: Unpack[ReadOptions],
) -> Picked:
    """As :meth:`Quantifier.pick`, before any label exists. Give the result to :func:`estimate`, with no holdout."""
    reading = Reading(task="pick").told(classes=classes, logits=logits, positive=positive, verdict=verdict, **options)
    form = _core.Form.unlabelled(Table.of(target, "the target", reading, weight=weight, cluster=cluster))
    read = Target.read(target, form, reading, weight=weight, cluster=cluster)
    found = chosen(None, read, cluster, budget, level, seed)
    return replace(found, expected_width=None if form.has_verdicts else found.expected_width, _reading=reading)


def chosen(
    fitted: _core.Fitted | None, target: Target, cluster: Column | None, budget: int, level: float, seed: int
) -> Picked:
    warn(target.reader.warnings)
    found = _core.pick(fitted, target.rows, cluster is not None, max(budget, 0), level, seed)
    rows = np.array(found["rows"], np.intp)
    return Picked(
        rows=rows,
        weights=np.array(found["weights"]),
        expected_width=np.array(found["expected_width"]),
        _target=(len(target.rows), target.rows.probabilities(rows.tolist())),
    )


def check_target(picked: Picked, target: Target, **columns: Column | None) -> None:
    """Checks that the rows were picked from this one, in this order."""
    (n_rows, scores), rows = picked._target, target.rows
    if picked._reading is not None:
        reading = replace(picked._reading, row_by_row=True)
        form = _core.Form.unlabelled(Table.of(target.given, "the target", reading, **columns))
        rows = Target.read(target.given, form, reading, **columns).rows
    if len(rows) == n_rows:
        own = rows.probabilities(picked.rows.tolist())
        # A pickle of release 0.2 has logits as they came.
        thens = (scores, softmax(scores, axis=1))
        if any(own.shape == then.shape and np.allclose(own, then, atol=1e-6) for then in thens):
            return
    raise ValueError(OTHER_TARGET)


def check_order(picked: Picked, target: Any, labels: Any) -> None:
    """A Series of labels must have the index of the picked rows, or one that only counts them."""
    if hasattr(labels, "iloc") and hasattr(target, "iloc") and len(labels) <= len(picked.rows):
        if picked.rows.max() >= len(target):
            raise ValueError(OTHER_TARGET)
        indexes = target.index[picked.rows[: len(labels)]], range(len(labels))
        if not any(list(labels.index) == list(index) for index in indexes):
            raise ValueError("the labels have another index than the picked rows; put them in that order")
