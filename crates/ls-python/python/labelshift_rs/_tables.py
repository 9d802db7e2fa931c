"""Arrays and frames as matrices in class order, and back."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Shares: TypeAlias = ArrayLike | Mapping[Any, float]


def key(label: object) -> str:
    """What identifies a class, so that 1, 1.0, True and the column name "1" are one."""
    try:
        number = float(label)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return str(label)
    return repr(number + 0.0) if abs(number) < 1e15 else str(label)


def is_missing(label: object) -> bool:
    """Whether it is None, NaN or pandas' NA, of which the last two do not equal themselves."""
    return label is None or str(label == label) != "True"


def column_names(table: Any) -> list[Any] | None:
    return list(table.columns) if hasattr(table, "columns") else None


def class_columns(table: Any, classes: Sequence[Any]) -> list[Any] | None:
    """A frame's column for each class. None for an array, and for a frame with pandas' own 0, 1, 2."""
    names = column_names(table)
    if names is None:
        return None
    by_key = {key(name): name for name in names}
    missing = [label for label in classes if key(label) not in by_key]
    if missing and names != list(range(len(classes))):
        raise ValueError(f"there is no column for class {missing[0]!r}; the columns are {names}")
    return None if missing else [by_key[key(label)] for label in classes]


def matrix(table: Any, columns: list[Any] | None, logits: bool) -> tuple[Floats, bool]:
    """One score a row is that of the second class of two."""
    values = np.asarray(table if columns is None else table[columns], dtype=np.float64)
    if values.ndim == 1:
        values = np.column_stack([np.zeros_like(values) if logits else 1 - values, values])
    if values.ndim != 2:
        raise ValueError(f"scores must have 1 or 2 dimensions, not {values.ndim}")
    return np.require(values, requirements="A"), logits


def shaped_like(table: Any, columns: list[Any] | None, values: Floats) -> Any:
    """Probabilities in the form of the table that they came from. A frame keeps its other columns."""
    if np.ndim(table) == 1:
        is_series = hasattr(table, "to_frame")
        return type(table)(values[:, 1], index=table.index, name=table.name) if is_series else values[:, 1]
    if column_names(table) is None:
        return values
    frame = table.copy()
    frame[columns or list(table.columns)] = values
    return frame


def named_classes(*priors: Shares) -> list[Any] | None:
    """The classes of the first prior that is a dict or a pandas Series."""
    return next((list(prior.keys()) for prior in priors if hasattr(prior, "keys")), None)


def prior(shares: Any, classes: Sequence[Any] | None) -> list[float]:
    """Shares in class order. One number is the share of the second class of two."""
    if hasattr(shares, "keys") and classes is not None:
        by_key = {key(name): float(share) for name, share in shares.items()}
        if by_key.keys() != {key(label) for label in classes}:
            raise ValueError(f"the prior is for {list(shares.keys())}, but the classes are {list(classes)}")
        return [by_key[key(label)] for label in classes]
    values = np.asarray(shares, dtype=np.float64)
    return [1 - float(values), float(values)] if values.ndim == 0 else [float(value) for value in values.ravel()]
