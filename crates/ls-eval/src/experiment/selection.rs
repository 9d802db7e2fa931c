//! Choosing a learner and a setting, on the source rows alone.

use std::sync::Arc;

use ls_core::Classes;
use ls_quantify::{Holdout, Method};

use super::model::Models;
use super::settings::Experiment;
use super::split::Split;
use crate::batches::Batches;
use crate::error::Result;

/// The most batches that a candidate is scored on.
const BATCHES: usize = 100;

/// The position of a model, and a setting, with the least validation error. It is an error only if all of them fail.
pub(super) fn select<'a>(
    models: &Models<'_>,
    settings: &'a [(String, Arc<dyn Method>)],
) -> Result<(usize, &'a str, &'a dyn Method)> {
    let pairs =
        |model| settings.iter().map(move |(name, method)| (model, name.as_str(), &**method));
    let all: Vec<(usize, &str, &dyn Method)> = (0..models.list.len()).flat_map(pairs).collect();
    if let [only] = all[..] {
        return Ok(only);
    }
    let errors = all.iter().map(|&(model, _, method)| {
        validation_error(models.experiment, method, &models.list[model].holdout, &models.split)
    });
    let rank = |error: &Result<f64>| *error.as_ref().unwrap_or(&f64::INFINITY);
    let best = errors.zip(&all).min_by(|a, b| rank(&a.0).total_cmp(&rank(&b.0)));
    let (error, best) = best.expect("there is a model and a setting");
    error.map(|_| *best)
}

/// A method's mean error on batches from every other holdout row of each class, after it is
/// fitted on the rest. The holdout is out of sample already, so no classifier is trained for this.
fn validation_error(
    experiment: &Experiment,
    method: &dyn Method,
    holdout: &Holdout,
    split: &Split,
) -> Result<f64> {
    let mut seen = vec![0; holdout.n_classes()];
    let mut halves = [Vec::new(), Vec::new()];
    for (row, &label) in holdout.labels().iter().enumerate() {
        halves[seen[label] % 2].push(row);
        seen[label] += 1;
    }
    // A class with one row has to serve in both halves.
    halves[1].extend((0..holdout.n_rows()).filter(|&row| seen[holdout.labels()[row]] == 1));
    let classes = Classes::new(holdout.classes().iter().map(|class| class.name()))?;
    let half = |rows: &[usize]| -> Result<Holdout> {
        let labels: Vec<usize> = rows.iter().map(|&row| holdout.labels()[row]).collect();
        let half = Holdout::from_indices(holdout.posteriors().select(rows)?, &classes, &labels)?;
        Ok(half.with_train_prior(holdout.train_prior().clone())?)
    };
    let quantifier = method.fit(&half(&halves[0])?)?;
    let pool = half(&halves[1])?;
    let encoded = quantifier.encode(pool.posteriors())?;
    let batches = match &split.source_periods {
        Some(periods) => {
            let periods: Vec<usize> = halves[1].iter().map(|&row| periods[row]).collect();
            Batches::of_periods(&periods, pool.labels(), pool.n_classes())?
        }
        None => {
            experiment.protocol.clone().seed(split.seed).draw(pool.labels(), pool.n_classes())?
        }
    };
    let count = batches.len().min(BATCHES);
    let errors = experiment.each_batch(0..count, method.requirements().needs_turns(), |index| {
        let batch = batches.make(index * batches.len() / count);
        experiment.metric.of(&batch, &quantifier.solve(&encoded.summarize(batch.rows())?)?)
    })?;
    Ok(errors.iter().sum::<f64>() / count as f64)
}
