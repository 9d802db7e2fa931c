//! The regression estimator of the totals `Σ w x y`.
//!
//! The error `y − score` of the labelled rows is regressed on `z`: the model's terms `x`, and some functions of the score,
//! which alone have a ridge penalty. That gives each row a prediction `g`, and the estimate is `Σ w x g` over all rows. It needs no
//! further correction, since the labelled rows' residuals are orthogonal to `x`.

use ls_core::ndarray::Array2;
use ls_kernels::Cholesky;

use super::design::{Cell, TermKind, add_outer, add_row, product, quadratic_form};
use super::error::Error;
use super::sample::Sample;
use crate::ridge::{ODDS, RIDGE, at_odds};

/// A term that keeps less than this part of its sum of squares, given the others, follows from them. So does a row's outcome
/// from itself, if its leverage is this near to 1.
const ROUNDING: f64 = 1e-10;

pub(super) struct Prediction {
    /// `g` for each row.
    pub(super) values: Vec<f64>,
    pub(super) totals: Vec<f64>,
    /// For each labelled row, in order.
    pub(super) labelled: Vec<Labelled>,
    /// A labelled row's outcome enters the totals times its weight, its expansion, and this matrix times its `z`.
    pub(super) sensitivity: Array2<f64>,
}

pub(super) struct Labelled {
    pub(super) z: Vec<Cell>,
    /// With the row left out of the regression.
    pub(super) residual: f64,
}

impl Prediction {
    /// `curve` is one more term of `z`, with a value for each row.
    pub(super) fn new(sample: &Sample, curve: Option<&[f64]>) -> Result<Self, Error> {
        let n_terms = sample.design.n_terms();
        let width = n_terms + 3 + usize::from(curve.is_some());
        let fill = |z: &mut Vec<Cell>, index: usize| {
            let of_score =
                [1.0, ODDS, 1.0 / ODDS].map(|factor| at_odds(sample.rows[index].score, factor));
            z.clear();
            z.extend(sample.design.row(index));
            z.extend((n_terms..).zip(of_score.into_iter().chain(curve.map(|curve| curve[index]))));
        };
        let mut z = Vec::new();

        let mut information = Array2::zeros((width, width));
        let mut coefficients = vec![0.0; width];
        for (index, row, outcome) in sample.labelled() {
            fill(&mut z, index);
            add_outer(&mut information, row.mass() * row.expansion, &z, &z);
            add_row(&mut coefficients, row.mass() * row.expansion * (outcome - row.score), &z);
        }
        check_rank(&information, &sample.design.kinds)?;
        let of_one_label = information[[0, 0]] / sample.n_labels();
        for term in n_terms..width {
            information[[term, term]] += RIDGE * of_one_label;
        }
        let factor = Cholesky::new(&information);
        factor.solve(&mut coefficients);
        let inverse = factor.solve_columns(&Array2::eye(width));

        let (mut values, mut totals, mut labelled) = (Vec::new(), vec![0.0; n_terms], Vec::new());
        let mut products = Array2::zeros((n_terms, width));
        for (index, row) in sample.rows.iter().enumerate() {
            fill(&mut z, index);
            let value = row.score + product(&z, &coefficients);
            values.push(value);
            add_row(&mut totals, row.mass() * value, sample.design.row(index));
            add_outer(&mut products, row.mass(), sample.design.row(index), &z);
            if let Some(outcome) = row.outcome {
                let leverage = row.weight * row.expansion * quadratic_form(&z, &inverse);
                if leverage > 1.0 - ROUNDING {
                    return Err(Error::OneRow);
                }
                labelled.push(Labelled {
                    z: z.clone(),
                    residual: (f64::from(outcome) - value) / (1.0 - leverage),
                });
            }
        }
        Ok(Self { values, totals, labelled, sensitivity: products.dot(&inverse) })
    }
}

/// Names the first term that follows from those before it.
fn check_rank(information: &Array2<f64>, terms: &[TermKind]) -> Result<(), Error> {
    let mut factor = Cholesky::default();
    let are_independent = |&last: &usize| {
        factor.factor(last + 1, |i, j| information[[i, j]]);
        factor.smallest_pivot() > ROUNDING
    };
    match terms.get(Vec::from_iter(0..terms.len()).partition_point(are_independent)) {
        Some(term) => Err(Error::Collinear { term: term.to_string() }),
        None => Ok(()),
    }
}
