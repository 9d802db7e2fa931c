"""scikit-learn estimators."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from . import _core, _folds, _reading, _tables, _training
from ._caller import warn_caller
from ._classes import Shares
from ._decisions import Decided
from ._estimate import Estimate, LabelShiftWarning, Picked
from ._pick import check_order
from ._quantifier import Quantifier, implied_train_prior
from ._request import TargetOptions
from ._rescaled import RescaledClassifier, is_unmoved
from ._tables import Floats


class _OverClassifier(BaseEstimator):  # type: ignore[misc]
    """It takes whatever features its classifier takes."""

    classifier: Any
    # A pickle of release 0.1 has none.
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.classifier).input_tags
        tags.target_tags.required = True
        return tags

    def _note_features(self, fitted: Any) -> None:
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(fitted, name):
                setattr(self, name, getattr(fitted, name))


class ClassifierQuantifier(_OverClassifier):
    """A method on top of a classifier, so that it estimates from features.

    The holdout comes from stratified cross-validation on ``n_jobs`` processes, after which a copy of the
    classifier is fitted on all rows. That copy is the one to correct. It is surer than the folds' classifiers,
    so a method that learnt from their scores estimates from theirs too. Without ``predict_proba``, the
    ``decision_function`` serves as logits.

    Wrap a trained classifier in ``FrozenEstimator`` to use it as it is. ``train_prior`` is then the prior
    that it was trained under, which by default is worked out from its scores. Rows that it was plainly trained on
    are refused, unless ``trust_holdout``.
    """

    train_prior: Shares | None = None
    trust_holdout: bool = False
    _by_folds: list[_folds.Fold] | None = None

    def __init__(
        self,
        classifier: Any,
        method: str = "auto",
        folds: int = 5,
        seed: int = 0,
        *,
        train_prior: Shares | None = None,
        trust_holdout: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.classifier = classifier
        self.method = method
        self.folds = folds
        self.seed = seed
        self.train_prior = train_prior
        self.trust_holdout = trust_holdout
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        holdout_by: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """``sample_weight`` weighs the classifier's loss; in the holdout, each row above 0 counts once.
        ``holdout_by`` is each row's period or site, from which ``auto`` learns how the data drifts.
        ``groups`` is each row's cluster, such as its patient. Folds keep one whole, and the intervals allow for it."""
        _check_columns(X, holdout_by=holdout_by, sample_weight=sample_weight, groups=groups)
        scoring = _training.scoring(self.classifier)
        logits = scoring != "predict_proba"
        y, weights = _checked(y, sample_weight)
        clusters = None if groups is None else _reading.texts(groups, "groups")
        check_consistent_length(y, clusters)
        fitted = _training.trained(self.classifier, X, y, sample_weight=weights)
        kept = np.flatnonzero(np.ones(len(y)) if weights is None else weights)
        folds = None
        if _training.is_frozen(fitted):
            holdout = getattr(fitted, scoring)(X)
            if not np.array_equal(fitted.classes_, np.unique(y)):
                raise ValueError(f"the classifier has the classes {fitted.classes_}, but the data has {np.unique(y)}")
            prior: Shares = implied_train_prior(holdout, y, logits)
        else:
            folds, holdout = self._out_of_sample(X, y, weights, clusters, scoring)
            is_hidden = _training.hides_its_prior(self.classifier)
            prior = (
                implied_train_prior(holdout[kept], y[kept], logits)
                if is_hidden
                else _training.train_prior(self.classifier, y, weights)
            )
        self.quantifier_ = Quantifier(
            holdout[kept],
            y[kept],
            method=self.method,
            classes=fitted.classes_.tolist(),
            train_prior=prior if self.train_prior is None else self.train_prior,
            logits=logits,
            positive=fitted.classes_[1] if holdout.ndim == 1 else None,
            case_sensitive=True,
            holdout_by=None if holdout_by is None else _tables.vector(holdout_by, "holdout_by").take(kept),
            holdout_cluster=None if clusters is None else np.array(clusters)[kept],
            trust_holdout=self.trust_holdout or folds is not None,
        )
        self.classifier_, self.classes_, self._scoring = fitted, fitted.classes_, scoring
        self._by_folds = folds if _core.requirements(self.method)[0] else None
        self._note_features(fitted)
        return self

    def estimate(self, X: Any, *, labels: Any = None, by: Any = None, **options: Unpack[TargetOptions]) -> Any:
        """The class mix of a batch, as :meth:`Quantifier.estimate` gives it."""
        _check_columns(X, by=by, **{name: options.get(name) for name in ("count", "weight", "cluster")})
        # The labels of picked rows are fewer than the rows.
        if picked := options.get("picked"):
            _check_columns(None, labels=labels)
            check_order(picked, X, labels)
        else:
            _check_columns(X, labels=labels)
        scores = self._scores_to_estimate_from(X)
        return self.quantifier_.estimate(scores, labels=labels, by=by, **options)

    def rescale(self, X: Any, estimate: Estimate | Mapping[Any, Estimate] | None = None, *, by: Any = None) -> Any:
        """The batch's corrected probabilities, as :meth:`Quantifier.rescale` gives them. Nothing is retrained."""
        _check_columns(X, by=by)
        scores = self._scores(X)
        if estimate is None:
            estimate = self.estimate(X, by=by, point_only=True)
        return self.quantifier_.rescale(scores, estimate, by=by)

    def decide(self, X: Any, estimate: Estimate | Mapping[Any, Estimate], *, by: Any = None) -> Decided:
        """Each row's decision and set, as :meth:`Quantifier.decide` gives them."""
        _check_columns(X, by=by)
        scores = self._scores(X)
        return self.quantifier_.decide(scores, estimate, by=by)

    def pick(
        self, X: Any, budget: int, *, weight: Any = None, cluster: Any = None, level: float = 0.95, seed: int = 0
    ) -> Picked:
        """The rows that are most worth labelling, as :meth:`Quantifier.pick` gives them."""
        _check_columns(X, weight=weight, cluster=cluster)
        scores = self._scores_to_estimate_from(X)
        return self.quantifier_.pick(scores, budget, weight=weight, cluster=cluster, level=level, seed=seed)

    def quantify_and_weigh(self, X: Any) -> tuple[Floats, Floats]:
        """The batch's prevalence and importance weights, from one pass of the classifier."""
        found = self.estimate(X, point_only=True)
        return found.target_prior, found.weights

    def get_importance_weights(self, X: Any) -> Floats:
        """The batch's importance weights."""
        return self.quantify_and_weigh(X)[1]

    def _scores(self, X: Any) -> Any:
        check_is_fitted(self)
        return getattr(self.classifier_, self._scoring)(X)

    def _scores_to_estimate_from(self, X: Any) -> Any:
        scores = self._scores(X)
        if self._by_folds is None:
            return scores
        return _folds.dealt(self._by_folds, X, np.reshape(scores, (len(scores), -1))[:, -1])

    def _out_of_sample(
        self, X: Any, y: Any, weights: Floats | None, groups: list[str] | None, scoring: str
    ) -> tuple[list[_folds.Fold], Floats]:
        classifier, arguments = _training.weighted(self.classifier, y, sample_weight=weights)
        # A fold's classifier gets each label's position, so a dict must name those.
        final = _training.final_step(classifier)[1]
        if isinstance(getattr(final, "class_weight", None), dict):
            final.set_params(class_weight=dict(enumerate(_training.own_weights(classifier, y))))
        folds = _folds.splits(y, groups, self.folds, self.seed)
        with _training.unrouted():
            return _folds.cross_validate(classifier, X, y, folds, arguments, scoring, self.n_jobs)


class LabelShiftedClassifier(ClassifierMixin, _OverClassifier):  # type: ignore[misc]
    """A classifier that is retrained with class weights for each batch that it predicts.

    ``classifier`` takes ``class_weight`` or ``sample_weight``, or is a pipeline that ends in such a
    one. Class weights of its own are multiplied. ``quantifier`` is a method's name, to be used over
    that classifier with ``n_jobs``, or a :class:`ClassifierQuantifier`; a fitted one goes in a
    ``FrozenEstimator``. The weights are floored at ``weight_epsilon``, so that no class drops out of the loss.
    If they do not move the classifier's probabilities, those are rescaled instead, with a warning.
    """

    _sample_weight: Floats | None = None
    _groups: ArrayLike | None = None

    def __init__(
        self, classifier: Any, quantifier: Any = "auto", weight_epsilon: float = 1e-4, *, n_jobs: int | None = None
    ) -> None:
        self.classifier = classifier
        self.quantifier = quantifier
        self.weight_epsilon = weight_epsilon
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        holdout_by: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fits the quantifier, as :meth:`ClassifierQuantifier.fit` does, and keeps the training data."""
        _training.check_takes_weights(self.classifier)
        if not 0 < self.weight_epsilon < np.inf:
            raise ValueError(f"weight_epsilon is {self.weight_epsilon}; it must be above 0")
        if isinstance(self.quantifier, str):
            quantifier = ClassifierQuantifier(self.classifier, self.quantifier, n_jobs=self.n_jobs)
        elif hasattr(self.quantifier, "estimate"):
            quantifier = clone(self.quantifier)
        else:
            raise ValueError("the quantifier must be a method's name or a ClassifierQuantifier")
        y, weights = _checked(y, sample_weight)
        extras = {"sample_weight": weights, "holdout_by": holdout_by, "groups": groups}
        quantifier.fit(X, y, **{name: value for name, value in extras.items() if value is not None})
        classes = np.unique(y)
        if not np.array_equal(quantifier.classes_, classes):
            raise ValueError(f"the quantifier has the classes {quantifier.classes_}, but the data has {classes}")
        self.quantifier_, self.classes_ = quantifier, classes
        self.X_, self.y_, self._sample_weight = clone(X, safe=False), y.copy(), weights
        self._groups = clone(groups, safe=False)
        self._note_features(quantifier)
        return self

    def get_importance_weights(self, X: Any) -> Floats:
        """The class weights for a batch: relative to the training prior, floored, and not normalised."""
        check_is_fitted(self)
        return self._weights_for(self.quantifier_.estimate(X, point_only=True))

    def _weights_for(self, found: Estimate) -> Floats:
        masses = np.bincount(np.searchsorted(self.classes_, self.y_), self._sample_weight)
        weights = _core.rebase(found.weights.tolist(), found.source_prior.tolist(), masses.tolist())
        return np.maximum(weights, self.weight_epsilon)

    def get_classifier(self, X: Any) -> Any:
        """Trains a fresh copy of the classifier for this batch, and returns it for reuse."""
        check_is_fitted(self)
        found = self.quantifier_.estimate(X, point_only=True)
        weights = self._weights_for(found)
        retrained = _training.trained(self.classifier, self.X_, self.y_, weights, self._sample_weight)
        if not hasattr(retrained, "predict_proba"):
            return retrained
        is_own = isinstance(self.quantifier, str)
        if is_own:
            unweighted = self.quantifier_.classifier_
        else:
            unweighted = _training.trained(self.classifier, self.X_, self.y_, None, self._sample_weight)
        if not is_unmoved(unweighted.predict_proba(X), retrained.predict_proba(X), weights):
            return retrained
        message = "class weights do not move this classifier's probabilities, so they were rescaled instead"
        warn_caller(LabelShiftWarning(message, "approximate_weights"))
        if is_own:
            return RescaledClassifier(self.quantifier_, found)
        own = ClassifierQuantifier(self.classifier, "em-bcts", n_jobs=self.n_jobs)
        own.fit(self.X_, self.y_, self._sample_weight, groups=self._groups)
        return RescaledClassifier(own, replace(found, calibrated_by=None))

    def predict(self, X: Any) -> Any:
        """The batch's labels. Each call estimates again and retrains, so pass the whole batch."""
        return self.get_classifier(X).predict(X)

    @available_if(lambda self: hasattr(self.classifier, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The batch's probabilities. Each call estimates again and retrains, so pass the whole batch."""
        return self.get_classifier(X).predict_proba(X)

    @available_if(lambda self: hasattr(self.classifier, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """The batch's scores. Each call estimates again and retrains, so pass the whole batch."""
        return self.get_classifier(X).decision_function(X)


def _checked(y: Any, sample_weight: ArrayLike | None) -> tuple[Any, Floats | None]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    y = column_or_1d(y, warn=True)
    check_classification_targets(y)
    if sample_weight is None:
        return y, None
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight")
    check_consistent_length(y, weights)
    if weights.ndim != 1 or weights.min() < 0:
        raise ValueError("sample_weight must be one number for each row, and none below 0")
    for label in np.setdiff1d(y, y[weights > 0])[:1].tolist():
        raise ValueError(f"every sample weight of class {label!r} is zero; drop its rows")
    return y, weights


def _check_columns(X: Any, **columns: Any) -> None:
    """The scores have no index, so a Series is checked against that of the features."""
    for name, column in columns.items():
        if isinstance(column, str):
            raise ValueError(f"every column of X is a feature, so take {column!r} out and give its values as {name}")
        _tables.check_index(X, column, name)
