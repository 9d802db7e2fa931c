"""The error of `auto` against QuaPy's best methods, on identical posteriors and batches."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from datasets import Data, Scores
from harness import Array, geometric_mean, ours, table
from rivals import quapy, without_zeros

PEERS = {"pacc": "PACC", "em": "EMQ", "em-bcts": "EMQ-BCTS", "kdey": "KDEy-ML", "kdey-tuned": "KDEy-ML, tuned"}
SHIFTS = {"uniform": 1.0, "sparse": 0.1, "none": None}

ASSUMING = "auto:assume=label-shift"
LINEAR_MODELS = ("20news", "imdb")

Errors = dict[tuple[str, str], float]
"""By shift, and by method or measure."""


def splits(data: Data, name: str) -> Iterator[tuple[Scores, dict[str, Array]]]:
    """Each split's scores, and its batches under each shift."""
    n_rows, n_classes = (
        np.shape(data.posteriors(name)[0]) if name in data.posterior_names() else (len(data.table(name)[1]), 0)
    )
    # On a small set the split is most of the noise, and on a large one QuaPy's KDEy is slow.
    n_splits, count = (1, 10) if n_classes >= 100 else (10, 20) if n_rows < 2500 else (3, 20)
    for seed in range(n_splits):
        scores = data.scores(name, seed)
        yield scores, {shift: scores.batches(alpha, count, seed) for shift, alpha in SHIFTS.items()}


def error(priors: object, scores: Scores, batches: Array) -> float:
    return float(np.abs(priors - np.eye(scores.pool.shape[1])[scores.pool_labels[batches]].mean(axis=1)).mean())


def peer_errors(scores: Scores, shifts: dict[str, Array]) -> Errors:
    errors = {}
    for method in PEERS:
        peer, pool = quapy(method, scores), without_zeros(scores.pool) if method == "em-bcts" else scores.pool
        for shift in shifts if method == "em-bcts" else ["uniform"]:
            errors[shift, method] = error([peer.predict(pool[rows]) for rows in shifts[shift]], scores, shifts[shift])
    return errors


def own_errors(scores: Scores, shifts: dict[str, Array]) -> Errors:
    errors = {}
    for shift, batches in shifts.items():
        arrays = {**vars(scores), "batches": batches}
        assuming, default = (ours("estimates", arrays, method=method) for method in (ASSUMING, "auto"))
        errors[shift, "assuming"] = error(assuming["priors"], scores, batches)
        errors[shift, "alone"] = error(default["priors"], scores, batches)
        errors[shift, "together"] = error(default["together"], scores, batches)
        unadapted = (scores.pool.argmax(axis=1) == scores.pool_labels)[batches].mean()
        errors[shift, "gain"] = 100 * (np.mean(default["accuracies"]) - unadapted)
    return errors


def accuracy(data: Data) -> str:
    rows, columns = [], {}
    for name in data.table_names() + data.text_names() + data.posterior_names():
        each = [own_errors(*split) | peer_errors(*split) for split in splits(data, name)]
        result = {key: float(np.mean([errors[key] for errors in each])) for key in each[0]}
        best = min(PEERS, key=lambda method: result["uniform", method])
        assuming = result["uniform", "assuming"]
        ratios = [assuming / result["uniform", best]]
        ratios += [result[shift, "assuming"] / result[shift, "em-bcts"] for shift in ("sparse", "none")]
        ratios += [result["uniform", run] / assuming for run in ("alone", "together")]
        gains = [result["uniform", "gain"], result["none", "gain"]]
        columns[name] = ratios + gains
        errors = [f"{assuming:.4f}", f"{PEERS[best]} {result['uniform', best]:.4f}"]
        rows.append([name, *errors, *(f"{ratio:.2f}" for ratio in ratios), *(f"{gain:+z.2f}" for gain in gains)])
    networks = [name for name in data.posterior_names() if name not in LINEAR_MODELS]
    others = [name for name in columns if name not in networks]
    for title, names in [("tables and text", others), ("networks", networks), ("all", list(columns))]:
        rows += averages(title, np.array([columns[name] for name in names]).T) if names else []
    header = ["data set", "assuming label shift", "QuaPy's best", "ratio", "sparse", "no shift"]
    return table([*header, "default, alone", "with `--by`", "gain", "gain, no shift"], rows)


def averages(title: str, columns: Array) -> list[list[str]]:
    """The rows of means and of medians, over columns of ratios and then two of gains."""
    means = [*map(geometric_mean, columns[:-2]), *columns[-2:].mean(axis=1)]
    return [
        [f"**{title}, {kind}**", "", "", *(f"**{v:.3f}**" for v in values[:-2]), *(f"{v:+z.2f}" for v in values[-2:])]
        for kind, values in [("mean", means), ("median", list(np.median(columns, axis=1)))]
    ]


def ordered(data: Data) -> str:
    """The normalised match distance on star ratings, for mixes that lean one way and for any mix."""
    if "wine-quality" not in data.table_names():
        return "This needs the public data."
    methods = [f"{name}:smoothing={t}" for name in ("acc", "pacc", "em-bcts") for t in (0, 0.001, 0.01)] + [ASSUMING]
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
