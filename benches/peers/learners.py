"""The learners, beside scikit-learn."""

import json
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from datasets import Data
from harness import Array, duration, labelshift, ours, seconds, table, times
from scipy.sparse import csr_matrix
from scipy.special import log_softmax
from sklearn.datasets import dump_svmlight_file
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.tree import DecisionTreeClassifier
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


def learners(data: Data) -> str:
    """The time to fit and to predict. scikit-learn gets both cores, and the one-hot columns as a sparse matrix."""
    rng = np.random.default_rng(0)

    def halves(x: Array, y: Array) -> tuple[Array, Array, Array, Array]:
        cut = 3 * len(y) // 4
        return x[:cut], y[:cut], x[cut:], y[cut:]

    def gaussian(rows: int, n_features: int) -> tuple[Array, Array, Array, Array]:
        y = rng.integers(4, size=rows)
        return halves(rng.normal(size=(rows, n_features)) + 1.5 * np.eye(4, n_features)[y], y)

    codes = rng.integers(200, size=(40_000, 10))
    effects = rng.normal(size=(10, 200, 3))[np.arange(10), codes].sum(axis=1)
    categories = halves(np.eye(200, dtype=np.int8)[codes].reshape(len(codes), -1), effects.argmax(axis=1))
    letter = data.split(data.tables_among("letter")[0])
    peers = {
        "knn": KNeighborsClassifier(n_jobs=-1),
        "tree": DecisionTreeClassifier(random_state=0),
        "forest": RandomForestClassifier(n_jobs=-1, random_state=0),
    }
    cases = [
        ("knn", "`letter`", letter),
        ("knn", "150,000 rows of 4 features", gaussian(200_000, 4)),
        ("knn", "30,000 rows of 100 features", gaussian(40_000, 100)),
        ("tree", "`letter`", letter),
        ("tree", "30,000 rows of 2,000 one-hot columns", categories),
        ("forest", "`letter`", letter),
        ("forest", "30,000 rows of 2,000 one-hot columns", categories),
    ]

    def row(learner: str, name: str, split: tuple[Array, Array, Array, Array]) -> list[str]:
        x, y, target, truth = split
        own = ours("learner", {"x": x, "y": y, "target": target}, method=learner)
        if split is categories:
            x, target = csr_matrix(x, dtype=np.float32), csr_matrix(target, dtype=np.float32)
        peer = seconds(lambda: peers[learner].fit(x, y).predict(target))
        accuracies = np.mean(own["predicted"] == truth), peers[learner].score(target, truth)
        cells = [duration(own["whole"]), duration(peer), f"**{times(peer / own['whole'])}**"]
        return [f"`{learner}`", name, *cells, *(f"{accuracy:.3f}" for accuracy in accuracies)]

    header = ["learner", "data", "labelshift", "scikit-learn", "speed ratio", "our accuracy", "its accuracy"]
    return table(header, [row(*case) for case in cases])
