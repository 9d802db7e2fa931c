//! The classifiers of one split, and their scores where no method is involved.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use ls_adapt::{
    Dataset, Features, Frame, LabelShiftedClassifier, Learner, Preprocessing, Repairs, Units,
    Validation,
};
use ls_core::ndarray::Axis;
use ls_core::{Posteriors, Prior, Weights};
use ls_quantify::{Estimate, Holdout, Method};

use super::data::{Data, Rows};
use super::settings::{Experiment, NamedLearner};
use super::split::{Part, Split};
use crate::batches::Batch;
use crate::error::Result;
use crate::results::cell::Scores;

/// One classifier's outputs.
pub(super) struct Model {
    pub(super) name: String,
    pub(super) holdout: Holdout,
    pub(super) pool: Posteriors,
    /// The pool as the folds' classifiers score it, if they gave the holdout.
    pool_by_folds: Option<Posteriors>,
    pub(super) baselines: Vec<Baseline>,
    retraining: Option<Retraining>,
}

/// What one batch gives with no method.
pub(super) struct Baseline {
    /// Unadapted, rescaled with the true weights, and retrained with them.
    pub(super) scores: [Option<Scores>; 3],
    /// The errors of keeping the source prior, and of PCC.
    pub(super) errors: [f64; 2],
}

struct Retraining {
    learner: Arc<dyn Learner>,
    source: Arc<Dataset>,
    pool: Arc<Features<'static>>,
}

/// The models of the data set at `position`, of which there is at least one, and the warnings of training.
pub(super) fn models(
    experiment: &Experiment,
    position: usize,
    split: &Split,
) -> Result<(Vec<Model>, Vec<String>)> {
    let data = &experiment.data[position];
    let mut trainer = Trainer { experiment, data, split, models: Vec::new(), warnings: Vec::new() };
    match &data.rows {
        Rows::Features(frame) => trainer.train(frame, position)?,
        Rows::Posteriors(posteriors) => trainer.divide(posteriors)?,
    }
    Ok((trainer.models, trainer.warnings))
}

/// The source rows and the pool for a learner that keeps its own copy of the data, as Python's do.
/// The two features are the position of the data set, and the row's number in it.
fn row_numbers(
    data: usize,
    units: Option<&Units>,
    split: &Split,
) -> Result<(Arc<Dataset>, Arc<Features<'static>>)> {
    let numbered = |part: &Part| {
        Features::from_rows(&Vec::from_iter(part.rows.iter().map(|&row| [data as f64, row as f64])))
    };
    let mut source =
        Dataset::from_indices(numbered(&split.source)?, &split.classes, &split.source.labels)?;
    if let Some(units) = units {
        source = source.clusters(&split.source.select(units.numbers()))?;
    }
    Ok((Arc::new(source), Arc::new(numbered(&split.pool)?)))
}

struct Trainer<'a> {
    experiment: &'a Experiment,
    data: &'a Data,
    split: &'a Split,
    models: Vec<Model>,
    warnings: Vec<String>,
}

impl Trainer<'_> {
    fn divide(&mut self, posteriors: &Posteriors) -> Result<()> {
        let Split { classes, source, pool, .. } = self.split;
        let mut holdout =
            Holdout::from_indices(posteriors.select(&source.rows)?, classes, &source.labels)?;
        let clusters = self.data.clusters.as_ref().map(|clusters| source.select(clusters));
        holdout = holdout.sampled(None, clusters.as_deref())?;
        if self.experiment.source_shift.is_some() {
            // Subsampling the holdout does not change what the model was trained on.
            holdout = holdout
                .with_train_prior(Prior::from_labels(&self.data.labels, classes.n_classes())?)?;
        }
        self.add_model(String::new(), holdout, (posteriors.select(&pool.rows)?, None), None)
    }

    /// Trains each learner. It is an error only if all of them fail.
    fn train(&mut self, frame: &Frame, position: usize) -> Result<()> {
        // The rows by number, in their own units, and standardised, as far as any learner needs them.
        let mut prepared = BTreeMap::new();
        let mut failure = None;
        for NamedLearner { name, learner, is_outside } in self.experiment.learners() {
            self.experiment.go_on()?;
            let standardize =
                self.experiment.standardize && !learner.needs_raw_features() && !is_outside;
            let (source, pool) = match prepared.entry((is_outside, standardize)) {
                Entry::Occupied(rows) => rows.into_mut(),
                Entry::Vacant(slot) if is_outside => {
                    slot.insert(row_numbers(position, self.data.units(), self.split)?)
                }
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
        let Split { classes, source, pool, .. } = self.split;
        let source_frame = frame.select(&source.rows)?;
        let preprocessor = Preprocessing::new().standardize(standardize).fit(&source_frame)?;
        self.warnings.extend(preprocessor.warnings().iter().map(ToString::to_string));
        let mut repairs = Repairs::default();
        let x = preprocessor.transform(&source_frame, &mut repairs)?;
        let pool = preprocessor.transform(&frame.select(&pool.rows)?, &mut repairs)?;
        let mut rows = Dataset::from_indices(x, classes, &source.labels)?;
        if let Some(clusters) = &self.data.clusters {
            rows = rows.clusters(&source.select(clusters))?;
        }
        Ok((Arc::new(rows), Arc::new(pool)))
    }

    fn train_one(&mut self, name: &str, parts: Retraining, is_standardized: bool) -> Result<()> {
        let validation = Validation::folds(self.experiment.folds)
            .seed(self.split.seed)
            .standardized(is_standardized);
        let validated = validation.run(&parts.learner, &parts.source)?;
        self.warnings.extend(validated.warnings().iter().map(ToString::to_string));
        let pool = validated.classifier().predict_proba(&parts.pool)?;
        let by_folds = validated.folds().scorer().score(&parts.pool)?;
        let retraining = self.experiment.retrain.then_some(parts);
        self.add_model(
            name.to_owned(),
            validated.holdout().clone(),
            (pool, Some(by_folds)),
            retraining,
        )
    }

    fn add_model(
        &mut self,
        name: String,
        mut holdout: Holdout,
        (pool, pool_by_folds): (Posteriors, Option<Posteriors>),
        retraining: Option<Retraining>,
    ) -> Result<()> {
        if let Some(periods) = &self.data.history {
            holdout = holdout.holdout_by(&self.split.source.select(periods))?;
        }
        let mut model =
            Model { name, holdout, pool, pool_by_folds, retraining, baselines: Vec::new() };
        model.baselines =
            self.experiment.each_batch(0..self.split.batches.len(), false, |index| {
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
                Ok(Baseline { scores: [Some(unadapted), Some(rescaled), retrained], errors })
            })?;
        self.models.push(model);
        Ok(())
    }
}

impl Model {
    /// The pool's scores that a method estimates from.
    pub(super) fn pool_for(&self, method: &dyn Method) -> &Posteriors {
        self.pool_by_folds
            .as_ref()
            .filter(|_| method.requirements().needs_holdout_scores())
            .unwrap_or(&self.pool)
    }

    /// `weights` are relative to the label frequency of the source rows.
    pub(super) fn retrain(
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

pub(super) fn rescale(
    mut posteriors: Posteriors,
    weights: &Weights,
    labels: &[usize],
) -> Result<Scores> {
    posteriors.reweight_in_place(&floored(weights)?)?;
    Scores::of(labels, &posteriors)
}

fn floored(weights: &Weights) -> Result<Weights> {
    Ok(Weights::new(
        weights.iter().map(|weight| weight.max(LabelShiftedClassifier::DEFAULT_WEIGHT_EPSILON)),
    )?)
}
