"""The error of `auto` against QuaPy's best methods, on identical posteriors and batches."""

from collections import defaultdict

import numpy as np
from datasets import Data
from harness import geometric_mean, ours, table
from rivals import quapy, without_zeros

PEERS = {"pacc": "PACC", "em": "EMQ", "em-bcts": "EMQ-BCTS", "kdey": "KDEy-ML"}
SHIFTS = {"uniform": 1.0, "sparse": 0.1, "none": None}


def measure(data: Data, name: str) -> dict[tuple[str, str], float]:
    """Means over all splits and batches, by shift and by method or measure."""
    results = defaultdict(list)
    n_rows, n_classes = (
        np.shape(data.posteriors(name)[0]) if name in data.posterior_names() else (len(data.table(name)[1]), 0)
    )
    # On a small set the split is most of the noise, and on a large one QuaPy's KDEy is slow.
    splits, count = (1, 10) if n_classes >= 100 else (10, 20) if n_rows < 2500 else (3, 20)
    for seed in range(splits):
        scores = data.scores(name, seed)
        peers = {method: quapy(method, scores) for method in PEERS}
        for shift, alpha in SHIFTS.items():
            batches = scores.batches(alpha, count, seed)
            truth = np.eye(scores.pool.shape[1])[scores.pool_labels[batches]].mean(axis=1)
            auto = ours("estimates", {**vars(scores), "batches": batches}, method="auto")
            results[shift, "auto"].append(np.abs(auto["priors"] - truth).mean())
            unadapted = (scores.pool.argmax(axis=1) == scores.pool_labels)[batches].mean()
            results[shift, "gain"].append(100 * (np.mean(auto["accuracies"]) - unadapted))
            for method in PEERS if shift == "uniform" else ["em-bcts"]:
                pool = without_zeros(scores.pool) if method == "em-bcts" else scores.pool
                priors = [peers[method].predict(pool[rows]) for rows in batches]
                results[shift, method].append(np.abs(priors - truth).mean())
    return {key: float(np.mean(values)) for key, values in results.items()}


def accuracy(data: Data) -> str:
    rows, columns = [], []
    for name in data.table_names() + data.text_names() + data.posterior_names():
        result = measure(data, name)
        best = min(PEERS, key=lambda method: result["uniform", method])
        ratios = [result["uniform", "auto"] / result["uniform", best]]
        ratios += [result[shift, "auto"] / result[shift, "em-bcts"] for shift in ("sparse", "none")]
        gains = [result["uniform", "gain"], result["none", "gain"]]
        columns.append(ratios + gains)
        errors = [f"{result['uniform', 'auto']:.4f}", f"{PEERS[best]} {result['uniform', best]:.4f}"]
        rows.append([name, *errors, *(f"{ratio:.2f}" for ratio in ratios), *(f"{gain:+z.2f}" for gain in gains)])
    by_column = np.array(columns).T
    means = [f"**{geometric_mean(c):.3f}**" for c in by_column[:3]] + [f"**{c.mean():+.2f}**" for c in by_column[3:]]
    header = ["data set", "`auto`", "QuaPy's best", "ratio", "sparse", "no shift", "gain", "gain, no shift"]
    return table(header, [*rows, ["**mean**", "", "", *means]])


def ordered(data: Data) -> str:
    """The normalised match distance on star ratings, for mixes that lean one way and for any mix."""
    if "wine-quality" not in data.table_names():
        return "This needs the public data."
    methods = [f"{name}:smoothing={t}" for name in ("acc", "pacc", "em-bcts") for t in (0, 0.001, 0.01)] + ["auto"]
    errors = defaultdict(list)
    for seed in range(5):
        scores, rng = data.scores("wine-quality", seed), np.random.default_rng(seed)
        ranks = scores.pool_labels - scores.pool_labels.mean()
        tilts = [np.exp(slope * ranks) for slope in rng.uniform(-1.5, 1.5, 40)]
        leaning = np.array([rng.choice(len(ranks), 500, p=tilt / tilt.sum()) for tilt in tilts])
        for shift, batches in [("leaning", leaning), ("uniform", scores.batches(1.0, 40, seed))]:
            truth = np.eye(scores.pool.shape[1])[scores.pool_labels[batches]].mean(axis=1)
            for method in methods:
                priors = ours("estimates", {**vars(scores), "batches": batches}, method=method)["priors"]
                errors[method, shift].append(np.abs(np.cumsum(priors - truth, axis=1))[:, :-1].mean())
    rows = [[f"`{m}`", *(f"{np.mean(errors[m, shift]):.4f}" for shift in ("leaning", "uniform"))] for m in methods]
    return table(["method", "the natural mix, leaning", "any mix"], rows)
