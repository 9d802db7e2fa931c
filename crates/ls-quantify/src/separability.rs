//! Which classes the classifier's predictions fail to separate.
//!
//! With `G = MᵀM`, the readout `aₖ = M G⁻¹ eₖ` has mean 1 on class `k` and 0 on every other
//! class. Its length is the factor by which noise in the mean prediction reaches the share of `k`,
//! and one over its length is the distance from that class's column to the span of the others.

use ls_core::ClassId;
use ls_kernels::{Cholesky, dot};

use crate::holdout::Holdout;
use crate::solve::gram;
use crate::warning::{Warning, WarningKind};

/// Added to `G` so that it has an inverse. Dependent columns then amplify by about 10⁶.
const RIDGE: f64 = 1e-13;

/// An amplification that only the ridge kept finite.
const SINGULAR: f64 = 1e5;

/// Past this amplification, a batch of 1,000 rows leaves a share uncertain by about 0.15.
const ILL_CONDITIONED: f64 = 10.0;

/// Below this amplification a class is plainly separate, and is spared the test on every row.
const PLAINLY_SEPARATE: f64 = 2.0;

/// A column is separate if it lies this many standard errors from the span of the others.
const STANDARD_ERRORS: f64 = 3.0;

/// Noise gives every class a small part in a dependence among others. A class whose part is below
/// this share of the largest is not blamed for it.
const BYSTANDER: f64 = 0.1;

/// With fewer holdout rows, a class's rates are uncertain by more than 0.15.
const RARE_CLASS_ROWS: usize = 10;

/// The classes that make the matrix singular, and the warnings that the holdout deserves.
pub(crate) fn assess(
    holdout: &Holdout,
    rows: &[f64],
    means: &[f64],
) -> (Vec<ClassId>, Vec<Warning>) {
    let n_classes = holdout.n_classes();
    let mut gram = gram(means, n_classes);
    for diagonal in gram.iter_mut().step_by(n_classes + 1) {
        *diagonal += RIDGE;
    }
    let factor = Cholesky::new(&gram, n_classes);
    let (amplification, is_separate): (Vec<f64>, Vec<bool>) = (0..n_classes)
        .map(|class| {
            let mut mix = vec![0.0; n_classes];
            mix[class] = 1.0;
            factor.solve(&mut mix);
            let is_bystander = mix.iter().any(|other| BYSTANDER * other.abs() > mix[class]);
            let amplification = if is_bystander { 1.0 } else { mix[class].sqrt() };
            let is_separate = amplification < PLAINLY_SEPARATE
                || (amplification < SINGULAR && beats_noise(holdout, rows, means, class, &mix));
            (amplification, is_separate)
        })
        .unzip();

    let warnings = [
        Warning::about(
            WarningKind::RareClass,
            holdout.classes_where(|k| holdout.counts()[k] < RARE_CLASS_ROWS),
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
            holdout.classes_where(|k| is_separate[k] && amplification[k] > ILL_CONDITIONED),
            format_args!(
                "the classifier separates such rows so weakly that noise in the estimate is \
                 amplified over {ILL_CONDITIONED} times"
            ),
        ),
    ];
    let singular = holdout.classes_where(|k| amplification[k] >= SINGULAR);
    (singular, warnings.into_iter().flatten().collect())
}

/// Whether a class's distance from the others exceeds the holdout's sampling noise.
fn beats_noise(holdout: &Holdout, rows: &[f64], means: &[f64], class: usize, mix: &[f64]) -> bool {
    let n_classes = mix.len();
    let mut readout = vec![0.0; n_classes];
    for (mean, share) in means.chunks_exact(n_classes).zip(mix) {
        for (sum, value) in readout.iter_mut().zip(mean) {
            *sum += share * value;
        }
    }
    // The readout of the combination `mix / mix[class]` of class means is 1. This is its variance.
    let mut variance = 0.0;
    for (row, &label) in rows.chunks_exact(n_classes).zip(holdout.labels()) {
        let deviation = dot(&readout, row) - f64::from(label == class);
        variance += (deviation * mix[label] / mix[class] / holdout.counts()[label] as f64).powi(2);
    }
    STANDARD_ERRORS * variance.sqrt() < 1.0
}
