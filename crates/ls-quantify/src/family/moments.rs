//! Moment matching: average some features of each row, then solve a small problem.

use std::sync::OnceLock;

use ls_core::Posteriors;
use ls_store::State;

use super::warnings::{few_rows_warning, restore_warnings, with_warnings};
use crate::calibration::Recalibration;
use crate::encoded::Encoded;
use crate::error::Result;
use crate::estimate::Estimate;
use crate::fit_id::FitId;
use crate::holdout::Holdout;
use crate::interval::{Covers, Interval};
use crate::intervals::linear::{LinearEstimator, binomial};
use crate::prediction::Prediction;
use crate::quantifier::{ImportanceWeightQuantifier, Quantifier};
use crate::row_features::RowFeatures;
use crate::separability::Separability;
use crate::summary::Summary;
use crate::warning::Warning;

/// What is particular to one fitted moment-matching method.
pub trait Matching: Send + Sync {
    /// The features of each row. Without any, they are its [`prediction`](Self::prediction).
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        let _ = rows;
        None
    }

    /// The estimate for a target with these mean features, relative to the holdout's label frequency.
    ///
    /// # Errors
    ///
    /// [`Error::Unexplained`](crate::Error::Unexplained) if no mix fits, or an error of your own.
    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate>;

    /// The same, for a method that also needs the target's effective number of rows.
    ///
    /// # Errors
    ///
    /// Those of [`solve`](Self::solve).
    fn solve_for(&self, holdout: &Holdout, mean: &[f64], rows: f64) -> Result<Estimate> {
        let _ = rows;
        self.solve(holdout, mean)
    }

    /// An interval of its own around one of its estimates, in place of the family's.
    fn interval(&self, estimate: &Estimate, level: f64) -> Option<Result<Interval>> {
        let _ = (estimate, level);
        None
    }

    /// The prediction that the interval and the warnings rest on.
    fn prediction(&self) -> Prediction {
        Prediction::Soft
    }

    /// What the interval can cover: only sampling noise, if the classifier's errors bias the method.
    fn covers(&self) -> Covers {
        Covers::PopulationPrior
    }

    /// What a built-in method has learnt.
    fn state(&self) -> Option<State> {
        None
    }
}

/// A fitted moment-matching method, such as [`Acc`](crate::Acc). Its summaries hold only sums.
///
/// Its source prior is the holdout's label frequency.
pub struct FittedMoments {
    fit: FitId,
    holdout: Holdout,
    matching: Box<dyn Matching>,
    /// The number of features beside the prediction.
    n_features: usize,
    recalibration: Recalibration,
    /// These two cost `K³`, so they wait for the first estimate and the first interval.
    warnings: OnceLock<Vec<Warning>>,
    linear_estimator: OnceLock<LinearEstimator>,
}

impl FittedMoments {
    /// Makes a quantifier of a method that has been fitted on `holdout`.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`](crate::Error::Unusable) if its features are not finite, or are for
    /// other rows than it was given.
    pub fn new(fit: FitId, holdout: &Holdout, matching: impl Matching + 'static) -> Result<Self> {
        let mut n_features = 0;
        if let Some(features) = matching.features(&holdout.posteriors().select(&[0])?) {
            features.check(1)?;
            n_features = features.width();
        }
        Ok(Self {
            fit,
            holdout: holdout.clone(),
            matching: Box::new(matching),
            n_features,
            recalibration: Recalibration::moving_to(holdout, holdout.label_prior())?,
            warnings: OnceLock::new(),
            linear_estimator: OnceLock::new(),
        })
    }

    pub(crate) fn restore(
        state: &State,
        holdout: &Holdout,
        matching: impl Matching + 'static,
    ) -> Result<Self> {
        let fitted = Self::new(FitId(state.word("fit")?), holdout, matching)?;
        Ok(Self {
            warnings: restore_warnings(state, holdout.classes())?.into(),
            linear_estimator: LinearEstimator::restore(
                state.part("readouts")?,
                holdout.n_classes(),
            )?
            .into(),
            ..fitted
        })
    }

    fn warnings(&self) -> &[Warning] {
        ls_kernels::cached::<Vec<Warning>>(&self.warnings, || {
            Separability::new(&self.holdout, self.matching.prediction()).warnings()
        })
    }

    fn linear_estimator(&self) -> &LinearEstimator {
        ls_kernels::cached(&self.linear_estimator, || {
            let predictions = self.matching.prediction().per_row(self.holdout.posteriors());
            LinearEstimator::new(
                &predictions,
                self.holdout.labels(),
                self.holdout.counts(),
                self.holdout.duplicates(),
            )
        })
    }
}

impl Quantifier for FittedMoments {
    fn estimate(&self, target: &Posteriors) -> Result<Estimate> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.recalibration.apply(posteriors)
    }

    fn recalibration(&self) -> Option<Recalibration> {
        Some(self.recalibration.clone())
    }

    fn fitted_state(&self) -> Option<State> {
        let state = self.matching.state()?.with_word("fit", self.fit.0);
        Some(
            with_warnings(state, self.warnings())
                .with_part("readouts", self.linear_estimator().state()),
        )
    }

    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.holdout.check_target(rows)?;
        let mut sets = vec![RowFeatures::predictions(self.matching.prediction(), rows)];
        if let Some(features) = self.matching.features(rows) {
            features.check(rows.n_rows())?;
            sets.push(features);
        }
        Ok(Encoded::features(self.fit, rows.n_rows(), sets))
    }

    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        let n_classes = self.holdout.n_classes();
        let mean = summary.mean(self.fit, n_classes + self.n_features)?;
        let (prediction, features) = mean.split_at(n_classes);
        let matched = if features.is_empty() { prediction } else { features };
        let estimate = self.matching.solve_for(&self.holdout, matched, summary.effective_rows())?;
        self.holdout.check_classes("the estimate", estimate.target_prior().len())?;
        Ok(estimate
            .with_warnings(few_rows_warning(summary.effective_rows(), n_classes))
            .with_warnings(self.warnings().iter().cloned()))
    }

    fn interval(&self, summary: &Summary, estimate: &Estimate, level: f64) -> Result<Interval> {
        let n_classes = self.holdout.n_classes();
        let mut means = summary.means(self.fit, n_classes + self.n_features)?;
        means.by_mass.truncate(n_classes);
        means.by_squares.truncate(n_classes);
        let prior = estimate.target_prior();
        self.holdout.check_classes("the estimate", prior.len())?;
        if let Some(interval) = self.matching.interval(estimate, level) {
            return interval;
        }
        match self.matching.covers() {
            Covers::SamplingNoise => binomial(&means, prior, level),
            covers => self.linear_estimator().interval(&means, prior, level, covers),
        }
    }
}

impl std::fmt::Debug for FittedMoments {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FittedMoments").field("fit", &self.fit).finish_non_exhaustive()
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
