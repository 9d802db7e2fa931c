"""Training a scikit-learn classifier with weights, and the prior that this trains it under."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ._classes import find
from ._tables import Floats


def final_step(classifier: Any) -> tuple[str, Any]:
    """The estimator at the end of any pipelines, and the prefix of its parameters."""
    prefix = ""
    while isinstance(classifier, Pipeline):
        name, classifier = classifier.steps[-1]
        prefix += f"{name}__"
    return prefix, classifier


def is_frozen(classifier: Any) -> bool:
    return isinstance(final_step(classifier)[1], FrozenEstimator)


def scoring(classifier: Any) -> str:
    """The name of the method that gives its scores. Those of ``decision_function`` serve as logits."""
    for name in ("predict_proba", "decision_function"):
        if hasattr(classifier, name):
            return name
    raise ValueError(f"{classifier!r} gives no scores: it has no predict_proba or decision_function")


def check_takes_weights(classifier: Any) -> None:
    final = final_step(classifier)[1]
    is_suitable = isinstance(final, BaseEstimator) and is_classifier(final) and not is_frozen(final)
    if not (is_suitable and ("class_weight" in final.get_params() or has_fit_parameter(final, "sample_weight"))):
        raise ValueError(f"{final!r} is not a classifier that takes class_weight or sample_weight")


def own_weights(classifier: Any, y: Any) -> Floats:
    """Its ``class_weight`` for each of the sorted classes. A class that a dict leaves out has 1."""
    classes, counts = np.unique(y, return_counts=True)
    final = final_step(classifier)[1]
    own = getattr(final, "class_weight", None) or {}
    if isinstance(own, str):
        return np.array(counts.mean() / counts)
    named = find(own, classes.tolist())
    if sum(key is not None for key in named) == min(len(own), len(classes)):
        return np.array([1.0 if key is None else list(own.values())[key] for key in named], dtype=np.float64)
    if isinstance(final, HistGradientBoostingClassifier) and set(own) <= set(range(len(classes))):
        return np.array([own.get(position, 1.0) for position in range(len(classes))], dtype=np.float64)
    raise ValueError(f"class_weight is for {list(own)}, but the classes are {classes.tolist()}")


def train_prior(classifier: Any, y: Any, sample_weight: Floats | None = None) -> Floats:
    """The mix of the sorted classes after all weights."""
    masses: Any = np.bincount(np.unique(y, return_inverse=True)[1], sample_weight)
    is_balanced = isinstance(getattr(final_step(classifier)[1], "class_weight", None), str)
    masses = np.ones(len(masses)) if is_balanced else masses * own_weights(classifier, y)
    return np.array(masses / masses.sum())


def hides_its_prior(classifier: Any) -> bool:
    """Whether the weights of the rows need not give the prior that it is trained under: it wraps other estimators,
    is told a prior, or fits its probabilities afterwards."""
    settings = final_step(classifier)[1].get_params()
    is_told = (
        any(settings.get(name) is not None for name in ("priors", "class_prior")) or settings.get("fit_prior") is False
    )
    return (
        is_told
        or settings.get("probability") is True
        or any(isinstance(value, BaseEstimator) for value in settings.values())
    )


def weighted(
    classifier: Any, y: Any, weights: Floats | None = None, sample_weight: Floats | None = None
) -> tuple[Any, dict[str, Floats]]:
    """A copy, and the arguments of its ``fit``. ``weights``, for the sorted classes, multiply any of its own."""
    classifier = clone(classifier)
    prefix, final = final_step(classifier)
    if is_frozen(final):
        return classifier, {}
    classes, positions = np.unique(y, return_inverse=True)
    takes_dict = "class_weight" in final.get_params()
    misreads = takes_dict and _misreads_labels(final, classes)
    if weights is not None or (misreads and isinstance(final.class_weight, dict)):
        weights = own_weights(classifier, y) * (1.0 if weights is None else weights)
        if takes_dict:
            final.set_params(class_weight=None if misreads else dict(zip(classes.tolist(), weights, strict=True)))
        if misreads or not takes_dict:
            sample_weight = weights[positions] * (1.0 if sample_weight is None else sample_weight)
    if sample_weight is not None and not has_fit_parameter(final, "sample_weight"):
        raise ValueError(f"{final!r} does not take sample_weight")
    return classifier, {} if sample_weight is None else {f"{prefix}sample_weight": sample_weight}


def trained(classifier: Any, X: Any, y: Any, weights: Floats | None = None, sample_weight: Floats | None = None) -> Any:
    """A fitted copy, with the weights of :func:`weighted`."""
    classifier, arguments = weighted(classifier, y, weights, sample_weight)
    with unrouted():
        return classifier.fit(X, y, **arguments)


def unrouted() -> AbstractContextManager[None]:
    """The weights are ours to hand on, so the classifier need not have requested them."""
    context: AbstractContextManager[None] = config_context(enable_metadata_routing=False)
    return context


def _misreads_labels(final: Any, classes: Any) -> bool:
    """Gradient boosting looks a dict up by position, and the others take the label "1" for 1."""
    if isinstance(final, HistGradientBoostingClassifier):
        return bool(classes.tolist() != list(range(len(classes))))
    return any(isinstance(label, str) and label.strip().lstrip("+-").isdigit() for label in classes.tolist())
