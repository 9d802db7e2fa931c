"""Estimating from, and correcting, a Dask DataFrame or array of scores."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, Unpack, overload

import dask
import numpy as np
import pandas as pd

from . import _commands, _core, _tables
from ._classes import Shares
from ._estimate import Estimate, LabelShiftWarning, announced
from ._groups import Estimates, by_group
from ._plan import refuse
from ._quantifier import Quantifier, opened
from ._reading import Known, Reading, Table, Target
from ._request import LABEL, PICK_WEIGHT, OtherOptions, comparison, split_options

__all__ = ["correct", "estimate", "rescale"]


@dataclass(frozen=True)
class _Reading:
    """What was found in reading one partition."""

    n_rows: int
    has_first_rows: bool
    notes: list[LabelShiftWarning]
    cluster: str | None
    positive: int | None
    groups: Mapping[str, Any]


_Shard: TypeAlias = tuple[bytes, _Reading, Any]
"""A partition's encoding, its reading and, for a frame or a Series with a row for each item, its first rows."""


class _Options(OtherOptions, total=False):
    level: float
    point_only: bool
    count: str | None
    weight: str | None
    cluster: str | None
    labels: str | None
    use_labels: bool
    compare: bool
    reference: Any
    time_format: str | None
    date_order: str | None


@overload
def estimate(
    quantifier: Quantifier | str | os.PathLike[str], target: Any, *, by: None = ..., **options: Unpack[_Options]
) -> Estimate: ...


@overload
def estimate(
    quantifier: Quantifier | str | os.PathLike[str], target: Any, *, by: str, **options: Unpack[_Options]
) -> Estimates: ...


def estimate(
    quantifier: Quantifier | str | os.PathLike[str],
    target: Any,
    *,
    level: float = 0.95,
    point_only: bool = False,
    count: str | None = None,
    weight: str | None = None,
    cluster: str | None = None,
    labels: str | None = None,
    use_labels: bool = False,
    by: str | None = None,
    compare: bool = False,
    reference: Any = None,
    time_format: str | None = None,
    date_order: str | None = None,
    **others: Unpack[OtherOptions],
) -> Estimate | Estimates:
    """As :meth:`Quantifier.estimate`. The workers keep the target's encoding.

    It is read once, and once more for labels. All groups share each pass, and their rows may be in any partitions.

    ``count``, ``weight``, ``cluster``, ``labels`` and ``by`` name columns of a DataFrame. Labels
    need ``use_labels``, and only the rows that have one are gathered. They give no ``scores``.
    """
    told, plan = split_options(others)
    refuse(plan, ["picked"], "Dask", "they are known by their positions; use a pandas frame")
    refuse(plan, ["holdout_by"], "Dask", "history comes with the quantifier")
    _check_columns(target, count=count, weight=weight, cluster=cluster, labels=labels, by=by)
    compared = comparison(time_format, date_order, compare, reference)
    if labels is not None and not use_labels:
        raise ValueError("on Dask, labels are taken only with use_labels=True")
    names = _tables.column_names(target) or []
    if PICK_WEIGHT in names and weight != PICK_WEIGHT:
        raise ValueError(f"on Dask, picked rows are not taken; their column {PICK_WEIGHT!r} needs a pandas frame")
    if use_labels and (labels or LABEL) not in names:
        raise ValueError(f"there are no labels to use; give a DataFrame with a column {LABEL!r}")
    quantifier = opened(quantifier, **told)
    fitted = quantifier._planned(plan)
    asked = None if point_only else level
    shared = dask.delayed(quantifier, traverse=False)
    parts = np.ravel(_whole_rows(target).to_delayed())

    columns = {"count": count, "weight": weight, "cluster": cluster, "labels": labels, "by": by}

    def read() -> Any:
        shard = dask.delayed(_shard)
        return dask.persist(*(shard(shared, part, number, asked, **columns) for number, part in enumerate(parts)))

    shards = read()
    found_in = dask.compute(*map(dask.delayed(_reading), shards))
    readings = [reading for reading in found_in if reading]
    clusters = {reading.cluster for reading in readings}
    of_whole, notes = None, list[LabelShiftWarning]()
    if readings and all(reading.has_first_rows for reading in readings):
        of_whole, notes = dask.delayed(_read_opening)(shared, _opening(shards, found_in), use_labels, columns).compute()
    columns["cluster"] = of_whole or min(filter(None, clusters), default=None)
    if clusters - {columns["cluster"]}:
        # Some partitions alone do not show that an id repeats, and all must take it for their clusters.
        shards = read()

    def one_pass(point: list[float]) -> list[bytes]:
        asked = dask.delayed(np.array(point), traverse=False)
        return [sums for sums in dask.compute(*(dask.delayed(_reduce)(shard, asked) for shard in shards)) if sums]

    def label_pass(corrected: _core.Fitted) -> list[str]:
        fit, shard = dask.delayed(corrected, traverse=False), dask.delayed(_label_shard)
        tasks = (shard(shared, fit, part, number, **columns) for number, part in enumerate(parts))
        return [sums for sums in dask.compute(*tasks) if sums]

    findings = fitted.analyze_shards(one_pass, label_pass if use_labels else None, asked, compared)
    told_of = {str(note).partition(": ")[2] for note in notes}
    notes += [note for reading in readings for note in reading.notes if str(note).partition(": ")[2] not in told_of][:1]
    found = announced(quantifier.classes, findings, notes)
    if by is None:
        return found[0]
    groups = {name: value for reading in readings for name, value in reading.groups.items()}
    return by_group(findings, found, groups, notes, by, readings[0].positive, compared[:2])


def rescale(
    quantifier: Quantifier | str | os.PathLike[str],
    target: Any,
    estimate: Estimate | Mapping[Any, Estimate],
    *,
    by: str | None = None,
) -> Any:
    """As :meth:`Quantifier.rescale`, lazily. With an estimate for each group, ``by`` names the groups' column."""
    quantifier = opened(quantifier)
    _check_columns(target, by=by)
    if isinstance(estimate, Mapping) != (by is not None):
        raise ValueError("give one estimate, or one for each group together with by=, the name of their column")
    shared = [dask.delayed(value, traverse=False) for value in (quantifier, quantifier._corrected_for(estimate))]
    return _map(target, _rescale, quantifier._fitted.form, quantifier._how, *shared, by)


def correct(
    probs: Any,
    train_prior: Shares | None = None,
    target_prior: Shares | None = None,
    *,
    logits: bool = False,
    positive: Any = None,
    quantifier: Quantifier | str | os.PathLike[str] | None = None,
    by: str | None = None,
) -> Any:
    """As :func:`labelshift_rs.correct`, lazily. A file is opened here, and not on the workers."""
    _check_columns(probs, by=by)
    saved = None if quantifier is None else opened(quantifier, logits)

    def correct_part(part: Any, quantifier: Quantifier | None) -> Any:
        return _commands.correct(
            part, train_prior, target_prior, logits=logits, positive=positive, quantifier=quantifier, by=by
        )

    known = saved._fitted.form if saved else _commands.known(train_prior, target_prior, None)
    reading = saved._how if saved else Reading().told(logits=logits, positive=positive)
    return _map(probs, correct_part, known, reading, dask.delayed(saved, traverse=False))


def _shard(quantifier: Quantifier, part: Any, number: int, level: float | None, **columns: str | None) -> _Shard | None:
    if len(part) == 0:
        return None
    target = Target.read(part, quantifier._fitted.form, replace(quantifier._how, partition=number), **columns)
    groups = {} if (by := columns["by"]) is None else target.groups(by)
    has_first_rows = hasattr(part, "iloc") and len(target.rows) == len(part)
    reading = _Reading(len(part), has_first_rows, target.notes(), target.reader.cluster, target.reader.positive, groups)
    first_rows = part.iloc[: _core.FIRST_ROWS].copy() if has_first_rows else None
    return quantifier._fitted.shard(target.rows, level), reading, first_rows


def _opening(shards: Sequence[Any], readings: Sequence[_Reading | None]) -> list[Any]:
    """The rows by which one machine would judge the whole target, in delayed pieces.

    They are its first rows, with one of each later partition to show a weight that changes only between partitions.
    """
    pieces, before = [], 0
    for shard, reading in zip(shards, readings, strict=True):
        if reading:
            pieces.append(dask.delayed(_first_rows)(shard, max(_core.FIRST_ROWS - before, 1)))
            before += reading.n_rows
    return pieces


def _first_rows(shard: _Shard, n_rows: int) -> Any:
    return shard[2].iloc[:n_rows]


def _read_opening(
    quantifier: Quantifier, pieces: list[Any], use_labels: bool, columns: Mapping[str, str | None]
) -> tuple[str | None, list[LabelShiftWarning]]:
    """Refuses what one machine would, and gives the column of clusters with the warnings about the columns."""
    table = Table.of(pd.concat(pieces), "the target", replace(quantifier._how, use_labels=use_labels), **columns)
    reader = _core.Reader(table, quantifier._fitted.form, table.group)
    notes = [LabelShiftWarning(message, "file") for message in reader.warnings]
    reader.rows(False)
    return reader.cluster, notes


def _reading(shard: _Shard | None) -> _Reading | None:
    return shard[1] if shard else None


def _label_shard(
    quantifier: Quantifier, corrected: _core.Fitted, part: Any, number: int, **columns: str | None
) -> str | None:
    if len(part) == 0:
        return None
    reading = replace(quantifier._how, use_labels=True, partition=number)
    return corrected.label_shard(Target.read(part, corrected.form, reading, **columns).rows)


def _reduce(shard: _Shard | None, point: _tables.Floats) -> bytes | None:
    return _core.reduce(shard[0], point.tolist()) if shard else None


def _rescale(part: Any, quantifier: Quantifier, corrected: _core.Fitted, by: str | None) -> Any:
    return quantifier._correct(corrected, part, by)


def _check_columns(target: Any, **columns: object) -> None:
    for role, column in columns.items():
        if column is not None and not (isinstance(column, str) and column in (_tables.column_names(target) or [])):
            raise ValueError(f"on Dask, {role} must be the name of a column of the target, which is a DataFrame")


def _whole_rows(scores: Any) -> Any:
    return scores.rechunk({1: -1}) if hasattr(scores, "rechunk") and scores.ndim == 2 else scores


def _map(scores: Any, work: Callable[..., Any], known: Known, reading: Reading, *arguments: Any) -> Any:
    """The classes' columns come back as float64, and any others as they were."""
    if isinstance(known, _core.Form) and known.has_verdicts:
        raise ValueError("on Dask, verdicts are not corrected; correct each distinct one once, and join on it")
    columns = None
    if len(names := _tables.column_names(scores) or []) > 1:
        rows = scores._meta_nonempty.copy()
        classes = known.classes if isinstance(known, _core.Form) else known
        if (classes if isinstance(classes, int) else len(classes)) == 2:
            # Dask's stand-in rows have the number 1, which as the one score would pass for a predicted label.
            rows[rows.select_dtypes("floating").columns] = 0.5
        place = _core.Reader(Table.of(rows, "the target", reading), known, None).place
        columns = [names[column] for column, own in place if len(own) == 1]
        if not columns:
            raise ValueError("on Dask, the scores to correct must have a column for each class, or one for two classes")

    def unless_empty(part: Any, *arguments: Any) -> Any:
        return work(part, *arguments) if len(part) else as_floats(part)

    def as_floats(part: Any) -> Any:
        return part.astype(np.float64 if columns is None else dict.fromkeys(columns, np.float64))

    if hasattr(scores, "map_blocks"):
        return _whole_rows(scores).map_blocks(unless_empty, *arguments, meta=as_floats(scores._meta))
    return scores.map_partitions(unless_empty, *arguments, meta=as_floats(scores._meta))
