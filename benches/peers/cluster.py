"""The Python package on a Dask cluster whose workers cannot hold the data."""

import tempfile
import time
from pathlib import Path
from unittest import mock

import dask.dataframe
import labelshift_rs
import labelshift_rs.dask
import numpy as np
import pandas as pd
from datasets import Data
from distributed import Client
from harness import Array, duration, table
from scipy.special import softmax

PARTITIONS, ROWS, PRIOR = 100, 500_000, [0.1, 0.3, 0.6]


def draw(rows: int, prior: list[float], seed: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(seed)
    y = rng.choice(len(prior), size=rows, p=prior)
    return softmax(2 * (rng.normal(size=(rows, len(prior))) + 2 * np.eye(len(prior))[y]), axis=1), y


def cluster(_: Data) -> str:
    holdout, labels = draw(1000, [1 / 3] * 3, PARTITIONS)
    rows = []
    settings = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB", "host": "127.0.0.1"}
    with tempfile.TemporaryDirectory() as folder, Client(**settings, dashboard_address=None, silence_logs=50) as client:
        for part in range(PARTITIONS):
            pd.DataFrame(draw(ROWS, PRIOR, part)[0]).rename(columns=str).to_parquet(Path(folder, f"{part}.parquet"))
        for method in ["pacc", "em-bcts", "auto"]:
            quantifier, start = labelshift_rs.Quantifier(holdout, labels, method=method), time.perf_counter()
            with mock.patch("dask.compute", wraps=dask.compute) as compute:
                found = labelshift_rs.dask.estimate(quantifier, dask.dataframe.read_parquet(folder))
            elapsed, error = time.perf_counter() - start, np.abs(found.target_prior - PRIOR).mean()
            peak = max(client.run(peak_megabytes).values())
            rows.append([f"`{method}`", duration(elapsed), compute.call_count, f"{peak:.0f} MB", f"{error:.4f}"])
    return table(["method", "time", "passes", "a worker's peak so far", "absolute error"], rows)


def peak_megabytes() -> float:
    return float(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1e3
