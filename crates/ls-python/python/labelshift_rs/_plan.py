"""Asking for decisions and sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypedDict

import numpy as np

from . import _classes, _tables


class PlanOptions(TypedDict, total=False):
    cost: Mapping[Any, float] | None
    """What it costs to miss each named class. Any other error costs 1."""
    costs: Any
    """A frame with a row for each true class and a column for each action, or a dict of such rows."""
    precision: float | None
    recall: float | None
    sets: float | None
    per_class: bool


@dataclass
class Wanted:
    """A plan, as the bindings take it."""

    cost: list[tuple[str, float]] | None
    table: tuple[list[str], list[tuple[str, list[float]]]] | None
    precision: float | None
    recall: float | None
    sets: float | None
    per_class: bool

    @classmethod
    def of(cls, options: PlanOptions, classes: Sequence[Any]) -> Self:
        for name in options.keys() - PlanOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {name!r}")
        if sum(options.get(name) is not None for name in ("cost", "costs", "precision", "recall")) > 1:
            raise ValueError("give only one of cost, costs, precision and recall")
        if options.get("per_class") and options.get("sets") is None:
            raise ValueError("per_class needs sets, such as sets=0.9")
        cost, costs = options.get("cost"), options.get("costs")
        if cost is not None and not hasattr(cost, "items"):
            raise ValueError("cost must name the classes, as in {'fraud': 20}")
        named = None if cost is None else [(class_name(label, classes), _cost(value)) for label, value in cost.items()]
        table = None if costs is None else _table(costs, classes)
        return cls(
            named,
            table,
            options.get("precision"),
            options.get("recall"),
            options.get("sets"),
            options.get("per_class", False),
        )


def refuse(options: Mapping[str, Any], names: Sequence[str], taker: str, reason: str) -> None:
    """Says why an argument that ``Quantifier.estimate`` takes is not taken here."""
    for name in names:
        if name in options:
            raise TypeError(f"{taker} takes no {name}: {reason}")


def _table(costs: Any, classes: Sequence[Any]) -> tuple[list[str], list[tuple[str, list[float]]]]:
    names = _tables.column_names(costs)
    # As in the command's file, the first column may name the classes.
    if names:
        columns = [np.asarray(costs[name]).tolist() for name in names]
        if any(isinstance(label, str) for label in columns[0]) and len(set(columns[0])) == len(columns[0]):
            costs = {label: dict(zip(names[1:], row, strict=True)) for label, *row in zip(*columns, strict=True)}
    rows = list(costs.iterrows() if hasattr(costs, "iterrows") else costs.items() if hasattr(costs, "items") else [])
    if not rows or not all(hasattr(row, "keys") for _, row in rows):
        raise ValueError("costs must be a frame with a row for each class, or a dict of dicts by class and action")
    actions = list(dict.fromkeys(action for _, row in rows for action in row.keys()))
    return [str(action) for action in actions], [
        (class_name(label, classes), [_cost(row.get(action)) for action in actions]) for label, row in rows
    ]


def class_name(label: Any, classes: Sequence[Any]) -> str:
    position = _classes.find(classes, [label])[0]
    return str(label if position is None else classes[position])


def _cost(value: Any) -> float:
    """A missing one becomes NaN, which the library names."""
    return float("nan") if _tables.is_missing(value) else float(value)
