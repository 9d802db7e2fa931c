"""A fitted method: estimating, correcting, saving and loading."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _classes, _core, _reading, _tables
from ._classes import Shares
from ._decisions import Decided
from ._estimate import Estimate, Picked
from ._groups import Estimates
from ._pick import chosen
from ._plan import PlanOptions, Wanted
from ._reading import Reading, ReadOptions, Target
from ._request import OtherOptions, Request, TargetOptions, comparison, split_options
from ._tables import Column, Floats

# How each type of label is stored, and read back from its text. Any other comes back as text.
_LABEL_TYPES: dict[str, tuple[Any, Callable[[str], Any]]] = {
    "boolean": (bool | np.bool_, lambda text: text == "True"),
    "integer": (int | np.integer, int),
    "float": (float | np.floating, float),
    "text": (object, str),
}


class Gapped(list[str]):
    """Periods that a holdout happens to have, of which some may be missing."""


class Quantifier:
    """A method, fitted on a holdout: scores for labelled rows that the classifier was not trained on.

    Arrays and frames are read as the command reads files: the holdout decides the layout, and each target
    must have it. A frame's columns are named for the classes. An array's are in the order of ``classes``, which by
    default are 0, 1, 2 and so on, or else the sorted labels, as in scikit-learn. Of two classes, one number a row
    is for the class that its column is named for, or ``positive``, or the conventional one, or the one that the
    labels show. In place of scores there may be a judge's verdicts, which need not be the classes.
    ``verdict`` and the further options are the command's flags for reading, and hold for each target too.

    ``train_prior`` is the prior that the classifier was trained under, if that is not the holdout's
    label frequency. ``calibration`` is ``ts``, ``bcts``, ``nbvs`` or ``vs``, to put before the method.
    With ``logits``, all scores are logits. ``holdout_by`` is each row's period or site, or the name of
    that column of the holdout; from it ``auto`` learns how the data drifts. ``holdout_count``, ``holdout_weight`` and
    ``holdout_cluster`` are given in the same way, and are as for a target. A holdout that the classifier was plainly
    trained on is refused, unless ``trust_holdout``. Nothing changes a quantifier, so threads can share it.
    """

    # Pickles of earlier releases have none.
    _verdict: str | None = None
    _told: Reading = Reading()
    _is_trusted: bool = False

    def __init__(
        self,
        holdout: ArrayLike,
        labels: Column,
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
        **options: Unpack[ReadOptions],
    ) -> None:
        self._told = Reading().told(positive=positive, **options)
        self._logits, self._verdict, self._is_trusted = logits, verdict, trust_holdout
        reading = self._how.told(classes=classes)
        if isinstance(holdout_by, str):
            reading = replace(reading, ignore=[*reading.ignore, holdout_by])
        rows, found = _reading.labelled(
            holdout,
            labels,
            reading,
            holdout_count=holdout_count,
            holdout_weight=holdout_weight,
            holdout_cluster=holdout_cluster,
        )
        self.method = method
        self.classes: tuple[Any, ...] = found if classes is None else tuple(classes)
        stated = None if positive is None else _positive(self.classes, positive)
        names = [str(label) for label in self.classes]
        single = next((one for one in (stated, rows.form.positive) if one is not None), None)
        usual = _core.conventional_positive(names) if single is None else single
        prior = None if train_prior is None else _classes.prior(train_prior, self.classes, usual)
        if isinstance(holdout_by, str) or holdout_by is None:
            periods = holdout_by and rows.periods(holdout_by, True)
        else:
            _tables.check_index(holdout, holdout_by, "holdout_by")
            periods = _reading.texts(holdout_by, "holdout_by", not isinstance(holdout_by, Gapped))
        fitted = _core.Fitted.fit(method, calibration, rows, names, prior, periods or None)
        self._fitted = fitted.with_layout(fitted.layout | {"positive": single})

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        verdict: str | None = None,
        positive: Any = None,
        classes: Sequence[Any] | None = None,
        trust_holdout: bool = False,
        **options: Unpack[ReadOptions],
    ) -> Self:
        """Opens a file from :meth:`save` or from ``labelshift estimate --save``, and fits nothing. The other
        arguments say how targets are read: ``classes`` is the order of scores that have no names."""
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
        loaded._verdict, loaded._is_trusted = verdict, trust_holdout
        loaded._told = Reading().told(classes=classes, **options)
        if positive is not None:
            loaded._take_positive(positive)
        return loaded

    def save(self, path: str | os.PathLike[str], estimate: Estimate | Mapping[Any, Estimate] | None = None) -> None:
        """Writes the fit, whole or not at all, for its owner alone to read. With an estimate, or one for each group,
        it writes only that correction and its decisions, for :meth:`correct` and ``labelshift correct``."""
        fitted = self._planned({}) if estimate is None else self._corrected_for(estimate)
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
    ) -> Estimates: ...

    def estimate(
        self,
        target: ArrayLike,
        *,
        level: float = 0.95,
        point_only: bool = False,
        count: Column | None = None,
        weight: Column | None = None,
        cluster: Column | None = None,
        labels: Column | None = None,
        use_labels: bool = False,
        picked: Picked | None = None,
        by: Column | None = None,
        compare: bool = False,
        reference: Any = None,
        time_format: str | None = None,
        date_order: str | None = None,
        **others: Unpack[OtherOptions],
    ) -> Estimate | Estimates:
        """The target's class mix, with intervals and tests unless ``point_only``.

        ``count``, ``weight``, ``cluster``, ``labels`` and ``by`` are each a value for every row, or the name of a
        column of the target. A row stands for ``count`` identical rows, and ``weight`` is its sampling weight.
        Rows with one ``cluster`` are not independent; by default, that is a frame's id that repeats.

        ``labels`` only score the result, unless ``use_labels``. Then they must be those of a random sample,
        with None or NaN for the other rows. With ``picked``, they are those of its rows, in its order.

        With ``by``, the result is :class:`Estimates`, a dict with an estimate for each group. Groups that are
        times or numbers are in their order, for which ``time_format`` or ``date_order`` may be needed. ``compare``
        gives each its difference from the ``reference`` group, which by default is the first.

        One of ``cost``, ``costs``, ``precision`` and ``recall`` gives the estimate its ``decisions``, and
        ``sets``, with or without ``per_class``, its ``sets``. :meth:`decide` then applies them to rows.
        An option for reading replaces the quantifier's own for this target, except that ``ignore`` adds to it.
        """
        told, plan = split_options(others)
        fitted = self._planned(plan)
        request = Request(target, count, weight, labels, use_labels, picked, by, cluster)
        asked = None if point_only else level
        groups = comparison(time_format, date_order, compare, reference)
        return opened(self, **told)._run(
            request, lambda rows: fitted.analyze(rows, asked, request.uses_labels, groups), groups[:2]
        )

    def pick(
        self,
        target: ArrayLike,
        budget: int,
        *,
        weight: Column | None = None,
        cluster: Column | None = None,
        level: float = 0.95,
        seed: int = 0,
    ) -> Picked:
        """The ``budget`` rows that are most worth labelling, as whole clusters if there are any. Give it to
        :meth:`estimate`, with their labels."""
        read = Target.read(target, self._fitted.form, replace(self._how, task="pick"), weight=weight, cluster=cluster)
        return chosen(self._fitted, read, cluster, budget, level, seed)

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
        target = self._read_singly(rows, by)
        _reading.warn(target.reader.warnings)
        probabilities, decisions, sets = fitted.decide(target.rows)
        if decisions is None and sets is None:
            raise ValueError("there is nothing to decide by; give cost=, or an estimate that was made with sets=")
        if decisions is None:
            return Decided(probabilities=probabilities, decision=None, set=sets)
        classes = dict(zip(self._fitted.classes, self.classes, strict=True))
        actions = [classes.get(action, action) for action in decisions[0]]
        is_mixed = len({isinstance(action, str) for action in actions}) > 1
        decision = np.array(actions, dtype=object if is_mixed else None)[decisions[1]]
        return Decided(probabilities=probabilities, decision=decision, set=sets)

    def _point(self, target: ArrayLike, by: Column | None) -> Any:
        """The estimate alone, with none of the decisions that a loaded file may plan."""
        request, fitted = Request(target, None, None, None, False, None, by), self._planned({}).with_plan(None)
        return self._run(request, lambda rows: fitted.analyze(rows, None, False, (None, None, False, None)))

    def _take_positive(self, positive: Any) -> None:
        saved, stated = self._fitted.layout["positive"], _positive(self.classes, positive)
        if saved is not None and saved != stated:
            raise ValueError(
                f"the quantifier takes a single score as that of {self.classes[saved]!r}; leave positive out or, "
                f"to ask about {positive!r}, give a column for each class and fit again"
            )
        self._fitted = self._fitted.with_layout(self._fitted.layout | {"positive": stated})
        self._told = self._told.told(positive=positive)

    def _planned(self, plan: PlanOptions) -> _core.Fitted:
        fitted = self._fitted.trusting_holdout() if self._is_trusted else self._fitted
        return fitted.with_plan(Wanted.of(plan, self.classes)) if plan else fitted

    def _correct(self, fitted: _core.Fitted, probs: Any, by: Column | None) -> Any:
        target = self._read_singly(probs, by)
        return target.shaped(fitted.correct(target.rows))

    def _read_singly(self, rows: Any, by: Column | None) -> Target:
        return Target.read(rows, self._fitted.form, replace(self._how, row_by_row=True), by=by)

    def _run(
        self,
        request: Request,
        analyze: Callable[[_core.Rows], "_core.Findings"],
        times: tuple[str | None, str | None] = (None, None),
    ) -> Estimate | Estimates:
        return request.run(self._fitted.form, self.classes, self._how, analyze, times)

    def _corrected_for(self, estimate: Estimate | Mapping[Any, Estimate]) -> _core.Fitted:
        by_group: dict[str | None, Estimate] = (
            dict(zip(_reading.texts(list(estimate), "by", False), estimate.values(), strict=True))
            if isinstance(estimate, Mapping)
            else {None: estimate}
        )
        ordered = []
        for group, found in by_group.items():
            positions = _classes.order(found.classes, self.classes)
            if positions is None:
                raise ValueError(f"the estimate is for {list(found.classes)}, but the classes are {list(self.classes)}")
            decider = found._decider if found.classes == self.classes else None
            source_prior, weights = found.source_prior[positions].tolist(), found.weights[positions].tolist()
            ordered.append((group, source_prior, weights, found.calibrated_by, decider))
        fitted = self._fitted.with_corrections(ordered)
        return fitted.with_layout(fitted.layout | {"group_column": None}) if None in by_group else fitted

    @property
    def _how(self) -> Reading:
        return self._told.told(logits=self._logits, verdict=self._verdict)


def opened(
    quantifier: Quantifier | str | os.PathLike[str],
    logits: bool = False,
    verdict: str | None = None,
    positive: Any = None,
    trust_holdout: bool = False,
    **options: Any,
) -> Quantifier:
    """A copy of a quantifier, or the one that is saved at a path, with what a call says of its scores."""
    found = copy.copy(quantifier) if isinstance(quantifier, Quantifier) else Quantifier.load(quantifier)
    if verdict is not None and not found._fitted.form.has_verdicts:
        raise ValueError("the quantifier was fitted on scores, so give it scores and not verdicts")
    found._verdict = verdict or found._verdict
    found._told = found._told.told(**options)
    found._is_trusted |= trust_holdout
    if logits and not found._logits:
        raise ValueError("the quantifier was fitted on probabilities, so give it probabilities and not logits")
    if positive is not None:
        found._take_positive(positive)
    return found


def implied_train_prior(scores: Any, y: Any, logits: bool = False) -> list[float]:
    """That of a model which was trained elsewhere, from its scores for the sorted classes of ``y``."""
    classes, positions = np.unique(y, return_inverse=True)
    reading = Reading().told(classes=range(len(classes)), logits=logits)
    return _core.implied_train_prior(_reading.labelled(scores, positions, reading)[0])


def _positive(classes: Sequence[Any], positive: Any) -> int:
    stated = _classes.find(classes, [positive])[0]
    if stated is None or len(classes) != 2:
        raise ValueError(f"positive must be one of two classes, but the classes are {list(classes)}")
    return stated


def _label_type(label: object) -> str:
    return next(name for name, (kind, _) in _LABEL_TYPES.items() if isinstance(label, kind))
