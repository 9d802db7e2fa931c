//! What a batch's rows say before any hypothesis is weighed, and what follows from that under drift.

use ls_quantify::{Prior, Result, Weights};

/// With no history, the estimate under drift is the mean probability.
pub(crate) const MEAN_PROBABILITY: [f64; 3] = [0.0, 1.0, 0.0];

/// Under drift, the variance of a share has these multiples of the rows' mean `c (1 − c)`, of the squared
/// move of the mean probability, and of its squared gap to the label-shift estimate.
const OF_IMPURITY: f64 = 0.1;
const OF_MOVE: f64 = 0.25;
const OF_GAP: f64 = 0.1;

/// Added to the rows of each class before a ratio is taken, so that no weight is 0 or infinite.
const PSEUDO_ROWS: f64 = 0.5;

#[derive(Clone, Debug)]
pub(crate) struct Batch {
    /// `p`, the source prior.
    pub(crate) source: Prior,
    /// `m`, the mean calibrated probability: the mix if only the inputs moved.
    pub(crate) mean: Prior,
    /// `l`, the mix if only the mix moved.
    pub(crate) label_shift: Prior,
    /// For each class, the mean of `c (1 − c)` over the calibrated probabilities `c`.
    pub(crate) impurities: Vec<f64>,
    /// The batch's effective size.
    pub(crate) rows: f64,
}

impl Batch {
    /// `p`, `m` and `l` in these shares.
    pub(crate) fn blend(&self, [source, mean, label_shift]: [f64; 3]) -> Result<Prior> {
        let share = |k: usize| {
            source * self.source[k] + mean * self.mean[k] + label_shift * self.label_shift[k]
        };
        Ok(Prior::from_counts((0..self.source.len()).map(share))?)
    }

    /// `‖m − p‖²`.
    pub(crate) fn squared_move(&self) -> f64 {
        self.mean.iter().zip(self.source.iter()).map(|(m, p)| (m - p).powi(2)).sum()
    }

    /// The variance that drift adds to a class's share, with no history.
    pub(crate) fn drift_variance(&self, k: usize) -> f64 {
        OF_IMPURITY * self.impurities[k]
            + OF_MOVE * (self.mean[k] - self.source[k]).powi(2)
            + OF_GAP * (self.label_shift[k] - self.mean[k]).powi(2)
    }

    /// The sampling variance of a share in so many rows. It is not 0 for a class that has none.
    pub(crate) fn sampling_variance(&self, share: f64) -> f64 {
        (share * (1.0 - share) + 1.0 / self.rows) / self.rows
    }

    /// Whether `mix` is further from the mean probability than chance puts the rows' own labels.
    pub(crate) fn is_far_from_mean(&self, mix: &[f64]) -> bool {
        let squares = mix.iter().zip(self.mean.iter()).map(|(share, mean)| (share - mean).powi(2));
        squares.sum::<f64>() > self.impurities.iter().sum::<f64>() / self.rows
    }

    /// The weights `mix / m`, which move the calibrated rows from their own mean.
    pub(crate) fn weights_towards(&self, mix: &[f64]) -> Result<Weights> {
        let padding = PSEUDO_ROWS / self.rows;
        let mass = |k: usize| self.source[k] * (mix[k] + padding) / (self.mean[k] + padding);
        Ok(Weights::from_priors(&self.source, &Prior::from_counts((0..mix.len()).map(mass))?)?)
    }
}
