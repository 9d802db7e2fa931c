//! Quantifiers that start from features.

use std::sync::Arc;

use ls_core::{Classes, Label, Prior, Weights};
use ls_quantify::{
    Dmx, Edx, Estimate, FittedOnFeatures, Hdx, Method, Prefitted, Quantifier, Warning,
};

use crate::dataset::Dataset;
use crate::error::{Result, check_count};
use crate::features::Features;
use crate::folds::Folds;
use crate::learner::{Classifier, Learner};
use crate::validation::Validation;

/// A [`Method`] that is fitted on labelled features.
///
/// Most are a [`ClassifierQuantifier`]. Implement this for one that needs no classifier.
pub trait FeatureMethod: Send + Sync {
    /// Learns what each class looks like.
    ///
    /// # Errors
    ///
    /// Data or settings that the method cannot take.
    fn fit(&self, data: &Dataset) -> Result<Box<dyn FeatureQuantifier>>;
}

/// A [`Quantifier`] that estimates from features.
pub trait FeatureQuantifier: Send + Sync {
    /// Estimates the class prior of one batch.
    ///
    /// # Errors
    ///
    /// Features that it cannot take, or a batch that no mix of the classes explains.
    fn estimate(&self, x: &Features<'_>) -> Result<Estimate>;

    /// The classes that it was fitted on, if it knows them, so that a mismatch can be refused.
    fn classes(&self) -> Option<&Classes<String>> {
        None
    }

    /// Its classifier and the quantifier of that one's posteriors, if it is such a pair. An adapter
    /// that rescales the same classifier then calibrates it as the quantifier does.
    fn as_pair(&self) -> Option<&FittedClassifierQuantifier> {
        None
    }
}

/// A learner, a method that is fitted on its holdout, and the way to get that holdout.
#[derive(Clone, Debug)]
pub struct ClassifierQuantifier {
    learner: Arc<dyn Learner>,
    method: Arc<dyn Method>,
    validation: Validation,
}

impl ClassifierQuantifier {
    /// Pairs a learner with a method, with 5-fold cross-validation.
    pub fn new(learner: impl Learner + 'static, method: impl Method + 'static) -> Self {
        Self {
            learner: Arc::new(learner),
            method: Arc::new(method),
            validation: Validation::default(),
        }
    }

    /// Chooses where the holdout comes from.
    #[must_use]
    pub fn validation(self, validation: Validation) -> Self {
        Self { validation, ..self }
    }

    /// Trains the classifier and fits the method. The classes are the labels in ascending order.
    ///
    /// # Errors
    ///
    /// Those of [`Validation::run`], and of the method's own fit.
    pub fn fit<L: Label>(
        &self,
        x: &Features<'_>,
        labels: &[L],
    ) -> Result<FittedClassifierQuantifier> {
        self.fit_dataset(&Dataset::new(x.clone(), labels)?)
    }

    fn fit_dataset(&self, data: &Dataset) -> Result<FittedClassifierQuantifier> {
        self.method.check_settings()?;
        self.method.requirements().check_classes(data.n_classes())?;
        let validated = self.validation.run(&self.learner, data)?;
        let needs_folds = self.method.requirements().needs_holdout_scores();
        Ok(FittedClassifierQuantifier {
            classifier: Arc::clone(validated.classifier()),
            quantifier: self.method.fit(validated.holdout())?.into(),
            classes: Some(data.classes().clone()),
            folds: needs_folds.then(|| Arc::clone(validated.folds())),
            warnings: validated.warnings().to_vec(),
        })
    }
}

impl FeatureMethod for ClassifierQuantifier {
    fn fit(&self, data: &Dataset) -> Result<Box<dyn FeatureQuantifier>> {
        Ok(Box::new(self.fit_dataset(data)?))
    }
}

/// A classifier and a quantifier of its posteriors. Each call scores each row once: by the
/// [`Folds`], if the method learnt from their scores.
#[derive(Clone, Debug)]
pub struct FittedClassifierQuantifier {
    classifier: Arc<dyn Classifier>,
    pub(crate) quantifier: Arc<dyn Quantifier>,
    classes: Option<Classes<String>>,
    folds: Option<Arc<Folds>>,
    warnings: Vec<Warning>,
}

impl FittedClassifierQuantifier {
    /// Pairs a trained classifier with a quantifier that was fitted on its holdout.
    pub fn new(
        classifier: impl Classifier + 'static,
        quantifier: impl Quantifier + 'static,
    ) -> Self {
        let warnings = classifier.warnings();
        Self {
            classifier: Arc::new(classifier),
            quantifier: Arc::new(quantifier),
            classes: None,
            folds: None,
            warnings,
        }
    }

    /// The classifier.
    pub fn classifier(&self) -> &dyn Classifier {
        &*self.classifier
    }

    /// The quantifier of its posteriors.
    pub fn quantifier(&self) -> &dyn Quantifier {
        &*self.quantifier
    }

    /// Estimates the class prior of one batch.
    ///
    /// # Errors
    ///
    /// Features that it cannot take, or a batch that no mix of the classes explains.
    pub fn estimate(&self, x: &Features<'_>) -> Result<Estimate> {
        let posteriors = match &self.folds {
            Some(folds) => folds.scorer().score(x)?,
            None => self.classifier.predict_proba(x)?,
        };
        check_count("rows from the classifier", x.n_rows(), posteriors.n_rows())?;
        Ok(self.quantifier.estimate(&posteriors)?.with_warnings(self.warnings.iter().cloned()))
    }

    /// The importance weights of one batch: those that an
    /// [`ImportanceWeightQuantifier`](ls_quantify::ImportanceWeightQuantifier) solves for, and
    /// otherwise the prevalence divided by the source prior.
    ///
    /// # Errors
    ///
    /// Those of [`estimate`](Self::estimate).
    pub fn get_importance_weights(&self, x: &Features<'_>) -> Result<Weights> {
        Ok(self.quantify_and_weigh(x)?.1)
    }

    /// The prevalence and the weights of one batch, from one pass of the classifier.
    ///
    /// # Errors
    ///
    /// Those of [`estimate`](Self::estimate).
    pub fn quantify_and_weigh(&self, x: &Features<'_>) -> Result<(Prior, Weights)> {
        let estimate = self.estimate(x)?;
        Ok((estimate.target_prior().clone(), estimate.weights().clone()))
    }
}

impl FeatureQuantifier for FittedClassifierQuantifier {
    fn estimate(&self, x: &Features<'_>) -> Result<Estimate> {
        Self::estimate(self, x)
    }

    fn classes(&self) -> Option<&Classes<String>> {
        self.classes.as_ref()
    }

    fn as_pair(&self) -> Option<&FittedClassifierQuantifier> {
        Some(self)
    }
}

/// The methods that need no classifier serve wherever a [`FeatureMethod`] is expected.
macro_rules! without_classifier {
    ($($method:ty),*) => {$(
        impl FeatureMethod for $method {
            fn fit(&self, data: &Dataset) -> Result<Box<dyn FeatureQuantifier>> {
                Ok(Box::new(data.fit_on_features(self)?))
            }
        }
    )*};
}
without_classifier!(Hdx, Dmx, Edx);

impl FeatureQuantifier for FittedOnFeatures {
    fn estimate(&self, x: &Features<'_>) -> Result<Estimate> {
        Ok(Self::estimate(self, &x.dense()?)?)
    }
}

impl<Q: FeatureQuantifier + 'static> FeatureMethod for Prefitted<Q> {
    fn fit(&self, _: &Dataset) -> Result<Box<dyn FeatureQuantifier>> {
        Ok(Box::new(self.shared()))
    }
}

macro_rules! forward_through {
    ($($pointer:ident),*) => {$(
        impl<T: FeatureMethod + ?Sized> FeatureMethod for $pointer<T> {
            fn fit(&self, data: &Dataset) -> Result<Box<dyn FeatureQuantifier>> {
                (**self).fit(data)
            }
        }

        impl<T: FeatureQuantifier + ?Sized> FeatureQuantifier for $pointer<T> {
            fn estimate(&self, x: &Features<'_>) -> Result<Estimate> {
                (**self).estimate(x)
            }
            fn classes(&self) -> Option<&Classes<String>> {
                (**self).classes()
            }
            fn as_pair(&self) -> Option<&FittedClassifierQuantifier> {
                (**self).as_pair()
            }
        }
    )*};
}
forward_through!(Box, Arc);

impl std::fmt::Debug for dyn FeatureMethod + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FeatureMethod").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for dyn FeatureQuantifier + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FeatureQuantifier").finish_non_exhaustive()
    }
}
