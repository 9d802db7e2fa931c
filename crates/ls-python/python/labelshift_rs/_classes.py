"""Classes and priors as Python's own values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core

Shares: TypeAlias = ArrayLike | Mapping[Any, float]


def find(names: Iterable[Any], labels: Iterable[Any]) -> list[int | None]:
    """Each label's position among the names, where 1, 1.0, True and the column name "1" are one."""
    return _core.find_labels([str(name) for name in names], [str(label) for label in labels])


def order(names: Sequence[Any], classes: Sequence[Any]) -> list[int] | None:
    """Each class's position among the names, if these are the same classes in any order."""
    positions = [position for position in find(names, classes) if position is not None]
    return positions if len(set(positions)) == len(classes) == len(names) else None


def typed(names: Sequence[str], labels: Sequence[Any]) -> tuple[Any, ...]:
    """The library's classes as the labels that stand for them, where there are any."""
    found = dict(zip(find(names, labels), labels, strict=True))
    return tuple(found.get(position, name) for position, name in enumerate(names))


def named_classes(*priors: Any) -> list[Any] | None:
    """The classes of the first prior that is a dict or a pandas Series."""
    return next((list(prior.keys()) for prior in priors if hasattr(prior, "keys")), None)


def prior(shares: Any, classes: Sequence[Any] | None, positive: int | None = 1) -> list[float]:
    """Shares in class order. One number is the share of the class at ``positive``, of two."""
    if hasattr(shares, "keys") and classes is not None:
        names = list(shares.keys())
        positions = order(names, classes)
        if positions is None:
            raise ValueError(f"the prior is for {names}, but the classes are {list(classes)}")
        return [float(shares[names[position]]) for position in positions]
    values = np.asarray(shares, dtype=np.float64)
    if values.ndim > 0:
        return [float(value) for value in values.ravel()]
    if positive is None:
        raise ValueError(f"say with positive= which of the classes {list(classes or [])} a prior of one number is for")
    return [float(values) if position == positive else 1 - float(values) for position in range(2)]
