from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Scores: TypeAlias = tuple[_Floats, bool]
Found: TypeAlias = tuple[str, str | None]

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
    pick_weights: list[float | None] | None

class _Wanted(Protocol):
    cost: list[tuple[str, float]] | None
    table: tuple[list[str], list[tuple[str, list[float]]]] | None
    precision: float | None
    recall: float | None
    sets: float | None
    per_class: bool

class Verdicts:
    are_classes: bool

    def __init__(self, classes: list[str], said: list[str], labels: Sequence[int | None]) -> None: ...
    def scores(self, said: list[str]) -> _Floats: ...

class Fitted:
    method: str
    classes: list[str]
    layout: Layout
    verdicts: Verdicts | None

    def __init__(self, stored: bytes) -> None: ...
    @staticmethod
    def fit(method: str, calibration: str | None, rows: _Labelled, verdicts: Verdicts | None) -> Fitted: ...
    def to_bytes(self) -> bytes: ...
    def with_layout(self, stated: Layout) -> Fitted: ...
    def with_corrections(self, found: list[tuple[str | None, list[float], list[float], str | None]]) -> Fitted: ...
    def with_plan(self, wanted: _Wanted | None) -> Fitted: ...
    def decide(
        self, rows: _Rows
    ) -> tuple[_Floats, tuple[list[str], NDArray[np.uintp]] | None, NDArray[np.bool_] | None]: ...
    def correct(self, rows: _Rows) -> _Floats: ...
    def analyze(self, rows: _Rows, level: float | None, use_labels: bool, compare: bool) -> list[Found]: ...
    def pick(self, rows: _Rows, budget: int, level: float, seed: int) -> dict[str, list[float]]: ...
    def shard(self, rows: _Rows, level: float | None, total: int) -> bytes: ...
    def analyze_shards(
        self, one_pass: Callable[[list[float]], Sequence[bytes]], level: float | None
    ) -> list[Found]: ...

class _Updated(TypedDict):
    monitor: Monitor
    periods: list[Found]
    warnings: list[tuple[str, str]]

class Monitor:
    def __init__(self, fitted: Fitted, stated: object, stored: bytes | None) -> None: ...
    def update(self, rows: _Rows, file: str | None) -> _Updated: ...
    def to_bytes(self) -> bytes: ...
    def verdict(self) -> str: ...
    def page(self) -> str: ...

def analyze_labels(
    classes: list[str], verdicts: Verdicts | None, rows: _Rows, level: float, compare: bool
) -> list[Found]: ...
def conventional_positive(names: list[str]) -> int | None: ...
def look_like_probabilities(scores: _Floats) -> bool: ...
def correct(scores: _Scores, train_prior: list[float], target_prior: list[float]) -> _Floats: ...
def find_labels(names: list[str], labels: list[str]) -> list[int | None]: ...
def looks_like_weights(name: str, values: list[float]) -> bool: ...
def rebase(weights: list[float], source_prior: list[float], counts: list[float]) -> list[float]: ...
def reduce(shard: bytes, point: list[float]) -> bytes: ...
