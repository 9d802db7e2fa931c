"""A regression of one class on covariates, against ppi-python on the same labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import labelshift_rs as ls
import numpy as np
import pandas as pd
from datasets import Data
from drift import split
from harness import Array, geometric_mean, table
from ppi_py import ppi_logistic_ci, ppi_ols_ci
from sampling import GRADES, judged_answers
from sklearn.linear_model import LogisticRegression

ROWS = 3000
LABELS = 200
RUNS = 400
MODELS = {"linear": ppi_ols_ci, "logistic": ppi_logistic_ci}


@dataclass
class Population:
    """Each row's covariates, its score for one class, and whether it is of that class."""

    name: str
    covariates: pd.DataFrame
    scores: Array
    y: Array

    @cached_property
    def x(self) -> Array:
        return np.column_stack([np.ones(len(self.y)), pd.get_dummies(self.covariates, drop_first=True, dtype=float)])

    def truth(self, model: str) -> Array:
        if model == "linear":
            return np.linalg.lstsq(self.x, self.y, rcond=None)[0]
        fit = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
        return np.ravel(fit.fit(self.x, self.y).coef_)

    def ours(self, rows: Array, model: str, labels: Array, **design: Any) -> Array:
        """The bounds of each coefficient."""
        scores = pd.DataFrame({"0": 1 - self.scores[rows], "1": self.scores[rows]})
        covariates = self.covariates.iloc[rows].reset_index(drop=True)
        found = ls.regress(scores, covariates, labels=labels, model=model, positive=1, **design)
        return np.array([found.lower, found.upper])


def populations(data: Data) -> Iterator[Population]:
    """The later periods of each drifting set, on the period and the first complete feature; and the judged systems."""
    assert data.folder is not None
    for path in sorted(data.folder.glob("drift/*.csv.gz")):
        frame = pd.read_csv(path)
        features = frame.drop(columns=["period", "label"])
        periods = split(pd.get_dummies(features).to_numpy(float), frame["label"].to_numpy(), frame["period"].to_numpy())
        rows, pool = np.concatenate(periods.batches), periods.scores.pool
        labels = periods.scores.pool_labels[rows]
        positive = 1 if pool.shape[1] == 2 else np.bincount(labels).argmax()
        numbers = features.iloc[rows].select_dtypes("number").dropna(axis=1)
        time = np.repeat(range(len(periods.batches)), [len(batch) for batch in periods.batches])
        covariates = pd.DataFrame({"time": time, "feature": numbers.loc[:, numbers.nunique() > 1].iloc[:, 0]})
        covariates = (covariates - covariates.mean()) / covariates.std()
        yield Population(path.name.removesuffix(".csv.gz"), covariates, pool[rows, positive], 1 * (labels == positive))
    yield judged(data)


def judged(data: Data) -> Population:
    answers = judged_answers(data)
    grades, passed = answers["verdict"].map(GRADES).to_numpy(), 1 * (answers["label"] == "pass").to_numpy()
    return Population("judged systems", answers[["system"]], grades, passed)


def coverage(bounds: Array, truth: Array) -> float:
    """Over the runs that gave numbers."""
    bounds = bounds[np.isfinite(bounds).all(axis=(1, 2))]
    return float(np.mean((bounds[:, 0] <= truth) & (truth <= bounds[:, 1])))


def width_ratio(bounds: Array, peer: Array) -> float:
    """Of each coefficient's median width. Where the peer gives no number, its run is left out."""
    widths = [np.nanmedian(runs[:, 1] - runs[:, 0], axis=0) for runs in (bounds, peer)]
    return geometric_mean(widths[0] / widths[1])


def plug_in(x: Array, scores: Array) -> Array:
    """Least squares on the scores, with its usual robust interval."""
    inverse = np.linalg.pinv(x)
    coefficients = inverse @ scores
    reach = 1.96 * np.sqrt(inverse**2 @ (scores - x @ coefficients) ** 2)
    return np.array([coefficients - reach, coefficients + reach])


def against_peer(population: Population, model: str) -> list[float]:
    """Our coverage, the peer's, our width over its, the share of runs refused, and the plug-in's coverage."""
    rng, runs = np.random.default_rng(0), []
    for _ in range(RUNS):
        rows = rng.integers(len(population.y), size=ROWS)
        x, scores, y = population.x[rows], population.scores[rows], population.y[rows]
        try:
            ours = population.ours(rows, model, np.where(np.arange(ROWS) < LABELS, y, np.nan))
        except ValueError:
            continue
        try:
            peer = MODELS[model](x[:LABELS], y[:LABELS], scores[:LABELS], x[LABELS:], scores[LABELS:], alpha=0.05)
        except np.linalg.LinAlgError:
            peer = np.full_like(ours, np.nan)
        runs.append([ours, peer, plug_in(x, scores)])
    ours, peer, plain = np.swapaxes(np.array(runs), 0, 1)
    truth = population.truth(model)
    refused = 1 - len(runs) / RUNS
    return [coverage(ours, truth), coverage(peer, truth), width_ratio(ours, peer), refused, coverage(plain, truth)]


def regression(data: Data) -> str:
    if data.folder is None:
        return "This needs the public data."
    found = {one.name: [against_peer(one, model) for model in MODELS] for one in populations(data)}
    figures = np.array(list(found.values()))
    means = figures.mean(axis=0)
    means[:, 2] = [geometric_mean(ratios) for ratios in figures[:, :, 2].T]
    rows = []
    for name, (linear, logistic) in [*found.items(), ("mean", list(means))]:
        cells = [[f"{ours:.1%}", f"{peer:.1%}", f"{ratio:.2f}"] for ours, peer, ratio, *_ in (linear, logistic)]
        rows.append([name, f"{linear[4]:.0%}", *cells[0], *cells[1], f"{linear[3]:.0%}, {logistic[3]:.0%}"])
    peer = ["ppi-python", "our width over its"]
    return table(["data set", "least squares on the scores", "linear", *peer, "logistic", *peer, "refused"], rows)


def designs(data: Data) -> str:
    """The judged systems, whose judge favours one of them, under other ways of drawing rows and labels."""
    if data.folder is None:
        return "This needs the public data."
    population, rng = judged(data), np.random.default_rng(0)
    members = np.array(list(judged_answers(data).groupby("question").indices.values()))
    # Rows that the judge passes are drawn a third as often, and weighted for that.
    weights = np.where(population.scores > 0.5, 3.0, 1.0)

    def first(rows: Array, labels: int) -> Array:
        return np.where(np.arange(len(rows)) < labels, population.y[rows], np.nan)

    def picked(model: str) -> Array:
        rows = rng.integers(len(population.y), size=ROWS)
        scores = pd.DataFrame({"0": 1 - population.scores[rows], "1": population.scores[rows]})
        picks = ls.pick(scores, LABELS, seed=int(rng.integers(2**32)))
        return population.ours(rows, model, population.y[rows][picks.rows], picked=picks)

    def weighted(model: str) -> Array:
        rows = rng.choice(len(weights), ROWS, p=(1 / weights) / (1 / weights).sum())
        return population.ours(rows, model, first(rows, LABELS), weight=weights[rows])

    def clustered(labelled: int) -> Callable[[str], Array]:
        def run(model: str) -> Array:
            drawn = members[rng.integers(len(members), size=ROWS // members.shape[1])]
            rows, questions = drawn.ravel(), np.repeat(range(len(drawn)), drawn.shape[1])
            return population.ours(rows, model, first(rows, labelled * drawn.shape[1]), cluster=questions)

        return run

    def summary(run: Callable[[str], Array], model: str) -> str:
        runs = []
        for _ in range(RUNS):
            try:
                runs.append(run(model))
            except ValueError:
                continue
        refused = f", {1 - len(runs) / RUNS:.1%} refused" if len(runs) < RUNS else ""
        return f"{coverage(np.array(runs), population.truth(model)):.1%}{refused}"

    ways = {
        f"{LABELS} picked rows": picked,
        f"sampling weights, and {LABELS} labels": weighted,
        "clusters, of which 40 have labels": clustered(40),
        "clusters, of which 12 have labels": clustered(12),
    }
    return table(
        ["design", *MODELS], [[name, *(summary(run, model) for model in MODELS)] for name, run in ways.items()]
    )
