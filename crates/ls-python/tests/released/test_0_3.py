"""A pickle that release 0.3 wrote.

Its scores are calibrated on a holdout that is half fraud. The target is an exact mix with a quarter fraud.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from test_0_2 import MIX, TARGET

pytestmark = pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")


def test_the_pickle_opens_whole():
    stored = pickle.loads(Path(__file__).with_name("0_3.pickle").read_bytes())
    quantifier, groups = stored["quantifier"], stored["groups"]
    assert quantifier.estimate(TARGET).target_prior == MIX
    assert groups[1].target_prior == MIX and len(groups.frame) == 4 and groups.svg().startswith("<svg")
    assert quantifier.rescale(TARGET, groups[1]) == pytest.approx(stored["rescaled"], abs=1e-6)
    assert stored["monitor"].update(TARGET, ["2026-03-02"] * 1000)[-1].estimate.target_prior == MIX
    assert stored["regression"].terms == ("intercept", "day") and "intercept" in stored["regression"].latex()
    # The features of the classes do not overlap.
    assert stored["on_features"].predict(np.repeat([0.0, 1.0], [30, 10])[:, None]) == pytest.approx([0.75, 0.25])
