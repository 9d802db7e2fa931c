"""The commands ``estimate`` and ``correct`` as functions, with their flags as arguments."""

import copy
import os
from collections.abc import Sequence
from typing import Any, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _classes, _core, _reading, _tables
from ._classes import Shares
from ._estimate import Estimate, Picked
from ._groups import Estimates
from ._quantifier import Gapped, Quantifier, opened
from ._reading import Known, Reading, ReadOptions, Target
from ._request import OtherOptions, Request, TargetOptions, comparison, split_options
from ._tables import Column


class _Options(TargetOptions, total=False):
    method: str
    classes: Sequence[Any] | None
    train_prior: Shares | None
    logits: bool
    calibration: str | None
    positive: Any
    holdout_by: Column | None
    holdout_count: Column | None
    holdout_weight: Column | None
    holdout_cluster: Column | None
    trust_holdout: bool
    verdict: str | None
    target_labels: Column | None
    quantifier: Quantifier | str | os.PathLike[str] | None
    save: str | os.PathLike[str] | None


@overload
def estimate(
    holdout: ArrayLike | None = ...,
    labels: ArrayLike | None = ...,
    target: ArrayLike | None = ...,
    *,
    by: None = ...,
    **options: Unpack[_Options],
) -> Estimate: ...


@overload
def estimate(
    holdout: ArrayLike | None = ...,
    labels: ArrayLike | None = ...,
    target: ArrayLike | None = ...,
    *,
    by: Column,
    **options: Unpack[_Options],
) -> Estimates: ...


def estimate(
    holdout: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    target: ArrayLike | None = None,
    *,
    method: str = "auto",
    classes: Sequence[Any] | None = None,
    train_prior: Shares | None = None,
    logits: bool = False,
    calibration: str | None = None,
    positive: Any = None,
    holdout_by: Column | None = None,
    holdout_count: Column | None = None,
    holdout_weight: Column | None = None,
    holdout_cluster: Column | None = None,
    trust_holdout: bool = False,
    verdict: str | None = None,
    level: float = 0.95,
    point_only: bool = False,
    count: Column | None = None,
    weight: Column | None = None,
    cluster: Column | None = None,
    target_labels: Column | None = None,
    use_labels: bool = False,
    picked: Picked | None = None,
    by: Column | None = None,
    compare: bool = False,
    reference: Any = None,
    quantifier: Quantifier | str | os.PathLike[str] | None = None,
    save: str | os.PathLike[str] | None = None,
    time_format: str | None = None,
    date_order: str | None = None,
    **others: Unpack[OtherOptions],
) -> Estimate | Estimates:
    """Fits a :class:`Quantifier`, and estimates the class mix of one target.

    ``quantifier``, or the path of a saved one, stands for the holdout and all that says how to fit.
    ``save`` writes this target's correction, for serving. ``target_labels`` is ``labels`` of
    :meth:`Quantifier.estimate`. With ``use_labels`` or ``picked``, there need be no holdout. If ``by``, ``count``,
    ``weight`` or ``cluster`` names a column that the holdout has too, it serves there as well.
    """
    if target is None:
        raise ValueError("give a target; to fit without one, use Quantifier")
    told, plan = split_options(others)
    of_holdout = (train_prior, calibration, holdout_by, holdout_count, holdout_weight, holdout_cluster)
    if quantifier is not None:
        settings = (holdout, labels, *of_holdout)
        if any(value is not None for value in settings) or method != "auto":
            raise ValueError("a quantifier is already fitted, so it takes no holdout, labels, method or settings")
        fitted = opened(quantifier, logits, verdict, positive, trust_holdout, classes=classes, **told)
    elif holdout is None and labels is None and (use_labels or picked is not None):
        if any(value is not None for value in (*of_holdout, save, *plan.values())) or method != "auto" or point_only:
            raise ValueError("with no holdout there is no fit, so there is no method, saving, decisions or point_only")
        request = Request(target, count, weight, target_labels, use_labels, picked, by, cluster)
        reading = Reading().told(classes=classes, logits=logits, positive=positive, verdict=verdict, **told)
        form, column = request.own_form(reading), request.label_column()
        frame: Any = target
        typed = (
            _reading.classes_of(form, frame[column] if isinstance(column, str) else column)
            if classes is None
            else tuple(classes)
        )
        names, groups = [str(label) for label in typed], comparison(time_format, date_order, compare, reference)
        return request.run(
            form, typed, reading, lambda rows: _core.analyze_labels(names, form, rows, level, groups), groups[:2]
        )
    elif holdout is None or labels is None:
        raise ValueError("give a holdout and its labels, or a quantifier, or target_labels with use_labels=True")
    else:
        takes_history = holdout_by is None and _core.requirements(method)[1]
        free = set(_tables.column_names(holdout) or []) - set(Reading().told(**told).ignore)

        def shared(own: Column | None, of_target: Column | None) -> Column | None:
            return of_target if own is None and isinstance(of_target, str) and of_target in free else own

        if takes_history and shared(None, by):
            frame = holdout
            holdout_by = Gapped(_reading.texts(frame[by], "by", False))
        holdout_cluster = shared(holdout_cluster, cluster)
        if shared(None, cluster) and cluster not in (_tables.column_names(target) or []):
            cluster = None
        fitted = Quantifier(
            holdout,
            labels,
            method=method,
            classes=classes,
            train_prior=train_prior,
            logits=logits,
            calibration=calibration,
            positive=positive,
            holdout_by=holdout_by,
            holdout_count=shared(holdout_count, count),
            holdout_weight=shared(holdout_weight, weight),
            holdout_cluster=holdout_cluster,
            trust_holdout=trust_holdout,
            verdict=verdict,
            **told,
        )
    options = TargetOptions(
        level=level,
        point_only=point_only,
        count=count,
        weight=weight,
        cluster=cluster,
        use_labels=use_labels,
        picked=picked,
        compare=compare,
        reference=reference,
        time_format=time_format,
        date_order=date_order,
    )
    options.update(plan)
    grouping: Any = by
    found: Estimate | Estimates = fitted.estimate(target, labels=target_labels, by=grouping, **options)
    if save is not None:
        fitted = copy.copy(fitted)
        layout = fitted._fitted.layout | {"group_column": by if isinstance(by, str) else None}
        fitted._fitted = fitted._fitted.with_layout(layout)
        fitted.save(save, found)
    return found


def correct(
    probs: ArrayLike,
    train_prior: Shares | None = None,
    target_prior: Shares | None = None,
    *,
    logits: bool = False,
    positive: Any = None,
    quantifier: Quantifier | str | os.PathLike[str] | None = None,
    by: Column | None = None,
    classes: Sequence[Any] | None = None,
    **options: Unpack[ReadOptions],
) -> Any:
    """Probabilities in the same form, corrected for a target prior that you know.

    A prior is a share per column, a dict or Series by class name, or one number for one class of two:
    ``positive``, or the class of a single score, or the conventional one. A row that is impossible under the target
    prior raises ValueError. A ``quantifier`` that was saved with an estimate stands for both priors, as in
    :meth:`Quantifier.correct`. If it has one for each group, ``by`` is each row's group or the name of that column.
    """
    if quantifier is not None and train_prior is None and target_prior is None:
        return opened(quantifier, logits, positive=positive, classes=classes, **options).correct(probs, by=by)
    if quantifier is not None or by is not None or train_prior is None or target_prior is None:
        raise ValueError("give either train_prior and target_prior, or a quantifier with any by")
    reading = Reading(row_by_row=True).told(classes=classes, logits=logits, positive=positive, **options)
    target = Target.read(probs, known(train_prior, target_prior, classes), reading)
    names, single = target.reader.classes, target.reader.positive
    source, wanted = (_classes.prior(shares, names, single) for shares in (train_prior, target_prior))
    return target.shaped(_core.correct(target.rows, source, wanted))


def known(train_prior: Any, target_prior: Any, classes: Sequence[Any] | None) -> Known:
    """What priors tell of the classes."""
    named = _classes.named_classes(train_prior, target_prior)
    is_listed = any(np.ndim(shares) > 0 for shares in (train_prior, target_prior) if not hasattr(shares, "keys"))
    if named and is_listed and classes is None:
        raise ValueError("name the classes in both priors, or give their order with classes=")
    names = named if classes is None else classes
    return [str(name) for name in names] if names is not None else max(np.size(train_prior), 2)
