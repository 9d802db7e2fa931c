"""Large files of scores, beside polars."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from datasets import Data
from harness import duration, labelshift, table

TURNS = 5

# Each turn has a process of its own, as ours does. Starting Python and its imports are not timed.
PEER = """
import sys, time
import numpy as np, polars as pl
start = time.perf_counter()
path, out = sys.argv[1:]
if path.endswith(".npy"):
    frame = pl.from_numpy(np.load(path))
else:
    frame = pl.read_csv(path) if path.endswith(".csv") else pl.read_parquet(path)
if out:
    scaled = frame.select(pl.col(name) * (1 + k) for k, name in enumerate(frame.columns))
    scaled.select(pl.all() / scaled.sum_horizontal()).write_csv(out)
print(time.perf_counter() - start)
"""


def race(arguments: list[object], target: Path, out: Path | None) -> list[str]:
    """The best of several turns each, taken in alternation."""
    ours, theirs = [], []
    for _ in range(TURNS):
        for turn in ("ours", "theirs"):
            if out:
                out.unlink(missing_ok=True)
            os.sync()  # or this turn would share the machine with the last one's writing
            if turn == "ours":
                ours.append(labelshift(*arguments)[:2])
            else:
                theirs.append(float(subprocess.check_output([sys.executable, "-c", PEER, target, out or ""])))
    time, megabytes = min(run[0] for run in ours), max(run[1] for run in ours)
    return [duration(min(theirs)), f"{duration(time)}, {megabytes:.0f} MB", f"{min(theirs) / time:.2f}"]


def reading(_: Data) -> str:
    """Probabilities with six decimals in CSV, and with all their bits in Parquet and .npy."""
    rows = []
    for n_rows, n_classes in ((8_000_000, 3), (500_000, 100)):
        rng, names = np.random.default_rng(0), [f"c{k:02}" for k in range(n_classes)]
        scores = rng.dirichlet([0.5] * n_classes, size=n_rows)
        frame = pl.from_numpy(scores, schema=names)
        labels = [rng.choice(names, p=row) for row in scores[:5000]]
        with tempfile.TemporaryDirectory() as folder:
            holdout, out = Path(folder, "holdout.csv"), Path(folder, "out.csv")
            csv, parquet, npy = (Path(folder, f"target.{end}") for end in ("csv", "parquet", "npy"))
            frame.head(len(labels)).with_columns(label=pl.Series(labels)).write_csv(holdout)
            frame.write_csv(csv, float_precision=6)
            frame.write_parquet(parquet)
            np.save(npy, scores)
            size = f"{n_rows:,} × {n_classes}"
            for name, target in (("CSV", csv), ("Parquet", parquet), (".npy", npy)):
                estimate: list[object] = ["estimate", "--holdout", holdout, "--target", target, "--method", "pacc"]
                rows.append([size, f"only reads the {name}", "`estimate`", *race(estimate, target, None)])
            weights = np.arange(1, n_classes + 1)
            priors = [",".join(map(str, prior / prior.sum())) for prior in (np.ones(n_classes), weights)]
            correct: list[object] = ["correct", "--train-prior", priors[0], "--target-prior", priors[1]]
            correct += ["--probs", csv, "--out", out]
            rows.append([size, "reads, rescales and writes CSV", "`correct`", *race(correct, csv, out)])
    return table(["rows × classes", "polars", "we run", "its time", "ours", "ratio"], rows)
