"""One random table as CSV, Parquet, pandas, polars and pyarrow gives one answer, or one error."""

import json
import re
import subprocess

import labelshift_rs as ls
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import softmax

pytestmark = pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")

ROWS = 240
FRAMES = [
    lambda table: table,
    pl.from_arrow,
    lambda table: table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get),
]


def tables(seed):
    """A holdout, a target, the local day of each target row, and the place of any hole in it."""
    rng = np.random.default_rng(seed)
    classes = [["ok", "fraud"], [0, 1], [False, True], ["c", "a", "b"], [10, 2, 1]][seed % 5]
    layout = rng.choice(["columns", "verdicts", "top", "one" if len(classes) == 2 else "columns"])
    zone, unit = (
        rng.choice(["Europe/Berlin", "America/Denver", "Asia/Kolkata", ""]),
        rng.choice(["s", "ms", "us", "ns"]),
    )
    is_categorical = rng.random() < 0.5

    def words(positions, mask=None):
        array = pa.array(np.array(classes)[positions], mask=mask)
        return array.dictionary_encode() if is_categorical and isinstance(classes[0], str) else array

    def table(label_mask, hole):
        y = rng.integers(len(classes), size=ROWS)
        p = softmax(2 * (rng.normal(size=(ROWS, len(classes))) + 2 * np.eye(len(classes))[y]), axis=1)
        mask = np.arange(ROWS) == hole
        scores = {
            "columns": lambda: {f"p_{name}": pa.array(p[:, k], mask=mask) for k, name in enumerate(classes)},
            "verdicts": lambda: {"verdict": words(p.argmax(axis=1), mask)},
            "top": lambda: {"predicted": words(p.argmax(axis=1)), "score": pa.array(p.max(axis=1), mask=mask)},
            "one": lambda: {"risk": pa.array(p[:, 1], mask=mask)},
        }[layout]()
        site = pa.array(2**60 + rng.integers(3, size=ROWS), mask=rng.random(ROWS) < 0.2)
        return pa.table({"site": site, **scores, "label": words(y, label_mask)})

    hole = int(rng.integers(ROWS)) if rng.random() < 0.25 else None
    times = (
        pd.Timestamp("2026-03-27")
        + pd.to_timedelta(rng.integers(4, size=ROWS), "D")
        + pd.to_timedelta(rng.choice([0, 23], ROWS), "h")
    )
    stamps = pa.array(times.tz_localize(str(zone) or None).as_unit(str(unit)))
    return (
        table(None, None),
        table(rng.random(ROWS) < 0.7, hole).append_column("time", stamps),
        times.strftime("%F"),
        hole,
    )


def of_files(command, folder, holdout, target, extension):
    for name, table in [("holdout", holdout), ("target", target)]:
        path = folder / f"{name}.{extension}"
        FRAMES[2](table).to_csv(path, index=False) if extension == "csv" else pq.write_table(table, path)
    files = ["--holdout", f"holdout.{extension}", "--target", f"target.{extension}", "--json", "--use-labels"]
    runs = [["estimate", "--by", "site"], ["monitor", "--time", "time"]]
    done = [subprocess.run([command, *run, *files], cwd=folder, capture_output=True, text=True) for run in runs]
    if done[0].returncode:
        return done[0].stderr.strip().removeprefix("error: ")
    groups, periods = ([json.loads(line) for line in run.stdout.splitlines()] for run in done)
    return [(one["rows"], one["labels"]["rows"], *one["target_prior"]) for one in groups], [
        (one["period"], one["rows"], *one["target_prior"]) for one in periods
    ]


def of_frames(holdout, target):
    try:
        groups = ls.estimate(holdout, "label", target, by="site", use_labels=True).values()
    except ValueError as error:
        return str(error)
    periods = ls.Monitor(ls.Quantifier(holdout, "label"), use_labels=True).update(target, "time")
    return [(one.rows, one.labels.rows, *one.target_prior) for one in groups], [
        (one.period, one.estimate.rows, *one.estimate.target_prior) for one in periods
    ]


@pytest.mark.parametrize("seed", range(40))
def test_one_answer_or_one_error(command, tmp_path, seed):
    holdout, target, days, hole = tables(seed)
    results = [of_files(command, tmp_path, holdout, target, extension) for extension in ("csv", "parquet")]
    results += [of_frames(frame(holdout), frame(target)) for frame in FRAMES]
    if hole is not None:
        places, causes = zip(
            *(re.fullmatch(r".*?, (\w+ \d+), (column .*missing.*)", error).groups() for error in results), strict=True
        )
        assert places == (f"line {hole + 2}", f"row {hole + 1}", *[f"row {hole}"] * 3) and len(set(causes)) == 1
        return
    sites = target["site"].to_pylist()
    for groups, periods in results:
        assert [group[0] for group in groups] == [sites.count(site) for site in (2**60, 2**60 + 1, 2**60 + 2, None)]
        assert sum(group[1] for group in groups) == ROWS - target["label"].null_count
        assert [period[:2] for period in periods] == sorted(days.value_counts().items())
        for found, first in zip([*groups, *periods], [*results[0][0], *results[0][1]], strict=True):
            assert found[2:] == pytest.approx(first[2:], abs=1e-9)
