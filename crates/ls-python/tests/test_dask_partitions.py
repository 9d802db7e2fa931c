"""What one machine judges from a target's first rows must not depend on how Dask cuts it."""

import dask
import dask.dataframe as dd
import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest
from labelshift_rs import dask as lsd

pytestmark = pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")

QUANTIFIER = ls.Quantifier([0.25, 0.75] * 50, [0, 1] * 50, method="pacc")
ROWS = np.arange(3000)
SCORES = pd.DataFrame({"score": np.where(ROWS % 300 < 100, 0.75, 0.25)})


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize("ids", [{"user_id": ROWS % 300}, {"shop_id": ROWS // 100}, {"request_id": ROWS}])
def test_clusters_are_found_across_partitions(ids):
    frame = SCORES.assign(**ids)
    expected, found = QUANTIFIER.estimate(frame), lsd.estimate(QUANTIFIER, dd.from_pandas(frame, npartitions=10))
    assert found.clusters.design_effect == pytest.approx(expected.clusters.design_effect)
    assert (found.clusters.design_effect > 5) == ("request_id" not in ids)
    assert found.interval.upper == pytest.approx(expected.interval.upper)


def test_weights_that_change_only_between_partitions_are_not_passed_over():
    frame = pd.concat([SCORES.assign(weight=1), SCORES.assign(weight=5)], ignore_index=True)
    with pytest.raises(ValueError, match="looks like sampling weights"):
        lsd.estimate(QUANTIFIER, dd.from_pandas(frame, npartitions=2))


def test_unknown_verdicts_are_judged_on_the_whole_target():
    judge = ls.Quantifier(["good", "good", "bad", "bad"] * 50, [1, 1, 0, 0] * 50, method="pacc")
    verdicts = pd.DataFrame({"verdict": np.where(ROWS // 100 == 25, "error", np.where(ROWS % 4, "bad", "good"))})
    found = lsd.estimate(judge, dd.from_pandas(verdicts, npartitions=30))
    assert found.target_prior == pytest.approx(judge.estimate(verdicts).target_prior)
    verdicts.loc[:1500, "verdict"] = "error"
    with pytest.raises(ValueError, match="none of the holdout's verdicts"):
        lsd.estimate(judge, dd.from_pandas(verdicts, npartitions=30))


def test_a_bad_row_is_counted_within_its_partition():
    frame = SCORES.mask(SCORES.index.to_frame(name="score") == 2400)
    with pytest.raises(ValueError, match="partition 2, row 400"):
        lsd.estimate(QUANTIFIER, dd.from_pandas(frame, npartitions=3))


@pytest.mark.parametrize("groups", [ROWS // 1600, pd.to_timedelta(ROWS // 1600, "D")])
def test_a_saved_correction_takes_its_groups(groups, tmp_path):
    frame = SCORES.assign(group=groups)
    found = QUANTIFIER.estimate(frame, by="group")
    QUANTIFIER.save(tmp_path / "saved", found)
    dogs = np.repeat([600 / 1600, 400 / 1400], [1600, 1400])
    odds = frame.score / (1 - frame.score) * dogs / (1 - dogs)
    options = {"quantifier": tmp_path / "saved", "by": "group"}
    for corrected in ls.correct(frame, **options), lsd.correct(dd.from_pandas(frame, 3), **options).compute():
        np.testing.assert_allclose(corrected.score, odds / (1 + odds))


def test_a_predicted_label_is_doubted_however_the_rows_are_cut():
    frame = SCORES.assign(label=(SCORES.score > 0.5) * 1, gold=np.where(ROWS < 300, ROWS % 2, np.nan))
    with pytest.raises(ValueError, match="may be the predicted class"):
        lsd.estimate(QUANTIFIER, dd.from_pandas(frame, npartitions=10), use_labels=True)
    innocent = dd.from_pandas(frame.rename(columns={"gold": "predicted_label"}), npartitions=10)
    assert lsd.estimate(QUANTIFIER, innocent, use_labels=True).target_prior == pytest.approx([2 / 3, 1 / 3])


def test_few_clusters_are_warned_of():
    frame = dd.from_pandas(SCORES.assign(user_id=ROWS // 1000), npartitions=3)
    assert sum("so few of them" in str(note) for note in lsd.estimate(QUANTIFIER, frame).warnings) == 1


def test_items_of_several_rows_stay_whole():
    scores = 0.1 + 0.7 * np.eye(3)
    quantifier = ls.Quantifier(scores[ROWS % 3], ROWS % 3, method="pacc")
    frame = dd.from_pandas(pd.DataFrame({"score": scores[ROWS % 2].ravel()}), npartitions=10)
    assert lsd.estimate(quantifier, frame, stacked=True).target_prior == pytest.approx([0.5, 0.5, 0], abs=1e-6)
