"""The command ``eval`` as a function, and its protocols alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

from . import _core, _outside
from ._caller import warn_caller
from ._data import Converted, Data, encoded
from ._estimate import LabelShiftWarning
from ._outside import OnRows, OnScores
from ._results import Results
from ._tables import Column, Floats


@dataclass
class Study:
    """As the bindings take it."""

    data: list[Converted]
    methods: list[tuple[str, str | OnScores | OnRows]]
    classifiers: list[str | OnRows]
    protocol: str
    source_shift: str | None
    metric: str
    batches: int | None
    batch_size: int
    splits: int | None
    reference: str | None
    test_fraction: float
    folds: int
    min_class_rows: int
    standardize: bool
    retrain: bool
    intervals: bool
    seed: int


def evaluate(
    data: Any = None,
    labels: Column | None = None,
    *,
    scores: ArrayLike | None = None,
    by: Column | None = None,
    holdout_by: Column | None = None,
    cluster: Column | None = None,
    samples: Any = None,
    prevalences: Any = None,
    classes: Sequence[Any] | None = None,
    logits: bool = False,
    positive: Any = None,
    ignore: Sequence[str] | str = (),
    categorical: Sequence[str] | str = (),
    methods: Any = tuple(_core.USUAL_METHODS),
    reference: str | None = None,
    classifiers: Any = None,
    protocol: str | None = None,
    source_shift: str | None = None,
    metric: str = "ae",
    batches: int | None = None,
    batch_size: int = 500,
    splits: int | None = None,
    test_fraction: float = 0.3,
    folds: int = 5,
    min_class_rows: int = 0,
    standardize: bool = True,
    retrain: bool = False,
    intervals: bool = False,
    seed: int = 0,
    threads: int = 0,
    progress: bool = True,
) -> Results:
    """Compares methods on the same splits and batches. The settings are the flags of ``labelshift eval``.

    ``data`` is features with their ``labels``, or one :class:`Data`, or a list of them. ``scores`` stands
    in place of features, and the arguments from ``by`` to ``categorical`` are as for :class:`Data`.
    ``methods`` is a list, or a dict by name, of any of these:

    - one of ours, such as ``"kdey:bandwidth=0.05|0.1"``;
    - a function ``(holdout, labels, target)`` that returns a share for each class. It gets two arrays of
      probabilities, and each holdout row's class as a column number;
    - a quantifier with ``fit`` and ``predict``, such as QuaPy's. It is fitted on the source rows' features,
      with its own classifier. With ``scores``, those stand for the classifier of an aggregative one.

    ``classifiers`` are our learners' names or scikit-learn's classifiers, among which each method selects.
    The latter get the features as they are, whatever ``standardize`` says, and ``seed`` for an unset
    ``random_state``. An exception in a method fails that cell alone, with a warning.
    """
    stated = Data(
        data,
        labels,
        scores=scores,
        by=by,
        holdout_by=holdout_by,
        cluster=cluster,
        classes=classes,
        logits=logits,
        positive=positive,
        ignore=ignore,
        categorical=categorical,
    )
    sets = [Converted.of(each) for each in _data_sets(data, replace(stated, samples=samples, prevalences=prevalences))]
    if classifiers is not None and all(each.has_scores for each in sets):
        raise ValueError("scores need no classifier; leave it out, or give features")
    counts = {"batches": batches or 0, "batch_size": batch_size, "splits": splits or 0, "folds": folds, "seed": seed}
    _check_counts(counts | {"min_class_rows": min_class_rows, "threads": threads})
    study = Study(
        data=sets,
        methods=[(name, _outside.method(method, sets)) for name, method in _named(methods).items()],
        classifiers=[_outside.learner(classifier, sets, seed) for classifier in _listed(classifiers)],
        protocol=protocol or ("periods" if any(each.periods for each in sets) else "uniform"),
        source_shift=source_shift,
        metric=metric,
        batches=batches,
        batch_size=batch_size,
        splits=splits,
        reference=reference,
        test_fraction=test_fraction,
        folds=folds,
        min_class_rows=min_class_rows,
        standardize=standardize,
        retrain=retrain,
        intervals=intervals,
        seed=seed,
    )
    with tqdm(desc="evaluating", unit="cell", leave=False, disable=not progress) as bar:

        def on_cell(n_cells: int) -> None:
            bar.total = n_cells
            bar.update()

        found = _core.evaluate(study, threads, on_cell)
    for failure in sorted(found.failures()):
        warn_caller(LabelShiftWarning(failure, "failed_cell"))
    return Results(found)


@dataclass(frozen=True, eq=False, kw_only=True)
class Batch:
    """Rows of a pool, drawn with replacement within each class. The shares are for the sorted labels."""

    rows: NDArray[np.intp]
    prior: Floats
    """The share of each class among these rows, against which errors are measured."""
    population_prior: Floats
    """The prior that the rows were drawn for, which intervals should cover."""


def draw(
    labels: ArrayLike,
    protocol: str = "uniform",
    *,
    batches: int | None = None,
    batch_size: int = 500,
    iid: bool = False,
    seed: int = 0,
) -> Iterator[Batch]:
    """A protocol's batches from a pool with these labels. With ``iid``, class counts are drawn and not rounded."""
    _check_counts({"batches": batches or 0, "batch_size": batch_size, "seed": seed})
    classes, positions = encoded(labels)
    drawn = _core.Batches(positions, len(classes), (protocol, batches, batch_size), iid, seed)
    each = (drawn[index] for index in range(len(drawn)))
    return (Batch(rows=np.array(rows), prior=np.array(p), population_prior=np.array(q)) for rows, p, q in each)


def _data_sets(data: Any, stated: Data) -> list[Data]:
    listed = _listed(data)
    if not listed or not all(isinstance(each, Data) for each in listed):
        return [stated]
    own = [
        field.name
        for field in fields(Data)
        if field.name != "features" and getattr(stated, field.name) is not field.default
    ]
    if own:
        raise ValueError(f"a Data has its own {', '.join(own)}; give them there")
    return listed


def _listed(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _named(methods: Any) -> dict[str, Any]:
    if isinstance(methods, Mapping):
        return {str(name): method for name, method in methods.items()}
    named: dict[str, Any] = {}
    for method in _listed(methods):
        if (name := _outside.name(method)) in named:
            raise ValueError(f"two methods are called {name!r}; give the methods as a dict by name")
        named[name] = method
    return named


def _check_counts(counts: dict[str, int]) -> None:
    for name, count in counts.items():
        if not isinstance(count, int | np.integer) or count < 0:
            raise ValueError(f"{name} is {count!r}; it must be a whole number, and not below 0")
