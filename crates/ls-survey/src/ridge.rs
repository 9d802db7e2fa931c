//! The regression of each class's errors, `label − probability`, on the scores of the labelled rows.
//!
//! Its terms are the class's own probability, that probability at 20 times and at a twentieth of its odds, and the
//! probabilities of the commonest other classes. So it can follow scores that are too bold or too timid, a change of
//! the odds, and a confusion of two classes.

use ls_core::ndarray::Array2;
use ls_kernels::{Cholesky, RowOrder, add_scaled, dot, matrix};

use crate::balance::with_largest;
use crate::sample::LabelledSample;

pub(crate) const ODDS: f64 = 20.0;
const COMMONEST: usize = 8;

/// The penalty on the coefficients, in labelled rows.
pub(crate) const RIDGE: f64 = 1.0;

/// One class's estimate.
pub(crate) struct Fit {
    pub(crate) estimate: f64,
    /// For each labelled row, centred and with that row left out of the regression.
    pub(crate) residuals: Vec<f64>,
    /// About how the prediction follows the class's own probability.
    pub(crate) slope: f64,
}

/// A row's terms: each class's probability, the largest, and each probability at lower and then at higher odds.
pub(crate) fn terms(probabilities: &[f64]) -> impl Iterator<Item = f64> {
    let at = move |odds: f64| probabilities.iter().map(move |&p| at_odds(p, odds));
    with_largest(probabilities).chain(at(1.0 / ODDS)).chain(at(ODDS))
}

/// A probability whose odds have been multiplied by a factor.
pub(crate) fn at_odds(probability: f64, factor: f64) -> f64 {
    factor * probability / (factor * probability + 1.0 - probability)
}

/// The fits without and with the regression, for each class and then for any labels of no known class. `shares` are
/// the labelled rows' parts in a mean, and there are so many `labels`.
pub(crate) fn fits(sample: &LabelledSample, shares: &[f64], labels: f64) -> [Vec<Fit>; 2] {
    let n_classes = sample.n_classes();
    let mut commonest = Vec::from_iter(0..n_classes);
    commonest.sort_by(|&a, &b| sample.mean(b).total_cmp(&sample.mean(a)));
    commonest.truncate(COMMONEST);
    let has_unknown = sample.labelled.iter().any(|row| row.label == n_classes);
    let of_class = |class: usize| {
        let is_known = class < n_classes;
        let mut columns = vec![class];
        if is_known {
            columns.extend([n_classes + 1 + class, 2 * n_classes + 1 + class]);
        }
        columns.extend(commonest.iter().filter(|&&other| other != class));

        let own = |value: f64| if is_known { value } else { 0.0 };
        let errors = sample
            .labelled
            .iter()
            .map(|row| f64::from(row.label == class) - own(row.scores[class]));
        let errors = Vec::from_iter(errors);
        let mean = dot(&errors, shares);
        let residuals = errors.iter().map(|error| error - mean).collect();
        let plain = Fit { estimate: own(sample.mean(class)) + mean, residuals, slope: 1.0 };
        let regressed = regressed(sample, shares, labels, &columns, &plain);
        (plain, regressed)
    };
    let (plain, regressed) = (0..n_classes + usize::from(has_unknown)).map(of_class).unzip();
    [plain, regressed]
}

fn regressed(
    sample: &LabelledSample,
    shares: &[f64],
    labels: f64,
    columns: &[usize],
    plain: &Fit,
) -> Fit {
    let width = columns.len();
    let values =
        sample.labelled.iter().flat_map(|row| columns.iter().map(|&term| row.scores[term]));
    let mut terms = matrix(values.collect(), width);
    let mut centre = vec![0.0; width];
    for (row, &share) in terms.row_slices().zip(shares) {
        add_scaled(&mut centre, share, row);
    }
    let mut information = Array2::eye(width) * (RIDGE / labels);
    let mut coefficients = vec![0.0; width];
    for ((row, &share), error) in terms.row_slices_mut().zip(shares).zip(&plain.residuals) {
        add_scaled(row, -1.0, &centre);
        for (sums, term) in information.row_slices_mut().zip(&*row) {
            add_scaled(sums, share * term, row);
        }
        add_scaled(&mut coefficients, share * error, row);
    }
    let factor = Cholesky::new(&information);
    factor.solve(&mut coefficients);

    let forms = factor.inverse_forms(&terms.t().as_standard_layout());
    let mut residuals = Vec::new();
    let (mut covariance, mut variance) = (0.0, RIDGE / labels);
    for (index, row) in terms.row_slices().enumerate() {
        let fitted = dot(row, &coefficients);
        let leverage = shares[index] / sample.labelled[index].count * forms[index];
        residuals.push((plain.residuals[index] - fitted) / (1.0 - leverage).max(f64::EPSILON));
        covariance += shares[index] * fitted * row[0];
        variance += shares[index] * row[0] * row[0];
    }
    let gaps =
        Vec::from_iter(columns.iter().zip(&centre).map(|(&term, own)| sample.mean(term) - own));
    let estimate = plain.estimate + dot(&gaps, &coefficients);
    Fit { estimate, residuals, slope: 1.0 + covariance / variance }
}
