"""Fixed samples, and the methods that need no classifier."""

import pickle
import subprocess

import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

COUNTS = [(90, 10), (20, 80), (50, 50), (0, 100), (70, 30), (35, 65)]
MIXES = np.array(COUNTS) / 100


def rows(counts, seed):
    y = np.repeat([0, 1], counts)
    return (np.random.default_rng(seed).normal(size=(len(y), 3)) + 2.0 * y[:, None]).round(4), y


X, Y = rows((200, 200), 100)
SAMPLES = [rows(counts, seed)[0] for seed, counts in enumerate(COUNTS)]


def estimates(data=X, labels=Y, **options):
    found = ls.evaluate(data, labels, progress=False, **{"samples": SAMPLES, "prevalences": MIXES, **options})
    assert found.frame.failure.isna().all(), found.warnings
    return np.array(found.frame.estimated_prior.tolist())


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "dev").mkdir()
    pd.DataFrame(X).assign(label=Y)[["label", 0, 1, 2]].to_csv(tmp_path / "train.txt", index=False)
    for index, sample in enumerate(SAMPLES):
        pd.DataFrame(sample).to_csv(tmp_path / "dev" / f"{index}.txt", index=False)
    pd.DataFrame(MIXES).to_csv(tmp_path / "true.txt", index_label="id")
    return tmp_path


class Midpoint:
    """A quantifier of the user's own, which counts the rows beyond the middle."""

    def fit(self, x, y):
        return self

    def predict(self, x):
        share = (np.asarray(x).mean(axis=1) > 1).mean()
        return [1 - share, share]


def test_lists_folders_and_the_command_agree(folder, command):
    methods = ["auto", "edx", Midpoint()]
    expected = estimates(methods=methods)
    assert np.abs(expected - np.tile(MIXES, (3, 1))).max() < 0.08
    np.testing.assert_allclose(expected[12:], [Midpoint().predict(sample) for sample in SAMPLES])
    files = {"samples": folder / "dev", "prevalences": folder / "true.txt", "methods": methods}
    np.testing.assert_allclose(estimates(**files), expected, atol=1e-9)
    np.testing.assert_allclose(estimates(pd.read_csv(folder / "train.txt"), "label", **files), expected, atol=1e-9)
    line = "adapt --train train.txt --target dev --submission mixes.txt"
    subprocess.run([command, *line.split()], cwd=folder, check=True, capture_output=True)
    np.testing.assert_allclose(pd.read_csv(folder / "mixes.txt", index_col="id"), expected[:6], atol=1e-9)


def test_own_classifiers_score_each_sample(folder):
    model = LogisticRegression().fit(X, Y)
    expected = [model.predict_proba(sample).mean(axis=0) for sample in SAMPLES]
    own = {"methods": ["pcc"], "classifiers": LogisticRegression()}
    np.testing.assert_allclose(estimates(**own), expected, atol=1e-9)
    np.testing.assert_allclose(estimates(samples=folder / "dev", **own), expected, atol=1e-9)
    matrices = [sparse.csr_matrix(sample) for sample in SAMPLES]
    np.testing.assert_allclose(estimates(sparse.csr_matrix(X), samples=matrices, **own), expected, atol=1e-4)
    scores = [model.predict_proba(sample) for sample in SAMPLES]
    found = estimates(None, scores=model.predict_proba(X), samples=scores, methods=["pcc"])
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_samples_may_be_texts():
    def texts(counts):
        return [f"{['bad', 'good'][label]} film number {row}" for row, label in enumerate(np.repeat([0, 1], counts))]

    classifier = make_pipeline(CountVectorizer(), LogisticRegression())
    found = estimates(texts((200, 200)), samples=list(map(texts, COUNTS)), methods=["cc"], classifiers=classifier)
    np.testing.assert_allclose(found, MIXES)


def test_a_frame_of_mixes_is_matched_by_name(tmp_path):
    samples = dict(zip("abcdef", SAMPLES, strict=True))
    mixes = pd.DataFrame(MIXES, index=list(samples)).iloc[::-1, ::-1]
    found = ls.evaluate(X, Y, samples=samples, prevalences=mixes, methods=["cc", "em"], reference="em", progress=False)
    assert found.frame.period.tolist()[:6] == list(samples)
    np.testing.assert_allclose(found.frame.true_prior.tolist()[:6], MIXES)
    found.save(tmp_path)
    assert (tmp_path / "figures" / "ranks.svg").read_text() == found.figures()["ranks.svg"]
    assert "Each method against em" in found.markdown()
    for wrong, message in [(MIXES[:5], "shape"), (100 * MIXES, "sum to 1"), (None, "go together")]:
        with pytest.raises(ValueError, match=message):
            estimates(prevalences=wrong)


def test_an_index_of_names_is_never_passed_over(folder):
    mixes = pd.DataFrame(MIXES, index=[f"{index}.txt" for index in range(6)]).iloc[::-1]
    found = ls.evaluate(X, Y, samples=folder / "dev", prevalences=mixes, methods=["cc"], progress=False)
    np.testing.assert_allclose(found.frame.true_prior.tolist(), MIXES)
    with pytest.raises(ValueError, match="no row for the sample"):
        estimates(prevalences=mixes.set_axis(list("abcdef")))


@pytest.mark.parametrize("method", ["hdx", "dmx", "edx"])
def test_a_feature_quantifier_gives_what_an_experiment_does(method):
    fitted = pickle.loads(pickle.dumps(ls.FeatureQuantifier(method).fit(X, Y)))
    np.testing.assert_allclose([fitted.predict(sample) for sample in SAMPLES], estimates(methods=[method]), atol=1e-9)
    with pytest.raises(ValueError, match="ClassifierQuantifier"):
        ls.FeatureQuantifier("em").fit(X, Y)


def test_bayes_cc_gives_its_draws():
    model = LogisticRegression().fit(X, Y)
    found = ls.Quantifier(model.predict_proba(X), Y, method="bayes-cc").estimate(model.predict_proba(SAMPLES[1]))
    assert found.draws.shape == (1000, 2)
    np.testing.assert_allclose(found.draws.mean(axis=0), found.target_prior)


def test_an_array_of_true_mixes_is_in_the_order_of_the_sorted_labels():
    frame = pd.DataFrame({"p_dog": [0.1, 0.9] * 20, "p_cat": [0.9, 0.1] * 20})
    samples, labels = [frame.iloc[[0, 0, 0, 1]]] * 2, ["cat", "dog"] * 20
    results = ls.evaluate(scores=frame, labels=labels, samples=samples, prevalences=[[0.75, 0.25]] * 2, methods=["cc"])
    assert results.frame["ae"].max() == pytest.approx(0)


def test_what_the_reader_assumed_of_a_sample_is_warned_of():
    frame = pd.DataFrame({"cat": [0.9, 0.1] * 20, "dog": [0.1, 0.9] * 20})
    samples = [frame.iloc[:4].assign(like_count=[1, 5, 2, 3])] * 2
    with pytest.warns(ls.LabelShiftWarning, match="like_count"):
        ls.evaluate(
            scores=frame, labels=["cat", "dog"] * 20, samples=samples, prevalences=[[0.5, 0.5]] * 2, methods=["cc"]
        )


@pytest.mark.parametrize("kind", ["scores", "data"])
def test_advice_on_a_folder_can_be_followed(tmp_path, kind):
    frame = pd.DataFrame({"cat": [0.9, 0.1] * 20, "dog": [0.1, 0.9] * 20})
    sample = frame.iloc[[0, 0, 0, 1]].assign(count=[1, 5, 2, 3], note="café")

    def error(**options):
        given = {kind: frame, "labels": ["cat", "dog"] * 20, "prevalences": [[0.75, 0.25]], "methods": ["cc"]}
        found = ls.evaluate(**given, samples=tmp_path, progress=False, **options)
        return found.frame.failure[0] or found.frame["ae"][0]

    sample.to_csv(tmp_path / "0.csv", index=False)
    assert "pass `ignore=" in error()
    assert error(ignore=["count", "note"]) == pytest.approx(0)
    sample.to_csv(tmp_path / "0.csv", index=False, encoding="windows-1252")
    assert "pass a table that you have parsed yourself" in error(ignore=["count", "note"])
    (tmp_path / "0.csv").unlink()
    sample.to_parquet(tmp_path / "0.parquet")
    assert "this is Parquet" in error()


def test_arrays_of_samples_are_lined_up_with_a_frame():
    np.testing.assert_allclose(
        estimates(pd.DataFrame(X, columns=list("abc")), methods=["cc"]), estimates(methods=["cc"])
    )
    frame = pd.DataFrame({"dog": [0.1, 0.9] * 20, "cat": [0.9, 0.1] * 20})
    given = {"samples": [frame.to_numpy()[[0, 0, 0, 1]]], "prevalences": [[0.25, 0.75]], "classes": ["dog", "cat"]}
    found = ls.evaluate(scores=frame, labels=["cat", "dog"] * 20, methods=["cc"], **given)
    assert found.frame["ae"][0] == pytest.approx(0)
    with pytest.raises(ValueError, match="a Data has its own ignore"):
        ls.evaluate(ls.Data(X, Y), ignore="a")
