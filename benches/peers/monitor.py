"""The monitor: tracking, late labels, alarms, and a year of rows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import labelshift_rs as ls
import numpy as np
import pandas as pd
import pyarrow.csv
from datasets import Data, Scores
from decisions import cbpe
from drift import drifting_sets
from harness import Array, duration, geometric_mean, labelshift, table
from labels import at_prior
from labels import drifting as drifting_cases
from scipy.special import softmax

SETS = ["imdb", "spambase", "academic-success", "waveform", "dry-bean", "cifar10"]
PERIODS = 120
WINDOWS = [1, 2, 3, 5, 8, 12, 20, 40, PERIODS]


def course(kind: str, n_classes: int, rng: np.random.Generator) -> Array:
    """Each period's mix, which goes between mixes that are drawn uniformly."""
    ends, t = rng.dirichlet([1.0] * n_classes, 4), np.arange(PERIODS)
    if kind == "jumps":
        return np.asarray(ends[np.searchsorted(np.sort(rng.choice(PERIODS, 3, replace=False)), t, side="right")])
    way = {"still": 0 * t, "ramps": t / PERIODS, "cycles": 0.5 - 0.5 * np.cos(2 * np.pi * t / 40)}[kind]
    return np.asarray(ends[0] + way[:, None] * (ends[1] - ends[0]))


def pooled(quantifier: ls.Quantifier, batches: list[Array], window: int) -> Array:
    """The quantifier's estimate from the rows of the latest periods."""
    rows = (np.concatenate(batches[max(0, t + 1 - window) : t + 1]) for t in range(len(batches)))
    return np.array([quantifier.estimate(latest, point_only=True).target_prior for latest in rows])


def flh_ftl(scores: Scores, batches: list[Array]) -> Array:
    """Baby et al. 2023: a running mean from each start, weighted by its losses on the BBSE estimates."""
    n_classes = scores.pool.shape[1]
    means = np.array([scores.holdout[scores.holdout_labels == k].mean(axis=0) for k in range(n_classes)])
    readings = np.linalg.solve(means.T, np.array([rows.mean(axis=0) for rows in batches]).T).T
    weights, estimates = np.ones(1), []
    for t in range(len(readings)):
        experts = np.cumsum(readings[t::-1], axis=0)[::-1] / np.arange(t + 1, 0, -1)[:, None]
        estimates.append((weights @ experts).clip(0))
        if t + 1 < len(readings):
            # The rate is that of a Gaussian likelihood, which does far better here than the paper's bound.
            losses = np.sum((readings[t + 1] - experts) ** 2, axis=1) * len(batches[t]) * 2
            weights = weights * np.exp(losses.min() - losses)
            weights = np.append(weights / weights.sum() * (1 - 1 / (t + 2)), 1 / (t + 2))
    return np.asarray(np.array(estimates) / np.sum(estimates, axis=1, keepdims=True))


def tracked(quantifier: ls.Quantifier, batches: list[Array], labels: Array | None = None) -> list[ls.Period]:
    times = np.repeat(range(len(batches)), [len(rows) for rows in batches])
    return ls.Monitor(quantifier, use_labels=labels is not None).update(np.concatenate(batches), times, labels=labels)


def judged(periods: list[ls.Period], truth: Array) -> list[float]:
    """The error and the coverage."""
    intervals = [period.estimate.interval for period in periods]
    lower, upper = (np.array([getattr(interval, end) for interval in intervals]) for end in ("lower", "upper"))
    error = np.abs([period.estimate.target_prior for period in periods] - truth).mean()
    return [float(error), float(np.mean((lower <= truth) & (truth <= upper)))]


def streams(data: Data, kind: str, rows: int, count: int) -> Iterator[Array]:
    """For each set: our error and coverage, the error of FLH-FTL, and that of each window."""
    for name in data.tables_among(*SETS):
        scores, rng, runs = data.scores(name), np.random.default_rng(0), []
        quantifier = ls.Quantifier(scores.holdout, scores.holdout_labels)
        # The rows are calibrated once, so that the windows need not do it again and again.
        flat = quantifier.estimate(scores.holdout, point_only=True)
        calibrated = ls.Quantifier(quantifier.rescale(scores.holdout, flat), scores.holdout_labels, method="em")
        for _ in range(count):
            truth = course(kind, scores.pool.shape[1], rng)[:: 1 if rows < 100 else 4]
            batches = [scores.pool[at_prior(scores.pool_labels, mix, rows, rng)] for mix in truth]
            ready = [quantifier.rescale(batch, flat) for batch in batches]
            others = [flh_ftl(scores, batches), pooled(quantifier, batches, 1)]
            others += [pooled(calibrated, ready, window) for window in (WINDOWS if rows < 100 else [1])]
            runs.append(
                [*judged(tracked(quantifier, batches), truth), *(np.abs(other - truth).mean() for other in others)]
            )
        yield np.mean(runs, axis=0)


def tracking(data: Data) -> str:
    kinds = ["still", "ramps", "cycles", "jumps"]
    small = np.array([list(streams(data, kind, 30, 4)) for kind in kinds])
    cases = {**dict(zip(kinds, small, strict=True)), "**all four**": small.mean(axis=0)}
    cases["cycles, 5,000 rows a period"] = np.array(list(streams(data, "cycles", 5000, 1)))
    rows = []
    for title, results in cases.items():
        ours, covered, peer, alone = results.T[:4]
        rivals = [alone, results[:, 3:].min(axis=1), peer]
        ratios = [f"{geometric_mean(ours / rival):.2f} ({max(ours / rival):.2f})" for rival in rivals]
        rows.append([title, *ratios, f"{covered.mean():.1%} ({covered.min():.1%})"])
    return table(["the mix", "error / each period alone", "/ the best window", "/ FLH-FTL", "coverage"], rows)


def late_labels(data: Data) -> str:
    if data.folder is None:
        return "This needs the folder of public data."
    results = {}
    for name, drifting in drifting_sets(data.folder):
        scores, batches, truth = drifting.scores, drifting.before(), drifting.truth()
        labels = scores.pool_labels[np.concatenate(drifting.batches)]
        learnt, plain = (
            ls.Quantifier(scores.holdout, scores.holdout_labels, holdout_by=by) for by in (drifting.of_holdout, None)
        )
        runs = [
            judged(tracked(fit, batches, known), truth)
            for fit, known in [(learnt, labels), (plain, labels), (learnt, None)]
        ]
        last = np.bincount(
            scores.holdout_labels[drifting.of_holdout == drifting.of_holdout.max()], minlength=truth.shape[1]
        )
        errors = [*(error for error, _ in runs), drifting.error(np.vstack([last / last.sum(), truth[:-1]]))]
        results[name] = [*(np.array(errors) / drifting.error([rows.mean(axis=0) for rows in batches])), runs[0][1]]
    columns = np.array(list(results.values())).T
    results["**mean**"] = [*map(geometric_mean, columns[:-1]), columns[-1].mean()]
    rows = [[name, *(f"{ratio:.2f}" for ratio in row[:-1]), f"{row[-1]:.0%}"] for name, row in results.items()]
    return table(["data set", "labels and history", "labels", "history", "the last period's shares", "coverage"], rows)


def deployed(data: Data) -> str:
    """The error of the classifier's estimated accuracy in each period, in points, with no history and no labels."""
    results = {}
    for case in drifting_cases(data):
        quantifier = case.quantifier()
        periods = [(case.scores.pool[rows], case.scores.pool_labels[rows]) for rows in case.batches]
        truth = np.array([np.mean(p.argmax(axis=1) == y) for p, y in periods])
        reports = [period.estimate for period in tracked(quantifier, [p for p, _ in periods])]
        reports += [quantifier.estimate(p) for p, _ in periods]
        rates = [report.performance.accuracy_before for report in reports if report.performance]
        values, lower, upper = np.array([[rate.value, rate.lower, rate.upper] for rate in rates]).T.reshape(3, 2, -1)
        own = np.mean(case.scores.holdout.argmax(axis=1) == case.scores.holdout_labels)
        errors = [100 * np.abs(found - truth).mean() for found in (*values, cbpe(case), own)]
        results[case.name] = [*errors, np.mean((lower[0] <= truth) & (truth <= upper[0]))]
    if not results:
        return "This needs the folder of public data."
    columns = np.array(list(results.values())).T
    results["**mean**"] = list(columns.mean(axis=1))
    results["**geometric mean**"] = [*map(geometric_mean, columns[:-1]), columns[-1].mean()]
    rows = [[name, *(f"{error:.2f}" for error in row[:-1]), f"{row[-1]:.0%}"] for name, row in results.items()]
    return table(["data set", "`monitor`", "`estimate`", "CBPE", "the holdout's accuracy", "coverage"], rows)


def gaussian(labels: Array, n_classes: int, separation: float, rng: np.random.Generator) -> Array:
    x = rng.normal(size=(len(labels), n_classes)) + separation * np.eye(n_classes)[labels]
    return np.asarray(softmax(separation * x, axis=1))


def alarms(_: Data) -> str:
    """Each classifier is 75% accurate."""
    rows = []
    for n_classes, separation in [(2, 0.954), (3, 1.434), (10, 2.26)]:
        rng, runs = np.random.default_rng(0), []
        mixes = [np.array([*[(1 - share) / (n_classes - 1)] * (n_classes - 1), share]) for share in (1 / 3, 0.6)]
        for _run in range(400):
            holdout = rng.choice(n_classes, 2000)
            quantifier = ls.Quantifier(gaussian(holdout, n_classes, separation, rng), holdout)
            quiet, jumped = (
                tracked(
                    quantifier,
                    [
                        gaussian(rng.choice(n_classes, 100, p=mixes[t >= start]), n_classes, separation, rng)
                        for t in range(100)
                    ],
                )
                for start in (100, 50)
            )
            raised = [(t, alarm) for t, period in enumerate(jumped) for alarm in period.alarms if t >= 50]
            delay = raised[0][0] - 50 if raised else 50
            is_dated = bool(raised) and abs(int(raised[0][1].start) - 50) <= 1
            is_noisy, first = any(period.alarms for period in quiet), jumped[50].estimate.interval
            is_covered = first is not None and first.lower[-1] <= 0.6 <= first.upper[-1]
            runs.append([is_noisy, delay <= 1, delay <= 2, len(raised) == 1, is_dated, is_covered])
        rows.append([n_classes, *(f"{share:.1%}" for share in np.mean(runs, axis=0))])
    header = [
        "classes",
        "quiet streams with any alarm",
        "jump caught on two periods",
        "on three",
        "just one alarm",
        "start within one",
        "coverage in the jump's own period",
    ]
    return table(header, rows)


def cycles(_: Data) -> str:
    """A share of 0.2 on weekdays and 0.3 at weekends, which rises by 0.1 on a day of the thirteenth week."""
    rows = []
    for size in (300, 1000, 5000):
        rng, runs = np.random.default_rng(0), []
        for _run in range(100):
            holdout, start, days = (rng.random(3000) < 0.25).astype(int), 84 + rng.integers(7), np.arange(112)
            quantifier = ls.Quantifier(gaussian(holdout, 2, 2.0, rng), holdout)
            shares = 0.2 + 0.1 * (days % 7 >= 5) + 0.1 * (days >= start)
            periods = tracked(quantifier, [gaussian((rng.random(size) < share) * 1, 2, 2.0, rng) for share in shares])
            raised = np.array([len(period.alarms) for period in periods])
            runs.append([raised[:21].sum(), raised[21:start].sum(), raised[start : start + 2].any()])
        early, late, caught = np.array(runs).T
        rows.append([f"{size:,}", f"{early.mean():.1f}", f"{late.mean():.2f} ({late.max()})", f"{caught.mean():.0%}"])
    return table(["rows a day", "alarms in three weeks", "in the next nine", "rise caught in two days"], rows)


def speed(_: Data) -> str:
    """Ten million rows of ten classes, in random order of time."""
    rng, names, rows = np.random.default_rng(0), [f"c{k}" for k in range(10)], []
    labels = rng.choice(10, 1_010_000)
    scores = pd.DataFrame(gaussian(labels, 10, 2.5, rng).round(6), columns=names)
    with tempfile.TemporaryDirectory() as folder:
        holdout, target, state, page = (Path(folder, name) for name in ("holdout.csv", "log.csv", "state", "page.html"))
        scores[:10_000].assign(label=np.array(names)[labels[:10_000]]).to_csv(holdout, index=False)
        for periods, millions in [(365, 1), (365, 10), (3650, 10)]:
            days = np.datetime64("2020-01-01") + rng.integers(periods, size=1_000_000).astype("timedelta64[D]")
            million = pyarrow.table(scores[10_000:].reset_index(drop=True)).append_column("day", pyarrow.array(days))
            pyarrow.csv.write_csv(pyarrow.concat_tables([million] * millions), target)
            state.unlink(missing_ok=True)
            flags = ["--time", "day", "--state", state, "--report", page]
            elapsed, peak, _output = labelshift("monitor", "--holdout", holdout, "--target", target, *flags)
            rows.append(
                [
                    f"{periods:,}",
                    f"{millions} million",
                    duration(elapsed),
                    f"{peak:.0f} MB",
                    f"{state.stat().st_size / 1e6:.1f} MB",
                ]
            )
    return table(["periods", "rows", "time", "peak memory", "state"], rows)
