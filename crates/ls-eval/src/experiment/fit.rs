//! One method, fitted on the source rows of a split, and what is recorded of its estimates.

use std::collections::BTreeMap;

use ls_core::ndarray::Axis;
use ls_core::{Posteriors, Prior};
use ls_quantify::{Estimate, FittedOnFeatures, Interval, Quantifier, Requirements};

use super::model::{Model, Models, timed};
use super::outside::OutsideQuantifier;
use super::selection::select;
use super::settings::{Candidates, Estimator};
use crate::error::{Error, Result};
use crate::metric::Metric;
use crate::metrics;
use crate::results::cell::{BatchResult, Outcome};

/// The level of the intervals that are scored.
const LEVEL: f64 = 0.95;

/// An interval can cost more than its estimate. Unless all are asked for, about this many batches of
/// a split get one.
const SCORED_INTERVALS: usize = 20;

pub(super) struct Fit {
    /// The position of the classifier that it selected. The estimates of a method that takes no scores correct the first.
    pub(super) model: usize,
    setting: String,
    pub(super) fitted: Fitted,
    /// With those of training any classifier that it needs.
    seconds: f64,
}

pub(super) enum Fitted {
    OnScores(Box<dyn Quantifier>, Requirements),
    OnFeatures(FittedOnFeatures),
    Outside(OutsideQuantifier),
}

/// A method's answer for one batch.
pub(super) struct Answer {
    pub(super) estimate: Estimate,
    pub(super) interval: Option<Interval>,
    pub(super) seconds: f64,
}

/// What is known of a batch.
pub(super) struct Truth<'a> {
    pub(super) name: Option<&'a String>,
    pub(super) rows: usize,
    pub(super) prior: &'a Prior,
    /// What an interval should cover.
    pub(super) population_prior: &'a Prior,
}

impl Fit {
    pub(super) fn takes_turns(&self) -> bool {
        match &self.fitted {
            Fitted::OnScores(_, requirements) => requirements.needs_turns(),
            Fitted::OnFeatures(_) => false,
            Fitted::Outside(_) => true,
        }
    }
}

impl Models<'_> {
    pub(super) fn fit(&self, candidates: &Candidates) -> Result<Fit> {
        let (fitted, seconds) = match &candidates.estimator {
            Estimator::OnScores(settings) => {
                let (model, setting, method) = select(self, settings)?;
                let Model { holdout, trained, .. } = &self.list[model];
                let (quantifier, own) = timed(|| Ok(method.fit(holdout)?))?;
                let requirements = method.requirements();
                let training = trained
                    .as_ref()
                    .map_or(0.0, |trained| trained.seconds(requirements.needs_holdout_scores()));
                let fitted = Fitted::OnScores(quantifier, requirements);
                return Ok(Fit {
                    model,
                    setting: setting.to_owned(),
                    fitted,
                    seconds: training + own,
                });
            }
            Estimator::OnFeatures(method) => {
                let source = self.features.as_ref().ok_or(Error::NeedsFeatures)?;
                timed(|| Ok(Fitted::OnFeatures(source.rows.fit_on_features(&**method)?)))?
            }
            Estimator::Outside(method) => {
                let split = &self.split;
                timed(|| {
                    method
                        .fit(split.dataset(), split.source_rows(), split.classes())
                        .map(Fitted::Outside)
                })?
            }
        };
        Ok(Fit { model: 0, setting: candidates.name.clone(), fitted, seconds })
    }

    /// The level of the interval of the batch at `index` among so many, if it gets one.
    pub(super) fn level(&self, index: usize, n_batches: usize) -> Option<f64> {
        let is_scored = self.experiment.intervals
            || self.split.source_periods.is_some()
            || index.is_multiple_of(n_batches.div_ceil(SCORED_INTERVALS));
        is_scored.then_some(LEVEL)
    }

    /// The errors of keeping the source prior, and of PCC on these scores of a model.
    pub(super) fn baselines(
        &self,
        model: &Model,
        truth: &Truth<'_>,
        scores: &Posteriors,
    ) -> Result<[f64; 2]> {
        let source_prior = model.holdout.label_prior();
        let error = |prior: Prior| {
            let estimate = Estimate::from_prior(source_prior.clone(), prior)?;
            self.experiment.metric.against(truth.prior, truth.rows, &estimate)
        };
        let mean = Prior::from_counts(scores.view().sum_axis(Axis(0)))?;
        Ok([error(source_prior.clone())?, error(mean)?])
    }

    /// The row of results, as yet with no classifier's scores.
    pub(super) fn score(
        &self,
        fit: &Fit,
        truth: &Truth<'_>,
        baselines: [f64; 2],
        answer: &Answer,
    ) -> Result<BatchResult> {
        let Answer { estimate, interval, .. } = answer;
        let interval = interval
            .as_ref()
            .map(|interval| metrics::coverage_and_width(truth.population_prior, interval));
        let errors =
            Metric::ALL.iter().map(|metric| metric.against(truth.prior, truth.rows, estimate));
        Ok(BatchResult {
            period: truth.name.cloned(),
            rows: truth.rows,
            baselines,
            shift: metrics::absolute_error(
                truth.prior,
                self.list[fit.model].holdout.label_prior(),
            )?,
            errors: errors.collect::<Result<_>>()?,
            interval: interval.transpose()?.map(Into::into),
            adaptation: [None; 5],
            true_prior: truth.prior.to_vec(),
            estimated_prior: estimate.target_prior().to_vec(),
        })
    }

    /// `shared_seconds` are those of the work that was done once for all batches.
    pub(super) fn outcome(&self, fit: &Fit, shared_seconds: f64, scored: Vec<Scored>) -> Outcome {
        let mut counts = BTreeMap::new();
        for kind in scored.iter().flat_map(|scored| &scored.warnings) {
            *counts.entry((*kind).to_owned()).or_insert(0) += 1;
        }
        let batch_seconds: f64 = scored.iter().map(|scored| scored.seconds).sum();
        Outcome {
            classifier: self.list[fit.model].name.clone(),
            setting: fit.setting.clone(),
            classes: self.split.classes.labels().to_vec(),
            split_warnings: self.warnings.clone(),
            warned_batches: counts.into_iter().collect(),
            fit_seconds: fit.seconds,
            estimate_seconds: (shared_seconds + batch_seconds) / scored.len() as f64,
            batches: scored.into_iter().map(|scored| scored.result).collect(),
        }
    }
}

pub(super) struct Scored {
    result: BatchResult,
    seconds: f64,
    /// The kinds of its warnings.
    warnings: Vec<&'static str>,
}

impl Scored {
    pub(super) fn new(result: BatchResult, answer: &Answer) -> Self {
        let warnings =
            answer.estimate.warnings().iter().map(|warning| warning.kind().name()).collect();
        Self { result, seconds: answer.seconds, warnings }
    }
}
