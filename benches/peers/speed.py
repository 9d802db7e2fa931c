"""Times against the peers, on the same arrays."""

from functools import partial
from typing import Any

import default
import numpy as np
from datasets import Data, Scores
from harness import Array, duration, geometric_mean, on_best_threads, ours, seconds, table, times
from quapy.classification.labelshift import LabelShiftedClassifier
from quapy.method.aggregative import ACC, EMQ
from rivals import mlquantify, quapy, without_zeros
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression


def per_batch(estimate: Any, batches: Array) -> float:
    """The mean over as many of the batches as take about a second."""
    count = int(np.clip(0.3 / seconds(lambda: estimate(batches[0])), 1, len(batches)))
    return on_best_threads(lambda: [estimate(batch) for batch in batches[:count]]) / count


def em_at_equal_accuracy(scores: Scores, batches: Array, optima: Array) -> float:
    """QuaPy's time at the loosest tolerance that brings it within 1e-6 of the optimum, on average."""
    prior = np.bincount(scores.holdout_labels) / len(scores.holdout_labels)
    for epsilon in 10.0 ** -np.arange(4, 12):
        if np.abs([EMQ.EM(prior, batch, epsilon)[0] for batch in batches] - optima).mean() < 1e-6:
            break
    return per_batch(partial(EMQ.EM, prior, epsilon=epsilon), batches)


def method_times(scores: Scores) -> dict[str, tuple[float, float, float | None]]:
    """Our seconds, QuaPy's and, where it has the method, mlquantify's."""
    rows = scores.batches(1.0, 50)
    arrays, batches = {**vars(scores), "batches": rows}, scores.pool[rows]
    results = {}
    for method in ["acc", "pacc", "bbse-hard", "bbse-soft", "rlls", "em", "kdey"]:
        other = mlquantify(method, scores)
        theirs = per_batch(quapy(method, scores).predict, batches), per_batch(other, batches) if other else None
        results[f"`{method}`, per batch"] = (ours("per-batch", arrays, method=method)["batch"], *theirs)
    equal = em_at_equal_accuracy(scores, batches, np.array(ours("estimates", arrays, method="em")["priors"]))
    results["`em`, at equal accuracy"] = (results["`em`, per batch"][0], equal, None)
    bcts = ours("per-batch", {**arrays, "holdout": without_zeros(scores.holdout)}, method="em-bcts")["fit"]
    results["`em-bcts`, fit"] = (bcts, on_best_threads(lambda: quapy("em-bcts", scores)), None)
    auto, (_, kdey, other_kdey) = ours("per-batch", arrays, method="auto"), results["`kdey`, per batch"]
    results["`auto`, fit and 100 batches, against KDEy-ML"] = (
        auto["fit"] + 100 * auto["batch"],
        100 * kdey,
        other_kdey and 100 * other_kdey,
    )
    return results


def methods(data: Data) -> str:
    columns = {n_classes: method_times(scores) for n_classes, scores in data.by_class_count()}

    def cell(own: float, by_quapy: float, by_mlquantify: float | None) -> str:
        faster = f" (mlquantify: {times(by_mlquantify / own)})" if by_mlquantify and by_mlquantify < by_quapy else ""
        return f"{duration(own)}, **{times(by_quapy / own)}**{faster}"

    rows = [[work, *(cell(*column[work]) for column in columns.values())] for work in columns[2]]
    return table(["work", *(f"{n_classes} classes" for n_classes in columns)], rows)


def serving(data: Data) -> str:
    def cells(scores: Scores, method: str) -> list[str]:
        own = ours("serving", {**vars(scores), "pool": scores.pool[:2000]}, method=method)
        return [f"{own['bytes'] / 1e3:.1f} kB", *(duration(own[key]) for key in ("open", "row", "in_batch"))]

    rows = [
        [f"`{method}`", n_classes, *cells(scores, method)]
        for n_classes, scores in data.by_class_count()
        for method in ["pacc", "em-bcts", "auto"]
    ]
    rows.append(["`auto`, with kernels", 10, *cells(default.scores(10, 2000, is_uneven=True), "auto")])
    return table(["method", "classes", "file", "opening it", "one row alone", "a row of a batch"], rows)


def training_loss(probes: Array, x: Array, y: Array, weights: Array) -> float:
    """The objective of a logistic model, from its posteriors at the origin and the unit vectors."""
    logits = np.log(probes) - np.log(probes).mean(axis=1, keepdims=True)
    coefficients = logits[1:] - logits[0]
    losses = -log_softmax(x @ coefficients + logits[0], axis=1)[np.arange(len(y)), y]
    return float(weights[y] @ losses + (coefficients**2).sum() * (1.0 if len(weights) == 2 else 0.5))


def adapter_times(x: Array, y: Array, target: Array) -> tuple[float, float, float, float, float]:
    """Both sides' seconds for fit and predict, then for a further classifier, then the ratio of losses."""
    peer = LabelShiftedClassifier(LogisticRegression(), ACC(LogisticRegression(), val_split=5))
    whole = on_best_threads(lambda: peer.fit(x, y).predict(target))
    further = on_best_threads(lambda: peer.get_classifier(target))
    weights, probes = peer.get_importance_weights(target), np.vstack([np.zeros(x.shape[1]), np.eye(x.shape[1])])
    own = ours("adapter", {"x": x, "y": y, "target": target, "weights": weights, "probes": probes})
    posteriors = np.array(own["probes"]), peer.get_classifier(target).predict_proba(probes)
    own_loss, peer_loss = (training_loss(rows, x, y, weights) for rows in posteriors)
    return own["whole"], whole, own["further"], further, own_loss / peer_loss


def adapter(data: Data) -> str:
    rows, ratios = [], []
    for name in data.tables_among("letter", "dry-bean", "spambase"):
        own, peer, own_further, peer_further, loss = adapter_times(*data.split(name)[:3])
        ratios.append((peer / own, peer_further / own_further))
        cells = (f"{duration(t)}, **{times(ratio)}**" for t, ratio in zip((own, own_further), ratios[-1], strict=True))
        rows.append([name, *cells, f"{loss:.6f}"])
    means = ["geometric mean", *(f"**{times(geometric_mean(column))}**" for column in zip(*ratios, strict=True)), ""]
    return table(["data set", "fit and predict", "a further `get_classifier`", "our loss / QuaPy's"], [*rows, means])


def baselines(data: Data) -> str:
    """The methods that are there to be compared with: one fit, and then a hundred batches."""
    rows = []
    for n_classes, scores in list(data.by_class_count())[:2]:
        batches = scores.batches(1.0, 20)
        for method in ["dys", "smm", "x", "t50", "median-sweep-2"] * (n_classes == 2) + ["kdey-hd", "kdey-cs"]:
            own = ours("per-batch", {**vars(scores), "batches": batches}, method=method)
            fit = seconds(partial(quapy, method, scores))
            batch = per_batch(quapy(method, scores).predict, scores.pool[batches])
            whole = times((fit + 100 * batch) / (own["fit"] + 100 * own["batch"]))
            rows.append([f"`{method}`", n_classes, f"{duration(own['batch'])}, {times(batch / own['batch'])}", whole])
    return table(["method", "classes", "per batch", "fit and 100 batches"], rows)
