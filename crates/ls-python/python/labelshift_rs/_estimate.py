"""What a quantifier finds."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ._tables import Floats

if TYPE_CHECKING:
    from ._core import Found

SIGNIFICANCE = 0.05


class LabelShiftWarning(UserWarning):
    """A reason to doubt an estimate. Its ``kind`` is the command line's, such as ``too_few_rows``."""

    def __init__(self, message: str, kind: str = "other") -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True, eq=False, kw_only=True)
class Interval:
    """For each class, a range for its share in the population that the target was drawn from."""

    level: float
    lower: Floats
    upper: Floats
    covers: str
    """``population_prior`` or, for a biased method, ``sampling_noise``."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """The class mix of one target. Every array is in the order of ``classes``."""

    classes: tuple[Any, ...]
    source_prior: Floats
    target_prior: Floats
    weights: Floats
    interval: Interval | None
    shift_p_value: float | None
    """Small if the classifier's outputs have changed."""
    assumption_p_value: float | None
    """Small if label shift cannot explain the target. Then the estimate cannot be trusted."""
    warnings: tuple[LabelShiftWarning, ...]


def announced(classes: tuple[Any, ...], found: Found, p_values: tuple[float, float | None] | None) -> Estimate:
    """The estimate, after its warnings have been raised."""
    notes = [LabelShiftWarning(message, kind) for kind, message in found["warnings"]]
    shift, assumption = p_values or (None, None)
    if assumption is not None and assumption < SIGNIFICANCE:
        message = "no mix of the holdout's classes explains the target, so do not trust the estimate or the correction"
        notes.append(LabelShiftWarning(message, "assumption_rejected"))
    for note in notes:
        warnings.warn(note, stacklevel=3)
    interval = None
    if found["interval"]:
        level, lower, upper, covers = found["interval"]
        interval = Interval(level=level, lower=np.array(lower), upper=np.array(upper), covers=covers)
    return Estimate(
        classes=classes,
        source_prior=np.array(found["source_prior"]),
        target_prior=np.array(found["target_prior"]),
        weights=np.array(found["weights"]),
        interval=interval,
        shift_p_value=shift,
        assumption_p_value=assumption,
        warnings=tuple(notes),
    )
