"""One call of ``estimate``: its arguments as the library's rows, and the reports as its result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _rows, _tables
from ._estimate import Estimate, LabelShiftWarning, Picked, announced
from ._form import Form
from ._plan import PlanOptions
from ._rows import PICK_WEIGHT, Column, Rows

# What ``labelshift pick`` adds to a file, and the label column that the command looks for.
PICK_COLUMNS = ("pick_row", PICK_WEIGHT, "pick_size")
LABEL = "label"

_OTHER_TARGET = "this is not the target that the rows were picked from; give that one, in its order"


class TargetOptions(PlanOptions, total=False):
    level: float
    point_only: bool
    count: Column | None
    weight: Column | None
    use_labels: bool
    picked: Picked | None
    compare: bool


@dataclass(frozen=True)
class Request:
    target: Any
    count: Column | None
    weight: Column | None
    labels: Column | None
    use_labels: bool
    picked: Picked | None
    by: Column | None

    def __post_init__(self) -> None:
        if self.picked is not None and not (isinstance(self.picked, Picked) and self.count is None):
            raise ValueError("picked must be what Quantifier.pick returned, and does not go with count")

    @property
    def uses_labels(self) -> bool:
        return self.use_labels or self.picked is not None

    def label_column(self) -> Column | None:
        if self.labels is not None or not self.uses_labels:
            return self.labels
        if LABEL not in (_tables.column_names(self.target) or []):
            raise ValueError(f"there are no labels to use; give the target's, or a frame with a column {LABEL!r}")
        return LABEL

    def listed_labels(self) -> list[Any] | None:
        """One for each row of the target."""
        column: Any = self.label_column()
        if column is None:
            return None
        if self.picked is None or isinstance(column, str):
            return _rows.labels(self.target, column)
        given = _rows.labels(None, column)
        if len(given) > len(self.picked.rows):
            raise ValueError(f"there are {len(given)} labels; give them for the picked rows alone, in their order")
        if hasattr(column, "iloc") and hasattr(self.target, "iloc"):
            index, rows = column.index, self.picked.rows[: len(given)]
            if not any(list(index) == list(known) for known in (self.target.index[rows], range(len(given)))):
                raise ValueError("the labels have another index than the picked rows; put them in that order")
        return self._spread(self.picked, given)

    def run(
        self, form: Form, analyze: Callable[[Rows], list[tuple[str, str | None]]]
    ) -> Estimate | dict[Any, Estimate]:
        rows = form.target(self.target, self.count, self.weight)
        labels = self.listed_labels()
        if labels is not None:
            rows.labels = (_rows.known_indices if self.uses_labels else _rows.class_indices)(labels, form.classes)
        groups = None if self.by is None else _rows.groups(self.target, self.by)
        rows.groups = None if groups is None else [str(group) for group in groups]
        notes = self._add_pick_weights(rows)
        if self.count is None and self.weight is None:
            named = [column for column in (self.label_column(), self.by) if isinstance(column, str)]
            notes += form.hints(self.target, [*named, *PICK_COLUMNS])
        found = announced(form.classes, analyze(rows), notes, depth=1)
        if groups is None:
            return found[0]
        return dict(zip({str(group): group for group in groups}.values(), found, strict=True))

    def _add_pick_weights(self, rows: Rows) -> list[LabelShiftWarning]:
        if self.picked is not None:
            n_rows, scores = self.picked._target
            if len(rows.scores[0]) != n_rows or not np.allclose(rows.scores[0][self.picked.rows], scores, atol=1e-6):
                raise ValueError(_OTHER_TARGET)
            rows.pick_weights = self._spread(self.picked, self.picked.weights.tolist())
            return []
        is_weight = isinstance(self.weight, str) and self.weight == PICK_WEIGHT
        listed = None if is_weight else _rows.pick_weights(self.target)
        if listed is None or None in listed:
            rows.pick_weights = listed
            return []
        weights = np.array(listed)
        rows.weights = weights if rows.weights is None else weights * rows.weights
        message = (
            "these are only the picked rows, so each stands for as many as its pick_weight; for a closer estimate "
            "and a narrower interval, give the whole target, with their labels and pick weights in it"
        )
        return [LabelShiftWarning(message, "file")]

    def _spread(self, picked: Picked, values: list[Any]) -> list[Any]:
        """The first picked rows' values, in their places among the target's rows."""
        spread: list[Any] = [None] * len(self.target)
        if picked.rows.max() >= len(spread):
            raise ValueError(_OTHER_TARGET)
        for row, value in zip(picked.rows, values, strict=False):
            spread[row] = value
        return spread
