//! Simulated data for the tests and the benchmarks.

mod support;

#[cfg(feature = "learners")]
use ls_adapt::{Dataset, Features};
use ls_core::ndarray::Array2;
use ls_core::{Posteriors, Prior};
use ls_quantify::Holdout;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub use support::*;

/// Classes that are unit Gaussians around `separation` times their own axis, so that the true
/// posteriors are known.
#[derive(Debug)]
pub struct World {
    rng: ChaCha8Rng,
    separation: f64,
}

impl World {
    /// A world with its own random stream.
    pub fn new(seed: u64, separation: f64) -> Self {
        Self { rng: ChaCha8Rng::seed_from_u64(seed), separation }
    }

    fn points(&mut self, counts: &[usize]) -> Array2<f64> {
        let labels = labels(counts);
        Array2::from_shape_fn((labels.len(), counts.len()), |(row, axis)| {
            self.rng.sample::<f64, _>(StandardNormal)
                + self.separation * f64::from(labels[row] == axis)
        })
    }

    /// The features of so many rows of each class, with their labels.
    #[cfg(feature = "learners")]
    pub fn features(&mut self, counts: &[usize]) -> (Features<'static>, Vec<usize>) {
        (Features::from_array(self.points(counts)).expect("finite features"), labels(counts))
    }

    /// As [`features`](Self::features), as a data set.
    #[cfg(feature = "learners")]
    pub fn dataset(&mut self, counts: &[usize]) -> Dataset {
        let (x, labels) = self.features(counts);
        Dataset::new(x, &labels).expect("rows of each class")
    }

    /// The true posteriors, under `prior`, of so many rows of each class.
    pub fn posteriors(&mut self, counts: &[usize], prior: &Prior) -> Posteriors {
        let mut logits = self.points(counts) * self.separation;
        for ((_, class), logit) in logits.indexed_iter_mut() {
            *logit += prior[class].ln();
        }
        Posteriors::from_logits(logits).expect("finite logits")
    }

    /// A holdout of a classifier that is calibrated for these counts.
    pub fn holdout(&mut self, counts: &[usize]) -> Holdout {
        Holdout::new(self.posteriors(counts, &shares(counts)), &labels(counts))
            .expect("rows of each class")
    }

    /// The class counts of `n_rows` independent draws from a prior.
    pub fn counts(&mut self, prior: &Prior, n_rows: usize) -> Vec<usize> {
        let classes = rand::distr::weighted::WeightedIndex::new(prior.iter()).expect("a prior");
        let mut counts = vec![0; prior.len()];
        for _ in 0..n_rows {
            counts[self.rng.sample(&classes)] += 1;
        }
        counts
    }

    /// A prior that is uniform on the simplex.
    pub fn prior(&mut self, n_classes: usize) -> Prior {
        let draws: Vec<f64> = (0..n_classes).map(|_| self.rng.sample(rand_distr::Exp1)).collect();
        Prior::from_counts(draws).expect("positive draws")
    }
}

/// So many of each class index, in order.
pub fn labels(counts: &[usize]) -> Vec<usize> {
    counts.iter().enumerate().flat_map(|(class, &count)| vec![class; count]).collect()
}

/// The prior with these counts.
pub fn shares(counts: &[usize]) -> Prior {
    Prior::from_counts(counts.iter().map(|&count| count as f64)).expect("some rows")
}

/// The largest difference between two slices of the same length. NaN counts as infinite.
pub fn gap(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    let gap = |(a, b): (&f64, &f64)| if (a - b).is_nan() { f64::INFINITY } else { (a - b).abs() };
    a.iter().zip(b).map(gap).fold(0.0, f64::max)
}

/// The Rust in the README and the manual, compiled and run as doctests.
#[cfg(doctest)]
#[doc = concat!(include_str!("../../README.md"), include_str!("../../docs/extending.md"), include_str!("../../docs/serving.md"))]
struct Manual;
