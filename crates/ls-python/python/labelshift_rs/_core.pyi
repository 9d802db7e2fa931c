from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Scores: TypeAlias = tuple[_Floats, bool]

METHODS: list[str]

class Layout(TypedDict):
    is_logits: bool
    positive: int | None
    group_column: str | None
    label_type: str

class _Labelled(Protocol):
    scores: _Scores
    classes: list[str]
    labels: list[int]
    train_prior: list[float] | None
    periods: list[str] | None

class _Rows(Protocol):
    scores: _Scores
    groups: list[str] | None
    counts: _Floats | None
    weights: _Floats | None
    labels: list[int | None] | None

class Fitted:
    method: str
    classes: list[str]
    layout: Layout

    def __init__(self, stored: bytes) -> None: ...
    @staticmethod
    def fit(method: str, calibration: str | None, rows: _Labelled) -> Fitted: ...
    def to_bytes(self) -> bytes: ...
    def with_layout(self, stated: Layout) -> Fitted: ...
    def with_corrections(self, found: list[tuple[str | None, list[float], list[float]]]) -> Fitted: ...
    def correct(self, rows: _Rows) -> _Floats: ...
    def analyze(self, rows: _Rows, level: float | None) -> list[str]: ...
    def shard(self, rows: _Rows, level: float | None) -> bytes: ...
    def analyze_shards(self, one_pass: Callable[[list[float]], Sequence[bytes]], level: float | None) -> list[str]: ...

def conventional_positive(names: list[str]) -> int | None: ...
def look_like_probabilities(scores: _Floats) -> bool: ...
def correct(scores: _Scores, train_prior: list[float], target_prior: list[float]) -> _Floats: ...
def find_labels(names: list[str], labels: list[str]) -> list[int | None]: ...
def looks_like_weights(name: str, values: list[float]) -> bool: ...
def rebase(weights: list[float], source_prior: list[float], counts: list[float]) -> list[float]: ...
def reduce(shard: bytes, point: list[float]) -> bytes: ...
