//! The classifiers of one split, each with its holdout.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;
use std::time::Instant;

use ls_adapt::{Features, Frame, Learner, Validated, Validation};
use ls_core::{Posteriors, Prior};
use ls_quantify::{Holdout, Requirements};

use super::data::{Data, Rows};
use super::settings::{Estimator, Experiment, NamedLearner};
use super::source::Source;
use super::split::Split;
use crate::error::Result;

pub(super) struct Model {
    pub(super) name: String,
    pub(super) holdout: Holdout,
    /// `None` for ready-made posteriors.
    pub(super) trained: Option<Trained>,
}

pub(super) struct Trained {
    pub(super) learner: Arc<dyn Learner>,
    pub(super) source: Arc<Source>,
    validated: Validated,
    seconds: f64,
}

/// A model's scores for some rows, each with the seconds that they took.
pub(super) struct Scoring {
    /// Those of the classifier that is fitted on all source rows, and of any that gave the holdout.
    refit: (Posteriors, f64),
    by_folds: Option<(Posteriors, f64)>,
}

impl Scoring {
    pub(super) fn ready_made(posteriors: Posteriors) -> Self {
        Self { refit: (posteriors, 0.0), by_folds: None }
    }

    /// The scores that are corrected.
    pub(super) fn posteriors(&self) -> &Posteriors {
        &self.refit.0
    }

    /// The scores that a method estimates from, and their seconds.
    pub(super) fn for_method(&self, requirements: Requirements) -> &(Posteriors, f64) {
        self.by_folds
            .as_ref()
            .filter(|_| requirements.needs_holdout_scores())
            .unwrap_or(&self.refit)
    }
}

impl Trained {
    pub(super) fn score(&self, x: &Features<'_>) -> Result<Scoring> {
        Ok(Scoring {
            refit: timed(|| Ok(self.validated.classifier().predict_proba(x)?))?,
            by_folds: Some(timed(|| Ok(self.validated.folds().scorer().score(x)?))?),
        })
    }

    /// The time to train it: with its cross-validation, or in one fit.
    pub(super) fn seconds(&self, with_folds: bool) -> f64 {
        let refit = self.validated.refit_time().filter(|_| !with_folds);
        refit.map_or(self.seconds, |time| time.as_secs_f64())
    }
}

/// All that the methods of one split share.
pub(super) struct Models<'a> {
    pub(super) experiment: &'a Experiment,
    pub(super) data: &'a Data,
    pub(super) split: Split,
    /// Never empty.
    pub(super) list: Vec<Model>,
    /// The source of the methods on features, if there are any.
    pub(super) features: Option<Arc<Source>>,
    pub(super) warnings: Vec<String>,
}

impl<'a> Models<'a> {
    /// Those of a split of the data set at `position`.
    pub(super) fn new(experiment: &'a Experiment, position: usize, index: usize) -> Result<Self> {
        let data = &experiment.data[position];
        let split = Split::new(experiment, data, index)?;
        let warnings = split.warnings.iter().cloned().chain(split.reuse_warning()).collect();
        let mut models =
            Self { experiment, data, split, list: Vec::new(), features: None, warnings };
        match &data.rows {
            Rows::Features(frame) => models.train(frame, position)?,
            Rows::Posteriors(posteriors) => models.divide(posteriors)?,
        }
        Ok(models)
    }

    fn divide(&mut self, posteriors: &Posteriors) -> Result<()> {
        let Split { classes, source, .. } = &self.split;
        let mut holdout =
            Holdout::from_indices(posteriors.select(&source.rows)?, classes, &source.labels)?;
        let clusters = self.data.clusters.as_ref().map(|clusters| source.select(clusters));
        holdout = holdout.sampled(None, clusters.as_deref())?;
        if self.experiment.source_shift.is_some() {
            // Subsampling the holdout does not change what the model was trained on.
            holdout = holdout
                .with_train_prior(Prior::from_labels(&self.data.labels, classes.n_classes())?)?;
        }
        self.add(String::new(), holdout, None)
    }

    /// Trains each learner. It is an error only if all of them fail.
    fn train(&mut self, frame: &Frame, position: usize) -> Result<()> {
        let experiment = self.experiment;
        // The rows by number, in their own units, and standardised, as far as anything needs them.
        let mut sources = BTreeMap::new();
        let mut source = |models: &mut Self, is_outside: bool, standardize: bool| -> Result<_> {
            Ok(Arc::clone(match sources.entry((is_outside, standardize)) {
                Entry::Occupied(source) => source.into_mut(),
                Entry::Vacant(slot) if is_outside => {
                    slot.insert(Source::numbered(position, models.data, &models.split)?)
                }
                Entry::Vacant(slot) => {
                    let source =
                        Source::preprocessed(frame, models.data, &models.split, standardize)?;
                    let warnings =
                        source.preprocessor().into_iter().flat_map(|fitted| fitted.warnings());
                    models.warnings.extend(warnings.map(ToString::to_string));
                    slot.insert(source)
                }
            }))
        };
        let mut failure = None;
        for NamedLearner { name, learner, is_outside } in experiment.learners() {
            experiment.go_on()?;
            let standardize =
                experiment.standardize && !learner.needs_raw_features() && !is_outside;
            let source = source(self, is_outside, standardize)?;
            if let Err(error) = self.train_one(&name, learner, source, standardize) {
                self.warnings.push(format!("{name} failed, and could not be selected: {error}"));
                failure = Some(error);
            }
        }
        if experiment
            .methods
            .iter()
            .any(|method| matches!(method.estimator, Estimator::OnFeatures(_)))
        {
            self.features = Some(source(self, false, experiment.standardize)?);
        }
        failure.filter(|_| self.list.is_empty()).map_or(Ok(()), Err)
    }

    fn train_one(
        &mut self,
        name: &str,
        learner: Arc<dyn Learner>,
        source: Arc<Source>,
        is_standardized: bool,
    ) -> Result<()> {
        let validation = Validation::folds(self.experiment.folds)
            .seed(self.split.seed)
            .standardized(is_standardized);
        let (validated, seconds) = timed(|| Ok(validation.run(&learner, &source.rows)?))?;
        self.warnings.extend(validated.warnings().iter().map(ToString::to_string));
        let holdout = validated.holdout().clone();
        self.add(name.to_owned(), holdout, Some(Trained { learner, source, validated, seconds }))
    }

    fn add(&mut self, name: String, mut holdout: Holdout, trained: Option<Trained>) -> Result<()> {
        if let Some(periods) = &self.data.history {
            holdout = holdout.holdout_by(&self.split.source.select(periods))?;
        }
        self.list.push(Model { name, holdout, trained });
        Ok(())
    }
}

/// The result of some work, and its seconds.
pub(super) fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}
