"""A few target labels against PPI++, picking the rows to label, comparing groups, and judges."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import labelshift_rs as ls
import numpy as np
from accuracy import ASSUMING
from datasets import Data, Scores
from drift import drifting_sets
from harness import Array, geometric_mean, table
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

LABELS = 60
DRAWS = 100
RESAMPLED = ["academic-success", "dry-bean", "spambase", "wine-quality", "20news", "cifar10", "imdb", "mnist"]
BINARY = ["imdb", "spambase", "mammographic", "ionosphere"]
# Short periods are joined until they have this many rows, so that most rows stay unlabelled.
FEWEST_ROWS = 300


@dataclass
class Case:
    """A data set, with the rows of the pool in each batch."""

    name: str
    scores: Scores
    batches: list[Array]
    periods: Array | None = None

    def quantifier(self, with_history: bool = False) -> ls.Quantifier:
        periods = self.periods if with_history else None
        return ls.Quantifier(self.scores.holdout, self.scores.holdout_labels, holdout_by=periods)

    def draws(self) -> Iterator[tuple[Array, Array, Array]]:
        """Each batch's scores, labels and true shares."""
        # Two classes give one error a draw, and more classes give several.
        for draw in range(max(DRAWS * (4 if self.scores.pool.shape[1] == 2 else 1), len(self.batches))):
            rows = self.batches[draw % len(self.batches)]
            y = self.scores.pool_labels[rows]
            yield self.scores.pool[rows], y, np.bincount(y, minlength=self.scores.pool.shape[1]) / len(y)


def at_prior(labels: Array, prior: Any, rows: int, rng: np.random.Generator) -> Array:
    """Independent draws from a pool, at a prior."""
    chances = (np.asarray(prior) / np.bincount(labels))[labels]
    return rng.choice(len(labels), rows, p=chances / chances.sum())


def resampled(data: Data, rows: int) -> Iterator[Case]:
    for name in data.tables_among(*RESAMPLED):
        scores, rng = data.scores(name), np.random.default_rng(0)
        priors = rng.dirichlet([1.0] * scores.pool.shape[1], DRAWS)
        yield Case(name, scores, [at_prior(scores.pool_labels, prior, rows, rng) for prior in priors])


def drifting(data: Data) -> Iterator[Case]:
    for name, periods in drifting_sets(data.folder) if data.folder else []:
        batches = [periods.batches[0]]
        for rows in periods.batches[1:]:
            batches.append(rows if len(batches[-1]) >= FEWEST_ROWS else np.concatenate([batches.pop(), rows]))
        yield Case(name, periods.scores, [rows for rows in batches if len(rows) >= FEWEST_ROWS], periods.of_holdout)


def judged(found: ls.Estimate, truth: Array) -> list[float]:
    """The error, the coverage and the width."""
    assert found.interval is not None
    return scored(found.target_prior, found.interval.lower, found.interval.upper, truth)


def scored(estimate: Array, lower: Array, upper: Array, truth: Array) -> list[float]:
    is_covered = (lower - 1e-12 <= truth) & (truth <= upper + 1e-12)
    return [float(np.abs(estimate - truth).mean()), float(is_covered.mean()), float(np.mean(upper - lower))]


def some(y: Array, rows: Array) -> Array:
    """The labels of these rows alone."""
    known = np.full(len(y), None)
    known[rows] = y[rows]
    return known


def ppi(p: Array, y: Array, rows: Array, truth: Array) -> list[float]:
    """Its estimate and bounds are cut to [0, 1], which only helps it."""
    arrays = np.eye(p.shape[1])[y[rows]], p[rows], np.delete(p, rows, axis=0)
    estimate = ppi_mean_pointestimate(*arrays).clip(0)
    lower, upper = (bound.clip(0, 1) for bound in ppi_mean_ci(*arrays, alpha=0.05))
    return scored(estimate / estimate.sum(), lower, upper, truth)


def against_ppi(case: Case) -> list[float]:
    quantifier, learnt, rng = case.quantifier(), case.quantifier(with_history=True), np.random.default_rng(1)
    runs = []
    for p, y, truth in case.draws():
        rows = rng.choice(len(y), LABELS, replace=False)
        known = some(y, rows)
        ours = judged(quantifier.estimate(p, labels=known, use_labels=True), truth)
        runs.append(
            [
                ppi(p, y, rows, truth),
                ours,
                ours if case.periods is None else judged(learnt.estimate(p, labels=known, use_labels=True), truth),
                judged(quantifier.estimate(p), truth),
                judged(ls.estimate(target=p, target_labels=known, use_labels=True, classes=range(p.shape[1])), truth),
                scored(np.bincount(y[rows], minlength=len(truth)) / LABELS, truth, truth, truth),
            ]
        )
    errors, coverages, widths = np.mean(runs, axis=0).T
    return [*(errors[1:] / errors[0]), coverages[1], coverages[0], widths[1] / widths[0]]


def labels(data: Data) -> str:
    rows = []
    for title, cases in [
        ("resampled, 500 rows", resampled(data, 500)),
        ("resampled, 2,000 rows", resampled(data, 2000)),
        ("natural drift", drifting(data)),
    ]:
        results = np.array([against_ppi(case) for case in cases]).T
        if results.size:
            errors = [f"{geometric_mean(ratios):.2f} ({ratios.max():.2f})" for ratios in results[:5]]
            coverages = [f"{shares.mean():.1%} ({shares.min():.1%})" for shares in results[5:7]]
            rows.append([title, *errors, *coverages, f"{geometric_mean(results[7]):.2f}"])
    methods = ["holdout and labels", "with history", "holdout alone", "no holdout", "the labels' mean"]
    return table(["batches", *methods, "our coverage", "PPI++'s", "width"], rows)


def against_random(case: Case, budget: int) -> list[float]:
    quantifier, rng = case.quantifier(), np.random.default_rng(1)
    runs, promised = [], []
    for seed, (p, y, truth) in enumerate(case.draws()):
        picked = quantifier.pick(p, budget, seed=seed)
        known = some(y, rng.choice(len(y), budget, replace=False))
        chosen = quantifier.estimate(p, labels=y[picked.rows], picked=picked)
        runs.append([judged(chosen, truth), judged(quantifier.estimate(p, labels=known, use_labels=True), truth)])
        assert picked.expected_width is not None
        promised.append(picked.expected_width.mean())
    errors, coverages, widths = np.mean(runs, axis=0).T
    return [errors[0] / errors[1], widths[0] / widths[1], widths[0] / np.mean(promised), coverages[0]]


def rare(data: Data) -> Iterator[Case]:
    for name in data.tables_among("imdb", "spambase") if data.folder else []:
        scores, rng = data.scores(name), np.random.default_rng(0)
        yield Case(name, scores, [at_prior(scores.pool_labels, [0.998, 0.002], 10_000, rng) for _ in range(DRAWS)])


def pick(data: Data) -> str:
    rows = []
    for title, cases in [
        ("resampled, 2,000 rows", resampled(data, 2000)),
        ("natural drift", drifting(data)),
        ("a class at 0.2%, 10,000 rows", rare(data)),
    ]:
        results = np.array([against_random(case, 100) for case in cases]).T
        if results.size:
            ratios = [f"{geometric_mean(ratios):.2f} ({ratios.max():.2f})" for ratios in results[:3]]
            rows.append([title, *ratios, f"{results[3].mean():.1%} ({results[3].min():.1%})"])
    return table(["batches", "error / random", "width / random", "width / expected", "coverage"], rows)


def pool(data: Data, name: str) -> tuple[Array, Array]:
    if name in data.posterior_names():
        return data.posteriors(name)
    scores = data.scores(name)
    return scores.holdout, scores.holdout_labels


def compare(data: Data) -> str:
    """Two systems, whose rates are up to five points apart."""
    rows = []
    for name in BINARY if data.folder else ["breast-cancer"]:
        (p, y), row = pool(data, name), [name]
        for outputs in (p, np.array(["no", "yes"])[p.argmax(axis=1)]):
            rng, runs = np.random.default_rng(0), []
            for _ in range(4 * DRAWS):
                holdout = rng.choice(len(y), 300)
                rates = rng.uniform(0.2, 0.8) + np.array([0, rng.uniform(-0.05, 0.05)])
                target = np.concatenate([at_prior(y, [1 - rate, rate], 20_000, rng) for rate in rates])
                quantifier = ls.Quantifier(outputs[holdout], y[holdout], method=ASSUMING)
                first, second = quantifier.estimate(
                    outputs[target], by=np.repeat([0, 1], 20_000), compare=True
                ).values()
                assert first.interval is not None and second.difference is not None
                lower, upper = second.difference.lower[1], second.difference.upper[1]
                alone = first.interval.upper[1] - first.interval.lower[1]
                runs.append([lower <= rates[1] - rates[0] <= upper, upper - lower, alone])
            covered, width, alone = np.mean(runs, axis=0)
            row += [f"{covered:.1%}", f"{width / alone:.2f}"]
        rows.append(row)
    return table(
        ["data set", "coverage, scores", "width / one group's", "coverage, verdicts", "width / one group's"], rows
    )


def judges(data: Data) -> str:
    """Verdicts are a real classifier's score, cut into two, three or five."""
    cuts = {"pass or fail": [0.5], "pass, fail or unsure": [0.2, 0.8], "five grades": [0.05, 0.3, 0.7, 0.95]}
    pools = [pool(data, name) for name in (BINARY if data.folder else ["breast-cancer"])]
    rows = []
    for title, edges in cuts.items():
        results = []
        for p, y in pools:
            said, hard = np.digitize(p[:, 1], edges).astype(str), np.eye(2)[p.argmax(axis=1)]
            said, rng, runs = np.char.add("grade ", said), np.random.default_rng(0), []
            for rate in rng.uniform(size=4 * DRAWS):
                truth = np.array([1 - rate, rate])
                holdout, target = rng.choice(len(y), 300), at_prior(y, truth, 2000, rng)
                runs.append(
                    [
                        judged(ls.estimate(said[holdout], y[holdout], said[target]), truth),
                        judged(ls.estimate(hard[holdout], y[holdout], hard[target], method="acc"), truth),
                        scored(hard[target].mean(axis=0), truth, truth, truth),
                        judged(ls.estimate(said[holdout], y[holdout], said[target], method=ASSUMING), truth),
                    ]
                )
            errors, coverages, _ = np.mean(runs, axis=0).T
            results.append([errors[3] / errors[1], errors[0] / errors[1], errors[0] / errors[2], coverages[0]])
        *all_ratios, covered = np.array(results).T
        ratios = [f"{geometric_mean(ratios):.2f} ({ratios.max():.2f})" for ratios in all_ratios]
        rows.append([title, *ratios, f"{covered.mean():.1%} ({covered.min():.1%})"])
    header = ["assuming label shift / `acc`", "default / `acc`", "default / the share of passes", "its coverage"]
    return table(["the judge says", *header], rows)
