import _thread
import threading
import time

import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest
import quapy as qp
from quapy.method.aggregative import ACC, EMQ, PACC
from quapy.method.non_aggregative import MaximumLikelihoodPrevalenceEstimation
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

SMALL = {"splits": 2, "batches": 6, "batch_size": 200, "progress": False}
NAMES = np.array(["z", "b", "m"])


def mean_score(holdout, labels, target):
    return target.mean(axis=0)


def estimates(results, method):
    return np.array(results.frame.query("method == @method").estimated_prior.tolist())


def test_our_methods_quapys_and_a_function_meet_the_same_batches(scores):
    methods = ["pcc", mean_score, "pacc", PACC(), "acc", ACC(), "em", EMQ()]
    results = ls.evaluate(scores=scores[0], labels=scores[1], methods=methods, **SMALL)
    assert len(results.frame) == 2 * 6 * 8 and results.frame.failure.isna().all()
    for ours, other, tolerance in [("pcc", "mean_score", 1e-12), ("pacc", "PACC", 2e-3), ("acc", "ACC", 2e-3)]:
        assert estimates(results, ours) == pytest.approx(estimates(results, other), abs=tolerance)
    assert estimates(results, "em") == pytest.approx(estimates(results, "EMQ"), abs=5e-3)
    row = results.frame.iloc[0]
    assert row.ae == pytest.approx(np.abs(np.subtract(row.true_prior, row.estimated_prior)).mean())


@pytest.mark.parametrize("form", [np.array, sparse.coo_matrix, pd.DataFrame, np.ndarray.tolist])
@pytest.mark.parametrize("classifier", ["logistic", LogisticRegression(class_weight={"z": 9}), LinearSVC()])
def test_features_in_any_form_with_any_classifier(features, form, classifier):
    data = ls.Data(form(features[0]), NAMES[features[1]], classes=NAMES)
    methods = {"ours": "em-bcts", "theirs": PACC(LogisticRegression()), "none": MaximumLikelihoodPrevalenceEstimation()}
    results = ls.evaluate(data, methods=methods, classifiers=classifier, **SMALL)
    errors = results.frame.groupby("method").ae.mean()
    assert max(errors["ours"], errors["theirs"]) < 0.05 and errors["none"] > 0.1
    assert estimates(results, "none") == pytest.approx(np.full((12, 3), 1 / 3))


def test_texts_go_through_a_pipeline_and_retraining_helps():
    rng, y = np.random.default_rng(0), np.arange(900) % 2
    texts = [" ".join(rng.choice(["good", "bad"], 3, p=[0.7, 0.3] if label else [0.3, 0.7])) for label in y]
    classifier, protocol = make_pipeline(CountVectorizer(), MultinomialNB()), "fixed:priors=0.05 0.95"
    frame = ls.evaluate(texts, y, methods="em", classifiers=classifier, protocol=protocol, retrain=True, **SMALL).frame
    assert frame.accuracy_retrain.mean() > frame.accuracy_none.mean() + 0.1


def test_a_classifier_is_selected_and_may_itself_call_the_library(features):
    classifiers = ["logistic", ls.LabelShiftedClassifier(LogisticRegression(C=1e-9))]
    frame = ls.evaluate(*features[:2], methods="pcc", classifiers=classifiers, threads=1, **SMALL).frame
    assert set(frame.classifier) == {"logistic"}


def test_periods_are_batches(scores):
    order = np.random.default_rng(0).permutation(900)
    table = pd.DataFrame(scores[0][order]).assign(label=scores[1][order], month=np.arange(900) // 150)
    results = ls.evaluate(scores=table, labels="label", by="month", holdout_by="month", splits=1, progress=False)
    assert results.frame.query("method == 'auto'").period.tolist() == ["2", "3", "4", "5"]


def test_an_exception_fails_its_cell_alone(scores):
    calls = []

    def fragile(holdout, labels, target):
        calls.append(threading.current_thread())
        return [1 / (len(calls) != 3)] + [0, 0]

    methods = {"fragile": fragile, "short": lambda *_: [0.5, 0.5], "sum": lambda *_: [1, 1, 1], "cc": "cc"}
    with pytest.warns(ls.LabelShiftWarning, match="failed on data"):
        results = ls.evaluate(scores=scores[0], labels=scores[1], methods=methods, **SMALL)
    failures = results.frame.dropna(subset="failure").groupby("method").failure.agg(list)
    assert failures["fragile"] == ["ZeroDivisionError: division by zero"]
    assert "2 shares" in failures["short"][0] and "sum" in failures["sum"][0]
    assert results.frame.dropna(subset="ae").method.value_counts().to_dict() == {"cc": 12, "fragile": 6}
    assert set(calls) == {threading.current_thread()}


def test_ctrl_c_stops_rust_which_holds_no_lock(features):
    # The timer's thread can run only while the lock is released.
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        ls.evaluate(*features[:2], methods="auto", retrain=True, batches=100_000, splits=100, progress=False)

    def slow(*_):
        _thread.interrupt_main()
        time.sleep(0.01)

    with pytest.raises(KeyboardInterrupt):
        ls.evaluate(*features[:2], methods=[slow, "cc"], **SMALL)


def test_reports_progress_and_names_that_stay_text(scores, tmp_path, capsys):
    data = ls.Data(scores=scores[0], labels=scores[1], name="=<i>")
    results = ls.evaluate([data], methods=["cc", "auto"], splits=2, batches=5)
    assert "evaluating" in capsys.readouterr().err
    results.save(tmp_path / "out")
    written = pd.read_csv(tmp_path / "out/results.csv", float_precision="round_trip")
    assert list(written) == list(results.frame) and written.ae.tolist() == results.frame.ae.tolist()
    assert not written.dataset[0].startswith("=")
    assert (tmp_path / "out/summary.md").read_text() == results.markdown()
    for shown in (results, ls.Quantifier(scores[0], np.array(["<i>", "b", "c"])[scores[1]]).estimate(scores[2])):
        assert "<table" in shown._repr_html_() and "<i>" not in shown._repr_html_()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": "nope"}, "nope"),
        ({"methods": [PACC]}, "instance"),
        ({"methods": [PACC(), PACC()]}, "dict by name"),
        ({"methods": []}, "number of methods"),
        ({"splits": -1}, "splits"),
        ({"protocol": "periods"}, "period of each row"),
        ({"scores": [0.5]}, "either features or scores"),
    ],
)
def test_bad_settings_are_refused_by_name(features, settings, message):
    with pytest.raises(ValueError, match=message):
        ls.evaluate(*features[:2], **settings)


def test_a_protocol_alone(features):
    labels = NAMES[features[1]]
    batches = list(ls.draw(labels, "grid:points=3", batch_size=10))
    assert len({tuple(batch.prior) for batch in batches}) == 6
    for batch in batches:
        assert [np.mean(labels[batch.rows] == name) for name in "bmz"] == pytest.approx(batch.prior)


def test_the_metrics_alone_are_quapys():
    p, q, m = np.array([0.1, 0.0, 0.9]), np.array([0.3, 0.2, 0.5]), ls.metrics
    plain = {m.absolute_error: "ae", m.normalized_absolute_error: "nae", m.squared_error: "se"}
    for ours, name in (plain | {m.normalized_match_distance: "nmd"}).items():
        assert ours(p, q) == pytest.approx(getattr(qp.error, name)(p, q))
    smoothed = {m.relative_error: "rae", m.kl_divergence: "kld", m.normalized_kl_divergence: "nkld"}
    for ours, name in smoothed.items():
        assert ours(p, q, 50) == pytest.approx(getattr(qp.error, name)(p, q, eps=0.01))
    assert m.weight_error([0.5, 0.5], [0.25, 0.75], [0.25, 0.75]) == pytest.approx((1 + 1 / 9) / 2)
