"""Data that drifts by itself: train on the early periods, and estimate each later one."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import labelshift_rs as ls
import numpy as np
import pandas as pd
from datasets import Data, Scores
from harness import Array, geometric_mean, table
from rivals import quapy
from sklearn.datasets import load_svmlight_file
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

PEERS = {"pacc": "QuaPy PACC", "em": "QuaPy EMQ", "kdey": "QuaPy KDEy-ML"}
SOURCE_SHARE = 0.35
SOURCE_ROWS = 10_000
SMALLEST_PROBABILITY = 1e-6
MOST_REBALANCED_CLASSES = 4
FEWEST_REBALANCED_ROWS = 150


@dataclass
class Periods:
    """Scores with the period of each holdout row, and the rows of the pool in each later period."""

    scores: Scores
    of_holdout: Array
    batches: list[Array]

    def error(self, priors: Any) -> float:
        return float(np.abs(priors - self.truth()).mean())

    def truth(self) -> Array:
        labels = np.eye(self.scores.pool.shape[1])[self.scores.pool_labels]
        return np.array([labels[rows].mean(axis=0) for rows in self.batches])

    def before(self) -> list[Array]:
        return [self.scores.pool[rows] for rows in self.batches]

    def quality(self, posteriors: list[Array]) -> list[float]:
        """The accuracy and the log loss, as means over periods."""
        pairs = [(p, self.scores.pool_labels[rows]) for p, rows in zip(posteriors, self.batches, strict=True)]
        accuracy = np.mean([np.mean(p.argmax(axis=1) == y) for p, y in pairs])
        loss = np.mean([-np.log(p[np.arange(len(y)), y].clip(SMALLEST_PROBABILITY)).mean() for p, y in pairs])
        return [float(accuracy), float(loss)]


def drifting_sets(folder: Path) -> Iterator[tuple[str, Periods]]:
    for path in sorted(folder.glob("drift/*.csv.gz")):
        frame = pd.read_csv(path)
        x = pd.get_dummies(frame.drop(columns=["period", "label"])).to_numpy(float)
        yield path.name.removesuffix(".csv.gz"), split(x, frame["label"].to_numpy(), frame["period"].to_numpy())
    x, y = load_svmlight_file(str(folder / "sparse/reuters.svm.gz"))
    yield "reuters", split(x, y, np.loadtxt(folder / "sparse/reuters.periods.txt", dtype=str))


def split(x: Any, labels: Array, names: Array) -> Periods:
    """The rows come in order of period. Word counts, which are sparse, are not standardised."""
    periods = pd.factorize(names)[0]
    n_early = round(SOURCE_SHARE * (periods.max() + 1))
    source = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(periods < n_early))[:SOURCE_ROWS])
    y = pd.Index(np.unique(labels[source])).get_indexer(labels)
    if isinstance(x, np.ndarray):
        x = make_pipeline(SimpleImputer(), StandardScaler()).fit(x[source]).transform(x)
    model = LogisticRegression(max_iter=1000)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    holdout = cross_val_predict(model, x[source], y[source], cv=folds, method="predict_proba")
    scores = Scores(holdout, y[source], model.fit(x[source], y[source]).predict_proba(x), y)
    later = [np.flatnonzero((periods == period) & (y >= 0)) for period in range(n_early, periods.max() + 1)]
    return Periods(scores, periods[source], [rows for rows in later if len(rows)])


class Run(NamedTuple):
    """Means over the periods of one data set."""

    error: float
    coverage: float
    width: float
    gain: float
    """In points of accuracy."""
    loss: float
    """The change in log loss."""


def run(data: Periods, *, together: bool, history: bool = False, method: str = "auto") -> Run:
    """Each period alone, or all as the groups of one target."""
    warnings.simplefilter("ignore", ls.LabelShiftWarning)
    scores, batches = data.scores, data.before()
    periods = data.of_holdout if history else None
    fitted = ls.Quantifier(scores.holdout, scores.holdout_labels, method=method, holdout_by=periods)
    if together:
        groups = np.repeat(range(len(batches)), [len(rows) for rows in batches])
        estimates = list(fitted.estimate(np.concatenate(batches), by=groups).values())
    else:
        estimates = [fitted.estimate(rows) for rows in batches]
    lower, upper = (np.array([getattr(found.interval, end) for found in estimates]) for end in ("lower", "upper"))
    corrected = [fitted.rescale(rows, found) for rows, found in zip(batches, estimates, strict=True)]
    gain, loss = np.subtract(data.quality(corrected), data.quality(batches))
    error = data.error([found.target_prior for found in estimates])
    coverage = np.mean((lower <= data.truth()) & (data.truth() <= upper))
    return Run(error, float(coverage), float(np.mean(upper - lower)), 100 * gain, loss)


def ratio_table(header: list[str], ratios: dict[str, list[float]]) -> str:
    means = [geometric_mean(column) for column in zip(*ratios.values(), strict=True)]
    rows = [[name, *(f"{ratio:.2f}" for ratio in row)] for name, row in ratios.items()]
    medians = [f"{median:.3f}" for median in np.median(list(ratios.values()), axis=0)]
    return table(["data set", *header], [*rows, ["**mean**", *(f"{m:.3f}" for m in means)], ["**median**", *medians]])


def trust_table(titles: list[str], runs: dict[str, list[Run]]) -> str:
    def cells(found: list[Run]) -> list[str]:
        intervals = [f"{one.coverage:.1%} ({one.width:.2f})" for one in found]
        return intervals + [f"{one.gain:+z.2f} ({one.loss:+z.3f})" for one in found]

    means = [Run(*row) for row in np.mean(list(runs.values()), axis=0)]
    header = [f"{measure}, {title}" for measure in ("coverage", "gain") for title in titles]
    return table(["data set", *header], [[name, *cells(row)] for name, row in (runs | {"**mean**": means}).items()])


def drift(data: Data) -> str:
    if data.folder is None:
        return "This needs the folder of public data."
    ratios, runs = {}, {}
    for name, periods in drifting_sets(data.folder):
        runs[name] = [run(periods, together=False), run(periods, together=True)]
        runs[name].append(run(periods, together=True, history=True))
        source_prior = np.bincount(periods.scores.holdout_labels) / len(periods.scores.holdout_labels)
        errors = [one.error for one in runs[name]] + [periods.error(source_prior)]
        for method in PEERS:
            fitted = quapy(method, periods.scores)
            errors.append(periods.error([fitted.predict(rows) for rows in periods.before()]))
        of_pcc = periods.error([rows.mean(axis=0) for rows in periods.before()])
        ratios[name] = [error / of_pcc for error in errors]
    titles = ["alone", "with `--by`", "with history"]
    return ratio_table([*titles, "source prior", *PEERS.values()], ratios) + "\n\n" + trust_table(titles, runs)


def with_even_classes(data: Periods) -> Periods | None:
    """The holdout undersampled to equal classes, and all scores moved to that prior."""
    scores, rng = data.scores, np.random.default_rng(0)
    counts = np.bincount(scores.holdout_labels)
    is_uneven = counts.max() > 1.2 * counts.min()
    if len(counts) > MOST_REBALANCED_CLASSES or counts.min() < FEWEST_REBALANCED_ROWS or not is_uneven:
        return None
    of_classes = [np.flatnonzero(scores.holdout_labels == label) for label in range(len(counts))]
    kept = np.sort(np.concatenate([rng.permutation(rows)[: counts.min()] for rows in of_classes]))
    holdout, pool = (rows / counts / (rows / counts).sum(1, keepdims=True) for rows in (scores.holdout, scores.pool))
    even = Scores(holdout[kept], scores.holdout_labels[kept], pool, scores.pool_labels)
    return Periods(even, data.of_holdout[kept], data.batches)


def rebalanced(data: Data) -> str:
    if data.folder is None:
        return "This needs the folder of public data."
    ratios, runs = {}, {}
    for name, natural in drifting_sets(data.folder):
        if periods := with_even_classes(natural):
            runs[name] = [run(periods, together=False), run(periods, together=True)]
            errors = [one.error for one in runs[name]] + [periods.error([r.mean(axis=0) for r in periods.before()])]
            of_em = run(periods, together=True, method="em-bcts").error
            ratios[name] = [error / of_em for error in errors]
    titles = ["alone", "with `--by`"]
    alone = {name: found[:1] for name, found in runs.items()}
    return ratio_table([*titles, "`pcc`"], ratios) + "\n\n" + trust_table(titles[:1], alone)


def history(data: Data) -> str:
    """What periods cost where label shift holds: each class's holdout rows are dealt unevenly to twelve."""
    names = ["academic-success", "dry-bean", "spambase", "wine-quality", "cifar10", "imdb"]
    rows = []
    for name in data.tables_among(*names):
        runs = []
        for seed in range(5):
            scores, rng = data.scores(name, seed), np.random.default_rng(seed)
            chances = rng.dirichlet([1.0] * 12, size=scores.pool.shape[1])
            of_holdout = np.array([rng.choice(12, p=chances[label]) for label in scores.holdout_labels])
            periods = Periods(scores, of_holdout, list(scores.batches(1.0, 20, seed)))
            learnt, plain = run(periods, together=False, history=True), run(periods, together=False)
            runs.append([learnt.error, plain.error, learnt.gain, plain.gain])
        means = np.mean(runs, axis=0)
        rows.append([name, f"{means[0]:.4f}", f"{means[1]:.4f}", f"{means[2]:+.2f}", f"{means[3]:+.2f}"])
    return table(["data set", "error with history", "without", "gain with history", "without"], rows)
