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
        (np.ma.array([0.2, 0.4], mask=[0, 1]), "row 1 is masked"),
        (np.ma.array([[0.2, 0.8], [0.4, 0.6]], mask=[[0, 0], [0, 1]]), "row 1 is masked"),
        (pd.DataFrame({0: [0.2, pd.NA], 1: [0.8, 0.5]}), "row 1 is missing .<NA>"),
        (pd.DataFrame({0: [0.2, pd.NA], 1: [0.8, 0.5]}, dtype="Float64"), "row 1 is missing .<NA>"),
        (pd.Series([0.2, pd.NA], dtype="Float64"), "row 1 is missing .<NA>"),
        (pl.Series([0.2, None]), "row 1"),
        (pd.DataFrame({name: [0.5] for name in ["a0", "a1", "b0", "b1"]}), "drop those that are not"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(binary, target, message):
    with pytest.raises(ValueError, match=message):
        ls.Quantifier(*binary[:2], method="em").estimate(target)


def test_a_masked_label_is_missing(binary):
    with pytest.raises(ValueError, match="label of row 3 is missing"):
        ls.Quantifier(binary[0], np.ma.array(binary[1], mask=np.arange(900) == 3))
