"""Following the class mix over time."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._caller import warn_caller
from ._estimate import Estimate, LabelShiftWarning, parsed
from ._plan import PlanOptions, class_name, refuse
from ._quantifier import Quantifier, opened
from ._reading import Target, warn
from ._tables import Column, Floats, column_names


@dataclass(frozen=True, kw_only=True)
class Alarm:
    """One change, which is raised once."""

    kind: str
    """``mix_moved``, ``assumption_failed``, ``level_crossed`` or ``accuracy_fell``."""
    class_: str | None
    size: float
    start: str
    """The period in which it most likely began."""
    message: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Period:
    """One period. Give its estimate to :meth:`Quantifier.rescale` or :meth:`Quantifier.decide` for its rows."""

    period: str
    estimate: Estimate
    uncorrected: Floats
    """The share of its rows that the classifier gives to each class."""
    alarms: tuple[Alarm, ...]


@dataclass
class MonitorSettings:
    """As the bindings take them."""

    every: str | None
    time_zone: str | None
    date_order: str | None
    use_labels: bool
    above: list[tuple[str, float]]
    below: list[tuple[str, float]]
    level: float
    id: str | None = None
    min_accuracy: float | None = None
    time_format: str | None = None


class Monitor:
    """Estimates each period's mix from its rows and from earlier periods, and raises alarms.

    The arguments are the flags of ``labelshift monitor``. ``id``, ``count``, ``weight`` and ``cluster`` name columns of
    each frame. With ``state``, each update locks, reads and writes that file, which the command can share.
    """

    # A pickle of release 0.2 has none.
    _cluster: str | None = None

    def __init__(
        self,
        quantifier: Quantifier | str | os.PathLike[str],
        *,
        every: str | int | None = None,
        time_zone: str | None = None,
        date_order: str | None = None,
        time_format: str | None = None,
        use_labels: bool = False,
        above: Mapping[Any, float] | None = None,
        below: Mapping[Any, float] | None = None,
        min_accuracy: float | None = None,
        id: str | None = None,
        count: str | None = None,
        weight: str | None = None,
        cluster: str | None = None,
        level: float = 0.95,
        state: str | os.PathLike[str] | None = None,
        **plan: Unpack[PlanOptions],
    ) -> None:
        refuse(
            plan, ["by", "compare", "reference"], "a monitor", "it follows one stream of rows; make one for each group"
        )
        refuse(plan, ["picked"], "a monitor", "it needs the labels of all of a period's rows, or of a random sample")
        refuse(plan, ["holdout_by"], "a monitor", "history comes with the quantifier")
        if not all(column is None or isinstance(column, str) for column in (id, count, weight, cluster)):
            raise ValueError("for a monitor, id, count, weight and cluster are the names of columns of the target")
        quantifier = opened(quantifier)
        ceilings, floors = (
            [(class_name(label, quantifier.classes), share) for label, share in (shares or {}).items()]
            for shares in (above, below)
        )
        self._settings = MonitorSettings(
            None if every is None else str(every),
            time_zone,
            date_order,
            use_labels,
            ceilings,
            floors,
            level,
            id,
            min_accuracy,
            time_format,
        )
        self._quantifier, self._fitted = quantifier, quantifier._planned(plan)
        self._count, self._weight, self._cluster = count, weight, cluster
        self._state = None if state is None else os.fspath(state)
        stored = Path(self._state).read_bytes() if self._state and Path(self._state).exists() else None
        self._monitor = self._resumed(self._fitted, stored)

    def update(self, target: ArrayLike, time: Column, *, labels: Column | None = None) -> list[Period]:
        """Takes more rows, and gives the first period that changed and all after it. Each row counts once.

        ``time`` and ``labels`` are each a value for every row, or the name of a column of the target.
        """
        if hasattr(target, "dask"):
            raise ValueError("a monitor takes rows that are in memory; compute them, a period or a few at a time")
        names = column_names(target)
        if (names is not None and time not in names) if isinstance(time, str) else np.ndim(time) == 0:
            raise ValueError(f"time {time!r} is no column of the target; for one period, give [time] * len(target)")
        if labels is not None and not self._settings.use_labels:
            raise ValueError("a monitor takes labels only with use_labels=True")
        reading = replace(self._quantifier._how, id=self._settings.id, use_labels=self._settings.use_labels)
        read = Target.read(
            target,
            self._fitted.form,
            reading,
            by=time,
            labels=labels,
            count=self._count,
            weight=self._weight,
            cluster=self._cluster,
        )
        updated = self._monitor.update(read.rows, self._state)
        warn(read.reader.warnings)
        self._monitor = updated["monitor"]
        periods = [
            _period(self._quantifier.classes, json.loads(report), decider) for report, decider in updated["periods"]
        ]
        for note in updated["warnings"]:
            warn_caller(LabelShiftWarning(*note))
        return periods

    @property
    def verdict(self) -> str:
        """A sentence or two on the latest period."""
        return self._monitor.verdict()

    def report(self, path: str | os.PathLike[str]) -> None:
        """Writes a self-contained HTML page of all the periods so far."""
        _core.write_whole(Path(path), self._monitor.report().encode())

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_monitor": self._monitor.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._monitor = self._resumed(self._fitted.trusting_holdout(), state["_monitor"])

    def _resumed(self, fitted: _core.Fitted, stored: bytes | None) -> _core.Monitor:
        return _core.Monitor(fitted, self._settings, (self._count, self._weight, self._cluster), stored)


def _period(classes: tuple[Any, ...], report: dict[str, Any], decider: str | None) -> Period:
    return Period(
        period=report["period"],
        estimate=parsed(classes, report, decider, ()),
        uncorrected=np.array(report["uncorrected"]),
        alarms=tuple(Alarm(class_=alarm.pop("class"), **alarm) for alarm in report["alarms"]),
    )
