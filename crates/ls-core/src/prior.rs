use std::ops::Deref;

use crate::error::{Error, Result, check_amounts, check_enough_classes};

/// How far a prior's sum may be from 1: room for shares typed with three decimals.
const SUM_TOLERANCE: f64 = 0.005;

/// The share of each class: two or more values, none negative, that sum to 1.
///
/// A share may be 0. A prior reads as a slice: `prior[0]`, `prior.len()`, `prior.iter()`.
///
/// ```
/// use ls_core::Prior;
///
/// assert_eq!(Prior::from_counts([30.0, 10.0])?, Prior::binary(0.25)?);
/// assert!(Prior::new([0.5, 0.6]).is_err());
/// # Ok::<(), ls_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Prior(Vec<f64>);

impl Prior {
    /// A prior from its shares. A sum within 0.005 of 1 is rescaled, and any other is an error.
    ///
    /// # Errors
    ///
    /// [`Error::TooFewClasses`], [`Error::PriorValue`] or [`Error::PriorSum`].
    pub fn new(shares: impl IntoIterator<Item = f64>) -> Result<Self> {
        let shares: Vec<f64> = shares.into_iter().collect();
        check_enough_classes(shares.len())?;
        if let Some(class) = shares.iter().position(|share| !(0.0..=1.0).contains(share)) {
            return Err(Error::PriorValue { class, value: shares[class] });
        }
        let sum: f64 = shares.iter().sum();
        if (sum - 1.0).abs() > SUM_TOLERANCE {
            return Err(Error::PriorSum { sum });
        }
        Ok(Self::rescaled(shares, sum))
    }

    /// The prior of two classes in which class 1 has the share `positive`.
    ///
    /// # Errors
    ///
    /// [`Error::PriorValue`] unless it is from 0 to 1.
    pub fn binary(positive: f64) -> Result<Self> {
        if !(0.0..=1.0).contains(&positive) {
            return Err(Error::PriorValue { class: 1, value: positive });
        }
        Ok(Self(vec![1.0 - positive, positive.abs()]))
    }

    /// Equal shares.
    ///
    /// # Errors
    ///
    /// [`Error::TooFewClasses`].
    pub fn uniform(n_classes: usize) -> Result<Self> {
        Self::from_counts(vec![1.0; n_classes])
    }

    /// Shares in proportion to `counts`, which need not be whole numbers.
    ///
    /// # Errors
    ///
    /// Fewer than two counts, one that is negative or not finite, or all 0.
    pub fn from_counts(counts: impl IntoIterator<Item = f64>) -> Result<Self> {
        let mut counts: Vec<f64> = counts.into_iter().collect();
        check_amounts("count", &counts)?;
        if counts.iter().sum::<f64>().is_infinite() {
            for count in &mut counts {
                *count /= f64::MAX;
            }
        }
        let sum = counts.iter().sum();
        Ok(Self::rescaled(counts, sum))
    }

    /// The frequency of each class index in `labels`.
    ///
    /// # Errors
    ///
    /// [`Error::NoRows`], [`Error::TooFewClasses`] or [`Error::UnknownLabel`].
    pub fn from_labels(labels: &[usize], n_classes: usize) -> Result<Self> {
        if labels.is_empty() {
            return Err(Error::NoRows);
        }
        let mut counts = vec![0.0; n_classes];
        for (row, &label) in labels.iter().enumerate() {
            let unknown = || Error::UnknownLabel { row, label: label.to_string() };
            *counts.get_mut(label).ok_or_else(unknown)? += 1.0;
        }
        Self::from_counts(counts)
    }

    /// The shares, in class order.
    pub fn as_slice(&self) -> &[f64] {
        &self.0
    }

    fn rescaled(mut values: Vec<f64>, sum: f64) -> Self {
        // A sum that is 1 but for rounding is left alone, so that validating twice changes no bit.
        let sum = if (sum - 1.0).abs() <= f64::EPSILON * values.len() as f64
            && values.iter().all(|&value| value <= 1.0)
        {
            1.0
        } else {
            sum
        };
        // `abs` turns -0 into 0.
        for value in &mut values {
            *value = value.abs() / sum;
        }
        Self(values)
    }
}

impl Deref for Prior {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}
