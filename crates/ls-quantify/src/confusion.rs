//! What the classifier predicts for each true class.

use ls_core::ndarray::Array2;

use crate::holdout::{Holdout, class_means};
use crate::prediction::Prediction;

/// The mean prediction of each true class, a row each. This is the transpose of the papers'
/// `M[i][j] = P(predict i | true j)`.
pub(crate) fn confusion(holdout: &Holdout, prediction: Prediction) -> Array2<f64> {
    if prediction == Prediction::Soft {
        return class_means(&holdout.posteriors().view(), holdout.labels(), holdout.counts());
    }
    let mut rates = Array2::zeros((holdout.n_classes(), holdout.n_classes()));
    for (&label, predicted) in holdout.labels().iter().zip(holdout.posteriors().predicted()) {
        rates[[label, predicted]] += 1.0;
    }
    for (mut row, &count) in rates.rows_mut().into_iter().zip(holdout.counts()) {
        row /= count as f64;
    }
    rates
}
