use std::sync::Arc;

use ls_core::{Classes, Label, Posteriors, Weights};
use ls_quantify::{Corrector, Estimate};

use crate::error::Result;
use crate::features::Features;
use crate::learner::{Classifier, predict};

#[cfg(feature = "serde")]
use crate::model::Model;

/// A classifier that is adapted to one class mix. Predicting with it estimates and trains nothing.
#[derive(Clone, Debug)]
pub struct AdaptedClassifier<L> {
    pub(crate) classifier: Arc<dyn Classifier>,
    pub(crate) corrector: Option<Corrector>,
    pub(crate) classes: Classes<L>,
    pub(crate) estimate: Estimate,
    pub(crate) weights: Weights,
}

impl<L: Label> AdaptedClassifier<L> {
    /// The classes, in the order of the posteriors' columns.
    pub fn classes(&self) -> &Classes<L> {
        &self.classes
    }

    /// The estimate that it is adapted to, relative to the training prior, with any warnings
    /// from estimating and from training.
    pub fn estimate(&self) -> &Estimate {
        &self.estimate
    }

    /// The class weights that it uses: the estimate's, after the floor.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// What the rescale strategy applies to the unweighted classifier's posteriors.
    pub fn corrector(&self) -> Option<&Corrector> {
        self.corrector.as_ref()
    }

    /// The probabilities of each row under the target prior.
    ///
    /// # Errors
    ///
    /// Features that the classifier cannot take, such as another number of them.
    pub fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        let posteriors = predict(&self.classifier, x, self.classes.n_classes())?;
        match &self.corrector {
            Some(corrector) => Ok(corrector.correct(&posteriors)?),
            None => Ok(posteriors),
        }
    }

    /// Freezes it, to be saved.
    ///
    /// # Errors
    ///
    /// [`Error::CannotSave`](crate::Error::CannotSave) unless its learner is a built-in one.
    #[cfg(feature = "serde")]
    pub fn to_model(&self) -> Result<Model> {
        let model = Model::new(&self.classifier, &self.classes)?;
        let Some(corrector) = &self.corrector else { return Ok(model) };
        let prior =
            self.classifier.train_prior().unwrap_or_else(|| self.estimate.source_prior().clone());
        model.with_corrector(corrector, &self.weights.target_prior(&prior)?)
    }

    /// The most probable label of each row.
    ///
    /// # Errors
    ///
    /// Those of [`predict_proba`](Self::predict_proba).
    pub fn predict(&self, x: &Features<'_>) -> Result<Vec<L>> {
        let predicted = self.predict_proba(x)?.predicted();
        Ok(predicted.into_iter().map(|class| self.classes.labels()[class].clone()).collect())
    }
}
