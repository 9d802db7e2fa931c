"""A data set of an experiment."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from . import _rows, _tables
from ._form import Form
from ._rows import Column


@dataclass(frozen=True, eq=False)
class Data:
    """Labelled rows to experiment on: ``features``, or the ``scores`` of a model that never saw them.

    Features are an array, a sparse matrix, a frame, or whatever the classifiers take, such as texts.
    Scores are as for :class:`Quantifier`. ``labels``, ``by`` and ``holdout_by`` are each a value for every
    row, or the name of a column. ``by`` is the period or site that makes each batch, and ``holdout_by``
    the one from which ``auto`` learns. ``classes`` gives the classes an order.
    """

    features: Any = None
    labels: Column | None = None
    _: KW_ONLY
    scores: ArrayLike | None = None
    name: str = "data"
    by: Column | None = None
    holdout_by: Column | None = None
    classes: Sequence[Any] | None = None
    logits: bool = False
    positive: Any = None


@dataclass
class Converted:
    """As the bindings take it, and then as the user's own classifiers and methods do."""

    name: str
    classes: list[str]
    labels: list[int]
    rows: Any
    periods: list[str] | None
    history: list[str] | None
    x: Any
    y: Any
    has_scores: bool

    @classmethod
    def of(cls, data: Data) -> Self:
        if (data.features is None) == (data.scores is None) or data.labels is None:
            raise ValueError(f"{data.name}: give labels, and either features or scores")
        table: Any = data.features if data.scores is None else data.scores
        labels = _rows.all_labels(_rows.values(table, data.labels, "labels"))
        periods = None if data.by is None else _rows.periods(table, data.by, "by")
        history = None if data.holdout_by is None else _rows.periods(table, data.holdout_by)
        for column in {column for column in (data.labels, data.by, data.holdout_by) if isinstance(column, str)}:
            table = _tables.without(table, column)
        if data.scores is not None:
            form, found = Form.learn(table, labels, data.classes, data.logits, data.positive, None)
            indices, scores = [index or 0 for index in found], form.scores(table)
            return cls(data.name, form.names, indices, scores, periods, history, scores, np.array(indices), True)
        if data.logits or data.positive is not None:
            raise ValueError(f"{data.name}: logits and positive describe scores, and not features")
        classes = np.unique(labels).tolist() if data.classes is None else list(data.classes)
        indices = [index or 0 for index in _rows.known_indices(labels, classes)]
        x = table.tocsr() if sparse.issparse(table) else table
        names = [str(label) for label in classes]
        return cls(data.name, names, indices, _features(x), periods, history, x, np.array(classes)[indices], False)


def _features(x: Any) -> Any:
    if sparse.issparse(x):
        rows = x.astype(np.float64)
        rows.sum_duplicates()
        return rows.shape[1], rows.indptr.astype(np.uintp), rows.indices.astype(np.uintp), rows.data
    names = _tables.column_names(x)
    if names is not None:
        return [(str(name), _column(np.asarray(x[name]))) for name in names]
    if np.ma.is_masked(x):
        raise ValueError("some features are masked; fill them in, with NaN for a missing value")
    values = x if isinstance(x, np.ndarray) else np.array(x, dtype=object)
    return [(str(index + 1), _column(column)) for index, column in enumerate(values.reshape(len(values), -1).T)]


def _column(values: Any) -> Any:
    """Numbers with NaN for a missing one, or else text with None."""
    if values.dtype.kind in "biuf":
        return np.array(values, dtype=np.float64)
    cells = [None if _tables.is_missing(value) else value for value in values]
    if all(cell is None or isinstance(cell, Real) for cell in cells):
        return np.array(cells, dtype=np.float64)
    return [None if cell is None else str(cell) for cell in cells]
