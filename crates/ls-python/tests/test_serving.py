import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest

NAMES = ["a", "b", "c"]


def fit(scores, method, **settings):
    return ls.Quantifier(scores[0], np.array(NAMES)[scores[1]], method=method, **settings)


@pytest.mark.parametrize("method", ["auto", "em-bcts", "pacc"])
def test_one_row_from_a_saved_file_equals_that_row_of_the_batch(scores, method, tmp_path):
    target, path = scores[2], tmp_path / "fit.quantifier"
    quantifier = fit(scores, method)
    found = ls.estimate(target=target, quantifier=quantifier, save=path)
    batch = quantifier.rescale(target, found)
    loaded = ls.Quantifier.load(path)
    assert (loaded.method, loaded.classes) == (method, tuple(NAMES))
    assert loaded.correct([target[7]])[0] == pytest.approx(batch[7], abs=1e-12)
    assert ls.correct(target, quantifier=path) == pytest.approx(batch, abs=1e-12)
    with pytest.raises(ValueError, match="saved for serving"):
        ls.estimate(target=target, quantifier=path)
    quantifier.save(path)
    assert path.stat().st_mode & 0o077 == 0
    assert (ls.estimate(target=target, quantifier=path).interval.lower == found.interval.lower).all()


def test_a_file_keeps_the_type_of_its_classes_and_that_its_scores_are_logits(scores, tmp_path):
    quantifier = ls.Quantifier(np.log(scores[0]), scores[1] + 10, method="pacc", logits=True)
    quantifier.save(tmp_path / "fit")
    loaded = ls.Quantifier.load(tmp_path / "fit")
    assert loaded.classes == (10, 11, 12)
    expected = fit(scores, "pacc").estimate(scores[2]).target_prior
    assert loaded.estimate(np.log(scores[2])).target_prior == pytest.approx(expected)
    with pytest.raises(ValueError, match="correction"):
        loaded.correct(np.log(scores[2]))


def test_a_damaged_or_newer_file_is_refused(scores, tmp_path):
    path = tmp_path / "fit"
    fit(scores, "pacc").save(path)
    whole = path.read_bytes()
    for content, cause in [(whole[:-9], "damaged"), (whole.replace(b"quantifier 2", b"quantifier 9", 1), "newer")]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            ls.Quantifier.load(path)


def test_each_group_has_its_own_estimate_and_correction(scores, tmp_path):
    frame = pd.DataFrame(scores[2], columns=NAMES).assign(day=np.arange(2000) // 1000)
    quantifier = fit(scores, "pacc")
    found = quantifier.estimate(frame, by="day")
    quantifier.save(tmp_path / "fit", found)
    corrected = ls.Quantifier.load(tmp_path / "fit").correct(frame, by="day")
    assert list(found) == [0, 1]
    for day, rows in frame.groupby("day"):
        assert found[day].target_prior == pytest.approx(quantifier.estimate(rows).target_prior)
        pd.testing.assert_frame_equal(corrected.loc[rows.index], quantifier.rescale(rows))


def test_an_estimate_from_elsewhere_is_reordered_and_rebased():
    holdout = pd.DataFrame({"yes": [0.25] * 30 + [0.75] * 90}).assign(no=lambda frame: 1 - frame.yes)
    labels = ["no"] * 30 + ["yes"] * 90
    target = holdout.iloc[15:45]
    elsewhere = ls.estimate(holdout[["no", "yes"]][:40], labels[:40], target, method="pacc", point_only=True)
    quantifier = ls.Quantifier(holdout, labels, method="pacc")
    # The target is half and half, so the weights are 2/3 for yes and 2 for no.
    assert quantifier.rescale(target, elsewhere).yes.iloc[[0, -1]].tolist() == pytest.approx([0.1, 0.5])

    renamed = ls.Quantifier(holdout.to_numpy(), [1] * 30 + [0] * 90, method="pacc")
    with pytest.raises(ValueError, match="the estimate is for"):
        renamed.rescale(target.to_numpy(), elsewhere)


def yes_and_no(**settings):
    """A fit whose first class is the positive one, and an estimate that triples its odds."""
    holdout = pd.DataFrame({"yes": [0.25, 0.75] * 20, "no": [0.75, 0.25] * 20})
    quantifier = ls.Quantifier(holdout, ["no", "yes"] * 20, method="pacc", **settings)
    return quantifier, quantifier.estimate(holdout.iloc[[0, 1, 1, 1] * 10], point_only=True)


def test_one_score_a_row_is_for_the_class_that_is_named():
    quantifier, found = yes_and_no()
    assert quantifier.rescale(pd.Series([0.5], name="yes"), found).tolist() == pytest.approx([0.75])
    assert quantifier.rescale(pd.Series([0.5], name="no"), found).tolist() == pytest.approx([0.25])
    assert quantifier.rescale([0.5], found) == pytest.approx([0.75])
    assert yes_and_no(positive="yes")[0].rescale([0.5], found) == pytest.approx([0.75])

    fraud = ls.Quantifier(pd.Series([0.25, 0.75] * 20, name="fraud"), ["ok", "fraud"] * 20, method="pacc")
    assert fraud.rescale([0.25, 0.75, 0.75, 0.75] * 10)[0] == pytest.approx(0.5)


def test_one_row_of_a_frame_is_one_row():
    quantifier, found = yes_and_no()
    row = pd.Series({"no": 0.5, "id": 7, "yes": 0.5})
    expected = {"no": 0.25, "id": 7, "yes": 0.75}
    assert quantifier.rescale(row, found).to_dict() == pytest.approx(expected)
    assert ls.correct(row, {"yes": 0.5, "no": 0.5}, {"yes": 0.75, "no": 0.25}).to_dict() == pytest.approx(expected)


def test_probabilities_for_a_fit_on_logits_get_a_warning(scores):
    quantifier = ls.Quantifier(np.log(scores[0]), scores[1], method="pacc", logits=True)
    with pytest.warns(ls.LabelShiftWarning, match="look like probabilities"):
        quantifier.estimate(scores[2], point_only=True)
