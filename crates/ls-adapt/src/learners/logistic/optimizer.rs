//! Drives smartcore's L-BFGS to the optimum.
//!
//! Plain L-BFGS needs hundreds of steps when features are correlated or class weights are far
//! apart. So it runs in rounds, each in coordinates where every class's own Hessian, taken at the
//! start of the round, is the identity. The gradient there also measures the distance to the
//! optimum, whatever the features' units.

use std::cell::RefCell;

use ls_kernels::Cholesky;
use smartcore::optimization::first_order::FirstOrderOptimizer;
use smartcore::optimization::first_order::lbfgs::LBFGS;
use smartcore::optimization::line_search::{LineSearchMethod, LineSearchResult};

use super::loss::Loss;

/// The largest entry of the gradient at the optimum. The loss is then within about 10⁻¹¹ of it.
const TOLERANCE: f64 = 3e-7;

/// The steps of the first round. The Hessian changes fastest at the start, so later rounds grow.
const FIRST_ROUND_STEPS: usize = 6;

/// Fits take 20 to 200 steps; this many means that the penalty is too weak to give an optimum.
const MAX_STEPS: usize = 5_000;

/// Past this many coefficients per class, whole Hessians cost more than the steps they save.
const WIDEST_FULL_HESSIAN: usize = 256;

/// Added to the Hessians, so that collinear features and saturated classes take finite steps.
const DAMPING: f64 = 1e-10;

/// A step must gain this share of what its slope promises (Armijo's condition).
const SUFFICIENT_GAIN: f64 = 1e-4;

/// A shorter step than this is lost in rounding.
const SHORTEST_STEP: f64 = 1e-15;

/// The coefficients, and whether they are optimal.
pub(super) fn minimize(loss: &Loss) -> (Vec<f64>, bool) {
    let mut origin = loss.start();
    let mut steps = 0;
    let mut round_steps = FIRST_ROUND_STEPS;
    while steps < MAX_STEPS {
        let round = Round::new(loss, origin);
        let lbfgs = LBFGS { max_iter: round_steps, g_atol: TOLERANCE, ..LBFGS::default() };
        let result = lbfgs.optimize(
            &|z: &Vec<f64>| round.at(z, |value, _| value),
            &|out: &mut Vec<f64>, z: &Vec<f64>| {
                round.at(z, |_, gradient| out.copy_from_slice(gradient))
            },
            &vec![0.0; round.origin.len()],
            &Backtracking,
        );
        // L-BFGS does not say why it stopped.
        let is_optimal =
            round.at(&result.x, |_, gradient| gradient.iter().all(|g| g.abs() <= TOLERANCE));
        origin = round.coefficients(&result.x);
        if is_optimal || result.x.iter().all(|&z| z == 0.0) {
            return (origin, is_optimal);
        }
        steps += round_steps;
        round_steps *= 2;
    }
    (origin, false)
}

/// The loss in one round's coordinates `z`.
struct Round<'a> {
    loss: &'a Loss,
    origin: Vec<f64>,
    /// The Hessian's diagonal blocks, each of `block` coefficients.
    factors: Vec<Cholesky>,
    block: usize,
    /// The last point with its value and gradient: L-BFGS asks about each point five times.
    last: RefCell<(Vec<f64>, f64, Vec<f64>)>,
}

impl<'a> Round<'a> {
    fn new(loss: &'a Loss, origin: Vec<f64>) -> Self {
        let block = if loss.width() <= WIDEST_FULL_HESSIAN { loss.width() } else { 1 };
        let factor = |h: &mut [f64]| {
            for h in h.iter_mut().step_by(block + 1) {
                *h += DAMPING * (*h + DAMPING);
            }
            let mut factor = Cholesky::default();
            factor.factor(block, |i, j| h[i * block + j]);
            factor
        };
        let factors = loss
            .curvatures(&origin, block == 1)
            .chunks_exact_mut(block * block)
            .map(factor)
            .collect();
        Self { loss, origin, factors, block, last: RefCell::default() }
    }

    fn coefficients(&self, z: &[f64]) -> Vec<f64> {
        let mut step = z.to_vec();
        for (z, factor) in step.chunks_exact_mut(self.block).zip(&self.factors) {
            factor.solve_upper(z);
        }
        self.centre(&mut step);
        for (step, origin) in step.iter_mut().zip(&self.origin) {
            *step += origin;
        }
        step
    }

    fn at<T>(&self, z: &[f64], read: impl FnOnce(f64, &[f64]) -> T) -> T {
        let mut last = self.last.borrow_mut();
        if last.0 != z {
            let (value, mut gradient) = self.loss.evaluate(&self.coefficients(z));
            self.centre(&mut gradient);
            for (g, f) in gradient.chunks_exact_mut(self.block).zip(&self.factors) {
                f.solve_lower(g);
            }
            *last = (z.to_vec(), value, gradient);
        }
        read(last.1, &last.2)
    }

    /// Removes the mean over classes. Adding one vector to every class changes no probability, and
    /// the penalty is least without it; left in, those nearly flat directions slow L-BFGS down.
    fn centre(&self, values: &mut [f64]) {
        let width = self.loss.width();
        for column in 0..width {
            let mean =
                values[column..].iter().step_by(width).sum::<f64>() / self.loss.n_classes() as f64;
            for value in values[column..].iter_mut().step_by(width) {
                *value -= mean;
            }
        }
    }
}

/// An Armijo search that gives a step of 0 where smartcore's own would panic.
struct Backtracking;

impl LineSearchMethod<f64> for Backtracking {
    fn search(
        &self,
        f: &dyn Fn(f64) -> f64,
        _: &dyn Fn(f64) -> f64,
        mut alpha: f64,
        start: f64,
        slope: f64,
    ) -> LineSearchResult<f64> {
        while slope < 0.0 && alpha > SHORTEST_STEP {
            let f_x = f(alpha);
            if f_x <= start + SUFFICIENT_GAIN * alpha * slope {
                return LineSearchResult { alpha, f_x };
            }
            // The minimum of the parabola through what is known, kept within safe bounds.
            let parabola = -slope * alpha / (2.0 * (f_x - start - slope * alpha));
            alpha *= if parabola.is_nan() { 0.1 } else { parabola.clamp(0.1, 0.5) };
        }
        LineSearchResult { alpha: 0.0, f_x: start }
    }
}
