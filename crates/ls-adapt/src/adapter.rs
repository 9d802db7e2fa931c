//! A classifier that follows the class mix of each target batch.

use std::sync::Arc;

use ls_core::{Classes, Label, Posteriors, Prior, Weights};
use ls_quantify::Estimate;

use crate::adapted::AdaptedClassifier;
use crate::dataset::Dataset;
use crate::error::{Error, Result, check_setting};
use crate::features::Features;
use crate::learner::Learner;
use crate::quantifier::{FeatureMethod, FeatureQuantifier};
use crate::rescaling::Rescaling;

/// How the weights reach the classifier. Neither way always wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Train again with the weights in the loss. The model can then spend its capacity on the
    /// classes that have become common.
    #[default]
    Retrain,
    /// Train once without weights, and rescale the posteriors. It costs nothing per batch. If the
    /// quantifier calibrates the same classifier, its calibration comes first; otherwise the
    /// posteriors are trusted as they are.
    Rescale,
}

/// A base learner, and a quantifier that gives it class weights for each target batch.
///
/// The quantifier has a classifier of its own, which need not be of the base learner's kind. One
/// that is already fitted goes in through [`Prefitted`](crate::Prefitted).
#[derive(Clone, Debug)]
pub struct LabelShiftedClassifier {
    learner: Arc<dyn Learner>,
    quantifier: Arc<dyn FeatureMethod>,
    weight_epsilon: f64,
    strategy: Strategy,
}

impl LabelShiftedClassifier {
    /// Small enough to change no common class, and large enough for a learner to see a rare one.
    pub const DEFAULT_WEIGHT_EPSILON: f64 = Weights::FLOOR;

    /// An adapter that retrains, with a `weight_epsilon` of 10⁻⁴.
    pub fn new(learner: impl Learner + 'static, quantifier: impl FeatureMethod + 'static) -> Self {
        let learner = Arc::new(learner);
        let quantifier = Arc::new(quantifier);
        Self {
            learner,
            quantifier,
            weight_epsilon: Self::DEFAULT_WEIGHT_EPSILON,
            strategy: Strategy::default(),
        }
    }

    /// Sets the floor of the weights, which keeps every class in the loss. It must be above 0.
    #[must_use]
    pub fn weight_epsilon(self, weight_epsilon: f64) -> Self {
        Self { weight_epsilon, ..self }
    }

    /// Chooses between retraining and rescaling.
    #[must_use]
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Fits the quantifier if it needs it, and keeps the training data.
    ///
    /// The classes are the labels in ascending order.
    ///
    /// # Errors
    ///
    /// A setting that is out of range, [`Error::CannotRetrain`], [`Error::DifferentClasses`], or a
    /// failure to train or to fit the quantifier.
    pub fn fit<L: Label>(&self, x: &Features<'_>, labels: &[L]) -> Result<FittedAdapter<L>> {
        let data = Dataset::new(x.clone(), labels)?;
        self.fit_with_classes(data, Classes::from_labels(labels)?)
    }

    /// As [`fit`](Self::fit), with the classes of a data set, in its order.
    ///
    /// # Errors
    ///
    /// A setting that is out of range, [`Error::CannotRetrain`], [`Error::DifferentClasses`], or a
    /// failure to train or to fit the quantifier.
    pub fn fit_dataset(&self, data: Dataset) -> Result<FittedAdapter<String>> {
        let classes = data.classes().clone();
        self.fit_with_classes(data, classes)
    }

    fn fit_with_classes<L>(&self, data: Dataset, classes: Classes<L>) -> Result<FittedAdapter<L>> {
        let weight_epsilon = self.weight_epsilon;
        Self::check_weight_epsilon(weight_epsilon)?;
        self.learner.check_settings()?;
        if self.strategy == Strategy::Retrain && self.learner.is_prefitted() {
            return Err(Error::CannotRetrain);
        }
        let quantifier = self.quantifier.fit(&data)?;
        if let Some(classes) = quantifier.classes() {
            data.check_classes("the quantifier", classes)?;
        }
        let base = match self.strategy {
            Strategy::Retrain => Base::Retrain(Arc::clone(&self.learner)),
            Strategy::Rescale => Base::Rescale(Rescaling::fit(&self.learner, &data, &quantifier)?),
        };
        Ok(FittedAdapter { base, quantifier, data, classes, weight_epsilon })
    }

    /// Checks a floor for the weights, as fitting does.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] unless it is finite and above 0.
    pub fn check_weight_epsilon(weight_epsilon: f64) -> Result<()> {
        check_setting("weight_epsilon", weight_epsilon, weight_epsilon > 0.0, "above 0")
    }
}

#[derive(Debug)]
enum Base {
    Retrain(Arc<dyn Learner>),
    Rescale(Rescaling),
}

/// A fitted [`LabelShiftedClassifier`]. No call changes it, its learner or its quantifier.
#[derive(Debug)]
pub struct FittedAdapter<L> {
    base: Base,
    quantifier: Box<dyn FeatureQuantifier>,
    data: Dataset,
    classes: Classes<L>,

    weight_epsilon: f64,
}

impl<L: Label> FittedAdapter<L> {
    /// The classes, in the order of the weights and of the posteriors' columns.
    pub fn classes(&self) -> &Classes<L> {
        &self.classes
    }

    /// The class weights for a batch: the quantifier's, made relative to the base learner's
    /// training prior, and floored at `weight_epsilon`. They are not normalised.
    ///
    /// # Errors
    ///
    /// Another number of features, or the quantifier's failure.
    pub fn get_importance_weights(&self, x: &Features<'_>) -> Result<Weights> {
        Ok(self.floor(self.rebase(&self.estimate(x)?)?.weights())?)
    }

    /// Adapts to a batch, and returns the classifier for reuse.
    ///
    /// With [`Strategy::Retrain`], each call trains a fresh classifier on the stored data.
    ///
    /// # Errors
    ///
    /// Another number of features, or the failure of the quantifier or of the learner.
    pub fn get_classifier(&self, x: &Features<'_>) -> Result<AdaptedClassifier<L>> {
        self.adapt_to(&self.estimate(x)?)
    }

    /// As [`get_classifier`](Self::get_classifier), for an estimate that you already have.
    ///
    /// # Errors
    ///
    /// An estimate for another number of classes, or the learner's failure.
    pub fn adapt_to(&self, estimate: &Estimate) -> Result<AdaptedClassifier<L>> {
        let estimate = self.rebase(estimate)?;
        let weights = self.floor(estimate.weights())?;
        let (classifier, corrector) = match &self.base {
            Base::Retrain(learner) => (learner.fit(&self.data, &weights)?.into(), None),
            Base::Rescale(rescaling) => (
                Arc::clone(&rescaling.classifier),
                Some(rescaling.corrector(&self.data, &weights, estimate.calibrated_by())?),
            ),
        };
        let estimate = estimate.with_warnings(classifier.warnings());
        Ok(AdaptedClassifier {
            classifier,
            corrector,
            classes: self.classes.clone(),
            estimate,
            weights,
        })
    }

    /// Adapts to the batch and predicts its labels.
    ///
    /// **Each call estimates the weights again, and retrains.** So pass the whole batch: a few
    /// rows do not show the class mix, and row by row the whole gain is lost. To predict piecemeal,
    /// or to see warnings, call [`get_classifier`](Self::get_classifier) once and use its result.
    ///
    /// # Errors
    ///
    /// Those of [`get_classifier`](Self::get_classifier).
    pub fn predict(&self, x: &Features<'_>) -> Result<Vec<L>> {
        self.get_classifier(x)?.predict(x)
    }

    /// Adapts to the batch and gives its probabilities.
    ///
    /// **Each call estimates the weights again, and retrains**, as [`predict`](Self::predict) does.
    ///
    /// # Errors
    ///
    /// Those of [`get_classifier`](Self::get_classifier).
    pub fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        self.get_classifier(x)?.predict_proba(x)
    }

    fn estimate(&self, x: &Features<'_>) -> Result<Estimate> {
        x.check_width(self.data.features().n_features())?;
        self.quantifier.estimate(x)
    }

    fn rebase(&self, estimate: &Estimate) -> Result<Estimate> {
        let train_prior: &Prior = match &self.base {
            Base::Retrain(_) => self.data.prior(),
            Base::Rescale(rescaling) => &rescaling.train_prior,
        };
        Ok(estimate.rebase(train_prior)?)
    }

    fn floor(&self, weights: &Weights) -> ls_core::Result<Weights> {
        Weights::new(weights.iter().map(|weight| weight.max(self.weight_epsilon)))
    }
}
