//! Newton's method for a smooth concave function on the simplex.
//!
//! Our functions are homogeneous, so maximising `f(q) − Σ q` over `q ≥ 0` gives the same point up
//! to scale (Kim, Carbonetto, Stephens and Anitescu 2020). At the optimum, the gradient of `f` is
//! 1 wherever `q > 0` and at most 1 elsewhere. Each step solves a quadratic program, so a share
//! can reach exactly 0.

use ls_kernels::dot;

use super::{Domain, Quadratic, Solution};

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

/// A concave, increasing, homogeneous function of the class shares.
pub(crate) trait Concave {
    /// Returns the value at `q`, and writes the gradient.
    fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64;

    /// Adds minus the Hessian at `q`, for the given classes, to the upper triangle of `out`.
    fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut [f64]);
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

/// The maximum of `f` on the simplex, up to scale, from a start where `f` is finite.
pub(crate) fn maximize(f: &mut dyn Concave, start: &[f64]) -> Solution {
    let mut here = Point::new(start.to_vec());
    let mut next = Point::new(start.to_vec());
    here.evaluate(f);
    for _ in 0..WARM_UP_STEPS + start.len() / CLASSES_PER_STEP {
        if here.gradient.iter().zip(&here.q).all(|(g, &q)| q == 0.0 || (g - 1.0).abs() < WARM) {
            break;
        }
        for (q, g) in here.q.iter_mut().zip(&here.gradient) {
            *q *= g;
        }
        here.evaluate(f);
    }
    let mut newton = Newton::default();
    for _ in 0..MAX_STEPS {
        if here.is_optimal() {
            break;
        }
        let direction = newton.direction(f, &here);
        if !line_search(f, &here, &direction, &mut next) {
            break;
        }
        std::mem::swap(&mut here, &mut next);
    }
    Solution { is_optimal: here.is_optimal(), point: here.q }
}

#[derive(Default)]
struct Newton {
    quadratic: Quadratic,
    curvature: Vec<f64>,
}

impl Newton {
    /// The way to the maximum of the quadratic model of `f` at `here`.
    fn direction(&mut self, f: &mut dyn Concave, here: &Point) -> Vec<f64> {
        let Point { q, gradient, .. } = here;
        let classes: Vec<usize> =
            (0..q.len()).filter(|&k| q[k] > 0.0 || gradient[k] > 1.0).collect();
        let n = classes.len();
        let h = &mut self.curvature;
        h.clear();
        h.resize(n * n, 0.0);
        f.add_curvature(q, &classes, h);
        for i in 0..n {
            h[i * n + i] += DAMPING * (1.0 + h[i * n + i]);
            for j in 0..i {
                h[i * n + j] = h[j * n + i];
            }
        }
        let mut goal: Vec<f64> = classes.iter().map(|&k| q[k]).collect();
        let linear = |(row, &k): (&[f64], &usize)| dot(row, &goal) + gradient[k] - 1.0;
        let g: Vec<f64> = h.chunks_exact(n).zip(&classes).map(linear).collect();
        // A share that its own curvature would take below 0 starts there, which saves factorisations.
        for (i, _) in
            classes.iter().enumerate().filter(|&(i, &k)| q[k] * h[i * n + i] < 1.0 - gradient[k])
        {
            goal[i] = 0.0;
        }
        // An unfinished solve still gives an ascent direction, and the result is checked anyway.
        self.quadratic.minimize(h, &g, Domain::NonNegative, &mut goal);

        let mut direction = vec![0.0; q.len()];
        for (&k, goal) in classes.iter().zip(goal) {
            direction[k] = goal - q[k];
        }
        direction
    }
}

/// Backtracks along `direction` until the value rises enough, leaving the point in `next`.
fn line_search(f: &mut dyn Concave, here: &Point, direction: &[f64], next: &mut Point) -> bool {
    let slope: f64 = direction.iter().zip(&here.gradient).map(|(d, g)| d * (g - 1.0)).sum();
    let noise = VALUE_NOISE * (1.0 + here.value.abs());
    let largest_gradient = here.largest_gradient().max(LARGEST_GRADIENT);
    // A full step most often fails by emptying a class that a few rows need, so the first
    // retreat is a short one.
    for step in std::iter::once(1.0).chain((0..40).map(|halvings| 0.8 * 0.5f64.powi(halvings))) {
        for ((next, q), d) in next.q.iter_mut().zip(&here.q).zip(direction) {
            *next = (q + step * d).max(0.0);
        }
        next.evaluate(f);
        let rises = next.value >= here.value + 1e-4 * step * slope - noise;
        if rises && next.largest_gradient() <= largest_gradient {
            return true;
        }
    }
    false
}
