"""What travels beside scores: groups, periods, counts, weights and labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _tables
from ._estimate import LabelShiftWarning
from ._tables import Floats

Column: TypeAlias = ArrayLike | str
"""A value for each row, or the name of a column of the frame."""

PICK_WEIGHT = "pick_weight"

# As many rows as the command judges a column by.
_SAMPLE_ROWS = 2_000


@dataclass
class Labelled:
    """A holdout, as the bindings take it."""

    scores: tuple[Floats, bool]
    classes: list[str]
    labels: list[int]
    train_prior: list[float] | None
    periods: list[str] | None


@dataclass
class Rows:
    """A target, as the bindings take it."""

    scores: tuple[Floats, bool]
    groups: list[str] | None = None
    counts: Floats | None = None
    weights: Floats | None = None
    labels: list[int | None] | None = None
    pick_weights: list[float | None] | None = None
    decisions: list[int | None] | None = None


def values(target: Any, column: Column, name: str) -> Any:
    """One argument as an array with a value for each row."""
    if isinstance(column, str):
        names = _tables.column_names(target)
        if names is None or column not in names:
            raise ValueError(f"{name}: there is no column {column!r}; give a frame that has it, or the values")
        column = target[column]
    given: Any = _tables.squeezed(column)
    if hasattr(given, "iloc") and hasattr(target, "iloc") and not target.index.equals(given.index):
        raise ValueError(f"{name} has another index than its rows; reindex it, or pass its values in the rows' order")
    if _tables.dimensions(given) != 1:
        raise ValueError(f"{name} must have 1 dimension")
    if isinstance(given, np.ma.MaskedArray):
        return np.array(given.tolist(), dtype=object)
    return np.asarray(given)


def numbers(target: Any, column: Column | None, name: str) -> Floats | None:
    """A missing value becomes NaN, for which the library names the row."""
    if column is None:
        return None
    given = values(target, column, name)
    if given.dtype == object:
        given = [np.nan if _tables.is_missing(value) else value for value in given]
    return np.array(given, dtype=np.float64)


def groups(target: Any, column: Column, name: str = "by") -> list[Any]:
    given = values(target, column, name)
    # As Python's own values, NumPy's dates would become integers.
    return list(given) if given.dtype.kind in "mM" else given.tolist()


def labels(target: Any, column: Column) -> list[Any]:
    # NumPy would turn a NaN among words into the word "nan".
    given = np.array(column, dtype=object) if isinstance(column, list | tuple) else column
    return list(values(target, given, "labels").tolist())


def all_labels(column: Any) -> list[Any]:
    """Labels, of which none may be missing."""
    listed = labels(None, column)
    if any(_tables.is_blank(label) for label in dict.fromkeys(listed)):
        row = next(row for row, label in enumerate(listed) if _tables.is_blank(label))
        raise ValueError(f"the label of row {row} is missing; drop the rows that have none")
    return listed


def periods(holdout: Any, column: Column, name: str = "holdout_by") -> list[str]:
    given = values(holdout, column, name)
    for row, period in enumerate(given):
        if _tables.is_missing(period):
            raise ValueError(f"{name}: the period of row {row} is missing; fill it in, or drop the row")
    return [str(period) for period in given]


def class_indices(labels: Sequence[Any], classes: Sequence[Any]) -> list[int | None]:
    """None where a label is missing, or is none of the classes."""
    known = [label for label in dict.fromkeys(labels) if not _tables.is_missing(label)]
    indices = dict(zip(known, _tables.find(classes, known), strict=True))
    return [indices.get(label) for label in labels]


def known_indices(labels: Sequence[Any], classes: Sequence[Any]) -> list[int | None]:
    """None where a label is missing or empty. Any other must be a class."""
    indices = class_indices(labels, classes)
    for label, index in dict(zip(labels, indices, strict=True)).items():
        if index is None and not _tables.is_blank(label):
            row = next(row for row, other in enumerate(labels) if other is label or str(other) == str(label))
            raise ValueError(f"the label {label!r} of row {row} is none of the classes {list(classes)}")
    return indices


def doubted_logits(scores: Floats) -> list[LabelShiftWarning]:
    """A warning, if scores that are to be read as logits look like probabilities."""
    sample = scores[:_SAMPLE_ROWS]
    if sample.size == 0 or not _core.look_like_probabilities(sample):
        return []
    return [LabelShiftWarning("the scores were read as logits, but look like probabilities", "file")]


def unused_weights(target: Any, used: Sequence[Any]) -> list[LabelShiftWarning]:
    """A hint, if another column of a frame looks like counts or weights."""
    for name in _tables.column_names(target) or []:
        if name in used:
            continue
        sample = np.asarray(target[name])[:_SAMPLE_ROWS]
        is_numeric = sample.ndim == 1 and sample.dtype.kind in "iuf"
        if is_numeric and _core.looks_like_weights(str(name), sample[~np.isnan(sample)].tolist()):
            message = (
                f"every row counted once, though column {name!r} looks like counts or sampling weights; "
                "pass it as count= or weight= to use it, or else drop it"
            )
            return [LabelShiftWarning(message, "unused_weights")]
    return []


def pick_weights(table: Any) -> list[float | None] | None:
    """Those of a frame that has the column, with None for each row that was not picked."""
    if PICK_WEIGHT not in (_tables.column_names(table) or []):
        return None
    weights = np.asarray(numbers(table, PICK_WEIGHT, PICK_WEIGHT))
    return [None if np.isnan(weight) else weight for weight in weights.tolist()]


def decisions(table: Any, classes: Sequence[Any]) -> list[int | None] | None:
    """The deployed model's own decisions, if a frame has a column of classes with such a name."""
    named = [name for name in _tables.column_names(table) or [] if _core.is_decision_name(str(name))]
    for name in sorted(named, key=lambda name: "decision" not in name.lower()):
        if np.ndim(table[name]) == 1 and name not in classes:
            given = labels(table, name)
            indices = class_indices(given, classes)
            known = [
                index
                for label, index in zip(given[:_SAMPLE_ROWS], indices, strict=False)
                if not _tables.is_blank(label)
            ]
            if known and None not in known:
                return indices
    return None
