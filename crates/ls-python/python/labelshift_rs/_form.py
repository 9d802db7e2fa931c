"""The form in which scores come, and reading a table in that form."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from . import _core, _rows, _tables
from ._estimate import LabelShiftWarning
from ._rows import Column, Rows
from ._tables import Floats


@dataclass(frozen=True)
class Form:
    classes: tuple[Any, ...]
    logits: bool = False
    positive: int | None = None
    """The class that one number a row is for, if that is known."""
    verdicts: _core.Verdicts | None = None
    verdict: str | None = None
    """The column of a frame that has the verdicts."""

    @classmethod
    def learn(
        cls,
        table: Any,
        labels: list[Any],
        classes: Sequence[Any] | None,
        logits: bool,
        positive: Any,
        verdict: str | None,
    ) -> tuple[Self, list[int | None]]:
        """The form of a table of which some or all rows have labels, and each row's class."""
        table = table if verdict is not None else _tables.squeezed(table)
        known = [label for label in dict.fromkeys(labels) if not _tables.is_blank(label)]
        if not known:
            raise ValueError("no row has a label; label some, or give a holdout")
        is_judged = verdict is not None or (not logits and _holds_verdicts(table))
        # True and False say nothing of which class they stand for, unless the classes are those too.
        is_boolean = _tables.dimensions(table) == 1 and np.asarray(table).dtype == bool
        if is_boolean and positive is None and _tables.named_class(table, list(set(known))) is None:
            is_judged = None in _tables.find([0, 1], set(known))
        if classes is None:
            classes = _sorted(set(known)) if is_judged else _classes(table, known)
            if list(classes) == _tables.column_names(table) and set(_tables.find(classes, set(known))) == {None}:
                raise ValueError(
                    f"no label is a class: name the columns {list(classes)} for them, or verdicts with verdict="
                )
        indices = _rows.known_indices(labels, classes)
        stated = None if positive is None else _tables.find(classes, [positive])[0]
        if positive is not None and (stated is None or len(classes) != 2):
            raise ValueError(f"positive must be one of two classes, but the classes are {list(classes)}")
        form = cls(tuple(classes), logits, stated, verdict=verdict)
        if is_judged:
            return replace(form, verdicts=_core.Verdicts(form.names, form._said(table), indices)), indices
        return (replace(form, positive=form.class_of(table)) if _tables.dimensions(table) == 1 else form), indices

    @property
    def names(self) -> list[str]:
        return [str(label) for label in self.classes]

    def has_verdicts(self, table: Any) -> bool:
        """Predicted labels may also come as rows of 0 and 1."""
        if self.verdicts is None:
            return False
        names = _tables.column_names(table)
        is_matrix = _tables.dimensions(_tables.squeezed(table)) == 2 and (
            names is None or None not in _tables.find(names, self.classes)
        )
        return not (self.verdicts.are_classes and is_matrix and self.verdict not in (names or []))

    def scores(self, table: Any) -> tuple[Floats, bool]:
        if self.verdicts is not None and self.has_verdicts(table):
            return self.verdicts.scores(self._said(table)), False
        table = _tables.squeezed(table)
        is_single = _tables.dimensions(table) == 1
        positive = self.class_of(table) if is_single else 1
        scores = _tables.matrix(table, _tables.class_columns(table, self.classes), self.logits, positive)
        for doubt in _rows.doubted_logits(scores[0][:, [positive]] if is_single else scores[0]) if self.logits else []:
            warnings.warn(doubt, stacklevel=4)
        return scores

    def target(self, table: Any, count: Column | None = None, weight: Column | None = None) -> Rows:
        if _tables.is_row(table, self.classes):
            table = table.to_frame().T
        counts = _rows.numbers(table, count, "count")
        rows = Rows(self.scores(table), counts=counts, weights=_rows.numbers(table, weight, "weight"))
        if self.verdicts is None and _tables.dimensions(_tables.squeezed(table)) == 2:
            rows.decisions = _rows.decisions(table, self.classes)
        return rows

    def other_columns(self, table: Any, used: Sequence[Any]) -> list[Any]:
        """Those of a frame that hold no scores, and are not among these."""
        if _tables.dimensions(_tables.squeezed(table)) == 1:
            return []
        scores = [self.verdict] if self.has_verdicts(table) else _tables.class_columns(table, self.classes)
        return [name for name in _tables.column_names(table) or [] if scores and name not in [*scores, *used]]

    def hints(self, table: Any, used: Sequence[Any]) -> list[LabelShiftWarning]:
        if _tables.dimensions(_tables.squeezed(table)) == 1:
            return []
        columns = [self.verdict] if self.has_verdicts(table) else _tables.class_columns(table, self.classes)
        return _rows.unused_weights(table, [*(columns or []), *used])

    def class_of(self, scores: Any) -> int:
        """The class that one number a row is for."""
        named = _tables.named_class(scores, self.classes)
        if named is not None:
            return named
        if self.positive is not None:
            return self.positive
        if _core.conventional_positive(self.names) == 0:
            message = f"one number a row was taken for class {self.classes[1]!r}; positive= names the class"
            warnings.warn(LabelShiftWarning(message, "file"), stacklevel=4)
        return 1

    def _said(self, table: Any) -> list[str]:
        table = table if self.verdict is not None else _tables.squeezed(table)
        is_frame = _tables.column_names(table) is not None
        if is_frame and self.verdict is None:
            raise ValueError("name the frame's column of verdicts with verdict=, or give that column alone")
        column = self.verdict if is_frame and self.verdict is not None else np.asarray(table, dtype=object)
        said = _rows.values(table, column, "verdict").tolist()
        for row, word in enumerate(said):
            if _tables.is_blank(word):
                raise ValueError(f"the verdict of row {row} is missing; fill in a word of its own, such as 'unsure'")
        is_boolean = all(isinstance(label, bool | np.bool_) for label in self.classes)
        return [str(word).strip() if is_boolean else _tables.text(word).strip() for word in said]


def _holds_verdicts(table: Any) -> bool:
    """Whether there is one word a row, or one whole number that is not always a probability."""
    if _tables.dimensions(table) != 1:
        return False
    try:
        numbers = np.asarray(table, dtype=np.float64)
    except (TypeError, ValueError):
        return any(isinstance(word, str) for word in np.asarray(table, dtype=object))
    numbers = numbers[np.isfinite(numbers)]
    return bool(np.all(numbers % 1 == 0) and np.any((numbers < 0) | (numbers > 1)))


def _sorted(labels: set[Any]) -> list[Any]:
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def _classes(table: Any, labels: list[Any]) -> Sequence[Any]:
    width = np.shape(table)[1] if _tables.dimensions(table) == 2 else 2
    names = _tables.column_names(table)
    positions = list(range(width))
    if names is not None and names != positions:
        return _unwrapped(names, labels)
    distinct = set(labels)
    if len(distinct) == width and len({isinstance(label, str) for label in distinct}) == 1:
        return sorted(distinct)
    return positions


def _unwrapped(names: list[Any], labels: list[Any]) -> list[Any]:
    """The columns' names or, where each of those wraps a label, the labels in the columns' order."""
    columns = _tables.wrapped_columns(names, labels) if None in _tables.find(names, labels) else None
    if columns is None or len(columns) < len(names):
        return names
    return [labels[columns.index(name)] for name in names]
