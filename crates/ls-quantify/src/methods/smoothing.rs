//! A penalty on the bends of a mix of ordered classes (Bunse, Moreo, Sebastiani and Senz 2024).

use ls_core::ndarray::Array2;
use ls_kernels::{RowOrder, dot, gram, mirror};
use ls_store::State;

use crate::error::{Result, check_setting};
use crate::solve::{Concave, Domain, Quadratic, Solution};

/// Newton's method stops when its step promises less than this.
const TOLERANCE: f64 = 1e-14;
const MAX_STEPS: usize = 100;
const MAX_HALVINGS: i32 = 30;

/// Keeps the curvature invertible where the rows say nothing of some classes.
const DAMPING: f64 = 1e-10;

pub(super) fn check_smoothing(smoothing: f64) -> Result<()> {
    check_setting("smoothing", smoothing, (0.0..=1e6).contains(&smoothing), "from 0 to 1000000")
}

/// A fit's settings. With no smoothing they are those that its stored summaries have.
pub(super) fn with_smoothing(settings: &[u64], smoothing: f64) -> Vec<u64> {
    settings.iter().copied().chain((smoothing > 0.0).then(|| smoothing.to_bits())).collect()
}

pub(super) fn stored_smoothing(state: &State) -> Result<f64> {
    let smoothing = if state.has("smoothing") { state.number("smoothing")? } else { 0.0 };
    check_smoothing(smoothing).map(|()| smoothing)
}

/// `D`, whose row `k` gives `q(k) − 2 q(k + 1) + q(k + 2)`.
pub(super) fn second_differences(n_classes: usize) -> Array2<f64> {
    let entry =
        |(k, class): (usize, usize)| *[1.0, -2.0, 1.0].get(class.wrapping_sub(k)).unwrap_or(&0.0);
    Array2::from_shape_fn((n_classes - 2, n_classes), entry)
}

/// The mix with the greatest `f(q) − smoothing ‖D q‖²`, by Newton's method on the simplex.
pub(super) fn maximize_smoothly(f: &mut dyn Concave, smoothing: f64, n: usize) -> Solution {
    let bends = gram(&second_differences(n).t().as_standard_layout()) * (2.0 * smoothing);
    let at = |f: &mut dyn Concave, q: &[f64]| {
        let mut gradient = vec![0.0; n];
        let mut value = f.evaluate(q, &mut gradient);
        for (k, row) in bends.row_slices().enumerate() {
            gradient[k] -= dot(row, q);
            value -= 0.5 * q[k] * dot(row, q);
        }
        (value, gradient)
    };
    let mut q = vec![1.0 / n as f64; n];
    let (mut value, mut gradient) = at(f, &q);
    for _ in 0..MAX_STEPS {
        let mut h = bends.clone() + DAMPING * Array2::<f64>::eye(n);
        f.add_curvature(&q, &Vec::from_iter(0..n), &mut h);
        mirror(&mut h);
        let linear: Vec<f64> =
            h.row_slices().zip(&gradient).map(|(row, slope)| dot(row, &q) + slope).collect();
        let mut goal = q.clone();
        Quadratic::default().minimize(&h, &linear, Domain::Simplex, &mut goal);
        let promise: f64 = (0..n).map(|k| (gradient[k] - 1.0) * (goal[k] - q[k])).sum();
        if promise <= TOLERANCE * (1.0 + smoothing) {
            return Solution::new(goal, true);
        }
        let step = (0..MAX_HALVINGS).find_map(|halvings| {
            let length = 0.5f64.powi(halvings);
            let next = Vec::from_iter((0..n).map(|k| q[k] + length * (goal[k] - q[k])));
            let found = at(f, &next);
            (found.0 >= value + 0.1 * length * promise - TOLERANCE).then_some((next, found))
        });
        let Some(step) = step else { break };
        (q, (value, gradient)) = step;
    }
    Solution::new(q, false)
}
