"""Estimating from, and correcting, a Dask DataFrame or array of scores. No rows are gathered."""

import os
from collections.abc import Callable
from typing import Any, TypeAlias, Unpack

import dask
import numpy as np

from . import _commands, _core
from ._estimate import Estimate, LabelShiftWarning, announced
from ._plan import PlanOptions
from ._quantifier import Quantifier
from ._tables import Shares

__all__ = ["correct", "estimate", "rescale"]

_Shard: TypeAlias = tuple[bytes, list[LabelShiftWarning], int]
"""A partition as the library keeps it, any hint about its columns, and its number of rows."""

_MOST_UNEVEN = 3
_NEVER_THINNED = 100_000


def estimate(
    quantifier: Quantifier,
    target: Any,
    *,
    level: float = 0.95,
    point_only: bool = False,
    count: str | None = None,
    weight: str | None = None,
    **plan: Unpack[PlanOptions],
) -> Estimate:
    """As :meth:`Quantifier.estimate`. The workers keep the target's encoding.

    It is read once, or twice if one partition has over three times the mean number of rows.
    ``count`` and ``weight`` name columns of a DataFrame.
    """
    if not all(column is None or isinstance(column, str) for column in (count, weight)):
        raise ValueError("on Dask, count and weight are the names of columns of the target")
    fitted = quantifier._planned(plan)
    asked = None if point_only else level
    shared = dask.delayed(quantifier, traverse=False)
    parts = np.ravel(_whole_rows(target).to_delayed())

    def kept(total: int | None) -> Any:
        return dask.persist(*(dask.delayed(_shard)(shared, p, asked, count, weight, len(parts), total) for p in parts))

    # The default keeps each partition's share of a sample. Until they are counted, all are taken as equal.
    shards = kept(None)
    sizes = dask.compute(*(dask.delayed(_size)(shard) for shard in shards))
    if max(sizes) * len(sizes) > max(_MOST_UNEVEN * sum(sizes), _NEVER_THINNED):
        shards = kept(sum(sizes))
    hints: list[LabelShiftWarning] = []

    def one_pass(point: list[float]) -> list[bytes]:
        answers = [answer for answer in dask.compute(*(dask.delayed(_reduce)(s, point) for s in shards)) if answer]
        hints.extend(hint for _, shard_hints, _ in answers for hint in shard_hints)
        return [sums for sums, _, _ in answers]

    reports = fitted.analyze_shards(one_pass, asked)
    return announced(quantifier.classes, reports, hints[:1])[0]


def rescale(quantifier: Quantifier, target: Any, estimate: Estimate) -> Any:
    """As :meth:`Quantifier.rescale`, lazily."""
    return _map(target, _rescale, dask.delayed(quantifier, traverse=False), dask.delayed(estimate, traverse=False))


def correct(
    probs: Any,
    train_prior: Shares | None = None,
    target_prior: Shares | None = None,
    *,
    logits: bool = False,
    quantifier: Quantifier | str | os.PathLike[str] | None = None,
) -> Any:
    """As :func:`labelshift_rs.correct`, lazily. A file is opened here, and not on the workers."""
    opened = None if quantifier is None else _commands._opened(quantifier, logits)

    def correct_part(part: Any, quantifier: Quantifier | None) -> Any:
        return _commands.correct(part, train_prior, target_prior, logits=logits, quantifier=quantifier)

    return _map(probs, correct_part, dask.delayed(opened, traverse=False))


def _shard(
    quantifier: Quantifier,
    part: Any,
    level: float | None,
    count: str | None,
    weight: str | None,
    n_parts: int,
    total: int | None,
) -> _Shard | None:
    if len(part) == 0:
        return None
    hints = quantifier._form.hints(part, []) if count is None and weight is None else []
    rows = quantifier._form.target(part, count, weight)
    return quantifier._fitted.shard(rows, level, total or n_parts * len(part)), hints, len(part)


def _size(shard: _Shard | None) -> int:
    return shard[2] if shard else 0


def _reduce(shard: _Shard | None, point: list[float]) -> _Shard | None:
    return shard and (_core.reduce(shard[0], point), *shard[1:])


def _rescale(part: Any, quantifier: Quantifier, estimate: Estimate) -> Any:
    return quantifier.rescale(part, estimate)


def _whole_rows(scores: Any) -> Any:
    return scores.rechunk({1: -1}) if hasattr(scores, "rechunk") and scores.ndim == 2 else scores


def _map(scores: Any, work: Callable[..., Any], *arguments: Any) -> Any:
    def unless_empty(part: Any, *arguments: Any) -> Any:
        return work(part, *arguments) if len(part) else part

    if hasattr(scores, "map_blocks"):
        return _whole_rows(scores.astype(np.float64)).map_blocks(unless_empty, *arguments, dtype=np.float64)
    if scores.ndim == 2:
        scores = scores.astype(dict.fromkeys(scores.select_dtypes("floating").columns, np.float64))
    else:
        scores = scores.astype(np.float64)
    return scores.map_partitions(unless_empty, *arguments, meta=scores._meta)
