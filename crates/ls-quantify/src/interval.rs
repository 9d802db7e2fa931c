//! Confidence intervals for the target prior.
//!
//! Take per-row features `f` with class means `M`. The readout `g = eₖᵀ M⁻¹ f` has mean 1 on class
//! `k` and 0 on the others, so its target mean `t` is an unbiased estimate of that class's share,
//! calibrated or not. The interval holds each share `θ` that a score test does not reject:
//!
//! ```text
//! (t − θ)² ≤ z² [ (θ (1 − θ) + θ v + (1 − θ) v̄) / N  +  θ² v / n  +  (1 − θ)² u ]
//!                            the batch                        the holdout
//! ```
//!
//! `v` is the variance of `g` in class `k`, which has `n` holdout rows. `v̄` and `u` are the same
//! terms for the mix of the other classes. This is Wilson's interval for a perfect classifier, and
//! Fieller's for a noisy denominator. It needs nothing of the target but one vector of sums.

use ls_core::Prior;
use ls_kernels::{Cholesky, Panel, dot};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::confusion::class_means;
use crate::error::{Result, check_setting};
use crate::holdout::Holdout;
use crate::solve::gram;

/// Added to `MᵀM`, relative to its diagonal, so that it has an inverse.
const RIDGE: f64 = 1e-13;

/// A readout whose mean on its own class is further than this from 1 does not exist.
const UNIDENTIFIED: f64 = 1e-2;

/// For each class, a range for its share in the population that the target was drawn from.
///
/// Each range holds at the stated level on its own, and contains the estimate. All assume label
/// shift, which [`Diagnostics`](crate::Diagnostics) can test.
#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    level: f64,
    lower: Vec<f64>,
    upper: Vec<f64>,
    covers: Covers,
}

/// The errors that an [`Interval`] allows for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Covers {
    /// The sampling noise of both the batch and the holdout, so it covers the true prior.
    PopulationPrior,
    /// The batch's sampling noise only. The method is biased, and the true prior may lie outside.
    SamplingNoise,
}

impl Covers {
    /// The variant in snake case, as JSON reports give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::PopulationPrior => "population_prior",
            Self::SamplingNoise => "sampling_noise",
        }
    }
}

impl Interval {
    /// An interval from a method of your own.
    pub fn new(level: f64, lower: Vec<f64>, upper: Vec<f64>, covers: Covers) -> Result<Self> {
        check_level(level)?;
        check_setting(
            "the number of upper bounds",
            upper.len() as f64,
            upper.len() == lower.len(),
            "that of the lower bounds",
        )?;
        for (&low, &high) in lower.iter().zip(&upper) {
            check_setting(
                "a lower bound",
                low,
                0.0 <= low && low <= high,
                "from 0 to its upper bound",
            )?;
            check_setting("an upper bound", high, high <= 1.0, "at most 1")?;
        }
        Ok(Self { level, lower, upper, covers })
    }

    /// The confidence level, such as 0.95.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The lower bound of each class's share.
    pub fn lower(&self) -> &[f64] {
        &self.lower
    }

    /// The upper bound of each class's share.
    pub fn upper(&self) -> &[f64] {
        &self.upper
    }

    /// The errors that it allows for.
    pub fn covers(&self) -> Covers {
        self.covers
    }
}

fn check_level(level: f64) -> Result<()> {
    check_setting("the level", level, level > 0.0 && level < 1.0, "between 0 and 1")
}

/// Each class's readout, and its noise in each class of the holdout.
#[derive(Debug)]
pub(crate) struct Readouts {
    /// Row `k` turns features into the readout of class `k`.
    coefficients: Vec<f64>,
    /// Row `k` has that readout's variance in each class.
    variances: Vec<f64>,
    is_identified: Vec<bool>,
    counts: Vec<f64>,
}

impl Readouts {
    /// `rows` has one feature per class for each holdout row.
    pub(crate) fn new(holdout: &Holdout, rows: &[f64]) -> Self {
        let n = holdout.n_classes();
        let means = class_means(rows, holdout.labels(), holdout.counts());
        let mut gram = gram(&means, n);
        for diagonal in gram.iter_mut().step_by(n + 1) {
            *diagonal *= 1.0 + RIDGE;
        }
        let factor = Cholesky::new(&gram, n);
        let mut coefficients = vec![0.0; n * n];
        for feature in 0..n {
            let mut column: Vec<f64> = means[feature..].iter().step_by(n).copied().collect();
            factor.solve(&mut column);
            for (out, value) in coefficients[feature..].iter_mut().step_by(n).zip(column) {
                *out = value;
            }
        }
        let own_means =
            coefficients.chunks_exact(n).zip(means.chunks_exact(n)).map(|(a, mean)| dot(a, mean));
        let is_identified = own_means.map(|mean| (mean - 1.0).abs() < UNIDENTIFIED).collect();

        // Each class starts with two imagined errors, since a small holdout may show none (Agresti
        // and Coull 1998).
        let imagined =
            |index: usize| if index / n == index % n { 2.0 } else { 2.0 / (n - 1) as f64 };
        let mut variances = (0..n * n).map(imagined).collect::<Vec<_>>();
        let mut readouts = Panel::default();
        for (panel, labels) in Panel::split(rows, n).zip(holdout.labels().chunks(Panel::MAX_ROWS)) {
            panel.combine(&coefficients, &mut readouts);
            for (class, (column, sums)) in
                readouts.columns().zip(variances.chunks_exact_mut(n)).enumerate()
            {
                for (g, &label) in column.iter().zip(labels) {
                    sums[label] += (g - f64::from(label == class)).powi(2);
                }
            }
        }
        let counts: Vec<f64> = holdout.counts().iter().map(|&count| count as f64).collect();
        for (sum, count) in variances.iter_mut().zip(counts.iter().cycle()) {
            *sum /= count;
        }
        Self { coefficients, variances, is_identified, counts }
    }

    /// The interval for a target of `n_rows` rows with these mean features.
    pub(crate) fn interval(
        &self,
        mean: &[f64],
        n_rows: usize,
        estimate: &Prior,
        level: f64,
        covers: Covers,
    ) -> Result<Interval> {
        let n = self.counts.len();
        let rows = n_rows as f64;
        per_class(estimate, level, covers, |class, z2| {
            if !self.is_identified[class] {
                return (0.0, 1.0);
            }
            let variances = &self.variances[class * n..][..n];
            // One more row, spread over the classes, defines the others' mix even if they are absent.
            let others =
                (0..n).filter(|&j| j != class).map(|j| (j, estimate[j] + 1.0 / (rows * n as f64)));
            let rest: f64 = others.clone().map(|(_, share)| share).sum();
            let v_rest = others.clone().map(|(j, share)| share / rest * variances[j]).sum::<f64>();
            let batch = [v_rest, 1.0 + variances[class] - v_rest, -1.0].map(|term| term / rows);
            if covers == Covers::SamplingNoise {
                return accepted(estimate[class], z2, batch);
            }
            let u = others
                .map(|(j, share)| (share / rest).powi(2) * variances[j] / self.counts[j])
                .sum::<f64>();
            let holdout = [u, -2.0 * u, u + variances[class] / self.counts[class]];
            let t = dot(&self.coefficients[class * n..][..n], mean);
            accepted(t.clamp(0.0, 1.0), z2, [0, 1, 2].map(|degree| batch[degree] + holdout[degree]))
        })
    }
}

/// Wilson's interval around each estimated share.
pub(crate) fn binomial(n_rows: usize, estimate: &Prior, level: f64) -> Result<Interval> {
    let variance = [0.0, 1.0, -1.0].map(|term| term / n_rows as f64);
    per_class(estimate, level, Covers::SamplingNoise, |class, z2| {
        accepted(estimate[class], z2, variance)
    })
}

fn per_class(
    estimate: &Prior,
    level: f64,
    covers: Covers,
    range: impl Fn(usize, f64) -> (f64, f64),
) -> Result<Interval> {
    check_level(level)?;
    let z = Normal::standard().inverse_cdf((1.0 - level) / 2.0);
    let bounds = estimate.iter().enumerate().map(|(class, &share)| {
        let (low, high) = range(class, z * z);
        (low.min(share), high.max(share))
    });
    let (lower, upper) = bounds.unzip();
    Ok(Interval { level, lower, upper, covers })
}

/// The least and greatest `θ` in [0, 1] with `(t − θ)² ≤ z² V(θ)`, for a quadratic `V`.
fn accepted(t: f64, z2: f64, variance: [f64; 3]) -> (f64, f64) {
    let c = t * t - z2 * variance[0];
    let b = -2.0 * t - z2 * variance[1];
    let a = 1.0 - z2 * variance[2];
    // The form of the roots that does not cancel. Without real roots, both are NaN and drop out.
    let half = -0.5 * (b + (b * b - 4.0 * a * c).sqrt().copysign(b));
    let ends = [(c <= 0.0).then_some(0.0), (a + b + c <= 0.0).then_some(1.0)];
    let candidates = [half / a, c / half].into_iter().chain(ends.into_iter().flatten());
    candidates
        .filter(|theta| (0.0..=1.0).contains(theta))
        .fold((t, t), |(low, high), theta| (low.min(theta.abs()), high.max(theta)))
}
