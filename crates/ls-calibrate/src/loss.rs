//! The log loss of `softmax(a z + b)`, and its derivatives in `a` and `b`.

use std::ops::Range;

use ls_core::ndarray::Array2;
use ls_kernels::{Panel, RowOrder, add, dot, map_indices, sum, vectorized};

/// With more probabilities than this, a second thread saves more than it costs.
const FEWEST_VALUES_TO_SPLIT: usize = 100_000;

/// A rough model ties two classes only by the rows in which each has this probability.
const LEAST_PROBABILITY: f64 = 1e-3;

/// Writes `a z + b` to `logits`.
pub(crate) fn scale(logs: &Panel, scales: &[f64], biases: &[f64], logits: &mut Panel) {
    logits.reshape(logs.n_rows(), logs.n_columns());
    vectorized(
        #[inline(always)]
        || {
            for (class, (logits, logs)) in logits.columns_mut().zip(logs.columns()).enumerate() {
                let a = scales[class];
                let b = biases[class];
                for (logit, z) in logits.iter_mut().zip(logs) {
                    *logit = a * z + b;
                }
            }
        },
    );
}

/// The parameters are the scales, then the biases.
pub(crate) struct Loss<'a> {
    /// `z`.
    pub(crate) logs: Vec<Panel>,
    pub(crate) labelled: Labelled,
    pub(crate) weights: &'a [f64],
    pub(crate) n_classes: usize,
    pub(crate) n_scales: usize,
    pub(crate) n_biases: usize,
    pub(crate) ridge: f64,
}

/// All that the loss needs of the labels. For each class, sums over its own rows.
pub(crate) struct Labelled {
    /// `Σ weight`.
    masses: Vec<f64>,
    /// `Σ weight × z`, in that class's column.
    logs: Vec<f64>,
}

impl Labelled {
    pub(crate) fn new(logs: &[Panel], labels: &[usize], weights: &[f64], n_classes: usize) -> Self {
        let mut sums = Self { masses: vec![0.0; n_classes], logs: vec![0.0; n_classes] };
        for (row, (&label, weight)) in labels.iter().zip(weights).enumerate() {
            let z = logs[row / Panel::MAX_ROWS].column(label)[row % Panel::MAX_ROWS];
            sums.masses[label] += weight;
            sums.logs[label] += weight * z;
        }
        sums
    }
}

/// The loss around one point, to second order.
pub(crate) struct Model {
    pub(crate) value: f64,
    pub(crate) gradient: Vec<f64>,
    /// The upper triangle of minus the Hessian.
    pub(crate) negated: Array2<f64>,
}

impl Loss<'_> {
    /// Each class's scale, and each class's bias.
    pub(crate) fn per_class(&self, parameters: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (scales, biases) = parameters.split_at(self.n_scales);
        (0..self.n_classes)
            .map(|k| (scales[k % scales.len()], biases.get(k).copied().unwrap_or(0.0)))
            .unzip()
    }

    /// The root mean square of `z`.
    pub(crate) fn typical_logit(&self) -> f64 {
        let squares: f64 = self.logs.iter().flat_map(Panel::columns).map(|z| dot(z, z)).sum();
        (squares / (self.weights.len() * self.n_classes) as f64).sqrt()
    }

    /// A rough model leaves out the ties between classes that small probabilities make.
    pub(crate) fn model(&self, parameters: &[f64], is_rough: bool) -> Model {
        // The parts are fixed, so that any thread count gives the same bits.
        let is_large = self.weights.len() * self.n_classes > FEWEST_VALUES_TO_SPLIT;
        let n_panels = self.logs.len();
        let part_len = if is_large { n_panels.div_ceil(2) } else { n_panels };
        let mut parts = map_indices(n_panels.div_ceil(part_len), |part| {
            self.partial_model(
                parameters,
                is_rough,
                part * part_len..n_panels.min((part + 1) * part_len),
            )
        });
        let mut model = parts.swap_remove(0);
        for part in parts {
            model.value += part.value;
            add(&mut model.gradient, &part.gradient);
            model.negated += &part.negated;
        }
        let (scales, biases) = self.per_class(parameters);
        model.value -= dot(&scales, &self.labelled.logs) + dot(&biases, &self.labelled.masses);
        for class in 0..self.n_classes {
            model.gradient[class % self.n_scales] -= self.labelled.logs[class];
            if self.n_biases > 0 {
                model.gradient[self.n_scales + class] -= self.labelled.masses[class];
            }
        }
        for (index, scale) in parameters[..self.n_scales].iter().enumerate() {
            model.value += 0.5 * self.ridge * (scale - 1.0).powi(2);
            model.gradient[index] += self.ridge * (scale - 1.0);
            model.negated[[index, index]] -= self.ridge;
        }
        model
    }

    /// With `J` the derivative of a row's logits and `s` their softmax, the row's gradient is
    /// `Jᵀ(s − y)` and its Hessian is `Jᵀ diag(s) J − (Jᵀs)(Jᵀs)ᵀ`. This leaves out the labels `y`.
    fn partial_model(&self, parameters: &[f64], is_rough: bool, panels: Range<usize>) -> Model {
        let n = parameters.len();
        let (scales, biases) = self.per_class(parameters);
        let mut model =
            Model { value: 0.0, gradient: vec![0.0; n], negated: Array2::zeros((n, n)) };
        let mut softmax = Panel::default();
        let mut moments = Panel::default();
        for index in panels {
            let logs = &self.logs[index];

            let weights = &self.weights[index * Panel::MAX_ROWS..][..logs.n_rows()];
            scale(logs, &scales, &biases, &mut softmax);
            let log_sums = softmax.softmax();
            model.value += dot(&log_sums[..logs.n_rows()], weights);
            moments.reshape(logs.n_rows(), n);
            self.add_class_terms(logs, &softmax, weights, &mut moments, &mut model);
            if is_rough {
                let own_terms = model.negated.row_slice(0).to_vec();
                let least = LEAST_PROBABILITY * (sum(weights) / weights.len() as f64).sqrt();
                moments.add_rough_gram(|_| least, model.negated.flat_mut());
                // A single scale is tied to every bias, so the first row is always exact.
                vectorized(
                    #[inline(always)]
                    || {
                        for (j, column) in moments.columns().enumerate() {
                            model.negated[[0, j]] = own_terms[j] + dot(moments.column(0), column);
                        }
                    },
                );
            } else {
                moments.add_gram(model.negated.flat_mut());
            }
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
        let n_rows = logs.n_rows();
        let mut buffers = [[0.0; Panel::MAX_ROWS]; 3];
        let [roots, weighted, tilted] = buffers.each_mut().map(|buffer| &mut buffer[..n_rows]);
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
                    // The positions of this class's scale and bias.
                    let a = class % self.n_scales;
                    let b = self.n_scales + class;
                    // Slices of one known length let the loop vectorise.
                    let z = &z[..n_rows];
                    let s = &s[..n_rows];
                    let weights = &weights[..n_rows];
                    let roots = &roots[..n_rows];
                    let weighted = &mut weighted[..n_rows];
                    let tilted = &mut tilted[..n_rows];
                    let moment = &mut moments.column_mut(a)[..n_rows];
                    for row in 0..n_rows {
                        weighted[row] = weights[row] * s[row];
                        tilted[row] = weighted[row] * z[row];
                        moment[row] += roots[row] * s[row] * z[row];
                    }
                    let mass = sum(weighted);
                    let first_moment = sum(tilted);
                    model.gradient[a] += first_moment;
                    model.negated[[a, a]] -= dot(tilted, z);
                    if self.n_biases > 0 {
                        for ((out, s), root) in moments.column_mut(b).iter_mut().zip(s).zip(roots) {
                            *out = root * s;
                        }
                        model.gradient[b] += mass;
                        model.negated[[a, b]] -= first_moment;
                        model.negated[[b, b]] -= mass;
                    }
                }
            },
        );
    }
}
