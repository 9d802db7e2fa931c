"""Our methods inside QuaPy's own evaluation."""

from typing import Any

from quapy.method.aggregative import AggregativeSoftQuantifier

from ._quantifier import Quantifier
from ._tables import Floats

__all__ = ["QuaPyMethod"]


class QuaPyMethod(AggregativeSoftQuantifier):  # type: ignore[misc]
    """One of our methods as a QuaPy quantifier. The arguments other than ``method`` are QuaPy's."""

    def __init__(
        self, classifier: Any = None, method: str = "auto", fit_classifier: bool = True, val_split: Any = 5
    ) -> None:
        super().__init__(classifier, fit_classifier, val_split)
        self.method = method

    def aggregation_fit(self, classif_predictions: Floats, labels: Any) -> None:
        self.quantifier_ = Quantifier(classif_predictions, labels, method=self.method, classes=list(self.classes_))

    def aggregate(self, classif_predictions: Floats) -> Floats:
        return self.quantifier_.quantify_and_weigh(classif_predictions)[0]
