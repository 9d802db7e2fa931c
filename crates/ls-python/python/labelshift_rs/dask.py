"""Estimating from, and correcting, a Dask DataFrame or array of scores. No rows are gathered."""

from collections.abc import Callable
from typing import Any

import dask
import numpy as np

from . import _core, _quantifier
from ._estimate import Estimate, announced
from ._quantifier import Quantifier
from ._tables import Shares

__all__ = ["correct", "estimate", "rescale"]


def estimate(quantifier: Quantifier, target: Any, *, level: float = 0.95, point_only: bool = False) -> Estimate:
    """As :meth:`Quantifier.estimate`. The target is read once, and the workers keep its encoding."""
    shared = dask.delayed(quantifier, traverse=False)
    parts = np.ravel(_whole_rows(target).to_delayed())
    shards = dask.persist(*(dask.delayed(_summarize)(shared, part) for part in parts))
    counts: list[bytes] = []

    def one_pass(point: list[float]) -> list[bytes]:
        answers = [answer for answer in dask.compute(*(dask.delayed(_reduce)(s, point) for s in shards)) if answer]
        counts.extend(count for _, count in answers if count)
        return [sums for sums, _ in answers]

    found = quantifier._fitted.solve_in_passes(one_pass, None if point_only else level)
    return announced(quantifier.classes, found, None if point_only else quantifier._fitted.test(counts))


def rescale(quantifier: Quantifier, target: Any, estimate: Estimate) -> Any:
    """As :meth:`Quantifier.rescale`, lazily."""
    return _map(target, _rescale, dask.delayed(quantifier, traverse=False), dask.delayed(estimate, traverse=False))


def correct(probs: Any, train_prior: Shares, target_prior: Shares, *, logits: bool = False) -> Any:
    """As :func:`labelshift_rs.correct`, lazily."""
    return _map(probs, lambda part: _quantifier.correct(part, train_prior, target_prior, logits=logits))


def _summarize(quantifier: Quantifier, part: Any) -> tuple[bytes, bytes] | None:
    if len(part) == 0:
        return None
    scores = quantifier._scores(part)
    return quantifier._fitted.summarize(scores), quantifier._fitted.count(scores)


def _reduce(shard: tuple[bytes, bytes] | None, point: list[float]) -> tuple[bytes, bytes] | None:
    """The first pass, which has no point, also brings the counts for the tests."""
    return shard and (_core.reduce(shard[0], point), b"" if point else shard[1])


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
