//! Confidence intervals for the target prior.

use crate::error::{Result, check_setting};

/// For each class, a range for its share in the population that the target was drawn from.
///
/// Each range holds at the stated level on its own, and contains the estimate. It assumes label
/// shift, which `Diagnostics` can test, unless it allows for drift or rests
/// on the target's own labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    level: f64,
    lower: Vec<f64>,
    upper: Vec<f64>,
    covers: Covers,
    limit: Option<Limit>,
}

/// What makes an [`Interval`] as wide as it is, more than anything else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// The number of target rows.
    Batch,
    /// The number of labelled rows.
    Holdout,
    /// The classifier, which does not tell the classes apart.
    Classifier,
    /// Drift that label shift does not explain, in this batch or in the holdout's periods.
    Drift,
    /// The number of target rows that have a label.
    Labels,
}

impl Limit {
    /// The variant in snake case, as JSON reports give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Batch => "batch",
            Self::Holdout => "holdout",
            Self::Classifier => "classifier",
            Self::Drift => "drift",
            Self::Labels => "labels",
        }
    }
}

/// The errors that an [`Interval`] allows for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Covers {
    /// The sampling noise of both the batch and the holdout, so it covers the true prior.
    PopulationPrior,
    /// The batch's sampling noise only. The method is biased, and the true prior may lie outside.
    SamplingNoise,
}

impl Covers {
    /// The variant in snake case, as JSON reports give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::PopulationPrior => "population_prior",
            Self::SamplingNoise => "sampling_noise",
        }
    }
}

impl Interval {
    /// An interval from a method of your own.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`](crate::Error::Setting) unless the level is between 0 and 1, and each pair
    /// of bounds rises within [0, 1].
    pub fn new(level: f64, lower: Vec<f64>, upper: Vec<f64>, covers: Covers) -> Result<Self> {
        check_level(level)?;
        check_setting(
            "the number of upper bounds",
            upper.len() as f64,
            upper.len() == lower.len(),
            "that of the lower bounds",
        )?;
        for (&low, &high) in lower.iter().zip(&upper) {
            check_setting(
                "a lower bound",
                low,
                0.0 <= low && low <= high,
                "from 0 to its upper bound",
            )?;
            check_setting("an upper bound", high, high <= 1.0, "at most 1")?;
        }
        Ok(Self { level, lower, upper, covers, limit: None })
    }

    /// States what does most to widen it.
    #[must_use]
    pub fn limited(self, limit: Limit) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// The same interval, widened where it must be to hold these shares.
    #[must_use]
    pub fn widened_to(mut self, shares: &[f64]) -> Self {
        for ((lower, upper), share) in self.lower.iter_mut().zip(&mut self.upper).zip(shares) {
            *lower = lower.min(share.max(0.0));
            *upper = upper.max(share.min(1.0));
        }
        self
    }

    /// The interval for a batch of which a share `u` was left out, and could be of any class:
    /// from `(1 − u) lower` to `(1 − u) upper + u` (Manski, 1989).
    #[must_use]
    pub fn with_missing_share(mut self, left_out: f64) -> Self {
        let left_out = left_out.clamp(0.0, 1.0);
        for (lower, upper) in self.lower.iter_mut().zip(&mut self.upper) {
            *lower *= 1.0 - left_out;
            *upper += left_out * (1.0 - *upper);
        }
        self
    }

    /// What does most to widen it, unless it is from a method of your own.
    pub fn limited_by(&self) -> Option<Limit> {
        self.limit
    }

    /// The confidence level, such as 0.95.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The lower bound of each class's share.
    pub fn lower(&self) -> &[f64] {
        &self.lower
    }

    /// The upper bound of each class's share.
    pub fn upper(&self) -> &[f64] {
        &self.upper
    }

    /// Whether this share is within the range of a class.
    pub fn contains(&self, class: usize, share: f64) -> bool {
        self.lower
            .get(class)
            .zip(self.upper.get(class))
            .is_some_and(|(&low, &high)| low <= share && share <= high)
    }

    /// The errors that it allows for.
    pub fn covers(&self) -> Covers {
        self.covers
    }
}

pub(crate) fn check_level(level: f64) -> Result<()> {
    check_setting("the level", level, level > 0.0 && level < 1.0, "between 0 and 1")
}
