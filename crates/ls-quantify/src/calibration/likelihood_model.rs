use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_store::State;

use crate::error::Result;

/// A fitted model of each class's scores. By Bayes' rule it is a
/// [calibration](super::Recalibration::from_likelihoods).
pub trait LikelihoodModel: Debug + Send + Sync + RefUnwindSafe {
    /// Each row's likelihood under each class, scaled so that a row sums to 1.
    fn likelihoods(&self, rows: &Posteriors) -> Array2<f64>;

    /// What it has learnt, with a `kind` by which a [`RestoreModel`] knows it.
    fn state(&self) -> State;
}

/// A function that opens the state of a model for so many classes.
pub type RestoreModel = fn(&State, usize) -> Result<Arc<dyn LikelihoodModel>>;
