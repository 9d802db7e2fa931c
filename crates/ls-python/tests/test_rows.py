import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize("method", ["auto", "acc"])
def test_a_count_equals_repeated_rows(scores, method):
    quantifier = ls.Quantifier(*scores[:2], method=method)
    counts = np.arange(2000) % 4
    counted = quantifier.estimate(scores[2], count=counts)
    repeated = quantifier.estimate(np.repeat(scores[2], counts, axis=0))
    assert counted.rows == repeated.rows == 3000
    assert counted.target_prior == pytest.approx(repeated.target_prior, abs=1e-6)
    assert counted.interval.upper == pytest.approx(repeated.interval.upper, abs=1e-6)


def test_a_column_of_weights_is_used_when_named_and_refused_when_not(scores):
    weights = np.linspace(0.5, 3, 2000)
    frame = pd.DataFrame(scores[2]).assign(survey_weight=weights)
    quantifier = ls.Quantifier(*scores[:2], method="pcc")
    found = quantifier.estimate(frame, weight="survey_weight")
    assert found.target_prior == pytest.approx(np.average(scores[2], axis=0, weights=weights))
    assert found.effective_rows == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    with pytest.raises(ValueError, match="survey_weight"):
        quantifier.estimate(frame)


@pytest.mark.parametrize("bad", [-1, np.nan, None])
@pytest.mark.parametrize("kind", ["count", "weight"])
def test_a_bad_weight_names_its_row(scores, kind, bad):
    with pytest.raises(ValueError, match="row 2"):
        ls.estimate(scores[0], scores[1], scores[2][:4], method="pacc", **{kind: [1, 1, bad, 1]})


def test_labels_score_the_result_and_do_not_reach_it(scores, features):
    quantifier = ls.Quantifier(*scores[:2], method="pacc")
    found = quantifier.estimate(scores[2], labels=features[3])
    assert (found.target_prior == quantifier.estimate(scores[2]).target_prior).all()
    assert found.verdict == "changed"
    assert found.scores.true_prior == pytest.approx([0.05, 0.15, 0.8])
    assert found.scores.accuracy_before == pytest.approx(np.mean(scores[2].argmax(axis=1) == features[3]))
    assert found.scores.accuracy_after == pytest.approx(np.mean(quantifier.rescale(scores[2]).argmax(1) == features[3]))


def test_codes_that_are_equal_as_numbers_are_two_classes(scores):
    codes = ["1.1", "1.10", "2"]
    found = ls.estimate(pd.DataFrame(scores[0], columns=codes), np.array(codes)[scores[1]], scores[2], method="pacc")
    assert found.classes == tuple(codes)
    assert found.source_prior == pytest.approx([1 / 3] * 3)


def test_a_series_in_another_order_is_refused(scores):
    weights = pd.Series(np.linspace(3, 1, 2000))
    with pytest.raises(ValueError, match="another index"):
        ls.estimate(*scores[:2], pd.DataFrame(scores[2]), method="pacc", weight=weights.sort_values())
