//! Checking a result against the target's labels, where it has them.

use ls_core::Prior;
use ls_quantify::{Warning, WarningKind};
use ls_survey::Balance;

use crate::report::Report;
use crate::target::Target;

/// How a result fares against a target's labels. Rows count by their counts and weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    rows: usize,
    true_prior: Prior,
    unknown: f64,
    absolute_error: f64,
    accuracy_before: f64,
    accuracy_after: f64,
}

impl Scores {
    /// The number of labelled rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The share of them that is of no known class. Those count as errors in the accuracies.
    pub fn unknown(&self) -> f64 {
        self.unknown
    }

    /// The class mix of the rest.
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

/// Running sums over the rows of a target.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    /// The rows with a label of a known class, with another label, and with none.
    known_rows: f64,
    unknown_rows: f64,
    unlabelled_rows: f64,
    class_masses: Vec<f64>,
    unknown_mass: f64,
    right_before: f64,
    right_after: f64,
    balance: Balance,
}

impl Tally {
    pub(crate) fn new(n_classes: usize) -> Self {
        Self {
            known_rows: 0.0,
            unknown_rows: 0.0,
            unlabelled_rows: 0.0,
            class_masses: vec![0.0; n_classes],
            unknown_mass: 0.0,
            right_before: 0.0,
            right_after: 0.0,
            balance: Balance::new(n_classes),
        }
    }

    /// Takes a row, with its predicted class before and after the correction.
    pub(crate) fn add(
        &mut self,
        target: &Target<'_>,
        row: usize,
        before: usize,
        after: Option<usize>,
    ) {
        let (count, weight) = target.count_and_weight(row);
        self.balance.add(target.probabilities(row), count, weight);
        let weight = weight * target.pick_weight(row).unwrap_or(1.0);
        let mass = count * weight;
        match target.label(row) {
            _ if target.is_unknown(row) => {
                self.unknown_rows += count;
                self.unknown_mass += mass;
            }
            Some(label) => {
                self.known_rows += count;
                self.class_masses[label] += mass;
                self.right_before += mass * f64::from(before == label);
                self.right_after += mass * f64::from(after == Some(label));
            }
            None => return self.unlabelled_rows += count,
        }
        self.balance.add_label(target.probabilities(row), count, weight);
    }

    /// Gives a report its scores, or a warning of why it has none. With `uses_labels`, rows with none are expected.
    pub(crate) fn complete(&self, report: &mut Report, uses_labels: bool) {
        let effect = report.clusters().map_or(1.0, |(_, effect)| effect);
        if report.has_biased_labels {
            return;
        }
        if report.labels.is_none() && self.balance.imbalance(effect).is_significant() {
            return report.other_warnings.push(not_random("the result is not scored against them"));
        }
        // A word that most rows have stands for no label, or the labels are coded in another way.
        let is_marker = self.unknown_mass > self.class_masses.iter().sum();
        let unscored = self.unlabelled_rows + if is_marker { self.unknown_rows } else { 0.0 };
        if unscored > 0.0 && !uses_labels {
            let or_unknown = if is_marker { " or, as most labels are, no known class" } else { "" };
            let message = format_args!(
                "{unscored} target rows were not scored: their label is missing{or_unknown}"
            );
            report.other_warnings.push(Warning::new(WarningKind::File, message));
        }
        let Ok(true_prior) = Prior::from_counts(self.class_masses.iter().copied()) else { return };
        let (unknown_rows, unknown_mass) =
            if is_marker { (0.0, 0.0) } else { (self.unknown_rows, self.unknown_mass) };
        let mass = self.class_masses.iter().sum::<f64>() + unknown_mass;
        let estimate = report.estimate.target_prior();
        let errors = estimate.iter().zip(true_prior.iter()).map(|(q, p)| (q - p).abs());
        report.scores = Some(Scores {
            rows: (self.known_rows + unknown_rows) as usize,
            absolute_error: errors.sum::<f64>() / estimate.len() as f64,
            true_prior,
            unknown: unknown_mass / mass,
            accuracy_before: self.right_before / mass,
            accuracy_after: self.right_after / mass,
        });
    }
}

/// The warning that labels were set aside, with what follows from that.
pub(crate) fn not_random(consequence: &str) -> Warning {
    let message = format_args!(
        "the labelled rows are no random sample, since their scores are unlike the others', so {consequence}; \
         label the rows that pick chooses, or a random sample"
    );
    Warning::new(WarningKind::LabelsNotRandom, message)
}
