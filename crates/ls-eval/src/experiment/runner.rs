//! The cells of one split, which share its classifiers.

use std::collections::BTreeMap;
use std::time::Instant;

use ls_core::Posteriors;
use ls_quantify::{CalibratedBy, Estimate, Interval, Method, Warning};

use super::model::{Model, models, rescale};
use super::outside::OutsideMethod;
use super::selection::validation_error;
use super::settings::{Candidates, Experiment};
use super::split::Split;
use crate::batches::Batch;
use crate::error::Result;
use crate::metric::Metric;
use crate::metrics;
use crate::results::cell::{BatchResult, Outcome};

/// The level of the intervals that are scored.
const LEVEL: f64 = 0.95;

/// An interval can cost more than its estimate. Unless all are asked for, about this many batches of
/// a resampled split get one.
const SCORED_INTERVALS: usize = 20;

pub(super) struct Runner<'a> {
    experiment: &'a Experiment,
    split: Split,
    /// Never empty.
    models: Vec<Model>,
    warnings: Vec<String>,
}

/// A method's answer for one batch.
struct Answer {
    estimate: Estimate,
    interval: Option<Interval>,
    seconds: f64,
}

impl<'a> Runner<'a> {
    pub(super) fn new(experiment: &'a Experiment, data: usize, index: usize) -> Result<Self> {
        let split = Split::new(experiment, &experiment.data[data], index)?;
        let (models, training) = models(experiment, data, &split)?;
        let warnings =
            split.warnings.iter().cloned().chain(split.reuse_warning()).chain(training).collect();
        Ok(Self { experiment, split, models, warnings })
    }

    pub(super) fn run(&self, candidates: &Candidates) -> Result<Outcome> {
        if let Some(method) = &candidates.outside {
            return self.run_outside(&candidates.name, &**method);
        }
        let (model, setting, method) = self.select(candidates)?;
        let start = Instant::now();
        let quantifier = method.fit(&model.holdout)?;
        let fit_seconds = start.elapsed().as_secs_f64();
        let encoded = quantifier.encode(model.pool_for(method))?;
        let encode_seconds = start.elapsed().as_secs_f64() - fit_seconds;

        let answer = |index: usize, batch: &Batch| {
            let start = Instant::now();
            let summary = encoded.summarize(batch.rows())?;
            let estimate = quantifier.solve(&summary)?;
            let seconds = start.elapsed().as_secs_f64();
            let interval = match self
                .has_interval(index)
                .then(|| quantifier.interval(&summary, &estimate, LEVEL))
            {
                None | Some(Err(ls_quantify::Error::NoInterval)) => None,
                Some(interval) => Some(interval?),
            };
            Ok(Answer { estimate, interval, seconds })
        };
        let usual = quantifier.source_posteriors(&model.pool)?;
        let source = |batch: &Batch, estimate: &Estimate| {
            let other = estimate.calibrated_by().filter(|&by| by != CalibratedBy::Likelihood);
            Ok(match other.and_then(|by| quantifier.recalibration_by(Some(by))) {
                Some(recalibration) => recalibration.apply(&model.pool.select(batch.rows())?)?,
                None => usual.select(batch.rows())?,
            })
        };
        let scored = self.score_all(model, source, method.requirements().needs_turns(), answer)?;
        Ok(self.outcome(model, setting, [fit_seconds, encode_seconds], scored))
    }

    fn run_outside(&self, name: &str, method: &dyn OutsideMethod) -> Result<Outcome> {
        let model = &self.models[0];
        let start = Instant::now();
        let quantifier =
            method.fit(self.split.dataset(), self.split.source_rows(), self.split.classes())?;
        let fit_seconds = start.elapsed().as_secs_f64();
        let answer = |_, batch: &Batch| {
            let start = Instant::now();
            let prior = quantifier(self.split.rows_of(batch))?;
            let estimate = Estimate::from_prior(model.holdout.train_prior().clone(), prior)?;
            Ok(Answer { estimate, interval: None, seconds: start.elapsed().as_secs_f64() })
        };
        let source = |batch: &Batch, _: &Estimate| Ok(model.pool.select(batch.rows())?);
        let scored = self.score_all(model, source, true, answer)?;
        Ok(self.outcome(model, name, [fit_seconds, 0.0], scored))
    }

    fn has_interval(&self, index: usize) -> bool {
        self.experiment.intervals
            || self.split.source_periods.is_some()
            || index.is_multiple_of(self.split.batches.len().div_ceil(SCORED_INTERVALS))
    }

    /// `source` gives a batch's posteriors that an estimate's weights apply to.
    fn score_all(
        &self,
        model: &Model,
        source: impl Fn(&Batch, &Estimate) -> Result<Posteriors> + Sync,
        takes_turns: bool,
        answer: impl Fn(usize, &Batch) -> Result<Answer> + Sync,
    ) -> Result<Vec<Scored>> {
        let score = |index| {
            let batch = self.split.batches.make(index);
            let answer = answer(index, &batch)?;
            self.score(model, source(&batch, &answer.estimate)?, index, &batch, answer)
        };
        // The first batch goes alone, since it may fill caches that the others then share.
        let mut scored = vec![score(0)?];
        scored.extend(self.experiment.each_batch(
            1..self.split.batches.len(),
            takes_turns,
            score,
        )?);
        Ok(scored)
    }

    fn outcome(
        &self,
        model: &Model,
        setting: &str,
        [fit_seconds, encode_seconds]: [f64; 2],
        scored: Vec<Scored>,
    ) -> Outcome {
        let mut counts = BTreeMap::new();
        for warning in scored.iter().flat_map(|scored| &scored.warnings) {
            *counts.entry(warning.kind().name()).or_insert(0) += 1;
        }
        let batch_seconds: f64 = scored.iter().map(|scored| scored.seconds).sum();
        Outcome {
            classifier: model.name.clone(),
            setting: setting.to_owned(),
            classes: self.split.classes.labels().to_vec(),
            split_warnings: self.warnings.clone(),
            warned_batches: counts
                .into_iter()
                .map(|(kind, count)| (kind.to_owned(), count))
                .collect(),
            fit_seconds,
            estimate_seconds: (encode_seconds + batch_seconds) / scored.len() as f64,
            batches: scored.into_iter().map(|scored| scored.result).collect(),
        }
    }

    /// The candidate with the least validation error. It is an error only if all of them fail.
    fn select<'b>(
        &'b self,
        candidates: &'b Candidates,
    ) -> Result<(&'b Model, &'b str, &'b dyn Method)> {
        let pairs = |model| {
            candidates.settings.iter().map(move |(name, method)| (model, name.as_str(), &**method))
        };
        let all: Vec<(&Model, &str, &dyn Method)> = self.models.iter().flat_map(pairs).collect();
        if let [only] = all[..] {
            return Ok(only);
        }
        let errors = all.iter().map(|(model, _, method)| {
            validation_error(self.experiment, *method, &model.holdout, &self.split)
        });
        let rank = |error: &Result<f64>| *error.as_ref().unwrap_or(&f64::INFINITY);
        let best = errors.zip(&all).min_by(|a, b| rank(&a.0).total_cmp(&rank(&b.0)));
        let (error, best) = best.expect("there is a model and a setting");
        error.map(|_| *best)
    }

    fn score(
        &self,
        model: &Model,
        source: Posteriors,
        index: usize,
        batch: &Batch,
        Answer { estimate, interval, seconds }: Answer,
    ) -> Result<Scored> {
        let interval = interval
            .map(|interval| metrics::coverage_and_width(batch.population_prior(), &interval));
        let labels = self.split.pool.labels_of(batch.rows());
        let [unadapted, true_rescaled, true_retrained] = model.baselines[index].scores;
        let rescaled = rescale(source, estimate.weights(), &labels)?;
        let retrained = model.retrain(
            batch,
            &estimate.weights().rebase(estimate.source_prior(), model.holdout.label_prior())?,
            &labels,
        )?;
        let result = BatchResult {
            period: self.split.batch_names.get(index).cloned(),
            rows: batch.rows().len(),
            baselines: model.baselines[index].errors,
            shift: metrics::absolute_error(batch.prior(), model.holdout.label_prior())?,
            errors: Metric::ALL
                .iter()
                .map(|metric| metric.of(batch, &estimate))
                .collect::<Result<_>>()?,
            interval: interval.transpose()?.map(Into::into),
            adaptation: [unadapted, Some(rescaled), retrained, true_rescaled, true_retrained],
            true_prior: batch.prior().to_vec(),
            estimated_prior: estimate.target_prior().to_vec(),
        };
        Ok(Scored { result, seconds, warnings: estimate.warnings().to_vec() })
    }
}

struct Scored {
    result: BatchResult,
    seconds: f64,
    warnings: Vec<Warning>,
}
