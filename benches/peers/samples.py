"""A folder of fixed samples in LeQua's layout, beside QuaPy's EMQ."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import Data
from harness import Array, duration, labelshift, table, times
from quapy.method.aggregative import EMQ
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

ROWS = 1000

# So many different samples are written. The others are links to them.
DIFFERENT = 100


def write(folder: Path, x: Array, y: Array, draw: Callable[[Array], Array], n_samples: int) -> Array:
    """Writes the files, and returns the true mixes, which are uniform on the simplex."""
    rng, n_classes = np.random.default_rng(0), y.max() + 1
    train = pd.DataFrame(x)
    train.insert(0, "label", y)
    train.to_csv(folder / "train.txt", index=False, float_format="%.6f")
    (folder / "samples").mkdir()
    mixes = []
    for index in range(DIFFERENT):
        labels = rng.choice(n_classes, ROWS, p=rng.dirichlet(np.ones(n_classes)))
        pd.DataFrame(draw(labels)).to_csv(folder / f"samples/{index}.txt", index=False, float_format="%.6f")
        mixes.append(np.bincount(labels, minlength=n_classes) / ROWS)
    for index in range(DIFFERENT, n_samples):
        (folder / f"samples/{index}.txt").hardlink_to(folder / f"samples/{index % DIFFERENT}.txt")
    return np.tile(mixes, (n_samples // DIFFERENT, 1))


def in_quapy(folder: Path, n_samples: int) -> tuple[float, Array]:
    """Its time for all samples, from that of the different ones, and its estimates of those."""
    start = time.perf_counter()
    train = pd.read_csv(folder / "train.txt")
    method = EMQ(LogisticRegression(max_iter=1000)).fit(train.iloc[:, 1:].to_numpy(), train.label.to_numpy())
    fitted = time.perf_counter()
    found = [method.predict(pd.read_csv(folder / f"samples/{index}.txt").to_numpy()) for index in range(DIFFERENT)]
    return fitted - start + (time.perf_counter() - fitted) * n_samples / DIFFERENT, np.array(found)


def compare(x: Array, y: Array, draw: Callable[[Array], Array], n_samples: int) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        truth = write(folder, x, y, draw, n_samples)
        files = ["--train", folder / "train.txt", "--target", folder / "samples", "--submission", folder / "mixes.txt"]
        point_only = labelshift("adapt", *files, "--point-only")[0]
        own, megabytes, _ = labelshift("adapt", *files)
        found = pd.read_csv(folder / "mixes.txt", index_col="id").to_numpy()
        with threadpool_limits(1):
            alone, by_peer = in_quapy(folder, n_samples)
        peer = min(alone, in_quapy(folder, n_samples)[0])
    errors = [f"{np.abs(shares - truth[: len(shares)]).mean():.4f}" for shares in (found, by_peer)]
    ratios = f"**{times(peer / own)}**", times(peer / point_only)
    return [f"{duration(own)}, {megabytes:.0f} MB", duration(peer), *ratios, *errors]


def samples(data: Data) -> str:
    rng = np.random.default_rng(1)
    centres = 0.22 * rng.normal(size=(28, 256))

    def simulated(labels: Array) -> Array:
        return centres[labels] + rng.normal(size=(len(labels), 256))

    y = rng.choice(28, 20_000, p=rng.dirichlet(np.full(28, 3.0)))
    rows = [["5,000 samples, 256 features, 28 classes, simulated", *compare(simulated(y), y, simulated, 5000)]]

    name = data.tables_among("satellite")[0]
    x, y, pool, pool_labels = data.split(name)
    scaler = StandardScaler().fit(x)
    by_class = [scaler.transform(pool[pool_labels == k]) for k in range(y.max() + 1)]

    def resampled(labels: Array) -> Array:
        return np.array([by_class[k][rng.integers(len(by_class[k]))] for k in labels])

    rows.append([f"1,000 samples of `{name}`", *compare(scaler.transform(x), y, resampled, 1000)])
    header = ["samples of 1,000 rows", "labelshift", "QuaPy's EMQ", "speed ratio", "with `--point-only`"]
    return table([*header, "our error", "its error"], rows)
