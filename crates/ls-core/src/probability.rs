//! What counts as a row of probabilities.

use crate::error::{Error, Lookalike, Result};

/// How far a value may lie outside [0, 1]. The float16 next above 1 is 1.00098.
const VALUE_TOLERANCE: f64 = 1e-3;

/// How far a row's sum may be from 1: room for 16-bit floats and for text with few decimals.
const SUM_TOLERANCE: f64 = 0.02;

/// A sum this near to 1 is left alone, so that validating twice changes no bit.
const ROUNDING: f64 = 1e-13;

fn is_probability(value: f64) -> bool {
    (-VALUE_TOLERANCE..=1.0 + VALUE_TOLERANCE).contains(&value)
}

/// Checks the row numbered `row`, and removes rounding so that it sums to 1.
#[inline]
pub(crate) fn normalize(row: usize, values: &mut [f64]) -> Result<()> {
    let mut sum = 0.0;
    let mut signs = 0;
    for value in values.iter() {
        sum += value;
        signs |= value.to_bits();
    }
    let error = (sum - 1.0).abs();
    if signs >> 63 == 1 || error > VALUE_TOLERANCE / 2.0 || error.is_nan() {
        return repair(row, values);
    }
    // Text with six decimals is off in some rows and not in others, so this takes no branch.
    let divisor = std::hint::select_unpredictable(error <= ROUNDING, 1.0, sum);
    if values.len() <= 4 || divisor != 1.0 {
        for value in values {
            *value /= divisor;
        }
    }
    Ok(())
}

fn repair(row: usize, values: &mut [f64]) -> Result<()> {
    if let Some(column) = values.iter().position(|&value| !is_probability(value)) {
        let value = values[column];
        let looks_like = lookalike(values);
        return Err(Error::NotProbability { row, column, value, looks_like });
    }
    for value in values.iter_mut().filter(|value| **value <= 0.0) {
        *value = 0.0;
    }
    let sum: f64 = values.iter().sum();
    if (sum - 1.0).abs() > SUM_TOLERANCE + ROUNDING {
        return Err(Error::RowSum { row, sum });
    }
    for value in values.iter_mut() {
        *value /= sum;
    }
    Ok(())
}

fn lookalike(values: &[f64]) -> Option<Lookalike> {
    let is_one = |sum: f64| (sum - 1.0).abs() <= SUM_TOLERANCE;
    if is_one(values.iter().map(|value| value.exp()).sum()) {
        Some(Lookalike::LogProbabilities)
    } else if !values.iter().all(|value| value.is_finite()) {
        None
    } else if values.iter().any(|&value| value < 0.0) {
        // Values that sum to 1 were meant as probabilities.
        (!is_one(values.iter().sum())).then_some(Lookalike::Logits)
    } else {
        is_one(values.iter().sum::<f64>() / 100.0).then_some(Lookalike::Percentages)
    }
}

/// The two-class row for a probability of class 1.
pub(crate) fn binary_row(row: usize, value: f64) -> Result<[f64; 2]> {
    if !is_probability(value) {
        let looks_like = match value {
            2.0..=100.0 => Some(Lookalike::Percentages),
            f64::MIN..-1.0 => Some(Lookalike::Logits),
            _ => None,
        };
        return Err(Error::NotProbability { row, column: 0, value, looks_like });
    }
    let positive = value.clamp(0.0, 1.0).abs();
    Ok([1.0 - positive, positive])
}

/// Turns the logits of the row numbered `row` into probabilities.
pub(crate) fn softmax(row: usize, values: &mut [f64]) -> Result<()> {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let unusable = |&value: &f64| value.is_nan() || (value == largest && value.is_infinite());
    if let Some(column) = values.iter().position(unusable) {
        return Err(Error::NotLogit { row, column, value: values[column] });
    }
    for value in values.iter_mut() {
        *value = (*value - largest).exp();
    }
    let sum: f64 = values.iter().sum();
    for value in values.iter_mut() {
        *value /= sum;
    }
    Ok(())
}
