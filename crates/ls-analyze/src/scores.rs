//! Checking a result against the target's labels, where it has them.

use ls_core::Prior;

/// How a result fares against a target's labels. Rows count by their counts and weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    rows: usize,
    true_prior: Prior,
    absolute_error: f64,
    accuracy_before: f64,
    accuracy_after: f64,
}

impl Scores {
    /// The number of labelled rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Their class mix.
    pub fn true_prior(&self) -> &Prior {
        &self.true_prior
    }

    /// The mean over classes of `|estimated share − true share|`.
    pub fn absolute_error(&self) -> f64 {
        self.absolute_error
    }

    /// The accuracy of the classifier as it was.
    pub fn accuracy_before(&self) -> f64 {
        self.accuracy_before
    }

    /// The accuracy of the corrected rows.
    pub fn accuracy_after(&self) -> f64 {
        self.accuracy_after
    }
}

/// One row, with its predicted class before and after the correction.
pub(crate) struct ScoredRow {
    pub(crate) label: Option<usize>,
    pub(crate) before: usize,
    pub(crate) after: Option<usize>,
    pub(crate) count: f64,
    pub(crate) weight: f64,
}

/// Running sums over the rows of a target.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    rows: f64,
    class_masses: Vec<f64>,
    right_before: f64,
    right_after: f64,
    pub(crate) unlabelled_rows: f64,
}

impl Tally {
    pub(crate) fn new(n_classes: usize) -> Self {
        Self {
            rows: 0.0,
            class_masses: vec![0.0; n_classes],
            right_before: 0.0,
            right_after: 0.0,
            unlabelled_rows: 0.0,
        }
    }

    pub(crate) fn add(&mut self, row: &ScoredRow) {
        let Some(label) = row.label else {
            self.unlabelled_rows += row.count;
            return;
        };
        let mass = row.count * row.weight;
        self.rows += row.count;
        self.class_masses[label] += mass;
        self.right_before += mass * f64::from(row.before == label);
        self.right_after += mass * f64::from(row.after == Some(label));
    }

    /// The scores, if any labelled row has weight.
    pub(crate) fn scores(&self, estimate: &Prior) -> Option<Scores> {
        let true_prior = Prior::from_counts(self.class_masses.iter().copied()).ok()?;
        let mass: f64 = self.class_masses.iter().sum();
        let errors = estimate.iter().zip(true_prior.iter()).map(|(q, p)| (q - p).abs());
        Some(Scores {
            rows: self.rows as usize,
            absolute_error: errors.sum::<f64>() / estimate.len() as f64,
            true_prior,
            accuracy_before: self.right_before / mass,
            accuracy_after: self.right_after / mass,
        })
    }
}
