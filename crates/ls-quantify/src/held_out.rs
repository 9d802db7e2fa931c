//! The holdout, as a fitted method would calibrate new rows.

use ls_core::Posteriors;

use crate::error::Result;
use crate::holdout::Holdout;
use crate::quantifier::Quantifier;

/// Holdout rows with the posteriors that a quantifier's weights apply to. Whatever is judged on them,
/// such as a prediction set or an accuracy, is then not flattered by the calibration.
///
/// The default method leaves each row out of its kernels. A scaling has only a few numbers for each
/// class, and is not fitted again. Of a large holdout there are 20,000 rows, evenly spaced in each class.
#[derive(Clone, Debug)]
pub struct HeldOut {
    rows: Vec<usize>,
    labels: Vec<usize>,
    posteriors: Posteriors,
    independent_rows: Vec<f64>,
}

impl HeldOut {
    /// For a quantifier that was fitted on this holdout.
    ///
    /// # Errors
    ///
    /// Those of [`Quantifier::source_posteriors`].
    pub fn new(holdout: &Holdout, quantifier: &dyn Quantifier) -> Result<Self> {
        // A quantifier that came ready fitted may have had another holdout.
        let is_this_holdout = |(rows, labels, _): &(Vec<usize>, Vec<usize>, Posteriors)| {
            rows.iter().zip(labels).all(|(&row, label)| holdout.labels().get(row) == Some(label))
        };
        let (rows, posteriors) = match quantifier.left_out().filter(is_this_holdout) {
            Some((rows, _, posteriors)) => (rows, posteriors),
            None => {
                let rows = holdout.stratified_sample();
                let posteriors =
                    quantifier.source_posteriors(&holdout.posteriors().select(&rows)?)?;
                (rows, posteriors)
            }
        };
        let labels: Vec<usize> = rows.iter().map(|&row| holdout.labels()[row]).collect();
        let mut counts = vec![0; holdout.n_classes()];
        for &label in &labels {
            counts[label] += 1;
        }
        Ok(Self {
            rows,
            labels,
            posteriors,
            independent_rows: holdout.duplicates().independent(&counts),
        })
    }

    /// The rows' numbers in the holdout.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// Their true classes.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Their calibrated posteriors.
    pub fn posteriors(&self) -> &Posteriors {
        &self.posteriors
    }

    /// How many independent rows those of each class are worth: fewer, if some are copies.
    pub fn independent_rows(&self) -> &[f64] {
        &self.independent_rows
    }
}
