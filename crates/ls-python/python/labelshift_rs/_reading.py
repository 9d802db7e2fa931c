"""Handing a holdout or a target to the library's reader, which is that of the command's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeAlias, TypedDict

import numpy as np

from . import _classes, _core, _tables
from ._caller import warn_caller
from ._estimate import LabelShiftWarning
from ._tables import Column

Known: TypeAlias = "_core.Form | list[str] | int"
"""A holdout's form, or the names or the number of the classes."""

# The field of a Reading that names each argument's column.
_FIELDS = {name: name for name in ("count", "weight", "cluster", "holdout_count", "holdout_weight")} | {
    "labels": "label",
    "holdout_cluster": "cluster",
}

# A longer Series is not tried as one row of a frame.
_MOST_COLUMNS = 5_000


class ReadOptions(TypedDict, total=False):
    """The command's flags for reading scores."""

    score_columns: Sequence[Any] | str
    class_column: Sequence[str] | str
    item_column: Sequence[str] | str
    ignore: Sequence[str] | str
    stacked: bool
    normalize: bool
    case_sensitive: bool


@dataclass(frozen=True)
class Reading:
    """What a table does not say about itself, as the bindings take it."""

    classes: list[str] = field(default_factory=list)
    positive: str | None = None
    logits: bool = False
    verdict: str | None = None
    score_columns: list[str] = field(default_factory=list)
    class_column: list[str] = field(default_factory=list)
    item_column: list[str] = field(default_factory=list)
    stacked: bool = False
    normalize: bool = False
    case_sensitive: bool = False
    ignore: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    label: str | None = None
    use_labels: bool = False
    count: str | None = None
    weight: str | None = None
    id: str | None = None
    holdout_count: str | None = None
    holdout_weight: str | None = None
    cluster: str | None = None
    row_by_row: bool = False
    partition: int | None = None
    """Its number, if the table is one of a Dask target's."""
    task: Literal["estimate", "pick", "experiment"] = "estimate"
    """It decides which arguments the reader's advice may name."""

    def __post_init__(self) -> None:
        if self.normalize and self.logits:
            raise ValueError("normalize is for probabilities, and logits need none; leave one of them out")

    def told(self, **options: Any) -> Self:
        """With those of these arguments that are not None or False. Columns that were ignored stay so."""
        given: dict[str, Any] = {}
        for name, value in options.items():
            if name not in {*ReadOptions.__annotations__, "classes", "positive", "logits", "verdict"}:
                raise TypeError(f"unexpected keyword argument {name!r}")
            if value is None or (value is False and name != "positive"):
                continue
            if isinstance(getattr(self, name), list):
                value = [value] if isinstance(value, str) else [str(part) for part in value]
            if name == "ignore":
                value = list(dict.fromkeys([*self.ignore, *value]))
            given[name] = str(value) if name == "positive" else value
        return replace(self, **given) if given else self


@dataclass(frozen=True)
class Table:
    """As the bindings take it."""

    batch: Any
    name: str
    reading: Reading
    group: str | None = None

    @classmethod
    def of(cls, rows: Any, name: str, reading: Reading, **columns: Column | None) -> Self:
        """Each of ``columns``, such as ``labels`` or ``weight``, is a column's name or its values."""
        given = {role: column for role, column in columns.items() if column is not None}
        added = {role: role if role == "pick_weight" else f"{role}=" for role in given}
        names = {role: column if isinstance(column, str) else added[role] for role, column in given.items()}
        batch = _tables.batch(
            rows, {added[role]: column for role, column in given.items() if not isinstance(column, str)}
        )
        for role, column in names.items():
            if column not in batch.schema.names:
                raise ValueError(f"{role}: there is no column {column!r}; give a frame that has it, or the values")
        if names:
            stated: dict[str, Any] = {field: names[role] for role, field in _FIELDS.items() if role in names}
            reading = replace(reading, **stated)
        return cls(batch, name, reading, names.get("by"))


def labelled(
    rows: Any, labels: Column, reading: Reading, name: str = "the holdout", **columns: Column | None
) -> tuple[_core.Labelled, tuple[Any, ...]]:
    """Scores with their labels, and the classes with the types that the labels have."""
    if isinstance(labels, str):
        found = _core.Labelled(Table.of(rows, name, reading, labels=labels, **columns), None)
        labels = rows[labels]
    else:
        _tables.check_index(rows, labels, "labels")
        column = _tables.batch(_tables.vector(labels, "labels"), {})
        found = _core.Labelled(Table.of(rows, name, reading, **columns), Table(column, "the labels", reading))
    warn(found.warnings)
    return found, classes_of(found.form, labels)


def classes_of(form: _core.Form, labels: Any) -> tuple[Any, ...]:
    array = _tables.vector(labels, "labels")
    firsts = np.unique(array.dictionary_encode().indices.cast("int64").fill_null(-1), return_index=True)[1].tolist()
    return _classes.typed(form.classes, _tables.own_values(labels, firsts))


def texts(values: Any, name: str, is_needed: bool = True) -> list[str]:
    """Each value as the library names a period or a group. Unless they are needed, a missing one is empty."""
    array = _tables.vector(values, name)
    table = Table(_tables.batch(array, {}).rename_columns([name]), name, Reading())
    return _core.periods(table, name, is_needed) or [""] * len(array)


def as_frame(rows: Any, known: Known, reading: Reading) -> Any:
    """One row of a frame as a frame. It is a Series whose index names the classes."""
    if hasattr(rows, "iloc") and rows.ndim == 1 and rows.index.inferred_type == "string" and len(rows) <= _MOST_COLUMNS:
        frame = rows.to_frame().T
        try:
            return frame if _core.Reader(Table.of(frame, "the row", reading), known, None).is_named else rows
        except ValueError:
            return rows
    return rows


@dataclass(frozen=True)
class Target:
    """A table whose scores have been read."""

    given: Any
    frame: Any
    reader: _core.Reader
    rows: _core.Rows

    @classmethod
    def read(cls, given: Any, known: Known, reading: Reading, **columns: Column | None) -> Self:
        frame = as_frame(given, known, reading)
        name = "the target" if reading.partition is None else f"the target's partition {reading.partition}"
        table = Table.of(frame, name, reading, **columns)
        reader = _core.Reader(table, known, table.group)
        return cls(given, frame, reader, reader.rows(reading.use_labels or columns.get("labels") is not None))

    def notes(self) -> list[LabelShiftWarning]:
        return [LabelShiftWarning(message, "file") for message in self.reader.warnings]

    def groups(self, by: Column) -> Mapping[str, Any]:
        """Each group's own value, by the library's name for it."""
        names, rows = zip(*self.rows.groups(), strict=True)
        return dict(
            zip(names, _tables.own_values(self.frame[by] if isinstance(by, str) else by, list(rows)), strict=True)
        )

    def shaped(self, probabilities: _tables.Floats) -> Any:
        """In the form in which the scores came."""
        warn(self.reader.warnings)
        shaped = _tables.shaped_like(self.frame, self.reader.place, probabilities)
        return shaped if self.frame is self.given else shaped.iloc[0]


def warn(messages: Sequence[str]) -> None:
    for message in messages:
        warn_caller(LabelShiftWarning(message, "file"))
