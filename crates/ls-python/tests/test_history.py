"""`holdout_by`, on rows of which only the inputs drift, so that the mean probability is the true share."""

import pickle

import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

pytestmark = pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")

rng = np.random.default_rng(0)
months = np.repeat(np.arange(8), 300)
x = rng.normal(months / 4 - 1)
y = rng.binomial(1, expit(x))
later = rng.normal(0.6, size=500)
truth = expit(later).mean()


def test_periods_may_be_values_or_a_column():
    found = ls.estimate(expit(x), y, expit(later), holdout_by=months)
    assert found.target_prior[1] == pytest.approx(truth, abs=0.03)
    assert found.if_inputs_shifted[1] == pytest.approx(truth, abs=0.03)
    assert (found.history.periods, found.history.inputs_drifted, found.interval.limited_by) == (8, True, "drift")
    assert ls.estimate(expit(x), y, expit(later)).target_prior[1] > truth + 0.1

    dates = pd.to_datetime([f"2026-{month + 1}-1" for month in months])
    for scores in [{0: 1 - expit(x), 1: expit(x)}, {"score": expit(x)}]:
        quantifier = ls.Quantifier(pd.DataFrame({"month": dates, **scores}), y, holdout_by="month")
        again = pickle.loads(pickle.dumps(quantifier)).estimate(expit(later))
        np.testing.assert_allclose(again.target_prior, found.target_prior)


def test_the_estimators_pass_periods_on():
    adapter = ls.LabelShiftedClassifier(LogisticRegression()).fit(x[:, None], y, holdout_by=months)
    np.testing.assert_allclose(adapter.get_importance_weights(later[:, None]), [1, 1], atol=0.1)


def test_bad_periods_are_named():
    for periods, message in [(months[1:], "periods"), ([None, *months[1:]], "row 0.*is missing"), ("week", "'week'")]:
        with pytest.raises(ValueError, match=message):
            ls.Quantifier(expit(x), y, holdout_by=periods)
