"""A fitted method: estimating, correcting, saving and loading."""

import os
import shutil
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _rows, _tables
from ._estimate import Estimate, LabelShiftWarning, announced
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

    ``train_prior`` is the prior that the classifier was trained under, if that is not the holdout's
    label frequency. ``calibration`` is ``ts``, ``bcts``, ``nbvs`` or ``vs``, to put before the method.
    With ``logits``, all scores are logits. ``holdout_by`` is each row's period or site, or the name of
    that column of the holdout; from it ``auto`` learns how the data drifts. Nothing changes a quantifier,
    so threads can share it.
    """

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
    ) -> None:
        if np.ndim(labels) != 1:
            raise ValueError("the labels must have 1 dimension")
        periods = None if holdout_by is None else _rows.periods(holdout, holdout_by)
        if isinstance(holdout_by, str):
            holdout = _tables.without(holdout, holdout_by)
        listed = np.asarray(labels).tolist()
        for row, label in enumerate(listed):
            if _tables.is_missing(label):
                raise ValueError(f"the label of row {row} is missing; drop the rows that have none")
        self.method = method
        self.classes: tuple[Any, ...] = tuple(_classes(holdout, listed) if classes is None else classes)
        self._logits = logits
        indices = _rows.class_indices(listed, self.classes)
        if None in indices:
            raise ValueError(f"the label {listed[indices.index(None)]!r} is none of the classes {list(self.classes)}")
        stated = None if positive is None else _tables.find(self.classes, [positive])[0]
        if positive is not None and (stated is None or len(self.classes) != 2):
            raise ValueError(f"positive must be one of two classes, but the classes are {list(self.classes)}")
        if np.ndim(holdout) == 1:
            stated = self._class_of(holdout, stated)
        prior = None if train_prior is None else _tables.prior(train_prior, self.classes, 0 if stated == 0 else 1)
        names = [str(label) for label in self.classes]
        rows = Labelled(self._scores(holdout, stated), names, [index or 0 for index in indices], prior, periods)
        fitted = _core.Fitted.fit(method, calibration, rows)
        self._fitted = fitted.with_layout(fitted.layout | {"positive": stated})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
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
        return loaded

    def save(self, path: str | os.PathLike[str], estimate: Estimate | Mapping[Any, Estimate] | None = None) -> None:
        """Writes the fit, whole or not at all. With an estimate, or one for each group, the file also
        holds that correction, for :meth:`correct` and ``labelshift correct --quantifier``."""
        fitted = self._fitted if estimate is None else self._corrected_for(estimate)
        types = {_label_type(label) for label in self.classes}
        label_type = types.pop() if len(types) == 1 else "text"
        layout = fitted.layout | {"is_logits": self._logits, "label_type": label_type}
        _write_whole(Path(path), fitted.with_layout(layout).to_bytes())

    @overload
    def estimate(
        self,
        target: ArrayLike,
        *,
        level: float = ...,
        point_only: bool = ...,
        count: Column | None = ...,
        weight: Column | None = ...,
        labels: Column | None = ...,
        by: None = ...,
    ) -> Estimate: ...

    @overload
    def estimate(
        self,
        target: ArrayLike,
        *,
        level: float = ...,
        point_only: bool = ...,
        count: Column | None = ...,
        weight: Column | None = ...,
        labels: Column | None = ...,
        by: Column,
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
        by: Column | None = None,
    ) -> Estimate | dict[Any, Estimate]:
        """The target's class mix, with intervals and tests unless ``point_only``.

        The other arguments are each a value for every row, or the name of a column of the target.
        A row stands for ``count`` identical rows, and ``weight`` is its sampling weight. ``labels``
        only score the result. With ``by``, the result is a dict with an estimate for each group.
        """
        rows = self._target(target, count, weight)
        if labels is not None:
            rows.labels = _rows.class_indices(_rows.values(target, labels, "labels").tolist(), self.classes)
        groups = None if by is None else _rows.groups(target, by)
        rows.groups = None if groups is None else [str(group) for group in groups]
        named = [column for column in (labels, by) if isinstance(column, str)]
        notes = self._hints(target, named) if count is None and weight is None else []
        found = announced(self.classes, self._fitted.analyze(rows, None if point_only else level), notes)
        if groups is None:
            return found[0]
        return dict(zip({str(group): group for group in groups}.values(), found, strict=True))

    def quantify_and_weigh(self, target: ArrayLike) -> tuple[Floats, Floats]:
        """The target's prevalence and its importance weights."""
        found = self.estimate(target, point_only=True)
        return found.target_prior, found.weights

    def get_importance_weights(self, target: ArrayLike) -> Floats:
        """The target's importance weights."""
        return self.quantify_and_weigh(target)[1]

    def rescale(
        self, target: ArrayLike, estimate: Estimate | Mapping[Any, Estimate] | None = None, *, by: Column | None = None
    ) -> Any:
        """The target's probabilities in its own form, corrected for an estimate: by default, its own.

        A method that calibrates corrects its calibrated probabilities. The estimate may come from
        another holdout, with the same classes in any order.
        """
        if estimate is None:
            estimate = self.estimate(target, point_only=True, by=by)
        return self._correct(self._corrected_for(estimate), target, by)

    def correct(self, probs: ArrayLike, *, by: Column | None = None) -> Any:
        """Probabilities in the same form, corrected as the loaded file says. It estimates nothing, so
        one row gets the same result as in any batch. One row is ``[row]``."""
        return self._correct(self._fitted, probs, self._fitted.layout["group_column"] if by is None else by)

    def _correct(self, fitted: _core.Fitted, probs: Any, by: Column | None) -> Any:
        if _tables.is_row(probs, self.classes):
            return self._correct(fitted, probs.to_frame().T, by).iloc[0]
        positive = self._class_of(probs, fitted.layout["positive"]) if np.ndim(probs) == 1 else 1
        rows = Rows(self._scores(probs, positive))
        if by is not None:
            rows.groups = [str(group) for group in _rows.groups(probs, by)]
        columns = _tables.class_columns(probs, self.classes)
        return _tables.shaped_like(probs, columns, fitted.correct(rows), positive)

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
            ordered.append((group, found.source_prior[positions].tolist(), found.weights[positions].tolist()))
        fitted = self._fitted.with_corrections(ordered)
        return fitted.with_layout(fitted.layout | {"group_column": None}) if None in by_group else fitted

    def _target(self, table: Any, count: Column | None = None, weight: Column | None = None) -> Rows:
        if _tables.is_row(table, self.classes):
            table = table.to_frame().T
        scores = self._scores(table, self._fitted.layout["positive"])
        return Rows(scores, counts=_rows.numbers(table, count, "count"), weights=_rows.numbers(table, weight, "weight"))

    def _hints(self, target: Any, used: Sequence[Any]) -> list[LabelShiftWarning]:
        return _rows.unused_weights(target, [*(_tables.class_columns(target, self.classes) or []), *used])

    def _scores(self, table: Any, positive: int | None) -> tuple[Floats, bool]:
        columns = _tables.class_columns(table, self.classes)
        scores = _tables.matrix(
            table, columns, self._logits, self._class_of(table, positive) if np.ndim(table) == 1 else 1
        )
        for doubt in _rows.doubted_logits(table, columns) if self._logits else []:
            warnings.warn(doubt, stacklevel=4)
        return scores

    def _class_of(self, scores: Any, positive: int | None) -> int:
        """The class that one number a row is for."""
        named = _tables.named_class(scores, self.classes)
        if named is not None:
            return named
        if positive is not None:
            return positive
        if _core.conventional_positive([str(label) for label in self.classes]) == 0:
            message = f"one number a row was taken for class {self.classes[1]!r}; positive= names the class"
            warnings.warn(LabelShiftWarning(message, "file"), stacklevel=4)
        return 1


def _classes(holdout: Any, labels: list[Any]) -> Sequence[Any]:
    width = np.shape(holdout)[1] if np.ndim(holdout) == 2 else 2
    names = _tables.column_names(holdout)
    positions = list(range(width))
    if names is not None and names != positions:
        return names
    distinct = set(labels)
    if len(distinct) == width and len({isinstance(label, str) for label in distinct}) == 1:
        return sorted(distinct)
    return positions


def _label_type(label: object) -> str:
    return next(name for name, (kind, _) in _LABEL_TYPES.items() if isinstance(label, kind))


def _write_whole(path: Path, content: bytes) -> None:
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{path}: there is no such folder")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        new = Path(folder, path.name)
        new.write_bytes(content)
        if path.exists():
            shutil.copymode(path, new)
        new.replace(path)
