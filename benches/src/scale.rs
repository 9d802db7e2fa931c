//! Distance from the machine's limits: memory speed, threads, and growth with the input.

use std::time::Instant;

use ls_adapt::{Dataset, Features, Learner, Logistic, Validation};
use ls_analyze::registry;
use ls_core::Weights;
use ls_core::ndarray::Array2;
use ls_diagnose::Diagnostics;
use ls_eval::Protocol;
use ls_tests::World;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{Result, seconds};

pub fn correct() -> Result<Value> {
    let mut world = World::new(0, 2.0);
    let mut posteriors = world
        .holdout(&[5_000; 10])
        .posteriors()
        .select(&(0..5_000_000).map(|row| row % 50_000).collect::<Vec<_>>())?;
    let mut copy = posteriors.as_slice().to_vec();
    let copying = seconds(|| {
        std::hint::black_box(&mut copy).copy_from_slice(posteriors.as_slice());
        Ok(())
    })?;
    let weights = Weights::new((0..10).map(|class| 1.0 + 0.01 * f64::from(class)))?;
    Ok(
        json!({ "copy": copying, "correct": seconds(|| Ok(posteriors.reweight_in_place(&weights)?))? }),
    )
}

/// Seconds on one thread and on two.
pub fn threads(work: &str) -> Result<Value> {
    let mut world = World::new(0, 2.0);
    let data = world.dataset(&[800; 26]);
    let holdout = world.holdout(&[500; 10]);
    let quantifier = registry::method("em-bcts")?.fit(&holdout)?;
    let encoded = quantifier.encode(holdout.posteriors())?;
    let resamples =
        Protocol::natural().batch_size(5_000).batches(500).draw(holdout.labels(), 10)?;
    let run = || -> Result<()> {
        if work == "cross-validation" {
            return Ok(Validation::folds(5).run(&Logistic::new(), &data).map(drop)?);
        }
        let replicate = |index| {
            quantifier
                .solve(&encoded.summarize(resamples.get(index).expect("in range").rows())?)
                .map(drop)
        };
        Ok((0..resamples.len()).into_par_iter().try_for_each(replicate)?)
    };
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| seconds(run))
    };
    Ok(json!([on(1)?, on(2)?]))
}

/// Seconds and peak memory of a learner's fit, or of a method's whole report on as many target rows.
pub fn growth(work: &str, rows: usize, features: usize, classes: usize) -> Result<Value> {
    let mut world = World::new(0, 1.0 + (classes as f64).ln() / 2.0);
    let counts = vec![rows / classes; classes];
    let seconds = if work == "logistic, sparse" {
        let labels = ls_tests::labels(&counts);
        let (noise, _) = World::new(1, 0.0).features(&[labels.len().div_ceil(20); 20]);
        // Each twentieth of the features holds one value, whose place leans with the class.
        let span = 50 * features;
        let words = |(noise, &label): (&[f64], &usize)| {
            let place = |x: f64| ((x.abs().powi(3) * span as f64 / 20.0) as usize + label) % span;
            Vec::from_iter(noise.iter().enumerate().map(|(part, &x)| (part * span + place(x), 0.2)))
        };
        let data = Dataset::new(
            Features::sparse(20 * span, noise.rows().zip(&labels).map(words))?,
            &labels,
        )?;
        let start = Instant::now();
        Logistic::new().fit(&data, &Weights::ones(classes)?)?;
        start.elapsed()
    } else if let Ok(learner) = ls_adapt::registry::learner(work, 0) {
        let (signal, labels) = world.features(&counts);
        let (noise, _) = World::new(1, 0.0).features(&vec![rows.div_ceil(features); features]);
        let value =
            |(row, j): (usize, usize)| noise.view()[(row, j)] + signal.view()[(row, j % classes)];
        let data = Dataset::new(
            Features::from_array(Array2::from_shape_fn((labels.len(), features), value))?,
            &labels,
        )?;
        let start = Instant::now();
        learner.fit(&data, &Weights::ones(classes)?)?;
        start.elapsed()
    } else {
        let holdout = world.holdout(&counts);
        let prior = world.prior(classes);
        let target_counts = world.counts(&prior, rows);
        let target = world.posteriors(&target_counts, holdout.label_prior());
        let start = Instant::now();
        registry::method(work)?.fit(&holdout)?.estimate_with_interval(&target, 0.95)?;
        Diagnostics::fit(&holdout).test(&target)?;
        start.elapsed()
    };
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| {
        line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok()
    });
    Ok(
        json!({ "seconds": seconds.as_secs_f64(), "megabytes": peak.map(|kilobytes| kilobytes / 1e3) }),
    )
}
