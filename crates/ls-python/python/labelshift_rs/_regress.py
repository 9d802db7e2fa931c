"""A regression of one class on covariates."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from . import _core, _tables
from ._caller import warn_caller
from ._estimate import LabelShiftWarning, Picked
from ._reading import Reading, ReadOptions, Table, texts
from ._request import Request
from ._tables import Column, Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression:
    """A fitted model. Every array is in the order of ``terms``, which has the intercept first."""

    model: str
    positive: str
    """The name of the class whose share was modelled."""
    rows: int
    labelled_rows: int
    level: float
    terms: tuple[str, ...]
    coefficients: Floats
    standard_errors: Floats
    lower: Floats
    upper: Floats
    p_values: Floats
    times: list[dict[str, str]]
    """For each ``term`` of dates, the ``unit`` that it counts, and the ``start`` that is its 0."""
    clusters: dict[str, Any] | None
    """If the rows are in clusters, their ``column`` and their ``count``."""
    warnings: tuple[LabelShiftWarning, ...]
    _tables: tuple[str, str] = field(repr=False)

    @property
    def frame(self) -> Any:
        """A DataFrame with a row for each term."""
        import pandas as pd

        names = ["coefficient", "standard_error", "lower", "upper", "p_value"]
        columns = np.column_stack([self.coefficients, self.standard_errors, self.lower, self.upper, self.p_values])
        return pd.DataFrame(columns, pd.Index(self.terms, name="term"), names)

    def markdown(self) -> str:
        """The table."""
        return self._tables[0]

    def latex(self) -> str:
        """The table. It needs the ``booktabs`` package."""
        return self._tables[1]

    def _repr_html_(self) -> str:
        return str(self.frame.to_html())


def regress(
    target: ArrayLike,
    on: str | Sequence[str] | Mapping[str, ArrayLike] | Any,
    *,
    labels: Column | None = None,
    positive: Any = None,
    model: str = "linear",
    picked: Picked | None = None,
    count: Column | None = None,
    weight: Column | None = None,
    cluster: Column | None = None,
    categorical: str | Sequence[str] = (),
    reference: Any = None,
    level: float = 0.95,
    time_format: str | None = None,
    date_order: str | None = None,
    classes: Sequence[Any] | None = None,
    logits: bool = False,
    verdict: str | None = None,
    **options: Unpack[ReadOptions],
) -> Regression:
    """Fits a ``linear`` or ``logistic`` model of the ``positive`` class, as ``labelshift regress`` does.

    ``target`` has scores or verdicts for all rows. ``on`` names some of its columns, or is a frame or a dict of
    covariates. ``labels`` are those of a random sample, with None or NaN for the other rows; by default they are the
    column ``label``. With ``picked``, they are those of its rows, in its order. ``reference`` is the category that a
    covariate's others are compared with, or a list of them.
    """
    reading = Reading().told(classes=classes, logits=logits, positive=positive, verdict=verdict, **options)
    covariates, names = _covariates(target, on)
    if covariates is target:
        reading = replace(reading, ignore=[*reading.ignore, *names])
    request = Request(target, count, weight, labels, True, picked, None, cluster)
    form = request.own_form(reading)
    read, notes = request.read(form, reading)
    settings: dict[str, object] = {
        "on": names,
        "is_target": covariates is target,
        "positive": read.reader.positive,
        "model": model,
        "level": level,
        "references": [] if reference is None else texts(_listed(reference), "reference"),
        "times": (time_format, date_order),
    }
    table = Table.of(covariates, "the covariates", replace(reading, categorical=_listed(categorical)))
    report, markdown, latex = _core.regress(form, read.rows, table, settings)
    fields = json.loads(report)
    notes = [*(LabelShiftWarning(note["message"], note["kind"]) for note in fields["warnings"]), *notes]
    for note in notes:
        warn_caller(note)
    fields |= {
        name: np.array(fields[name]) for name in ("coefficients", "standard_errors", "lower", "upper", "p_values")
    }
    return Regression(**fields | {"terms": tuple(fields["terms"]), "warnings": tuple(notes)}, _tables=(markdown, latex))


def _covariates(target: Any, on: Any) -> tuple[Any, list[str]]:
    """The table that has them, and their names."""
    import pandas as pd

    if isinstance(on, str) or (isinstance(on, list | tuple) and all(isinstance(name, str) for name in on)):
        return target, _listed(on)
    for values in on.values() if isinstance(on, Mapping) else [on]:
        _tables.check_index(target, values, "on")
    if isinstance(on, Mapping):
        on = pa.table({str(name): _tables.vector(values, str(name)) for name, values in on.items()})
    elif _tables.column_names(on) is None:
        on = pd.DataFrame(on).rename(columns=lambda name: name if isinstance(name, str) else f"x{name}")
    return on, [str(name) for name in _tables.column_names(on) or []]


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]
