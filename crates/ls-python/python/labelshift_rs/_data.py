"""A data set of an experiment."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import _safe_indexing

from . import _classes, _reading, _samples, _tables
from ._reading import Reading, Table
from ._samples import Samples
from ._tables import Column


@dataclass(frozen=True, eq=False)
class Data:
    """Labelled rows to experiment on: ``features``, or the ``scores`` of a model that never saw them.

    Features are an array, a sparse matrix, a frame, or whatever the classifiers take, such as texts.
    Scores are as for :class:`Quantifier`. ``labels``, ``by``, ``holdout_by`` and ``cluster`` are each a value for
    every row, or the name of a column. ``by`` is the period or site that makes each batch, and ``holdout_by``
    the one from which ``auto`` learns. Splits and folds keep a ``cluster`` whole.
    ``classes`` gives the classes an order. ``time_format`` and ``date_order``
    say how ``by`` is read. ``ignore`` names columns to leave out, and ``categorical`` features that hold categories.

    With ``samples``, all of these rows are the source, and each sample is a batch. They are a folder of files,
    or a list or a dict of tables, which may be made as they are asked for. ``prevalences`` has their true mixes:
    a file, a frame, or an array with a row for each sample and a column for each class, in the order of
    ``classes`` or else of the sorted labels.
    """

    features: Any = None
    labels: Column | None = None
    _: KW_ONLY
    scores: ArrayLike | None = None
    name: str = "data"
    by: Column | None = None
    holdout_by: Column | None = None
    cluster: Column | None = None
    classes: Sequence[Any] | None = None
    logits: bool = False
    positive: Any = None
    time_format: str | None = None
    date_order: str | None = None
    samples: Any = None
    prevalences: Any = None
    ignore: Sequence[str] | str = ()
    categorical: Sequence[str] | str = ()


@dataclass
class Converted:
    """As the bindings take it, and then as the user's own classifiers and methods do."""

    name: str
    classes: list[str]
    labels: list[int]
    rows: Any
    periods: list[str] | None
    history: list[str] | None
    clusters: list[str] | None
    times: tuple[str | None, str | None]
    x: Any
    y: Any
    has_scores: bool
    samples: Samples | None = None

    def select(self, rows: list[int], sample: int | None = None) -> Any:
        """Some of its rows or, given a sample's position, some of that sample's."""
        return _safe_indexing(self.x if sample is None else self.sample(sample), rows)

    def sample(self, index: int) -> Any:
        assert self.samples is not None
        return self.samples.rows(index)

    @classmethod
    def of(cls, data: Data) -> Self:
        if (data.samples is None) != (data.prevalences is None) or (data.samples is not None and data.by is not None):
            raise ValueError(f"{data.name}: samples and prevalences go together, and without by")
        own = cls._without_samples(data)
        if data.samples is not None and own.has_scores:
            classes = own.classes
            if data.classes is None:
                table: Any = data.scores
                labels = table[data.labels] if isinstance(data.labels, str) else data.labels
                classes = [str(label) for label in sorted(_reading.classes_of(own.rows.form, labels))]
            prevalences = _samples.named(data.prevalences, classes)
            own.samples = _samples.of_scores(data.samples, prevalences, own.classes, own.rows.form, _reading_of(data))
        elif data.samples is not None:
            prevalences = _samples.named(data.prevalences, own.classes)
            own.samples = _samples.of_features(
                data.samples, prevalences, own.classes, own.x, _features, _reading_of(data)
            )
        return own

    @classmethod
    def _without_samples(cls, data: Data) -> Self:
        if (data.features is None) == (data.scores is None) or data.labels is None:
            raise ValueError(f"{data.name}: give labels, and either features or scores")
        table: Any = data.features if data.scores is None else data.scores
        periods, history = _periods(table, data.by, "by"), _periods(table, data.holdout_by, "holdout_by")
        clusters = _periods(table, data.cluster, "cluster")
        times = data.time_format, data.date_order
        if data.scores is not None:
            others = [column for column in (data.by, data.holdout_by, data.cluster) if isinstance(column, str)]
            rows, found = _reading.labelled(table, data.labels, _reading_of(data, others), data.name)
            names = [str(label) for label in (found if data.classes is None else data.classes)]
            return cls(
                data.name,
                names,
                rows.labels,
                rows,
                periods,
                history,
                clusters,
                times,
                rows.probabilities(),
                np.array(rows.labels),
                True,
            )
        if data.logits or data.positive is not None:
            raise ValueError(f"{data.name}: logits and positive describe scores, and not features")
        classes, indices = encoded(_values(table, data.labels, "labels"), data.classes)
        x = table.tocsr() if sparse.issparse(table) else table
        roles = (data.labels, data.by, data.holdout_by, data.cluster, *_names(data.ignore))
        if used := [column for column in roles if isinstance(column, str)]:
            kept = [name for name in _tables.column_names(x) or [] if name not in used]
            x = x.select(kept) if hasattr(x, "column_names") else x[kept]
        names = [str(label) for label in classes]
        return cls(
            data.name,
            names,
            indices,
            _features(x, data.name, indices, _names(data.categorical)),
            periods,
            history,
            clusters,
            times,
            x,
            np.array(classes)[indices],
            False,
        )


def encoded(labels: Any, stated: Sequence[Any] | None = None) -> tuple[list[Any], list[int]]:
    """The classes, sorted unless they are stated, and each label's position among them."""
    texts = _reading.texts(labels, "labels", False)
    if "" in texts:
        raise ValueError(f"the label of row {texts.index('')} is missing; drop the rows that have none")
    firsts = {text: row for row, text in reversed(list(enumerate(texts)))}
    distinct = _tables.own_values(labels, list(firsts.values()))
    classes = sorted(distinct) if stated is None else list(stated)
    positions = {}
    for text, position in zip(firsts, _classes.find(classes, distinct), strict=True):
        if position is None:
            raise ValueError(f"the label {text!r} of row {firsts[text]} is none of the classes {classes}")
        positions[text] = position
    return classes, [positions[text] for text in texts]


def _names(columns: Sequence[str] | str) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns)


def _reading_of(data: Data, others: Sequence[str] = ()) -> Reading:
    ignore = [*_names(data.ignore), *others]
    return Reading(task="experiment").told(
        classes=data.classes, logits=data.logits, positive=data.positive, ignore=ignore
    )


def _values(table: Any, column: Column, name: str) -> Any:
    if not isinstance(column, str):
        _tables.check_index(table, column, name)
        return column
    if column not in (_tables.column_names(table) or []):
        raise ValueError(f"{name}: there is no column {column!r}; give a frame that has it, or the values")
    return table[column]


def _periods(table: Any, column: Column | None, name: str) -> list[str] | None:
    return None if column is None else _reading.texts(_values(table, column, name), name)


def _features(x: Any, name: str, labels: list[int] | None = None, categorical: Sequence[str] = ()) -> Any:
    if sparse.issparse(x):
        rows = x.astype(np.float64)
        rows.sum_duplicates()
        return rows.shape[1], rows.indptr.astype(np.uintp), rows.indices.astype(np.uintp), rows.data
    if _tables.column_names(x) is None:
        values = x if isinstance(x, np.ndarray) else np.array(x, dtype=object)
        x = pa.table(
            {
                str(index + 1): _tables.vector(column, name)
                for index, column in enumerate(values.reshape(len(values), -1).T)
            }
        )
    return Table.of(x, name, Reading(categorical=list(categorical), task="experiment"), labels=labels)
