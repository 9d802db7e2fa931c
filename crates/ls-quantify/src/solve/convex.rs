//! Newton's method for a smooth concave function on the simplex.
//!
//! Our functions are homogeneous, so maximising `f(q) − Σ q` over `q ≥ 0` gives the same point up
//! to scale (Kim, Carbonetto, Stephens and Anitescu 2020). At the optimum, the gradient of `f` is
//! 1 wherever `q > 0` and at most 1 elsewhere. Each step solves a quadratic program, so a share
//! can reach exactly 0.

use ls_core::ndarray::{Array2, ArrayRef2};
use ls_kernels::{RowOrder, dot};

use super::quadratic::{Domain, Quadratic};
use super::solution::Solution;
use crate::error::{Result, check_usable};

/// How far the gradient may be from its optimality condition. For a mean log-likelihood, this
/// also bounds the distance to the optimal value.
const TOLERANCE: f64 = 1e-9;

/// Multiplicative (EM) steps come first: they are cheap, and sure to improve a poor start.
const WARM_UP_STEPS: usize = 3;

/// Newton's steps cost more with more classes, so this many classes earn one more EM step.
const CLASSES_PER_STEP: usize = 12;

/// With every gradient this near to 1, the start is good enough for Newton's method.
const WARM: f64 = 0.02;

/// Newton's method needs about ten steps; this many means that something is wrong.
const MAX_STEPS: usize = 200;

/// Keeps the curvature invertible when classes are indistinguishable or explain no row.
const DAMPING: f64 = 1e-10;

/// A step may not leave a gradient above this. It would mean that some rows have almost no
/// likelihood left, and from there Newton's method can only double a share per step.
const LARGEST_GRADIENT: f64 = 4.0;

/// Differences in value below this are rounding noise.
const VALUE_NOISE: f64 = 1e-13;

/// A step must gain this share of what its slope promises (Armijo's condition).
const SUFFICIENT_GAIN: f64 = 1e-4;

/// A full step most often fails by emptying a class that a few rows need, so the first retreat is a
/// short one. Each further one halves the step, until it is lost in rounding.
const FIRST_RETREAT: f64 = 0.8;
const MAX_HALVINGS: i32 = 40;

/// A concave, increasing function of the class shares whose maximum on a ray is at a finite point:
/// a mean log-likelihood, say, or a sum of square roots of mixtures.
pub trait Concave {
    /// Returns the value at `q`, and writes the gradient.
    fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64;

    /// Adds minus the Hessian at `q`, for the given classes, to the upper triangle of `out`.
    fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut ArrayRef2<f64>);
}

struct Point {
    q: Vec<f64>,
    gradient: Vec<f64>,
    value: f64,
}

impl Point {
    fn new(q: Vec<f64>) -> Self {
        Self { gradient: vec![0.0; q.len()], q, value: 0.0 }
    }

    fn evaluate(&mut self, f: &mut dyn Concave) {
        self.value = f.evaluate(&self.q, &mut self.gradient) - self.q.iter().sum::<f64>();
    }

    fn largest_gradient(&self) -> f64 {
        self.gradient.iter().copied().fold(0.0, f64::max)
    }

    fn is_optimal(&self) -> bool {
        let holds =
            |(&q, &g): (&f64, &f64)| g <= 1.0 + TOLERANCE && (q == 0.0 || g >= 1.0 - TOLERANCE);
        self.q.iter().zip(&self.gradient).all(holds)
    }
}

/// The `q ≥ 0` that maximises `f(q) − Σ q`. Where scaling `q` scales `f` or adds a constant to it,
/// that is the maximum of `f` on the simplex, up to scale.
///
/// ```
/// use ls_quantify::ndarray::ArrayRef2;
/// use ls_quantify::solve::{Concave, maximize};
///
/// /// `Σ c ln q`, which is greatest at `q = c`.
/// struct Multinomial([f64; 2]);
///
/// impl Concave for Multinomial {
///     fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64 {
///         gradient.copy_from_slice(&[self.0[0] / q[0], self.0[1] / q[1]]);
///         self.0[0] * q[0].ln() + self.0[1] * q[1].ln()
///     }
///
///     fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut ArrayRef2<f64>) {
///         for (i, &k) in classes.iter().enumerate() {
///             out[[i, i]] += self.0[k] / (q[k] * q[k]);
///         }
///     }
/// }
///
/// let solution = maximize(&mut Multinomial([0.2, 0.8]), &[0.5, 0.5])?;
/// assert!(solution.is_optimal() && (solution.point()[1] - 0.8).abs() < 1e-9);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Unusable`](crate::Error::Unusable) unless `start` has no negative share, and `f` and
/// its gradient are finite there.
pub fn maximize(f: &mut dyn Concave, start: &[f64]) -> Result<Solution> {
    let is_start =
        start.iter().all(|&share| share >= 0.0) && start.iter().any(|&share| share > 0.0);
    check_usable("the solver's start", is_start, "shares that are not negative, and not all 0")?;
    let mut here = Point::new(start.to_vec());
    let mut next = Point::new(start.to_vec());
    here.evaluate(f);
    let is_finite = here.value.is_finite() && here.gradient.iter().all(|g| g.is_finite());
    check_usable("the function to maximise", is_finite, "finite at the start")?;

    for _ in 0..WARM_UP_STEPS + start.len() / CLASSES_PER_STEP {
        if here.gradient.iter().zip(&here.q).all(|(g, &q)| q == 0.0 || (g - 1.0).abs() < WARM) {
            break;
        }
        for (q, g) in here.q.iter_mut().zip(&here.gradient) {
            *q *= g;
        }
        here.evaluate(f);
    }
    let mut quadratic = Quadratic::default();
    for _ in 0..MAX_STEPS {
        if here.is_optimal() {
            break;
        }
        let direction = newton_direction(f, &here, &mut quadratic);
        if !line_search(f, &here, &direction, &mut next) {
            break;
        }
        std::mem::swap(&mut here, &mut next);
    }
    Ok(Solution { is_optimal: here.is_optimal(), point: here.q })
}

/// The way to the maximum of the quadratic model of `f` at `here`.
fn newton_direction(f: &mut dyn Concave, here: &Point, quadratic: &mut Quadratic) -> Vec<f64> {
    let Point { q, gradient, .. } = here;
    let classes: Vec<usize> = (0..q.len()).filter(|&k| q[k] > 0.0 || gradient[k] > 1.0).collect();
    let n = classes.len();
    let mut h = Array2::zeros((n, n));
    f.add_curvature(q, &classes, &mut h);
    for i in 0..n {
        h[[i, i]] += DAMPING * (1.0 + h[[i, i]]);
        for j in 0..i {
            h[[i, j]] = h[[j, i]];
        }
    }
    let mut goal: Vec<f64> = classes.iter().map(|&k| q[k]).collect();
    let linear = |(i, &k): (usize, &usize)| dot(h.row_slice(i), &goal) + gradient[k] - 1.0;
    let g: Vec<f64> = classes.iter().enumerate().map(linear).collect();
    // A share that its own curvature would take below 0 starts there, which saves factorisations.
    for (i, &k) in classes.iter().enumerate() {
        if q[k] * h[[i, i]] < 1.0 - gradient[k] {
            goal[i] = 0.0;
        }
    }
    // An unfinished solve still gives an ascent direction, and the result is checked anyway.
    quadratic.minimize(&h, &g, Domain::NonNegative, &mut goal);

    let mut direction = vec![0.0; q.len()];
    for (&k, goal) in classes.iter().zip(goal) {
        direction[k] = goal - q[k];
    }
    direction
}

/// Backtracks along `direction` until the value rises enough, leaving the point in `next`.
fn line_search(f: &mut dyn Concave, here: &Point, direction: &[f64], next: &mut Point) -> bool {
    let slope: f64 = direction.iter().zip(&here.gradient).map(|(d, g)| d * (g - 1.0)).sum();
    let noise = VALUE_NOISE * (1.0 + here.value.abs());
    let largest_gradient = here.largest_gradient().max(LARGEST_GRADIENT);
    let retreats = (0..MAX_HALVINGS).map(|halvings| FIRST_RETREAT * 0.5f64.powi(halvings));
    for step in std::iter::once(1.0).chain(retreats) {
        for ((next, q), d) in next.q.iter_mut().zip(&here.q).zip(direction) {
            *next = (q + step * d).max(0.0);
        }
        next.evaluate(f);
        let rises = next.value >= here.value + SUFFICIENT_GAIN * step * slope - noise;
        if rises && next.largest_gradient() <= largest_gradient {
            return true;
        }
    }
    false
}
