"""A pickle that release 0.1 wrote."""

import pickle
from pathlib import Path

import numpy as np
import pytest


@pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")
def test_quantifiers_and_estimates_open_and_give_the_same_answers():
    stored = pickle.loads(Path(__file__).with_name("0_1.pickle").read_bytes())
    target = np.array(stored["target"])
    assert [quantifier.method.split(":")[0] for quantifier, _, _ in stored["fits"]] == ["auto", "pacc", "em", "rlls"]
    for quantifier, estimate, corrected in stored["fits"]:
        assert quantifier.classes == estimate.classes == ("a", "b", "c")
        assert "target_prior" in repr(estimate)
        found = quantifier.estimate(target)
        # That release stored the holdout and not the fit, and `auto` is free to improve.
        if quantifier.method != "auto":
            assert found.target_prior == pytest.approx(estimate.target_prior, abs=1e-7)
            assert quantifier.rescale(target, estimate) == pytest.approx(np.array(corrected), abs=1e-7)
        assert found.target_prior.argmax() == 2
