use ls_core::{Prior, Weights};

use crate::error::Result;
use crate::warning::Warning;

/// What a quantifier found in one target batch.
///
/// It is built from a target prior or from weights, and derives the other.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    source_prior: Prior,
    target_prior: Prior,
    weights: Weights,
    warnings: Vec<Warning>,
}

impl Estimate {
    /// An estimate whose weights are `target_prior / source_prior`.
    ///
    /// # Errors
    ///
    /// Priors of different lengths, or target mass on a class with a source prior of 0.
    pub fn from_prior(source_prior: Prior, target_prior: Prior) -> Result<Self> {
        let weights = Weights::from_priors(&source_prior, &target_prior)?;
        Ok(Self { source_prior, target_prior, weights, warnings: Vec::new() })
    }

    /// An estimate that keeps `weights` as they are. Its target prior is
    /// `weights × source_prior`, normalised.
    ///
    /// # Errors
    ///
    /// Different lengths, or no class that has both a weight and a share.
    pub fn from_weights(source_prior: Prior, weights: Weights) -> Result<Self> {
        let target_prior = weights.target_prior(&source_prior)?;
        Ok(Self { source_prior, target_prior, weights, warnings: Vec::new() })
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

    /// The importance weights.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Reasons to doubt the estimate.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
