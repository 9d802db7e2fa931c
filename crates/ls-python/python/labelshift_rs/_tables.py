"""Arrays and frames as Arrow tables, and probabilities back in their form."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]

Column: TypeAlias = ArrayLike | str
"""A value for each row, or the name of a column of the frame."""

Place: TypeAlias = Sequence[tuple[int, list[int]]]
"""The columns of scores, each with its class or with those of its vectors."""

# What the library calls scores that have no name.
_UNNAMED = "scores"


def column_names(table: Any) -> list[Any] | None:
    """Those of a frame of pandas, polars or pyarrow."""
    if type(table).__name__ == "LazyFrame":
        raise ValueError("a LazyFrame has no rows yet; call its collect()")
    if hasattr(table, "column_names"):
        return list(table.column_names)
    return list(table.columns) if hasattr(table, "columns") else None


def batch(table: Any, beside: Mapping[str, Any]) -> Any:
    """A table with more columns, each of which has a value for every row."""
    columns = [(name, values) for name, values in _columns(table) if name not in beside]
    for name, values in beside.items():
        check_index(table, values, name.rstrip("="))
        columns.append((name, vector(values, name.rstrip("="))))
        if len(columns[-1][1]) != len(columns[0][1]):
            problem = f"{name.rstrip('=')} has {len(columns[-1][1])} values for {len(columns[0][1])} rows"
            are_names = isinstance(values, list) and all(value in (column_names(table) or []) for value in values)
            raise ValueError(f"{problem}; name one column, or join several into one" if are_names else problem)
    return pa.RecordBatch.from_arrays([values for _, values in columns], [name for name, _ in columns])


def check_index(table: Any, values: Any, name: str) -> None:
    if hasattr(values, "iloc") and hasattr(table, "iloc") and not table.index.equals(values.index):
        raise ValueError(f"{name} has another index than its rows; reindex it, or pass its values in the rows' order")


def vector(values: Any, name: str) -> Any:
    """One value for each row, as an Arrow array."""
    columns = _columns(values)
    if len(columns) != 1 or pa.types.is_nested(columns[0][1].type):
        raise ValueError(f"{name} must have 1 dimension")
    return columns[0][1]


def _columns(table: Any) -> list[tuple[str, Any]]:
    if (names := column_names(table)) is not None:
        if hasattr(table, "iloc"):
            return [(str(name), _array(values)) for name, values in table.items()]
        return list(zip(names, map(_array, pa.table(table).columns), strict=True))
    values = _array(table)
    if pa.types.is_struct(values.type):
        return [(field.name, part) for field, part in zip(values.type, values.flatten(), strict=True)]
    name = getattr(table, "name", None)
    return [(name if isinstance(name, str) and name else _UNNAMED, values)]


def _array(values: Any) -> Any:
    if hasattr(values, "categories"):
        # NumPy would take a bare Categorical of numbers for numbers.
        import pandas as pd

        values = pd.Series(values)
    if not hasattr(values, "iloc") and hasattr(values, "__arrow_c_stream__"):
        values = pa.chunked_array(values)
    if isinstance(values, list | tuple) and np.ndim(values[:1]) == 2:
        values = np.asarray(values)
    if not (hasattr(values, "iloc") or isinstance(values, pa.Array | pa.ChunkedArray | list | tuple)):
        values = values if np.ma.isMaskedArray(values) else np.asarray(values)
    if isinstance(values, np.ndarray):
        if values.ndim not in (1, 2):
            raise ValueError(f"scores must have 1 or 2 dimensions, not {values.ndim}")
        if values.ndim == 2:
            items = _array(
                values.astype(np.float64).ravel()
                if values.dtype.kind in "biu" and values.shape[1] > 1
                else values.ravel()
            )
            return items if values.shape[1] < 2 else pa.FixedSizeListArray.from_arrays(items, values.shape[1])
        is_exotic = values.dtype.kind == "f" and values.dtype not in (np.float32, np.float64)
        values = np.require(values, np.float64 if is_exotic else values.dtype.newbyteorder("="), "A")
        if values.dtype.kind == "M":
            values = values.astype(f"M8[{np.datetime_data(values.dtype)[0]}]", copy=False)
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        values = _converted(values)
    if pa.types.is_run_end_encoded(values.type):
        values = pc.run_end_decode(values)
    if getattr(values.type, "extension_name", "").startswith("pandas."):
        return _texts(values.to_pandas())
    if isinstance(values, pa.ChunkedArray) and pa.types.is_dictionary(values.type):
        # The chunks' dictionaries together may outgrow a narrow key.
        values = values.cast(pa.dictionary(pa.int32(), values.type.value_type))
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def _converted(values: Any) -> Any:
    """Values of several types, or of one that Arrow lacks, are taken as a file would have them."""
    dtype = getattr(values, "dtype", np.dtype(object))
    if hasattr(values, "cat") and str(values.cat.categories.dtype).startswith(("period", "interval")):
        return _texts(values)
    try:
        array = pa.array(values, from_pandas=dtype not in (np.float32, np.float64))
    except (pa.ArrowException, OverflowError, TypeError):
        return _texts(values)
    # Arrow would give all such objects the type and the zone of the first.
    has_zone = pa.types.is_temporal(array.type) and not pa.types.is_duration(array.type)
    return _texts(values) if dtype == np.dtype(object) and has_zone else array


def _texts(values: Any) -> Any:
    return pa.array([None if is_missing(value) else str(value) for value in values], pa.string())


def is_missing(value: Any) -> bool:
    """Whether it is None, NaN or pandas' NA, of which the last two do not equal themselves."""
    return value is None or (np.ndim(value) == 0 and str(value == value) != "True")


def own_values(values: Any, rows: Sequence[int]) -> list[Any]:
    """Some of a column's values, with the types that the user gave them."""
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
        return list(values.ravel()[rows])
    if hasattr(values, "iloc"):
        return list(values.iloc[list(rows)].squeeze(axis=1) if values.ndim == 2 else values.iloc[list(rows)])
    array = vector(values, "a column")
    return [array[row].as_py() for row in rows]


def shaped_like(table: Any, place: Place, values: Floats) -> Any:
    """Probabilities in the form of the table that they came from, if they can take its scores' place."""
    parts = {
        column: values[:, classes[0]] if len(classes) == 1 else _taken(values, classes) for column, classes in place
    }
    if not parts:
        return values
    if column_names(table) is not None:
        return _frame_with(table, parts)
    if hasattr(table, "iloc") and not isinstance(table.iloc[0], dict):
        return type(table)(parts[0] if parts[0].ndim == 1 else list(parts[0]), index=table.index, name=table.name)
    if hasattr(table, "to_frame") and not hasattr(table, "iloc"):
        if table.dtype.base_type().__name__ == "Struct":
            return _frame_with(table.struct.unnest(), parts).to_struct(table.name)
        return type(table)(table.name, parts[0])
    if list(parts) != [0]:
        return values
    if isinstance(table, pa.Array | pa.ChunkedArray):
        return pa.chunked_array([_array(parts[0])]) if isinstance(table, pa.ChunkedArray) else _array(parts[0])
    return parts[0][:, None] if parts[0].ndim == 1 and np.ndim(table[:1]) == 2 else parts[0]


def _taken(values: Floats, classes: list[int]) -> Floats:
    return values if classes == list(range(values.shape[1])) else values[:, classes]


def _frame_with(frame: Any, parts: Mapping[int, Floats]) -> Any:
    """A frame keeps its other columns."""
    names = column_names(frame) or []
    if hasattr(frame, "with_columns"):
        return frame.with_columns(**{names[column]: values for column, values in parts.items()})
    if hasattr(frame, "set_column"):
        for column, values in parts.items():
            frame = frame.set_column(column, names[column], _array(values))
        return frame
    frame = frame.copy()
    if all(values.ndim == 1 for values in parts.values()):
        frame[[names[column] for column in parts]] = np.column_stack(list(parts.values()))
        return frame
    for column, values in parts.items():
        frame[names[column]] = list(values)
    return frame
