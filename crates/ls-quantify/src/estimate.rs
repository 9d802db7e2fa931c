use std::any::Any;
use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use ls_core::{Prior, Weights};

use crate::calibrated_by::CalibratedBy;
use crate::error::Result;
use crate::warning::Warning;

/// What a quantifier found in one target batch.
///
/// It is built from a target prior or from weights, and derives the other. A method that allows for
/// drift may [choose them apart](Self::revised). Two estimates are equal whatever their details.
#[derive(Clone, Debug)]
pub struct Estimate {
    source_prior: Prior,
    target_prior: Prior,
    weights: Weights,
    calibrated_by: Option<CalibratedBy>,
    warnings: Vec<Warning>,
    details: Option<Arc<dyn Details>>,
}

/// A method's own account of an [`Estimate`], in a type that the method defines.
pub trait Details: Any + Debug + Send + Sync + RefUnwindSafe {}

impl PartialEq for Estimate {
    fn eq(&self, other: &Self) -> bool {
        self.source_prior == other.source_prior
            && self.target_prior == other.target_prior
            && self.weights == other.weights
            && self.calibrated_by == other.calibrated_by
            && self.warnings == other.warnings
    }
}

impl Estimate {
    /// An estimate whose weights are `target_prior / source_prior`.
    ///
    /// # Errors
    ///
    /// Priors of different lengths, or target mass on a class with a source prior of 0.
    pub fn from_prior(source_prior: Prior, target_prior: Prior) -> Result<Self> {
        let weights = Weights::from_priors(&source_prior, &target_prior)?;
        Ok(Self::new(source_prior, target_prior, weights))
    }

    /// An estimate that keeps `weights` as they are. Its target prior is
    /// `weights × source_prior`, normalised.
    ///
    /// # Errors
    ///
    /// Different lengths, or no class that has both a weight and a share.
    pub fn from_weights(source_prior: Prior, weights: Weights) -> Result<Self> {
        let target_prior = weights.target_prior(&source_prior)?;
        Ok(Self::new(source_prior, target_prior, weights))
    }

    fn new(source_prior: Prior, target_prior: Prior, weights: Weights) -> Self {
        Self {
            source_prior,
            target_prior,
            weights,
            calibrated_by: None,
            warnings: Vec::new(),
            details: None,
        }
    }

    /// The same estimate, with weights that are relative to another source prior.
    ///
    /// # Errors
    ///
    /// Those of [`Weights::rebase`].
    pub fn rebase(&self, source_prior: &Prior) -> Result<Self> {
        let weights = self.weights.rebase(&self.source_prior, source_prior)?;
        Ok(Self { source_prior: source_prior.clone(), weights, ..self.clone() })
    }

    /// The same estimate with another mix and other weights, which need not be its ratio to the source prior.
    #[must_use]
    pub fn revised(&self, target_prior: Prior, weights: Weights) -> Self {
        Self { target_prior, weights, ..self.clone() }
    }

    /// States which of its method's calibrations the weights apply to.
    #[must_use]
    pub fn with_calibration(self, calibrated_by: Option<CalibratedBy>) -> Self {
        Self { calibrated_by, ..self }
    }

    /// Attaches its method's own account of it.
    #[must_use]
    pub fn with_details(self, details: impl Details) -> Self {
        Self { details: Some(Arc::new(details)), ..self }
    }

    /// Adds those of `warnings` that it does not already have.
    #[must_use]
    pub fn with_warnings(mut self, warnings: impl IntoIterator<Item = Warning>) -> Self {
        for warning in warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        self
    }

    /// The prior that the weights are relative to.
    pub fn source_prior(&self) -> &Prior {
        &self.source_prior
    }

    /// The estimated share of each class in the target, also called its prevalence.
    pub fn target_prior(&self) -> &Prior {
        &self.target_prior
    }

    /// Which calibration the weights apply to, if its method has several. A [`Corrector`](crate::Corrector)
    /// applies both.
    pub fn calibrated_by(&self) -> Option<CalibratedBy> {
        self.calibrated_by
    }

    /// Its details, if they are of this type.
    pub fn details<T: Details>(&self) -> Option<&T> {
        let details: &dyn Any = self.details.as_deref()?;
        details.downcast_ref()
    }

    /// The class weights that correct the rows. They are proportional to
    /// `target_prior / source_prior`, unless its method allows for drift.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Reasons to doubt the estimate.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
