"""Measures labelshift against its peers. Run it through benches/run."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

import accuracy
import cluster
import decisions
import default
import drift
import experiments
import labels
import learners
import monitor
import reading
import regression
import samples
import sampling
import scale
import speed
import trust
from datasets import Data
from harness import ROOT

SECTIONS: dict[str, Callable[[Data], str]] = {
    "methods": speed.methods,
    "baselines": speed.baselines,
    "ordered": accuracy.ordered,
    "adapter": speed.adapter,
    "learners": learners.learners,
    "samples": samples.samples,
    "sparse": learners.sparse,
    "one-hot": learners.one_hot,
    "default": default.default,
    "real-scores": default.real_scores,
    "large": default.large,
    "thousand": default.thousand,
    "serving": speed.serving,
    "eval": experiments.speed,
    "machine": scale.machine,
    "growth": scale.growth,
    "streaming": scale.streaming,
    "reading": reading.reading,
    "dask": cluster.cluster,
    "adaptation": experiments.adaptation,
    "public": experiments.public,
    "more": experiments.more,
    "cifar10": experiments.cifar10,
    "accuracy": accuracy.accuracy,
    "drift": drift.drift,
    "rebalanced": drift.rebalanced,
    "history": drift.history,
    "labels": labels.labels,
    "pick": labels.pick,
    "compare": labels.compare,
    "judges": labels.judges,
    "paired": sampling.paired,
    "clusters": sampling.clusters,
    "verified": sampling.verified,
    "new-classes": sampling.new_classes,
    "unfamiliar": sampling.unfamiliar_under_drift,
    "regression": regression.regression,
    "regression-designs": regression.designs,
    "costs": decisions.costs,
    "performance": decisions.performance,
    "sets": decisions.sets,
    "deciding": scale.deciding,
    "tracking": monitor.tracking,
    "late-labels": monitor.late_labels,
    "alarms": monitor.alarms,
    "cycles": monitor.cycles,
    "deployed": monitor.deployed,
    "monitor-speed": monitor.speed,
    "coverage": trust.coverage,
    "tests": trust.tests,
    "weights": trust.weights,
}


def write(name: str, text: str) -> None:
    """Replaces a marked section, in the page of results."""
    section = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)", re.DOTALL)
    page = ROOT / "docs/results.md"
    page.write_text(section.sub(lambda _: text + "\n", page.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="the folder of public data [default: built-in data]")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="the sections to measure")
    parser.add_argument("--write", action="store_true", help="put the tables into docs/results.md")
    arguments = parser.parse_args()
    if arguments.data and not (arguments.data / "tabular").is_dir():
        parser.error(f"{arguments.data} has no folder called tabular")
    for name in arguments.only:
        text = SECTIONS[name](Data(arguments.data))
        print(f"## {name}\n\n{text}\n", flush=True)
        if arguments.write:
            write(name, text)


if __name__ == "__main__":
    main()
