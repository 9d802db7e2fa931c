//! The cells of one split, which share its classifiers.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;
use std::time::Instant;

use ls_adapt::{
    Dataset, Features, Frame, LabelShiftedClassifier, Learner, Preprocessing, Repairs, Validation,
};
use ls_core::ndarray::Axis;
use ls_core::{Posteriors, Prior, Weights};
use ls_kernels::try_map_indices;
use ls_quantify::{Encoded, Estimate, Holdout, Method, Quantifier, Warning};

use super::data::{Data, Rows};
use super::selection::validation_error;
use super::settings::{Candidates, Experiment};
use super::split::Split;
use crate::batches::Batch;
use crate::error::{Error, Result};
use crate::metric::Metric;
use crate::metrics;
use crate::results::cell::{BatchResult, Outcome, Scores};

/// The level of the intervals that are scored.
const LEVEL: f64 = 0.95;

/// An interval can cost more than its estimate. Unless all are asked for, about this many batches of
/// a resampled split get one.
const SCORED_INTERVALS: usize = 20;

pub(super) struct Runner<'a> {
    experiment: &'a Experiment,
    split: Split,
    /// The period of each source row, if the holdout is to have them.
    history: Option<Vec<usize>>,
    /// Never empty.
    models: Vec<Model>,
    warnings: Vec<String>,
}

/// One classifier's outputs, and its scores where no method is involved.
struct Model {
    name: String,
    holdout: Holdout,
    pool: Posteriors,
    retraining: Option<Retraining>,
    baselines: Vec<Baseline>,
}

/// What one batch gives with no method.
struct Baseline {
    /// Unadapted, rescaled with the true weights, and retrained with them.
    scores: [Option<Scores>; 3],
    /// The errors of keeping the source prior, and of PCC.
    errors: [f64; 2],
}

struct Retraining {
    learner: Arc<dyn Learner>,
    source: Arc<Dataset>,
    pool: Arc<Features<'static>>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(experiment: &'a Experiment, data: &Data, index: usize) -> Result<Self> {
        let split = Split::new(experiment, data, index)?;
        let mut runner = Self {
            experiment,
            warnings: split.warnings.iter().cloned().chain(split.reuse_warning()).collect(),
            history: data
                .history
                .as_ref()
                .map(|periods| split.source.rows.iter().map(|&row| periods[row]).collect()),
            split,
            models: Vec::new(),
        };
        match &data.rows {
            Rows::Features(frame) => runner.train(frame)?,
            Rows::Posteriors(posteriors) => {
                let Split { classes, source, pool, .. } = &runner.split;
                let mut holdout = Holdout::from_indices(
                    posteriors.select(&source.rows)?,
                    classes,
                    &source.labels,
                )?;
                if experiment.source_shift.is_some() {
                    // Subsampling the holdout does not change what the model was trained on.
                    holdout = holdout
                        .with_train_prior(Prior::from_labels(&data.labels, classes.n_classes())?)?;
                }
                runner.add_model(String::new(), holdout, posteriors.select(&pool.rows)?, None)?;
            }
        }
        Ok(runner)
    }

    /// Trains each learner. It is an error only if all of them fail.
    fn train(&mut self, frame: &Frame) -> Result<()> {
        // The rows in their own units, and standardised, as far as any learner needs them.
        let mut prepared = BTreeMap::new();
        let mut failure = None;
        for (name, learner) in self.experiment.learners() {
            let standardize = self.experiment.standardize && !learner.needs_raw_features();
            let (source, pool) = match prepared.entry(standardize) {
                Entry::Occupied(rows) => rows.into_mut(),
                Entry::Vacant(slot) => slot.insert(self.preprocess(frame, standardize)?),
            };
            let retraining =
                Retraining { learner, source: Arc::clone(source), pool: Arc::clone(pool) };
            if let Err(error) = self.train_one(&name, retraining, standardize) {
                self.warnings.push(format!("{name} failed, and could not be selected: {error}"));
                failure = Some(error);
            }
        }
        failure.filter(|_| self.models.is_empty()).map_or(Ok(()), Err)
    }

    /// The source rows and the pool, in the units that the source rows give.
    fn preprocess(
        &mut self,
        frame: &Frame,
        standardize: bool,
    ) -> Result<(Arc<Dataset>, Arc<Features<'static>>)> {
        let Split { classes, source, pool, .. } = &self.split;
        let source_frame = frame.select(&source.rows)?;
        let preprocessor = Preprocessing::new().standardize(standardize).fit(&source_frame)?;
        self.warnings.extend(preprocessor.warnings().iter().map(ToString::to_string));
        let mut repairs = Repairs::default();
        let x = preprocessor.transform(&source_frame, &mut repairs)?;
        let pool = preprocessor.transform(&frame.select(&pool.rows)?, &mut repairs)?;
        Ok((Arc::new(Dataset::from_indices(x, classes, &source.labels)?), Arc::new(pool)))
    }

    fn train_one(&mut self, name: &str, parts: Retraining, is_standardized: bool) -> Result<()> {
        let validation = Validation::folds(self.experiment.folds)
            .seed(self.split.seed)
            .standardized(is_standardized);
        let validated = validation.run(&parts.learner, &parts.source)?;
        self.warnings.extend(validated.warnings().iter().map(ToString::to_string));
        let pool = validated.classifier().predict_proba(&parts.pool)?;
        let retraining = self.experiment.retrain.then_some(parts);
        self.add_model(name.to_owned(), validated.holdout().clone(), pool, retraining)
    }

    fn add_model(
        &mut self,
        name: String,
        mut holdout: Holdout,
        pool: Posteriors,
        retraining: Option<Retraining>,
    ) -> Result<()> {
        if let Some(periods) = &self.history {
            holdout = holdout.holdout_by(periods)?;
        }
        let mut model = Model { name, holdout, pool, retraining, baselines: Vec::new() };
        model.baselines = try_map_indices(self.split.batches.len(), |index| {
            let batch = self.split.batches.make(index);
            let labels = self.split.pool.labels_of(batch.rows());
            let posteriors = model.pool.select(batch.rows())?;
            let weights = Weights::from_priors(model.holdout.train_prior(), batch.prior())?;
            let retraining_weights =
                Weights::from_priors(model.holdout.label_prior(), batch.prior())?;
            let unadapted = Scores::of(&labels, &posteriors)?;
            let source_prior = model.holdout.label_prior();
            let error = |prior: Prior| {
                self.experiment
                    .metric
                    .of(&batch, &Estimate::from_prior(source_prior.clone(), prior)?)
            };
            let mean = Prior::from_counts(posteriors.view().sum_axis(Axis(0)))?;
            let errors = [error(source_prior.clone())?, error(mean)?];
            let rescaled = rescale(posteriors, &weights, &labels)?;
            let retrained = model.retrain(&batch, &retraining_weights, &labels)?;
            Ok::<_, Error>(Baseline {
                scores: [Some(unadapted), Some(rescaled), retrained],
                errors,
            })
        })?;
        self.models.push(model);
        Ok(())
    }

    pub(super) fn run(&self, candidates: &Candidates) -> Result<Outcome> {
        let (model, setting, method) = self.select(candidates)?;
        let start = Instant::now();
        let quantifier = method.fit(&model.holdout)?;
        let fit_seconds = start.elapsed().as_secs_f64();
        let encoded = quantifier.encode(&model.pool)?;
        let encode_seconds = start.elapsed().as_secs_f64() - fit_seconds;

        let source_posteriors = quantifier.source_posteriors(&model.pool)?;
        let score = |index| self.score(model, &*quantifier, &encoded, &source_posteriors, index);
        // The first batch goes alone, since it may fill caches that the others then share.
        let mut scored = vec![score(0)?];
        scored.extend(try_map_indices(self.split.batches.len() - 1, |index| score(index + 1))?);

        let mut counts = BTreeMap::new();
        for warning in scored.iter().flat_map(|scored| &scored.warnings) {
            *counts.entry(warning.kind().name()).or_insert(0) += 1;
        }
        Ok(Outcome {
            classifier: model.name.clone(),
            setting: setting.to_owned(),
            classes: self.split.classes.labels().to_vec(),
            split_warnings: self.warnings.clone(),
            warned_batches: counts
                .into_iter()
                .map(|(kind, count)| (kind.to_owned(), count))
                .collect(),
            fit_seconds,
            estimate_seconds: (encode_seconds
                + scored.iter().map(|scored| scored.seconds).sum::<f64>())
                / scored.len() as f64,
            batches: scored.into_iter().map(|scored| scored.result).collect(),
        })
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
        quantifier: &dyn Quantifier,
        encoded: &Encoded,
        source: &Posteriors,
        index: usize,
    ) -> Result<Scored> {
        let batch = self.split.batches.make(index);
        let start = Instant::now();
        let summary = encoded.summarize(batch.rows())?;
        let estimate = quantifier.solve(&summary)?;
        let seconds = start.elapsed().as_secs_f64();

        let has_interval = self.experiment.intervals
            || self.split.source_periods.is_some()
            || index.is_multiple_of(self.split.batches.len().div_ceil(SCORED_INTERVALS));
        let interval = match has_interval.then(|| quantifier.interval(&summary, &estimate, LEVEL)) {
            None | Some(Err(ls_quantify::Error::NoInterval)) => None,
            Some(interval) => {
                Some(metrics::coverage_and_width(batch.population_prior(), &interval?)?.into())
            }
        };
        let labels = self.split.pool.labels_of(batch.rows());
        let [unadapted, true_rescaled, true_retrained] = model.baselines[index].scores;
        let rescaled = rescale(source.select(batch.rows())?, estimate.weights(), &labels)?;
        let retrained = model.retrain(
            &batch,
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
                .map(|metric| metric.of(&batch, &estimate))
                .collect::<Result<_>>()?,
            interval,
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

impl Model {
    /// `weights` are relative to the label frequency of the source rows.
    fn retrain(
        &self,
        batch: &Batch,
        weights: &Weights,
        labels: &[usize],
    ) -> Result<Option<Scores>> {
        let Some(Retraining { learner, source, pool }) = &self.retraining else { return Ok(None) };
        let posteriors =
            learner.fit(source, &floored(weights)?)?.predict_proba(&pool.select(batch.rows())?)?;
        Scores::of(labels, &posteriors).map(Some)
    }
}

fn rescale(mut posteriors: Posteriors, weights: &Weights, labels: &[usize]) -> Result<Scores> {
    posteriors.reweight_in_place(&floored(weights)?)?;
    Scores::of(labels, &posteriors)
}

fn floored(weights: &Weights) -> Result<Weights> {
    Ok(Weights::new(
        weights.iter().map(|weight| weight.max(LabelShiftedClassifier::DEFAULT_WEIGHT_EPSILON)),
    )?)
}
