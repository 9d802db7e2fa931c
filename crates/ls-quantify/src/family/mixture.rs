//! Mixture likelihood: give each row a likelihood under each class, then maximise
//! `Σ_rows ln Σ_k q(k) L(row, k)` over the prior `q`.

use std::fmt::Debug;

use ls_core::{Posteriors, Prior};
use ls_kernels::{Panel, ln, sum, vectorized};

use super::few_rows_warning;
use crate::confusion::Prediction;
use crate::error::Result;
use crate::estimate::Estimate;
use crate::holdout::Holdout;
use crate::quantifier::Quantifier;
use crate::solve::{Concave, maximize};
use crate::summary::{Encoded, FitId, Keep, Summary};
use crate::warning::Warning;

/// Stands in for a mixture likelihood of 0, so that a step which causes one is finite and refused.
const SMALLEST_LIKELIHOOD: f64 = 1e-140;

/// What is particular to one mixture-likelihood method.
pub(crate) trait Likelihoods: Debug + Send + Sync {
    /// The likelihood of each row under each class, row by row, up to a factor per row.
    fn per_row(&self, rows: &Posteriors) -> Vec<f64>;
}

/// A fitted mixture-likelihood method, such as [`Em`](crate::Em).
///
/// Its source prior is the holdout's training prior.
#[derive(Debug)]
pub struct FittedMixture {
    fit: FitId,
    holdout: Holdout,
    likelihoods: Box<dyn Likelihoods>,
    warnings: Vec<Warning>,
}

impl FittedMixture {
    pub(crate) fn new(
        settings: &dyn Debug,
        holdout: &Holdout,
        likelihoods: impl Likelihoods + 'static,
        warning: Option<Warning>,
    ) -> Self {
        let mut warnings = holdout.confusion(Prediction::Soft).warnings.clone();
        warnings.extend(warning);
        let (fit, holdout) = (holdout.fit_id(settings), holdout.clone());
        Self { fit, holdout, likelihoods: Box::new(likelihoods), warnings }
    }
}

impl Quantifier for FittedMixture {
    fn estimate(&self, target: &Posteriors) -> Result<Estimate> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.holdout.check_target(posteriors)?;
        Ok(posteriors.clone())
    }

    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.holdout.check_target(rows)?;
        Ok(Encoded::new(self.fit, Keep::Rows, rows.n_classes(), self.likelihoods.per_row(rows)))
    }

    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        let source_prior = self.holdout.training_prior();
        let solution = maximize(&mut LogLikelihood::new(summary.panels(self.fit)?), source_prior);
        let target_prior = Prior::from_counts(solution.point.iter().copied())?;
        Ok(Estimate::from_prior(source_prior.clone(), target_prior)?
            .with_warnings(solution.warning())
            .with_warnings(few_rows_warning(summary.n_rows(), source_prior.len()))
            .with_warnings(self.warnings.iter().cloned()))
    }
}

/// The mean log-likelihood of a batch.
struct LogLikelihood<'a> {
    panels: &'a [Panel],
    n_rows: f64,
    mixture: Panel,
    scaled: Panel,
}

impl<'a> LogLikelihood<'a> {
    fn new(panels: &'a [Panel]) -> Self {
        let n_rows = panels.iter().map(Panel::n_rows).sum::<usize>() as f64;
        Self { panels, n_rows, mixture: Panel::default(), scaled: Panel::default() }
    }

    /// Leaves `factor / Σ_k q(k) L(row, k)` in `self.mixture`.
    fn invert_mixture(&mut self, panel: &Panel, q: &[f64], factor: f64) {
        panel.combine(q, &mut self.mixture);
        let mixture = self.mixture.column_mut(0);
        vectorized(
            #[inline(always)]
            || mixture.iter_mut().for_each(|x| *x = factor / x.max(SMALLEST_LIKELIHOOD)),
        );
    }
}

impl Concave for LogLikelihood<'_> {
    fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64 {
        let mut value = 0.0;
        gradient.fill(0.0);
        for panel in self.panels {
            self.invert_mixture(panel, q, 1.0);
            panel.add_cross(&self.mixture, gradient);
            ln(self.mixture.column_mut(0));
            value -= sum(self.mixture.column(0));
        }
        gradient.iter_mut().for_each(|sum| *sum /= self.n_rows);
        value / self.n_rows
    }

    fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut [f64]) {
        for panel in self.panels {
            self.invert_mixture(panel, q, self.n_rows.sqrt().recip());
            panel.scale_rows(classes, self.mixture.column(0), &mut self.scaled);
            self.scaled.add_gram(out);
        }
    }
}
