"""Weighted holdouts, clusters and new classes."""

import pickle

import dask.dataframe as dd
import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest
from labelshift_rs import dask as lsd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

NAMES = ["a", "b", "c"]
STUDY = pd.DataFrame({"verdict": ["pos", "neg"] * 2, "label": ["pos", "pos", "neg", "neg"], "n": [80, 20, 10, 490]})
SCREENED = pd.DataFrame({"verdict": ["pos", "neg"], "n": [490, 4510]})


def width(found):
    return found.interval.upper - found.interval.lower


def answers(questions=400):
    """Three systems on the same questions. The last is right wherever the first is."""
    rng = np.random.default_rng(0)
    hardness = np.repeat(rng.random(questions), 3)
    is_right = hardness < np.tile([0.5, 0.3, 0.65], questions)
    words = np.array(["fail", "pass"])
    return pd.DataFrame(
        {
            "question": np.repeat(range(questions), 3),
            "system": ["base", "worse", "better"] * questions,
            "verdict": words[1 * (is_right ^ (rng.random(len(hardness)) < 0.05))],
            "label": words[1 * is_right],
        }
    )


def test_a_published_table_gives_the_estimate_of_rogan_and_gladen():
    expected = (0.098 - 0.02) / (0.8 - 0.02)
    assert ls.estimate(STUDY, "label", SCREENED, count="n", method="acc").target_prior[1] == pytest.approx(expected)
    assert ls.estimate(STUDY, "label", SCREENED, count="n").target_prior[1] == pytest.approx(expected, abs=0.005)
    fitted = ls.Quantifier(list(STUDY["verdict"]), list(STUDY["label"]), method="acc", holdout_count=STUDY["n"].values)
    for quantifier in (fitted, pickle.loads(pickle.dumps(fitted))):
        assert quantifier.estimate(["pos", "neg"], count=[490, 4510]).target_prior[1] == pytest.approx(expected)


def test_a_column_of_counts_is_never_passed_over():
    with pytest.raises(ValueError, match="holdout_count="):
        ls.Quantifier(STUDY, "label")
    with pytest.raises(ValueError, match="count="):
        ls.Quantifier(STUDY, "label", holdout_count="n").estimate(SCREENED)


def test_weights_are_worth_less_than_counts(scores):
    holdout, y, target = scores
    masses = np.arange(len(y)) % 5 + 1
    counted, weighted = (
        ls.estimate(holdout, y, target, method="pacc", **{name: masses}) for name in ("holdout_count", "holdout_weight")
    )
    np.testing.assert_allclose(counted.target_prior, weighted.target_prior)
    assert (width(weighted) > width(counted)).all()


def test_equal_rows_of_a_cluster_are_worth_one_in_arrays_frames_and_dask(scores):
    holdout, y, target = scores
    quantifier = ls.Quantifier(holdout, np.array(NAMES)[y], method="pacc")
    ids = np.repeat(range(len(target)), 4)
    frame = pd.DataFrame(target[ids], columns=NAMES).assign(question_id=ids)
    found = quantifier.estimate(target[ids], cluster=ids)
    assert found.clusters.design_effect == pytest.approx(4, rel=0.01)
    np.testing.assert_allclose(width(found), width(quantifier.estimate(target)), rtol=0.01)
    for other in (quantifier.estimate(frame), lsd.estimate(quantifier, dd.from_pandas(frame, npartitions=3))):
        assert other.clusters.column == "question_id"
        np.testing.assert_allclose(width(other), width(found))


def test_shared_questions_pair_the_systems():
    rows = answers()
    found = ls.estimate(target=rows, use_labels=True, by="system", compare=True, reference="better")
    assert found["better"].difference is None and found["base"].difference.paired
    passed = (rows.pivot(index="question", columns="system", values="label") == "pass").astype(float)
    gaps = passed["base"] - passed["better"]
    difference = found["base"].difference
    assert difference.value[1] == pytest.approx(gaps.mean())
    # Two comparisons share the 5%.
    assert difference.upper[1] - difference.lower[1] == pytest.approx(2 * 2.241 * gaps.sem(), rel=0.1)
    assert [name for name, group in found.items() if group.could_be_highest[1]] == ["better"]


def test_whole_questions_are_picked_with_no_holdout():
    rows = answers()
    unlabelled = rows.drop(columns="label")
    picked = ls.pick(unlabelled, 150)
    assert list(rows["question"][picked.rows].value_counts()) == [3] * 50
    found = ls.estimate(target=unlabelled, picked=picked, target_labels=rows["label"].to_numpy()[picked.rows])
    assert found.interval.lower[1] < (rows["label"] == "pass").mean() < found.interval.upper[1]


def test_labels_of_a_new_class_measure_its_share(features, scores):
    holdout, y, target = scores
    labels = np.where(np.arange(len(target)) % 10 == 0, "bird", np.array(NAMES)[features[3]])
    found = ls.Quantifier(holdout, np.array(NAMES)[y]).estimate(target, labels=labels, use_labels=True)
    assert found.unknown.value == pytest.approx(0.1)
    np.testing.assert_allclose(found.target_prior, [0.05, 0.15, 0.8])


def test_folds_keep_a_group_whole():
    rng = np.random.default_rng(0)
    patients = np.repeat(range(200), 6)
    x, y = rng.normal(size=(200, 5))[patients] + 0.01 * rng.normal(size=(1200, 5)), patients % 2
    # The features say nothing of the class, but they do tell the patients apart.
    apart, whole = (
        ls.ClassifierQuantifier(KNeighborsClassifier(3), "pacc").fit(x, y, groups=groups).estimate(x[::2] * -1)
        for groups in (None, patients)
    )
    assert width(apart)[1] < 0.15 and width(whole)[1] > 0.5


def test_a_holdout_of_training_rows_is_refused_unless_it_is_trusted(features):
    x, y, target, _ = features
    tree = DecisionTreeClassifier(random_state=0).fit(x, y)
    arguments = (tree.predict_proba(x), y, tree.predict_proba(target))
    with pytest.raises(ValueError, match="trust_holdout"):
        ls.estimate(*arguments)
    # A holdout with no errors leaves the count as it is.
    trusted = ls.estimate(*arguments, method="acc", trust_holdout=True)
    np.testing.assert_allclose(trusted.target_prior, arguments[2].mean(axis=0))
