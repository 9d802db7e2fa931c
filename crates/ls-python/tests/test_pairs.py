"""The features in pairs: each pair works or is refused with a reason, and neither is ignored."""

from itertools import combinations

import dask.dataframe as dd
import labelshift_rs as ls
import labelshift_rs.dask
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")

# Each one's arguments, and the part of an estimate that they change.
FEATURES = {
    "history": ({"holdout_by": np.arange(900) % 5}, lambda found: found.history and found.history.periods),
    "labels": ({"use_labels": True}, lambda found: found.target_prior.tolist()),
    "weights": ({"weight": "mass"}, lambda found: found.target_prior.tolist()),
    "counts": ({"count": "times"}, lambda found: found.rows),
    "clusters": ({"cluster": "batch"}, lambda found: found.clusters and found.clusters.column),
    "groups": ({"by": "site"}, lambda found: found.rows),
    "costs": ({"cost": {"a": 5}}, lambda found: found.decisions and found.decisions.expected_cost_after),
    "sets": ({"sets": 0.8}, lambda found: found.sets and found.sets.expected_size),
}
CLASSES = ["a", "b", "c"]


@pytest.fixture(scope="module")
def tables(scores, features):
    rows, names = np.arange(len(scores[2])), np.array(CLASSES)
    target = pd.DataFrame(scores[2], columns=CLASSES).assign(
        day=rows % 3,
        site=rows % 2,
        mass=1.0 + rows // 500,
        times=1 + rows % 7,
        batch=rows // 4,
        label=names[features[3]],
    )
    target.loc[rows % 5 > 0, "label"] = None
    return pd.DataFrame(scores[0], columns=CLASSES), names[scores[1]], target


def in_memory(quantifier, target, options):
    found = quantifier.estimate(target, **options)
    return found[1] if "by" in options else found


def on_dask(quantifier, target, options):
    found = ls.dask.estimate(quantifier, dd.from_pandas(target, npartitions=3), **options)
    return found[1] if "by" in options else found


def monitored(quantifier, target, options):
    return ls.Monitor(quantifier, **options).update(target, "day")[-1].estimate


def run(way, tables, names, file=None):
    options = {key: value for name in names for key, value in FEATURES[name][0].items()}
    quantifier = ls.Quantifier(*tables[:2], holdout_by=options.pop("holdout_by", None))
    if file is not None:
        quantifier.save(file)
        quantifier = ls.Quantifier.load(file)
    return way(quantifier, tables[2], options)


@pytest.mark.parametrize("way", [in_memory, on_dask, monitored])
def test_beside_any_other_feature_each_still_counts_and_a_saved_fit_changes_nothing(way, tables, tmp_path):
    taken = [name for name in FEATURES if way is not monitored or name != "groups"]
    alone = {name: run(way, tables, [name]) for name in taken}
    for pair in combinations(taken, 2):
        both = run(way, tables, pair)
        for name, other in (pair, pair[::-1]):
            effect = FEATURES[name][1]
            assert effect(both) and effect(both) != effect(alone[other]), (name, other)
    for name in taken:
        saved = run(way, tables, [name], tmp_path / "fit")
        assert saved.frame.equals(alone[name].frame) and FEATURES[name][1](saved) == FEATURES[name][1](alone[name])


@pytest.mark.parametrize("name", FEATURES)
def test_dask_gives_what_memory_does(name, tables):
    frames = [run(way, tables, [name]).frame for way in (in_memory, on_dask)]
    assert np.allclose(*frames, atol=1e-6)


def test_the_other_pairs_are_refused_with_a_reason(tables):
    with pytest.raises(TypeError, match="one for each group"):
        run(monitored, tables, ["groups"])
    monitor, target = ls.Monitor(ls.Quantifier(*tables[:2]), use_labels=True), tables[2]
    with pytest.raises(ValueError, match="in memory; compute them"):
        monitor.update(dd.from_pandas(target, npartitions=3), "day")
    with pytest.raises(ValueError, match="were picked"):
        monitor.update(target.assign(pick_weight=np.where(target["label"].isna(), np.nan, 4)), "day")


def test_a_saved_file_keeps_its_groups_and_takes_new_costs_also_on_dask(tables, tmp_path):
    target, file = tables[2], tmp_path / "today"
    found = ls.estimate(*tables, by="site", save=file)
    served = ls.Quantifier.load(file)
    expected = served.rescale(target, found, by="site")[CLASSES]
    assert np.allclose(served.correct(target)[CLASSES], expected)
    assert np.allclose(ls.dask.correct(dd.from_pandas(target, npartitions=3), quantifier=file)[CLASSES], expected)
    decided = served.decide(target, cost={"a": 5})
    assert decided.decision.tolist() == (expected * [5, 1, 1]).idxmax(axis=1).tolist()


def test_the_positive_class_can_be_named_for_known_priors_and_for_a_saved_fit(tmp_path):
    row = pd.DataFrame({"yes": [0.75], "no": [0.25]})
    assert ls.correct(row, 0.5, 0.25, positive="yes")["yes"][0] == pytest.approx(0.5)
    assert ls.correct(row, 0.5, 0.25)["yes"][0] == pytest.approx(0.5)
    assert ls.correct(row, 0.5, 0.25, positive="no")["yes"][0] == pytest.approx(0.9)
    with pytest.raises(ValueError, match="positive="):
        ls.correct(row.set_axis(["cat", "dog"], axis=1), 0.5, 0.25)

    scores = pd.DataFrame({"ok": [0.9, 0.1] * 100, "fraud": [0.1, 0.9] * 100})
    ls.Quantifier(scores, ["ok", "fraud"] * 100).save(tmp_path / "fit")
    with pytest.raises(ValueError, match="with positive="):
        ls.estimate(quantifier=tmp_path / "fit", target=scores, recall=0.9)
    assert ls.estimate(quantifier=tmp_path / "fit", target=scores, recall=0.9, positive="ok").decisions.positive == "ok"
    with pytest.raises(ValueError, match="as that of 'fraud'"):
        ls.estimate(quantifier=ls.Quantifier.load(tmp_path / "fit", positive="fraud"), target=scores, positive="ok")


def test_a_path_stands_for_a_quantifier_and_the_command_s_table_for_costs(tables, tmp_path):
    quantifier = ls.Quantifier(*tables[:2])
    quantifier.save(tmp_path / "fit")
    for way in (on_dask, monitored):
        assert way(tmp_path / "fit", tables[2], {}).frame.equals(way(quantifier, tables[2], {}).frame)
    costs = pd.DataFrame({"class": CLASSES, "pass": [5, 0, 0], "review": [0, 1, 1]})
    found = [quantifier.estimate(tables[2], costs=table).decisions for table in (costs, costs.set_index("class"))]
    assert vars(found[0]) == vars(found[1]) and list(found[0].actions) == ["pass", "review"]


def test_a_column_that_is_no_score_is_passed_over_and_one_that_is_no_feature_is_named(tables):
    holdout = tables[0].assign(label=tables[1])
    assert ls.Quantifier(holdout, holdout["label"]).classes == tuple(CLASSES)
    with pytest.raises(ValueError, match="take 'site' out"):
        ls.ClassifierQuantifier(None).fit(tables[0].assign(site="east"), tables[1], holdout_by="site")
