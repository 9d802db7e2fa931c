"""Estimate how the class mix has changed since training, and correct a classifier for it."""

from . import _core, metrics
from ._commands import correct, estimate
from ._data import Data
from ._decisions import Decided, Decisions, OperatingPoint, Performance, Rate, Sets, Threshold
from ._estimate import (
    Clusters,
    Difference,
    Estimate,
    History,
    Interval,
    LabelShiftWarning,
    LabelUse,
    Picked,
    Probabilities,
    Scores,
    Unknown,
)
from ._evaluate import Batch, draw, evaluate
from ._groups import Estimates
from ._monitor import Alarm, Monitor, Period
from ._on_features import FeatureQuantifier
from ._pick import pick
from ._quantifier import Quantifier
from ._regress import Regression, regress
from ._results import Results
from ._sklearn import ClassifierQuantifier, LabelShiftedClassifier

METHODS: tuple[str, ...] = tuple(_core.METHODS)
"""The name of every method. Settings may follow a name, as in ``rlls:alpha=0.1``."""

__all__ = [
    "Alarm",
    "Batch",
    "ClassifierQuantifier",
    "Clusters",
    "Data",
    "Decided",
    "Decisions",
    "Difference",
    "Estimate",
    "Estimates",
    "FeatureQuantifier",
    "History",
    "Interval",
    "LabelShiftWarning",
    "LabelShiftedClassifier",
    "LabelUse",
    "METHODS",
    "Monitor",
    "OperatingPoint",
    "Performance",
    "Period",
    "Picked",
    "Probabilities",
    "Quantifier",
    "Rate",
    "Regression",
    "Results",
    "Scores",
    "Sets",
    "Threshold",
    "Unknown",
    "correct",
    "draw",
    "estimate",
    "evaluate",
    "metrics",
    "pick",
    "regress",
]
