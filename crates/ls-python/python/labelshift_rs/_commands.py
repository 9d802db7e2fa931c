"""The commands ``estimate`` and ``correct`` as functions, with their flags as arguments."""

import copy
import os
import warnings
from collections.abc import Sequence
from typing import Any, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _rows, _tables
from ._estimate import Estimate, LabelShiftWarning, Picked
from ._form import Form
from ._plan import PlanOptions
from ._quantifier import Quantifier, opened
from ._request import PICK_COLUMNS, Request, TargetOptions
from ._rows import Column
from ._tables import Shares


class _Options(TargetOptions, total=False):
    method: str
    classes: Sequence[Any] | None
    train_prior: Shares | None
    logits: bool
    calibration: str | None
    positive: Any
    holdout_by: Column | None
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
) -> dict[Any, Estimate]: ...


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
    verdict: str | None = None,
    level: float = 0.95,
    point_only: bool = False,
    count: Column | None = None,
    weight: Column | None = None,
    target_labels: Column | None = None,
    use_labels: bool = False,
    picked: Picked | None = None,
    by: Column | None = None,
    compare: bool = False,
    quantifier: Quantifier | str | os.PathLike[str] | None = None,
    save: str | os.PathLike[str] | None = None,
    **plan: Unpack[PlanOptions],
) -> Estimate | dict[Any, Estimate]:
    """Fits a :class:`Quantifier`, and estimates the class mix of one target.

    ``quantifier``, or the path of a saved one, stands for the holdout and all that says how to fit.
    ``save`` writes this target's correction, for serving. ``target_labels`` is ``labels`` of
    :meth:`Quantifier.estimate`. With ``use_labels``, there need be no holdout. If ``by`` names a column that the
    holdout has too, that is its ``holdout_by``.
    """
    if target is None:
        raise ValueError("give a target; to fit without one, use Quantifier")
    if quantifier is not None:
        settings = (holdout, labels, classes, train_prior, calibration, holdout_by)
        if any(value is not None for value in settings) or method != "auto":
            raise ValueError("a quantifier is already fitted, so it takes no holdout, labels, method or settings")
        fitted = opened(quantifier, logits, verdict, positive)
    elif holdout is None and labels is None and use_labels:
        if (
            any(value is not None for value in (train_prior, calibration, holdout_by, save, *plan.values()))
            or method != "auto"
            or point_only
        ):
            raise ValueError("with no holdout there is no fit, so there is no method, saving, decisions or point_only")
        request = Request(target, count, weight, target_labels, use_labels, picked, by)
        listed = request.listed_labels() or []
        form, _ = Form.learn(_scores_alone(request, verdict), listed, classes, logits, positive, verdict)
        return request.run(form, lambda rows: _core.analyze_labels(form.names, form.verdicts, rows, level, compare))
    elif holdout is None or labels is None:
        raise ValueError("give a holdout and its labels, or a quantifier, or target_labels with use_labels=True")
    else:
        takes_history = holdout_by is None and _core.requirements(method)[1]
        if takes_history and isinstance(by, str) and by in (_tables.column_names(holdout) or []):
            holdout_by = ["" if _tables.is_blank(name) else str(name) for name in _rows.values(holdout, by, "by")]
            holdout = _tables.without(holdout, by) if verdict is None else holdout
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
            verdict=verdict,
        )
    options = TargetOptions(
        level=level,
        point_only=point_only,
        count=count,
        weight=weight,
        use_labels=use_labels,
        picked=picked,
        compare=compare,
        **plan,
    )
    groups: Any = by
    found: Estimate | dict[Any, Estimate] = fitted.estimate(target, labels=target_labels, by=groups, **options)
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
) -> Any:
    """Probabilities in the same form, corrected for a target prior that you know.

    A prior is a share per column, a dict or Series by class name, or one number for one class of two:
    the column that ``positive`` names, or else the second. A row that is impossible under the target prior
    raises ValueError. A ``quantifier`` that was saved with an estimate stands for both priors, as in
    :meth:`Quantifier.correct`.
    """
    if quantifier is not None and train_prior is None and target_prior is None:
        return opened(quantifier, logits, positive=positive).correct(probs)
    if quantifier is not None or train_prior is None or target_prior is None:
        raise ValueError("give either train_prior and target_prior, or a quantifier")
    classes = _tables.named_classes(train_prior, target_prior)
    if classes and _tables.is_row(probs, classes):
        row: Any = probs
        return correct(row.to_frame().T, train_prior, target_prior, logits=logits, positive=positive).iloc[0]
    is_one_unnamed = hasattr(train_prior, "keys") != hasattr(target_prior, "keys")
    if classes and (_tables.column_names(probs) is None or is_one_unnamed):
        raise ValueError("to name classes, give a frame and name them in both priors; otherwise use column order")
    columns = _tables.class_columns(probs, classes) if classes else None
    scores = _tables.matrix(_tables.squeezed(probs), columns, logits)
    position = _positive_column(probs, positive, [train_prior, target_prior])
    source, target = (_tables.prior(shares, classes, position) for shares in (train_prior, target_prior))
    return _tables.shaped_like(probs, columns, _core.correct(scores, source, target))


def _positive_column(probs: Any, positive: Any, priors: list[Any]) -> int:
    """The column whose share a prior of one number is."""
    names = _tables.column_names(probs) or [0, 1]
    has_lone_number = any(not hasattr(shares, "keys") and np.ndim(shares) == 0 for shares in priors)
    if positive is not None:
        position = _tables.find(names, [positive])[0]
        if position is None or np.shape(probs)[1:] != (2,) or not has_lone_number:
            raise ValueError("positive names the one of two columns whose share a prior of one number is")
        return position
    is_named = len(names) == 2 and all(isinstance(name, str) for name in names)
    if has_lone_number and is_named and _core.conventional_positive(names) != 1:
        message = f"a prior of one number was taken for class {names[1]!r}; positive= names the class"
        warnings.warn(LabelShiftWarning(message, "file"), stacklevel=3)
    return 1


def _scores_alone(request: Request, verdict: str | None) -> Any:
    names = _tables.column_names(request.target)
    if names is None or verdict is not None:
        return request.target
    used = [request.label_column(), request.count, request.weight, request.by, *PICK_COLUMNS]
    others = [name for name in names if name not in [column for column in used if isinstance(column, str)]]
    if len(others) < 2:
        raise ValueError("give a column for each class, or the one score alone, or name verdicts with verdict=")
    return _tables.select(request.target, others)
