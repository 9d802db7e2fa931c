//! Mixture likelihood: give each row a likelihood under each class, then maximise
//! `Σ_rows ln Σ_k q(k) L(row, k)` over the prior `q`.

use std::fmt::Debug;
use std::sync::OnceLock;

use ls_core::{Posteriors, Prior};

use super::few_rows_warning;
use crate::confusion::Prediction;
use crate::encoded::{Encoded, Keep, RowFeatures};
use crate::error::Result;
use crate::estimate::Estimate;
use crate::holdout::Holdout;
use crate::interval::{Covers, Interval, Readouts};
use crate::passes::{Pass, Remote};
use crate::quantifier::Quantifier;
use crate::solve::{Concave, MixtureSum, Solution, maximize};
use crate::summary::{FitId, Summary};
use crate::warning::Warning;

/// The interval's features are posteriors under the estimate, mixed with this much of a uniform
/// prior, so that a class that seems absent still has a feature.
const SMOOTHING: f64 = 0.1;

/// What is particular to one mixture-likelihood method.
pub(crate) trait Likelihoods: Debug + Send + Sync {
    /// The likelihood of each row under each class, row by row, up to a factor per row.
    fn per_row(&self, rows: &Posteriors) -> Vec<f64>;

    /// Holdout rows with likelihoods that they did not help to fit.
    fn out_of_sample(&self, holdout: &Holdout) -> (Holdout, Vec<f64>) {
        (holdout.clone(), self.per_row(holdout.posteriors()))
    }

    /// The prior that the weights are relative to.
    fn source_prior<'a>(&self, holdout: &'a Holdout) -> &'a Prior {
        holdout.label_prior()
    }

    /// The posteriors that the weights apply to.
    fn source_posteriors(&self, holdout: &Holdout, rows: &Posteriors) -> Result<Posteriors> {
        holdout.to_label_prior(rows)
    }

    /// The method's answer, given the mean log-likelihood of `n_rows` rows and its maximum.
    fn refine(
        &self,
        _log_likelihood: &mut dyn Concave,
        _n_rows: usize,
        maximum: Solution,
    ) -> Solution {
        maximum
    }

    fn covers(&self, _holdout: &Holdout) -> Covers {
        Covers::PopulationPrior
    }
}

/// A fitted mixture-likelihood method, such as [`Em`](crate::Em). Its summaries hold one number
/// per row and class.
#[derive(Debug)]
pub struct FittedMixture {
    fit: FitId,
    holdout: Holdout,
    likelihoods: Box<dyn Likelihoods>,
    out_of_sample: OnceLock<(Holdout, Vec<f64>)>,
    warnings: Vec<Warning>,
}

impl FittedMixture {
    pub(crate) fn new(
        fit: FitId,
        holdout: &Holdout,
        likelihoods: impl Likelihoods + 'static,
        warning: Option<Warning>,
    ) -> Self {
        let mut warnings = holdout.confusion(Prediction::Soft).warnings.clone();
        warnings.extend(warning);
        Self {
            fit,
            holdout: holdout.clone(),
            likelihoods: Box::new(likelihoods),
            out_of_sample: OnceLock::new(),
            warnings,
        }
    }

    fn log_likelihood<'a>(&self, summary: &'a Summary) -> Result<MixtureSum<'a>> {
        Ok(MixtureSum::log_likelihood(
            summary.panels(self.fit, self.holdout.n_classes())?,
            summary.n_rows(),
        ))
    }

    fn solve_with(
        &self,
        log_likelihood: &mut dyn Concave,
        n_rows: usize,
        start: &[f64],
    ) -> Result<Estimate> {
        let source_prior = self.likelihoods.source_prior(&self.holdout);
        let maximum = maximize(log_likelihood, start);
        let solution = self.likelihoods.refine(log_likelihood, n_rows, maximum);
        let target_prior = Prior::from_counts(solution.point.iter().copied())?;
        Ok(Estimate::from_prior(source_prior.clone(), target_prior)?
            .with_warnings(solution.warning())
            .with_warnings(few_rows_warning(n_rows, source_prior.len()))
            .with_warnings(self.warnings.iter().cloned()))
    }

    fn interval_with(
        &self,
        log_likelihood: &mut dyn Concave,
        n_rows: usize,
        estimate: &Estimate,
        level: f64,
    ) -> Result<Interval> {
        let prior = self.holdout.checked_prior(estimate)?;
        let smoothed: Vec<f64> =
            prior.iter().map(|share| share + SMOOTHING / prior.len() as f64).collect();
        let mut mean = vec![0.0; prior.len()];
        log_likelihood.evaluate(&smoothed, &mut mean);
        for (gradient, share) in mean.iter_mut().zip(&smoothed) {
            *gradient *= share;
        }

        // Computed outside the lock: it uses threads, which may themselves come to wait for this lock.
        if self.out_of_sample.get().is_none() {
            let _ = self.out_of_sample.set(self.likelihoods.out_of_sample(&self.holdout));
        }
        let (holdout, likelihoods) = self.out_of_sample.wait();
        let readouts = Readouts::new(holdout, &bayes_rule(likelihoods.clone(), &smoothed));
        readouts.interval(&mean, n_rows, prior, level, self.likelihoods.covers(&self.holdout))
    }
}

/// Turns likelihoods, given row by row, into posteriors under a prior with no share of 0.
pub(crate) fn bayes_rule(mut rows: Vec<f64>, prior: &[f64]) -> Vec<f64> {
    for row in rows.chunks_exact_mut(prior.len()) {
        let evidence = ls_kernels::dot(row, prior);
        for (value, share) in row.iter_mut().zip(prior) {
            *value *= share / evidence;
        }
    }
    rows
}

impl Quantifier for FittedMixture {
    fn estimate(&self, target: &Posteriors) -> Result<Estimate> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.holdout.check_target(posteriors)?;
        self.likelihoods.source_posteriors(&self.holdout, posteriors)
    }

    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.holdout.check_target(rows)?;
        Ok(Encoded::new(
            self.fit,
            Keep::Rows,
            rows.n_rows(),
            RowFeatures::values(self.likelihoods.per_row(rows)),
        ))
    }

    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        self.solve_with(
            &mut self.log_likelihood(summary)?,
            summary.n_rows(),
            self.holdout.label_prior(),
        )
    }

    fn solve_in_passes(
        &self,
        pass: &mut Pass<'_>,
        level: Option<f64>,
    ) -> Result<(Estimate, Option<Interval>)> {
        let (mut remote, start) = Remote::new(pass, self.fit, self.holdout.n_classes())?;
        let n_rows = remote.n_rows;
        let result = self.solve_with(&mut remote, n_rows, &start).and_then(|estimate| {
            let interval = level
                .map(|level| self.interval_with(&mut remote, n_rows, &estimate, level))
                .transpose()?;
            Ok((estimate, interval))
        });
        remote.failure.map_or(result, Err)
    }

    fn interval(&self, summary: &Summary, estimate: &Estimate, level: f64) -> Result<Interval> {
        self.interval_with(&mut self.log_likelihood(summary)?, summary.n_rows(), estimate, level)
    }
}
