"""The data of the benchmarks: from a folder of public sets if there is one, and built in if not."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Array
from scipy.special import softmax
from sklearn.datasets import load_breast_cancer, load_digits, load_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.preprocessing import StandardScaler

BATCH_SIZE = 500
SMALLEST_CLASS = 100


@dataclass
class Scores:
    """A holdout, and a pool to draw batches from."""

    holdout: Array
    holdout_labels: Array
    pool: Array
    pool_labels: Array

    def batches(self, alpha: float | None, count: int, seed: int = 0) -> Array:
        """Rows of the pool at Dirichlet priors or, for no alpha, at random."""
        rng = np.random.default_rng(seed)
        if alpha is None:
            return rng.integers(len(self.pool), size=(count, BATCH_SIZE))
        classes = [np.flatnonzero(self.pool_labels == k) for k in range(self.pool.shape[1])]
        batches = []
        for exact in BATCH_SIZE * rng.dirichlet([alpha] * len(classes), size=count):
            sizes = exact.astype(int)
            sizes[np.argsort(sizes - exact)[: BATCH_SIZE - sizes.sum()]] += 1
            batches.append(np.concatenate([rng.choice(c, n) for c, n in zip(classes, sizes, strict=True)]))
        return np.array(batches)


class Data:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def table_names(self) -> list[str]:
        if self.folder is None:
            return ["digits", "breast-cancer"]
        return sorted(path.stem for path in self.folder.glob("tabular/*.csv"))

    def posterior_names(self) -> list[str]:
        paths = self.folder.glob("posteriors/*.probs.npy") if self.folder else []
        # The shifted file is one batch, and lacks most classes.
        return sorted(path.name.removesuffix(".probs.npy") for path in paths if "shifted" not in path.name)

    def text_names(self) -> list[str]:
        paths = self.folder.glob("sparse/*.svm.gz") if self.folder else []
        return sorted(path.name.removesuffix(".svm.gz") for path in paths)

    def tables_among(self, *wanted: str) -> list[str]:
        return list(wanted) if self.folder else self.table_names()[: len(wanted)]

    def table(self, name: str) -> tuple[Array, Array]:
        if self.folder is None:
            x, y = (load_digits if name == "digits" else load_breast_cancer)(return_X_y=True)
            return x, y
        if name in self.text_names():
            x, y = load_svmlight_file(self.folder / f"sparse/{name}.svm.gz")
            kept = np.bincount(y.astype(int))[y.astype(int)] >= SMALLEST_CLASS
            return x[kept], pd.factorize(y[kept], sort=True)[0]
        frame = pd.read_csv(self.folder / f"tabular/{name}.csv")
        counts = frame["label"].value_counts()
        if len(counts) > 2:
            frame = frame[frame["label"].isin(counts[counts >= SMALLEST_CLASS].index)]
        return frame.drop(columns="label").to_numpy(float), pd.factorize(frame["label"], sort=True)[0]

    def split(self, name: str, seed: int = 0) -> tuple[Array, Array, Array, Array]:
        """Standardised training features or tf-idf, their labels, and the same for the other 30%."""
        x, y = self.table(name)
        train, test, y_train, y_test = train_test_split(x, y, test_size=0.3, stratify=y, random_state=seed)
        scaler = (TfidfTransformer() if name in self.text_names() else StandardScaler()).fit(train)
        return scaler.transform(train), y_train, scaler.transform(test), y_test

    def posteriors(self, name: str) -> tuple[Array, Array]:
        assert self.folder is not None
        rows = np.load(self.folder / f"posteriors/{name}.probs.npy").astype(float).clip(0)
        return rows / rows.sum(axis=1, keepdims=True), np.load(self.folder / f"posteriors/{name}.labels.npy").astype(
            int
        )

    def scores(self, name: str, seed: int = 0) -> Scores:
        """Halves of a set of posteriors, or a table's cross-validated logistic regression."""
        if name in self.posterior_names():
            rows, y = self.posteriors(name)
            holdout, pool, y_holdout, y_pool = train_test_split(rows, y, test_size=0.5, stratify=y, random_state=seed)
            return Scores(holdout, y_holdout, pool, y_pool)
        train, y_train, test, y_test = self.split(name, seed)
        folds = StratifiedKFold(5, shuffle=True, random_state=seed)
        holdout = cross_val_predict(LogisticRegression(), train, y_train, cv=folds, method="predict_proba")
        return Scores(holdout, y_train, LogisticRegression().fit(train, y_train).predict_proba(test), y_test)

    def by_class_count(self) -> Iterator[tuple[int, Scores]]:
        """5,000 holdout rows of 2, 10 and 100 classes."""
        for n_classes, name in [(2, "imdb"), (10, "cifar10"), (100, "cifar100")]:
            rows, y = self.posteriors(name) if self.folder else generated(n_classes)
            holdout, pool, y_holdout, y_pool = train_test_split(rows, y, train_size=5000, stratify=y, random_state=0)
            yield n_classes, Scores(holdout, y_holdout, pool, y_pool)


def generated(n_classes: int) -> tuple[Array, Array]:
    """The overconfident posteriors of 10,000 rows of Gaussian classes."""
    y = np.arange(10_000) % n_classes
    x = np.random.default_rng(0).normal(size=(len(y), n_classes)) + 3 * np.eye(n_classes)[y]
    return softmax(4 * x, axis=1), y
