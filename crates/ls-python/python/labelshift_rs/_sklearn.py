"""scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import Pipeline
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, has_fit_parameter

from . import _core
from ._estimate import Estimate
from ._quantifier import Quantifier
from ._tables import Floats


class ClassifierQuantifier(BaseEstimator):  # type: ignore[misc]
    """A method on top of a classifier, so that it estimates from features.

    The holdout comes from stratified cross-validation, after which a copy of the classifier is
    fitted on all rows. Without ``predict_proba``, the ``decision_function`` serves as logits. Wrap
    a trained classifier in ``FrozenEstimator`` to use it as it is.
    """

    def __init__(self, classifier: Any, method: str = "auto", folds: int = 5, seed: int = 0) -> None:
        self.classifier = classifier
        self.method = method
        self.folds = folds
        self.seed = seed

    def fit(self, X: Any, y: Any, holdout_by: ArrayLike | None = None) -> Self:
        """``holdout_by`` is each row's period or site, from which ``auto`` learns how the data drifts."""
        names = [name for name in ("predict_proba", "decision_function") if hasattr(self.classifier, name)]
        if not names:
            raise ValueError(f"{self.classifier!r} gives no scores: it has no predict_proba or decision_function")
        folds = StratifiedKFold(self.folds, shuffle=True, random_state=self.seed)
        holdout = cross_val_predict(self.classifier, X, y, cv=folds, method=names[0])
        self.classifier_ = clone(self.classifier).fit(X, y)
        self.classes_ = self.classifier_.classes_
        self._scoring = names[0]
        logits = names[0] != "predict_proba"
        classes = self.classes_.tolist()
        self.quantifier_ = Quantifier(
            holdout, y, method=self.method, classes=classes, logits=logits, holdout_by=holdout_by
        )
        return self

    def estimate(
        self,
        X: Any,
        *,
        level: float = 0.95,
        point_only: bool = False,
        count: ArrayLike | None = None,
        weight: ArrayLike | None = None,
    ) -> Estimate:
        """The class mix of a batch, as :meth:`Quantifier.estimate` gives it."""
        check_is_fitted(self)
        scores = getattr(self.classifier_, self._scoring)(X)
        return self.quantifier_.estimate(scores, level=level, point_only=point_only, count=count, weight=weight)

    def quantify_and_weigh(self, X: Any) -> tuple[Floats, Floats]:
        """The batch's prevalence and importance weights, from one pass of the classifier."""
        found = self.estimate(X, point_only=True)
        return found.target_prior, found.weights

    def get_importance_weights(self, X: Any) -> Floats:
        """The batch's importance weights."""
        return self.quantify_and_weigh(X)[1]


class LabelShiftedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that is retrained with class weights for each batch that it predicts.

    ``classifier`` takes ``class_weight`` or ``sample_weight``, or is a pipeline that ends in such a
    one. Class weights of its own are multiplied. ``quantifier`` is a method's name, to be used over
    that classifier, or a :class:`ClassifierQuantifier`; a fitted one goes in a ``FrozenEstimator``.
    The weights are floored at ``weight_epsilon``, so that no class drops out of the loss.
    """

    def __init__(self, classifier: Any, quantifier: Any = "auto", weight_epsilon: float = 1e-4) -> None:
        self.classifier = classifier
        self.quantifier = quantifier
        self.weight_epsilon = weight_epsilon

    def fit(self, X: Any, y: Any, holdout_by: ArrayLike | None = None) -> Self:
        """Fits the quantifier, with any periods or sites of the rows, and keeps the training data."""
        final = _final_step(self.classifier)[1]
        is_suitable = isinstance(final, BaseEstimator) and is_classifier(final)
        if not (is_suitable and ("class_weight" in final.get_params() or has_fit_parameter(final, "sample_weight"))):
            raise ValueError(f"{final!r} is not a classifier that takes class_weight or sample_weight")
        if not 0 < self.weight_epsilon < np.inf:
            raise ValueError(f"weight_epsilon is {self.weight_epsilon}; it must be above 0")
        if not (isinstance(self.quantifier, str) or hasattr(self.quantifier, "estimate")):
            raise ValueError("the quantifier must be a method's name or a ClassifierQuantifier")
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        is_name = isinstance(self.quantifier, str)
        quantifier = ClassifierQuantifier(self.classifier, self.quantifier) if is_name else clone(self.quantifier)
        quantifier.fit(X, y, **({} if holdout_by is None else {"holdout_by": holdout_by}))
        classes = np.unique(y)
        if not np.array_equal(quantifier.classes_, classes):
            raise ValueError(f"the quantifier has the classes {quantifier.classes_}, but the data has {classes}")
        self.quantifier_, self.classes_ = quantifier, classes
        self.X_, self.y_ = clone(X, safe=False), y.copy()
        return self

    def get_importance_weights(self, X: Any) -> Floats:
        """The class weights for a batch: relative to the training prior, floored, and not normalised."""
        check_is_fitted(self)
        found, counts = self.quantifier_.estimate(X, point_only=True), np.unique(self.y_, return_counts=True)[1]
        weights = _core.rebase(found.weights.tolist(), found.source_prior.tolist(), counts.tolist())
        return np.maximum(weights, self.weight_epsilon)

    def get_classifier(self, X: Any) -> Any:
        """Trains a fresh copy of the classifier for this batch, and returns it for reuse."""
        weights, classifier = self.get_importance_weights(X), clone(self.classifier)
        prefix, final = _final_step(classifier)
        if "class_weight" not in final.get_params():
            by_row = weights[np.searchsorted(self.classes_, self.y_)]
            return classifier.fit(self.X_, self.y_, **{f"{prefix}sample_weight": by_row})
        own = "balanced" if isinstance(final.class_weight, str) else final.class_weight
        weights = weights * compute_class_weight(own, classes=self.classes_, y=self.y_)
        final.set_params(class_weight=dict(zip(self.classes_.tolist(), weights, strict=True)))
        return classifier.fit(self.X_, self.y_)

    def predict(self, X: Any) -> Any:
        """The batch's labels. Each call estimates again and retrains, so pass the whole batch."""
        return self.get_classifier(X).predict(X)

    @available_if(lambda self: hasattr(self.classifier, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The batch's probabilities. Each call estimates again and retrains, so pass the whole batch."""
        return self.get_classifier(X).predict_proba(X)


def _final_step(classifier: Any) -> tuple[str, Any]:
    """The estimator at the end of any pipelines, and the prefix of its parameters."""
    prefix = ""
    while isinstance(classifier, Pipeline):
        name, classifier = classifier.steps[-1]
        prefix += f"{name}__"
    return prefix, classifier
