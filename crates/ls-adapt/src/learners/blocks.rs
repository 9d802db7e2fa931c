//! Predicting a block of rows at a time.

use ls_core::Posteriors;
use ls_kernels::{Panel, matrix, try_map_indices};

use crate::error::Result;
use crate::features::Features;

/// Predicts blocks of rows across threads. `predict` gets a block's features, row by row, and
/// returns its probabilities in the same way.
pub(super) fn predict_in_blocks(
    x: &Features<'_>,
    n_features: usize,
    predict: impl Fn(&[f64]) -> Result<Vec<f64>> + Send + Sync,
) -> Result<Posteriors> {
    x.check_width(n_features)?;
    let blocks: Vec<&[f64]> = x.as_slice().chunks(Panel::MAX_ROWS * n_features).collect();
    let values = try_map_indices(blocks.len(), |block| predict(blocks[block]))?.concat();
    let n_classes = values.len() / x.n_rows();
    Ok(Posteriors::new(matrix(values, n_classes))?)
}

/// Each row's softmax, row by row.
pub(super) fn softmax_rows(mut logits: Panel) -> Vec<f64> {
    let mut values = Vec::with_capacity(logits.n_rows() * logits.n_columns());
    logits.softmax();
    logits.append_rows_to(&mut values);
    values
}
