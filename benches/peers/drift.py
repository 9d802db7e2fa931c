"""Data that drifts by itself: train on the early periods, and estimate each later one."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from datasets import Data, Scores
from harness import Array, geometric_mean, labelshift, table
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


def auto(data: Periods, with_history: bool) -> list[float]:
    """The command's error, coverage and width, and the accuracy and log loss of its corrected rows."""
    sizes = [len(rows) for rows in data.batches]
    holdout = pd.DataFrame(data.scores.holdout).add_prefix("c")
    holdout["label"] = holdout.columns[data.scores.holdout_labels]
    target = pd.DataFrame(np.concatenate(data.before())).add_prefix("c")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("holdout.csv", "target.csv", "out.csv")]
        (holdout.assign(period=data.of_holdout) if with_history else holdout).to_csv(paths[0], index=False)
        target.assign(batch=np.repeat(range(len(sizes)), sizes)).to_csv(paths[1], index=False)
        flags = ["--by", "batch", "--json", "--out", paths[2], *(["--holdout-by", "period"] if with_history else [])]
        output = labelshift("estimate", "--holdout", paths[0], "--target", paths[1], *flags)[2]
        corrected = pd.read_csv(paths[2])[target.columns].to_numpy()
    reports = [json.loads(line) for line in output.splitlines()]
    lower, upper = (np.array([report["interval"][end] for report in reports]) for end in ("lower", "upper"))
    return [
        data.error([report["target_prior"] for report in reports]),
        float(np.mean((lower <= data.truth()) & (data.truth() <= upper))),
        float(np.mean(upper - lower)),
        *data.quality(np.split(corrected, np.cumsum(sizes)[:-1])),
    ]


def drift(data: Data) -> str:
    if data.folder is None:
        return "This needs the folder of public data."
    errors, trust = {}, {}
    for name, periods in drifting_sets(data.folder):
        learnt, plain = auto(periods, with_history=True), auto(periods, with_history=False)
        source_prior = np.bincount(periods.scores.holdout_labels) / len(periods.scores.holdout_labels)
        found = [learnt[0], plain[0], periods.error(source_prior)]
        for method in PEERS:
            fitted = quapy(method, periods.scores)
            found.append(periods.error([fitted.predict(rows) for rows in periods.before()]))
        errors[name] = np.array(found) / periods.error([rows.mean(axis=0) for rows in periods.before()])
        accuracy, loss = periods.quality(periods.before())
        trust[name] = np.array([*learnt[1:3], *plain[1:3], accuracy, learnt[3], plain[3], loss, learnt[4], plain[4]])
    errors["**mean**"] = np.array([geometric_mean(column) for column in zip(*errors.values(), strict=True)])
    trust["**mean**"] = np.mean(list(trust.values()), axis=0)

    error_rows = [[name, *(f"{ratio:.2f}" for ratio in row)] for name, row in errors.items()]
    trust_rows = [
        [name, f"{row[0]:.0%} ({row[1]:.2f})", f"{row[2]:.0%} ({row[3]:.2f})", *(f"{value:.3f}" for value in row[4:])]
        for name, row in trust.items()
    ]
    both = ["with history", "without"]
    first = table(["data set", "`auto` with history", "`auto` without", "source prior", *PEERS.values()], error_rows)
    header = ["data set", "coverage with history", "without", "accuracy before", *both, "log loss before", *both]
    return first + "\n\n" + table(header, trust_rows)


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
            learnt, plain = auto(periods, with_history=True), auto(periods, with_history=False)
            before = periods.quality(periods.before())[0]
            runs.append([learnt[0], plain[0], 100 * (learnt[3] - before), 100 * (plain[3] - before)])
        means = np.mean(runs, axis=0)
        rows.append([name, f"{means[0]:.4f}", f"{means[1]:.4f}", f"{means[2]:+.2f}", f"{means[3]:+.2f}"])
    return table(["data set", "error with history", "without", "gain with history", "without"], rows)
