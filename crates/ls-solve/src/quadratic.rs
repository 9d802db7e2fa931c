//! An active-set method for `min ½ xᵀHx − gᵀx` over `x ≥ 0`, or over the simplex.
//!
//! It is Lawson and Hanson's method with block moves: it frees every variable whose multiplier is
//! negative, and first tries fixing every negative variable at once. A move is taken only if it
//! lowers the objective, so it cannot cycle, and a few factorisations suffice at any size.

use ls_kernels::{Cholesky, RowOrder, add_scaled, dot, vectorized};
use ndarray::ArrayRef2;

/// A multiplier smaller than this share of the terms that make it up is rounding noise.
const MULTIPLIER_TOLERANCE: f64 = 1e-13;

/// A solve takes a few moves at any size. These limits only end one that rounding has stalled.
const MAX_MOVES: usize = 50;
const MAX_MOVES_PER_VARIABLE: usize = 10;

/// With this many variables, a few cheap sweeps first find the face, and save factorisations.
const MANY_VARIABLES: usize = 32;

/// An old factor serves if so many steps, each shorter than the last by this rate, leave this error.
const MAX_REFINEMENTS: usize = 6;
const SLOWEST_RATE: f64 = 0.02;
const REFINED: f64 = 1e-13;

/// Where the solution must lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Domain {
    /// No share is below 0.
    NonNegative,
    /// No share is below 0, and they sum to 1.
    Simplex,
}

/// An active-set solver of `min ½ xᵀHx − gᵀx`, which keeps its memory between problems.
#[derive(Debug, Default)]
pub struct Quadratic {
    factor: Cholesky,
    free: Vec<usize>,
    packed: Vec<f64>,
    ones: Vec<f64>,
    /// Whether each problem is near the one before, whose solution is its start.
    is_on_path: bool,
    /// The face of the latest factor.
    factored: Vec<usize>,
}

impl Quadratic {
    /// For a run of problems on `x ≥ 0`, each of which starts from the solution before.
    pub fn for_path() -> Self {
        Self { is_on_path: true, ..Self::default() }
    }

    /// Reaches the minimum on the face from `x` by the latest factor, if that is near enough.
    fn refine(&mut self, h: &[f64], g: &[f64], x: &mut [f64]) -> bool {
        let Self { factor, free, packed, .. } = self;
        let mut last = f64::INFINITY;
        for _ in 0..MAX_REFINEMENTS {
            packed.clear();
            packed.extend(free.iter().map(|&i| g[i] - dot(&h[i * g.len()..][..g.len()], x)));
            factor.solve(packed);
            for (&i, step) in free.iter().zip(&*packed) {
                x[i] += step;
            }
            let step = (dot(packed, packed) / dot(x, x)).sqrt();
            let rate = if last.is_finite() { step / last } else { 1.0 };
            if step * rate <= REFINED || (last.is_finite() && rate > SLOWEST_RATE) {
                return step * rate <= REFINED;
            }
            last = step;
        }
        false
    }

    /// Moves a feasible `x` to the minimum, and says whether the optimality conditions hold.
    ///
    /// `h` is symmetric and positive definite. The variables that are 0 in `x` start as fixed.
    pub fn minimize(
        &mut self,
        h: &ArrayRef2<f64>,
        g: &[f64],
        domain: Domain,
        x: &mut [f64],
    ) -> bool {
        let n = g.len();
        let is_warm = self.is_on_path && n >= MANY_VARIABLES && !self.factored.is_empty();
        if n >= MANY_VARIABLES && domain == Domain::NonNegative && !is_warm {
            let slopes = h.row_slices().zip(g).map(|(row, g)| g - dot(row, x)).collect();
            if let Some(near) = descend(h, x, slopes) {
                x.copy_from_slice(&near);
            }
        }
        let h = h.flat();
        let row = |i: usize| &h[i * n..][..n];
        let objective = |x: &[f64]| -> f64 {
            (0..n).filter(|&i| x[i] > 0.0).map(|i| x[i] * (0.5 * dot(row(i), x) - g[i])).sum()
        };
        let mut free: Vec<usize> = (0..n).filter(|&i| x[i] > 0.0).collect();
        let mut goal = vec![0.0; n];
        let mut trial = vec![0.0; n];

        for _ in 0..MAX_MOVES + MAX_MOVES_PER_VARIABLE * n {
            self.free.clone_from(&free);
            goal.copy_from_slice(x);
            let is_refined = is_warm && self.factored == free && self.refine(h, g, &mut goal);
            let mut level =
                if is_refined { 0.0 } else { self.minimize_on_face(h, g, domain, &mut goal) };
            trial.copy_from_slice(&goal);
            while self.free.iter().any(|&i| trial[i] < 0.0) {
                self.free.retain(|&i| trial[i] > 0.0);
                level = self.minimize_on_face(h, g, domain, &mut trial);
            }
            if self.free.len() < free.len() && objective(&trial) >= objective(x) {
                step_to_boundary(x, &goal, &mut free);
                continue;
            }
            x.copy_from_slice(&trial);

            let wants_to_grow = |i: usize| {
                let curvature = dot(row(i), x);
                let size = g[i].abs() + curvature.abs() + level.abs();
                g[i] - curvature - level > MULTIPLIER_TOLERANCE * size
            };
            free.clear();
            free.extend((0..n).filter(|&i| x[i] > 0.0 || wants_to_grow(i)));
            if free.iter().all(|&i| x[i] > 0.0) {
                return true;
            }
        }
        false
    }

    /// The minimum with only `self.free` allowed to differ from 0, and no bounds on those.
    /// Returns the multiplier of `Σ x = 1`.
    fn minimize_on_face(&mut self, h: &[f64], g: &[f64], domain: Domain, x: &mut [f64]) -> f64 {
        let Self { factor, free, packed, ones, factored, is_on_path } = self;
        if *is_on_path {
            factored.clone_from(free);
        }
        factor.factor(free.len(), |i, j| h[free[i] * g.len() + free[j]]);
        packed.clear();
        packed.extend(free.iter().map(|&i| g[i]));
        factor.solve_lower(packed);
        let mut level = 0.0;
        if domain == Domain::Simplex {
            ones.clear();
            ones.resize(free.len(), 1.0);
            factor.solve_lower(ones);
            level = (dot(ones, packed) - 1.0) / dot(ones, ones);
            for (x, one) in packed.iter_mut().zip(&*ones) {
                *x -= level * one;
            }
        }
        factor.solve_upper(packed);
        x.fill(0.0);
        for (&i, &value) in free.iter().zip(&*packed) {
            x[i] = value;
        }
        level
    }
}

/// The minimum over `x ≥ 0` to about three digits of the way there, by exact steps in one variable at a
/// time. `slopes` are `g − H start`. Where `H` is far from diagonal, it gives up.
pub(crate) fn descend(h: &ArrayRef2<f64>, start: &[f64], mut slopes: Vec<f64>) -> Option<Vec<f64>> {
    const MAX_SWEEPS: usize = 12;
    const LAST_GAIN: f64 = 1e-5;
    let mut x = start.to_vec();
    let mut total = 0.0;
    let inverses: Vec<f64> = h.diag().iter().map(|diagonal| 1.0 / diagonal).collect();
    let is_done = vectorized(
        #[inline(always)]
        || {
            for _ in 0..MAX_SWEEPS {
                let mut gain = 0.0;
                for (i, row) in h.row_slices().enumerate() {
                    let step = (slopes[i] * inverses[i]).max(-x[i]);
                    if step != 0.0 {
                        gain += step * slopes[i];
                        x[i] += step;
                        add_scaled(&mut slopes, -step, row);
                    }
                }
                total += gain;
                if gain <= LAST_GAIN * total {
                    return true;
                }
            }
            false
        },
    );
    is_done.then_some(x)
}

/// Moves `x` towards `goal` until a variable reaches 0, and fixes that variable.
fn step_to_boundary(x: &mut [f64], goal: &[f64], free: &mut Vec<usize>) {
    let room = |x: f64, goal: f64| if goal < 0.0 { x / (x - goal) } else { f64::INFINITY };
    let step = free.iter().map(|&i| room(x[i], goal[i])).fold(1.0, f64::min);
    free.retain(|&i| {
        let stays_free = room(x[i], goal[i]) > step;
        x[i] = if stays_free { (x[i] + step * (goal[i] - x[i])).max(0.0) } else { 0.0 };
        stays_free
    });
}
