//! Which classes the classifier's predictions fail to separate.
//!
//! With `G = MᵀM`, the estimator `aₖ = M G⁻¹ eₖ` has mean 1 on class `k` and 0 on every other
//! class. Its length is the factor by which noise in the mean prediction reaches the share of `k`,
//! and one over its length is the distance from that class's column to the span of the others.

use ls_core::ClassId;
use ls_core::ndarray::{Array2, Axis};
use ls_kernels::{Cholesky, RowOrder, gram};

use crate::confusion::confusion;
use crate::holdout::Holdout;
use crate::prediction::Prediction;
use crate::spread::Spread;
use crate::warning::{Warning, WarningKind};

/// Added to `G` so that it has an inverse. Dependent columns then amplify by about 10⁶.
const RIDGE: f64 = 1e-13;

/// An amplification that only the ridge kept finite.
const SINGULAR: f64 = 1e5;

/// Past this amplification, a batch of 1,000 predicted labels leaves a share uncertain by about 0.15.
const ILL_CONDITIONED: f64 = 10.0;

/// A rare class's probabilities are small, and so is their noise, which may then be amplified with no
/// harm. The harm starts where 1,000 rows leave a standard error of 0.1, at this deviation of one row.
const NOISY_ESTIMATOR: f64 = 3.0;

/// Below this amplification a class is plainly separate, and is spared the test on every row.
const PLAINLY_SEPARATE: f64 = 2.0;

/// A column is separate if it lies this many standard errors from the span of the others.
const STANDARD_ERRORS: f64 = 3.0;

/// Noise gives every class a small part in a dependence among others. A class whose part is below
/// this share of the largest is not blamed for it.
const BYSTANDER: f64 = 0.1;

/// With fewer holdout rows, a class's rates are uncertain by more than 0.15.
const RARE_CLASS_ROWS: usize = 10;

/// How far each class's mean prediction is from the others'. Measuring it costs `K³`.
pub(crate) struct Separability<'a> {
    holdout: &'a Holdout,
    prediction: Prediction,
    /// Row `k` is the estimator of class `k`.
    estimators: Array2<f64>,
    /// `G⁻¹`. Row `k` is the mix of the class means that makes the estimator of class `k`.
    mixes: Array2<f64>,
}

impl<'a> Separability<'a> {
    pub(crate) fn new(holdout: &'a Holdout, prediction: Prediction) -> Self {
        let class_means = confusion(holdout, prediction);
        let mut gram = gram(&class_means);
        gram.diag_mut().mapv_inplace(|diagonal| diagonal + RIDGE);
        let factor = Cholesky::new(&gram);
        let mixes = factor.solve_columns(&Array2::eye(holdout.n_classes()));
        Self { holdout, prediction, estimators: factor.solve_columns(&class_means), mixes }
    }

    /// The classes whose mean predictions are linearly dependent.
    pub(crate) fn singular_classes(&self) -> Vec<ClassId> {
        self.holdout.classes_where(|class| self.amplification(class) >= SINGULAR)
    }

    /// The warnings that the holdout deserves.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let holdout = self.holdout;
        let mut is_separate = vec![true; holdout.n_classes()];
        let mut is_ill_conditioned = vec![false; holdout.n_classes()];
        let doubted: Vec<usize> = (0..holdout.n_classes())
            .filter(|&k| self.amplification(k) >= PLAINLY_SEPARATE)
            .collect();
        for (&class, variances) in
            doubted.iter().zip(self.estimator_variances(&doubted).row_slices())
        {
            let amplification = self.amplification(class);
            is_separate[class] = amplification < SINGULAR && self.beats_noise(class, variances);
            is_ill_conditioned[class] = amplification > ILL_CONDITIONED
                && variances.iter().any(|variance| variance.sqrt() > NOISY_ESTIMATOR);
        }
        let independent = holdout.independent_rows(holdout.counts());
        let warnings = [
            Warning::about(
                WarningKind::RareClass,
                holdout.classes_where(|k| independent[k] < RARE_CLASS_ROWS as f64),
                format_args!(
                    "fewer than {RARE_CLASS_ROWS} holdout rows, so the estimated share is unreliable"
                ),
            ),
            Warning::about(
                WarningKind::IndistinguishableClasses,
                holdout.classes_where(|k| !is_separate[k]),
                "the classifier's predictions do not tell such rows from a mix of other classes, so \
                 the data do not settle how their mass is split",
            ),
            Warning::about(
                WarningKind::IllConditioned,
                holdout.classes_where(|k| is_separate[k] && is_ill_conditioned[k]),
                format_args!(
                    "the classifier separates such rows so weakly that noise in the estimate is \
                     amplified over {ILL_CONDITIONED} times"
                ),
            ),
        ];
        warnings.into_iter().flatten().collect()
    }

    /// The length of a class's estimator.
    fn amplification(&self, class: usize) -> f64 {
        let mix = self.mixes.row_slice(class);
        let is_bystander = mix.iter().any(|other| BYSTANDER * other.abs() > mix[class]);
        if is_bystander { 1.0 } else { mix[class].sqrt() }
    }

    /// Whether a class's distance from the others exceeds the holdout's sampling noise.
    fn beats_noise(&self, class: usize, variances: &[f64]) -> bool {
        let mix = self.mixes.row_slice(class);
        // The estimator of the combination `mix / mix[class]` of class means is 1. This is its variance.
        let independent = self.holdout.independent_rows(self.holdout.counts());
        let mut variance = 0.0;
        for (k, in_class) in variances.iter().enumerate() {
            variance += in_class * (mix[k] / mix[class]).powi(2) / independent[k];
        }
        STANDARD_ERRORS * variance.sqrt() < 1.0
    }

    /// The variance of each of some classes' estimators, in each class.
    fn estimator_variances(&self, classes: &[usize]) -> Array2<f64> {
        let holdout = self.holdout;
        if classes.is_empty() {
            return Array2::zeros((0, holdout.n_classes()));
        }
        let estimators = self.estimators.select(Axis(0), classes).as_standard_layout().into_owned();
        let mut variances = match self.prediction {
            Prediction::Soft => {
                Spread::of(&estimators, classes, &holdout.posteriors().view(), holdout.labels())
                    .squares
            }
            Prediction::Hard => {
                let predicted = holdout.posteriors().predicted();
                let mut squares = Array2::zeros(estimators.dim());
                for ((squares, estimator), &class) in
                    squares.row_slices_mut().zip(estimators.row_slices()).zip(classes)
                {
                    for (&predicted, &label) in predicted.iter().zip(holdout.labels()) {
                        squares[label] +=
                            (estimator[predicted] - f64::from(label == class)).powi(2);
                    }
                }
                squares
            }
        };
        for ((_, class), variance) in variances.indexed_iter_mut() {
            *variance /= holdout.counts()[class] as f64;
        }
        variances
    }
}
