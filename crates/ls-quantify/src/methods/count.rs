//! Classify and count: the target prior is the mean prediction.

use ls_core::Prior;

use super::impl_method;
use crate::confusion::Prediction;
use crate::error::Result;
use crate::estimate::Estimate;
use crate::family::{FittedMoments, Matching};
use crate::holdout::Holdout;

/// Classify and count: the share of rows that are predicted as each class.
///
/// A baseline. Its answer is biased towards the source prior.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Cc;

/// Probabilistic classify and count: the mean posterior.
///
/// A baseline. Its answer is biased towards the source prior.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Pcc;

impl Cc {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Takes the source prior from the holdout.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        Ok(FittedMoments::new(holdout.fit_id("cc", &[]), holdout, Prediction::Hard, Count))
    }
}

impl Pcc {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Takes the source prior from the holdout.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        Ok(FittedMoments::new(holdout.fit_id("pcc", &[]), holdout, Prediction::Soft, Count))
    }
}

impl_method!(Cc, Pcc);

#[derive(Debug)]
struct Count;

impl Matching for Count {
    fn is_adjusted(&self) -> bool {
        false
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        Estimate::from_prior(
            holdout.label_prior().clone(),
            Prior::from_counts(mean.iter().copied())?,
        )
    }
}
