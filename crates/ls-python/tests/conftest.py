import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax


def gaussians(counts, seed):
    y = np.repeat(np.arange(len(counts)), counts)
    return np.random.default_rng(seed).normal(size=(len(y), len(counts))) + 2 * np.eye(len(counts))[y], y


@pytest.fixture(scope="session")
def features():
    """Training rows and labels, then a shifted target and its labels."""
    return *gaussians([300, 300, 300], 1), *gaussians([100, 300, 1600], 2)


@pytest.fixture(scope="session")
def scores(features):
    """The same rows' true posteriors: holdout, labels and target."""
    x, y, target, _ = features
    return softmax(2 * x, axis=1), y, softmax(2 * target, axis=1)


@pytest.fixture(scope="session")
def command():
    build = ["cargo", "build", "--quiet", "--message-format", "json"]
    messages = map(json.loads, subprocess.check_output(build, cwd=Path(__file__).parents[3]).splitlines())
    return next(message["executable"] for message in messages if message.get("executable"))
