//! The correction formula: `s'(y) = w(y) s(y) / Σ_k w(k) s(k)`.

use crate::error::{Error, Result, check_same_classes};
use crate::posteriors::Posteriors;
use crate::probability;
use crate::weights::Weights;

/// With every weight between this and its reciprocal, no normalizer can vanish or overflow.
const SMALLEST_PLAIN_WEIGHT: f64 = 1e-100;

/// One corrected posterior, with the normalizer that produced it.
#[derive(Clone, Debug, PartialEq)]
pub struct Correction {
    posterior: Vec<f64>,
    normalizer: f64,
}

impl Correction {
    /// The probability of each class under the target prior.
    pub fn posterior(&self) -> &[f64] {
        &self.posterior
    }

    /// `Σ_k w(k) s(k)`. For importance weights, this is how many times likelier the observation
    /// is in the target than in the source.
    pub fn normalizer(&self) -> f64 {
        self.normalizer
    }
}

impl Weights {
    /// Corrects one row of probabilities.
    ///
    /// A row whose probability is all on classes of weight 0 is [`Error::UndefinedPosterior`].
    ///
    /// # Errors
    ///
    /// Another number of classes, values that are not probabilities, or
    /// [`Error::UndefinedPosterior`].
    pub fn correct_row(&self, posterior: &[f64]) -> Result<Correction> {
        check_same_classes(self.len(), posterior.len())?;
        let mut posterior = posterior.to_vec();
        probability::normalize(0, &mut posterior)?;
        if !is_defined(&posterior, self) {
            return Err(Error::UndefinedPosterior { row: 0 });
        }
        let normalizer = correct(&mut posterior, self);
        Ok(Correction { posterior, normalizer })
    }

    /// Corrects the probability of class 1 of two. The result lists class 0, then class 1.
    ///
    /// # Errors
    ///
    /// Another number of classes, values that are not probabilities, or
    /// [`Error::UndefinedPosterior`].
    pub fn correct_binary(&self, positive: f64) -> Result<Correction> {
        self.correct_row(&probability::binary_row(0, positive)?)
    }
}

impl Posteriors {
    /// Corrects every row.
    ///
    /// ```
    /// use ls_core::{Posteriors, Weights};
    ///
    /// let posteriors = Posteriors::from_rows(&[[0.25, 0.75], [0.5, 0.5]])?;
    /// let corrected = posteriors.reweight(&Weights::new([1.5, 0.5])?)?;
    /// assert_eq!(corrected.as_slice(), [0.5, 0.5, 0.75, 0.25]);
    /// # Ok::<(), ls_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`], or [`Error::UndefinedPosterior`] for the first impossible row.
    pub fn reweight(&self, weights: &Weights) -> Result<Self> {
        let mut corrected = self.clone();
        corrected.reweight_in_place(weights)?;
        Ok(corrected)
    }

    /// As [`reweight`](Self::reweight), without a copy. After an error, no row has changed.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`], or [`Error::UndefinedPosterior`] for the first impossible row.
    pub fn reweight_in_place(&mut self, weights: &Weights) -> Result<()> {
        check_same_classes(self.n_classes, weights.len())?;
        if weights.contains(&0.0)
            && let Some(row) = self.rows().position(|row| !is_defined(row, weights))
        {
            return Err(Error::UndefinedPosterior { row });
        }
        let plain = SMALLEST_PLAIN_WEIGHT..=1.0 / SMALLEST_PLAIN_WEIGHT;
        let rows = self.values.chunks_exact_mut(self.n_classes);
        if weights.iter().all(|weight| plain.contains(weight)) {
            for row in rows {
                correct_plain(row, weights);
            }
        } else {
            for row in rows {
                correct(row, weights);
            }
        }
        Ok(())
    }

    /// Corrects the rows that are possible under the target, and reports the others.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`] unless there is a weight for each class.
    pub fn reweight_partial(&self, weights: &Weights) -> Result<PartialCorrection> {
        check_same_classes(self.n_classes, weights.len())?;
        let mut posteriors = self.clone();
        let mut undefined = Vec::new();
        for (index, row) in posteriors.values.chunks_exact_mut(self.n_classes).enumerate() {
            if is_defined(row, weights) {
                correct(row, weights);
            } else {
                undefined.push(index);
            }
        }
        Ok(PartialCorrection { posteriors, undefined })
    }
}

/// The result of [`Posteriors::reweight_partial`].
#[derive(Clone, Debug, PartialEq)]
pub struct PartialCorrection {
    /// Undefined rows keep their source values here, and are never handed out.
    posteriors: Posteriors,
    undefined: Vec<usize>,
}

impl PartialCorrection {
    /// Each row's corrected posterior, or `None` where it is undefined.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Option<&[f64]>> {
        let defined = |index| self.undefined.binary_search(&index).is_err();
        self.posteriors.rows().enumerate().map(move |(index, row)| defined(index).then_some(row))
    }

    /// Each row's most probable class, or `None` where its posterior is undefined.
    pub fn predicted(&self) -> Vec<Option<usize>> {
        self.rows()
            .zip(self.posteriors.predicted())
            .map(|(row, class)| row.and(Some(class)))
            .collect()
    }

    /// The rows that are impossible under the target, in ascending order.
    pub fn undefined_rows(&self) -> &[usize] {
        &self.undefined
    }
}

fn is_defined(row: &[f64], weights: &[f64]) -> bool {
    row.iter().zip(weights).any(|(&s, &w)| s > 0.0 && w > 0.0)
}

/// Corrects a defined row and returns its normalizer. Weights are taken relative to the largest
/// that the row uses, so that no magnitude of weight can underflow or overflow the sum.
fn correct(row: &mut [f64], weights: &[f64]) -> f64 {
    let used = row.iter().zip(weights).filter(|(s, _)| **s > 0.0);
    let largest = used.fold(f64::MIN_POSITIVE, |largest, (_, &w)| largest.max(w));
    // A power of two, because dividing by one is exact.
    let scale = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits());
    for (s, w) in row.iter_mut().zip(weights).filter(|(s, _)| **s > 0.0) {
        *s *= w / scale;
    }
    let sum: f64 = row.iter().sum();
    for s in row.iter_mut() {
        *s /= sum;
    }
    sum * scale
}

#[inline]
fn correct_plain(row: &mut [f64], weights: &[f64]) {
    let normalizer: f64 = row.iter().zip(weights).map(|(s, w)| s * w).sum();
    for (s, w) in row.iter_mut().zip(weights) {
        *s = *s * w / normalizer;
    }
}
