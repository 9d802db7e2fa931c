//! Averaging three accounts of the target by their evidence.
//!
//! | account | prior on the shares | its estimate |
//! | --- | --- | --- |
//! | any mix | Dirichlet(1) | the mean posterior of the rows, at the prior's mode |
//! | a few classes | Dirichlet(0.1) | maximum likelihood, which has exact zeros |
//! | no shift | the source prior | the mean posterior of the rows, at that prior |
//!
//! A mean of row posteriors follows the prior only as far as the rows are in doubt, so a sharp
//! classifier is hardly shrunk at all.

use std::f64::consts::TAU;

use ls_core::ndarray::{Array2, ArrayRef2};
use ls_kernels::{Cholesky, add_scaled};
use statrs::function::gamma::ln_gamma;

use crate::bayes::mean_posterior;
use crate::error::Result;
use crate::solve::{Concave, Solution, maximize};

/// The belief in each account before any data.
const ANY_MIX: f64 = 0.6;
const FEW_CLASSES: f64 = 0.3;
const NO_SHIFT: f64 = 0.1;

/// An account with less of the evidence than this is dropped, so that zeros stay exact.
const NEGLIGIBLE: f64 = 1e-3;

/// A share that is merely unlikely is still better shrunk, so this chance is tiny.
const RULED_OUT: f64 = 1e-9;

/// With this many classes, the evidence rests on a rough curvature.
const MANY_CLASSES: usize = 256;

/// The concentration of the Dirichlet prior in the first two accounts.
const ANY_MIX_ALPHA: f64 = 1.0;
const FEW_CLASSES_ALPHA: f64 = 0.1;

/// `f` is the mean log-likelihood of a batch, and `counts` are the holdout's independent rows.
pub(super) fn average(
    f: &mut dyn Concave,
    batch_rows: f64,
    maximum: Solution,
    source_prior: &[f64],
    counts: &[f64],
) -> Result<Solution> {
    // The likelihoods are themselves estimates. Counting their noise, the batch is worth fewer rows.
    let holdout_noise: f64 =
        maximum.point.iter().zip(counts).map(|(q, &count)| q * q / count).sum();
    let rows = 1.0 / (1.0 / batch_rows + holdout_noise);

    let (any_evidence, any_mix) = dirichlet(f, rows, ANY_MIX_ALPHA, &maximum.point)?;
    let (few_evidence, few) = dirichlet(f, rows, FEW_CLASSES_ALPHA, &maximum.point)?;
    let (unshifted_value, unshifted) = mean_posterior(f, source_prior);
    let log_weights = [
        ANY_MIX.ln() + any_evidence,
        FEW_CLASSES.ln() + few_evidence,
        NO_SHIFT.ln() + rows * unshifted_value,
    ];
    let shrunk = if is_beyond_any_mix(&any_mix.point) { &maximum.point } else { &any_mix.point };
    let estimates = [shrunk, &maximum.point, &unshifted];

    let best = log_weights.into_iter().fold(f64::NEG_INFINITY, f64::max);
    let mut point = vec![0.0; source_prior.len()];
    for (log_weight, estimate) in log_weights.into_iter().zip(estimates) {
        if log_weight - best >= NEGLIGIBLE.ln() {
            add_scaled(&mut point, (log_weight - best).exp(), estimate);
        }
    }
    Ok(Solution::new(point, maximum.is_optimal && any_mix.is_optimal && few.is_optimal))
}

/// Whether the first account all but rules out its own estimate, and so would shrink it wrongly.
/// Under Dirichlet(1), some share of `K` exceeds `t` with a chance of at most `K (1 − t)^(K − 1)`.
fn is_beyond_any_mix(shares: &[f64]) -> bool {
    let k = shares.len() as f64;
    let largest = shares.iter().copied().fold(0.0, f64::max);
    k * (1.0 - largest).max(0.0).powf(k - 1.0) < RULED_OUT
}

/// The log evidence for a symmetric Dirichlet prior, and the mean posterior at its mode.
///
/// The evidence is Laplace's approximation in the logarithms of the shares. There each share is
/// nearly a gamma variable, for which the approximation errs as Stirling's formula does; that
/// error is added back.
fn dirichlet(f: &mut dyn Concave, rows: f64, alpha: f64, near: &[f64]) -> Result<(f64, Solution)> {
    let n = near.len();
    let pseudo_share = alpha / rows;
    let start: Vec<f64> = near.iter().map(|share| share + pseudo_share).collect();
    let Solution { point: mut q, is_optimal } =
        maximize(&mut WithPseudoCounts { f, pseudo_share }, &start)?;
    let sum: f64 = q.iter().sum();
    for share in &mut q {
        *share /= sum;
    }

    let (value, point) = mean_posterior(f, &q);
    let mut curvature = Array2::zeros((n, n));
    let mut factor = Cholesky::default();
    if n < MANY_CLASSES {
        f.add_curvature(&q, &Vec::from_iter(0..n), &mut curvature);
    } else {
        f.add_rough_curvature(&q, &Vec::from_iter(0..n), &mut curvature);
    }
    factor.factor(n, |i, j| {
        rows * q[i] * q[j] * curvature[[i, j]] + if i == j { alpha } else { 0.0 }
    });
    let gamma_shapes = factor.inverse_diagonal().into_iter().map(f64::recip);
    let k = n as f64;
    let total = rows + n as f64 * alpha;
    let log_prior = ln_gamma(k * alpha) - k * ln_gamma(alpha)
        + alpha * q.iter().map(|share| share.ln()).sum::<f64>();
    let log_volume = 0.5 * ((k - 1.0) * TAU.ln() + total.ln() - factor.log_determinant());
    let correction = gamma_shapes.map(stirling_error).sum::<f64>() - stirling_error(total);
    Ok((rows * value + log_prior + log_volume + correction, Solution { point, is_optimal }))
}

fn stirling_error(x: f64) -> f64 {
    ln_gamma(x) - ((x - 0.5) * x.ln() - x + 0.5 * TAU.ln())
}

/// `f(q) + pseudo_share × Σ ln q`.
struct WithPseudoCounts<'a> {
    f: &'a mut dyn Concave,
    pseudo_share: f64,
}

impl Concave for WithPseudoCounts<'_> {
    fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64 {
        if q.contains(&0.0) {
            return f64::NEG_INFINITY;
        }
        let value = self.f.evaluate(q, gradient);
        for (gradient, share) in gradient.iter_mut().zip(q) {
            *gradient += self.pseudo_share / share;
        }
        value + self.pseudo_share * q.iter().map(|share| share.ln()).sum::<f64>()
    }

    fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut ArrayRef2<f64>) {
        self.f.add_curvature(q, classes, out);
        self.add_own_curvature(q, classes, out);
    }

    fn add_rough_curvature(
        &mut self,
        q: &[f64],
        classes: &[usize],
        out: &mut ArrayRef2<f64>,
    ) -> bool {
        self.add_own_curvature(q, classes, out);
        self.f.add_rough_curvature(q, classes, out)
    }
}

impl WithPseudoCounts<'_> {
    fn add_own_curvature(&self, q: &[f64], classes: &[usize], out: &mut ArrayRef2<f64>) {
        for (i, &k) in classes.iter().enumerate() {
            out[[i, i]] += self.pseudo_share / (q[k] * q[k]);
        }
    }
}

#[cfg(test)]
mod tests {
    use ls_kernels::Panel;

    use super::*;
    use crate::solve::MixtureSum;

    #[test]
    fn the_evidence_of_certain_rows_is_the_dirichlet_multinomial() {
        let rows: Vec<f64> =
            [[1.0, 0.0, 0.0]; 7].iter().chain(&[[0.0, 1.0, 0.0]; 2]).flatten().copied().collect();
        let panels: Vec<Panel> = Panel::split(&ls_kernels::matrix(rows, 3)).collect();
        for alpha in [0.1, 1.0] {
            let (evidence, mean) = dirichlet(
                &mut MixtureSum::mean_log_likelihood(&panels, None, 9.0),
                9.0,
                alpha,
                &[0.3; 3],
            )
            .unwrap();
            let counted: f64 =
                [7.0, 2.0, 0.0].iter().map(|count| ln_gamma(count + alpha) - ln_gamma(alpha)).sum();
            assert!(
                (evidence - counted - ln_gamma(3.0 * alpha) + ln_gamma(9.0 + 3.0 * alpha)).abs()
                    < 1e-6
            );
            assert!((mean.point[0] - 7.0 / 9.0).abs() < 1e-12);
        }
    }
}
