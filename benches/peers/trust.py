"""The coverage of the intervals, and the error rates of the tests."""

import numpy as np
from datasets import Data, generated
from harness import Array, ours, table

SIZES = [(300, 5000), (2000, 500)]


def pools(data: Data, names: list[str]) -> dict[str, dict[str, Array]]:
    def pool(name: str) -> tuple[Array, Array]:
        if name in data.posterior_names():
            return data.posteriors(name)
        scores = data.scores(name)
        return scores.holdout, scores.holdout_labels

    found = {name: pool(name) for name in names} if data.folder else {"generated": generated(10)}
    return {name: {"pool": rows, "pool_labels": labels} for name, (rows, labels) in found.items()}


def coverage(data: Data) -> str:
    sets = pools(data, ["imdb", "academic-success", "wine-quality", "dry-bean", "cifar10", "20news"])
    rows = []
    for method in ["auto", "auto:assume=label-shift", "em-bcts", "acc", "pacc", "bbse-hard", "bbse-soft", "em", "cc"]:
        row = [f"`{method}`"]
        for holdout_rows, target_rows in SIZES:
            settings = {"method": method, "holdout_rows": holdout_rows, "target_rows": target_rows}
            covered, width = np.array([ours("coverage", arrays, **settings) for arrays in sets.values()]).T
            row += [f"{covered.mean():.1%} ({covered.min():.1%})", f"{np.median(width):.3f}"]
        rows.append(row)
    return table(["method", *(h for n, m in SIZES for h in (f"coverage, {n:,} and {m:,} rows", "width"))], rows)


def tests(data: Data) -> str:
    sets = pools(data, ["cifar10", "imdb", "academic-success", "dry-bean", "20news", "cifar100"])
    alarms = []
    for holdout_rows, target_rows in [(2000, 2000), *SIZES, (2000, 50)]:
        sizes = {"holdout_rows": holdout_rows, "target_rows": target_rows}
        usable = [arrays for arrays in sets.values() if holdout_rows >= 10 * arrays["pool"].shape[1]]
        row = [f"{holdout_rows:,} and {target_rows:,}"]
        for change, test in [("none", 0), ("none", 1), ("label shift", 1), ("sparse label shift", 1)]:
            rates = [ours("tests", arrays, change=change, **sizes)[test] for arrays in usable]
            row.append(f"{np.mean(rates):.1%} ({max(rates):.1%})")
        alarms.append(row)
    power = []
    for change in ["label shift", "unseen class", "temperature × 1.5", "temperature / 1.5"]:
        rates = ours("tests", next(iter(sets.values())), change=change, holdout_rows=2000, target_rows=2000)
        power.append([change, *(f"{rate:.1%}" for rate in rates)])
    header = ["holdout and target rows", "shift test", "assumption test", "under uniform shift", "under sparse shift"]
    return table(header, alarms) + "\n\n" + table(["change", "shift test rejects", "assumption test rejects"], power)


def weights(data: Data) -> str:
    sets = pools(data, ["imdb", "academic-success", "wine-quality", "dry-bean", "cifar10", "20news"])
    rows = []
    for design in ["half of the rows", "the other classes", "the first class", "rows predicted as the first class"]:
        row = [design]
        for method in ["auto:assume=label-shift", "pacc"]:
            results = [ours("weights", arrays, method=method, design=design) for arrays in sets.values()]
            covered, rejected = np.array(results).T
            row.append(f"{covered.mean():.1%} ({covered.min():.1%})")
        rows.append([*row, f"{rejected.mean():.1%} ({rejected.max():.1%})"])
    return table(
        [
            "sampled at one in ten",
            "coverage, `auto` assuming label shift",
            "coverage, `pacc`",
            "assumption test rejects",
        ],
        rows,
    )
