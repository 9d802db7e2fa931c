//! `softmax(a z + b)`, and Newton's method for `a` and `b`.

use ls_kernels::{Cholesky, Panel, dot, ln, map_indices, sum, vectorized};

use super::Calibration;

/// When Newton's model promises less than this gain in log loss, its step is the last.
const TOLERANCE: f64 = 1e-11;

/// Fits take about ten steps, or thirty on a holdout with no errors.
const MAX_STEPS: usize = 200;

/// Adding one number to every bias changes nothing, so the Hessian needs this to be invertible.
const DAMPING: f64 = 1e-11;

/// The search starts from logits no larger than this on average. Where the softmax is saturated,
/// the loss is nearly linear and Newton's steps are useless.
const LARGEST_START: f64 = 6.0;

/// The value that stands in for smaller probabilities inside a logarithm.
pub(crate) fn log_floor(values: &[f64]) -> f64 {
    let smallest = values.iter().copied().filter(|&value| value > 0.0).fold(1.0, f64::min);
    let highest = if values.contains(&0.0) { 1.0 } else { 1e-12 };
    (smallest / 2.0).clamp(1e-300, highest)
}

/// Replaces each row by its logarithms less their mean.
pub(crate) fn centred_logs(panel: &mut Panel, floor: f64) {
    let mut means = [0.0; Panel::MAX_ROWS];
    let share = 1.0 / panel.n_columns() as f64;
    vectorized(
        #[inline(always)]
        || {
            for column in panel.columns_mut() {
                for value in column.iter_mut() {
                    *value = value.max(floor);
                }
                ln(column);
                for (mean, log) in means.iter_mut().zip(column) {
                    *mean += share * *log;
                }
            }
            for column in panel.columns_mut() {
                for (log, mean) in column.iter_mut().zip(&means) {
                    *log -= mean;
                }
            }
        },
    );
}

#[derive(Clone, Debug)]
pub(crate) struct Scaling {
    pub(super) scales: Vec<f64>,
    pub(super) biases: Vec<f64>,
    floor: f64,
    pub(crate) is_optimal: bool,
}

impl Scaling {
    /// Minimises the log loss under row weights that sum to 1, plus `ridge / (2 n) × ‖a − 1‖²`.
    pub(crate) fn fit(
        kind: Calibration,
        rows: &[f64],
        labels: &[usize],
        weights: &[f64],
        floor: f64,
        ridge: f64,
    ) -> Self {
        let n_classes = rows.len() / labels.len();
        let mut logs: Vec<Panel> = Panel::split(rows, n_classes).collect();
        for panel in &mut logs {
            centred_logs(panel, floor);
        }
        let loss = Loss {
            logs,
            labels,
            weights,
            n_classes,
            n_scales: if matches!(kind, Calibration::Vector | Calibration::NoBiasVector) {
                n_classes
            } else {
                1
            },
            n_biases: if matches!(kind, Calibration::Vector | Calibration::Bcts) {
                n_classes
            } else {
                0
            },
            ridge: ridge / labels.len() as f64,
        };
        let (parameters, is_optimal) = loss.minimize();
        let (scales, biases) = loss.per_class(&parameters);
        Self { scales, biases, floor, is_optimal }
    }

    /// Calibrates probabilities that are given row by row.
    pub(crate) fn apply(&self, rows: &[f64]) -> Vec<f64> {
        let mut calibrated = Vec::with_capacity(rows.len());
        let mut logits = Panel::default();
        for mut panel in Panel::split(rows, self.scales.len()) {
            centred_logs(&mut panel, self.floor);
            scale(&panel, &self.scales, &self.biases, &mut logits);
            logits.softmax();
            logits.append_rows_to(&mut calibrated);
        }
        calibrated
    }
}

fn scale(logs: &Panel, scales: &[f64], biases: &[f64], logits: &mut Panel) {
    logits.reshape(logs.n_rows(), logs.n_columns());
    vectorized(
        #[inline(always)]
        || {
            for ((logits, logs), (a, b)) in
                logits.columns_mut().zip(logs.columns()).zip(scales.iter().zip(biases))
            {
                for (logit, z) in logits.iter_mut().zip(logs) {
                    *logit = a * z + b;
                }
            }
        },
    );
}

/// The parameters are the scales, then the biases.
struct Loss<'a> {
    logs: Vec<Panel>,
    labels: &'a [usize],
    weights: &'a [f64],
    n_classes: usize,
    n_scales: usize,
    n_biases: usize,
    ridge: f64,
}

struct Model {
    value: f64,
    gradient: Vec<f64>,
    /// The upper triangle of minus the Hessian.
    negated: Vec<f64>,
}

impl Loss<'_> {
    fn per_class(&self, parameters: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (scales, biases) = parameters.split_at(self.n_scales);
        (0..self.n_classes)
            .map(|k| (scales[k % scales.len()], biases.get(k).copied().unwrap_or(0.0)))
            .unzip()
    }

    fn minimize(&self) -> (Vec<f64>, bool) {
        let n = self.n_scales + self.n_biases;
        let size: f64 = self.logs.iter().flat_map(Panel::columns).map(|z| dot(z, z)).sum();
        let typical = (size / (self.labels.len() * self.n_classes) as f64).sqrt();
        let mut parameters = vec![0.0; n];
        parameters[..self.n_scales].fill((LARGEST_START / typical).min(1.0));

        let mut model = self.model(&parameters);
        let mut factor = Cholesky::default();
        for _ in 0..MAX_STEPS {
            let damping = |i: usize, j: usize| {
                if i == j { DAMPING * (model.negated[i * n + i].abs() + 1e-3) } else { 0.0 }
            };
            factor.factor(n, |i, j| damping(i, j) - model.negated[i * n + j]);
            let mut step = model.gradient.clone();
            factor.solve(&mut step);
            let gain = dot(&step, &model.gradient);

            // No step moves a bias by more than the start allows a logit to be.
            let longest = step[self.n_scales..]
                .iter()
                .fold(LARGEST_START, |longest, step| longest.max(step.abs()));
            if gain < TOLERANCE {
                return (
                    parameters
                        .iter()
                        .zip(&step)
                        .map(|(x, step)| x - step * LARGEST_START / longest)
                        .collect(),
                    true,
                );
            }
            let try_length = |halvings: i32| {
                let length = 0.5f64.powi(halvings) * LARGEST_START / longest;
                let next: Vec<f64> =
                    parameters.iter().zip(&step).map(|(x, step)| x - length * step).collect();
                let next_model = self.model(&next);
                (next_model.value <= model.value - 1e-4 * length * gain)
                    .then_some((next, next_model))
            };
            let Some(next) = (0..50).find_map(try_length) else { break };
            (parameters, model) = next;
        }
        (parameters, false)
    }

    fn model(&self, parameters: &[f64]) -> Model {
        // Two fixed halves, so that any thread count gives the same bits.
        let half = self.logs.len().div_ceil(if self.labels.len() * self.n_classes > 100_000 {
            2
        } else {
            1
        });
        let mut parts = map_indices(self.logs.len().div_ceil(half), |part| {
            self.partial_model(parameters, part * half..self.logs.len().min((part + 1) * half))
        });
        let mut model = parts.swap_remove(0);
        for part in parts {
            model.value += part.value;
            crate::confusion::add(&mut model.gradient, &part.gradient);
            crate::confusion::add(&mut model.negated, &part.negated);
        }
        for (index, scale) in parameters[..self.n_scales].iter().enumerate() {
            model.value += 0.5 * self.ridge * (scale - 1.0).powi(2);
            model.gradient[index] += self.ridge * (scale - 1.0);
            model.negated[index * (parameters.len() + 1)] -= self.ridge;
        }
        model
    }

    /// With `J` the derivative of a row's logits and `s` their softmax, the row's gradient is
    /// `Jᵀ(s − y)` and its Hessian is `Jᵀ diag(s) J − (Jᵀs)(Jᵀs)ᵀ`.
    fn partial_model(&self, parameters: &[f64], panels: std::ops::Range<usize>) -> Model {
        let n = parameters.len();
        let (scales, biases) = self.per_class(parameters);
        let mut model = Model { value: 0.0, gradient: vec![0.0; n], negated: vec![0.0; n * n] };
        let mut softmax = Panel::default();
        let mut moments = Panel::default();
        for index in panels {
            let logs = &self.logs[index];
            let rows = index * Panel::MAX_ROWS..index * Panel::MAX_ROWS + logs.n_rows();
            let weights = &self.weights[rows.clone()];
            for (row, (&label, weight)) in self.labels[rows].iter().zip(weights).enumerate() {
                let z = logs.column(label)[row];
                model.value -= weight * (scales[label] * z + biases[label]);
                model.gradient[label % self.n_scales] -= weight * z;
                if let Some(g) =
                    model.gradient.get_mut(self.n_scales + label).filter(|_| self.n_biases > 0)
                {
                    *g -= weight;
                }
            }
            scale(logs, &scales, &biases, &mut softmax);
            model.value += dot(&softmax.softmax()[..logs.n_rows()], weights);
            moments.reshape(logs.n_rows(), n);
            self.add_class_terms(logs, &softmax, weights, &mut moments, &mut model);
            moments.add_gram(&mut model.negated);
        }
        model
    }

    /// Adds `Jᵀs` and `Jᵀ diag(s) J` to the model, and leaves `√weight × Jᵀs` in `moments`.
    fn add_class_terms(
        &self,
        logs: &Panel,
        softmax: &Panel,
        weights: &[f64],
        moments: &mut Panel,
        model: &mut Model,
    ) {
        let n = model.gradient.len();
        let n_rows = logs.n_rows();
        let [mut roots, mut weighted, mut tilted] = [[0.0; Panel::MAX_ROWS]; 3];
        let roots = &mut roots[..n_rows];
        let weighted = &mut weighted[..n_rows];
        let tilted = &mut tilted[..n_rows];
        for column in moments.columns_mut().take(self.n_scales) {
            column.fill(0.0);
        }
        vectorized(
            #[inline(always)]
            || {
                for (root, weight) in roots.iter_mut().zip(weights) {
                    *root = weight.sqrt();
                }
                for (class, (z, s)) in logs.columns().zip(softmax.columns()).enumerate() {
                    let a = class % self.n_scales;
                    let b = self.n_scales + class;
                    let z = &z[..n_rows];
                    let s = &s[..n_rows];
                    let weights = &weights[..n_rows];
                    let moment = &mut moments.column_mut(a)[..n_rows];
                    for row in 0..n_rows {
                        weighted[row] = weights[row] * s[row];
                        tilted[row] = weighted[row] * z[row];
                        moment[row] += roots[row] * s[row] * z[row];
                    }
                    let mass = sum(weighted);
                    let first = sum(tilted);
                    model.gradient[a] += first;
                    model.negated[a * n + a] -= dot(tilted, z);
                    if self.n_biases > 0 {
                        for ((out, s), root) in moments.column_mut(b).iter_mut().zip(s).zip(&*roots)
                        {
                            *out = root * s;
                        }
                        model.gradient[b] += mass;
                        model.negated[a * n + b] -= first;
                        model.negated[b * n + b] -= mass;
                    }
                }
            },
        );
    }
}
