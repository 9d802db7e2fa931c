import labelshift_rs as ls
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest


@pytest.fixture(scope="module")
def binary(scores):
    """The holdout's score for class 1, its labels, the target's score, and that score corrected."""
    holdout, y, target = scores[0][:, 2], (scores[1] == 2).astype(int), scores[2][:, 2]
    return holdout, y, target, ls.Quantifier(holdout, y, method="em").rescale(target)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("columns", "classes"), [("1 0", [0, 1]), ("p1 p0", [0, 1]), (".pred_yes .pred_no", ["no", "yes"])]
)
def test_any_frame_under_the_commands_names_comes_back_in_its_type(binary, frame, columns, classes):
    holdout, y, target, expected = binary
    one, zero = columns.split()
    labelled = frame({one: holdout, zero: 1 - holdout, "label": np.array(classes)[y]})
    given = frame({"id": np.arange(len(target)), one: target, zero: 1 - target})
    quantifier = ls.Quantifier(labelled, "label", method="em")
    corrected = quantifier.rescale(given)
    assert type(corrected) is type(given) and np.array_equal(corrected["id"], given["id"])
    assert np.asarray(corrected[one]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "form",
    [
        lambda values: values[:, None],
        lambda values: pd.DataFrame({"score": values}),
        lambda values: pl.DataFrame({"score": values}),
        lambda values: pa.table({"score": values}),
        pl.Series,
        pa.array,
        lambda values: pa.chunked_array([values]),
    ],
)
def test_one_column_is_one_score_a_row(binary, form):
    holdout, y, target, expected = binary
    given = form(target)
    corrected = ls.Quantifier(form(holdout), form(y), method="em").rescale(given)
    assert type(corrected) is type(given) and np.shape(corrected) == np.shape(given)
    assert np.ravel(corrected) == pytest.approx(expected)
    assert np.ravel(ls.correct(form(np.array([0.75])), 0.5, 0.25)) == pytest.approx([0.5])


def test_a_lone_column_is_for_the_class_that_it_names(binary):
    holdout, y, target, expected = binary
    corrected = ls.Quantifier(holdout, y, method="em").rescale(pd.Series(1 - target, name="p0"))
    assert corrected.to_numpy() == pytest.approx(1 - expected)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (np.ma.array([0.2, 0.4], mask=[0, 1]), "row 1.*missing"),
        (np.ma.array([[0.2, 0.8], [0.4, 0.6]], mask=[[0, 0], [0, 1]]), "row 1.*missing"),
        (pd.DataFrame({0: [0.2, pd.NA], 1: [0.8, 0.5]}), "row 1.*missing"),
        (pd.DataFrame({0: [0.2, pd.NA], 1: [0.8, 0.5]}, dtype="Float64"), "row 1.*missing"),
        (pd.Series([0.2, pd.NA], dtype="Float64"), "row 1.*missing"),
        (pl.Series([0.2, None]), "row 1"),
        (
            pd.DataFrame({name: [0.5] for name in ["a0", "a1", "b0", "b1"]}),
            r'score_columns=\["a0", "a1"\].*score_columns=\["b0", "b1"\]',
        ),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(binary, target, message):
    with pytest.raises(ValueError, match=message):
        ls.Quantifier(*binary[:2], method="em").estimate(target)


def test_a_masked_label_is_missing(binary):
    with pytest.raises(ValueError, match="row 3: the label is missing"):
        ls.Quantifier(binary[0], np.ma.array(binary[1], mask=np.arange(900) == 3))


def test_typed_series_and_batches_are_read_by_their_names(binary):
    holdout, y, target, expected = binary
    quantifier = ls.Quantifier(holdout, y, method="em")
    turned = pl.DataFrame({"1": target, "0": 1 - target})
    assert quantifier.rescale(turned.to_struct("p")).struct.field("1").to_numpy() == pytest.approx(expected)
    assert quantifier.rescale(turned.to_arrow().to_batches()[0])["1"].to_numpy() == pytest.approx(expected)
    vectors = pl.Series("p", np.column_stack([1 - target, target]))
    assert quantifier.rescale(vectors).to_numpy()[:, 1] == pytest.approx(expected)


def test_a_frame_with_one_score_and_large_groups(binary):
    holdout, y, target, _ = binary
    keys = [2**60, 2**60 + 1, None]
    log = pd.DataFrame({"site": pd.array([keys[row % 3] for row in range(len(target))], "Int64"), "score": target})
    found = ls.estimate(pd.DataFrame({"score": holdout, "label": y}), "label", log, by="site", method="pcc")
    assert list(found)[:2] == keys[:2] and len(found) == 3
    assert found[2**60 + 1].target_prior[1] == pytest.approx(target[1::3].mean())


def test_a_lone_score_is_of_the_class_that_the_labels_show(binary):
    holdout, y, target, expected = binary
    labels = np.array(["ok", "fraud"])[y]
    assert ls.Quantifier(holdout, labels, method="em").rescale(target) == pytest.approx(expected)
    matrix = np.column_stack([holdout, 1 - holdout])
    with pytest.raises(ValueError, match='positive="fraud"'):
        ls.Quantifier(matrix, labels, method="em").estimate(target)
    assert ls.Quantifier(matrix, labels, method="em", positive="fraud").rescale(target) == pytest.approx(expected)

    frame, scores = pd.DataFrame({"ok": 1 - holdout, "fraud": holdout}), np.column_stack([target, 1 - target])
    with pytest.raises(ValueError, match=r'classes=\["fraud", "ok"\]'):
        ls.Quantifier(frame, labels, method="em").estimate(scores)
    ordered = ls.Quantifier(frame, labels, method="em", classes=["fraud", "ok"])
    assert ordered.rescale(scores)[:, 0] == pytest.approx(expected)


def test_series_are_never_paired_by_position(binary):
    holdout, y, *_ = binary
    with pytest.raises(ValueError, match="another index"):
        ls.Quantifier(pd.Series(holdout), pd.Series(y)[::-1])
    commonest_first = pd.Series({"b": 0.75, "a": 0.25})
    assert ls.metrics.absolute_error({"a": 0.25, "b": 0.75}, commonest_first) == 0
    with pytest.raises(ValueError, match="names no classes"):
        ls.metrics.absolute_error([0.25, 0.75], commonest_first)
