"""What release 0.2 added, and a pickle that it wrote.

The scores are calibrated on a holdout that is half fraud. The target is an exact mix with a quarter fraud.
"""

import pickle
from operator import attrgetter
from pathlib import Path

import labelshift_rs as ls
import numpy as np
import pytest
from nearest_mean import NearestMean
from pytest import approx

pytestmark = pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")

MIX = approx([0.75, 0.25], abs=0.03)


def cards(ok, fraud):
    rows = [np.tile(np.repeat([0.1, 0.4, 0.6, 0.9], n), k) for n, k in [([18, 3, 2, 2], ok), ([2, 2, 3, 18], fraud)]]
    scores = np.concatenate(rows)
    return np.column_stack([1 - scores, scores]), np.repeat([0, 1], [25 * ok, 25 * fraud])


TARGET, TRUTH = cards(30, 10)
DAYS = np.arange(1000) // 25 % 2


def assert_has(value, names):
    assert all(attrgetter(name)(value) is not None for name in names.split())


def test_history_weights_groups_and_labels():
    quantifier = ls.Quantifier(*cards(40, 40), holdout_by=np.arange(2000) // 25 % 5, positive=1)
    found = quantifier.estimate(TARGET, by=DAYS, compare=True, weight=np.ones(1000), labels=TRUTH)[1]
    assert found.target_prior == MIX and found.verdict == "changed" and len(found.frame) == 2
    assert_has(found, "method rows effective_rows calibration dispersion could_move if_inputs_shifted readings_differ")
    assert_has(found, "interval.limited_by history.periods history.inputs_drifted history.blend history.message")
    assert_has(found.difference, "value lower upper level assumes_label_shift")
    assert_has(found.scores, "rows true_prior absolute_error accuracy_before accuracy_after")
    assert quantifier.estimate(TARGET, count=np.full(1000, 2)).rows == 2000

    some = np.where(np.arange(1000) % 3 == 0, TRUTH, np.nan)
    assert_has(quantifier.estimate(TARGET, labels=some, use_labels=True).labels, "rows target_prior p_value")
    assert ls.estimate(target=TARGET, target_labels=some, use_labels=True).target_prior == MIX
    picked = quantifier.pick(TARGET, budget=100, level=0.9, seed=1)
    assert_has(picked, "rows weights expected_width")
    assert quantifier.estimate(TARGET, labels=TRUTH[picked.rows], picked=picked).labels.rows == 100

    judge = ls.Quantifier(["fine", "unsure", "unsure", "bad"] * 100, [0, 0, 1, 1] * 100)
    assert judge.estimate(["fine"] * 300 + ["unsure"] * 400 + ["bad"] * 100).target_prior == MIX


def test_deciding_and_serving(tmp_path):
    quantifier = ls.Quantifier(*cards(40, 40), method="pacc")
    found = quantifier.estimate(TARGET, cost={1: 4}, sets=0.9, per_class=True)
    assert found.decisions.threshold == approx(3 / 7, abs=1e-4)
    assert_has(found.decisions, "actions expected_cost_before expected_cost_after positive thresholds")
    assert_has(found, "sets.level sets.per_class sets.expected_size performance.accuracy_after.lower performance.doubt")
    assert_has(found.performance, "accuracy_before precision_before precision_after recall_after f1_after")
    assert_has(quantifier.estimate(TARGET, recall=0.7).decisions.goal, "measure wanted reached precision recall")
    assert quantifier.estimate(TARGET, precision=0.7).decisions.goal.precision.value == approx(0.75, abs=0.01)

    quantifier.save(tmp_path / "today", found)
    served = ls.Quantifier.load(tmp_path / "today")
    assert served.correct([[0.1, 0.9]])[0] == approx([0.25, 0.75])
    assert_has(served.decide(TARGET), "probabilities decision set")
    costs = {0: {"pass": 0, "review": 1}, 1: {"pass": 4, "review": 0}}
    assert served.decide([[0.1, 0.9]], costs=costs).decision[0] == "review"
    quantifier.save(tmp_path / "fit")
    assert ls.estimate(target=TARGET, quantifier=tmp_path / "fit").target_prior == MIX


def test_monitoring(tmp_path):
    quantifier = ls.Quantifier(*cards(40, 40))
    settings = {"every": "day", "time_zone": "UTC", "date_order": "dmy", "use_labels": True, "below": {0: 0.1}}
    monitor = ls.Monitor(quantifier, above={1: 0.1}, state=tmp_path / "state", **settings)
    (period,) = monitor.update(TARGET, time=["01/03/2026"] * 1000, labels=TRUTH)
    assert period.period == "2026-03-01" and period.estimate.target_prior == MIX and len(period.uncorrected) == 2
    assert_has(period.alarms[0], "kind class_ size start message")
    monitor.report(tmp_path / "page.html")
    assert monitor.verdict and "2026-03-01" in (tmp_path / "page.html").read_text()


def test_a_study(tmp_path):
    scores, labels = cards(40, 40)
    methods = {"pacc": "pacc", "mine": lambda holdout, labels, target: target.mean(axis=0)}
    data = [ls.Data(scores, labels, name="cards")]
    results = ls.evaluate(data, methods=methods, classifiers=NearestMean(), splits=1, batches=20, batch_size=200)
    errors = results.frame.groupby("method")["ae"].mean()
    assert errors["pacc"] < errors["mine"] and len(results.summary)
    results.save(tmp_path)
    assert (tmp_path / "results.csv").exists()
    (batch,) = ls.draw(labels, "uniform", batches=1, batch_size=10)
    assert batch.prior[1] == approx(labels[batch.rows].mean())
    assert ls.metrics.absolute_error([1, 0], [0.75, 0.25]) == 0.25
    assert ls.metrics.normalized_match_distance([1, 0, 0], [0, 0, 1]) == 1


def test_the_pickle_opens_whole():
    stored = pickle.loads(Path(__file__).with_name("0_2.pickle").read_bytes())
    quantifier, estimate, picked = stored["quantifier"], stored["estimate"], stored["picked"]
    assert quantifier.estimate(TARGET).target_prior == MIX and estimate.target_prior == MIX
    assert_has(estimate, "history.blend scores.rows performance.accuracy_after.value decisions.threshold sets.level")
    assert list(quantifier.decide([[0.9, 0.1], [0.1, 0.9]], estimate).decision) == [0, 1]
    assert quantifier.estimate(TARGET, labels=TRUTH[picked.rows], picked=picked).labels.rows == 50
    assert stored["judge"].estimate(["fine"] * 300 + ["unsure"] * 400 + ["bad"] * 100).target_prior == MIX

    assert stored["period"].estimate.target_prior == MIX
    assert stored["monitor"].update(cards(10, 30)[0], time=[4] * 1000)[0].alarms
    assert stored["on_features"].estimate(TARGET).target_prior == MIX
    assert stored["adapter"].get_importance_weights(TARGET) == approx([1.5, 0.5], abs=0.06)
