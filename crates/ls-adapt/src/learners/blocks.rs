//! Predicting a block of rows at a time.

use std::ops::Range;

use ls_core::Posteriors;
use ls_kernels::{Panel, RowOrder, matrix, try_map_indices};

use crate::dataset::Dataset;
use crate::error::{Result, check_setting};
use crate::features::Features;
use crate::sparse::SparseRows;

/// Very wide rows come fewer at a time.
const MOST_BLOCK_VALUES: usize = 1 << 22;

/// Predicts blocks of rows across threads. `predict` gets a block's features, row by row, and
/// returns its probabilities in the same way.
pub(super) fn predict_in_blocks(
    x: &Features<'_>,
    n_features: usize,
    predict: impl Fn(&[f64]) -> Result<Vec<f64>> + Send + Sync,
) -> Result<Posteriors> {
    x.check_width(n_features)?;
    let step = Panel::MAX_ROWS.min(MOST_BLOCK_VALUES.div_ceil(n_features));
    stacked(x.n_rows(), step, |rows| match x.as_sparse() {
        Some(sparse) => predict(sparse.to_dense(rows).flat()),
        None => predict(&x.as_slice()[rows.start * n_features..rows.end * n_features]),
    })
}

/// The softmax of each row's logits, which are `of_zeros` plus a `term` for each class, feature and
/// value that is not 0.
pub(super) fn predict_sparse(
    x: &SparseRows,
    of_zeros: &[f64],
    term: impl Fn(usize, usize, f64) -> f64 + Send + Sync,
) -> Result<Posteriors> {
    stacked(x.dim().0, Panel::MAX_ROWS, |rows| {
        let mut logits = Panel::zeros(rows.len(), of_zeros.len());
        for (class, logits) in logits.columns_mut().enumerate() {
            for (logit, row) in logits.iter_mut().zip(rows.clone()) {
                *logit = of_zeros[class]
                    + x.row(row).map(|(feature, value)| term(class, feature, value)).sum::<f64>();
            }
        }
        Ok(softmax_rows(logits))
    })
}

fn stacked(
    n_rows: usize,
    step: usize,
    predict: impl Fn(Range<usize>) -> Result<Vec<f64>> + Send + Sync,
) -> Result<Posteriors> {
    let blocks = try_map_indices(n_rows.div_ceil(step), |block| {
        predict(block * step..n_rows.min((block + 1) * step))
    });
    let values = blocks?.concat();
    let n_classes = values.len() / n_rows;
    Ok(Posteriors::new(matrix(values, n_classes))?)
}

/// A model holds a number for each feature and class.
pub(super) fn check_model_size(data: &Dataset) -> Result<()> {
    let size = data.features().n_features() as f64 * data.n_classes() as f64;
    check_setting("features × classes", size, size <= 1e8, "at most 100000000")
}

/// Each row's softmax, row by row.
pub(super) fn softmax_rows(mut logits: Panel) -> Vec<f64> {
    let mut values = Vec::with_capacity(logits.n_rows() * logits.n_columns());
    logits.softmax();
    logits.append_rows_to(&mut values);
    values
}
