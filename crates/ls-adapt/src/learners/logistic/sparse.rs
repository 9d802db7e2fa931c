//! Newton's method with conjugate gradients (Lin, Weng and Keerthi 2008), which needs the features only
//! in products, and few vectors of the coefficients' size.
//!
//! Coefficients and logits are held as [`Products`] holds them.

use ls_core::Weights;
use ls_kernels::{add_scaled, dot, exp};

use super::products::Products;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::sparse::SparseRows;

/// A step that gains less than this share of the loss with no features is the last.
const TOLERANCE: f64 = 3e-8;

/// With fewer coefficients than this, further steps cost next to nothing.
const FEW_COEFFICIENTS: usize = 100_000;
const FINE_TOLERANCE: f64 = 1e-13;

/// Fits take about ten steps; this many means that the penalty is too weak to give an optimum.
const MAX_STEPS: usize = 100;
const MAX_INNER_STEPS: usize = 500;

/// Conjugate gradients stop when their latest step, times their number, adds this share to their gain
/// (Nash 2000).
const INNER_TOLERANCE: f64 = 0.35;

/// They also stop when they promise this many times the whole loss, since the model is then far off.
const MOST_PROMISE: f64 = 2.0;

/// The preconditioner is the penalty and this much of the loss's diagonal (Hsia, Chiang and Lin 2018).
const DIAGONAL_SHARE: f64 = 0.1;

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
        x: Products::new(x, k),
        labels: data.labels(),
        weights: data.labels().iter().map(|&label| weights[label]).collect(),
        // Two rows of coefficients ±v/2 stand for the usual single row v, at half its squared norm.
        penalty: if k == 2 { 2.0 } else { 1.0 } / c,
        k,
    };
    let mut coefficients = vec![0.0; problem.x.intercepts()];
    coefficients.extend(
        weights.target_prior(data.prior())?.iter().map(|share| share.max(f64::MIN_POSITIVE).ln()),
    );
    let mut logits = problem.x.times(&coefficients);
    let (first, _) = problem.loss(&logits);
    let mut is_optimal = false;
    let tolerance = if coefficients.len() < FEW_COEFFICIENTS { FINE_TOLERANCE } else { TOLERANCE };
    for _ in 0..MAX_STEPS {
        let (loss, probabilities) = problem.loss(&logits);
        let value = loss + 0.5 * problem.penalized(&coefficients, &coefficients);
        let (step, gain) = problem.newton_step(&coefficients, &probabilities, value);
        is_optimal = gain <= TOLERANCE * first;

        if !(gain > 0.0 && gain.is_finite()) {
            break;
        }
        let change = problem.x.times(&step);
        let length = problem.search(&coefficients, &step, &logits, &change, 2.0 * gain);
        add_scaled(&mut coefficients, length, &step);
        add_scaled(&mut logits, length, &change);
        if gain <= tolerance * first || length == 0.0 {
            break;
        }
    }
    let width = x.dim().1 + 1;
    let mut by_class = vec![0.0; k * width];
    for (&feature, values) in
        problem.x.used.iter().chain(&[width - 1]).zip(coefficients.chunks_exact(k))
    {
        for (class, &value) in values.iter().enumerate() {
            by_class[class * width + feature] = value;
        }
    }
    Ok((by_class, is_optimal))
}

/// `Σ_rows weight × log loss + ½ penalty ‖coefficients‖²`.
struct Problem<'a> {
    x: Products,
    labels: &'a [usize],
    weights: Vec<f64>,
    penalty: f64,
    k: usize,
}

impl Problem<'_> {
    fn penalized(&self, a: &[f64], b: &[f64]) -> f64 {
        self.penalty * dot(&a[..self.x.intercepts()], &b[..self.x.intercepts()])
    }

    /// The penalty's gradient at `at`, plus the features' products with a number for each row and class.
    fn pull_back(&self, at: &[f64], by_row: &[f64], out: &mut [f64]) {
        self.x.transposed_times(by_row, out);
        add_scaled(&mut out[..self.x.intercepts()], self.penalty, at);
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

    fn preconditioner(&self, probabilities: &[f64]) -> Preconditioner {
        let curvature = |(p, weight): (&[f64], &f64)| {
            weight * (1.0 - dot(p, p)).max(f64::EPSILON) / self.k as f64
        };
        let curvatures: Vec<f64> =
            probabilities.chunks_exact(self.k).zip(&self.weights).map(curvature).collect();
        let total: f64 = curvatures.iter().sum();

        let of_feature = |&feature: &usize| {
            let (mut sum, mut squares) = (0.0, 0.0);
            for (row, x) in self.x.columns.row(feature) {
                sum += curvatures[row] * x;
                squares += curvatures[row] * x * x;
            }
            let mean = sum / total;
            (mean, 1.0 / (self.penalty + DIAGONAL_SHARE * (squares - mean * sum).max(0.0)))
        };
        Preconditioner {
            features: self.x.used.iter().map(of_feature).collect(),
            intercept: 1.0 / (DIAGONAL_SHARE * total),
        }
    }

    /// Nearly Newton's step, and the gain that it promises.
    fn newton_step(
        &self,
        coefficients: &[f64],
        probabilities: &[f64],
        value: f64,
    ) -> (Vec<f64>, f64) {
        let preconditioner = self.preconditioner(probabilities);
        let [mut gradient, mut step, mut direction, mut product] =
            [(); 4].map(|()| vec![0.0; coefficients.len()]);
        self.pull_back(coefficients, &self.residuals(probabilities), &mut gradient);
        let mut gain = 0.0;
        let mut last_norm = f64::INFINITY;
        for count in 1..=MAX_INNER_STEPS {
            let norm = preconditioner.apply(&gradient, &mut product);
            let kept = norm / last_norm;
            for (d, scaled) in direction.iter_mut().zip(&product) {
                *d = kept * *d - scaled;
            }
            self.pull_back(
                &direction,
                &self.curve(probabilities, self.x.times(&direction)),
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

            if gain > MOST_PROMISE * value
                || (count > 2 && count as f64 * added <= INNER_TOLERANCE * gain)
            {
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

/// The inverse of a diagonal Hessian for centred features, which is the same for all classes.
struct Preconditioner {
    /// Each feature's mean and scale.
    features: Vec<(f64, f64)>,
    intercept: f64,
}

impl Preconditioner {
    /// Writes the scaled gradient, and returns its product with the gradient.
    fn apply(&self, gradient: &[f64], out: &mut [f64]) -> f64 {
        let k = gradient.len() / (self.features.len() + 1);
        let (of_features, of_intercepts) = gradient.split_at(gradient.len() - k);
        let (scaled, intercepts) = out.split_at_mut(of_features.len());
        for (out, g) in intercepts.iter_mut().zip(of_intercepts) {
            *out = self.intercept * g;
        }
        for ((out, g), (mean, scale)) in
            scaled.chunks_exact_mut(k).zip(of_features.chunks_exact(k)).zip(&self.features)
        {
            for class in 0..k {
                out[class] = scale * (g[class] - mean * of_intercepts[class]);
                intercepts[class] -= mean * out[class];
            }
        }
        dot(gradient, out)
    }
}
