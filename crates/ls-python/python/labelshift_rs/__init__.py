"""Estimate how the class mix has changed since training, and correct a classifier for it."""

from . import _core
from ._commands import correct, estimate
from ._decisions import Decided, Decisions, Goal, Performance, Rate, Sets, Threshold
from ._estimate import Difference, Estimate, History, Interval, LabelShiftWarning, LabelUse, Picked, Scores
from ._monitor import Alarm, Monitor, Period
from ._quantifier import Quantifier
from ._sklearn import ClassifierQuantifier, LabelShiftedClassifier

METHODS: tuple[str, ...] = tuple(_core.METHODS)
"""The name of every method. Settings may follow a name, as in ``rlls:alpha=0.1``."""

__all__ = [
    "METHODS",
    "Alarm",
    "ClassifierQuantifier",
    "Decided",
    "Decisions",
    "Goal",
    "Performance",
    "Rate",
    "Sets",
    "Threshold",
    "Difference",
    "Estimate",
    "History",
    "Interval",
    "LabelShiftWarning",
    "LabelShiftedClassifier",
    "LabelUse",
    "Monitor",
    "Period",
    "Picked",
    "Quantifier",
    "Scores",
    "correct",
    "estimate",
]
