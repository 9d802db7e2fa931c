"""A target's labels, picking rows, comparing groups, and judges."""

import pickle

import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest


def draw(rows, rate, seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) < rate * rows).astype(int)
    p = 1 / (1 + np.exp(-2 * (rng.normal(size=rows) + 2 * y - 1)))
    return pd.DataFrame({"cat": 1 - p, "dog": p}), np.array(["cat", "dog"], dtype=object)[y]


@pytest.fixture(scope="module")
def quantifier():
    return ls.Quantifier(*draw(1000, 0.5, 0))


def test_labels_enter_the_estimate(quantifier):
    target, y = draw(3000, 0.2, 1)
    assert quantifier.estimate(target, labels=y, use_labels=True).target_prior == pytest.approx([0.8, 0.2])
    forms = [[*y[:100], *[blank] * 2900] for blank in (None, np.nan, pd.NA, "")]
    found = [quantifier.estimate(target, labels=labels, use_labels=True) for labels in forms]
    found.append(quantifier.estimate(target.assign(label=forms[0]), use_labels=True))
    assert {(e.labels.rows, e.target_prior[1], e.warnings) for e in found} == {(100, found[0].target_prior[1], ())}
    assert found[0].target_prior[1] == pytest.approx(0.2, abs=0.03)
    assert found[0].interval.limited_by == "labels" and found[0].labels.more_to_halve > 200

    alone = ls.estimate(target=target.assign(label=forms[0]), use_labels=True)
    assert alone.interval.lower[1] < 0.2 < alone.interval.upper[1] and alone.verdict is None
    with pytest.raises(ValueError, match="row 0.*'cta'"):
        quantifier.estimate(target, labels=["cta", *y[1:]], use_labels=True)
    with pytest.raises(ValueError, match="no labels to use"):
        quantifier.estimate(target, use_labels=True)


def test_picked_rows_come_back(quantifier):
    target, y = draw(3000, 0.2, 2)
    picked = quantifier.pick(target, 100)
    found = quantifier.estimate(target, labels=y[picked.rows], picked=picked)
    assert len(set(picked.rows)) == 100 and found.interval.lower[1] < 0.2 < found.interval.upper[1]
    assert found.interval.upper - found.interval.lower == pytest.approx(picked.expected_width, rel=0.3)
    assert quantifier.estimate(target, labels=y[picked.rows[:40]], picked=picked).labels.rows == 40

    columns = pd.DataFrame({"label": y[picked.rows], "pick_weight": picked.weights}, index=picked.rows)
    assert quantifier.estimate(target.join(columns), use_labels=True).target_prior == pytest.approx(found.target_prior)
    with pytest.warns(ls.LabelShiftWarning, match="only the picked rows"):
        alone = quantifier.estimate(columns.join(target), use_labels=True)
    assert alone.target_prior[1] == pytest.approx(np.average(columns["label"] == "dog", weights=picked.weights))
    with pytest.raises(ValueError, match="picked rows alone"):
        quantifier.estimate(target, labels=y, picked=picked)
    for other in (target[::-1], target[:-1], pd.concat([target, target])):
        with pytest.raises(ValueError, match="not the target"):
            quantifier.estimate(other, labels=y[picked.rows], picked=picked)
    with pytest.raises(ValueError, match="another index"):
        quantifier.estimate(target, labels=columns["label"].sort_index(), picked=picked)
    with pytest.raises(ValueError, match="budget"):
        quantifier.pick(target, -1)


def test_groups_are_compared(quantifier):
    runs = pd.concat([draw(5000, 0.3, 3)[0].assign(system="a"), draw(5000, 0.4, 4)[0].assign(system="b")])
    found = ls.estimate(target=runs, quantifier=quantifier, by="system", compare=True)
    assert found["a"].difference is None and not found["b"].difference.assumes_label_shift
    assert found["b"].difference.lower[1] < 0.1 < found["b"].difference.upper[1]
    assuming = ls.Quantifier(*draw(1000, 0.5, 0), method="auto:assume=label-shift")
    narrow = assuming.estimate(runs, by="system", compare=True)["b"].difference
    assert narrow.assumes_label_shift and 0 < narrow.lower[1] < 0.1 < narrow.upper[1]
    with pytest.raises(ValueError, match="two groups"):
        quantifier.estimate(runs, compare=True)


@pytest.mark.parametrize("words", [["fail", "unsure", "pass"], [1, 3, 5], [1.0, 3.0, 5.0]])
def test_verdicts_give_the_rate(words, tmp_path):
    said, truth = np.repeat(words * 2, [280, 80, 40, 20, 60, 320]), np.repeat(["fail", "pass"], 400)
    today = np.repeat(words, [850, 650, 2500])
    judge = ls.Quantifier(said, truth)
    found = judge.estimate(today.tolist())
    assert found.classes == ("fail", "pass") and found.target_prior == pytest.approx([0.25, 0.75], abs=0.005)
    assert judge.rescale(today)[-1] == pytest.approx([0.04, 0.96], abs=0.005)

    judge.save(tmp_path / "judge")
    frames = pd.DataFrame({"id": range(800), "llm": said}), pd.DataFrame({"llm": today})
    for again in (
        pickle.loads(pickle.dumps(judge)).estimate(pd.Series(today)),
        ls.estimate(target=frames[1], quantifier=tmp_path / "judge", verdict="llm"),
        ls.estimate(frames[0], truth, frames[1], verdict="llm"),
    ):
        assert again.target_prior == pytest.approx(found.target_prior)


def test_predicted_labels_are_verdicts():
    for no, yes in [("no", "yes"), (False, True), (0, 1)]:
        said, truth = np.repeat([no, yes] * 2, [1600, 400, 200, 1800]), np.repeat([no, yes], 2000)
        for method in ["auto", "acc"]:
            found = ls.estimate(said, truth, np.repeat([no, yes], [2950, 2050]), method=method)
            assert found.target_prior == pytest.approx([0.7, 0.3], abs=0.005)


def test_true_and_false_get_their_meaning_from_the_labels():
    frame = pd.DataFrame({"ok": [True, False] * 20, "human": ["correct", "wrong"] * 20})
    today = [True] * 30 + [False] * 10
    assert ls.estimate(frame, "human", today, method="cc").target_prior == pytest.approx([0.75, 0.25])


def test_verdicts_that_cannot_be_used_are_errors():
    with pytest.raises(ValueError, match="2 different verdicts for 3 classes"):
        ls.Quantifier(["good", "bad"] * 3, ["a", "b", "c"] * 2)
    judge = ls.Quantifier(["good", "bad"] * 20, ["a", "b"] * 20)
    for word, message in [("odd", "row 1.*'odd'"), (None, "row 1.*is missing")]:
        with pytest.raises(ValueError, match=message):
            judge.estimate(["good", word])


@pytest.mark.parametrize("form", ["grade {}", "level: {}", "{} stars", "{}/5", "{} - fine", "option ({})", "{} of 5"])
def test_a_verdict_may_have_a_number_in_it(form):
    holdout, y, target = [0, 1, 1, 2] * 50, [0, 0, 1, 1] * 50, [0] * 10 + [1] * 50 + [2] * 40
    found = ls.estimate([form.format(v) for v in holdout], y, [form.format(v) for v in target])
    assert found.target_prior == pytest.approx(ls.estimate(holdout, y, target).target_prior)
    assert len(ls.pick([form.format(v) for v in target], 10).rows) == 10
