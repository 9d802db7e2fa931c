"""The default method as users run it: the whole command, on large files."""

import tempfile
from pathlib import Path

import numpy as np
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


def race(given: Scores) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        arguments = command(folder, given)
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
