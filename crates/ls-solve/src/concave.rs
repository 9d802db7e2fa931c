//! Newton's method for a smooth concave function on the simplex.
//!
//! Our functions are homogeneous, so maximising `f(q) − Σ q` over `q ≥ 0` gives the same point up
//! to scale (Kim, Carbonetto, Stephens and Anitescu 2020). At the optimum, the gradient of `f` is
//! 1 wherever `q > 0` and at most 1 elsewhere. Each step solves a quadratic program, so a share
//! can reach exactly 0.

use ls_kernels::{RowOrder, add_scaled, dot, mirror, vectorized};
use ndarray::{Array2, ArrayRef2};

use crate::optimum::Optimum;
use crate::quadratic::{Domain, Quadratic, descend};

/// How far the gradient may be from its optimality condition. For a mean log-likelihood, this
/// also bounds the distance to the optimal value.
const TOLERANCE: f64 = 1e-9;

/// Multiplicative (EM) steps come first: they are cheap, and sure to improve a poor start.
const WARM_UP_STEPS: usize = 3;

/// Newton's steps cost more with more classes, so this many classes earn one more EM step.
const CLASSES_PER_STEP: usize = 12;
const MOST_EXTRA_STEPS: usize = 4;

/// With this many classes, the curvature is rough at first, and is updated between measurements.
const MANY_CLASSES: usize = 32;

/// It is measured again after a step that leaves more than this share of the error.
const SLOW: f64 = 0.5;

/// After so many rough measurements, the small terms must matter.
const ROUGH_MEASUREMENTS: usize = 6;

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

/// Why [`maximize`] cannot begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum BadStart {
    #[error("the solver's start must be shares that are not negative, and not all 0")]
    NoShares,
    #[error("the function to maximise must be finite at the start")]
    NotFinite,
}

/// A concave, increasing function of the class shares whose maximum on a ray is at a finite point:
/// a mean log-likelihood, say, or a sum of square roots of mixtures.
pub trait Concave {
    /// Returns the value at `q`, and writes the gradient.
    fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64;

    /// Adds minus the Hessian at `q`, for the given classes, to the upper triangle of `out`.
    fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut ArrayRef2<f64>);

    /// The same, but it may leave out small terms. It says whether the curvature costs so much more than
    /// the gradient that the solver should update it, and not ask again at each step.
    fn add_rough_curvature(
        &mut self,
        q: &[f64],
        classes: &[usize],
        out: &mut ArrayRef2<f64>,
    ) -> bool {
        self.add_curvature(q, classes, out);
        false
    }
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

    /// The largest failure of the optimality conditions.
    fn error(&self) -> f64 {
        let error = |(&q, &g): (&f64, &f64)| if q == 0.0 { g - 1.0 } else { (g - 1.0).abs() };
        self.q
            .iter()
            .zip(&self.gradient)
            .map(error)
            .fold(0.0, |most, error| if error <= most || most.is_nan() { most } else { error })
    }

    fn is_optimal(&self) -> bool {
        self.error() <= TOLERANCE
    }

    /// The classes that are present, or would grow.
    fn free_classes(&self) -> Vec<usize> {
        (0..self.q.len()).filter(|&k| self.q[k] > 0.0 || self.gradient[k] > 1.0).collect()
    }
}

/// The `q ≥ 0` that maximises `f(q) − Σ q`. Where scaling `q` scales `f` or adds a constant to it,
/// that is the maximum of `f` on the simplex, up to scale.
///
/// ```
/// use ls_solve::ndarray::ArrayRef2;
/// use ls_solve::{Concave, maximize};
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
/// assert!(solution.is_optimal && (solution.point[1] - 0.8).abs() < 1e-9);
/// # Ok::<(), ls_solve::BadStart>(())
/// ```
///
/// # Errors
///
/// [`BadStart`] unless `start` has no negative share, and `f` and
/// its gradient are finite there.
pub fn maximize(f: &mut dyn Concave, start: &[f64]) -> Result<Optimum, BadStart> {
    let is_start =
        start.iter().all(|&share| share >= 0.0) && start.iter().any(|&share| share > 0.0);
    if !is_start {
        return Err(BadStart::NoShares);
    }
    let mut here = Point::new(start.to_vec());
    let mut next = Point::new(start.to_vec());
    here.evaluate(f);
    let is_finite = here.value.is_finite() && here.gradient.iter().all(|g| g.is_finite());
    if !is_finite {
        return Err(BadStart::NotFinite);
    }

    for _ in 0..WARM_UP_STEPS + (start.len() / CLASSES_PER_STEP).min(MOST_EXTRA_STEPS) {
        if here.gradient.iter().zip(&here.q).all(|(g, &q)| q == 0.0 || (g - 1.0).abs() < WARM) {
            break;
        }
        for (q, g) in here.q.iter_mut().zip(&here.gradient) {
            *q *= g;
        }
        here.evaluate(f);
    }
    let mut model = Model::default();
    for _ in 0..MAX_STEPS {
        if here.is_optimal() {
            break;
        }
        if !model.serves(&here) {
            model.measure(f, &here);
        }
        let direction = model.direction(&here);
        if line_search(f, &here, &direction, &mut next) {
            model.update(&here, &next);
            std::mem::swap(&mut here, &mut next);
        } else if !model.distrust() {
            break;
        }
    }
    Ok(Optimum { is_optimal: here.is_optimal(), point: here.q })
}

/// The quadratic model of `f`.
#[derive(Default)]
struct Model {
    classes: Vec<usize>,
    /// Minus the Hessian, for those classes.
    h: Array2<f64>,
    quadratic: Quadratic,
    measurements: usize,
    /// Whether the latest measurement was exact, and whether `h` may serve the next step.
    is_exact: bool,
    is_kept: bool,
}

impl Model {
    fn serves(&self, here: &Point) -> bool {
        self.is_kept
            && here.free_classes().iter().all(|class| self.classes.binary_search(class).is_ok())
    }

    fn measure(&mut self, f: &mut dyn Concave, here: &Point) {
        self.classes = here.free_classes();
        let is_rough = self.classes.len() >= MANY_CLASSES && self.measurements < ROUGH_MEASUREMENTS;
        if is_rough {
            // A class that has just left may come back.
            self.classes =
                (0..here.q.len()).filter(|&k| here.q[k] > 0.0 || here.gradient[k] > 0.5).collect();
        }
        self.h = Array2::zeros((self.classes.len(), self.classes.len()));
        self.is_kept = false;
        if is_rough {
            self.is_kept = f.add_rough_curvature(&here.q, &self.classes, &mut self.h);
        } else {
            f.add_curvature(&here.q, &self.classes, &mut self.h);
        }
        self.measurements += 1;
        self.is_exact = !self.is_kept;
        self.h.diag_mut().mapv_inplace(|diagonal| diagonal + DAMPING * (1.0 + diagonal));
        mirror(&mut self.h);
    }

    /// After a step that failed: whether a better model is to be had.
    fn distrust(&mut self) -> bool {
        self.is_kept = false;
        self.measurements = ROUGH_MEASUREMENTS;
        !self.is_exact
    }

    /// The way to the model's maximum.
    fn direction(&mut self, here: &Point) -> Vec<f64> {
        let Point { q, gradient, .. } = here;
        let Self { classes, h, quadratic, is_exact, .. } = self;
        let start: Vec<f64> = classes.iter().map(|&k| q[k]).collect();
        let slopes: Vec<f64> = classes.iter().map(|&k| gradient[k] - 1.0).collect();
        let rough_goal = (!*is_exact).then(|| descend(h, &start, slopes.clone())).flatten();
        let goal = rough_goal.unwrap_or_else(|| {
            let linear = |(row, &k): (&[f64], &usize)| dot(row, &start) + gradient[k] - 1.0;
            let g: Vec<f64> = h.row_slices().zip(&*classes).map(linear).collect();
            // A share that its own curvature would take below 0 starts there, which saves factorisations.
            let stays = |i: usize| if start[i] * h[[i, i]] < -slopes[i] { 0.0 } else { start[i] };
            let mut goal: Vec<f64> = (0..start.len()).map(stays).collect();
            // An unfinished solve still gives an ascent direction, and the result is checked anyway.
            quadratic.minimize(h, &g, Domain::NonNegative, &mut goal);
            goal
        });
        let mut direction = vec![0.0; q.len()];
        for (&k, goal) in classes.iter().zip(goal) {
            direction[k] = goal - q[k];
        }
        direction
    }

    /// Keeps the model if the step went well.
    fn update(&mut self, here: &Point, next: &Point) {
        let distance = |point: &Point| -> f64 {
            let terms = self.classes.iter().enumerate().map(|(i, &k)| {
                let curvature = self.h[[i, i]];
                ((point.gradient[k] - 1.0) / curvature).max(-point.q[k]).powi(2) * curvature
            });
            terms.sum::<f64>().sqrt()
        };
        self.is_kept = self.is_kept && distance(next) < SLOW * distance(here);
        if !self.is_kept {
            return;
        }
        // The update of Broyden, Fletcher, Goldfarb and Shanno.
        let step: Vec<f64> = self.classes.iter().map(|&k| next.q[k] - here.q[k]).collect();
        let seen: Vec<f64> =
            self.classes.iter().map(|&k| here.gradient[k] - next.gradient[k]).collect();
        vectorized(
            #[inline(always)]
            || {
                let mut expected = vec![0.0; step.len()];
                for (row, &step) in self.h.row_slices().zip(&step) {
                    add_scaled(&mut expected, step, row);
                }
                let scales = [1.0 / dot(&seen, &step), 1.0 / dot(&expected, &step)];
                if !scales.iter().all(|scale| scale.is_normal() && *scale > 0.0) {
                    return;
                }
                for (i, row) in self.h.row_slices_mut().enumerate() {
                    let (a, b) = (scales[0] * seen[i], scales[1] * expected[i]);
                    for ((h, seen), expected) in row.iter_mut().zip(&seen).zip(&expected) {
                        *h += a * seen - b * expected;
                    }
                }
            },
        );
    }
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
