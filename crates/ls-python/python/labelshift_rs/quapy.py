"""Our methods inside QuaPy's own evaluation."""

from typing import Any

import numpy as np
from quapy.method.aggregative import AggregativeSoftQuantifier

from ._quantifier import Quantifier, implied_train_prior
from ._tables import Floats
from ._training import train_prior

__all__ = ["QuaPyMethod"]


class QuaPyMethod(AggregativeSoftQuantifier):  # type: ignore[misc]
    """One of our methods as a QuaPy quantifier. The arguments other than ``method`` are QuaPy's."""

    def __init__(
        self, classifier: Any = None, method: str = "auto", fit_classifier: bool = True, val_split: Any = 5
    ) -> None:
        super().__init__(classifier, fit_classifier, val_split)
        self.method = method

    def classifier_fit_predict(self, X: Any, y: Any) -> tuple[Floats, Any]:
        """As in QuaPy, ``y`` is taken for the classifier's training labels, unless they are the holdout's too."""
        scores, labels = super().classifier_fit_predict(X, y)
        if scores is None:
            raise ValueError("there is no holdout; give val_split a number of folds, a share, or rows and labels")
        is_known = self.fit_classifier or not np.array_equal(labels, y)
        self.train_prior_ = train_prior(self.classifier, y) if is_known else implied_train_prior(scores, labels)
        return scores, labels

    def aggregation_fit(self, classif_predictions: Floats, labels: Any) -> None:
        prior = getattr(self, "train_prior_", None)
        classes = list(self.classes_)
        self.quantifier_ = Quantifier(
            classif_predictions, labels, method=self.method, classes=classes, train_prior=prior
        )

    def aggregate(self, classif_predictions: Floats) -> Floats:
        return self.quantifier_.quantify_and_weigh(classif_predictions)[0]
