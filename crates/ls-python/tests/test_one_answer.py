"""The same rows give the same answer in Python, on Dask, in an experiment and from the command."""

import json
import subprocess
from pathlib import Path

import dask.dataframe as dd
import labelshift_rs as ls
import numpy as np
import pandas as pd
import pytest
from labelshift_rs import dask as lsd
from scipy.special import softmax

ROOT = Path(__file__).resolve().parents[3]

pytestmark = pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")


@pytest.mark.parametrize("method", ["auto", "auto:assume=label-shift", "pacc", "em-bcts"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_every_way_in_gives_one_answer(method, n_classes, tmp_path):
    rng, names = np.random.default_rng(n_classes), [f"c{k}" for k in range(n_classes)]
    y = np.concatenate([rng.choice(n_classes, 500, p=rng.dirichlet([5] * n_classes)) for _ in range(2)])
    scores = softmax(1.5 * rng.normal(size=(1000, n_classes)) + 2 * np.eye(n_classes)[y], axis=1)
    frame, labels = pd.DataFrame(scores, columns=names), np.array(names)[y]
    quantifier = ls.Quantifier(frame[:500], labels[:500], method=method)
    expected = quantifier.estimate(frame[500:])

    on_dask = lsd.estimate(quantifier, dd.from_pandas(frame[500:], npartitions=3))
    assert on_dask.target_prior == pytest.approx(expected.target_prior, abs=1e-6)
    assert on_dask.interval.lower == pytest.approx(expected.interval.lower, abs=1e-6)

    data = ls.Data(scores=frame, labels=labels, by=np.arange(1000) // 500)
    results = ls.evaluate([data], methods=[method], protocol="periods:source=0.5", splits=1).frame
    error = np.abs(expected.target_prior - np.bincount(y[500:]) / 500).mean()
    assert results["ae"].tolist() == pytest.approx([error], abs=1e-6)

    frame[:500].assign(label=labels[:500]).to_csv(tmp_path / "holdout.csv", index=False)
    frame[500:].to_csv(tmp_path / "target.csv", index=False)
    flags = ["--holdout", tmp_path / "holdout.csv", "--target", tmp_path / "target.csv", "--method", method, "--json"]
    printed = json.loads(subprocess.check_output(["cargo", "run", "--quiet", "--", "estimate", *flags], cwd=ROOT))
    assert printed["target_prior"] == pytest.approx(expected.target_prior, abs=1e-9)
    assert printed["interval"]["lower"] == pytest.approx(expected.interval.lower, abs=1e-6)
