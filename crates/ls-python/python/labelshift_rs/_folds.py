"""Cross-validation that keeps its classifiers, so that a target can be scored as the holdout was."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.parallel import Parallel, delayed

from ._tables import Floats


@dataclass(frozen=True)
class Fold:
    """A classifier that was trained on the positions of the sorted classes."""

    classifier: Any
    scoring: str
    n_classes: int
    columns: Any
    """For a precomputed kernel, the rows that it was trained on. They are its columns."""

    def scores(self, X: Any, rows: Any) -> Floats:
        found = np.asarray(getattr(self.classifier, self.scoring)(_part(X, rows, self.columns)), np.float64)
        if len(self.classifier.classes_) == self.n_classes:
            return found
        if self.scoring != "predict_proba":
            raise ValueError("a fold lacks a class, so it has no decision_function for it; drop classes of one row")
        padded = np.zeros((len(found), self.n_classes))
        padded[:, self.classifier.classes_] = found
        return padded


def splits(y: Any, groups: list[str] | None, folds: int, seed: int) -> Any:
    """The training rows and the test rows of stratified folds, which keep any groups whole."""
    if groups is not None and len(set(groups)) < folds:
        raise ValueError(f"there are {len(set(groups))} groups, which is fewer than the {folds} folds")
    splitter = (StratifiedKFold if groups is None else StratifiedGroupKFold)(folds, shuffle=True, random_state=seed)
    found = splitter.split(np.zeros(len(y)), np.unique(y, return_inverse=True)[1], groups)
    return [(train, test) for train, test in found if len(test)]


def cross_validate(
    classifier: Any, X: Any, y: Any, splits: Any, arguments: dict[str, Floats], scoring: str, n_jobs: int | None
) -> tuple[list[Fold], Floats]:
    """Each fold's classifier, and each row's scores from the one that was not trained on it."""
    X, y = indexable(X, np.unique(y, return_inverse=True)[1])
    trains, tests = zip(*splits, strict=True)
    folds = Parallel(n_jobs)(delayed(_fold)(classifier, X, y, train, arguments, scoring) for train in trains)
    return folds, _in_order(folds, X, list(tests))


def dealt(folds: list[Fold], X: Any, ranking: Any) -> Floats:
    """Each row's scores from one fold. The rows take the folds in turn, in order of their ``ranking``, so
    their own order does not matter and equal rows are spread over the folds as the holdout's were."""
    order = np.argsort(ranking, kind="stable")
    return _in_order(folds, indexable(X)[0], [order[turn :: len(folds)] for turn in range(len(folds))])


def _fold(classifier: Any, X: Any, y: Any, train: Any, arguments: dict[str, Floats], scoring: str) -> Fold:
    columns = train if get_tags(classifier).input_tags.pairwise else None
    own = {name: values[train] for name, values in arguments.items()}
    return Fold(clone(classifier).fit(_part(X, train, columns), y[train], **own), scoring, y.max() + 1, columns)


def _part(X: Any, rows: Any, columns: Any) -> Any:
    part = _safe_indexing(X, rows)
    return part if columns is None else _safe_indexing(part, columns, axis=1)


def _in_order(folds: list[Fold], X: Any, parts: list[Any]) -> Floats:
    scores = np.concatenate([fold.scores(X, rows) for fold, rows in zip(folds, parts, strict=True) if len(rows)])
    return scores[np.argsort(np.concatenate(parts))]
