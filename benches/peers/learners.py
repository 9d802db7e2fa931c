"""Training on sparse and on one-hot features, beside scikit-learn."""

import json
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from datasets import Data
from harness import Array, duration, labelshift, table, times
from scipy.sparse import csr_matrix
from scipy.special import log_softmax
from sklearn.datasets import dump_svmlight_file
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler, normalize
from threadpoolctl import threadpool_limits

WORDS, CLASSES = 100, 5


def documents(rows: int, n_features: int, prior: Array, seed: int) -> tuple[Any, Array]:
    """Words by Zipf's law. A tenth of a document's come from its class's own order of the vocabulary."""
    rng = np.random.default_rng(seed)
    y = rng.choice(CLASSES, size=rows, p=prior)
    ranks = (n_features ** rng.random((rows, WORDS))).astype(int)
    words = (ranks + (rng.random((rows, WORDS)) < 0.1) * (y[:, None] + 1) * 97) % n_features
    words[0, 0] = n_features - 1
    cells = np.ones(words.size), (np.repeat(np.arange(rows), WORDS).astype(np.int32), words.ravel().astype(np.int32))
    return normalize(csr_matrix(cells, shape=(rows, n_features))), y


def adapt(folder: str, rows: int, n_features: int) -> tuple[Any, Array, list[object]]:
    """The training data, and the arguments that adapt from files of it."""
    x, y = documents(rows, n_features, np.full(CLASSES, 1 / CLASSES), 0)
    target = documents(5000, n_features, np.arange(1, CLASSES + 1) / 15, 1)
    dump_svmlight_file(x, y, f"{folder}/train.svm", zero_based=False)
    dump_svmlight_file(*target, f"{folder}/target.svm", zero_based=False)
    return x, y, ["adapt", "--train", f"{folder}/train.svm", "--target", f"{folder}/target.svm", "--json"]


def seven_fits(x: Any, y: Array, weights: list[float]) -> tuple[float, Any]:
    """The time of five folds, a refit and a weighted fit, and that last model."""
    start = time.perf_counter()
    for train, _ in StratifiedKFold(5, shuffle=True, random_state=0).split(x, y):
        LogisticRegression().fit(x[train], y[train])
    LogisticRegression().fit(x, y)
    model = LogisticRegression(class_weight=dict(enumerate(weights))).fit(x, y)
    return time.perf_counter() - start, model


def objective(x: Any, y: Array, weights: list[float], coefficients: Array, intercepts: Array) -> float:
    losses = -log_softmax(x @ coefficients.T + intercepts, axis=1)[np.arange(len(y)), y]
    return float(np.take(weights, y) @ losses + 0.5 * (coefficients**2).sum())


def sparse(_: Data) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        raw, y, arguments = adapt(folder, 20_000, 200_000)
        scaled = StandardScaler(with_mean=False).fit_transform(raw)
        for name, x, flags in [("scaled, the default", scaled, []), ("`--no-standardize`", raw, ["--no-standardize"])]:
            own, megabytes, output = labelshift(*arguments, *flags)
            weights = json.loads(output)["weights"]
            labelshift(*arguments, *flags, "--save", f"{folder}/model")
            saved = Path(folder, "model").read_bytes()
            stored = json.JSONDecoder().raw_decode(saved[saved.index(b'{"classes"') :].decode("latin-1"))[0]
            fitted = np.reshape(stored["classifier"]["logistic"]["coefficients"], (CLASSES, -1))
            with threadpool_limits(1):
                alone, model = seven_fits(x, y, weights)
            peer = min(alone, seven_fits(x, y, weights)[0])
            loss = objective(x, y, weights, fitted[:, :-1], fitted[:, -1])
            peer_loss = objective(x, y, weights, model.coef_, model.intercept_)
            cells = [duration(peer), f"{duration(own)}, {megabytes:.0f} MB", times(peer / own)]
            rows.append([name, *cells, f"{peer_loss:.2f}", f"{loss:.2f}"])
    return table(["features", "scikit-learn", "ours", "ratio", "its loss", "our loss"], rows)


def one_hot(_: Data) -> str:
    """Accuracy where each column is a category, and the class follows their summed effects."""
    rows = []
    for n_columns, n_values, n_classes in [(2, 60, 2), (4, 30, 2), (4, 30, 4), (10, 8, 2)]:
        rng = np.random.default_rng(0)
        codes = rng.integers(n_values, size=(8000, n_columns))
        effects = rng.normal(size=(n_columns, n_values, n_classes))
        y = (effects[np.arange(n_columns), codes].sum(axis=1) + 0.5 * rng.normal(size=(8000, n_classes))).argmax(axis=1)
        frame = pd.DataFrame(codes).map("v{}".format).add_prefix("c")
        x = pd.get_dummies(frame).to_numpy(float)
        peer = RandomForestClassifier(random_state=0).fit(x[:3000], y[:3000]).score(x[3000:], y[3000:])
        with tempfile.TemporaryDirectory() as folder:
            frame.assign(label=y)[:3000].to_csv(f"{folder}/train.csv", index=False)
            frame.assign(label=y)[3000:].to_csv(f"{folder}/target.csv", index=False)
            files = ["--train", f"{folder}/train.csv", "--target", f"{folder}/target.csv"]
            report = json.loads(labelshift("adapt", *files, "--classifier", "forest", "--folds", 2, "--json")[2])
        rows.append(
            [f"{n_columns} × {n_values}", n_classes, f"{peer:.3f}", f"{report['scores']['accuracy_before']:.3f}"]
        )
    return table(["columns × values", "classes", "scikit-learn", "ours"], rows)
