//! The mix of a batch if only the mix has changed.
//!
//! Its prior is a mixture of Dirichlet(1), which is any mix, and Dirichlet(0.1), which is a few classes.
//! Each gives the mean posterior of the rows, at its mode of the log-shares, and the two are averaged by
//! their evidence. Such a mean follows the prior only as far as the rows are in doubt, so a sharp
//! classifier is hardly shrunk at all.

use std::f64::consts::TAU;
use std::sync::Arc;

use ls_core::ndarray::{Array2, ArrayRef2};
use ls_kernels::Cholesky;
use ls_quantify::calibration::LikelihoodModel;
use ls_quantify::family::{Likelihoods, mean_posterior};
use ls_quantify::solve::{Concave, Solution, maximize};
use ls_quantify::{Posteriors, Prior, Recalibration, Result, Warning, WarningKind};
use ls_store::State;
use statrs::function::gamma::ln_gamma;

use crate::likelihood::Likelihood;
use crate::sample::Sample;

/// The concentration of each prior, and the prior odds of the second.
const ANY_MIX: f64 = 1.0;
const ALPHA_OF_FEW: f64 = 0.1;
const ODDS_OF_FEW: f64 = 0.5;

/// A share that is merely unlikely is still better shrunk, so this chance is tiny.
const RULED_OUT: f64 = 1e-9;

/// With this many classes, the evidence rests on a rough curvature.
const MANY_CLASSES: usize = 256;

pub(crate) struct LabelShift {
    likelihood: Arc<Likelihood>,
    /// The independent holdout rows of each class.
    counts: Vec<f64>,
    source_prior: Prior,
}

impl LabelShift {
    pub(crate) fn new(likelihood: Arc<Likelihood>, sample: &Sample) -> Self {
        Self {
            likelihood,
            counts: sample.counts.clone(),
            source_prior: sample.source_prior.clone(),
        }
    }
}

impl Likelihoods for LabelShift {
    fn per_row(&self, rows: &Posteriors) -> Array2<f64> {
        self.likelihood.likelihoods(rows)
    }

    fn recalibration(&self) -> Option<Recalibration> {
        Some(Recalibration::from_likelihoods(self.likelihood.clone(), &self.source_prior))
    }

    fn refine(&self, f: &mut dyn Concave, batch_rows: f64, maximum: Solution) -> Result<Solution> {
        // The likelihoods are themselves estimates. Counting their noise, the batch is worth fewer rows.
        let holdout_noise: f64 =
            maximum.point().iter().zip(&self.counts).map(|(q, count)| q * q / count).sum();
        let rows = 1.0 / (1.0 / batch_rows + holdout_noise);

        let (of_any, any) = dirichlet(f, rows, ANY_MIX, maximum.point())?;
        if is_beyond_any_mix(any.point()) {
            return Ok(maximum);
        }
        let (of_few, few) = dirichlet(f, rows, ALPHA_OF_FEW, maximum.point())?;
        let weight = 1.0 / (1.0 + ODDS_OF_FEW * (of_few - of_any).exp());
        let shares = any
            .point()
            .iter()
            .zip(few.point())
            .map(|(any, few)| weight * any + (1.0 - weight) * few);
        Ok(Solution::new(
            shares.collect(),
            maximum.is_optimal() && any.is_optimal() && few.is_optimal(),
        ))
    }

    fn warnings(&self) -> Vec<Warning> {
        let message = "the fit of the likelihood stopped before it reached the optimum";
        Vec::from_iter(
            (!self.likelihood.is_optimal())
                .then(|| Warning::new(WarningKind::NotConverged, message)),
        )
    }

    fn state(&self) -> Option<State> {
        Some(State::of_kind("auto").with_part("likelihood", self.likelihood.state()))
    }
}

/// Whether the first prior all but rules out its own estimate, and so would shrink it wrongly.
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
    let mode = maximize(&mut WithPseudoCounts { f, pseudo_share }, &start)?;
    let q = Prior::from_counts(mode.point().iter().copied())?;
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
    Ok((
        rows * value + log_prior + log_volume + correction,
        Solution::new(point, mode.is_optimal()),
    ))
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
    use super::*;

    /// The mean log-likelihood of rows that are certain of their classes, which have these shares.
    struct Certain([f64; 3]);

    impl Concave for Certain {
        fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64 {
            for ((gradient, share), q) in gradient.iter_mut().zip(self.0).zip(q) {
                *gradient = share / q;
            }
            self.0.iter().zip(q).map(|(share, q)| share * q.ln()).sum()
        }

        fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut ArrayRef2<f64>) {
            for (i, &k) in classes.iter().enumerate() {
                out[[i, i]] += self.0[k] / (q[k] * q[k]);
            }
        }
    }

    #[test]
    fn the_evidence_of_certain_rows_is_the_dirichlet_multinomial() {
        let counts = [7.0, 2.0, 0.0];
        for alpha in [0.1, 1.0] {
            let mut rows = Certain(counts.map(|count| count / 9.0));
            let (evidence, mean) = dirichlet(&mut rows, 9.0, alpha, &[0.3; 3]).unwrap();
            let counted: f64 =
                counts.iter().map(|count| ln_gamma(count + alpha) - ln_gamma(alpha)).sum();
            assert!(
                (evidence - counted - ln_gamma(3.0 * alpha) + ln_gamma(9.0 + 3.0 * alpha)).abs()
                    < 1e-6
            );
            assert!((mean.point()[0] - 7.0 / 9.0).abs() < 1e-12);
        }
    }
}
