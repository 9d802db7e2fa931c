//! Classify and count: the target prior is the mean prediction.

use ls_core::Prior;
use ls_store::State;

use crate::error::Result;
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, Matching, Prediction};
use crate::holdout::Holdout;
use crate::interval::Covers;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;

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
    ///
    /// # Errors
    ///
    /// Only a training prior so small that its reciprocal overflows.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        FittedMoments::new(FitId::new(holdout, "cc", &[]), holdout, Count(Prediction::Hard))
    }
}

impl Pcc {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Takes the source prior from the holdout.
    ///
    /// # Errors
    ///
    /// Only a training prior so small that its reciprocal overflows.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        FittedMoments::new(FitId::new(holdout, "pcc", &[]), holdout, Count(Prediction::Soft))
    }
}

impl Method for Cc {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Hard).without_holdout_scores()
    }
}

impl Method for Pcc {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft).without_holdout_scores()
    }
}

struct Count(Prediction);

impl Matching for Count {
    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let target_prior = Prior::from_counts(mean.iter().copied())?;
        Estimate::from_prior(holdout.label_prior().clone(), target_prior)
    }

    fn prediction(&self) -> Prediction {
        self.0
    }

    fn covers(&self) -> Covers {
        Covers::SamplingNoise
    }

    fn state(&self) -> Option<State> {
        Some(State::of_kind("count").with_flag("is_hard", self.0 == Prediction::Hard))
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let prediction = Prediction::from_is_hard(state.flag("is_hard")?);
    Ok(Box::new(FittedMoments::restore(state, holdout, Count(prediction))?))
}
