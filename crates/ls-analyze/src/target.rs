use ls_core::Posteriors;
use ls_quantify::{Encoded, RowWeights, Summary};

use crate::error::{Error, Result};

/// Rows of a target: all of them, or one block of many.
#[derive(Clone, Debug)]
pub struct Target<'a> {
    pub(crate) posteriors: &'a Posteriors,
    pub(crate) groups: Option<Vec<&'a str>>,
    pub(crate) weights: Option<RowWeights>,
    pub(crate) labels: Option<&'a [Option<usize>]>,
}

impl<'a> Target<'a> {
    /// Rows with a classifier's probabilities, in the holdout's class order.
    pub fn new(posteriors: &'a Posteriors) -> Self {
        Self { posteriors, groups: None, weights: None, labels: None }
    }

    /// Gives each row a group. Each group gets a report and a correction of its own.
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] unless there is one for each row.
    pub fn groups(self, groups: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let groups: Vec<&str> = groups.into_iter().collect();
        self.check_rows("groups", groups.len())?;
        Ok(Self { groups: Some(groups), ..self })
    }

    /// Gives each row a count, a sampling weight or both.
    ///
    /// # Errors
    ///
    /// [`Error::Quantify`] unless there is one for each row.
    pub fn weights(self, weights: RowWeights) -> Result<Self> {
        weights.check_rows(self.posteriors.n_rows())?;
        Ok(Self { weights: Some(weights), ..self })
    }

    /// Gives each row its true class, or `None`. Labels only score a result, and never reach it.
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] unless there is one for each row, and [`Error::Core`] for one that is
    /// not a column of the posteriors.
    pub fn labels(self, labels: &'a [Option<usize>]) -> Result<Self> {
        self.check_rows("labels", labels.len())?;
        let n_classes = self.posteriors.n_classes();
        if labels.iter().flatten().any(|&label| label >= n_classes) {
            let known: Vec<usize> = labels.iter().map(|label| label.unwrap_or(0)).collect();
            ls_core::Prior::from_labels(&known, n_classes)?;
        }
        Ok(Self { labels: Some(labels), ..self })
    }

    pub(crate) fn check_rows(&self, what: &'static str, found: usize) -> Result<()> {
        let rows = self.posteriors.n_rows();
        if found == rows { Ok(()) } else { Err(Error::RowCount { what, rows, found }) }
    }

    /// Each class's probability, summed over some of these rows by their counts and weights.
    pub(crate) fn sum_probabilities(&self, rows: &[usize]) -> Vec<f64> {
        let n_classes = self.posteriors.n_classes();
        let values = self.posteriors.as_slice();
        let mut sums = vec![0.0; n_classes];
        for &row in rows {
            let mass = self
                .weights
                .as_ref()
                .map_or(1.0, |weights| weights.row_counts()[row] * weights.sampling_weights()[row]);
            for (sum, value) in sums.iter_mut().zip(&values[row * n_classes..]) {
                *sum += mass * value;
            }
        }
        sums
    }

    /// The summary of some of these rows, as encoded.
    pub(crate) fn summarize(&self, encoded: &Encoded, rows: &[usize]) -> Result<Summary> {
        Ok(match &self.weights {
            Some(weights) => encoded.summarize_weighted(rows, weights)?,
            None if rows.len() == encoded.n_rows() => encoded.summarize_all(),
            None => encoded.summarize(rows)?,
        })
    }
}
