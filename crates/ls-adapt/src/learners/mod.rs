//! The built-in learners. No smartcore classifier takes class weights and few give probabilities,
//! so each file says by what route it gets both.

mod class_weighted;
mod logistic;
mod naive_bayes;
mod neighbors;
mod parameters;
mod resampled;
mod trees;

pub use class_weighted::ClassWeighted;
pub use logistic::Logistic;
pub use naive_bayes::{GaussianNb, MultinomialNb};
pub use neighbors::KNearest;
pub use parameters::Parameters;
pub(crate) use parameters::Trained;
pub use resampled::Resampled;
pub use trees::{DecisionTree, RandomForest};

use ls_core::Posteriors;
use ls_kernels::{Panel, try_map_indices};

use crate::error::Result;
use crate::features::{Features, matrix};

/// Predicts blocks of rows across threads. `predict` gets a block's features, row by row, and
/// returns its probabilities in the same way.
fn predict_in_blocks(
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
fn softmax_rows(mut logits: Panel) -> Vec<f64> {
    let mut values = Vec::with_capacity(logits.n_rows() * logits.n_columns());
    logits.softmax();
    logits.append_rows_to(&mut values);
    values
}
