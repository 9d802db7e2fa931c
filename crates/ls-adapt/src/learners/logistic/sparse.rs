//! Newton's method with conjugate gradients (Lin, Weng and Keerthi 2008), which needs the features only
//! in products, and few vectors of the coefficients' size.
//!
//! Coefficients are held feature by feature, with the intercepts last. Logits are held row by row.

use ls_core::Weights;
use ls_kernels::{add_scaled, dot, exp, vectorized};

use crate::dataset::Dataset;
use crate::error::Result;
use crate::sparse::SparseRows;

/// A step that gains less than this share of the loss is the last.
const TOLERANCE: f64 = 1e-7;

/// Fits take about ten steps; this many means that the penalty is too weak to give an optimum.
const MAX_STEPS: usize = 100;
const MAX_INNER_STEPS: usize = 500;

/// Conjugate gradients stop when their latest step, times their number, adds this share to their gain
/// (Nash 2000).
const INNER_TOLERANCE: f64 = 0.25;

/// The preconditioner is the penalty and this much of the loss's diagonal (Hsia, Chiang and Lin 2018).
const DIAGONAL_SHARE: f64 = 0.01;

/// The search along a step ends when the slope has fallen to this share.
const FLAT: f64 = 0.01;
const MAX_SEARCH_STEPS: usize = 40;

/// One row of coefficients per class with its intercept last, and whether they are optimal.
pub(super) fn minimize(
    x: &SparseRows,
    data: &Dataset,
    weights: &Weights,
    c: f64,
) -> Result<(Vec<f64>, bool)> {
    data.check_weights(weights)?;
    let k = data.n_classes();
    let problem = Problem {
        x,
        labels: data.labels(),
        weights: data.labels().iter().map(|&label| weights[label]).collect(),
        // Two rows of coefficients ±v/2 stand for the usual single row v, at half its squared norm.
        penalty: if k == 2 { 2.0 } else { 1.0 } / c,
        k,
    };
    let width = x.dim().1;
    let mut coefficients = vec![0.0; width * k];
    coefficients.extend(
        weights.target_prior(data.prior())?.iter().map(|share| share.max(f64::MIN_POSITIVE).ln()),
    );
    let mut logits = problem.times(&coefficients);
    let mut is_optimal = false;
    for _ in 0..MAX_STEPS {
        let (loss, probabilities) = problem.loss(&logits);
        let value = loss + 0.5 * problem.penalized(&coefficients, &coefficients);
        let (step, gain) = problem.newton_step(&coefficients, &probabilities);
        is_optimal = gain <= TOLERANCE * value;
        if !(gain > 0.0 && gain.is_finite()) {
            break;
        }
        let change = problem.times(&step);
        let length = problem.search(&coefficients, &step, &logits, &change, 2.0 * gain);
        add_scaled(&mut coefficients, length, &step);
        add_scaled(&mut logits, length, &change);
        if is_optimal || length == 0.0 {
            break;
        }
    }
    let by_class = (0..k).flat_map(|class| coefficients[class..].iter().step_by(k).copied());
    Ok((by_class.collect(), is_optimal))
}

/// `Σ_rows weight × log loss + ½ penalty ‖coefficients‖²`.
struct Problem<'a> {
    x: &'a SparseRows,
    labels: &'a [usize],
    weights: Vec<f64>,
    penalty: f64,
    k: usize,
}

impl Problem<'_> {
    /// Where the intercepts start.
    fn intercepts(&self) -> usize {
        self.x.dim().1 * self.k
    }

    fn penalized(&self, a: &[f64], b: &[f64]) -> f64 {
        self.penalty * dot(&a[..self.intercepts()], &b[..self.intercepts()])
    }

    /// The logits of some coefficients.
    fn times(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut logits = coefficients[self.intercepts()..].repeat(self.labels.len());
        with_width(
            self.k,
            #[inline(always)]
            |k| {
                for (row, logits) in logits.chunks_exact_mut(k).enumerate() {
                    for (feature, x) in self.x.row(row) {
                        for (logit, v) in logits.iter_mut().zip(&coefficients[feature * k..][..k]) {
                            *logit += x * v;
                        }
                    }
                }
            },
        );
        logits
    }

    /// The penalty's gradient at `at`, plus the features' products with a number for each row and class.
    fn pull_back(&self, at: &[f64], by_row: &[f64], out: &mut [f64]) {
        for (out, v) in out.iter_mut().zip(at) {
            *out = self.penalty * v;
        }
        let (out, intercepts) = out.split_at_mut(self.intercepts());
        intercepts.fill(0.0);
        with_width(
            self.k,
            #[inline(always)]
            |k| {
                for (row, values) in by_row.chunks_exact(k).enumerate() {
                    add_scaled(intercepts, 1.0, values);
                    for (feature, x) in self.x.row(row) {
                        for (sum, value) in out[feature * k..][..k].iter_mut().zip(values) {
                            *sum += x * value;
                        }
                    }
                }
            },
        );
    }

    /// The weighted log loss, and the probabilities.
    fn loss(&self, logits: &[f64]) -> (f64, Vec<f64>) {
        let mut probabilities = logits.to_vec();
        let mut loss = 0.0;
        for (row, (&label, weight)) in
            probabilities.chunks_exact_mut(self.k).zip(self.labels.iter().zip(&self.weights))
        {
            let largest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            for z in row.iter_mut() {
                *z -= largest;
            }
            loss -= weight * row[label];
        }
        exp(&mut probabilities);
        for (row, weight) in probabilities.chunks_exact_mut(self.k).zip(&self.weights) {
            let sum: f64 = row.iter().sum();
            loss += weight * sum.ln();
            for p in row {
                *p /= sum;
            }
        }
        (loss, probabilities)
    }

    /// The loss's gradient in the logits.
    fn residuals(&self, probabilities: &[f64]) -> Vec<f64> {
        let mut residuals = probabilities.to_vec();
        for (row, (&label, weight)) in
            residuals.chunks_exact_mut(self.k).zip(self.labels.iter().zip(&self.weights))
        {
            row[label] -= 1.0;
            for r in row {
                *r *= weight;
            }
        }
        residuals
    }

    /// The loss's Hessian in the logits, times a change of them.
    fn curve(&self, probabilities: &[f64], mut change: Vec<f64>) -> Vec<f64> {
        let rows = change.chunks_exact_mut(self.k).zip(probabilities.chunks_exact(self.k));
        for ((u, p), weight) in rows.zip(&self.weights) {
            let mean: f64 = u.iter().zip(p).map(|(u, p)| u * p).sum();
            for (u, p) in u.iter_mut().zip(p) {
                *u = weight * p * (*u - mean);
            }
        }
        change
    }

    /// The preconditioner's inverse, which is the same for all of a feature's classes.
    fn scales(&self, probabilities: &[f64]) -> Vec<f64> {
        let mut diagonal = vec![self.penalty; self.x.dim().1];
        let mut of_intercepts = self.penalty;
        for (row, p) in probabilities.chunks_exact(self.k).enumerate() {
            let curvature =
                DIAGONAL_SHARE * self.weights[row] * (1.0 - dot(p, p)).max(0.0) / self.k as f64;
            of_intercepts += curvature;
            for (feature, x) in self.x.row(row) {
                diagonal[feature] += curvature * x * x;
            }
        }
        diagonal.into_iter().chain([of_intercepts]).map(f64::recip).collect()
    }

    /// Nearly Newton's step, and the gain that it promises.
    fn newton_step(&self, coefficients: &[f64], probabilities: &[f64]) -> (Vec<f64>, f64) {
        let scales = self.scales(probabilities);
        let [mut gradient, mut step, mut direction, mut product] =
            [(); 4].map(|()| vec![0.0; coefficients.len()]);
        self.pull_back(coefficients, &self.residuals(probabilities), &mut gradient);
        let mut gain = 0.0;
        let mut last_norm = f64::INFINITY;
        for count in 1..=MAX_INNER_STEPS {
            let norm = with_width(
                self.k,
                #[inline(always)]
                |k| {
                    let scaled = || gradient.chunks_exact(k).zip(&scales);
                    let norm: f64 = scaled()
                        .map(|(g, scale)| scale * g.iter().map(|g| g * g).sum::<f64>())
                        .sum();
                    let kept = norm / last_norm;
                    for (d, (g, scale)) in direction.chunks_exact_mut(k).zip(scaled()) {
                        for (d, g) in d.iter_mut().zip(g) {
                            *d = kept * *d - scale * g;
                        }
                    }
                    norm
                },
            );
            self.pull_back(
                &direction,
                &self.curve(probabilities, self.times(&direction)),
                &mut product,
            );
            let length = norm / dot(&direction, &product);
            if !(length > 0.0 && length.is_finite()) {
                return (step, if norm == 0.0 || gain > 0.0 { gain } else { f64::NAN });
            }
            add_scaled(&mut step, length, &direction);
            add_scaled(&mut gradient, length, &product);
            let added = 0.5 * length * norm;
            gain += added;
            if count > 2 && count as f64 * added <= INNER_TOLERANCE * gain {
                break;
            }
            last_norm = norm;
        }
        (step, gain)
    }

    /// The length of a step at which the objective is nearly least. It falls at the rate `fall` at 0.
    fn search(
        &self,
        coefficients: &[f64],
        step: &[f64],
        logits: &[f64],
        change: &[f64],
        fall: f64,
    ) -> f64 {
        let (penalty_slope, penalty_curvature) =
            (self.penalized(coefficients, step), self.penalized(step, step));
        let (mut low, mut length, mut high) = (0.0, 1.0, f64::INFINITY);
        for _ in 0..MAX_SEARCH_STEPS {
            let mut moved = logits.to_vec();
            add_scaled(&mut moved, length, change);
            let (_, probabilities) = self.loss(&moved);
            let slope = dot(&self.residuals(&probabilities), change)
                + penalty_slope
                + length * penalty_curvature;
            if slope.abs() <= FLAT * fall {
                return length;
            }
            (low, high) = if slope < 0.0 { (length, high) } else { (low, length) };
            let curvature =
                dot(&self.curve(&probabilities, change.to_vec()), change) + penalty_curvature;
            let newton = length - slope / curvature;
            let limit = high.min(4.0 * length);
            length = if low < newton && newton < limit { newton } else { 0.5 * (low + limit) };
        }
        low
    }
}

/// Gives `body` the number of classes as a constant where it is small, so that its loops unroll.
#[inline(always)]
fn with_width<R>(k: usize, mut body: impl FnMut(usize) -> R) -> R {
    vectorized(
        #[inline(always)]
        || match k {
            2 => body(2),
            3 => body(3),
            4 => body(4),
            5 => body(5),
            6 => body(6),
            _ => body(k),
        },
    )
}
