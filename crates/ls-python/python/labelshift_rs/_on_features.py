"""The methods that need no classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._caller import warn_caller
from ._estimate import LabelShiftWarning
from ._tables import Floats


class FeatureQuantifier(BaseEstimator):  # type: ignore[misc]
    """``hdx``, ``dmx`` or ``edx``, which match a batch's numeric features with a mix of the classes' own.

    It keeps the training rows, and so does its pickle.
    """

    def __init__(self, method: str = "dmx") -> None:
        self.method = method

    def fit(self, X: Any, y: Any) -> Self:
        """Learns what each class looks like."""
        X, y = validate_data(self, X, y, dtype=np.float64, copy=True)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        arguments = self.method, X, labels.tolist()
        self._fitted = _core.OnFeatures(*arguments)
        self.classes_, self._arguments = classes, arguments
        return self

    def predict(self, X: Any) -> Floats:
        """The share of each of ``classes_`` in the batch."""
        check_is_fitted(self)
        shares, notes = self._fitted.estimate(validate_data(self, X, dtype=np.float64, reset=False))
        for message, kind in notes:
            warn_caller(LabelShiftWarning(message, kind))
        return np.array(shares)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_fitted"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_arguments" in state:
            self._fitted = _core.OnFeatures(*self._arguments)
