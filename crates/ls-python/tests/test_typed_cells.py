"""Typed cells, as pyarrow and pandas write them, keep their meaning through the command."""

import csv
import datetime as dt
import subprocess
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import labelshift_rs as ls
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")

TOKYO = pa.array([72000], pa.timestamp("s", "Asia/Tokyo"))
NEVER = pa.array([dt.datetime(9999, 12, 31)], pa.timestamp("us", "UTC"))
SPARK = {"use_deprecated_int96_timestamps": True, "store_schema": False}


def correct(command, folder, source, out):
    priors = ["--train-prior", "0.5,0.5", "--target-prior", "0.5,0.5"]
    return subprocess.run([command, "correct", *priors, "--probs", source, "--out", out], cwd=folder, check=False)


def beside_scores(column):
    return pa.table({"c": column, "p_0": [0.25] * len(column), "p_1": [0.75] * len(column)})


def period(text, frequency):
    return pa.array(pd.Series([pd.Period(text, frequency)]))


@pytest.mark.parametrize(
    ("column", "options", "text"),
    [
        (TOKYO, {}, "1970-01-02 05:00:00+09:00"),
        (TOKYO.dictionary_encode(), {}, "1970-01-02 05:00:00+09:00"),
        (pa.ListArray.from_arrays([0, 1], TOKYO), {}, '["1970-01-02 05:00:00+09:00"]'),
        (NEVER, {}, "9999-12-31 00:00:00+00:00"),
        (NEVER, SPARK, "9999-12-31 00:00:00+00:00"),
        (pa.StructArray.from_arrays([NEVER], ["to"]), SPARK, '{"to": "9999-12-31 00:00:00+00:00"}'),
        (pa.array([86_400_000], pa.date64()), {}, "1970-01-02"),
        (pa.array([Decimal("12345678901234567890.50")]), {}, "12345678901234567890.50"),
        (pa.array([UUID(int=5).bytes], pa.uuid()), {}, str(UUID(int=5))),
        (pa.array([True]).dictionary_encode(), {}, "true"),
        (period("2026-03", "M"), {}, "2026-03"),
        (period("2026-08", "Q"), {}, "2026Q3"),
        (period("2026-03-15", "W"), {}, "2026-W11"),
        (period("2026-03-15", "D"), {}, "2026-03-15"),
    ],
)
def test_a_carried_cell(command, tmp_path, column, options, text):
    pq.write_table(beside_scores(column), tmp_path / "in.parquet", **options)
    for source, out in [("in.parquet", "out.parquet"), ("in.parquet", "one.csv"), ("out.parquet", "two.csv")]:
        assert correct(command, tmp_path, source, out).returncode == 0
    for name in ("one.csv", "two.csv"):
        assert next(csv.DictReader((tmp_path / name).read_text().splitlines()))["c"] == text


def test_parts_with_categories_and_indexes_of_their_own(command, tmp_path):
    (tmp_path / "parts").mkdir()
    names = [f"site {i}" for i in range(300)]
    for part in range(3):
        frame = pd.DataFrame({"c": pd.Categorical(names[100 * part :][:100]), "p_0": 0.25, "p_1": 0.75})
        frame.index = frame.index if part != 1 else frame.index**2
        frame.to_parquet(tmp_path / f"parts/{part}.parquet")
    assert correct(command, tmp_path, "parts", "out.parquet").returncode == 0
    assert pq.read_table(tmp_path / "out.parquet")["c"].to_pylist() == names


def test_a_page_that_fails_its_checksum_is_refused(command, tmp_path):
    path = tmp_path / "in.parquet"
    pq.write_table(beside_scores([1.5]), path, write_page_checksum=True, compression="none")
    path.write_bytes(path.read_bytes().replace(np.float64(1.5).tobytes(), np.float64(2.5).tobytes()))
    assert correct(command, tmp_path, "in.parquet", "out.csv").returncode == 1


@pytest.mark.parametrize(
    "by",
    [
        [dt.date(2026, 1, 1), dt.datetime(2026, 1, 1, 5)],
        pa.array([Decimal("1234567890123456789.0"), Decimal("1234567890123456790.0")]),
        pa.RunEndEncodedArray.from_arrays([1, 2], ["a", "b"]),
    ],
)
def test_different_values_are_different_groups(by):
    assert len(ls.estimate([0.25, 0.75], [0, 1], [0.25, 0.75], method="pcc", by=by)) == 2


@pytest.mark.parametrize(
    "times",
    [
        [dt.datetime(2026, 1, 1, tzinfo=dt.UTC), dt.datetime(2026, 1, 2, 1, tzinfo=ZoneInfo("Asia/Tokyo"))],
        np.array(["2026-01-01", "2026-01-02"], "M8[5s]"),
        pd.Series(pd.period_range("2026-01-01", periods=2, freq="D"), dtype="category"),
    ],
)
def test_times_fall_on_their_own_days(scores, times):
    periods = ls.Monitor(ls.Quantifier(*scores[:2])).update(scores[2][:2], time=times)
    assert [one.period for one in periods] == ["2026-01-01", "2026-01-02"]


@pytest.mark.parametrize("values", [pd.Categorical([10, 20, 30] * 40), ["10", "20", "30"] * 40])
def test_a_categorical_type_is_one_of_categories(values):
    frame = pd.DataFrame({"score": 0.5, "dose": values, "label": [0, 1, 0, 0, 1, 1] * 20})
    fit = ls.regress(frame, "dose", positive=1)
    assert fit.coefficients == pytest.approx([0, 1, 0.5], abs=1e-9)


@pytest.mark.parametrize("dtype", ["uint32", "uint64", "int16"])
def test_unused_counts_are_refused_in_any_type(dtype):
    frame = pd.DataFrame({"score": [0.25, 0.75], "count": np.array([1, 3], dtype)})
    quantifier = ls.Quantifier([0.25, 0.75], [0, 1], method="pacc")
    with pytest.raises(ValueError, match="looks like counts"):
        quantifier.estimate(frame)
    assert quantifier.estimate(frame, ignore="count").target_prior == pytest.approx([0.5, 0.5])
    with pytest.raises(ValueError, match=r"pass `ignore=\S+` to count"):
        ls.evaluate(scores=frame, labels=[0, 1])


def test_a_target_s_ignored_columns_add_to_the_quantifier_s():
    frame = pd.DataFrame({"score": [0.25, 0.75], "count": [1, 3], "weight": [0.5, 2.5]})
    quantifier = ls.Quantifier(frame[["score", "count"]], [0, 1], method="pacc", ignore="count")
    assert quantifier.estimate(frame, ignore="weight").target_prior == pytest.approx([0.5, 0.5])
    with pytest.raises(ValueError, match="weight"):
        quantifier.estimate(frame)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_is_an_array():
    assert ls.correct(np.matrix([[0.25, 0.75]]), [0.5, 0.5], [0.75, 0.25]) == pytest.approx(np.full((1, 2), 0.5))


def test_a_warning_names_the_caller_s_line():
    scores = [0.25, 0.75] * 20
    with pytest.warns(ls.LabelShiftWarning, match="too few") as caught:
        ls.estimate(scores, [0, 1] * 20, scores[:3], method="pacc")
        ls.Quantifier(scores, [0, 1] * 20, method="pacc").rescale(scores[:3])
    assert {note.filename for note in caught} == {__file__} and len({note.lineno for note in caught}) == 2


def test_a_bare_categorical_of_numbers_is_a_category():
    labels, region = np.tile([0, 1, 1, 1, 0, 0], 20), np.tile([1, 2, 3], 40)
    fit = ls.regress(0.25 + 0.5 * labels, {"region": pd.Categorical(region)}, labels=labels, positive=1)
    assert fit.terms == ("intercept", "region=2", "region=3")


def test_a_predicted_class_called_label_is_not_used_for_the_truth():
    frame = pd.DataFrame({"label": ["cat", "dog"] * 60, "score": 0.8, "gold": ["cat", "dog", None] * 40})
    with pytest.raises(ValueError, match='labels="gold"'):
        ls.regress(frame, {"x": np.arange(120)}, positive="dog")


def test_slips_get_advice_that_fits():
    quantifier = ls.Quantifier([0.25, 0.75] * 20, [0, 1] * 20, method="pacc")
    frame = pd.DataFrame({"score": [0.25, 0.75] * 20, "site": 1, "day": 2})
    with pytest.raises(ValueError, match="join several into one"):
        quantifier.estimate(frame, by=["site", "day"])
    with pytest.raises(ValueError, match=r"call its collect\(\)"):
        quantifier.estimate(pl.from_pandas(frame).lazy())
    for time in ("2026-03-30", pd.Timestamp("2026-03-30")):
        with pytest.raises(ValueError, match=r"give \[time\] \* len"):
            ls.Monitor(quantifier).update(frame, time)


def test_sizes_of_groups_are_noticed_beside_other_arguments():
    quantifier = ls.Quantifier([0.25, 0.75] * 20, [0, 1] * 20, method="pacc")
    with pytest.raises(ValueError, match="looks like counts"):
        quantifier.estimate(pd.DataFrame({"score": [0.25, 0.75], "size": [30, 10]}), by=["a", "a"])
    assert ls.Monitor(quantifier).update([{"score": 0.25, "day": 1}, {"score": 0.75, "day": 1}], "day")[0].period == "1"
