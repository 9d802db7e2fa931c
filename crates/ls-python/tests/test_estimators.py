import pickle
from functools import partial

import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest
import quapy as qp
import sklearn
from conftest import gaussians
from labelshift_rs import ClassifierQuantifier, LabelShiftedClassifier
from labelshift_rs.quapy import QuaPyMethod
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

CLASSIFIERS = [
    LogisticRegression(),
    LogisticRegression(class_weight="balanced"),
    LinearSVC(),
    make_pipeline(StandardScaler(), LogisticRegression()),
    make_pipeline(StandardScaler(), make_pipeline(GaussianNB())),
]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_adapting_gains_accuracy(features, classifier):
    x, y, target, truth = features
    names = np.array(["z", "b", "m"])
    adapter = clone(LabelShiftedClassifier(classifier)).fit(pd.DataFrame(x), names[y])
    adapter = pickle.loads(pickle.dumps(adapter))
    assert adapter.score(target, names[truth]) > clone(classifier).fit(x, y).score(target, truth) + 0.03


def test_weights_are_rebased_floored_and_multiplied(features):
    x, y, target, truth = features
    fitted = ClassifierQuantifier(LogisticRegression(), "acc").fit(x, y)
    batch = target[(truth == 2) & (target[:, 2] > 3)]
    assert fitted.get_importance_weights(batch) == pytest.approx([0, 0, 3])
    # In the first 750 rows, class 2 has a fifth and not a third.
    own = LogisticRegression(class_weight={0: 2, 1: 1, 2: 0.5})
    adapter = LabelShiftedClassifier(own, FrozenEstimator(fitted), weight_epsilon=0.01).fit(x[:750], y[:750])
    assert adapter.get_classifier(batch).class_weight == pytest.approx({0: 0.02, 1: 0.01, 2: 2.5})
    assert own.class_weight == {0: 2, 1: 1, 2: 0.5} and not hasattr(own, "coef_")


@pytest.mark.parametrize(
    "classifier", [KNeighborsClassifier(), make_pipeline(KNeighborsClassifier()), LinearRegression()]
)
def test_an_unsuitable_classifier_is_refused_at_fit(features, classifier):
    adapter = LabelShiftedClassifier(classifier)
    assert adapter.get_params()["weight_epsilon"] == 1e-4
    with pytest.raises(ValueError, match="class_weight or sample_weight"):
        adapter.fit(*features[:2])


def test_quapy_scores_our_method_as_it_does_its_own(features):
    x, y, target, truth = features
    protocol = qp.protocol.UPP(qp.data.LabelledCollection(target, truth), sample_size=200, repeats=20, random_state=0)
    methods = QuaPyMethod(LogisticRegression(), "pacc"), qp.method.aggregative.PACC(LogisticRegression())
    ours, theirs = (qp.evaluation.evaluate(method.fit(x, y), protocol, "mae") for method in methods)
    assert ours == pytest.approx(theirs, abs=1e-3)
    search = qp.model_selection.GridSearchQ(
        QuaPyMethod(LogisticRegression()), {"method": ["cc", "auto"]}, protocol, refit=False
    )
    assert search.fit(x, y).best_params_ == {"method": "auto"}


ALONE = "a row's answer depends on its batch"
REPEATS = "a repeated row falls into several folds, and a weighted one into one"
CONTRADICTIONS = {
    "check_methods_subset_invariance": ALONE,
    "check_sample_weight_equivalence_on_dense_data": REPEATS,
    "check_sample_weight_equivalence_on_sparse_data": REPEATS,
}


@parametrize_with_checks(
    [LabelShiftedClassifier(LogisticRegression()), ClassifierQuantifier(LogisticRegression())],
    expected_failed_checks=lambda estimator: CONTRADICTIONS if hasattr(estimator, "predict") else {},
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("make", [LogisticRegression, partial(HistGradientBoostingClassifier, max_iter=10)])
@pytest.mark.parametrize("names", [[1, 2, 3], ["a", "b", "c"], ["1", "2", "3"]])
def test_class_weights_follow_the_label(features, make, names):
    x, y, target, _ = features
    expected = LabelShiftedClassifier(make(class_weight={0: 5, 1: 0.5}), "em").fit(x, y).predict_proba(target)
    named = LabelShiftedClassifier(make(class_weight={names[0]: 5, names[1]: 0.5}), "em").fit(x, np.array(names)[y])
    assert named.predict_proba(target) == pytest.approx(expected, abs=1e-4)


def test_em_corrects_from_the_prior_of_the_model_and_not_of_the_holdout(features):
    x, y, target, _ = features
    skewed = gaussians([2700, 150, 150], 3)
    model = LogisticRegression().fit(*skewed)
    quantifiers = [
        ClassifierQuantifier(FrozenEstimator(model), "em").fit(x, y),
        ClassifierQuantifier(FrozenEstimator(model), "em", train_prior=[0.9, 0.05, 0.05]).fit(x, y),
        ClassifierQuantifier(LogisticRegression(class_weight="balanced"), "em").fit(*skewed),
        ClassifierQuantifier(LogisticRegression(), "em").fit(x, y, sample_weight=np.where(y == 0, 18, 1)),
    ]
    in_quapy = [
        QuaPyMethod(LogisticRegression(), "em", val_split=(x, y)).fit(*skewed),
        QuaPyMethod(model, "em", fit_classifier=False, val_split=(x, y)).fit(*skewed),
        QuaPyMethod(model, "em", fit_classifier=False, val_split=None).fit(x, y),
    ]
    for found in [q.quantify_and_weigh(target)[0] for q in quantifiers] + [q.predict(target) for q in in_quapy]:
        assert found == pytest.approx([0.05, 0.15, 0.8], abs=0.035)


def test_sparse_features_a_grid_search_and_routed_weights(features):
    x, y, target, truth = features
    weights = np.where(y == 0, 3.0, 1.0)
    with sklearn.config_context(enable_metadata_routing=True):
        adapter = LabelShiftedClassifier(make_pipeline(MaxAbsScaler(), LogisticRegression()), n_jobs=1)
        adapter.set_fit_request(sample_weight=True, holdout_by=True).set_score_request(sample_weight=False)
        search = GridSearchCV(adapter, {"classifier__logisticregression__C": [1e-6, 10]}, cv=2, scoring=None)
        search.fit(sparse.csr_array(x), y, sample_weight=weights, holdout_by=np.arange(900) % 6)
    best, rows = search.best_estimator_, sparse.csr_array(target)
    assert best.n_features_in_ == 3 and best.quantifier_.estimate(rows).history.periods == 6
    # The weights make the training prior 0.6, 0.2 and 0.2.
    assert best.get_importance_weights(rows) * [0.6, 0.2, 0.2] == pytest.approx([0.05, 0.15, 0.8], abs=0.04)


def test_decisions_labels_and_groups_from_features(features):
    x, y, target, truth = features
    fitted = ClassifierQuantifier(LogisticRegression()).fit(x, y)
    decided = fitted.decide(target, fitted.estimate(target, cost={0: 1}))
    assert np.array_equal(decided.decision, fitted.rescale(target).argmax(axis=1))
    picked = fitted.pick(target, 50)
    assert fitted.estimate(target, labels=truth[picked.rows], picked=picked).labels.rows == 50
    assert fitted.estimate(target, by=truth == 2)[True].target_prior[2] > 0.95


def test_a_small_tree_s_refit_is_not_taken_for_drift(features):
    x, y, target, _ = features
    found = ClassifierQuantifier(DecisionTreeClassifier(max_depth=2, random_state=0)).fit(x, y).estimate(target)
    assert found.verdict == "changed" and found.target_prior == pytest.approx([0.05, 0.15, 0.8], abs=0.07)


@pytest.mark.parametrize("quantifier", ["auto", ls.ClassifierQuantifier(LogisticRegression(), "pacc")])
def test_a_classifier_that_weights_do_not_move_is_rescaled(features, quantifier):
    x, y, target, truth = features
    adapter = ls.LabelShiftedClassifier(GaussianNB(priors=[1 / 3] * 3), quantifier).fit(x, y)
    with pytest.warns(ls.LabelShiftWarning, match="rescaled instead"):
        adapted = adapter.get_classifier(target)
    # Bayes' rule, with the true means and the target's true mix.
    best = np.mean((2 * target + np.log([0.05, 0.15, 0.8])).argmax(axis=1) == truth)
    assert adapted.score(target, truth) == pytest.approx(best, abs=0.01)
    assert isinstance(ls.LabelShiftedClassifier(GaussianNB(), quantifier).fit(x, y).get_classifier(target), GaussianNB)


def test_the_folds_of_a_rescaled_classifier_keep_its_groups_whole(features):
    x, y, target, _ = features
    groups, trained_on = np.arange(len(y)) // 3, []

    class Watched(GaussianNB):
        def fit(self, X, y, sample_weight=None):
            trained_on.append(groups[np.isin(x[:, 0], X[:, 0])])
            return super().fit(X, y, sample_weight)

    adapter = LabelShiftedClassifier(Watched(priors=[1 / 3] * 3), ClassifierQuantifier(LogisticRegression(), "pacc"))
    with pytest.warns(ls.LabelShiftWarning, match="rescaled instead"):
        adapter.fit(x, y, groups=groups).get_classifier(target)
    folds = [rows for rows in trained_on if len(rows) < len(y)]
    assert len(folds) == 5 and all(len(rows) == np.isin(groups, rows).sum() for rows in folds)


def test_weights_inside_another_estimator_are_taken_from_the_scores(features):
    _, _, x, y = features
    balanced = LogisticRegression(class_weight="balanced")
    for classifier in (GridSearchCV(balanced, {"C": [1]}, cv=2), BaggingClassifier(balanced, random_state=0)):
        found = ls.ClassifierQuantifier(classifier, "em").fit(x, y).estimate(x, point_only=True)
        assert found.source_prior == pytest.approx([1 / 3] * 3, abs=0.07)
        assert found.target_prior == pytest.approx([0.05, 0.15, 0.8], abs=0.01)


def test_a_series_must_have_the_index_of_the_features(features):
    x, y, target, truth = features
    fitted = ClassifierQuantifier(LogisticRegression()).fit(x, y)
    shuffled, column = pd.DataFrame(target).sample(frac=1, random_state=0), pd.Series(truth + 1)
    picked = fitted.pick(shuffled, 50)
    calls = [partial(fitted.estimate, shuffled, **{name: column}) for name in ("by", "weight", "labels", "cluster")]
    calls += [
        partial(fitted.rescale, shuffled, by=column),
        partial(fitted.pick, shuffled, 50, weight=column),
        partial(fitted.estimate, shuffled, picked=picked, labels=column[50:100] - 1),
        partial(clone(fitted).fit, shuffled, truth[shuffled.index], holdout_by=column),
    ]
    for call in calls:
        with pytest.raises(ValueError, match="another index"):
            call()
    assert fitted.estimate(shuffled, by=column[shuffled.index])[3].target_prior[2] > 0.95
