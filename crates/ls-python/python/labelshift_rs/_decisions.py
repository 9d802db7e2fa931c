"""The parts of an estimate that look ahead, and decided rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._tables import Floats


@dataclass(frozen=True, eq=False)
class Rate:
    """An expected rate with its interval: one number each, or an array with one for each class."""

    value: Any
    lower: Any
    upper: Any


@dataclass(frozen=True, eq=False, kw_only=True)
class Performance:
    """How the classifier should do on the target, before and after the correction. It uses no target label."""

    accuracy_before: Rate
    accuracy_after: Rate
    precision_before: Rate
    precision_after: Rate
    recall_before: Rate
    recall_after: Rate
    f1_before: Rate
    f1_after: Rate
    doubt: float
    """What each interval was widened by, because the classes seem to look different than in the holdout."""
    assumption_rejected: bool


@dataclass(frozen=True, kw_only=True)
class Threshold:
    """The model's own score from which the action is ``above``, and no longer ``below``."""

    score: float
    below: str
    above: str


@dataclass(frozen=True, eq=False, kw_only=True)
class OperatingPoint:
    """A wanted ``precision`` or ``recall``, and what its threshold should give, or else the nearest one."""

    measure: str
    wanted: float
    reached: bool
    precision: Rate
    recall: Rate


@dataclass(frozen=True, eq=False, kw_only=True)
class Decisions:
    """What costs or a goal come to for one target."""

    actions: tuple[str, ...]
    expected_cost_before: float | None
    """The mean cost of a row, if it were decided on its uncorrected probabilities."""
    expected_cost_after: float | None
    positive: str | None
    """Of two classes, the one whose score the thresholds are on."""
    threshold: float | None
    """The score at which the decision changes, if there is just one."""
    thresholds: tuple[Threshold, ...]
    goal: OperatingPoint | None


@dataclass(frozen=True, kw_only=True)
class Sets:
    """The prediction sets of one target."""

    level: float
    per_class: bool
    expected_size: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Decided:
    """Corrected rows. Each matrix has a column for each class."""

    probabilities: Floats
    decision: NDArray[Any] | None
    """Each row's action: a class as you gave it, or else its name."""
    set: NDArray[np.bool_] | None
    """Whether each row's set has each class."""


def performance(fields: dict[str, Any]) -> Performance:
    return Performance(**_with_rates(fields))


def decisions(fields: dict[str, Any]) -> Decisions:
    converted: dict[str, Any] = {
        "actions": tuple(fields["actions"]),
        "thresholds": tuple(Threshold(**threshold) for threshold in fields["thresholds"]),
        "goal": fields["goal"] and OperatingPoint(**_with_rates(fields["goal"])),
    }
    return Decisions(**fields | converted)


def _with_rates(fields: dict[str, Any]) -> dict[str, Any]:
    def rate(parts: dict[str, Any]) -> Rate:
        return Rate(**{name: np.array(part) if isinstance(part, list) else part for name, part in parts.items()})

    return {name: rate(value) if isinstance(value, dict) else value for name, value in fields.items()}
