"""The default method as users run it: the whole command, on large files."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import Data, Scores
from harness import Array, duration, labelshift, on_best_threads, table
from rivals import quapy
from scipy.special import softmax

HOLDOUT_ROWS = 10_000


def draw(rng: np.random.Generator, prior: Array, rows: int, spreads: Array | None = None) -> tuple[Array, Array]:
    """A softmax of noisy logits. With a spread for each class, no scaling calibrates it."""
    labels = rng.choice(len(prior), size=rows, p=prior)
    logits = rng.normal(size=(rows, len(prior))) * (1 if spreads is None else spreads[labels, None])
    logits[np.arange(rows), labels] += 1 + np.log10(len(prior))
    return softmax(2 * logits, axis=1), labels


def scores(n_classes: int, rows: int, is_uneven: bool = False) -> Scores:
    rng = np.random.default_rng(0)
    spreads = np.geomspace(0.5, 2, n_classes) if is_uneven else None
    holdout = draw(rng, np.full(n_classes, 1 / n_classes), HOLDOUT_ROWS, spreads)
    return Scores(*holdout, *draw(rng, rng.dirichlet(np.ones(n_classes)), rows, spreads))


def command(folder: str, given: Scores) -> list[object]:
    """Saves the arrays, and gives the arguments that estimate from them."""
    arguments: list[object] = ["estimate", "--json"]
    for flag, array in [("holdout", given.holdout), ("holdout-labels", given.holdout_labels), ("target", given.pool)]:
        np.save(Path(folder, flag), array)
        arguments += [f"--{flag}", Path(folder, f"{flag}.npy")]
    return arguments


def race(given: Scores, writes_rows: bool = False) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        arguments = command(folder, given) + (["--out", Path(folder, "out.npy")] if writes_rows else [])
        time, megabytes, _ = min(labelshift(*arguments) for _ in range(3))
    peer = on_best_threads(lambda: quapy("em-bcts", given).predict(given.pool))
    return [duration(peer), f"{duration(time)}, {megabytes:.0f} MB", f"{peer / time:.2f}"]


def default(_: Data) -> str:
    rows = []
    for n_classes, n_rows, is_uneven in [
        (10, 10_000, False),
        (10, 1_000_000, False),
        (1000, 10_000, False),
        (10, 10_000, True),
        (10, 1_000_000, True),
    ]:
        noise = "differs by class" if is_uneven else "even"
        rows.append([n_classes, f"{n_rows:,}", noise, *race(scores(n_classes, n_rows, is_uneven))])
    return table(["classes", "target rows", "noise", "QuaPy", "ours", "ratio"], rows)


def real_scores(data: Data) -> str:
    """A million rows of real scores at a random mix, with intervals and corrected rows."""
    rows = []
    for name in data.tables_among("letter", "satellite"):
        given, rng = data.scores(name), np.random.default_rng(0)
        counts = np.bincount(given.pool_labels)
        chances = (rng.dirichlet(np.ones(len(counts))) / counts)[given.pool_labels]
        drawn = rng.choice(len(chances), 1_000_000, p=chances)
        given = Scores(given.holdout, given.holdout_labels, given.pool[drawn], given.pool_labels[drawn])
        rows.append([name, len(counts), *race(given, writes_rows=True)])
    return table(["data set", "classes", "QuaPy", "ours", "ratio"], rows)


def large(_: Data) -> str:
    """The default on a target that does not fit in memory as floats, and on many groups."""
    given, rows = scores(10, 1_000_000), []
    with tempfile.TemporaryDirectory() as folder:
        arguments = command(folder, given)
        truth = np.bincount(given.pool_labels) / len(given.pool)
        for millions in (1, 10, 100):
            shape = (millions * len(given.pool), 10)
            target = np.lib.format.open_memmap(Path(folder, "target.npy"), "w+", np.float32, shape)
            target.reshape(millions, -1, 10)[:] = given.pool
            target.flush()
            time, megabytes, output = labelshift(*arguments)
            error = np.abs(json.loads(output)["target_prior"] - truth).mean()
            rows.append([f"{millions} million rows", f"{duration(time)}, {megabytes:.0f} MB", f"error {error:.4f}"])
        groups = pd.DataFrame(given.pool).add_prefix("p_").assign(group=np.arange(len(given.pool)) // 2000)
        groups.to_parquet(Path(folder, "target.parquet"))
        by = [*arguments[:-1], Path(folder, "target.parquet"), "--by", "group"]
        one, two = (min(labelshift(*by, "--threads", threads) for _ in range(3)) for threads in (1, 2))
        result = f"{one[0] / two[0]:.2f}× as fast as on one thread"
        rows.append(["1 million rows, `--by` 500 groups", f"{duration(two[0])}, {two[1]:.0f} MB", result])
    return table(["target", "time and memory", ""], rows)


def thousand(data: Data) -> str:
    """Every method on 1,000 classes: simulated scores and, for those that take them, real predictions."""
    soft = ["auto", "cc", "pcc", "acc", "pacc", "bbse-hard", "bbse-soft", "rlls", "rlls-hard", "em", "em-ts"]
    soft += ["em-bcts", "em-nbvs", "em-vs", "kdey", "kdey-aitchison", "dmy", "edy", "hdy", "max", "median-sweep"]
    soft += ["kdey-hd", "kdey-cs", "leip", "one-vs-all", "ensemble"]
    given = scores(1000, 10_000)

    def cell(arguments: list[object], method: str, labels: Array) -> str:
        try:
            time, megabytes, output = labelshift(*arguments, "--method", method)
        except subprocess.CalledProcessError:
            return "refused"
        report = json.loads(output)
        truth = np.bincount(labels, minlength=1000)[np.array(report["classes"], int)] / len(labels)
        return f"{duration(time)}, {megabytes:.0f} MB, {np.abs(report['target_prior'] - truth).sum() / 2:.3f}"

    with tempfile.TemporaryDirectory() as folder:
        arguments = command(folder, given)
        rows = [[f"`{method}`", cell(arguments, method, given.pool_labels), ""] for method in soft]
        if data.folder:
            rng, real = np.random.default_rng(0), pd.read_csv(data.folder / "other/imagenet-predictions.csv.gz")
            is_held = real.sample(frac=1, random_state=0).groupby("label").cumcount().sort_index() < 25
            chances = rng.dirichlet(np.ones(1000))[real.label[~is_held]]
            target = real[~is_held].sample(10_000, replace=True, weights=chances, random_state=0)
            real[is_held].to_csv(Path(folder, "holdout.csv"), index=False)
            target[["predicted"]].to_csv(Path(folder, "target.csv"), index=False)
            arguments = ["estimate", "--json", "--holdout", Path(folder, "holdout.csv")]
            arguments += ["--target", Path(folder, "target.csv")]
            for row, method in zip(rows, soft, strict=True):
                row[2] = cell(arguments, method, target.label.to_numpy())
    return table(["method", "simulated scores", "ImageNet's predicted labels"], rows)
