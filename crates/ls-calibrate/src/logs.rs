//! Logarithms of probabilities that may be 0.

use ls_kernels::{Panel, ln, vectorized};

/// Where no probability is 0, smaller ones than this are still told apart.
const USUAL_FLOOR: f64 = 1e-12;

/// The vector logarithm needs a normal number.
const LOWEST_FLOOR: f64 = 1e-300;

/// The value that stands in for smaller probabilities inside a logarithm: half the smallest positive
/// one, or 10⁻¹² if that is lower and none is 0.
pub fn log_floor(values: &[f64]) -> f64 {
    let smallest = values.iter().copied().filter(|&value| value > 0.0).fold(1.0, f64::min);
    let highest = if values.contains(&0.0) { 1.0 } else { USUAL_FLOOR };
    (smallest / 2.0).clamp(LOWEST_FLOOR, highest)
}

/// Replaces each row by its logarithms less their mean. `floor` stands in for smaller probabilities.
pub fn centred_logs(panel: &mut Panel, floor: f64) {
    let mut means = [0.0; Panel::MAX_ROWS];
    let share = 1.0 / panel.n_columns() as f64;
    vectorized(
        #[inline(always)]
        || {
            for column in panel.columns_mut() {
                for value in column.iter_mut() {
                    *value = value.max(floor);
                }
                ln(column);
                for (mean, log) in means.iter_mut().zip(column) {
                    *mean += share * *log;
                }
            }
            for column in panel.columns_mut() {
                for (log, mean) in column.iter_mut().zip(&means) {
                    *log -= mean;
                }
            }
        },
    );
}
