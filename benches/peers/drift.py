"""Data that drifts by itself: train on the early periods, and estimate each later one."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import Data, Scores
from harness import ROOT, Array, geometric_mean, labelshift, table
from rivals import quapy
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

PEERS = {"pacc": "QuaPy PACC", "em": "QuaPy EMQ", "kdey": "QuaPy KDEy-ML"}


def peer_ratios(path: Path, source: Array, batches: list[Array]) -> list[float]:
    """QuaPy's errors on the same rows, over that of the mean probability of its own classifier."""
    frame = pd.read_csv(path).drop(columns="period")
    x = pd.get_dummies(frame.drop(columns="label")).to_numpy(float)
    classes = pd.Index(np.unique(frame["label"].to_numpy()[source]))
    y = classes.get_indexer(frame["label"])
    x = make_pipeline(SimpleImputer(), StandardScaler()).fit(x[source]).transform(x)
    model = LogisticRegression(max_iter=1000)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    holdout = cross_val_predict(model, x[source], y[source], cv=folds, method="predict_proba")
    scores = Scores(holdout, y[source], model.fit(x[source], y[source]).predict_proba(x), y)

    truth = np.array([np.bincount(y[rows], minlength=len(classes)) / len(rows) for rows in batches])
    pcc = np.abs([scores.pool[rows].mean(axis=0) for rows in batches] - truth).mean()
    ratios = []
    for method in PEERS:
        fitted = quapy(method, scores)
        ratios.append(np.abs([fitted.predict(scores.pool[rows]) for rows in batches] - truth).mean() / pcc)
    return ratios


def drift(data: Data) -> str:
    if data.folder is None:
        return "This needs the folder of public data."
    with tempfile.TemporaryDirectory() as out:
        experiment = ROOT / "benches/experiments/drift.toml"
        labelshift("eval", experiment, "--data-dir", data.folder, "--export-batches", "--out", out)
        results = pd.read_csv(Path(out, "results.csv"))
        exported = pd.read_csv(Path(out, "batches.csv"), dtype=str)

    rows, all_ratios, all_trust = [], [], []
    for name, own in results[results["method"] == "auto"].groupby("dataset"):
        source, *batches = (np.array(text.split(), dtype=int) for text in exported["rows"][exported["dataset"] == name])
        ratios = [own[column].mean() / own["pcc_error"].mean() for column in ("source_error", "ae")]
        ratios += peer_ratios(data.folder / f"drift/{name}.csv.gz", source, batches)
        trust = own[["coverage", "width", "accuracy_none", "accuracy_rescale"]].mean().to_numpy()
        all_ratios.append(ratios)
        all_trust.append(trust)
        rows.append([name, *cells(ratios, trust)])
    means = cells([geometric_mean(column) for column in zip(*all_ratios, strict=True)], np.mean(all_trust, axis=0))
    rows.append([f"**{cell}**" for cell in ["mean", *means]])
    header = ["data set", "source prior", "`auto`", *PEERS.values(), "`auto` covers", "accuracy before", "after"]
    return table(header, rows)


def cells(ratios: list[float], trust: Array) -> list[str]:
    coverage, width, before, after = trust
    return [*(f"{ratio:.2f}" for ratio in ratios), f"{coverage:.0%} ({width:.2f})", f"{before:.3f}", f"{after:.3f}"]
