"""A data set's fixed samples, which are read one at a time."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from . import _core, _tables
from ._reading import Reading, Table


@dataclass
class Samples:
    """As the bindings take them. ``rows`` gives one as the user's own classifiers and methods take it."""

    names: list[str]
    source: _core.Folder | Callable[[int], Any]
    prevalences: tuple[Path, Reading] | Table
    rows: Callable[[int], Any]


def of_features(
    given: Any, prevalences: Any, classes: list[str], x: Any, converted: Callable[[Any, str], Any], reading: Reading
) -> Samples:
    """``x`` is the data set's own features, and ``converted`` hands such features to the bindings."""
    if isinstance(given, str | os.PathLike):
        if sparse.issparse(x):
            raise ValueError("with sparse features, give the samples as a list of matrices")
        folder, own = _core.Folder(Path(given), reading), _tables.column_names(x)
        columns = [(field.name, not _is_numeric(field.type)) for field in converted(x, "").batch.schema]

        def read(index: int) -> Any:
            values: list[Any] = folder.features(index, columns, classes)
            if own is None:
                return np.column_stack(values).reshape(-1, *np.shape(x)[1:])
            return _like(x, own, values)

        return _samples(folder.names, folder, prevalences, classes, read)
    names, get = _listed(given)

    def rows(index: int) -> Any:
        sample = get(index)
        if sparse.issparse(x):
            return sparse.csr_matrix(sample)
        own = _tables.column_names(x)
        if own is not None and set(own) <= set(_tables.column_names(sample) or []):
            return sample.select(own) if isinstance(sample, pa.Table) else sample[own]
        sample = sample.toarray() if sparse.issparse(sample) else sample
        if own is not None and isinstance(sample, np.ndarray) and sample.shape[1:] == (len(own),):
            return _like(x, own, sample.T)
        return sample

    samples: Samples = _samples(
        names, lambda index: converted(samples.rows(index), "the sample"), prevalences, classes, rows
    )
    return samples


def of_scores(given: Any, prevalences: Any, classes: list[str], form: _core.Form, reading: Reading) -> Samples:
    if isinstance(given, str | os.PathLike):
        folder = _core.Folder(Path(given), reading)
        return _samples(folder.names, folder, prevalences, classes, lambda index: folder.probabilities(index, form))
    names, get = _listed(given)

    def table(index: int) -> Table:
        return Table.of(get(index), "the sample", reading)

    def probabilities(index: int) -> Any:
        rows = _core.Reader(table(index), form, None).rows(False)
        return rows.probabilities(list(range(len(rows))))

    return _samples(names, table, prevalences, classes, probabilities)


def named(prevalences: Any, classes: list[str]) -> Any:
    """True mixes whose columns have names. Those of an array are these classes."""
    if isinstance(prevalences, str | os.PathLike) or _tables.column_names(prevalences) is not None:
        return prevalences
    shares = np.asarray(prevalences, np.float64)
    if shares.shape[1:] != (len(classes),):
        raise ValueError(f"prevalences has the shape {shares.shape}; it must have {len(classes)} columns")
    return pa.table(dict(zip(classes, shares.T, strict=True)))


# So many samples stay in memory, since several threads may each be at work on one.
_HELD = 16


def _samples(
    names: list[str], source: Any, prevalences: Any, classes: list[str], rows: Callable[[int], Any]
) -> Samples:
    rows = lru_cache(_HELD)(rows)
    if isinstance(prevalences, str | os.PathLike):
        return Samples(names, source, (Path(prevalences), Reading()), rows)
    ids = {}
    if len(_tables.column_names(prevalences) or []) == len(classes):
        if isinstance(prevalences, pa.Table) and len(prevalences) != len(names):
            raise ValueError(f"prevalences has the shape {prevalences.shape}; it must be {len(names), len(classes)}")
        # A pandas index names the samples, unless it only counts the rows and the samples have other names.
        index = [str(name) for name in getattr(prevalences, "index", range(len(prevalences)))]
        is_in_order = index == [str(row) for row in range(len(names))] and set(index) != set(names)
        ids = {"sample=": names if is_in_order else index}
    return Samples(names, source, Table(_tables.batch(prevalences, ids), "prevalences", Reading()), rows)


def _listed(given: Any) -> tuple[list[str], Callable[[int], Any]]:
    """The names of some samples, and what gives each by its position."""
    if not hasattr(given, "__len__") or _tables.column_names(given) is not None:
        raise ValueError("samples must be a folder, or a list or a dict with the rows of each")
    keys = list(given) if isinstance(given, Mapping) else range(len(given))
    return [str(key) for key in keys], lambda index: given[keys[index]]


def _like(frame: Any, names: list[Any], columns: Any) -> Any:
    return (pa.table if isinstance(frame, pa.Table) else type(frame))(dict(zip(names, columns, strict=True)))


def _is_numeric(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))
