"""Arrays and frames as matrices in class order, and back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

Floats: TypeAlias = NDArray[np.float64]
Shares: TypeAlias = ArrayLike | Mapping[Any, float]


def find(names: Iterable[Any], labels: Iterable[Any]) -> list[int | None]:
    """Each label's position among the names, where 1, 1.0, True and the column name "1" are one."""
    return _core.find_labels([text(name) for name in names], [text(label) for label in labels])


def text(label: object) -> str:
    return str(int(label)) if isinstance(label, bool | np.bool_) else str(label)


def order(names: Sequence[Any], classes: Sequence[Any]) -> list[int] | None:
    """Each class's position among the names, if these are the same classes in any order."""
    positions = [position for position in find(names, classes) if position is not None]
    return positions if len(set(positions)) == len(classes) == len(names) else None


def is_missing(label: object) -> bool:
    """Whether it is None, NaN or pandas' NA, of which the last two do not equal themselves."""
    return label is None or str(label == label) != "True"


def is_blank(label: object) -> bool:
    return is_missing(label) or (isinstance(label, str) and not label.strip())


def column_names(table: Any) -> list[Any] | None:
    return list(table.columns) if hasattr(table, "columns") else None


def without(frame: Any, column: str) -> Any:
    """The other columns of a frame or, if there is only one, that one."""
    others = [name for name in frame.columns if name != column]
    return frame[others if len(others) != 1 else others[0]]


def class_columns(table: Any, classes: Sequence[Any]) -> list[Any] | None:
    """A frame's column for each class. None for an array, and for a frame with pandas' own 0, 1, 2."""
    names = column_names(table)
    if names is None:
        return None
    positions = find(names, classes)
    missing = [label for label, position in zip(classes, positions, strict=True) if position is None]
    if missing and names != list(range(len(classes))):
        raise ValueError(f"there is no column for class {missing[0]!r}; the columns are {names}")
    return None if missing else [names[position] for position in positions if position is not None]


def is_row(table: Any, classes: Sequence[Any]) -> bool:
    """Whether it is one row of a frame: a Series whose index names the classes, and is not row numbers."""
    return (
        hasattr(table, "to_frame") and table.index.inferred_type == "string" and None not in find(table.index, classes)
    )


def named_class(table: Any, classes: Sequence[Any]) -> int | None:
    """The class that a Series is named for. A number does not count, since pandas numbers unnamed columns."""
    name = getattr(table, "name", None)
    return find(classes, [name])[0] if isinstance(name, str) and not name.isdigit() else None


def matrix(table: Any, columns: list[Any] | None, logits: bool, positive: int = 1) -> tuple[Floats, bool]:
    """One score a row is that of the class at ``positive``, of two."""
    values = np.asarray(table if columns is None else table[columns], dtype=np.float64)
    if values.ndim == 1:
        others = np.zeros_like(values) if logits else 1 - values
        values = np.column_stack([others, values] if positive == 1 else [values, others])
    if values.ndim != 2:
        raise ValueError(f"scores must have 1 or 2 dimensions, not {values.ndim}")
    return np.require(values, requirements="A"), logits


def shaped_like(table: Any, columns: list[Any] | None, values: Floats, positive: int = 1) -> Any:
    """Probabilities in the form of the table that they came from. A frame keeps its other columns."""
    if np.ndim(table) == 1:
        is_series = hasattr(table, "to_frame")
        column = values[:, positive]
        return type(table)(column, index=table.index, name=table.name) if is_series else column
    if column_names(table) is None:
        return values
    frame = table.copy()
    frame[columns or list(table.columns)] = values
    return frame


def named_classes(*priors: Shares) -> list[Any] | None:
    """The classes of the first prior that is a dict or a pandas Series."""
    return next((list(prior.keys()) for prior in priors if hasattr(prior, "keys")), None)


def prior(shares: Any, classes: Sequence[Any] | None, positive: int = 1) -> list[float]:
    """Shares in class order. One number is the share of the class at ``positive``, of two."""
    if hasattr(shares, "keys") and classes is not None:
        names = list(shares.keys())
        positions = order(names, classes)
        if positions is None:
            raise ValueError(f"the prior is for {names}, but the classes are {list(classes)}")
        return [float(shares[names[position]]) for position in positions]
    values = np.asarray(shares, dtype=np.float64)
    if values.ndim == 0:
        return [float(values) if position == positive else 1 - float(values) for position in range(2)]
    return [float(value) for value in values.ravel()]
