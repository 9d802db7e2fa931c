"""Estimating from, and correcting, a Dask DataFrame or array of scores. No rows are gathered."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias, Unpack

import dask
import numpy as np

from . import _commands, _core, _tables
from ._classes import Shares
from ._estimate import Estimate, LabelShiftWarning, announced
from ._plan import PlanOptions, refuse
from ._quantifier import Quantifier, opened
from ._reading import Known, Reading, Table, Target
from ._request import LABEL, PICK_WEIGHT

__all__ = ["correct", "estimate", "rescale"]

_Shard: TypeAlias = tuple[bytes, list[LabelShiftWarning], str | None]
"""A partition as the library keeps it, any hint about its columns, and the one that has its clusters."""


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
    **plan: Unpack[PlanOptions],
) -> Estimate:
    """As :meth:`Quantifier.estimate`. The workers keep the target's encoding.

    It is read once, and once more for labels.

    ``count``, ``weight``, ``cluster`` and ``labels`` name columns of a DataFrame. Labels
    need ``use_labels``, and only the rows that have one are gathered. They give no ``scores``.
    """
    refuse(
        plan,
        ["by", "compare", "reference"],
        "Dask",
        "it gives one estimate; select each group's rows, and estimate those",
    )
    refuse(plan, ["picked"], "Dask", "they are known by their positions; use a pandas frame")
    refuse(plan, ["holdout_by"], "Dask", "history comes with the quantifier")
    if not all(column is None or isinstance(column, str) for column in (count, weight, cluster, labels)):
        raise ValueError("on Dask, count, weight, cluster and labels are the names of columns of the target")
    if labels is not None and not use_labels:
        raise ValueError("on Dask, labels are taken only with use_labels=True")
    names = _tables.column_names(target) or []
    if PICK_WEIGHT in names and weight != PICK_WEIGHT:
        raise ValueError(f"on Dask, picked rows are not taken; drop the column {PICK_WEIGHT!r}, or use a pandas frame")
    if use_labels and (labels := labels or LABEL) not in names:
        raise ValueError(f"there are no labels to use; give a DataFrame with a column {labels!r}")
    quantifier = opened(quantifier)
    fitted = quantifier._planned(plan)
    asked = None if point_only else level
    shared = dask.delayed(quantifier, traverse=False)
    parts = np.ravel(_whole_rows(target).to_delayed())

    columns = {"count": count, "weight": weight, "cluster": cluster, "labels": labels}

    def read() -> Any:
        return dask.persist(*(dask.delayed(_shard)(shared, part, asked, **columns) for part in parts))

    shards = read()
    found = {name for names in dask.compute(*map(dask.delayed(_cluster), shards)) for name in names}
    columns["cluster"] = min(filter(None, found), default=None)
    if len(found) > 1:
        # An id repeats in only some partitions, and all must take it for their clusters.
        shards = read()
    hints: list[LabelShiftWarning] = []

    def one_pass(point: list[float]) -> list[bytes]:
        answers = [answer for answer in dask.compute(*(dask.delayed(_reduce)(s, point) for s in shards)) if answer]
        hints.extend(hint for _, shard_hints, _ in answers for hint in shard_hints)
        return [sums for sums, *_ in answers]

    def label_pass(corrected: _core.Fitted) -> list[str]:
        fit, shard = dask.delayed(corrected, traverse=False), dask.delayed(_label_shard)
        return [sums for sums in dask.compute(*(shard(shared, fit, part, **columns) for part in parts)) if sums]

    reports = fitted.analyze_shards(one_pass, label_pass if use_labels else None, asked)
    return announced(quantifier.classes, reports, hints[:1])[0]


def rescale(quantifier: Quantifier | str | os.PathLike[str], target: Any, estimate: Estimate) -> Any:
    """As :meth:`Quantifier.rescale`, lazily."""
    quantifier = opened(quantifier)
    shared = [dask.delayed(value, traverse=False) for value in (quantifier, estimate)]
    return _map(target, _rescale, quantifier._fitted.form, quantifier._how, *shared)


def correct(
    probs: Any,
    train_prior: Shares | None = None,
    target_prior: Shares | None = None,
    *,
    logits: bool = False,
    positive: Any = None,
    quantifier: Quantifier | str | os.PathLike[str] | None = None,
) -> Any:
    """As :func:`labelshift_rs.correct`, lazily. A file is opened here, and not on the workers."""
    saved = None if quantifier is None else opened(quantifier, logits)

    def correct_part(part: Any, quantifier: Quantifier | None) -> Any:
        return _commands.correct(
            part, train_prior, target_prior, logits=logits, positive=positive, quantifier=quantifier
        )

    known = saved._fitted.form if saved else _commands.known(train_prior, target_prior, None)
    reading = saved._how if saved else Reading().told(logits=logits, positive=positive)
    return _map(probs, correct_part, known, reading, dask.delayed(saved, traverse=False))


def _shard(quantifier: Quantifier, part: Any, level: float | None, **columns: str | None) -> _Shard | None:
    if len(part) == 0:
        return None
    target = quantifier._read(part, **columns)
    return quantifier._fitted.shard(target.rows, level), target.notes(), target.reader.cluster


def _cluster(shard: _Shard | None) -> list[str | None]:
    return [shard[2]] if shard else []


def _label_shard(quantifier: Quantifier, corrected: _core.Fitted, part: Any, **columns: str | None) -> str | None:
    if len(part) == 0:
        return None
    reading = replace(quantifier._how, use_labels=True)
    return corrected.label_shard(Target.read(part, corrected.form, reading, **columns).rows)


def _reduce(shard: _Shard | None, point: list[float]) -> _Shard | None:
    return shard and (_core.reduce(shard[0], point), *shard[1:])


def _rescale(part: Any, quantifier: Quantifier, estimate: Estimate) -> Any:
    return quantifier.rescale(part, estimate)


def _whole_rows(scores: Any) -> Any:
    return scores.rechunk({1: -1}) if hasattr(scores, "rechunk") and scores.ndim == 2 else scores


def _map(scores: Any, work: Callable[..., Any], known: Known, reading: Reading, *arguments: Any) -> Any:
    """The classes' columns come back as float64, and any others as they were."""
    if isinstance(known, _core.Form) and known.has_verdicts:
        raise ValueError("on Dask, verdicts are not corrected; correct each distinct one once, and join on it")
    columns = None
    if len(names := _tables.column_names(scores) or []) > 1:
        place = _core.Reader(Table.of(scores._meta_nonempty, "the target", reading), known, None).place
        columns = [names[column] for column, classes in place if len(classes) == 1]
        if not columns:
            raise ValueError("on Dask, the scores to correct must have a column for each class, or one for two classes")

    def unless_empty(part: Any, *arguments: Any) -> Any:
        return work(part, *arguments) if len(part) else as_floats(part)

    def as_floats(part: Any) -> Any:
        return part.astype(np.float64 if columns is None else dict.fromkeys(columns, np.float64))

    if hasattr(scores, "map_blocks"):
        return _whole_rows(scores).map_blocks(unless_empty, *arguments, meta=as_floats(scores._meta))
    return scores.map_partitions(unless_empty, *arguments, meta=as_floats(scores._meta))
