//! The cells of a split whose batches come from a labelled pool.

use ls_core::Posteriors;
use ls_quantify::{CalibratedBy, Estimate};

use super::data::Rows;
use super::fit::{Answer, Fit, Fitted, Scored};
use super::model::{Models, timed};
use super::pool::{Pool, rescale, truth};
use super::settings::Candidates;
use crate::batches::Batch;
use crate::error::{Error, Result};
use crate::results::cell::Outcome;

pub(super) struct Runner<'a> {
    models: Models<'a>,
    /// One for each model.
    pools: Vec<Pool>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(models: Models<'a>) -> Result<Self> {
        let pools =
            models.list.iter().map(|model| Pool::new(&models, model)).collect::<Result<_>>()?;
        Ok(Self { models, pools })
    }

    pub(super) fn run(&self, candidates: &Candidates) -> Result<Outcome> {
        let Models { data, split, list, features, .. } = &self.models;
        let fit = self.models.fit(candidates)?;
        let scores = self.pools[fit.model].scoring.posteriors();
        let train_prior = list[fit.model].holdout.train_prior();
        let as_they_are = |batch: &Batch, _: &Estimate| Ok(scores.select(batch.rows())?);
        match &fit.fitted {
            Fitted::OnScores(quantifier, requirements) => {
                let (own_scores, scoring) = self.pools[fit.model].scoring.for_method(*requirements);
                let (encoded, encoding) = timed(|| Ok(quantifier.encode(own_scores)?))?;
                let answer = |index: usize, batch: &Batch| {
                    let (summary, summing) = timed(|| Ok(encoded.summarize(batch.rows())?))?;
                    let (estimate, solving) = timed(|| Ok(quantifier.solve(&summary)?))?;
                    let level = self.models.level(index, split.batches.len());
                    let interval =
                        match level.map(|level| quantifier.interval(&summary, &estimate, level)) {
                            None | Some(Err(ls_quantify::Error::NoInterval)) => None,
                            Some(interval) => Some(interval?),
                        };
                    Ok(Answer { estimate, interval, seconds: summing + solving })
                };
                let usual = quantifier.source_posteriors(scores)?;
                let source = |batch: &Batch, estimate: &Estimate| {
                    let other =
                        estimate.calibrated_by().filter(|&by| by != CalibratedBy::Likelihood);
                    Ok(match other.and_then(|by| quantifier.recalibration_by(Some(by))) {
                        Some(recalibration) => {
                            recalibration.apply(&scores.select(batch.rows())?)?
                        }
                        None => usual.select(batch.rows())?,
                    })
                };
                self.score_all(&fit, scoring + encoding, source, answer)
            }
            Fitted::OnFeatures(fitted) => {
                let (Rows::Features(frame), Some(source)) = (&data.rows, features) else {
                    return Err(Error::NeedsFeatures);
                };
                let x = source.encode_rows(frame, &split.pool.rows)?;
                let (encoded, encoding) = timed(|| Ok(fitted.encode(&x.dense()?)?))?;
                self.score_all(&fit, encoding, as_they_are, |_, batch| {
                    let (estimate, seconds) =
                        timed(|| Ok(fitted.solve(&encoded.summarize(batch.rows())?)?))?;
                    Ok(Answer { estimate: estimate.rebase(train_prior)?, interval: None, seconds })
                })
            }
            Fitted::Outside(quantifier) => self.score_all(&fit, 0.0, as_they_are, |_, batch| {
                let (prior, seconds) = timed(|| quantifier(None, split.rows_of(batch)))?;
                Ok(Answer {
                    estimate: Estimate::from_prior(train_prior.clone(), prior)?,
                    interval: None,
                    seconds,
                })
            }),
        }
    }

    /// `source` gives a batch's posteriors that an estimate's weights apply to.
    fn score_all(
        &self,
        fit: &Fit,
        shared_seconds: f64,
        source: impl Fn(&Batch, &Estimate) -> Result<Posteriors> + Sync,
        answer: impl Fn(usize, &Batch) -> Result<Answer> + Sync,
    ) -> Result<Outcome> {
        let Models { experiment, split, list, .. } = &self.models;
        let (model, pool) = (&list[fit.model], &self.pools[fit.model]);
        let score = |index| {
            let batch = split.batches.make(index);
            let answer = answer(index, &batch)?;
            let (estimate, baseline) = (&answer.estimate, &pool.baselines[index]);
            let truth = truth(&batch, split.batch_names.get(index));
            let mut result = self.models.score(fit, &truth, baseline.errors, &answer)?;

            let labels = split.pool.labels_of(batch.rows());
            let rescaled = rescale(source(&batch, estimate)?, estimate.weights(), &labels)?;
            let weights =
                estimate.weights().rebase(estimate.source_prior(), model.holdout.label_prior())?;
            let retrained = pool.retrain(model, &batch, &weights, &labels)?;
            let [unadapted, true_rescaled, true_retrained] = baseline.scores;
            result.adaptation =
                [unadapted, Some(rescaled), retrained, true_rescaled, true_retrained];
            Ok(Scored::new(result, &answer))
        };
        // The first batch goes alone, since it may fill caches that the others then share.
        let mut scored = vec![score(0)?];
        scored.extend(experiment.each_batch(1..split.batches.len(), fit.takes_turns(), score)?);
        Ok(self.models.outcome(fit, shared_seconds, scored))
    }
}
