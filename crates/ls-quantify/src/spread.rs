//! How far linear estimators of labelled rows are from those rows' labels.

use ls_core::ndarray::{Array2, ArrayRef2};
use ls_kernels::{Panel, RowOrder, map_if_large};

pub(crate) struct Spread {
    /// For each estimator and each true class, `Σ (g − [the class is its own])²` over that class's rows.
    pub(crate) squares: Array2<f64>,
    /// For each estimator, the most by which any row exceeds 1, and at least 1.
    pub(crate) worst_errors: Vec<f64>,
}

impl Spread {
    /// Each row of `coefficients` reads one of `classes` from a row of `features`, which has one for every class.
    pub(crate) fn of(
        coefficients: &ArrayRef2<f64>,
        classes: &[usize],
        features: &ArrayRef2<f64>,
        labels: &[usize],
    ) -> Self {
        let n = features.ncols();
        // With many classes, only so few rows stay in the cache.
        let step = if n > 256 { 64 } else { Panel::MAX_ROWS };
        let half = labels.len().div_ceil(2).next_multiple_of(step);
        let operations = features.len() * classes.len();
        let mut parts = map_if_large(operations, labels.len().div_ceil(half), |part| {
            let mut spread = Self {
                squares: Array2::zeros((classes.len(), n)),
                worst_errors: vec![1.0; classes.len()],
            };
            let mut estimators = Panel::default();
            let blocks = features.flat().chunks(step * n).zip(labels.chunks(step));
            for (rows, labels) in blocks.skip(part * half / step).take(half / step) {
                Panel::from_rows(rows.chunks_exact(n), n)
                    .combine(coefficients.flat(), &mut estimators);
                for (i, squares) in spread.squares.row_slices_mut().enumerate() {
                    for (g, &label) in estimators.column(i).iter().zip(labels) {
                        squares[label] += (g - f64::from(label == classes[i])).powi(2);
                        spread.worst_errors[i] = spread.worst_errors[i].max(g - 1.0);
                    }
                }
            }
            spread
        });
        let mut total = parts.swap_remove(0);
        for part in parts {
            total.squares += &part.squares;
            for (worst, other) in total.worst_errors.iter_mut().zip(part.worst_errors) {
                *worst = worst.max(other);
            }
        }
        total
    }
}
