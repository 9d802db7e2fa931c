//! Regularised learning under label shift (Azizzadenesheli, Liu, Yang and Anandkumar 2019).
//!
//! The optimum of `‖r‖ + λ ‖t‖` also minimises the ridge objective `‖r‖² + μ ‖t‖²`, for the `μ`
//! with `μ ‖t‖ = λ ‖r‖`. The ratio `μ ‖t‖ / ‖r‖` grows with `μ`, so a search in one dimension finds
//! it. The two ends of that path are the kinks of the objective: a zero residual, and `t = 0`.

use ls_core::Weights;
use ls_kernels::dot;

use super::impl_method;
use crate::confusion::Prediction;
use crate::error::{Error, Result, check_setting};
use crate::estimate::Estimate;
use crate::family::{FittedMoments, FittedWeights, Matching};
use crate::holdout::Holdout;
use crate::solve::{Domain, Quadratic, Solution, gram};
use crate::warning::{Warning, WarningKind};

/// The path starts at this multiple of `λ`, where the objective is within `10⁻⁹ ‖t‖` of the kink.
const PATH_START: f64 = 1e-9;

/// The smallest ridge that keeps a singular problem well posed.
const SMALLEST_RIDGE: f64 = 1e-15;

/// The search ends when `ln(μ ‖t‖ / (λ ‖r‖))` is this near to 0. The objective is flat there, so
/// its own error is far smaller.
const TOLERANCE: f64 = 1e-8;

/// The search needs about six steps; this many means that something is wrong.
const MAX_STEPS: usize = 100;

/// The regulariser decided a class's share if it undid most of its shift, and at least this much.
const NOTABLE_SHARE: f64 = 0.01;

/// RLLS: the weights `w = 1 + t`, where `t ≥ −1` minimises `‖C t − (m − m₀)‖ + α ρ ‖t‖`.
///
/// `C` and `m` are as in [`Bbse`](crate::Bbse), and `m₀` is the holdout's mean prediction. With
/// `n` holdout rows and `K` classes, `ρ = 3 (2L / (3n) + sqrt(2L / n))` and `L = ln(2K / δ)`.
/// The penalty pulls towards no shift, and can hide a large change in a rare class; the estimate
/// then carries a warning.
#[derive(Clone, Debug)]
pub struct Rlls {
    prediction: Prediction,
    alpha: f64,
    delta: f64,
}

impl Rlls {
    /// RLLS on the probabilities, with `α = 0.01` and `δ = 0.05`.
    pub fn soft() -> Self {
        Self { prediction: Prediction::Soft, alpha: 0.01, delta: 0.05 }
    }

    /// RLLS on the predicted classes, with the same defaults.
    pub fn hard() -> Self {
        Self { prediction: Prediction::Hard, ..Self::soft() }
    }

    /// Sets the strength `α` of the penalty. At 0, RLLS is BBSE.
    #[must_use]
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the failure probability `δ` of the bound that scales the penalty.
    #[must_use]
    pub fn delta(self, delta: f64) -> Self {
        Self { delta, ..self }
    }

    /// Measures the confusion matrix.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedWeights> {
        check_setting("alpha", self.alpha, self.alpha >= 0.0, "0 or more")?;
        check_setting(
            "delta",
            self.delta,
            self.delta > 0.0 && self.delta < 1.0,
            "between 0 and 1",
        )?;
        let n_classes = holdout.n_classes();
        let n = holdout.n_rows() as f64;
        let l = (2.0 * n_classes as f64).ln() - self.delta.ln();
        let rho = 3.0 * (2.0 * l / (3.0 * n) + (2.0 * l / n).sqrt());

        let mut joint = holdout.confusion(self.prediction).class_means.clone();
        for (column, share) in joint.chunks_exact_mut(n_classes).zip(holdout.label_prior().iter()) {
            for rate in column.iter_mut() {
                *rate *= share;
            }
        }
        let problem = Problem { gram: gram(&joint, n_classes), joint, lambda: self.alpha * rho };
        Ok(FittedWeights(FittedMoments::new(
            holdout.fit_id(
                "rlls",
                &[self.prediction as u64, self.alpha.to_bits(), self.delta.to_bits()],
            ),
            holdout,
            self.prediction,
            problem,
        )))
    }
}

impl_method!(Rlls);

/// In terms of the weights: `min ‖C w − m‖ + λ ‖w − 1‖` over `w ≥ 0`, since `C 1 = m₀`.
#[derive(Debug)]
struct Problem {
    /// `C`, column by column.
    joint: Vec<f64>,
    gram: Vec<f64>,
    lambda: f64,
}

impl Matching for Problem {
    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let mut path = RidgePath::new(self, mean);
        let start = (PATH_START * self.lambda).clamp(SMALLEST_RIDGE, PATH_START).ln();
        let imbalance = path.move_to(start);
        let unregularized = path.solution.point.clone();
        if imbalance < 0.0 {
            path.search(start, imbalance);
        }

        let weights = &path.solution.point;
        let source_prior = holdout.label_prior();
        if dot(weights, source_prior) == 0.0 {
            return Err(Error::Unexplained);
        }
        let decided = holdout.classes_where(|k| {
            let undone = (unregularized[k] - weights[k]).abs();
            undone > (weights[k] - 1.0).abs() && undone * source_prior[k] > NOTABLE_SHARE
        });
        let message = "the regulariser undid most of the shift that the data show; \
                       lower alpha, or compare with BBSE";
        Ok(Estimate::from_weights(source_prior.clone(), Weights::new(weights.iter().copied())?)?
            .with_warnings(path.solution.warning())
            .with_warnings(Warning::about(WarningKind::RegularizerDominates, decided, message)))
    }
}

/// The ridge solutions for one target.
struct RidgePath<'a> {
    problem: &'a Problem,
    mean: &'a [f64],
    /// `Cᵀ m`.
    correlations: Vec<f64>,
    ridged_gram: Vec<f64>,
    quadratic: Quadratic,
    solution: Solution,
}

impl<'a> RidgePath<'a> {
    fn new(problem: &'a Problem, mean: &'a [f64]) -> Self {
        Self {
            problem,
            mean,
            correlations: problem.columns().map(|column| dot(column, mean)).collect(),
            ridged_gram: problem.gram.clone(),
            quadratic: Quadratic::default(),
            solution: Solution { point: vec![1.0; mean.len()], is_optimal: true },
        }
    }

    /// Solves the ridge problem at `ln μ`, and returns `ln(μ ‖t‖ / (λ ‖r‖))`.
    fn move_to(&mut self, ln_mu: f64) -> f64 {
        let n = self.mean.len();
        let mu = ln_mu.exp();
        for index in (0..n * n).step_by(n + 1) {
            self.ridged_gram[index] = self.problem.gram[index] + mu;
        }
        let g: Vec<f64> = self.correlations.iter().map(|c| c + mu).collect();
        let Solution { point: weights, is_optimal } = &mut self.solution;
        *is_optimal = self.quadratic.minimize(&self.ridged_gram, &g, Domain::NonNegative, weights);

        let shift = weights.iter().map(|w| (w - 1.0).powi(2)).sum::<f64>().sqrt();
        let pull = self.problem.lambda * norm(&self.problem.residual(weights, self.mean));
        if pull == 0.0 {
            f64::INFINITY
        } else {
            (mu * shift).max(f64::MIN_POSITIVE).ln() - pull.ln()
        }
    }

    /// Moves to the optimum, given that it lies beyond `low`.
    fn search(&mut self, mut low: f64, mut imbalance: f64) {
        // For large μ, t tends to Cᵀ b / μ and r to −b, where b = m − m₀.
        let ones = vec![1.0; self.mean.len()];
        let b = self.problem.residual(&ones, self.mean);
        let slope: Vec<f64> = self.problem.columns().map(|column| dot(column, &b)).collect();
        if norm(&slope) <= self.problem.lambda * norm(&b) || norm(&b) < f64::EPSILON * 8.0 {
            self.solution = Solution { point: ones, is_optimal: true };
            return;
        }
        // At this μ, ‖t‖ ≤ ‖Cᵀ b‖ / μ is too small to matter.
        let mut high = (norm(&slope) / TOLERANCE).ln();
        let mut at = low;
        let mut rate = 1.0;
        for _ in 0..MAX_STEPS {
            let secant = at - imbalance / rate;
            let next = if low < secant && secant < high { secant } else { 0.5 * (low + high) };
            let next_imbalance = self.move_to(next);
            rate = (next_imbalance - imbalance) / (next - at);
            (at, imbalance) = (next, next_imbalance);
            *(if imbalance < 0.0 { &mut low } else { &mut high }) = at;
            if imbalance.abs() < TOLERANCE || high - low < TOLERANCE {
                return;
            }
        }
        self.solution.is_optimal = false;
    }
}

impl Problem {
    fn columns(&self) -> impl Iterator<Item = &[f64]> {
        self.joint.chunks_exact(self.joint.len().isqrt())
    }

    /// `m − C w`.
    fn residual(&self, weights: &[f64], mean: &[f64]) -> Vec<f64> {
        let mut residual = mean.to_vec();
        for (column, weight) in self.columns().zip(weights) {
            for (r, c) in residual.iter_mut().zip(column) {
                *r -= weight * c;
            }
        }
        residual
    }
}

fn norm(x: &[f64]) -> f64 {
    dot(x, x).sqrt()
}
