"""Arrays and frames as matrices in class order, and back."""

import sys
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


def dimensions(table: Any) -> int:
    return len(table.shape) if hasattr(table, "shape") else int(np.ndim(table))


def column_names(table: Any) -> list[Any] | None:
    """Those of a frame of pandas, polars or pyarrow."""
    if hasattr(table, "column_names"):
        return list(table.column_names)
    return list(table.columns) if hasattr(table, "columns") else None


def select(frame: Any, names: list[Any]) -> Any:
    return frame.select(names) if hasattr(frame, "column_names") else frame[names]


def without(frame: Any, column: str) -> Any:
    return select(frame, [name for name in column_names(frame) or [] if name != column])


def squeezed(table: Any) -> Any:
    """A table of one column as that column, and any other as it is."""
    if dimensions(table) != 2 or np.shape(table)[1] != 1:
        return table
    names = column_names(table)
    return np.asanyarray(table)[:, 0] if names is None else table[names[0]]


def wrapped_columns(names: Sequence[Any], classes: Sequence[Any]) -> list[Any] | None:
    """Each class's column by the command's rule, under which ``p0`` and ``.pred_yes`` name classes."""
    ways = _core.class_columns([text(name) for name in names], [text(label) for label in classes])
    named = [[names[position] for position in way] for way in ways]
    if len(named) > 1:
        raise ValueError(f"the scores could be the columns {named[0]} or {named[1]}; drop those that are not")
    return named[0] if named else None


def class_columns(table: Any, classes: Sequence[Any]) -> list[Any] | None:
    """A frame's column for each class. None for an array, and for a frame with pandas' own 0, 1, 2."""
    names = column_names(table)
    if names is None:
        return None
    positions = find(names, classes)
    if None not in positions:
        return [names[position] for position in positions if position is not None]
    if names == list(range(len(classes))):
        return None
    if wrapped := wrapped_columns(names, classes):
        return wrapped
    raise ValueError(f"there is no column for class {classes[positions.index(None)]!r}; the columns are {names}")


def is_row(table: Any, classes: Sequence[Any]) -> bool:
    """Whether it is one row of a frame: a Series whose index names the classes, and is not row numbers."""
    is_named = hasattr(table, "iloc") and table.ndim == 1 and table.index.inferred_type == "string"
    return is_named and (None not in find(table.index, classes) or bool(wrapped_columns(list(table.index), classes)))


def named_class(table: Any, classes: Sequence[Any]) -> int | None:
    """The class that a Series is named for. A number does not count, since pandas numbers unnamed columns."""
    name = getattr(table, "name", None)
    if not isinstance(name, str) or name.isdigit():
        return None
    exact = find(classes, [name])[0]
    return _core.named_class(name, [text(label) for label in classes]) if exact is None else exact


def floats(table: Any) -> Floats:
    """Scores as an array. One that is masked or missing is an error."""
    if np.ma.is_masked(table):
        row = np.argwhere(np.ma.getmaskarray(table))[0, 0]
        raise ValueError(f"a score of row {row} is masked; fill it in, or drop the row")
    try:
        values = np.asarray(table, dtype=np.float64)
    except TypeError:
        _refuse_missing(table)
        raise
    except ValueError:
        for name in column_names(table) or []:
            if any(isinstance(value, str) for value in np.asarray(table[name], dtype=object).ravel()):
                raise ValueError(f"the column {name!r} holds text; give only the columns of scores") from None
        raise
    if hasattr(table, "iloc") and np.isnan(values).any():
        _refuse_missing(table.astype(object))
    return values


def _refuse_missing(table: Any) -> None:
    """Names pandas' NA, which would otherwise pass for NaN or for a wrong type."""
    for place, value in np.ndenumerate(np.asarray(table, dtype=object)):
        if is_missing(value) and not isinstance(value, float):
            raise ValueError(f"a score of row {place[0]} is missing ({value}); fill it in, or drop the row") from None


def matrix(table: Any, columns: list[Any] | None, logits: bool, positive: int = 1) -> tuple[Floats, bool]:
    """One score a row is that of the class at ``positive``, of two."""
    values = floats(table if columns is None else select(table, columns))
    if values.ndim == 1:
        others = np.zeros_like(values) if logits else 1 - values
        values = np.column_stack([others, values] if positive == 1 else [values, others])
    if values.ndim != 2:
        raise ValueError(f"scores must have 1 or 2 dimensions, not {values.ndim}")
    return np.require(values, requirements="A"), logits


def shaped_like(table: Any, columns: list[Any] | None, values: Floats, positive: int = 1) -> Any:
    """Probabilities in the form of the table that they came from. A frame keeps its other columns."""
    names = column_names(table)
    if dimensions(table) == 1:
        return _series_like(table, values[:, positive])
    if np.shape(table)[1] == 1:
        values = values[:, [positive]]
    if names is None:
        return values
    replaced = dict(zip(columns or names, values.T, strict=True))
    if hasattr(table, "with_columns"):
        return table.with_columns(**replaced)
    if hasattr(table, "set_column"):
        for name, column in replaced.items():
            table = table.set_column(names.index(name), name, [column])
        return table
    frame = table.copy()
    frame[list(replaced)] = values
    return frame


def _series_like(series: Any, values: Floats) -> Any:
    if hasattr(series, "iloc"):
        return type(series)(values, index=series.index, name=series.name)
    if hasattr(series, "to_frame"):
        return type(series)(series.name, values)
    if hasattr(series, "to_pylist"):
        arrow = sys.modules["pyarrow"]
        return arrow.chunked_array([values]) if hasattr(series, "chunks") else arrow.array(values)
    return values


def named_classes(*priors: Any) -> list[Any] | None:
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
