//! The cells of a split whose batches are fixed samples. Each sample is read once for all methods, and then dropped.

use ls_adapt::{Preprocessing, Solved};
use ls_quantify::Estimate;

use super::data::Rows;
use super::fit::{Answer, Fit, Fitted, Scored, Truth};
use super::model::{Model, Models, Scoring, timed};
use super::samples::Samples;
use super::settings::Candidates;
use crate::error::{Error, Result, check_count};
use crate::results::cell::Outcome;

/// What is kept of one sample.
struct Sample {
    rows: usize,
    /// Each model's [baselines](Models::baselines).
    baselines: Vec<[f64; 2]>,
    /// Each fit's answer, with its seconds.
    answers: Vec<Result<(Solved, f64), String>>,
}

/// Each method's outcome, or why it failed.
pub(super) fn run(
    models: &Models<'_>,
    samples: &Samples,
    methods: &[&Candidates],
) -> Result<Vec<Result<Outcome, String>>> {
    let fits = Vec::from_iter(methods.iter().map(|method| models.fit(method)));
    let pass =
        Pass { models, samples, fits: fits.iter().flatten().collect(), columns: columns(models) };
    let takes_turns = pass.fits.iter().any(|fit| fit.takes_turns());
    let solve = |index: usize| {
        pass.solve(index).map_err(|source| Error::InSample {
            name: samples.truths[index].0.clone(),
            source: source.into(),
        })
    };
    // The first sample goes alone, since it may fill caches that the others then share.
    let mut solved = vec![solve(0)?];
    solved.extend(models.experiment.each_batch(1..samples.truths.len(), takes_turns, solve)?);

    let mut position = 0;
    let outcome = |fit: &Result<Fit>| {
        let fit = fit.as_ref().map_err(ToString::to_string)?;
        position += 1;
        let answers = solved.iter().map(|sample| sample.answers[position - 1].clone());
        pass.outcome(fit, &solved, answers.collect::<Result<_, _>>()?)
            .map_err(|error| error.to_string())
    };
    Ok(fits.iter().map(outcome).collect())
}

/// The features to read. An outside learner or method has its own copy, and there may then be none that we could use.
fn columns(models: &Models<'_>) -> Vec<(String, bool)> {
    let sources = models.list.iter().filter_map(|model| Some(&model.trained.as_ref()?.source));
    let fitted = sources.chain(&models.features).find_map(|source| source.preprocessor());
    match (fitted, &models.data.rows) {
        (Some(fitted), _) => fitted.columns(),
        (None, Rows::Features(frame)) => {
            Preprocessing::new().fit(frame).map(|fitted| fitted.columns()).unwrap_or_default()
        }
        (None, Rows::Posteriors(_)) => Vec::new(),
    }
}

struct Pass<'a> {
    models: &'a Models<'a>,
    samples: &'a Samples,
    /// Those that did not fail.
    fits: Vec<&'a Fit>,
    columns: Vec<(String, bool)>,
}

impl Pass<'_> {
    fn truth(&self, index: usize, rows: usize) -> Truth<'_> {
        let (name, prior) = &self.samples.truths[index];
        Truth { name: Some(name), rows, prior, population_prior: prior }
    }

    fn solve(&self, index: usize) -> Result<Sample> {
        let sample = self.samples.reader.read(index, &self.columns)?;
        let scores = self.models.list.iter().map(|model| self.scores(model, index, &sample));
        let scores = scores.collect::<Result<Vec<_>>>()?;
        let rows = scores[0].posteriors().n_rows();
        let truth = self.truth(index, rows);
        let baselines = self
            .models
            .list
            .iter()
            .zip(&scores)
            .map(|(model, scoring)| self.models.baselines(model, &truth, scoring.posteriors()));
        let answer = |fit: &&Fit| {
            self.answer(fit, index, &sample, &scores[fit.model])
                .map_err(|error| format!("sample '{}': {error}", self.samples.truths[index].0))
        };
        Ok(Sample {
            rows,
            baselines: baselines.collect::<Result<_>>()?,
            answers: self.fits.iter().map(answer).collect(),
        })
    }

    fn scores(&self, model: &Model, index: usize, sample: &Rows) -> Result<Scoring> {
        match (sample, &model.trained) {
            (Rows::Features(frame), Some(trained)) => {
                trained.score(&trained.source.encode_sample(frame, index)?)
            }
            (Rows::Posteriors(posteriors), None) => {
                check_count("classes", model.holdout.n_classes(), posteriors.n_classes())?;
                Ok(Scoring::ready_made(posteriors.clone()))
            }
            _ => Err(Error::UnlikeSample),
        }
    }

    fn answer(
        &self,
        fit: &Fit,
        index: usize,
        sample: &Rows,
        scoring: &Scoring,
    ) -> Result<(Solved, f64)> {
        let train_prior = self.models.list[fit.model].holdout.train_prior();
        let (estimate, seconds) = match &fit.fitted {
            Fitted::OnScores(quantifier, requirements) => {
                let (scores, scoring) = scoring.for_method(*requirements);
                let (summary, summing) = timed(|| Ok(quantifier.encode(scores)?.summarize_all()))?;
                let (estimate, solving) = timed(|| Ok(quantifier.solve(&summary)?))?;
                let level = self.models.level(index, self.samples.truths.len());
                return Ok((
                    Solved::new(&**quantifier, &summary, estimate, level)?,
                    scoring + summing + solving,
                ));
            }
            Fitted::OnFeatures(fitted) => {
                let (Rows::Features(frame), Some(source)) = (sample, &self.models.features) else {
                    return Err(Error::NeedsFeatures);
                };
                let x = source.encode_sample(frame, index)?;
                timed(|| Ok(fitted.estimate(&x.dense()?)?))?
            }
            Fitted::Outside(quantifier) => timed(|| {
                Ok(Estimate::from_prior(train_prior.clone(), quantifier(Some(index), Vec::new())?)?)
            })?,
        };
        Ok((estimate.into(), seconds))
    }

    /// The samples are of one source, so they share their evidence of drift, as the groups of a target do.
    fn outcome(
        &self,
        fit: &Fit,
        samples: &[Sample],
        answers: Vec<(Solved, f64)>,
    ) -> Result<Outcome> {
        let (solved, seconds): (Vec<_>, Vec<_>) = answers.into_iter().unzip();
        let score = |(index, (estimate, interval)): (usize, _)| {
            let answer = Answer { estimate, interval, seconds: seconds[index] };
            let Sample { rows, baselines, .. } = &samples[index];
            let result =
                self.models.score(fit, &self.truth(index, *rows), baselines[fit.model], &answer)?;
            Ok(Scored::new(result, &answer))
        };
        let scored =
            Solved::pool(solved)?.into_iter().enumerate().map(score).collect::<Result<_>>()?;
        Ok(self.models.outcome(fit, 0.0, scored))
    }
}
