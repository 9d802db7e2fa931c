import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from labelshift_rs import dask as lsd

NAMES = ["a", "b", "c"]


@pytest.fixture(scope="module")
def client():
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        yield client


@pytest.fixture
def table(scores, tmp_path):
    """The target as a frame, and as Parquet files of which two are empty."""
    frame = pd.DataFrame(scores[2], columns=NAMES).assign(day=1)
    for index, (start, end) in enumerate([(0, 0), (0, 700), (700, 700), (700, 1500), (1500, 2000)]):
        frame[start:end].to_parquet(tmp_path / f"{index}.parquet", index=False)
    return frame, dd.read_parquet(tmp_path)


def fit(scores, method):
    return ls.Quantifier(scores[0], np.array(NAMES)[scores[1]], method=method)


def assert_same(found, expected):
    assert found.target_prior == pytest.approx(expected.target_prior, abs=1e-6)
    assert found.interval.lower == pytest.approx(expected.interval.lower, abs=1e-6)
    assert found.assumption_p_value == pytest.approx(expected.assumption_p_value)


@pytest.mark.parametrize("method", ["auto", "em-bcts", "kdey", "acc", "rlls", "dmy"])
def test_a_cluster_gives_the_answer_of_one_process(client, scores, table, method):
    quantifier, (frame, files) = fit(scores, method), table
    expected = quantifier.estimate(frame)
    assert_same(lsd.estimate(quantifier, files), expected)
    assert_same(lsd.estimate(quantifier, da.from_array(scores[2], chunks=((900, 0, 1100), 2))), expected)


def test_correcting_is_lazy_and_keeps_other_columns(client, scores, table):
    quantifier, (frame, files) = fit(scores, "auto"), table
    found = quantifier.estimate(frame)
    rescaled = lsd.rescale(quantifier, files, found).compute().reset_index(drop=True)
    pd.testing.assert_frame_equal(rescaled, quantifier.rescale(frame))
    rows, priors = da.from_array(scores[2], chunks=((900, 0, 1100), 2)), ([0.2, 0.3, 0.5], [0.5, 0.3, 0.2])
    assert lsd.correct(rows, *priors).compute() == pytest.approx(ls.correct(scores[2], *priors))
    assert lsd.rescale(quantifier, rows, found).compute() == pytest.approx(rescaled[NAMES].to_numpy())
    with pytest.raises(ValueError, match="not a probability"):
        lsd.estimate(quantifier, rows - 2)
    with pytest.raises(ValueError, match="no rows"):
        lsd.estimate(quantifier, rows[:0])


def test_killing_a_worker_between_passes_changes_nothing(client, scores, table, monkeypatch):
    quantifier, (frame, files) = fit(scores, "auto"), table
    compute, passes = dask.compute, []

    def kill_then_compute(*work):
        passes.append(len(work))
        if len(passes) == 3:
            busiest = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
            os.kill(client.run(os.getpid)[busiest], signal.SIGKILL)
        return compute(*work)

    monkeypatch.setattr(dask, "compute", kill_then_compute)
    assert_same(lsd.estimate(quantifier, files), quantifier.estimate(frame))
    assert len(passes) > 3


@pytest.mark.parametrize("method", ["pacc", "em-bcts"])
def test_counts_and_weights_give_the_answer_of_one_machine(client, scores, method):
    frame = pd.DataFrame(scores[2], columns=NAMES).assign(n=np.arange(2000) % 3, w=np.linspace(9, 1, 2000))
    quantifier = fit(scores, method)
    found = lsd.estimate(quantifier, dd.from_pandas(frame, npartitions=3), count="n", weight="w")
    assert_same(found, quantifier.estimate(frame, count="n", weight="w"))


def test_a_saved_correction_is_applied_lazily(client, scores, table, tmp_path):
    frame, parts = table
    quantifier = fit(scores, "em-bcts")
    quantifier.save(tmp_path / "fit", quantifier.estimate(frame))
    corrected = lsd.correct(parts, quantifier=tmp_path / "fit").compute()
    assert corrected[NAMES].to_numpy() == pytest.approx(quantifier.rescale(frame)[NAMES].to_numpy())


@pytest.mark.parametrize("chunks", [(100_000,) * 6, (599_000, *(10,) * 100)])
def test_a_thinned_target_gives_nearly_the_estimate_of_its_rows(scores, chunks):
    holdout, y, target = scores
    quantifier = ls.Quantifier(holdout[:, 2], y == 2)
    large = da.from_array(np.resize(target[:, 2], 600_000), chunks=(chunks,))
    found = lsd.estimate(quantifier, large, point_only=True)
    expected = quantifier.estimate(target[:, 2], count=np.full(len(target), 300), point_only=True)
    assert found.target_prior == pytest.approx(expected.target_prior, abs=3e-4)


def test_labels_weights_history_and_costs_give_the_answer_of_one_machine(client, scores, features):
    quantifier = ls.Quantifier(scores[0], np.array(NAMES)[scores[1]], holdout_by=np.arange(900) % 6)
    labels = np.where(np.arange(2000) % 9 == 0, np.array(NAMES)[features[3]], None)
    frame = pd.DataFrame(scores[2], columns=NAMES).assign(label=labels, mass=np.linspace(2, 1, 2000))
    parts = dd.from_pandas(frame, npartitions=3)
    for options in ({}, {"use_labels": True}, {"use_labels": True, "weight": "mass", "cost": {"a": 9}}):
        found, expected = lsd.estimate(quantifier, parts, **options), quantifier.estimate(frame, **options)
        assert_same(found, expected)
        assert getattr(found.history, "message", None) == getattr(expected.history, "message", None)
    assert found.labels.rows == 223
    assert found.decisions.expected_cost_after == pytest.approx(expected.decisions.expected_cost_after)
    with pytest.raises(ValueError, match="use_labels"):
        lsd.estimate(quantifier, parts, labels="label")


@pytest.mark.parametrize("dtype", ["float32", "int64", "Float64"])
def test_the_declared_types_are_the_real_ones(scores, dtype):
    quantifier = fit(scores, "em")
    frame = pd.DataFrame(np.eye(3), columns=NAMES).astype(dtype).assign(other=np.float32(1))
    found, prior = quantifier.estimate(scores[2]), dict.fromkeys(NAMES, 1 / 3)
    parts = dd.from_pandas(frame, npartitions=2)
    for lazy in (lsd.rescale(quantifier, parts, found), lsd.correct(parts, prior, prior)):
        assert list(lazy.dtypes) == list(lazy.compute().dtypes) == [np.float64] * 3 + [np.float32]


@pytest.mark.parametrize("method", ["auto", "em-bcts", "pacc", "ensemble"])
@pytest.mark.parametrize(
    "options", [{}, {"use_labels": True, "weight": "mass"}, {"cluster": "visit", "compare": True, "reference": 3}]
)
def test_groups_give_the_answer_of_one_machine(client, scores, features, method, options):
    rows = np.arange(2000)
    labels = np.where(rows % 7 == 0, np.array(NAMES)[features[3]], None)
    # Site 12 is only in the first partition, and the others are in all three.
    site = np.where(rows < 300, 12, 1 + rows % 3)
    frame = pd.DataFrame(scores[2], columns=NAMES).assign(site=site, mass=1 + rows % 2, visit=rows // 12)
    frame = frame.assign(label=labels) if "use_labels" in options else frame
    quantifier, parts = fit(scores, method), dd.from_pandas(frame, npartitions=3)

    found = lsd.estimate(quantifier, parts, by="site", **options)
    expected = quantifier.estimate(frame, by="site", **options)
    assert list(found) == [1, 2, 3, 12]
    pd.testing.assert_frame_equal(found.frame, expected.frame, atol=1e-6)
    rescaled = lsd.rescale(quantifier, parts, found, by="site").compute()
    assert rescaled[NAMES].to_numpy() == pytest.approx(quantifier.rescale(frame, found, by="site")[NAMES].to_numpy())
    with pytest.raises(ValueError, match="by="):
        lsd.rescale(quantifier, parts, found)


def test_groups_share_their_passes(client, scores, monkeypatch):
    frame = pd.DataFrame(scores[2], columns=NAMES).assign(site=np.arange(2000) % 40)
    compute, passes = dask.compute, []
    monkeypatch.setattr(dask, "compute", lambda *work: passes.append(1) or compute(*work))
    assert len(lsd.estimate(fit(scores, "em-bcts"), dd.from_pandas(frame, npartitions=3), by="site")) == 40
    assert len(passes) < 40
