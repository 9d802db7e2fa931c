"""Rows in clusters, paired systems, weighted holdouts, and classes that the holdout lacks."""

from collections.abc import Iterator

import labelshift_rs as ls
import numpy as np
import pandas as pd
from accuracy import ASSUMING
from datasets import Data
from drift import drifting_sets
from harness import Array, table
from labels import BINARY, at_prior, pool
from ppi_py import ppi_mean_ci
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

RUNS = 400
QUESTIONS = 40
SPLITS = 5
GRADES = {"fail": 0.0, "unsure": 0.5, "pass": 1.0}
LEFT_OUT = ["dry-bean", "image-segmentation", "satellite", "letter"]


def covers(found: ls.Estimate, truth: float) -> bool:
    assert found.interval is not None
    return bool(found.interval.lower[1] <= truth <= found.interval.upper[1])


def judged_answers(data: Data) -> pd.DataFrame:
    assert data.folder is not None
    return pd.read_csv(data.folder / "judged/questions.csv.gz")


def paired(data: Data) -> str:
    """Five systems on the same questions, of which some have all their labels."""
    if data.folder is None:
        return "This needs the public data."
    answers = judged_answers(data)
    passed = (answers.pivot(index="question", columns="system", values="label") == "pass").astype(float)
    grades = answers.pivot(index="question", columns="system", values="verdict").map(GRADES.get)
    base, *others = answers["system"].unique()
    truth = (passed.mean() - passed[base].mean())[others].to_numpy()
    best, rng = passed.mean().idxmax(), np.random.default_rng(0)
    bounds: dict[str, list[Array]] = {}
    has_best: dict[str, list[bool]] = {}

    def note(name: str, found: dict[str, ls.Estimate]) -> None:
        differences = [difference for other in others if (difference := found[other].difference)]
        passing = found[base].classes.index("pass")
        bounds.setdefault(name, []).append(np.array([[d.lower[passing], d.upper[passing]] for d in differences]))
        highest = found[best].could_be_highest
        has_best.setdefault(name, []).append(highest is not None and bool(highest[passing]))

    for seed in range(RUNS):
        chosen = passed.index.isin(rng.choice(passed.index, QUESTIONS, replace=False))
        partly = answers.assign(label=answers["label"].where(answers["question"].isin(passed.index[chosen])))
        note("ours", ls.estimate(target=partly, use_labels=True, by="system", compare=True))
        unlabelled = answers.drop(columns="label")
        picked = ls.pick(unlabelled, QUESTIONS * (1 + len(others)), seed=seed)
        labels = answers["label"].to_numpy()[picked.rows]
        found = ls.estimate(target=unlabelled, picked=picked, target_labels=labels, by="system", compare=True)
        note("ours, on picked questions", found)
        of_peer = []
        for other in others:
            y, guess = ((frame[other] - frame[base]).to_numpy() for frame in (passed, grades))
            of_peer.append(np.ravel(ppi_mean_ci(y[chosen], guess[chosen], guess[~chosen], alpha=0.05 / len(others))))
        bounds.setdefault("ppi-python on the differences", []).append(np.array(of_peer))

    rows = []
    for name, runs in bounds.items():
        lower, upper = np.moveaxis(np.array(runs), -1, 0)
        is_covered = (lower <= truth) & (truth <= upper)
        is_found = np.where(truth > 0, lower > 0, upper < 0)
        shares = [is_covered.mean(), is_covered.all(axis=1).mean(), is_found.mean()]
        kept = f"{np.mean(has_best[name]):.1%}" if name in has_best else ""
        rows.append([name, f"{np.mean(upper - lower):.3f}", *(f"{share:.1%}" for share in shares), kept])
    return table(["method", "width", "coverage", "of all four", "differences found", "best kept"], rows)


def ten_answers(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame, float]:
    """A question's answers share its class, and four fifths of the judge's noise."""

    def draw(questions: int, answers: int, rate: float) -> pd.DataFrame:
        y = np.repeat(rng.random(questions) < rate, answers)
        noise = 0.8**0.5 * np.repeat(rng.normal(size=questions), answers) + 0.2**0.5 * rng.normal(size=len(y))
        words = np.array(["fail", "pass"])
        columns = {"verdict": words[1 * (2 * y - 1 + noise > 0)], "label": words[1 * y]}
        return pd.DataFrame({"question": np.repeat(range(questions), answers)} | columns)

    return draw(1000, 1, 0.5), draw(100, 10, 0.6), 0.6


def clusters(data: Data) -> str:
    rng = np.random.default_rng(0)
    settings = {"simulated, ten answers a question": [ten_answers(rng) for _ in range(RUNS)]}
    if data.folder:
        answers = judged_answers(data)
        members = list(answers.groupby("question").indices.values())

        def questions(count: int) -> pd.DataFrame:
            drawn = [members[question] for question in rng.choice(len(members), count)]
            return answers.iloc[np.concatenate(drawn)].assign(question=np.repeat(range(count), len(members[0])))

        rate = (answers["label"] == "pass").mean()
        settings["real, five answers a question"] = [(questions(200), questions(100), rate) for _ in range(RUNS)]
    rows = []
    for title, runs in settings.items():
        row = [title]
        for method in (ASSUMING, "auto"):
            for ignored in ([], ["question"]):
                found = (
                    covers(ls.estimate(holdout, "label", target, method=method, ignore=ignored), truth)
                    for holdout, target, truth in runs
                )
                row.append(f"{np.mean(list(found)):.1%}")
        rows.append(row)
    return table(["rows", "assuming label shift", "as if independent", "the default", "as if independent"], rows)


def verified(data: Data) -> str:
    """All flagged rows of a study are verified, and a tenth of the rest."""
    rows = []
    for name in BINARY if data.folder else ["breast-cancer"]:
        (p, y), rng, runs = pool(data, name), np.random.default_rng(0), []
        for rate in rng.uniform(0.05, 0.4, RUNS):
            study = at_prior(y, [0.85, 0.15], 3000, rng)
            weights = np.where(p[study, 1] > 0.5, 1.0, 10.0)
            kept = rng.random(len(study)) < 1 / weights
            holdout, target = study[kept], p[at_prior(y, [1 - rate, rate], 2000, rng)]
            found = [
                ls.estimate(p[holdout], y[holdout], target, method=method, holdout_weight=stated)
                for method, stated in [(ASSUMING, weights[kept]), ("pacc", weights[kept]), (ASSUMING, None)]
            ]
            runs.append([[abs(one.target_prior[1] - rate), covers(one, rate)] for one in found])
        rows.append([name, *(f"{error:.3f}, {covered:.1%}" for error, covered in np.mean(runs, axis=0))])
    return table(["data set", "`auto` assuming label shift", "`pacc`", "`auto` without the weights"], rows)


def without_each_class(data: Data, name: str, seed: int) -> Iterator[tuple[ls.Quantifier, Array, Array]]:
    """A fit that lacks one class, and the pool's scores for the other classes and for that one."""
    train, y_train, test, y_test = data.split(name, seed)
    for new in np.unique(y_train):
        x, y = train[y_train != new], np.unique(y_train[y_train != new], return_inverse=True)[1]
        folds = StratifiedKFold(5, shuffle=True, random_state=seed)
        holdout = cross_val_predict(LogisticRegression(), x, y, cv=folds, method="predict_proba")
        scores, is_known = LogisticRegression().fit(x, y).predict_proba(test), y_test != new
        yield ls.Quantifier(holdout, y), scores[is_known], scores[~is_known]


def new_classes(data: Data) -> str:
    rows = []
    for name in data.tables_among(*LEFT_OUT) if data.folder else ["digits"]:
        rng, alarms, shares = np.random.default_rng(0), [], []
        for seed in range(SPLITS):
            for quantifier, known, new in without_each_class(data, name, seed):
                # No row is drawn twice, since copies are not independent.
                size = min(1000, len(known), 10 * len(new))
                old, added = rng.permutation(known)[:size], rng.permutation(new)[: size // 10]
                alarms.append(quantifier.estimate(old).unknown is not None)
                shares.append(quantifier.estimate(np.vstack([old[len(added) :], added])).unknown)
        seen = [share for share in shares if share is not None]
        covered = np.mean([share.lower <= 0.1 <= share.upper for share in seen])
        value = np.mean([share.value for share in seen])
        found_share = f"{len(seen) / len(shares):.0%}"
        rows.append([name, str(len(shares)), found_share, f"{np.mean(alarms):.1%}", f"{value:.3f}", f"{covered:.0%}"])
    return table(["data set", "runs", "found", "false alarms", "mean share, where found", "its interval has 0.1"], rows)


def unfamiliar_under_drift(data: Data) -> str:
    rows = []
    for name, periods in drifting_sets(data.folder) if data.folder else []:
        scores, row = periods.scores, [name]
        for history in (None, periods.of_holdout):
            quantifier = ls.Quantifier(scores.holdout, scores.holdout_labels, holdout_by=history)
            found = [quantifier.estimate(scores.pool[batch]).unknown for batch in periods.batches]
            row.append(f"{np.mean([share is not None for share in found]):.0%}")
        rows.append(row)
    return table(["data set", "batches with an unknown share", "with history"], rows)
