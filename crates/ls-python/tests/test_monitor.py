"""The monitor."""

import pickle

import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest


def draw(rates, rows, seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(len(rates) * rows) < np.repeat(rates, rows)).astype(int)
    p = 1 / (1 + np.exp(-3 * (rng.normal(size=len(y)) + 3 * y - 1.5)))
    days = np.repeat(pd.date_range("2026-03-01 12:00", periods=len(rates)), rows)
    return pd.DataFrame({"ok": 1 - p, "fraud": p, "day": days, "label": np.array(["ok", "fraud"])[y]})


@pytest.fixture(scope="module")
def quantifier():
    holdout = draw([0.5], 3000, 0)
    return ls.Quantifier(holdout[["ok", "fraud"]], holdout["label"])


def test_a_jump_is_tracked_and_raised(quantifier, tmp_path):
    log = draw([0.1] * 8 + [0.4] * 2, 500, 1)
    monitor = ls.Monitor(quantifier, above={"fraud": 0.25}, cost={"fraud": 5})
    periods = monitor.update(log, "day")
    assert [period.estimate.target_prior[1] for period in periods[7:]] == pytest.approx([0.1, 0.4, 0.4], abs=0.05)
    raised = [(period.period, alarm.kind, alarm.class_) for period in periods for alarm in period.alarms]
    assert raised == [("2026-03-09", "mix_moved", "fraud"), ("2026-03-09", "level_crossed", "fraud")]
    rows = quantifier.decide(log[-500:], periods[-1].estimate)
    assert np.array_equal(rows.decision == "fraud", log["fraud"][-500:] >= periods[-1].estimate.decisions.threshold)
    monitor.report(tmp_path / "page.html")
    assert monitor.verdict in (tmp_path / "page.html").read_text()


def test_a_state_file_or_a_pickle_carries_on(quantifier, tmp_path):
    log = draw([0.2] * 6, 100, 2)
    expected = ls.Monitor(quantifier, use_labels=True).update(log, "day")[-1].estimate.target_prior
    first = ls.Monitor(quantifier, use_labels=True)
    first.update(log[:300], log["day"][:300].dt.tz_localize("UTC"))
    ls.Monitor(quantifier, use_labels=True, state=tmp_path / "state").update(log[:300], "day")
    for monitor in (
        pickle.loads(pickle.dumps(first)),
        ls.Monitor(quantifier, use_labels=True, state=tmp_path / "state"),
    ):
        periods = monitor.update(log, "day")
        assert len(periods) == 3 and np.array_equal(periods[-1].estimate.target_prior, expected)
    with pytest.raises(ValueError, match="another use of labels"):
        ls.Monitor(quantifier, state=tmp_path / "state")
    late = monitor.update(draw([0.2], 10, 3).drop(columns="label"), "day")
    assert [period.estimate.rows for period in late] == [110] + 5 * [100]


def test_ids_and_decisions_are_columns_of_the_frame(quantifier):
    log = draw([0.2], 400, 5).assign(request=range(400), y_pred="fraud")
    monitor = ls.Monitor(quantifier, id="request", min_accuracy=0.5)
    (first,) = monitor.update(log[:300], "day")
    assert [alarm.kind for alarm in first.alarms] == ["accuracy_fell"]
    (second,) = monitor.update(log[100:].round({"ok": 2, "fraud": 2}), "day")
    assert second.estimate.rows == 400
    for found in (second.estimate, quantifier.estimate(log)):
        assert found.performance.accuracy_before.value == pytest.approx((log["label"] == "fraud").mean(), abs=0.04)


def test_bad_times_are_errors(quantifier):
    log = draw([0.2], 2, 4)
    for times, message in [
        (["03/04/2026"] * 2, "date_order="),
        ([1, None], "row 1.*missing"),
        ([1], "1 values for 2 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            ls.Monitor(quantifier).update(log, times)
