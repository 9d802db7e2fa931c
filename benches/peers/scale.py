"""Distance from the machine's limits, and growth with the input."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
from datasets import Data
from harness import duration, labelshift, ours, table


def machine(_: Data) -> str:
    correct = ours("correct")
    ratio = correct["correct"] / correct["copy"]
    rows = [
        ["correcting 5 million × 10 posteriors in place", f"{duration(correct['correct'])}, {ratio:.2f}× a plain copy"]
    ]
    for work in ["cross-validation", "bootstrap"]:
        one, two = ours("threads", work=work)
        rows.append([f"{work}, two threads against one", f"{one / two:.2f}× as fast"])
    return table(["work", "result"], rows)


def growth(_: Data) -> str:
    sizes = {
        "10,000 rows, 10 classes": (10_000, 10, 10),
        "rows × 10": (100_000, 10, 10),
        "features × 10": (10_000, 100, 10),
        "100 classes": (10_000, 10, 100),
        "1,000 classes": (10_000, 10, 1000),
    }

    def cell(work: str, rows: int, features: int, classes: int) -> str:
        if features > 10 and work not in ("logistic", "logistic, sparse", "forest"):
            return ""
        result = ours("growth", work=work, rows=rows, features=features, classes=classes)
        return f"{duration(result['seconds'])}, {result['megabytes']:.0f} MB"

    works = ["pacc", "rlls", "em-bcts", "kdey", "auto", "logistic", "logistic, sparse", "forest"]
    return table(["work", *sizes], [[f"`{work}`", *(cell(work, *size) for size in sizes.values())] for work in works])


def deciding(_: Data) -> str:
    """What decisions and sets add to writing two million corrected rows."""
    rows = []
    for n_classes in (2, 10):
        rng, names = np.random.default_rng(0), [f"c{k}" for k in range(n_classes)]
        scores = pd.DataFrame(rng.dirichlet([0.5] * n_classes, size=2_000_000).round(6), columns=names)
        labels = [rng.choice(names, p=row / row.sum()) for row in scores.to_numpy()[:2000]]
        with tempfile.TemporaryDirectory() as folder:
            holdout, target, out = (Path(folder, name) for name in ("holdout.csv", "target.csv", "out.csv"))
            scores[:2000].assign(label=labels).to_csv(holdout, index=False)
            pyarrow.csv.write_csv(pyarrow.table(scores), target)
            for method in ("auto", "pacc"):
                plain = ["estimate", "--holdout", holdout, "--target", target, "--method", method, "--out", out]
                turns = [
                    [labelshift(*plain, *flags)[0] for flags in ([], ["--cost", "c1=20", "--sets", 0.9])]
                    for _ in range(9)
                ]
                before, after = np.min(turns, axis=0)
                rows.append([f"`{method}`, {n_classes} classes", duration(before), f"{after / before - 1:+.0%}"])
    return table(["method", "`estimate --out`", "with `--cost` and `--sets`"], rows)


def streaming(_: Data) -> str:
    """Files of three probabilities a row, with six decimals."""
    rng, names = np.random.default_rng(0), ["a", "b", "c"]
    million = pd.DataFrame(rng.dirichlet([0.5] * 3, size=1_000_000).round(6), columns=names)
    labels = [rng.choice(names, p=row / row.sum()) for row in million.to_numpy()[:2000]]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        holdout, target, out, model = (Path(folder, name) for name in ("holdout.csv", "target.csv", "out.csv", "model"))
        million[:2000].assign(label=labels).to_csv(holdout, index=False)
        labelshift("adapt", "--train", holdout, "--target", holdout, "--save", model)
        estimate = ["estimate", "--holdout", holdout, "--target", target, "--method"]
        commands = {
            "estimate --method pacc": [*estimate, "pacc"],
            "estimate --method em-bcts": [*estimate, "em-bcts"],
            "correct": [
                "correct",
                "--train-prior",
                ".3,.3,.4",
                "--target-prior",
                ".5,.3,.2",
                "--probs",
                target,
                "--out",
                out,
            ],
            "predict": ["predict", "--model", model, "--target", target, "--out", out],
        }
        for millions in (1, 10, 20):
            pyarrow.csv.write_csv(pyarrow.concat_tables([pyarrow.table(million)] * millions), target)
            os.sync()  # or the first run would share the machine with the file's writing
            runs = [min(labelshift(*command) for _ in range(2)) for command in commands.values()]
            rows.append([f"{millions} million", *(f"{duration(run[0])}, {run[1]:.0f} MB" for run in runs)])
    return table(["rows", *(f"`{name}`" for name in commands)], rows)
