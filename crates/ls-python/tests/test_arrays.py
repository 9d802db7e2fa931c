import pickle
import re
import threading
from pathlib import Path

import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest


def test_the_worked_example_in_every_form():
    assert ls.correct([0.75], 0.5, 0.25) == [0.5]
    assert ls.correct([[0.25, 0.75]], [0.5, 0.5], [0.75, 0.25]).tolist() == [[0.5, 0.5]]
    assert ls.correct([np.log(3)], 0.5, 0.25, logits=True) == pytest.approx([0.5])
    assert ls.correct(pd.Series([0.75], index=[7]), 0.5, 0.25).to_dict() == {7: 0.5}
    frame = pd.DataFrame({"id": ["x"], "dog": [0.75], "cat": [0.25]})
    corrected = ls.correct(frame, {"cat": 0.5, "dog": 0.5}, {"dog": 0.25, "cat": 0.75})
    assert corrected.to_dict("list") == {"id": ["x"], "dog": [0.5], "cat": [0.5]}
    assert frame["dog"][0] == 0.75


@pytest.mark.parametrize("method", sorted(set(ls.METHODS) - {"cc", "pcc"}))
def test_every_method_finds_the_shift(scores, method):
    holdout, y, target = scores
    found = ls.estimate(holdout[:, 2], y == 2, target[:, 2], method=method)
    assert found.classes == (False, True)
    assert found.interval.lower[1] <= found.target_prior[1] <= found.interval.upper[1]
    # T50 divides by a rate of one half, whose standard error in n rows is 1 / sqrt(n) of it.
    tolerance = 2 * 0.8 / np.sqrt((y == 2).sum()) if method == "t50" else 0.05
    assert found.target_prior[1] == pytest.approx(0.8, abs=tolerance)
    assert found.shift_p_value < 1e-6


def test_bbse_solves_its_linear_system(scores):
    holdout, y, target = scores
    weights = np.linalg.solve(holdout.T @ np.eye(3)[y] / len(y), target.mean(axis=0))
    quantifier = ls.Quantifier(holdout, y, method="bbse-soft")
    assert quantifier.get_importance_weights(target) == pytest.approx(weights)
    assert quantifier.quantify_and_weigh(target)[0] == pytest.approx(weights / 3)
    assert quantifier.rescale(target) == pytest.approx(target * weights / (target @ weights)[:, None])


def test_types_orders_and_names_do_not_matter(scores):
    holdout, y, target = scores
    expected = ls.estimate(holdout, y, target, method="pacc").target_prior
    for dtype in (np.float16, np.float32, ">f8", np.longdouble):
        found = ls.estimate(np.asfortranarray(holdout, dtype), y + 1, target.astype(dtype)[::-1], method="pacc")
        assert found.target_prior == pytest.approx(expected, abs=1e-3)
    names = np.array(["c", "a", "b"])
    shuffled = pd.DataFrame(target, columns=names)[["a", "b", "c"]].assign(day="mon")
    found = ls.estimate(pd.DataFrame(holdout, columns=names), pd.Series(names[y]), shuffled, method="pacc")
    assert found.classes == ("c", "a", "b") and found.target_prior == pytest.approx(expected)


def test_errors_and_warnings_are_python_s(scores):
    holdout, y, target = scores
    quantifier = pickle.loads(pickle.dumps(ls.Quantifier(holdout, y)))
    assert (quantifier.estimate(target).weights == ls.estimate(holdout, y, target).weights).all()
    for bad, message in [
        (np.where(np.arange(3) == 1, np.nan, target), "row 0: a score is missing or NaN"),
        (np.log(target), "log-probabilities"),
        (target[:0], "no rows"),
        (pd.DataFrame(target, columns=list("abc")), "lacks the holdout's columns"),
    ]:
        with pytest.raises(ValueError, match=message):
            quantifier.estimate(bad)
    with pytest.raises(ValueError, match="class '2' has no holdout rows"):
        ls.Quantifier(holdout, np.minimum(y, 1))
    for missing in [None, np.nan, pd.NA]:
        with pytest.raises(ValueError, match="row 0: the label is missing"):
            ls.Quantifier(holdout, [missing, *y[1:]])
    with pytest.raises(ValueError, match="impossible"):
        ls.correct([1.0], 0.5, 0.0)
    with pytest.warns(ls.LabelShiftWarning, match="too few"):
        quantifier.estimate(target[:1])
    with pytest.warns(ls.LabelShiftWarning, match="no mix of the holdout's classes explains"):
        quantifier.estimate(np.sqrt(target) / np.sqrt(target).sum(axis=1, keepdims=True))


def test_python_runs_while_rust_works(scores):
    holdout, y, target = scores
    quantifier, large, finished = ls.Quantifier(holdout, y, method="kdey"), np.tile(target, (100, 1)), threading.Event()
    threading.Thread(target=lambda: (quantifier.quantify_and_weigh(large), finished.set())).start()
    turns = 0
    while not finished.wait(0.001):
        turns += 1
    assert turns > 10


def test_the_manual_s_examples_run():
    page = Path(__file__).parents[3] / "docs/python.md"
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    assert len(blocks) >= 3
    exec("\n".join(blocks), {})
