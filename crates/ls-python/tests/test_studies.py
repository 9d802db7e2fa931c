"""The table and the figure of groups, and regressions."""

import json
import pickle
import subprocess
from xml.etree import ElementTree

import labelshift_rs as ls
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression


@pytest.fixture
def posts():
    rng = np.random.default_rng(0)
    month, likes = rng.integers(1, 13, 4000), rng.integers(0, 100, 4000)
    is_angry = rng.random(4000) < 0.1 + 0.02 * (month - 1) + 0.002 * likes
    score = 1 / (1 + np.exp(2 - 4 * is_angry - 0.1 * month - 2 * rng.normal(size=4000)))
    columns = {"month": [f"2025-{one:02}" for one in month], "likes": likes, "angry": score, "calm": 1 - score}
    truth = pd.Series(np.where(is_angry, "angry", "calm"))
    return pd.DataFrame(columns).assign(label=truth.where(rng.random(4000) < 0.1)), truth


def run(command, folder, frame, *words):
    frame.to_csv(folder / "posts.csv", index=False)
    line = [command, *words, "--target", "posts.csv", "--positive", "angry"]
    return subprocess.run(line, cwd=folder, check=True, capture_output=True, text=True).stdout


def test_groups_are_a_dict_with_the_commands_table_and_figure(posts, command, tmp_path):
    found = ls.estimate(target=posts[0], use_labels=True, by="month", positive="angry", compare=True)
    assert isinstance(found, dict) and list(found) == [f"2025-{month:02}" for month in range(1, 13)]
    flags = ["--use-labels", "--by", "month", "--compare", "--table", "t.csv", "--report", "f.svg"]
    run(command, tmp_path, posts[0], "estimate", *flags)
    pd.testing.assert_frame_equal(found.frame, pd.read_csv(tmp_path / "t.csv"))
    assert found.svg() == (tmp_path / "f.svg").read_text() == pickle.loads(pickle.dumps(found)).svg()
    assert ElementTree.fromstring(found._repr_svg_()).tag.endswith("svg") and found.svg() in found._repr_html_()
    assert "| 2025-03 | angry |" in found.markdown() and "2025-03 & angry" in found.latex()


def test_the_frame_keeps_the_types_of_groups_and_classes():
    found = ls.estimate([0.25, 0.75], [0, 1], [0.25, 0.75], method="pcc", by=[2020, 2019], point_only=True)
    assert found.frame[["group", "class", "share"]].values.tolist() == [
        [2019, 0, 0.25],
        [2019, 1, 0.75],
        [2020, 0, 0.75],
        [2020, 1, 0.25],
    ]
    assert found.frame["lower"].isna().all() and ">2019<" in found.svg()


def test_a_regression_is_the_commands_from_any_form_of_the_rows(posts, command, tmp_path):
    frame = posts[0]
    printed = json.loads(run(command, tmp_path, frame, "regress", "--on", "month,likes", "--json"))
    scores, named = frame[["angry", "calm"]], {"labels": frame["label"], "positive": "angry"}
    for found in [
        ls.regress(frame, ["month", "likes"], positive="angry"),
        ls.regress(pl.from_pandas(frame), ["month", "likes"], positive="angry"),
        ls.regress(scores, frame[["month", "likes"]], **named),
        ls.regress(scores.to_numpy(), {"month": frame["month"], "likes": list(frame["likes"])}, **named),
    ]:
        assert list(found.terms) == printed["terms"] == list(found.frame.index)
        assert found.lower == pytest.approx(printed["lower"]) and found.upper == pytest.approx(printed["upper"])


def test_with_every_label_the_coefficients_are_scikit_learns(posts):
    frame, truth = posts
    x = np.column_stack([frame["month"].str[-2:].astype(int) - 1, frame["likes"]])
    weights = 1 + np.arange(len(frame)) % 3
    peers = {"linear": LinearRegression(), "logistic": LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12)}
    for model, peer in peers.items():
        peer.fit(x, truth == "angry", sample_weight=weights)
        found = ls.regress(frame.assign(label=truth), ["month", "likes"], positive="angry", model=model, weight=weights)
        assert found.coefficients == pytest.approx([*np.ravel(peer.intercept_), *np.ravel(peer.coef_)], rel=1e-6)


def test_picked_rows_give_intervals_that_cover(posts):
    frame, truth = posts[0].drop(columns="label"), posts[1]
    slope = ls.regress(frame, "month", labels=truth, positive="angry").coefficients[1]
    errors = []
    for seed in range(60):
        picked = ls.pick(frame, 300, seed=seed)
        found = ls.regress(frame, "month", labels=truth.to_numpy()[picked.rows], picked=picked, positive="angry")
        errors.append((found.coefficients[1] - slope) / found.standard_errors[1])
    assert abs(np.mean(errors)) < 0.35 and np.std(errors) < 1.15


def test_a_regression_with_no_labels_or_other_rows_is_refused(posts):
    frame = posts[0]
    with pytest.raises(ValueError, match="pick"):
        ls.regress(frame.drop(columns="label"), "month", positive="angry")
    with pytest.raises(ValueError, match="another index"):
        ls.regress(frame, frame[["likes"]][::-1], positive="angry")
    with pytest.raises(ValueError, match="each of the 4000 rows"):
        ls.regress(frame, {"size": [1, 2, 3]}, positive="angry")
