"""Estimating from, and correcting, a Dask DataFrame or array of scores. No rows are gathered."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, Unpack

import dask
import numpy as np

from . import _commands, _core, _rows, _tables
from ._estimate import Estimate, LabelShiftWarning, announced
from ._plan import PlanOptions, refuse
from ._quantifier import Quantifier, opened
from ._request import LABEL
from ._rows import PICK_WEIGHT
from ._tables import Shares

__all__ = ["correct", "estimate", "rescale"]

_Shard: TypeAlias = tuple[bytes, list[LabelShiftWarning]]
"""A partition as the library keeps it, and any hint about its columns."""


def estimate(
    quantifier: Quantifier | str | os.PathLike[str],
    target: Any,
    *,
    level: float = 0.95,
    point_only: bool = False,
    count: str | None = None,
    weight: str | None = None,
    labels: str | None = None,
    use_labels: bool = False,
    **plan: Unpack[PlanOptions],
) -> Estimate:
    """As :meth:`Quantifier.estimate`. The workers keep the target's encoding.

    It is read once, and once
    more for labels.

    ``count``, ``weight`` and ``labels`` name columns of a DataFrame. Labels
    need ``use_labels``, and only the rows that have one are gathered. They give no ``scores``.
    """
    refuse(plan, ["by", "compare"], "Dask", "it gives one estimate; select each group's rows, and estimate those")
    refuse(plan, ["picked"], "Dask", "they are known by their positions; use a pandas frame")
    refuse(plan, ["holdout_by"], "Dask", "history comes with the quantifier")
    if not all(column is None or isinstance(column, str) for column in (count, weight, labels)):
        raise ValueError("on Dask, count, weight and labels are the names of columns of the target")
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

    shards = dask.persist(*(dask.delayed(_shard)(shared, part, asked, count, weight, labels) for part in parts))
    hints: list[LabelShiftWarning] = []

    def one_pass(point: list[float]) -> list[bytes]:
        answers = [answer for answer in dask.compute(*(dask.delayed(_reduce)(s, point) for s in shards)) if answer]
        hints.extend(hint for _, shard_hints in answers for hint in shard_hints)
        return [sums for sums, _ in answers]

    def label_pass(corrected: _core.Fitted) -> list[str]:
        fit, shard = dask.delayed(corrected, traverse=False), dask.delayed(_label_shard)
        return [
            found for found in dask.compute(*(shard(shared, fit, p, count, weight, labels) for p in parts)) if found
        ]

    reports = fitted.analyze_shards(one_pass, label_pass if use_labels else None, asked)
    return announced(quantifier.classes, reports, hints[:1])[0]


def rescale(quantifier: Quantifier | str | os.PathLike[str], target: Any, estimate: Estimate) -> Any:
    """As :meth:`Quantifier.rescale`, lazily."""
    quantifier = opened(quantifier)
    shared = [dask.delayed(value, traverse=False) for value in (quantifier, estimate)]
    return _map(target, _rescale, quantifier, quantifier.classes, *shared)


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

    classes = saved.classes if saved else _tables.named_classes(train_prior, target_prior)
    return _map(probs, correct_part, saved, classes, dask.delayed(saved, traverse=False))


def _shard(
    quantifier: Quantifier,
    part: Any,
    level: float | None,
    count: str | None,
    weight: str | None,
    labels: str | None,
) -> _Shard | None:
    if len(part) == 0:
        return None
    hints = quantifier._form.hints(part, [labels]) if count is None and weight is None else []
    rows = quantifier._form.target(part, count, weight)
    return quantifier._fitted.shard(rows, level), hints


def _label_shard(
    quantifier: Quantifier, corrected: _core.Fitted, part: Any, count: str | None, weight: str | None, labels: str
) -> str | None:
    if len(part) == 0:
        return None
    rows = quantifier._form.target(part, count, weight)
    rows.labels = _rows.known_indices(_rows.labels(part, labels), quantifier.classes)
    return corrected.label_shard(rows)


def _reduce(shard: _Shard | None, point: list[float]) -> _Shard | None:
    return shard and (_core.reduce(shard[0], point), shard[1])


def _rescale(part: Any, quantifier: Quantifier, estimate: Estimate) -> Any:
    return quantifier.rescale(part, estimate)


def _whole_rows(scores: Any) -> Any:
    return scores.rechunk({1: -1}) if hasattr(scores, "rechunk") and scores.ndim == 2 else scores


def _map(
    scores: Any, work: Callable[..., Any], fit: Quantifier | None, classes: Sequence[Any] | None, *arguments: Any
) -> Any:
    """The classes' columns come back as float64, and any others as they were."""
    if fit is not None and fit._form.has_verdicts(scores._meta):
        raise ValueError("on Dask, verdicts are not corrected; correct each distinct one once, and join on it")
    is_wide = len(_tables.column_names(scores) or []) > 1
    columns = _tables.class_columns(scores, classes) if classes and is_wide else None

    def unless_empty(part: Any, *arguments: Any) -> Any:
        return work(part, *arguments) if len(part) else as_floats(part)

    def as_floats(part: Any) -> Any:
        return part.astype(np.float64 if columns is None else dict.fromkeys(columns, np.float64))

    if hasattr(scores, "map_blocks"):
        return _whole_rows(scores).map_blocks(unless_empty, *arguments, meta=as_floats(scores._meta))
    return scores.map_partitions(unless_empty, *arguments, meta=as_floats(scores._meta))
