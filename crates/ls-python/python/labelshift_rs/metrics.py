"""Errors of an estimated prior ``q`` against the true one ``p``, for ``K`` classes.

Those that take a batch size first smooth both priors to ``(p + ε) / (1 + K ε)``, with ``ε = 1 / (2 × batch_size)``.
"""

from typing import Any

from numpy.typing import ArrayLike

from . import _classes, _core


def absolute_error(truth: ArrayLike, estimate: ArrayLike) -> float:
    """``ae``: ``Σ |q − p| / K``."""
    return _metric("ae", truth, estimate)


def normalized_absolute_error(truth: ArrayLike, estimate: ArrayLike) -> float:
    """``nae``: ``Σ |q − p| / (2 (1 − min p))``."""
    return _metric("nae", truth, estimate)


def relative_error(truth: ArrayLike, estimate: ArrayLike, batch_size: int) -> float:
    """``rae``: ``Σ (|q − p| / p) / K``."""
    return _metric("rae", truth, estimate, batch_size)


def normalized_relative_error(truth: ArrayLike, estimate: ArrayLike, batch_size: int) -> float:
    """``nrae``: ``Σ (|q − p| / p) / (K − 1 + (1 − min p) / min p)``."""
    return _metric("nrae", truth, estimate, batch_size)


def squared_error(truth: ArrayLike, estimate: ArrayLike) -> float:
    """``se``: ``Σ (q − p)² / K``."""
    return _metric("se", truth, estimate)


def normalized_squared_error(truth: ArrayLike, estimate: ArrayLike) -> float:
    """``nse``: ``Σ (q − p)² / (1 − 2 min p + Σ p²)``."""
    return _metric("nse", truth, estimate)


def kl_divergence(truth: ArrayLike, estimate: ArrayLike, batch_size: int) -> float:
    """``kld``: ``Σ p ln(p / q)``."""
    return _metric("kld", truth, estimate, batch_size)


def normalized_kl_divergence(truth: ArrayLike, estimate: ArrayLike, batch_size: int) -> float:
    """``nkld``: ``2 exp(KL) / (1 + exp(KL)) − 1``."""
    return _metric("nkld", truth, estimate, batch_size)


def match_distance(truth: ArrayLike, estimate: ArrayLike) -> float:
    """``md``: ``Σ |Q − P|``, over the cumulative shares."""
    return _metric("md", truth, estimate)


def normalized_match_distance(truth: ArrayLike, estimate: ArrayLike) -> float:
    """``nmd``: ``Σ |Q − P| / (K − 1)``."""
    return _metric("nmd", truth, estimate)


def weight_error(truth: ArrayLike, estimate: ArrayLike, source_prior: ArrayLike) -> float:
    """``Σ (q / s − p / s)² / K``, where ``s`` is the source prior."""
    return _core.metric("weight_error", _aligned(truth, estimate, source_prior), 1)


def _metric(name: str, truth: ArrayLike, estimate: ArrayLike, batch_size: int = 1) -> float:
    p, q = _aligned(truth, estimate)
    return _core.metric(name, [p, q, [1 / len(q) for _ in q]], max(batch_size, 0))


def _aligned(*priors: Any) -> list[list[float]]:
    """Dicts and Series are matched by class. Beside an array, one must be in the usual, sorted order."""
    classes = _classes.named_classes(*priors)
    if classes and not all(hasattr(prior, "keys") for prior in priors) and classes != sorted(classes):
        raise ValueError(f"one prior is for {classes} and another names no classes; name them in all, or in none")
    return [_classes.prior(prior, classes) for prior in priors]
