"""What a quantifier finds."""

import html
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _decisions
from ._caller import warn_caller
from ._decisions import Decisions, Performance, Sets
from ._tables import Floats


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
    limited_by: str | None = None
    """What does most to widen it: ``batch``, ``holdout``, ``classifier``, ``drift`` or ``labels``."""


@dataclass(frozen=True, eq=False, kw_only=True)
class History:
    """What ``auto`` learnt from the holdout's periods."""

    periods: int
    inputs_drifted: bool
    blend: Floats
    """The estimate's shares of the source prior, of the mean probability and of the label-shift estimate."""
    message: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Probabilities:
    """How probable ``auto`` finds each hypothesis about a target. They sum to 1."""

    no_change: float
    label_shift: float
    drift: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Scores:
    """How a result fares against a target's labels."""

    rows: int
    true_prior: Floats
    absolute_error: float
    accuracy_before: float
    accuracy_after: float
    unknown: float = 0.0
    """The share of the labels that are of no known class. They count as errors, and ``true_prior`` is of the rest."""


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelUse:
    """What a target's labels showed."""

    rows: int
    target_prior: Floats
    """The mix that the labels and the scores give with no assumption."""
    p_value: float | None
    """Small if the labels contradict the estimate that was made without them."""
    more_to_halve: int | None
    """About how many more labels would halve the widest interval."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Difference:
    """A group's mix less the reference group's."""

    value: Floats
    lower: Floats
    upper: Floats
    level: float
    """That of this one interval, which is raised so that all the comparisons hold together."""
    assumes_label_shift: bool
    """Whether it takes the classifier to err alike in both groups."""
    paired: bool = False
    """Whether it allows for clusters that the two groups share."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Unknown:
    """The share of rows of no known class, with its interval."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Clusters:
    """The column whose equal values were taken for rows that are not independent."""

    column: str
    design_effect: float
    """How many times the variance of independent rows they give the mean probability."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Picked:
    """The rows to label. They are in random order, so one may stop at any point."""

    rows: NDArray[np.intp]
    """Their positions in the target, from 0."""
    weights: Floats
    """For each, one over the chance that it had."""
    expected_width: Floats | None
    """For each class, the width that its interval should have, if the probabilities are about right. Verdicts
    with no holdout give none."""
    _target: tuple[int, Floats] = field(repr=False)
    """The target's number of rows, and these rows' scores."""
    _reading: Any = field(default=None, repr=False)
    """How those were read, if there was no holdout."""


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
    """Small if label shift cannot explain the target. See ``could_move`` for how much that matters."""
    warnings: tuple[LabelShiftWarning, ...]
    # A pickle of release 0.1 has none of the rest, and so they have defaults.
    method: str | None = None
    rows: int | None = None
    effective_rows: float | None = None
    """The number of independent, unweighted rows that would be as certain."""
    verdict: str | None = None
    """``changed``, ``no_evidence_of_change`` or ``assumption_rejected``."""
    calibration: dict[str, float] | None = None
    """The holdout's ``log_loss`` and ``calibration_error`` and, with a calibration, both with ``_after``."""
    scores: Scores | None = None
    dispersion: float | None = None
    """The assumption test's statistic over its degrees of freedom."""
    could_move: float | None = None
    """How far the assumption test's misfit could move a share."""
    if_inputs_shifted: Floats | None = None
    """The mix if only the inputs have moved: the mean probability."""
    readings_differ: bool = False
    """Whether that mix is outside the interval. ``holdout_by``, or labels, can tell which is right."""
    probabilities: Probabilities | None = None
    calibrated_by: str | None = None
    """For ``auto``, the calibration that the weights apply to: ``temperature``, ``bcts`` or ``likelihood``."""
    history: History | None = None
    labels: LabelUse | None = None
    difference: Difference | None = None
    could_be_highest: NDArray[np.bool_] | None = None
    """If groups were compared, whether for each class this one's share could be the highest."""
    unknown: Unknown | None = None
    """If the labels or the scores show rows of no known class. ``target_prior`` is then the mix among the rest."""
    clusters: Clusters | None = None
    performance: Performance | None = None
    decisions: Decisions | None = None
    sets: Sets | None = None
    draws: Floats | None = field(default=None, repr=False)
    """For ``bayes-cc``, draws from the posterior: a row for each, and a column for each class."""
    _decider: str | None = field(default=None, repr=False)

    @property
    def frame(self) -> Any:
        """A DataFrame with a row for each class."""
        import pandas as pd

        columns = {"source_prior": self.source_prior, "target_prior": self.target_prior}
        if self.interval is not None:
            columns |= {"lower": self.interval.lower, "upper": self.interval.upper}
        return pd.DataFrame(columns | {"weights": self.weights}, pd.Index(self.classes, name="class"))

    def _repr_html_(self) -> str:
        notes = [*([f"verdict: {self.verdict}"] if self.verdict else []), *map(str, self.warnings)]
        return f"{self.frame.to_html()}<ul>{''.join(f'<li>{html.escape(note)}</li>' for note in notes)}</ul>"


def announced(
    classes: tuple[Any, ...], findings: "_core.Findings", notes: Sequence[LabelShiftWarning] = ()
) -> list[Estimate]:
    """The library's JSON reports as estimates, after each different warning has been raised."""
    for note in (*(LabelShiftWarning(message, kind) for kind, message in findings["warnings"]), *notes):
        warn_caller(note)
    return [parsed(classes, json.loads(report), decider, notes) for report, decider in findings["reports"]]


def parsed(
    classes: tuple[Any, ...], report: dict[str, Any], decider: str | None, notes: Sequence[LabelShiftWarning]
) -> Estimate:
    own_notes = [LabelShiftWarning(note["message"], note["kind"]) for note in report["warnings"]]
    other = report.get("if_inputs_shifted", {})
    return Estimate(
        classes=classes,
        source_prior=np.array(report["source_prior"]),
        target_prior=np.array(report["target_prior"]),
        weights=np.array(report["weights"]),
        interval=Interval(**_with_arrays(report["interval"])) if "interval" in report else None,
        shift_p_value=report.get("shift_test", {}).get("p_value"),
        assumption_p_value=report.get("assumption_test", {}).get("p_value"),
        warnings=(*own_notes, *notes),
        method=report["method"],
        rows=report["rows"],
        effective_rows=report["effective_rows"],
        verdict=report.get("verdict"),
        calibration=report.get("calibration"),
        scores=Scores(**_with_arrays(report["scores"])) if "scores" in report else None,
        dispersion=report.get("assumption_test", {}).get("dispersion"),
        could_move=report.get("assumption_test", {}).get("could_move"),
        if_inputs_shifted=np.array(other["target_prior"]) if other else None,
        readings_differ=other.get("readings_differ", False),
        probabilities=Probabilities(**report["probabilities"]) if "probabilities" in report else None,
        calibrated_by=report.get("calibrated_by"),
        history=History(**_with_arrays(report["history"])) if "history" in report else None,
        labels=LabelUse(**_with_arrays(report["labels"])) if "labels" in report else None,
        difference=Difference(**_with_arrays(report["difference"])) if "difference" in report else None,
        could_be_highest=np.array(report["could_be_highest"]) if "could_be_highest" in report else None,
        unknown=Unknown(**report["unknown"]) if report["unknown"] else None,
        clusters=Clusters(**report["clusters"]) if "clusters" in report else None,
        performance=_decisions.performance(report["performance"]) if "performance" in report else None,
        decisions=_decisions.decisions(report["decisions"]) if "decisions" in report else None,
        sets=Sets(**report["sets"]) if "sets" in report else None,
        draws=np.array(report["draws"]) if "draws" in report else None,
        _decider=decider,
    )


def _with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: np.array(value) if isinstance(value, list) else value for name, value in fields.items()}
