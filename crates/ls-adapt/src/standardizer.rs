use serde::{Deserialize, Serialize};

use crate::features::Features;

/// A deviation below this share of the mean is rounding noise in a constant column.
const CONSTANT: f64 = 1e-14;

/// Centres and scales each feature by the mean and population deviation of the training rows.
///
/// A constant column is only centred.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Standardizer {
    pub(crate) means: Vec<f64>,
    pub(crate) deviations: Vec<f64>,
}

impl Standardizer {
    /// Measures each column.
    pub(crate) fn fit(x: &Features<'_>) -> Self {
        let (means, variances) = column_moments(x);
        let deviation = |(variance, mean): (&f64, &f64)| match variance.sqrt() {
            deviation if deviation > CONSTANT * mean.abs() => deviation,
            _ => 1.0,
        };
        Self { deviations: variances.iter().zip(&means).map(deviation).collect(), means }
    }

    /// Standardises values that are given row by row.
    pub(crate) fn apply(&self, values: &mut [f64]) {
        for row in values.chunks_exact_mut(self.means.len()) {
            for ((value, mean), deviation) in row.iter_mut().zip(&self.means).zip(&self.deviations)
            {
                *value = (*value - mean) / deviation;
            }
        }
    }
}

/// The mean and the population variance of each column.
pub(crate) fn column_moments(x: &Features<'_>) -> (Vec<f64>, Vec<f64>) {
    if x.is_sparse() {
        return sparse_moments(x, &Vec::from_iter(0..x.n_rows()));
    }
    let n = x.n_rows() as f64;
    let first = &x.as_slice()[..x.n_features()];
    // Summing offsets from the first row makes the mean of a constant column exact.
    let mut means = vec![0.0; first.len()];
    let mut variances = vec![0.0; first.len()];
    for row in x.rows() {
        for (sum, (x, first)) in means.iter_mut().zip(row.iter().zip(first)) {
            *sum += x - first;
        }
    }
    for (sum, first) in means.iter_mut().zip(first) {
        *sum = first + *sum / n;
    }
    for row in x.rows() {
        let offsets = row.iter().zip(&means).map(|(x, mean)| x - mean);
        for (sum, offset) in variances.iter_mut().zip(offsets) {
            *sum += offset * offset;
        }
    }
    for sum in &mut variances {
        *sum /= n;
    }
    (means, variances)
}

/// As [`column_moments`] for some rows, in time that goes with the values that are not 0.
pub(crate) fn sparse_moments(x: &Features<'_>, rows: &[usize]) -> (Vec<f64>, Vec<f64>) {
    let n = rows.len() as f64;
    let cells = || rows.iter().flat_map(|&row| x.nonzeros(row));
    let mut counts = vec![0.0; x.n_features()];
    let mut means = vec![0.0; x.n_features()];
    for (column, value) in cells() {
        counts[column] += 1.0;
        // A running mean is exact for a constant column.
        means[column] += (value - means[column]) / counts[column];
    }
    for (mean, count) in means.iter_mut().zip(&counts) {
        *mean *= count / n;
    }
    let of_zeros = |(mean, count): (&f64, &f64)| (1.0 - count / n) * mean * mean;
    let mut variances: Vec<f64> = means.iter().zip(&counts).map(of_zeros).collect();
    for (column, value) in cells() {
        variances[column] += (value - means[column]).powi(2) / n;
    }
    (means, variances)
}
