"""Costs, goals, sets and expected performance."""

import pickle

import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support


def draw(rows, rate, seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < rate).astype(int)
    return 1 / (1 + np.exp(-3 * (rng.normal(size=rows) + 2 * y - 1))), y


@pytest.fixture(scope="module")
def quantifier():
    return ls.Quantifier(*draw(5000, 0.5, 0))


def test_costs_decide_by_a_threshold_on_the_original_score(quantifier, tmp_path):
    scores, y = draw(20_000, 0.1, 1)
    found = quantifier.estimate(scores, cost={1: 20}, sets=0.9)
    rows = quantifier.decide(scores, found)
    assert np.array_equal(rows.decision, scores >= found.decisions.threshold)
    assert np.array_equal(rows.decision, (rows.probabilities * [1, 20]).argmax(axis=1))
    # The likelihood ratio is the score's odds to the power 2/3, and must be 9 to 20.
    assert found.decisions.threshold == pytest.approx(1 / (1 + (20 / 9) ** 1.5), abs=0.04)
    assert np.mean(np.where(y, 20, 1) * (rows.decision != y)) == pytest.approx(
        found.decisions.expected_cost_after, rel=0.1
    )
    assert rows.set[np.arange(len(y)), y].mean() == pytest.approx(0.9, abs=0.015)
    assert rows.set.sum(axis=1).mean() == pytest.approx(found.sets.expected_size, abs=0.02)

    quantifier.save(tmp_path / "today", pickle.loads(pickle.dumps(found)))
    served = ls.Quantifier.load(tmp_path / "today").decide(scores)
    assert np.array_equal(served.decision, rows.decision) and np.array_equal(served.set, rows.set)


def test_a_table_may_have_a_review(quantifier):
    scores, _ = draw(2000, 0.3, 2)
    costs = {0: {"allow": 0, "review": 1, "block": 10}, 1: {"allow": 10, "review": 1, "block": 0}}
    days = np.arange(2000) % 2
    for table in (costs, pd.DataFrame(costs).T):
        found = quantifier.estimate(scores, costs=table, by=days)
        rows = quantifier.decide(scores, found, by=days)
        assert [threshold.above for threshold in found[0].decisions.thresholds] == ["review", "block"]
        assert np.array_equal(rows.decision == "review", np.abs(rows.probabilities[:, 1] - 0.5) < 0.4)


def test_performance_agrees_with_scikit_learn_on_the_labels(quantifier):
    scores, y = draw(20_000, 0.2, 3)
    found = quantifier.estimate(scores, precision=0.8)
    for when, predicted in [("before", scores > 0.5), ("after", quantifier.rescale(scores, found) > 0.5)]:
        for name, truth in zip(
            ["precision", "recall", "f1"], precision_recall_fscore_support(y, predicted), strict=False
        ):
            rate = getattr(found.performance, f"{name}_{when}")
            assert rate.value == pytest.approx(truth, abs=0.03) and np.all(rate.lower < rate.upper)
    assert y[quantifier.decide(scores, found).decision == 1].mean() == pytest.approx(0.8, abs=0.04)


def test_bad_plans_are_errors(quantifier):
    for plan, message in [
        ({"cost": {1: -1}}, "missing '1' is -1"),
        ({"cost": {1: None}}, "missing '1' is NaN"),
        ({"cost": {"fraud": 2}}, "'fraud' is none of the classes"),
        ({"cost": 20}, "must name the classes"),
        ({"costs": {0: {"a": 0, "b": 1}, 1: {"a": 1}}}, "'b' for class '1' is NaN"),
        ({"cost": {1: 2}, "recall": 0.9}, "only one"),
        ({"sets": 0.9999}, "9999 holdout rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            quantifier.estimate([0.5] * 30, **plan)
    with pytest.raises(TypeError, match="'set'"):
        quantifier.estimate([0.5], set=0.9)
    with pytest.raises(ValueError, match="nothing to decide by"):
        quantifier.decide([0.5], quantifier.estimate(draw(100, 0.5, 0)[0]))
