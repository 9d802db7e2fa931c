//! Moment matching: average some features of each row, then solve a small problem.

use std::fmt::Debug;

use ls_core::Posteriors;

use super::few_rows_warning;
use crate::confusion::Prediction;
use crate::encoded::{Encoded, Keep, RowFeatures};
use crate::error::Result;
use crate::estimate::Estimate;
use crate::holdout::Holdout;
use crate::interval::{self, Covers, Interval};
use crate::passes::Pass;
use crate::quantifier::{ImportanceWeightQuantifier, Quantifier, forward_quantifier};
use crate::summary::{FitId, Summary};

/// What is particular to one moment-matching method.
pub(crate) trait Matching: Debug + Send + Sync {
    /// The estimate for a target with these mean features: one prediction per class, then any others.
    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate>;

    /// The features, for a method that has more than the prediction. They start with the
    /// posterior, which the interval needs.
    fn features(&self, _rows: &Posteriors) -> Option<RowFeatures> {
        None
    }

    /// Whether the method allows for the classifier's errors.
    fn is_adjusted(&self) -> bool {
        true
    }
}

/// A fitted moment-matching method, such as [`Acc`](crate::Acc). Its summaries hold only sums.
///
/// Its source prior is the holdout's label frequency.
#[derive(Debug)]
pub struct FittedMoments {
    fit: FitId,
    holdout: Holdout,
    prediction: Prediction,
    matching: Box<dyn Matching>,
    n_features: usize,
}

impl FittedMoments {
    pub(crate) fn new(
        fit: FitId,
        holdout: &Holdout,
        prediction: Prediction,
        matching: impl Matching + 'static,
    ) -> Self {
        let first_row = holdout.posteriors().select(&[0]).expect("a holdout has rows");
        let n_features = matching
            .features(&first_row)
            .map_or(holdout.n_classes(), |row| row.values.len() + row.n_cells);
        Self { fit, holdout: holdout.clone(), prediction, matching: Box::new(matching), n_features }
    }

    fn mean(&self, summary: &Summary) -> Result<Vec<f64>> {
        summary.mean(self.fit, self.n_features)
    }
}

impl Quantifier for FittedMoments {
    fn estimate(&self, target: &Posteriors) -> Result<Estimate> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.holdout.to_label_prior(posteriors)
    }

    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.holdout.check_target(rows)?;
        let features = self.matching.features(rows).unwrap_or_else(|| match self.prediction {
            Prediction::Hard => RowFeatures::cells(rows.predicted(), rows.n_classes()),
            Prediction::Soft => RowFeatures::values(rows.as_slice().to_vec()),
        });
        Ok(Encoded::new(self.fit, Keep::Sums, rows.n_rows(), features))
    }

    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        let estimate = self.matching.solve(&self.holdout, &self.mean(summary)?)?;
        Ok(estimate
            .with_warnings(few_rows_warning(summary.n_rows(), self.holdout.n_classes()))
            .with_warnings(self.holdout.confusion(self.prediction).warnings.iter().cloned()))
    }

    fn interval(&self, summary: &Summary, estimate: &Estimate, level: f64) -> Result<Interval> {
        let mean = self.mean(summary)?;
        let prior = self.holdout.checked_prior(estimate)?;
        if !self.matching.is_adjusted() {
            return interval::binomial(summary.n_rows(), prior, level);
        }
        let readouts = self.holdout.readouts(self.prediction);
        readouts.interval(
            &mean[..prior.len()],
            summary.n_rows(),
            prior,
            level,
            Covers::PopulationPrior,
        )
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
