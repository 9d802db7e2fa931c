"""Estimators that release 0.1 pickled, with its answers. Tests here are added to, and never edited."""

import pickle
from pathlib import Path

import pytest
from sklearn.base import clone


@pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")
def test_they_answer_as_they_did_and_can_be_cloned_and_fitted_again():
    stored = pickle.loads(Path(__file__).with_name("0_1_estimators.pickle").read_bytes())
    quantifier, adapter, target = stored["quantifier"], stored["adapter"], stored["target"]
    for fitted in (quantifier, clone(quantifier).fit(*stored["train"])):
        assert fitted.estimate(target).target_prior == pytest.approx(stored["target_prior"], abs=1e-7)
        assert "pacc" in repr(fitted)
    for fitted in (adapter, clone(adapter).fit(*stored["train"])):
        assert fitted.predict_proba(target) == pytest.approx(stored["probabilities"], abs=1e-7)
