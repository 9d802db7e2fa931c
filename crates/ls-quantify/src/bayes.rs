//! Bayes' rule, for rows and for their mean.

use ls_core::ndarray::Array2;
use ls_kernels::{RowOrder, dot};

use crate::solve::Concave;

/// Turns each row's likelihoods into its posterior, under a prior with no share of 0. A row that
/// no class explains stays 0.
pub fn bayes_rule(mut likelihoods: Array2<f64>, prior: &[f64]) -> Array2<f64> {
    for row in likelihoods.row_slices_mut() {
        let evidence = dot(row, prior).max(f64::MIN_POSITIVE);
        for (value, share) in row.iter_mut().zip(prior) {
            *value *= share / evidence;
        }
    }
    likelihoods
}

/// A batch's mean log-likelihood at `q`, and the mean of its rows' posteriors under `q`, which is
/// `q` times the gradient.
pub fn mean_posterior(log_likelihood: &mut dyn Concave, q: &[f64]) -> (f64, Vec<f64>) {
    let mut gradient = vec![0.0; q.len()];
    let value = log_likelihood.evaluate(q, &mut gradient);
    (value, gradient.iter().zip(q).map(|(gradient, share)| gradient * share).collect())
}
