"""A fitted method: estimating, correcting, saving and loading."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _rows, _tables
from ._decisions import Decided
from ._estimate import Estimate, Picked
from ._form import Form
from ._plan import PlanOptions, Wanted
from ._request import Request, TargetOptions
from ._rows import Column, Labelled, Rows
from ._tables import Floats, Shares

# How each type of label is stored, and read back from its text. Any other comes back as text.
_LABEL_TYPES: dict[str, tuple[Any, Callable[[str], Any]]] = {
    "boolean": (bool | np.bool_, lambda text: text == "True"),
    "integer": (int | np.integer, int),
    "float": (float | np.floating, float),
    "text": (object, str),
}


class Quantifier:
    """A method, fitted on a holdout: scores for labelled rows that the classifier was not trained on.

    Scores have a column per class. A frame's columns are named for the classes. An array's are in the
    order of ``classes``, which by default are 0, 1, 2 and so on, or else the sorted labels, as in
    scikit-learn. Of two classes, one number a row is for the class that its Series is named for, or
    else for ``positive``, or the class of the holdout's one number, or the second.

    In place of scores there may be a judge's verdicts, which need not be the classes: a word a row, a
    whole number a row that is not just 0 or 1, or the column of each frame that ``verdict`` names.

    ``train_prior`` is the prior that the classifier was trained under, if that is not the holdout's
    label frequency. ``calibration`` is ``ts``, ``bcts``, ``nbvs`` or ``vs``, to put before the method.
    With ``logits``, all scores are logits. ``holdout_by`` is each row's period or site, or the name of
    that column of the holdout; from it ``auto`` learns how the data drifts. Nothing changes a quantifier,
    so threads can share it.
    """

    # A pickle of release 0.1 has none.
    _verdict: str | None = None

    def __init__(
        self,
        holdout: ArrayLike,
        labels: ArrayLike,
        *,
        method: str = "auto",
        classes: Sequence[Any] | None = None,
        train_prior: Shares | None = None,
        logits: bool = False,
        calibration: str | None = None,
        positive: Any = None,
        holdout_by: Column | None = None,
        verdict: str | None = None,
    ) -> None:
        if isinstance(labels, str):
            name, labels = labels, _rows.values(holdout, labels, "labels")
            holdout = holdout if verdict is not None else _tables.without(holdout, name)
        periods = None if holdout_by is None else _rows.periods(holdout, holdout_by)
        if isinstance(holdout_by, str) and verdict is None:
            holdout = _tables.without(holdout, holdout_by)
        listed = _rows.all_labels(labels)
        form, indices = Form.learn(holdout, listed, classes, logits, positive, verdict)
        self.method = method
        self.classes: tuple[Any, ...] = form.classes
        self._logits = logits
        self._verdict = verdict
        prior = None if train_prior is None else _tables.prior(train_prior, self.classes, int(form.positive != 0))
        rows = Labelled(form.scores(holdout), form.names, [index or 0 for index in indices], prior, periods)
        fitted = _core.Fitted.fit(method, calibration, rows, form.verdicts)
        self._fitted = fitted.with_layout(fitted.layout | {"positive": form.positive})

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, verdict: str | None = None, positive: Any = None) -> Self:
        """Opens a file from :meth:`save` or from ``labelshift estimate --save``, and fits nothing."""
        loaded = cls.__new__(cls)
        try:
            loaded._fitted = _core.Fitted(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        layout = loaded._fitted.layout
        parse = _LABEL_TYPES[layout["label_type"]][1]
        loaded.method = loaded._fitted.method
        loaded.classes = tuple(parse(name) for name in loaded._fitted.classes)
        loaded._logits = layout["is_logits"]
        loaded._verdict = verdict
        if positive is not None:
            loaded._take_positive(positive)
        return loaded

    def save(self, path: str | os.PathLike[str], estimate: Estimate | Mapping[Any, Estimate] | None = None) -> None:
        """Writes the fit, whole or not at all, for its owner alone to read. With an estimate, or one for each group,
        it writes only that correction and its decisions, for :meth:`correct` and ``labelshift correct``."""
        fitted = self._fitted if estimate is None else self._corrected_for(estimate)
        types = {_label_type(label) for label in self.classes}
        label_type = types.pop() if len(types) == 1 else "text"
        layout = fitted.layout | {"is_logits": self._logits, "label_type": label_type}
        _core.write_whole(Path(path), fitted.with_layout(layout).to_bytes(), fitted.saves_rows)

    @overload
    def estimate(
        self, target: ArrayLike, *, labels: Column | None = ..., by: None = ..., **options: Unpack[TargetOptions]
    ) -> Estimate: ...

    @overload
    def estimate(
        self, target: ArrayLike, *, labels: Column | None = ..., by: Column, **options: Unpack[TargetOptions]
    ) -> dict[Any, Estimate]: ...

    def estimate(
        self,
        target: ArrayLike,
        *,
        level: float = 0.95,
        point_only: bool = False,
        count: Column | None = None,
        weight: Column | None = None,
        labels: Column | None = None,
        use_labels: bool = False,
        picked: Picked | None = None,
        by: Column | None = None,
        compare: bool = False,
        **plan: Unpack[PlanOptions],
    ) -> Estimate | dict[Any, Estimate]:
        """The target's class mix, with intervals and tests unless ``point_only``.

        ``count``, ``weight``, ``labels`` and ``by`` are each a value for every row, or the name of a column
        of the target. A row stands for ``count`` identical rows, and ``weight`` is its sampling weight.

        ``labels`` only score the result, unless ``use_labels``. Then they must be those of a random sample,
        with None or NaN for the other rows. With ``picked``, they are those of its rows, in its order.

        With ``by``, the result is a dict with an estimate for each group. ``compare`` gives each after the
        first its difference from the first.

        One of ``cost``, ``costs``, ``precision`` and ``recall`` gives the estimate its ``decisions``, and
        ``sets``, with or without ``per_class``, its ``sets``. :meth:`decide` then applies them to rows.
        """
        fitted = self._planned(plan)
        request = Request(target, count, weight, labels, use_labels, picked, by)
        asked = None if point_only else level
        return request.run(self._form, lambda rows: fitted.analyze(rows, asked, request.uses_labels, compare))

    def pick(
        self, target: ArrayLike, budget: int, *, weight: Column | None = None, level: float = 0.95, seed: int = 0
    ) -> Picked:
        """The ``budget`` rows that are most worth labelling. Give it to :meth:`estimate`, with their labels."""
        rows = self._form.target(target, None, weight)
        found = {
            name: np.array(values) for name, values in self._fitted.pick(rows, max(budget, 0), level, seed).items()
        }
        return Picked(**found, _target=(len(rows.scores[0]), rows.scores[0][found["rows"]]))

    def quantify_and_weigh(self, target: ArrayLike) -> tuple[Floats, Floats]:
        """The target's prevalence and its importance weights."""
        found: Estimate = self._point(target, None)
        return found.target_prior, found.weights

    def get_importance_weights(self, target: ArrayLike) -> Floats:
        """The target's importance weights."""
        return self.quantify_and_weigh(target)[1]

    def rescale(
        self, target: ArrayLike, estimate: Estimate | Mapping[Any, Estimate] | None = None, *, by: Column | None = None
    ) -> Any:
        """The target's probabilities in its own form, corrected for an estimate: by default, its own.

        A method that calibrates corrects its calibrated probabilities. The estimate may come from
        another holdout, with the same classes in any order. Verdicts give an array with a column per class.
        """
        if estimate is None:
            estimate = self._point(target, by)
        return self._correct(self._corrected_for(estimate), target, by)

    def correct(self, probs: ArrayLike, *, by: Column | None = None) -> Any:
        """Probabilities in the same form, corrected as the loaded file says. It estimates nothing, so
        one row gets the same result as in any batch. One row is ``[row]``."""
        return self._correct(self._fitted, probs, self._fitted.layout["group_column"] if by is None else by)

    def decide(
        self,
        rows: ArrayLike,
        estimate: Estimate | Mapping[Any, Estimate] | None = None,
        *,
        by: Column | None = None,
        cost: Mapping[Any, float] | None = None,
        costs: Any = None,
    ) -> Decided:
        """Each row's corrected probabilities, decision and set: for an estimate that was made with costs, a
        goal or sets, or else as the loaded file says. ``cost`` or ``costs`` replaces those that it was made
        with. It estimates nothing."""
        fitted = self._fitted if estimate is None else self._corrected_for(estimate)
        if cost is not None or costs is not None:
            fitted = fitted.with_costs(Wanted.of({"cost": cost, "costs": costs}, self.classes))
        by = fitted.layout["group_column"] if by is None else by
        target = self._form.target(rows)
        target.groups = None if by is None else [str(group) for group in _rows.groups(rows, by)]
        probabilities, decisions, sets = fitted.decide(target)
        if decisions is None and sets is None:
            raise ValueError("there is nothing to decide by; give cost=, or an estimate that was made with sets=")
        if decisions is None:
            return Decided(probabilities=probabilities, decision=None, set=sets)
        classes = dict(zip(self._form.names, self.classes, strict=True))
        actions = [classes.get(action, action) for action in decisions[0]]
        is_mixed = len({isinstance(action, str) for action in actions}) > 1
        decision = np.array(actions, dtype=object if is_mixed else None)[decisions[1]]
        return Decided(probabilities=probabilities, decision=decision, set=sets)

    def _point(self, target: ArrayLike, by: Column | None) -> Any:
        """The estimate alone, with none of the decisions that a loaded file may plan."""
        request, fitted = Request(target, None, None, None, False, None, by), self._fitted.with_plan(None)
        return request.run(self._form, lambda rows: fitted.analyze(rows, None, False, False))

    def _take_positive(self, positive: Any) -> None:
        saved, stated = self._form.positive, _tables.find(self.classes, [positive])[0]
        if stated is None or len(self.classes) != 2:
            raise ValueError(f"positive must be one of two classes, but the classes are {list(self.classes)}")
        if saved is not None and saved != stated:
            raise ValueError(
                f"the quantifier takes a single score as that of {self.classes[saved]!r}; leave positive out or, "
                f"to ask about {positive!r}, give a column for each class and fit again"
            )
        self._fitted = self._fitted.with_layout(self._fitted.layout | {"positive": stated})

    def _planned(self, plan: PlanOptions) -> _core.Fitted:
        return self._fitted.with_plan(Wanted.of(plan, self.classes)) if plan else self._fitted

    def _correct(self, fitted: _core.Fitted, probs: Any, by: Column | None) -> Any:
        if _tables.is_row(probs, self.classes):
            return self._correct(fitted, probs.to_frame().T, by).iloc[0]
        form = self._form
        is_judged = form.has_verdicts(probs)
        scores = probs if is_judged else _tables.squeezed(probs)
        if _tables.dimensions(scores) == 1 and not is_judged:
            form = replace(form, positive=form.class_of(scores))
        rows = Rows(form.scores(probs))
        if by is not None:
            rows.groups = [str(group) for group in _rows.groups(probs, by)]
        if is_judged:
            return fitted.correct(rows)
        columns = _tables.class_columns(scores, self.classes)
        return _tables.shaped_like(probs, columns, fitted.correct(rows), int(form.positive != 0))

    def _corrected_for(self, estimate: Estimate | Mapping[Any, Estimate]) -> _core.Fitted:
        by_group: dict[str | None, Estimate] = (
            {str(group): found for group, found in estimate.items()}
            if isinstance(estimate, Mapping)
            else {None: estimate}
        )
        ordered = []
        for group, found in by_group.items():
            positions = _tables.order(found.classes, self.classes)
            if positions is None:
                raise ValueError(f"the estimate is for {list(found.classes)}, but the classes are {list(self.classes)}")
            decider = found._decider if found.classes == self.classes else None
            source_prior, weights = found.source_prior[positions].tolist(), found.weights[positions].tolist()
            ordered.append((group, source_prior, weights, found.calibrated_by, decider))
        fitted = self._fitted.with_corrections(ordered)
        return fitted.with_layout(fitted.layout | {"group_column": None}) if None in by_group else fitted

    @property
    def _form(self) -> Form:
        return Form(self.classes, self._logits, self._fitted.layout["positive"], self._fitted.verdicts, self._verdict)


def opened(
    quantifier: Quantifier | str | os.PathLike[str],
    logits: bool = False,
    verdict: str | None = None,
    positive: Any = None,
) -> Quantifier:
    """A copy of a quantifier, or the one that is saved at a path, with what a call says of its scores."""
    found = copy.copy(quantifier) if isinstance(quantifier, Quantifier) else Quantifier.load(quantifier)
    if verdict is not None and found._form.verdicts is None:
        raise ValueError("the quantifier was fitted on scores, so give it scores and not verdicts")
    found._verdict = verdict or found._verdict
    if logits and not found._logits:
        raise ValueError("the quantifier was fitted on probabilities, so give it probabilities and not logits")
    if positive is not None:
        found._take_positive(positive)
    return found


def implied_train_prior(scores: Any, y: Any, logits: bool = False) -> list[float]:
    """That of a model which was trained elsewhere, from its scores for the sorted classes of ``y``."""
    classes, positions = np.unique(y, return_inverse=True)
    names = [str(label) for label in classes]
    return _core.implied_train_prior(
        Labelled(_tables.matrix(scores, None, logits), names, positions.tolist(), None, None)
    )


def _label_type(label: object) -> str:
    return next(name for name, (kind, _) in _LABEL_TYPES.items() if isinstance(label, kind))
