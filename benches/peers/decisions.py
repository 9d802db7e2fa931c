"""Costs, performance without labels against NannyML's CBPE, and prediction sets against MAPIE."""

import os
from collections.abc import Iterator

import labelshift_rs as ls
import nannyml
import numpy as np
import pandas as pd
from datasets import Data
from harness import Array, geometric_mean, table
from labels import Case, at_prior, drifting
from mapie.classification import SplitConformalClassifier

BATCHES = 15
ROWS = 500
COST = 20
LEVEL = 0.9

# NannyML would report each call to its makers.
os.environ.update(NML_DISABLE_USAGE_LOGGING="1", NML_DISABLE_USER_ANALYTICS="1")


def splits(data: Data, name: str) -> Iterator[Case]:
    """On a small set the split is most of the noise, so it has more."""
    is_small = name not in data.posterior_names() and len(data.table(name)[1]) < 2500
    for seed in range(20 if is_small else 2):
        scores, rng = data.scores(name, seed), np.random.default_rng(seed)
        priors = rng.dirichlet([1.0] * scores.pool.shape[1], BATCHES // (3 if is_small else 1))
        yield Case(name, scores, [at_prior(scores.pool_labels, prior, ROWS, rng) for prior in priors])


def names(data: Data) -> list[str]:
    return data.table_names() + data.posterior_names()


def batches(case: Case) -> Iterator[tuple[Array, Array]]:
    return ((case.scores.pool[rows], case.scores.pool_labels[rows]) for rows in case.batches)


def costs(data: Data) -> str:
    """Each batch has another class that costs 20."""
    results = {}
    for name in names(data):
        runs = []
        for case in splits(data, name):
            quantifier = case.quantifier()
            for index, (p, y) in enumerate(batches(case)):
                dear = index % p.shape[1]
                misses = np.where(np.arange(p.shape[1]) == dear, COST, 1)
                found = quantifier.estimate(p, cost={dear: COST}, point_only=True)
                decisions = quantifier.decide(p, found).decision, (p * misses).argmax(axis=1)
                runs.append([np.mean(misses[y] * (decision != y)) for decision in decisions])
        ours, plain = np.mean(runs, axis=0)
        results[name] = ours / plain
    ratios = np.array(list(results.values()))
    ranked = sorted(results, key=results.__getitem__)
    best, worst = (f"{results[name]:.2f} ({name})" for name in (ranked[0], ranked[-1]))
    row = [
        len(ratios),
        f"{ratios.mean():.2f}",
        f"{geometric_mean(ratios):.2f}",
        f"{np.median(ratios):.2f}",
        best,
        worst,
    ]
    return table(["data sets", "mean", "geometric mean", "median", "best", "worst"], [row])


def cbpe(case: Case) -> Array:
    """Its estimate of each batch's accuracy."""

    def frame(p: Array) -> pd.DataFrame:
        return pd.DataFrame(p).add_prefix("p").assign(predicted=p.argmax(axis=1))

    n_classes, labels = case.scores.pool.shape[1], case.scores.holdout_labels
    # It refuses a class with one row, so such a row is given twice.
    rows = np.concatenate([np.arange(len(labels)), np.flatnonzero(np.bincount(labels)[labels] == 1)])
    estimator = nannyml.CBPE(
        metrics=["accuracy"],
        y_pred="predicted",
        y_pred_proba="p1" if n_classes == 2 else {k: f"p{k}" for k in range(n_classes)},
        y_true="label",
        problem_type="classification_binary" if n_classes == 2 else "classification_multiclass",
        chunk_number=1,
    ).fit(frame(case.scores.holdout[rows]).assign(label=labels[rows]))
    results = (estimator.estimate(frame(p)).filter(period="analysis").to_df() for p, _ in batches(case))
    return np.array([result["accuracy", "value"].iloc[0] for result in results])


def accuracy_errors(case: Case, with_history: bool = False) -> Array:
    """Means over batches: three errors before the correction and ours after it, coverages, and a width."""
    quantifier, holdout = case.quantifier(with_history), case.scores.holdout
    bias = np.mean(holdout.max(axis=1) - (holdout.argmax(axis=1) == case.scores.holdout_labels))
    runs = []
    for (p, y), peer in zip(batches(case), cbpe(case), strict=True):
        found = quantifier.estimate(p)
        expected, after = found.performance, quantifier.rescale(p, found).argmax(axis=1)
        assert expected is not None
        truths = [np.mean(p.argmax(axis=1) == y), np.mean(after == y)]
        errors = np.array([expected.accuracy_before.value, p.max(axis=1).mean() - bias, peer]) - truths[0]
        right, true, said = (np.bincount(rows, minlength=p.shape[1]) for rows in (y[after == y], y, after))
        by_class = [
            (expected.precision_after, right, said),
            (expected.recall_after, right, true),
            (expected.f1_after, 2 * right, true + said),
        ]
        runs.append(
            [
                *np.abs([*errors, expected.accuracy_after.value - truths[1]]),
                covers(expected.accuracy_before, truths[0]),
                covers(expected.accuracy_after, truths[1]),
                np.mean([covers(rate, hits / rows.clip(1))[rows > 0].mean() for rate, hits, rows in by_class]),
                expected.accuracy_before.upper - expected.accuracy_before.lower,
            ]
        )
    return np.mean(runs, axis=0)  # type: ignore[no-any-return]


def covers(rate: ls.Rate, truth: Array) -> Array:
    return np.asarray((rate.lower - 1e-9 <= truth) & (truth <= rate.upper + 1e-9))


def performance(data: Data) -> str:
    cases = list(drifting(data))
    kinds = {
        "resampled": [np.mean([accuracy_errors(case) for case in splits(data, name)], axis=0) for name in names(data)],
        "natural drift, with history": [accuracy_errors(case, with_history=True) for case in cases],
        "natural drift, without": [accuracy_errors(case) for case in cases],
    }
    rows = []
    for title, results in kinds.items():
        if results:
            ours, baseline, peer, _, *coverages, width = np.array(results).T
            ratios = [
                f"{geometric_mean(errors / baseline):.2f} ({max(errors / baseline):.2f})" for errors in (ours, peer)
            ]
            covered = [f"{shares.mean():.1%} ({shares.min():.0%})" for shares in coverages]
            rows.append([title, *ratios, f"{sum(ours < peer)} of {len(ours)}", *covered, f"{np.median(width):.2f}"])
    coverage = ["coverage, before", "after", "by class"]
    return table(["batches", "our error", "CBPE's", "we beat CBPE on", *coverage, "width"], rows)


class Passthrough:
    """A fitted classifier whose features are its probabilities."""

    def __init__(self, n_classes: int) -> None:
        self.classes_ = np.arange(n_classes)
        self.fitted_ = True

    def fit(self, *_: Array) -> "Passthrough":
        return self

    def predict_proba(self, p: Array) -> Array:
        return p

    def predict(self, p: Array) -> Array:
        return np.asarray(p.argmax(axis=1))


def sets(data: Data) -> str:
    rows, columns = [], []
    for name in names(data):
        runs = []
        for case in splits(data, name):
            quantifier, classifier = case.quantifier(), Passthrough(case.scores.pool.shape[1])
            peer = SplitConformalClassifier(classifier, confidence_level=LEVEL, conformity_score="lac", prefit=True)
            peer.conformalize(case.scores.holdout, case.scores.holdout_labels)
            for p, y in batches(case):
                estimates = [quantifier.estimate(p, sets=LEVEL, per_class=each) for each in (False, True)]
                found = [
                    *(np.asarray(quantifier.decide(p, estimate).set) for estimate in estimates),
                    peer.predict_set(p)[1][:, :, 0],
                ]
                runs.append([[members[np.arange(len(y)), y].mean(), members.sum(axis=1).mean()] for members in found])
        columns.append(np.mean(runs, axis=0))
        rows.append([name, *(f"{covered:.1%}, {size:.2f}" for covered, size in columns[-1])])
    rows.append(["**mean**", *(f"{covered:.1%}, {size:.2f}" for covered, size in np.mean(columns, axis=0))])
    return table(["data set", "weighted", "per class", "MAPIE"], rows)
