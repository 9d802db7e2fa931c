"""One call of ``estimate``: its arguments as the library's rows, and the reports as its result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from . import _core, _tables
from ._estimate import Estimate, LabelShiftWarning, Picked, announced
from ._groups import Estimates, by_group
from ._pick import OTHER_TARGET, check_order, check_target
from ._plan import PlanOptions
from ._reading import Reading, ReadOptions, Table, Target, texts
from ._tables import Column

# The label column that the command looks for, and the column of weights that ``labelshift pick`` adds to a file.
LABEL = "label"
PICK_WEIGHT = "pick_weight"


class OtherOptions(PlanOptions, ReadOptions):
    pass


def split_options(options: OtherOptions) -> tuple[Any, Any]:
    """Those for reading, and those of the plan."""
    told = {name: value for name, value in options.items() if name in ReadOptions.__annotations__}
    return told, {name: value for name, value in options.items() if name not in told}


class TargetOptions(OtherOptions, total=False):
    level: float
    point_only: bool
    count: Column | None
    weight: Column | None
    cluster: Column | None
    use_labels: bool
    picked: Picked | None
    compare: bool
    reference: Any
    time_format: str | None
    date_order: str | None


def comparison(
    time_format: str | None, date_order: str | None, compare: bool, reference: Any
) -> tuple[str | None, str | None, bool, str | None]:
    """As the bindings take it."""
    if reference is not None and not compare:
        raise ValueError("reference is the group that a comparison subtracts; add compare=True")
    return time_format, date_order, compare, None if reference is None else texts([reference], "reference")[0]


@dataclass(frozen=True)
class Request:
    target: Any
    count: Column | None
    weight: Column | None
    labels: Column | None
    use_labels: bool
    picked: Picked | None
    by: Column | None
    cluster: Column | None = None

    def __post_init__(self) -> None:
        if self.picked is not None and not (isinstance(self.picked, Picked) and self.count is None):
            raise ValueError("picked must be what pick returned, and does not go with count")

    @property
    def uses_labels(self) -> bool:
        return self.use_labels or self.picked is not None

    def label_column(self) -> Column | None:
        """The name of the labels' column, or a label for each row of the target."""
        column: Any = self.labels
        if column is None and self.uses_labels:
            if LABEL not in (_tables.column_names(self.target) or []):
                raise ValueError(
                    f"there are no labels to use; give the target's, or a frame with a column {LABEL!r}. "
                    "If there are none yet, label the rows that pick chooses"
                )
            return LABEL
        if self.picked is None or column is None or isinstance(column, str):
            return self.labels
        given = _tables.vector(column, "labels").to_pylist()
        if len(given) > len(self.picked.rows):
            raise ValueError(f"there are {len(given)} labels; give them for the picked rows alone, in their order")
        check_order(self.picked, self.target, column)
        return self._spread(self.picked, given)

    def own_form(self, reading: Reading) -> _core.Form:
        """That of a target which has some labels, and no holdout."""
        table = Table.of(self.target, "the target", replace(reading, use_labels=True), **self._columns())
        return _core.Form(table, table.group)

    def read(self, form: _core.Form, reading: Reading) -> tuple[Target, list[LabelShiftWarning]]:
        """The target's rows, and the warnings from reading them."""
        target = Target.read(self.target, form, replace(reading, use_labels=self.uses_labels), **self._columns())
        notes = target.notes()
        if self.picked is not None:
            check_target(self.picked, target, weight=self.weight, cluster=self.cluster, labels=self.label_column())
        elif target.reader.is_picks_alone:
            message = (
                "these are only the picked rows, so each stands for as many as its pick_weight; for a closer estimate "
                "and a narrower interval, give the whole target, with their labels and pick weights in it"
            )
            notes.append(LabelShiftWarning(message, "file"))
        return target, notes

    def run(
        self,
        form: _core.Form,
        classes: tuple[Any, ...],
        reading: Reading,
        analyze: Callable[[_core.Rows], "_core.Findings"],
        times: tuple[str | None, str | None] = (None, None),
    ) -> Estimate | Estimates:
        target, notes = self.read(form, reading)
        findings = analyze(target.rows)
        found = announced(classes, findings, notes)
        if self.by is None:
            return found[0]
        by = self.by if isinstance(self.by, str) else str(getattr(self.by, "name", None) or "group")
        return by_group(findings, found, target.groups(self.by), notes, by, target.reader.positive, times)

    def _columns(self) -> dict[str, Column | None]:
        labels = self.label_column()
        # The reader finds the usual column by itself, and doubts it if another looks more like the truth.
        is_usual = self.labels is None and self.picked is None
        picks = None if self.picked is None else self._spread(self.picked, self.picked.weights.tolist())
        return {
            "labels": None if is_usual else labels,
            "by": self.by,
            "count": self.count,
            "weight": self.weight,
            "cluster": self.cluster,
            PICK_WEIGHT: picks,
        }

    def _spread(self, picked: Picked, values: list[Any]) -> list[Any]:
        """The first picked rows' values, in their places among the target's rows."""
        spread: list[Any] = [None] * len(self.target)
        if picked.rows.max() >= len(spread):
            raise ValueError(OTHER_TARGET)
        for row, value in zip(picked.rows, values, strict=False):
            spread[row] = value
        return spread
