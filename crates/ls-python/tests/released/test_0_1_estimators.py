"""Estimators that release 0.1 pickled, with its answers."""

import pickle
from pathlib import Path

import pytest
from sklearn.base import clone


@pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")
def test_they_answer_as_they_did_and_can_be_cloned_and_fitted_again():
    stored = pickle.loads(Path(__file__).with_name("0_1_estimators.pickle").read_bytes())
    quantifier, adapter, target = stored["quantifier"], stored["adapter"], stored["target"]
    assert quantifier.estimate(target).target_prior == pytest.approx(stored["target_prior"], abs=1e-7)
    assert adapter.predict_proba(target) == pytest.approx(stored["probabilities"], abs=1e-7)

    # A new fit scores the target by its folds' classifiers, so its answers are near and not equal.
    again = clone(quantifier).fit(*stored["train"])
    assert again.estimate(target).target_prior == pytest.approx(stored["target_prior"], abs=0.01)
    assert "pacc" in repr(quantifier) and "pacc" in repr(again)
    assert clone(adapter).fit(*stored["train"]).predict_proba(target) == pytest.approx(
        stored["probabilities"], abs=0.05
    )
