//! Moment matching: average a feature of each row, then solve a small problem.

use std::fmt::Debug;

use ls_core::Posteriors;

use super::few_rows_warning;
use crate::confusion::Prediction;
use crate::error::Result;
use crate::estimate::Estimate;
use crate::holdout::Holdout;
use crate::quantifier::{ImportanceWeightQuantifier, Quantifier, forward_quantifier};
use crate::summary::{Encoded, FitId, Keep, Summary};

/// What is particular to one moment-matching method.
pub(crate) trait Matching: Debug + Send + Sync {
    /// The estimate for a target with this mean prediction.
    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate>;
}

/// A fitted moment-matching method, such as [`Acc`](crate::Acc).
///
/// Its source prior is the holdout's label frequency.
#[derive(Debug)]
pub struct FittedMoments {
    fit: FitId,
    holdout: Holdout,
    prediction: Prediction,
    matching: Box<dyn Matching>,
}

impl FittedMoments {
    pub(crate) fn new(
        settings: &dyn Debug,
        holdout: &Holdout,
        prediction: Prediction,
        matching: impl Matching + 'static,
    ) -> Self {
        let (fit, holdout) = (holdout.fit_id(settings), holdout.clone());
        Self { fit, holdout, prediction, matching: Box::new(matching) }
    }

    fn solve_sums(&self, sums: &[f64], n_rows: usize) -> Result<Estimate> {
        let mean: Vec<f64> = sums.iter().map(|sum| sum / n_rows as f64).collect();
        let estimate = self.matching.solve(&self.holdout, &mean)?;
        Ok(estimate
            .with_warnings(few_rows_warning(n_rows, self.holdout.n_classes()))
            .with_warnings(self.holdout.confusion(self.prediction).warnings.iter().cloned()))
    }
}

impl Quantifier for FittedMoments {
    fn estimate(&self, target: &Posteriors) -> Result<Estimate> {
        self.holdout.check_target(target)?;
        self.solve_sums(&self.prediction.sum(target), target.n_rows())
    }

    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.holdout.to_label_prior(posteriors)
    }

    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.holdout.check_target(rows)?;
        Ok(Encoded::new(self.fit, Keep::Sums, rows.n_classes(), self.prediction.per_row(rows)))
    }

    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        self.solve_sums(summary.sums(self.fit, self.holdout.n_classes())?, summary.n_rows())
    }
}

/// A fitted [`Bbse`](crate::Bbse) or [`Rlls`](crate::Rlls): moment matching that solves for the
/// weights. They are relative to the holdout's label frequency.
#[derive(Debug)]
pub struct FittedWeights(pub(crate) FittedMoments);

impl Quantifier for FittedWeights {
    forward_quantifier!(self => self.0);
}

impl ImportanceWeightQuantifier for FittedWeights {}
