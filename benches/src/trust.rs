//! Simulations of the intervals and the tests. Holdout and target are both drawn, independently
//! and with replacement, from one pool of labelled posteriors, which is thus the population.

use ls_analyze::{RowWeights, Target, Verdict, Workflow, registry};
use ls_core::ndarray::{Array2, Axis};
use ls_core::{Posteriors, Prior};
use ls_diagnose::Diagnostics;
use ls_eval::{Batch, Protocol};
use ls_quantify::Holdout;
use rand::RngExt;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::Result;
use crate::arrays::Arrays;

const COVERAGE_RUNS: usize = 200;
const TEST_RUNS: usize = 1_000;

struct Pool {
    posteriors: Posteriors,
    labels: Vec<usize>,
}

impl Pool {
    fn draw(&self, protocol: Protocol, rows: usize, seed: usize) -> Result<Batch> {
        let batches = protocol
            .iid(true)
            .batch_size(rows)
            .seed(seed as u64)
            .draw(&self.labels, self.posteriors.n_classes())?;
        Ok(batches.get(0).ok_or("a protocol has batches")?)
    }

    /// A random sample that has every class.
    fn holdout(&self, rows: usize, run: usize) -> Result<Holdout> {
        let mut samples =
            (1..).map(|attempt| self.draw(Protocol::natural(), rows, run + attempt * TEST_RUNS));
        let batch = samples
            .find(|batch| !batch.as_ref().is_ok_and(|batch| batch.prior().contains(&0.0)))
            .ok_or("no sample")??;
        Ok(Holdout::new(
            self.posteriors.select(batch.rows())?,
            &batch.rows().iter().map(|&row| self.labels[row]).collect::<Vec<_>>(),
        )?)
    }
}

fn pool(arrays: &Arrays) -> Result<Pool> {
    Ok(Pool { posteriors: arrays.posteriors("pool")?, labels: arrays.indices("pool_labels")? })
}

fn means(runs: usize, run: impl Fn(usize) -> Result<[f64; 2]> + Send + Sync) -> Result<Value> {
    let results: Vec<[f64; 2]> = (0..runs).into_par_iter().map(run).collect::<Result<_>>()?;
    Ok(json!(
        [0, 1].map(|index| results.iter().map(|result| result[index]).sum::<f64>() / runs as f64)
    ))
}

/// The coverage and the width of 95% intervals, over classes and over uniform priors.
pub fn coverage(
    arrays: &Arrays,
    method: &str,
    holdout_rows: usize,
    target_rows: usize,
) -> Result<Value> {
    let pool = pool(arrays)?;
    let method = registry::method(method)?;
    means(COVERAGE_RUNS, |run| {
        let batch = pool.draw(Protocol::uniform(), target_rows, run)?;
        let quantifier = method.fit(&pool.holdout(holdout_rows, run)?)?;
        let (_, interval) =
            quantifier.estimate_with_interval(&pool.posteriors.select(batch.rows())?, 0.95)?;
        let truth = batch.population_prior();
        let ranges = interval.lower().iter().zip(interval.upper());
        let covered = ranges
            .clone()
            .zip(truth.iter())
            .filter(|((low, high), share)| low <= share && share <= high)
            .count();
        Ok([covered as f64, ranges.map(|(low, high)| high - low).sum()]
            .map(|sum| sum / truth.len() as f64))
    })
}

/// The coverage of the first class's 95% interval, and how often the assumption test rejects,
/// when a survey keeps some of 1,000 rows with a chance of one in ten and weighs them by ten.
pub fn weights(arrays: &Arrays, method: &str, design: &str) -> Result<Value> {
    let pool = pool(arrays)?;
    let predicted = pool.posteriors.predicted();
    let workflow = Workflow::new().method(method)?;
    means(COVERAGE_RUNS, |run| {
        let batch = pool.draw(Protocol::uniform(), 1_000, run)?;
        let mut rows = Vec::new();
        let mut weights = Vec::new();
        // No batch is drawn with this seed.
        let mut random = ls_kernels::rng(u64::MAX, run);
        for &row in batch.rows() {
            let is_thinned = match design {
                "the first class" => pool.labels[row] == 0,
                "the other classes" => pool.labels[row] != 0,
                "rows predicted as the first class" => predicted[row] == 0,
                _ => random.random_bool(0.5),
            };
            if !is_thinned || random.random_bool(0.1) {
                rows.push(row);
                weights.push(if is_thinned { 10.0 } else { 1.0 });
            }
        }
        let scores = pool.posteriors.select(&rows)?;
        let target = Target::new(&scores).weights(RowWeights::sampling(weights)?)?;
        let report = &workflow.fit(&pool.holdout(2_000, run)?)?.analyze(&target)?.reports()[0];
        let interval = report.interval().ok_or("the method has no interval")?;
        let range = interval.lower()[0]..=interval.upper()[0];
        let is_rejected = report.verdict() == Some(Verdict::AssumptionRejected);
        Ok([range.contains(&batch.population_prior()[0]), is_rejected].map(f64::from))
    })
}

/// How often the shift test and the assumption test reject at level 0.05.
pub fn tests(
    arrays: &Arrays,
    change: &str,
    holdout_rows: usize,
    target_rows: usize,
) -> Result<Value> {
    let all = pool(arrays)?;
    means(TEST_RUNS, |run| {
        let n_classes = all.posteriors.n_classes();
        let (holdout, target) = if change == "unseen class" {
            // A classifier that never saw one class is imitated by dropping its column.
            let unseen = run % n_classes;
            let seen = (0..n_classes).filter(|&class| class != run % n_classes).collect::<Vec<_>>();
            let narrow = Posteriors::from_logits(logs(&all.posteriors).select(Axis(1), &seen))?;
            let known: Vec<usize> =
                (0..all.labels.len()).filter(|&row| all.labels[row] != unseen).collect();
            let labels = known
                .iter()
                .map(|&row| all.labels[row] - usize::from(all.labels[row] > unseen))
                .collect();
            let prior = Prior::from_counts(
                (0..n_classes)
                    .map(|class| if class == unseen { 0.2 } else { 0.8 / seen.len() as f64 }),
            )?;
            let target =
                narrow.select(all.draw(Protocol::fixed([prior]), target_rows, run)?.rows())?;
            (
                Pool { posteriors: narrow.select(&known)?, labels }.holdout(holdout_rows, run)?,
                target,
            )
        } else {
            let protocol = match change {
                "label shift" => Protocol::uniform(),
                "sparse label shift" => Protocol::dirichlet(0.1),
                _ => Protocol::natural(),
            };
            let target = all.posteriors.select(all.draw(protocol, target_rows, run)?.rows())?;
            let temperature = match change {
                "temperature × 1.5" => Some(1.5),
                "temperature / 1.5" => Some(1.0 / 1.5),
                _ => None,
            };
            (
                all.holdout(holdout_rows, run)?,
                temperature
                    .map_or(Ok(target.clone()), |t| Posteriors::from_logits(logs(&target) / t))?,
            )
        };
        let diagnosis = Diagnostics::fit(&holdout).test(&target)?;
        Ok([Some(diagnosis.shift_p_value()), diagnosis.assumption_p_value()]
            .map(|p| f64::from(p.is_some_and(|p| p < 0.05))))
    })
}

fn logs(posteriors: &Posteriors) -> Array2<f64> {
    posteriors.view().mapv(|probability| probability.max(1e-300).ln())
}
