//! The sandwich variance of each coefficient.
//!
//! A row's part in the error is `w A⁻¹ x (y − μ)`, where `A = Σ w μ′ x xᵀ`, and where a row with no label has its prediction for `y`.
//! A labelled row also moves the other rows' predictions, in proportion to its residual. Both residuals are with the row left out (HC3).
//! The parts are added within each cluster, and then squared.

use ls_kernels::RowOrder;

use super::design::{product, quadratic_form};
use super::model::Solution;
use super::prediction::Prediction;
use super::sample::Sample;

pub(super) struct Spread {
    pub(super) variance: f64,
    /// The degrees of freedom of its interval.
    pub(super) freedom: f64,
}

/// What is added up for one coefficient, over the rows of a unit and then over the units.
#[derive(Clone, Copy, Default)]
struct Parts {
    /// The whole error, and that which comes from the labels' being only a sample.
    error: f64,
    of_labels: f64,
    /// The variance that the labels would give under the model, whatever their residuals.
    expected: f64,
}

/// For each coefficient, in its covariate's own units. The scores are the labels' own means in so many `fitted_means`.
pub(super) fn spreads(
    sample: &Sample,
    prediction: &Prediction,
    solution: &Solution,
    fitted_means: usize,
) -> Vec<Spread> {
    let n_terms = sample.design.n_terms();
    let of_terms =
        sample.design.to_own_units().dot(&solution.inverse).as_standard_layout().into_owned();
    let of_labels = of_terms.dot(&prediction.sensitivity).as_standard_layout().into_owned();
    // Each further mean makes the residuals smaller by a row's worth, and the error larger.
    let further = (fitted_means - 1) as f64;
    let freedom_correction =
        ((sample.n_labels() + further) / (sample.n_labels() - further).max(1.0)).sqrt();

    let mut labelled = prediction.labelled.iter();
    let mut squares = vec![Parts::default(); n_terms];
    let mut expected = vec![0.0; n_terms];
    let (mut one_error, mut slopes) = (vec![0.0; n_terms], 0.0);
    let mut parts = vec![Parts::default(); n_terms];
    for unit in sample.units() {
        parts.fill(Parts::default());
        for index in unit.rows {
            let (row, x, mean) =
                (&sample.rows[index], sample.design.row(index), solution.means[index]);
            let (count, slope) = (row.count / unit.copies, solution.model.slope(mean));
            let leverage = row.weight * slope * quadratic_form(x, &solution.inverse);
            let outcome = row.outcome.map_or(prediction.values[index], f64::from);
            let residual = (outcome - mean) / (1.0 - leverage).max(f64::EPSILON);
            let label = row.outcome.and_then(|_| labelled.next());
            slopes += label.map_or(0.0, |_| row.count * slope);
            for (term, (own, through_label)) in
                of_terms.row_slices().zip(of_labels.row_slices()).enumerate()
            {
                let own = row.weight * product(x, own);
                parts[term].error += count * own * residual;
                let Some(label) = label else { continue };
                let whole = row.weight * row.expansion * product(&label.z, through_label);
                let error = count * (whole - own) * label.residual * freedom_correction;
                parts[term].error += error;
                parts[term].of_labels += error;
                parts[term].expected += count * whole * whole * slope;
                one_error[term] += row.count * (whole - own).powi(2) * slope;
            }
        }
        for (term, part) in parts.iter().enumerate() {
            squares[term].error += unit.copies * part.error.powi(2);
            squares[term].of_labels += unit.copies * part.of_labels.powi(2);
            squares[term].expected += unit.copies * part.expected.powi(2);
            expected[term] += unit.copies * part.expected;
        }
    }

    let spread = |(term, squares): (usize, &Parts)| {
        // A few labels may show no error, so one is assumed. It matters only where the residuals show about as little.
        let unseen = squares.of_labels.hypot(one_error[term] / slopes) - squares.of_labels;
        // The effective number of labelled units behind this coefficient (Satterthwaite; Bell and McCaffrey 2002).
        let units = expected[term].powi(2) / squares.expected;
        let freedom = (units - 1.0).max(1.0);
        let few_clusters =
            if sample.n_clusters.is_some() { (freedom + 1.0) / freedom } else { 1.0 };
        Spread { variance: few_clusters * squares.error + unseen, freedom }
    };
    squares.iter().enumerate().map(spread).collect()
}
