use ls_core::{Prior, Weights};

use crate::dataset::Dataset;
use crate::error::{Result, check_count};
use crate::learner::{Classifier, Learner};

/// A learner with class weights of its own, such as the costs of errors.
///
/// The weights for a shift are **multiplied** by these, and do not replace them.
#[derive(Clone, Debug)]
pub struct ClassWeighted<T> {
    learner: T,
    /// `None` stands for balanced weights.
    own: Option<Weights>,
}

impl<T: Learner> ClassWeighted<T> {
    /// Fixed weights, in class order.
    pub fn new(learner: T, weights: Weights) -> Self {
        Self { learner, own: Some(weights) }
    }

    /// The weights that give each class of the training data the same total.
    pub fn balanced(learner: T) -> Self {
        Self { learner, own: None }
    }
}

impl<T: Learner> ClassWeighted<T> {
    /// `weights` times this wrapper's own.
    fn multiply(&self, data: &Dataset, weights: &Weights) -> Result<Weights> {
        let own = match &self.own {
            Some(own) => own.clone(),
            None => Weights::from_priors(data.prior(), &Prior::uniform(data.n_classes())?)?,
        };
        check_count("class weights", data.n_classes(), own.len())?;
        check_count("class weights", data.n_classes(), weights.len())?;
        Ok(Weights::new(own.iter().zip(weights.iter()).map(|(a, b)| a * b))?)
    }
}

impl<T: Learner> Learner for ClassWeighted<T> {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        self.learner.fit(data, &self.multiply(data, weights)?)
    }

    fn is_prefitted(&self) -> bool {
        self.learner.is_prefitted()
    }

    fn own_weights(&self, data: &Dataset) -> Result<Weights> {
        self.multiply(data, &self.learner.own_weights(data)?)
    }

    fn needs_raw_features(&self) -> bool {
        self.learner.needs_raw_features()
    }

    fn takes_sparse_features(&self) -> bool {
        self.learner.takes_sparse_features()
    }

    fn check_settings(&self) -> Result<()> {
        self.learner.check_settings()
    }

    fn definition(&self) -> String {
        format!("{} with the weights {:?}", self.learner.definition(), self.own)
    }
}
