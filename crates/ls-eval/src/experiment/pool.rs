//! One classifier's scores on a split's pool, and what its batches give where no method is involved.

use ls_adapt::{Features, LabelShiftedClassifier};
use ls_core::{Posteriors, Weights};

use super::data::Rows;
use super::fit::Truth;
use super::model::{Model, Models, Scoring};
use crate::batches::Batch;
use crate::error::Result;
use crate::results::cell::Scores;

pub(super) struct Pool {
    pub(super) scoring: Scoring,
    /// The pool's features, if retraining is scored.
    features: Option<Features<'static>>,
    pub(super) baselines: Vec<Baseline>,
}

/// What one batch gives with no method.
pub(super) struct Baseline {
    /// Unadapted, rescaled with the true weights, and retrained with them.
    pub(super) scores: [Option<Scores>; 3],
    /// The errors of keeping the source prior, and of PCC.
    pub(super) errors: [f64; 2],
}

impl Pool {
    pub(super) fn new(models: &Models<'_>, model: &Model) -> Result<Self> {
        let Models { experiment, data, split, .. } = models;
        let (scoring, features) = match (&data.rows, &model.trained) {
            (Rows::Features(frame), Some(trained)) => {
                let x = trained.source.encode_rows(frame, &split.pool.rows)?;
                (trained.score(&x)?, experiment.retrain.then_some(x))
            }
            (Rows::Posteriors(posteriors), _) => {
                (Scoring::ready_made(posteriors.select(&split.pool.rows)?), None)
            }
            (Rows::Features(_), None) => unreachable!("features give trained models"),
        };
        let mut pool = Self { scoring, features, baselines: Vec::new() };
        pool.baselines = experiment.each_batch(0..split.batches.len(), false, |index| {
            let batch = split.batches.make(index);
            let labels = split.pool.labels_of(batch.rows());
            let posteriors = pool.scoring.posteriors().select(batch.rows())?;
            let errors = models.baselines(model, &truth(&batch, None), &posteriors)?;
            let unadapted = Scores::of(&labels, &posteriors)?;
            let weights = Weights::from_priors(model.holdout.train_prior(), batch.prior())?;
            let rescaled = rescale(posteriors, &weights, &labels)?;
            let weights = Weights::from_priors(model.holdout.label_prior(), batch.prior())?;
            let retrained = pool.retrain(model, &batch, &weights, &labels)?;
            Ok(Baseline { scores: [Some(unadapted), Some(rescaled), retrained], errors })
        })?;
        Ok(pool)
    }

    /// `weights` are relative to the label frequency of the source rows.
    pub(super) fn retrain(
        &self,
        model: &Model,
        batch: &Batch,
        weights: &Weights,
        labels: &[usize],
    ) -> Result<Option<Scores>> {
        let Some((trained, x)) = model.trained.as_ref().zip(self.features.as_ref()) else {
            return Ok(None);
        };
        let classifier = trained.learner.fit(&trained.source.rows, &floored(weights)?)?;
        Scores::of(labels, &classifier.predict_proba(&x.select(batch.rows())?)?).map(Some)
    }
}

pub(super) fn truth<'a>(batch: &'a Batch, name: Option<&'a String>) -> Truth<'a> {
    Truth {
        name,
        rows: batch.rows().len(),
        prior: batch.prior(),
        population_prior: batch.population_prior(),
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
