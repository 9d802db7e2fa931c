//! The data sets that smartcore ships.

use std::path::Path;

use ls_adapt::Features;
use ls_core::ndarray::Array2;
use smartcore::dataset::{breast_cancer, digits, iris};

use crate::failure::{Failure, Result};

/// The `NAME` of a path that reads `builtin:NAME`.
pub fn name_in(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("builtin:")
}

/// The features, and the class index of each row.
pub fn load(name: &str) -> Result<(Features<'static>, Vec<usize>)> {
    let (values, labels): (Vec<f32>, Vec<usize>) = match name {
        "digits" => with_indices(digits::load_dataset(), |label| label as usize),
        "breast-cancer" => with_indices(breast_cancer::load_dataset(), |label| label as usize),
        "iris" => with_indices(iris::load_dataset(), |label| label as usize),
        _ => {
            return Err(Failure::Usage(format!(
                "there is no builtin:{name}; there are digits, breast-cancer and iris"
            )));
        }
    };
    let x = Array2::from_shape_vec((labels.len(), values.len() / labels.len()), values)?;
    Ok((Features::from_array(x.mapv(f64::from))?, labels))
}

fn with_indices<Y>(
    dataset: smartcore::dataset::Dataset<f32, Y>,
    index: fn(Y) -> usize,
) -> (Vec<f32>, Vec<usize>) {
    (dataset.data, dataset.target.into_iter().map(index).collect())
}
