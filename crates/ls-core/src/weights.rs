use std::ops::Deref;

use crate::error::{Error, Result, check_amounts, check_same_classes};
use crate::prior::Prior;

/// One weight per class: finite, not negative, and not all 0.
///
/// Importance weights are `w = q / p`, for a source prior `p` and a target prior `q`, so they
/// only have meaning together with `p`. Weights read as a slice, like a [`Prior`].
#[derive(Clone, Debug, PartialEq)]
pub struct Weights(Vec<f64>);

impl Weights {
    /// The weight of a class that seems absent, in a correction or in training.
    pub const FLOOR: f64 = 1e-4;

    /// Weights from their values.
    ///
    /// # Errors
    ///
    /// Fewer than two values, one that is negative or not finite, or all 0.
    pub fn new(values: impl IntoIterator<Item = f64>) -> Result<Self> {
        let mut values: Vec<f64> = values.into_iter().collect();
        check_amounts("weight", &values)?;
        // `abs` turns -0 into 0.
        for value in &mut values {
            *value = value.abs();
        }
        Ok(Self(values))
    }

    /// A weight of 1 for each class, which means no shift.
    ///
    /// # Errors
    ///
    /// [`Error::TooFewClasses`].
    pub fn ones(n_classes: usize) -> Result<Self> {
        Self::new(vec![1.0; n_classes])
    }

    /// The importance weights `target_prior / source_prior`.
    ///
    /// A class with a target prior of 0 gets the weight 0, whatever its source prior. Target
    /// mass on a class with a source prior of 0 is [`Error::UnseenClass`].
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`] or [`Error::UnseenClass`].
    pub fn from_priors(source_prior: &Prior, target_prior: &Prior) -> Result<Self> {
        Self::ratios(target_prior, source_prior)
    }

    /// The weights that undo undersampling: `1 / rate`, where a class's rate is the share of its
    /// rows that was kept for training.
    ///
    /// They are proportional to [`from_priors`](Self::from_priors) of the sampled and the original
    /// prior, so both give the same correction. A rate above 1 stands for oversampling.
    ///
    /// # Errors
    ///
    /// Fewer than two rates, or [`Error::ClassValue`] for one that is not finite and above 0.
    pub fn from_sampling_rates(rates: &[f64]) -> Result<Self> {
        if let Some(class) = rates.iter().position(|rate| !(rate.is_finite() && *rate > 0.0)) {
            let what = "sampling rate";
            let expected = "finite and above 0";
            return Err(Error::ClassValue { what, class, value: rates[class], expected });
        }
        Self::new(rates.iter().map(|rate| 1.0 / rate))
    }

    /// The weights, in class order.
    pub fn as_slice(&self) -> &[f64] {
        &self.0
    }

    /// The prior that these weights lead to: `weights × source_prior`, normalised.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`], or [`Error::AllZero`] if no class has both a weight and a share.
    pub fn target_prior(&self, source_prior: &Prior) -> Result<Prior> {
        Prior::from_counts(self.times(source_prior)?)
    }

    /// The weights for the same target, relative to another source prior: `weights × from / to`.
    ///
    /// ```
    /// use ls_core::{Prior, Weights};
    ///
    /// // No shift from an even prior is a shift from an uneven one.
    /// let weights = Weights::ones(2)?.rebase(&Prior::uniform(2)?, &Prior::binary(0.2)?)?;
    /// assert_eq!(weights.as_slice(), [0.625, 2.5]);
    /// # Ok::<(), ls_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`], or [`Error::UnseenClass`] if the target has a class that `to` lacks.
    pub fn rebase(&self, from: &Prior, to: &Prior) -> Result<Self> {
        let target = self.times(from)?;
        if from == to { Ok(self.clone()) } else { Self::ratios(&target, to) }
    }

    fn times(&self, prior: &Prior) -> Result<Vec<f64>> {
        check_same_classes(self.len(), prior.len())?;
        Ok(self.iter().zip(prior.iter()).map(|(weight, share)| weight * share).collect())
    }

    fn ratios(target: &[f64], source: &[f64]) -> Result<Self> {
        check_same_classes(source.len(), target.len())?;
        if let Some(class) = (0..source.len()).find(|&k| source[k] == 0.0 && target[k] > 0.0) {
            return Err(Error::UnseenClass { class, target: target[class] });
        }
        Self::new(target.iter().zip(source).map(|(&q, &p)| if q == 0.0 { 0.0 } else { q / p }))
    }

    /// The same weights, with the [`FLOOR`](Self::FLOOR) in the place of each 0. An estimate of 0 only means few, and a weight of 0
    /// would erase a class's probability in every row.
    #[must_use]
    pub fn without_zeros(&self) -> Self {
        Self(self.iter().map(|&weight| if weight == 0.0 { Self::FLOOR } else { weight }).collect())
    }
}

impl Deref for Weights {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}
