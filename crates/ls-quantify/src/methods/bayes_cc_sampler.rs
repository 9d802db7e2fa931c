//! A Markov chain on the posterior of [`BayesCc`](super::BayesCc).
//!
//! Its state is the joint share `J(k, c) = q(k) φ(k, c)` of each true class and prediction in the target. With the holdout's counts
//! `F` and the target's `N`, the posterior's density is `Π J(k, c)^F(k, c) × Π q(k)^(1 − K − Σ_c F(k, c)) × Π (Σ_k J(k, c))^N(c)`.
//!
//! Each sweep has two steps. Gibbs's step draws the target's true classes, and then `q` and `φ`. That alone crawls when the
//! target is large, since it hardly changes the predictions' shares. So Metropolis's steps then move mass within each prediction.

use ls_core::ndarray::{Array2, Axis};
use ls_kernels::{Rng, RowOrder};
use rand::RngExt;
use rand_distr::{Binomial, Gamma, StandardNormal};

/// The sweeps before the first draw.
const WARM_UP: usize = 300;

/// A row for each of so many draws of `q`. `labelled` is `F`, and `predicted` is `N`.
pub(super) fn sample(
    labelled: &Array2<f64>,
    predicted: &[u64],
    n_draws: usize,
    seed: u64,
) -> Array2<f64> {
    // The classes take an order that their counts give, so that the draws do not depend on the order that they came in.
    let key = |&class: &usize| {
        (
            predicted[class],
            labelled[[class, class]].to_bits(),
            labelled.row(class).sum().round() as u64,
        )
    };
    let mut order = Vec::from_iter(0..predicted.len());
    order.sort_by_key(key);
    let labelled = Array2::from_shape_fn(labelled.dim(), |(k, c)| labelled[[order[k], order[c]]]);
    let mut chain = Chain {
        joint: &labelled + 1.0,
        exponents: labelled
            .sum_axis(Axis(1))
            .iter()
            .map(|rows| rows + predicted.len() as f64 - 1.0)
            .collect(),
        predicted: order.iter().map(|&class| predicted[class]).collect(),
        labelled,
        rng: ls_kernels::rng(seed, 0),
    };
    let mut draws = Array2::zeros((n_draws, order.len()));
    for sweep in 0..WARM_UP + n_draws {
        let mut shares = chain.gibbs();
        chain.metropolis(&mut shares);
        if let Some(draw) = sweep.checked_sub(WARM_UP) {
            for (&class, share) in order.iter().zip(shares) {
                draws[[draw, class]] = share.clamp(0.0, 1.0);
            }
        }
    }
    draws
}

struct Chain {
    labelled: Array2<f64>,
    predicted: Vec<u64>,
    /// For each class, minus the exponent of its share in the density.
    exponents: Vec<f64>,
    joint: Array2<f64>,
    rng: Rng,
}

impl Chain {
    /// It returns `q`.
    fn gibbs(&mut self) -> Vec<f64> {
        let mut latent = Array2::zeros(self.joint.dim());
        for (c, &rows) in self.predicted.iter().enumerate() {
            // The prediction's own class comes first, since it usually leaves few rows for the others.
            let (mut left, mut mass) = (rows, self.joint.column(c).sum());
            for k in (c..self.predicted.len()).chain(0..c) {
                let is_last = (k + 1) % self.predicted.len() == c;
                let chance =
                    if is_last { 1.0 } else { self.joint[[k, c]] / mass.max(self.joint[[k, c]]) };
                let drawn =
                    Binomial::new(left, chance).map_or(0, |binomial| self.rng.sample(binomial));
                latent[[k, c]] = drawn as f64;
                (left, mass) = (left - drawn, mass - self.joint[[k, c]]);
                if left == 0 {
                    break;
                }
            }
        }
        let shares = dirichlet(latent.sum_axis(Axis(1)).iter().copied(), &mut self.rng);
        for (k, joint) in self.joint.row_slices_mut().enumerate() {
            let counts = self
                .labelled
                .row_slice(k)
                .iter()
                .zip(latent.row_slice(k))
                .map(|(seen, drawn)| seen + drawn);
            for (cell, rate) in joint.iter_mut().zip(dirichlet(counts, &mut self.rng)) {
                *cell = shares[k] * rate;
            }
        }
        shares
    }

    /// For each cell, a proposal to multiply it by a log-normal factor, at the cost of the diagonal cell with its prediction.
    fn metropolis(&mut self, shares: &mut [f64]) {
        let n_classes = shares.len();
        for (k, c) in (0..n_classes).flat_map(|k| (0..n_classes).map(move |c| (k, c))) {
            if k == c {
                continue;
            }
            // The factor's deviation is a little over that of the rate, given the holdout alone.
            let deviation = 2.0 * (1.0 / (self.labelled[[k, c]] + 1.0)).sqrt();
            let log_factor = deviation * self.rng.sample::<f64, _>(StandardNormal);
            let moved = self.joint[[k, c]] * log_factor.exp_m1();
            let log_ratio = (self.labelled[[k, c]] + 1.0) * log_factor
                + self.labelled[[c, c]] * (-moved / self.joint[[c, c]]).ln_1p()
                - self.exponents[k] * (moved / shares[k]).ln_1p()
                - self.exponents[c] * (-moved / shares[c]).ln_1p();
            if moved < self.joint[[c, c]] && self.rng.random::<f64>().ln() < log_ratio {
                self.joint[[k, c]] += moved;
                self.joint[[c, c]] -= moved;
                shares[k] += moved;
                shares[c] -= moved;
            }
        }
    }
}

/// A draw from the Dirichlet distribution with one more than each of these counts.
fn dirichlet(counts: impl Iterator<Item = f64>, rng: &mut Rng) -> Vec<f64> {
    let gamma = |count: f64| {
        rng.sample(Gamma::new(count + 1.0, 1.0).expect("a count is at least 0"))
            .max(f64::MIN_POSITIVE)
    };
    let values = Vec::from_iter(counts.map(gamma));
    let total: f64 = values.iter().sum();
    values.into_iter().map(|value| value / total).collect()
}
