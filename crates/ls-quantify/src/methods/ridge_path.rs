//! RLLS's problem, `min ‖r‖ + λ ‖t‖` over `w ≥ 0`, where `r = m − C w` and `t = w − 1`.
//!
//! The optimum of `‖r‖ + λ ‖t‖` also minimises the ridge objective `‖r‖² + μ ‖t‖²`, for the `μ`
//! with `μ ‖t‖ = λ ‖r‖`. The ratio `μ ‖t‖ / ‖r‖` grows with `μ`, so a search in one dimension finds
//! it. The two ends of that path are the kinks of the objective: a zero residual, and `t = 0`.

use ls_core::ndarray::Array2;
use ls_kernels::{RowOrder, add_scaled, dot, gram};

use crate::solve::{Domain, Quadratic, Solution};

/// The path starts at this multiple of `λ`, where the objective is within `10⁻⁹ ‖t‖` of the kink.
const PATH_START: f64 = 1e-9;

/// The smallest ridge that keeps a singular problem well posed.
const SMALLEST_RIDGE: f64 = 1e-15;

/// The search ends when `ln(μ ‖t‖ / (λ ‖r‖))` is this near to 0. The objective is flat there, so
/// its own error is far smaller.
const TOLERANCE: f64 = 1e-8;

/// The search needs about six steps; this many means that something is wrong.
const MAX_STEPS: usize = 100;

/// A residual this short is the rounding of a mean that equals the holdout's.
const NO_SHIFT: f64 = 8.0 * f64::EPSILON;

pub(super) struct Problem {
    /// The transpose of `C`.
    pub(super) joint: Array2<f64>,
    pub(super) lambda: f64,
    gram: Array2<f64>,
}

impl Problem {
    pub(super) fn new(joint: Array2<f64>, lambda: f64) -> Self {
        Self { gram: gram(&joint), joint, lambda }
    }

    /// The weights for a target's mean prediction `m`, and what they would be with no penalty.
    pub(super) fn solve(&self, mean: &[f64]) -> (Solution, Vec<f64>) {
        let mut path = RidgePath::new(self, mean);
        let start = (PATH_START * self.lambda).clamp(SMALLEST_RIDGE, PATH_START).ln();
        let imbalance = path.move_to(start);
        let unregularized = path.solution.point.clone();
        if imbalance < 0.0 {
            path.search(start, imbalance);
        }
        (path.solution, unregularized)
    }

    /// `m − C w`.
    fn residual(&self, weights: &[f64], mean: &[f64]) -> Vec<f64> {
        let mut residual = mean.to_vec();
        for (column, weight) in self.joint.row_slices().zip(weights) {
            add_scaled(&mut residual, -weight, column);
        }
        residual
    }

    /// `Cᵀ x`.
    fn correlations(&self, x: &[f64]) -> Vec<f64> {
        self.joint.row_slices().map(|column| dot(column, x)).collect()
    }
}

/// The ridge solutions for one target.
struct RidgePath<'a> {
    problem: &'a Problem,
    mean: &'a [f64],
    /// `Cᵀ m`.
    correlations: Vec<f64>,
    ridged_gram: Array2<f64>,
    quadratic: Quadratic,
    solution: Solution,
}

impl<'a> RidgePath<'a> {
    fn new(problem: &'a Problem, mean: &'a [f64]) -> Self {
        Self {
            problem,
            mean,
            correlations: problem.correlations(mean),
            ridged_gram: problem.gram.clone(),
            quadratic: Quadratic::for_path(),
            solution: Solution::new(vec![1.0; mean.len()], true),
        }
    }

    /// Solves the ridge problem at `ln μ`, and returns the imbalance `ln(μ ‖t‖ / (λ ‖r‖))`.
    fn move_to(&mut self, ln_mu: f64) -> f64 {
        let mu = ln_mu.exp();
        for k in 0..self.mean.len() {
            self.ridged_gram[[k, k]] = self.problem.gram[[k, k]] + mu;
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

    /// Moves to the optimum by the secant method, given that it lies beyond `low`.
    fn search(&mut self, mut low: f64, mut imbalance: f64) {
        // For large μ, t tends to Cᵀ b / μ and r to b, where b = m − m₀.
        let ones = vec![1.0; self.mean.len()];
        let b = self.problem.residual(&ones, self.mean);
        let slope = norm(&self.problem.correlations(&b));
        if slope <= self.problem.lambda * norm(&b) || norm(&b) < NO_SHIFT {
            self.solution = Solution::new(ones, true);
            return;
        }
        // At this μ, ‖t‖ ≤ ‖Cᵀ b‖ / μ is too small to matter.
        let mut high = (slope / TOLERANCE).ln();
        let mut at = low;
        let mut rate = 1.0;
        for _ in 0..MAX_STEPS {
            let secant = at - imbalance / rate;
            let next = if low < secant && secant < high { secant } else { 0.5 * (low + high) };
            let next_imbalance = self.move_to(next);
            rate = (next_imbalance - imbalance) / (next - at);
            at = next;
            imbalance = next_imbalance;
            if imbalance < 0.0 {
                low = at;
            } else {
                high = at;
            }
            if imbalance.abs() < TOLERANCE || high - low < TOLERANCE {
                return;
            }
        }
        self.solution.is_optimal = false;
    }
}

fn norm(x: &[f64]) -> f64 {
    dot(x, x).sqrt()
}
