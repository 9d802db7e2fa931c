//! Checking a result against the target's labels, where it has them. They never reach an estimate.

use ls_core::Prior;
use ls_eval::metrics;
use serde::Serialize;

use crate::failure::Result;

/// Running counts over the rows of a target.
#[derive(Clone, Debug)]
pub struct Tally {
    counts: Vec<f64>,
    right_before: f64,
    right_after: f64,
    /// Rows whose label is missing, or is no known class.
    pub unscored: usize,
}

#[derive(Serialize)]
pub struct Scores {
    pub rows: usize,
    pub true_prior: Vec<f64>,
    pub absolute_error: f64,
    pub accuracy_before: f64,
    pub accuracy_after: f64,
}

impl Tally {
    pub fn new(n_classes: usize) -> Self {
        Self { counts: vec![0.0; n_classes], right_before: 0.0, right_after: 0.0, unscored: 0 }
    }

    /// Counts one row, with its predicted class before and after the correction.
    pub fn add(&mut self, label: Option<usize>, before: usize, after: Option<usize>) {
        let Some(label) = label else { return self.unscored += 1 };
        self.counts[label] += 1.0;
        self.right_before += f64::from(before == label);
        self.right_after += f64::from(after == Some(label));
    }

    pub fn scores(&self, estimate: &Prior) -> Result<Option<Scores>> {
        let rows: f64 = self.counts.iter().sum();
        if rows == 0.0 {
            return Ok(None);
        }
        let truth = Prior::from_counts(self.counts.iter().copied())?;
        Ok(Some(Scores {
            rows: rows as usize,
            absolute_error: metrics::absolute_error(&truth, estimate)?,
            true_prior: truth.to_vec(),
            accuracy_before: self.right_before / rows,
            accuracy_after: self.right_after / rows,
        }))
    }
}
