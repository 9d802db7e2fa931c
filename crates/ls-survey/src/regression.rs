//! What the labels say with no assumption: the regression estimator of survey sampling, which
//! PPI++ (Angelopoulos, Duchi and Zrnic 2023) is too.
//!
//! ```text
//! t = mean of the labels + λ (mean probability of all rows − that of the labelled rows)
//! ```
//!
//! A labelled row has the share `u` of those means, and was labelled with the chance `π`. With the
//! centred residuals `r = label − λ × probability`, the variance of `t` is `Σ u² (1 − π) r²`.

use crate::sample::{Labelled, LabelledSample};

/// The slope starts at 1, as for calibrated probabilities, with the say of this many rows.
const PSEUDO_ROWS: f64 = 3.0;

/// Timid probabilities need a slope above 1.
const STEEPEST: f64 = 2.0;

/// Each class starts with this many errors, since a few labels may show none.
const PSEUDO_ERRORS: f64 = 1.0;

/// A class counts as common from a share of about `1 / SPREAD²`.
const SPREAD: f64 = 4.0;

/// Every row is given this much doubt, so that certain rows have a typical weight too.
pub(crate) const LEAST_DOUBT: f64 = 1e-9;

pub(crate) struct Survey<'a> {
    sample: &'a LabelledSample,
    /// For each labelled row, `c u` and `c u² (1 − π)`, where it stands for `c` identical rows.
    pub(crate) shares: Vec<f64>,
    noises: Vec<f64>,
    /// The number of labels.
    pub(crate) rows: f64,
    /// `t`, which may be a little outside [0, 1].
    pub(crate) estimate: Vec<f64>,
    pub(crate) variances: Vec<Variance>,
}

/// The parts of the variance of one class's estimate.
#[derive(Clone, Copy)]
pub(crate) struct Variance {
    /// From the residuals.
    pub(crate) seen: f64,
    /// What that would be on average, if the probabilities were right.
    pub(crate) expected: f64,
    /// From the pseudo-counts of errors.
    pub(crate) unseen: f64,
}

impl<'a> Survey<'a> {
    /// The sample must have a label.
    pub(crate) fn new(sample: &'a LabelledSample) -> Self {
        let pick_weight =
            |row: &Labelled| if sample.has_unlabelled { row.pick_weight } else { 1.0 };
        let total: f64 =
            sample.labelled.iter().map(|row| row.count * row.weight * pick_weight(row)).sum();
        let mut shares = Vec::new();
        let mut noises = Vec::new();
        for row in &sample.labelled {
            let share = row.weight * pick_weight(row) / total;
            let chance = if sample.has_unlabelled {
                (total / sample.mass / row.pick_weight).min(1.0)
            } else {
                1.0
            };
            shares.push(row.count * share);
            noises.push(row.count * share * share * (1.0 - chance));
        }
        let rows = sample.labelled.iter().map(|row| row.count).sum();
        let mut survey =
            Self { sample, shares, noises, rows, estimate: Vec::new(), variances: Vec::new() };

        // Each fitted mean makes the residuals smaller by a row's worth, and the error larger.
        let means = sample.fitted_means as f64;
        let unfitting = (rows + means - 1.0) / (rows - means).max(1.0);
        let slope = survey.slope();
        for class in 0..sample.n_classes() {
            let residual =
                |row: &Labelled| f64::from(row.label == class) - slope * row.scores[class];
            let centre = survey.mean(residual);
            let seen = survey.noise(|row| (residual(row) - centre).powi(2)) * unfitting;
            let expected = survey.noise(|row| doubt(row.scores[class]));
            let in_doubt = expected / survey.mean(|row| doubt(row.scores[class]));
            let unseen = unseen(in_doubt, survey.noise(|_| 1.0), sample.mean(class));
            survey.estimate.push(centre + slope * sample.mean(class));
            survey.variances.push(Variance { seen, expected, unseen });
        }
        survey
    }

    /// The weighted mean of a value over the labelled rows.
    pub(crate) fn mean(&self, value: impl Fn(&Labelled) -> f64) -> f64 {
        self.sample.labelled.iter().zip(&self.shares).map(|(row, share)| share * value(row)).sum()
    }

    /// The variance of such a mean, where `variance` gives that of each row's value.
    pub(crate) fn noise(&self, variance: impl Fn(&Labelled) -> f64) -> f64 {
        self.sample
            .labelled
            .iter()
            .zip(&self.noises)
            .map(|(row, noise)| noise * variance(row))
            .sum()
    }

    /// `λ`: one slope of the labels on the probabilities, for all classes.
    fn slope(&self) -> f64 {
        let mut covariance = 0.0;
        let mut variance = 0.0;
        for class in 0..self.sample.n_classes() {
            let centre = self.mean(|row| row.scores[class]);
            let pseudo_variance =
                PSEUDO_ROWS / self.rows * (self.sample.variance(class) + LEAST_DOUBT);
            covariance += pseudo_variance
                + self.mean(|row| f64::from(row.label == class) * (row.scores[class] - centre));
            variance += pseudo_variance + self.mean(|row| (row.scores[class] - centre).powi(2));
        }
        (covariance / variance).clamp(0.0, STEEPEST)
    }

    /// How far the labelled rows' scores are from those of all rows, at most, in standard errors.
    pub(crate) fn imbalance(&self) -> f64 {
        let distance = |score: usize| {
            let centre = self.sample.mean(score);
            let seen = self.noise(|row| (row.scores[score] - centre).powi(2));
            let spread = self.mean(|row| row.scores[score]) - centre;
            // A rare class's scores are skewed, and then the labelled rows' own spread is the larger.
            let variance = self
                .noise(|_| self.sample.variance(score) + LEAST_DOUBT)
                .max(seen - self.noise(|_| spread * spread));
            if variance > 0.0 { spread.abs() / variance.sqrt() } else { 0.0 }
        };
        (0..=self.sample.n_classes()).map(distance).fold(0.0, f64::max)
    }
}

/// The variance of a label that has this probability.
pub(crate) fn doubt(probability: f64) -> f64 {
    probability * (1.0 - probability) + LEAST_DOUBT
}

/// The variance from the pseudo-counts of errors, for a class with this `share`. A row has the part `in_doubt` of
/// the mean if the classifier is in doubt about it, and `any` on the whole. These differ only for picked
/// rows. Drift puts errors among sure rows too, but few of them are of a class that is rare.
pub(crate) fn unseen(in_doubt: f64, any: f64, share: f64) -> f64 {
    let commonness = (SPREAD * (share * (1.0 - share)).max(0.0).sqrt()).min(1.0);
    PSEUDO_ERRORS * (in_doubt + commonness * (any - in_doubt).max(0.0)).powi(2)
}
