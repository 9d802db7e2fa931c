"""`labelshift eval`: its speed against QuaPy, and the experiments that the manual quotes."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import labelshift_rs as ls
import pandas as pd
import quapy as qp
from datasets import BATCH_SIZE, Data
from harness import ROOT, Array, duration, labelshift, table, times
from rivals import quapy_method
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

METHODS = ["cc", "acc", "pacc", "bbse-soft", "rlls", "em", "em-bcts", "kdey"]
BATCHES = 1000


def in_quapy(data: Data, name: str) -> float:
    """The experiment as QuaPy's manual writes it, where it classifies each pool once."""
    start = time.perf_counter()
    x, y, pool, pool_labels = data.split(name)
    qp.environ["SAMPLE_SIZE"] = BATCH_SIZE
    protocol = qp.protocol.UPP(qp.data.LabelledCollection(pool, pool_labels), repeats=BATCHES)
    for method in METHODS:
        fitted = quapy_method(method, LogisticRegression(), val_split=5).fit(x, y)
        qp.evaluation.evaluate(fitted, protocol, "mae", aggr_speedup="force")
    return time.perf_counter() - start


def speed(data: Data) -> str:
    name = data.tables_among("dry-bean")[0]
    source = data.folder / f"tabular/{name}.csv" if data.folder else f"builtin:{name}"

    def run(*flags: object) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as out:
            settings = ["--methods", ",".join(METHODS), "--splits", 1, "--batches", BATCHES, *flags]
            return labelshift("eval", "--data", source, "--out", out, *settings)[:2]

    (own, megabytes), (one, _), (two, _) = (
        sorted(run(*f) for _ in range(5))[2] for f in ([], ["--threads", 1], ["--threads", 2])
    )
    # In turns, as the machine's speed wanders by more than the two differ.
    x, y = data.table(name)
    python = statistics.median(from_python(x, y) / run()[0] for _ in range(15))
    with threadpool_limits(1):  # QuaPy is faster so, as the matrices are small.
        peer = in_quapy(data, name)
    row = [duration(own), duration(peer), f"**{times(peer / own)}**", f"{megabytes:.0f} MB", f"{one / two:.2f}×"]
    header = ["data set", "labelshift", "QuaPy", "speed ratio", "our peak memory", "two threads"]
    return table([*header, "Python's time over the command's"], [[name, *row, f"{python:.2f}"]])


def from_python(x: Array, y: Array) -> float:
    """The same experiment on arrays, with its DataFrame and the files that the command writes."""
    start = time.perf_counter()
    results = ls.evaluate(x, y, methods=METHODS, splits=1, batches=BATCHES, progress=False)
    assert len(results.frame) == len(METHODS) * BATCHES
    with tempfile.TemporaryDirectory() as out:
        results.save(out)
    return time.perf_counter() - start


def summary_table(data: Data, experiment: str, title: str) -> str:
    if data.folder is None:
        return "This needs the folder of public data."
    with tempfile.TemporaryDirectory() as out:
        labelshift("eval", ROOT / f"benches/experiments/{experiment}.toml", "--data-dir", data.folder, "--out", out)
        return Path(out, "summary.md").read_text().split(f"## {title}")[1].split("\n\n")[2]


def public(data: Data) -> str:
    return summary_table(data, "public", "Mean")


def more(data: Data) -> str:
    return summary_table(data, "more", "Mean")


def cifar10(data: Data) -> str:
    return summary_table(data, "cifar10", "Median")


def adaptation(data: Data) -> str:
    """`labelshift adapt`, at its defaults, on shifted batches of the 30% that it is not trained on."""
    rows = []
    for name in data.tables_among("dry-bean", "academic-success"):
        x, y, pool, pool_labels = data.split(name)
        scores = []
        with tempfile.TemporaryDirectory() as folder:
            train, target = Path(folder, "train.csv"), Path(folder, "target.csv")
            pd.DataFrame(x).add_prefix("x").assign(label=y).to_csv(train, index=False)
            for batch in data.scores(name).batches(1.0, 30):
                pd.DataFrame(pool[batch]).add_prefix("x").assign(label=pool_labels[batch]).to_csv(target, index=False)
                scores.append(
                    json.loads(labelshift("adapt", "--train", train, "--target", target, "--json")[2])["scores"]
                )
        means = pd.DataFrame(scores)[["accuracy_before", "accuracy_after"]].mean()
        rows.append([name, *(f"{mean:.4f}" for mean in means)])
    return table(["data set", "accuracy before", "accuracy after"], rows)
