//! `softmax(a z + b)`, and Newton's method for `a` and `b`.

use ls_core::ndarray::{Array2, ArrayRef2};
use ls_core::{Posteriors, Prior};
use ls_kernels::{Cholesky, Panel, RowOrder, dot, exp, ln, map_if_large, matrix, sum, vectorized};
use ls_store::State;

use crate::error::{Error, Result};
use crate::form::Form;
use crate::logs::{centred_logs, log_floor};
use crate::loss::{Labelled, Loss, Model, scale};

/// When Newton's model promises less than this gain in log loss, its step is the last.
const TOLERANCE: f64 = 1e-11;

/// Rows of this many classes fill vectors by themselves, and need not be turned into panels.
const WIDE_ROWS: usize = 128;

/// Fits take about ten steps, or thirty on a holdout with no errors.
const MAX_STEPS: usize = 200;

/// Adding one number to every bias changes nothing, so the Hessian needs this to be invertible.
const DAMPING: f64 = 1e-11;

/// The curvature that is damped where a saturated softmax leaves none.
const LEAST_CURVATURE: f64 = 1e-3;

/// The search starts from logits no larger than this on average, and a step moves no bias further, unless the one before
/// went as far as it could. Where the softmax is saturated, the loss is nearly linear and Newton's steps are useless.
const LARGEST_LOGIT: f64 = 6.0;

/// A step must gain this share of what its slope promises (Armijo's condition).
const SUFFICIENT_GAIN: f64 = 1e-4;

/// After this many halvings, a step is lost in rounding.
const MAX_HALVINGS: i32 = 50;

/// The operations in a logarithm, about.
const LOG_COST: usize = 8;

/// With this many classes, the first steps use a rough Hessian. Where that is poor, exact ones finish.
const MANY_CLASSES: usize = 256;
const ROUGH_STEPS: usize = 14;

/// A pull of the scales towards 1, worth a thousandth of a row. It decides nothing unless the
/// rows have no errors, where the scales would otherwise grow without end.
const RIDGE: f64 = 1e-3;

/// A fitted `softmax(a z + b)`, where `z` is a row's logarithms less their mean.
#[derive(Clone, Debug)]
pub struct Scaling {
    scales: Vec<f64>,
    biases: Vec<f64>,
    floor: f64,
    is_optimal: bool,
}

impl Scaling {
    /// The scaling with the least log loss on these rows, whose true classes are `labels`.
    ///
    /// # Errors
    ///
    /// Another number of labels, or one that is no class.
    pub fn fit(form: Form, rows: &Posteriors, labels: &[usize]) -> Result<Self> {
        if labels.len() != rows.n_rows() {
            return Err(Error::LabelCount { rows: rows.n_rows(), labels: labels.len() });
        }
        Prior::from_labels(labels, rows.n_classes())?;
        let weights = vec![1.0 / labels.len() as f64; labels.len()];
        Ok(Self::fit_weighted(
            form,
            &rows.view(),
            labels,
            &weights,
            log_floor(rows.as_slice()),
            RIDGE,
        ))
    }

    /// The calibrated rows.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`].
    pub fn calibrate(&self, rows: &Posteriors) -> Result<Posteriors> {
        if rows.n_classes() != self.scales.len() {
            return Err(Error::ClassCount { expected: self.scales.len(), found: rows.n_classes() });
        }
        Ok(Posteriors::new(self.apply(&rows.view()))?)
    }

    /// Minimises the log loss under row weights that sum to 1, plus `ridge / (2 n) × ‖a − 1‖²`.
    /// `rows` are in row order, each with a label and a weight, and `floor` stands in for smaller
    /// probabilities.
    pub fn fit_weighted(
        form: Form,
        rows: &ArrayRef2<f64>,
        labels: &[usize],
        weights: &[f64],
        floor: f64,
        ridge: f64,
    ) -> Self {
        let n_classes = rows.ncols();
        let blocks: Vec<&[f64]> = rows.flat().chunks(Panel::MAX_ROWS * n_classes).collect();
        let logs = map_if_large(LOG_COST * rows.len(), blocks.len(), |block| {
            let mut panel = Panel::from_rows(blocks[block].chunks_exact(n_classes), n_classes);
            centred_logs(&mut panel, floor);
            panel
        });
        let loss = Loss {
            labelled: Labelled::new(&logs, labels, weights, n_classes),
            logs,
            weights,
            n_classes,
            n_scales: if form.has_scale_per_class { n_classes } else { 1 },
            n_biases: if form.has_biases { n_classes } else { 0 },
            ridge: ridge / labels.len() as f64,
        };
        let (parameters, is_optimal) = minimize(&loss);
        let (scales, biases) = loss.per_class(&parameters);
        Self { scales, biases, floor, is_optimal }
    }

    /// The scale `a` of each class.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The bias `b` of each class.
    pub fn biases(&self) -> &[f64] {
        &self.biases
    }

    /// Whether the fit reached its optimum.
    pub fn is_optimal(&self) -> bool {
        self.is_optimal
    }

    /// The calibrated probabilities of each row.
    pub fn apply(&self, rows: &ArrayRef2<f64>) -> Array2<f64> {
        if rows.ncols() >= WIDE_ROWS {
            return self.apply_by_rows(rows);
        }
        let mut calibrated = Vec::with_capacity(rows.len());
        for panel in Panel::split(rows) {
            self.apply_to_panel(panel).append_rows_to(&mut calibrated);
        }
        matrix(calibrated, rows.ncols())
    }

    /// The same for one panel of rows.
    pub fn apply_to_panel(&self, mut rows: Panel) -> Panel {
        let mut logits = Panel::default();
        centred_logs(&mut rows, self.floor);
        scale(&rows, &self.scales, &self.biases, &mut logits);
        logits.softmax();
        logits
    }

    fn apply_by_rows(&self, rows: &ArrayRef2<f64>) -> Array2<f64> {
        let mut calibrated = rows.as_standard_layout().into_owned();
        for row in calibrated.row_slices_mut() {
            vectorized(
                #[inline(always)]
                || {
                    for value in row.iter_mut() {
                        *value = value.max(self.floor);
                    }
                    ln(row);
                    let mean = sum(row) / row.len() as f64;
                    for ((z, scale), bias) in row.iter_mut().zip(&self.scales).zip(&self.biases) {
                        *z = scale * (*z - mean) + bias;
                    }
                    let largest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                    for z in row.iter_mut() {
                        *z -= largest;
                    }
                    exp(row);
                    let inverse = 1.0 / sum(row);
                    for value in row.iter_mut() {
                        *value *= inverse;
                    }
                },
            );
        }
        calibrated
    }

    /// What it has learnt.
    pub fn state(&self) -> State {
        State::of_kind("scaling")
            .with_numbers("scales", &self.scales)
            .with_numbers("biases", &self.biases)
            .with_number("floor", self.floor)
            .with_flag("is_optimal", self.is_optimal)
    }

    /// Opens a [`state`](Self::state).
    ///
    /// # Errors
    ///
    /// It is damaged.
    pub fn restore(state: &State, n_classes: usize) -> ls_store::Result<Self> {
        Ok(Self {
            scales: state.vector("scales", n_classes)?,
            biases: state.vector("biases", n_classes)?,
            floor: state.number("floor")?,
            is_optimal: state.flag("is_optimal")?,
        })
    }
}

/// The parameters, and whether they are optimal.
fn minimize(loss: &Loss<'_>) -> (Vec<f64>, bool) {
    let mut parameters = vec![0.0; loss.n_scales + loss.n_biases];
    parameters[..loss.n_scales].fill((LARGEST_LOGIT / loss.typical_logit()).min(1.0));
    let may_be_rough = parameters.len() >= MANY_CLASSES;
    let mut model = loss.model(&parameters, may_be_rough);
    let mut factor = Cholesky::default();
    let mut radius = LARGEST_LOGIT;

    'steps: for count in 0..MAX_STEPS {
        let step = newton_step(&model, &mut factor);
        let gain = dot(&step, &model.gradient);
        let bias_steps = step[loss.n_scales..].iter().map(|step| step.abs());
        let full_length = radius / bias_steps.fold(radius, f64::max);
        let moved = |length: f64| -> Vec<f64> {
            parameters.iter().zip(&step).map(|(x, step)| x - length * step).collect()
        };
        if gain < TOLERANCE {
            return (moved(full_length), true);
        }
        for halvings in 0..MAX_HALVINGS {
            let length = 0.5f64.powi(halvings) * full_length;
            let next = moved(length);
            let next_model = loss.model(&next, may_be_rough && count < ROUGH_STEPS);
            if next_model.value <= model.value - SUFFICIENT_GAIN * length * gain {
                let was_held_back = halvings == 0 && full_length < 1.0;
                radius =
                    if was_held_back { 2.0 * radius } else { (0.5 * radius).max(LARGEST_LOGIT) };
                parameters = next;
                model = next_model;
                continue 'steps;
            }
        }
        break;
    }
    (parameters, false)
}

/// `H⁻¹ g`.
fn newton_step(model: &Model, factor: &mut Cholesky) -> Vec<f64> {
    factor.factor(model.gradient.len(), |i, j| {
        let hessian = -model.negated[[i, j]];
        if i == j { hessian + DAMPING * (hessian.abs() + LEAST_CURVATURE) } else { hessian }
    });
    let mut step = model.gradient.clone();
    factor.solve(&mut step);
    step
}
