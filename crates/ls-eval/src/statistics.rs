//! Comparing methods across independent units: data sets or splits, never one split's batches.

use statrs::function::erf::erfc;

use crate::error::{Result, check_count, check_setting};

/// Up to this many pairs the test is exact. Beyond, the normal approximation is as good.
const MOST_EXACT: usize = 100;

/// The ranks of `values`, from 1 for the smallest. Equal values share the mean of their ranks.
pub(crate) fn ranks(values: &[f64]) -> Vec<f64> {
    let rank = |value: &f64| {
        let below = values.iter().filter(|other| *other < value);
        let equal = values.iter().filter(|other| *other == value);
        below.count() as f64 + (equal.count() as f64 + 1.0) / 2.0
    };
    values.iter().map(rank).collect()
}

/// The two-sided p-value of Wilcoxon's signed-rank test. Pairs that are equal are dropped.
///
/// # Errors
///
/// Lists of different lengths, or a difference that is not finite.
pub fn wilcoxon(a: &[f64], b: &[f64]) -> Result<f64> {
    check_count("paired values", a.len(), b.len())?;
    let differences: Vec<f64> =
        a.iter().zip(b).map(|(a, b)| a - b).filter(|&difference| difference != 0.0).collect();
    differences
        .iter()
        .try_for_each(|&difference| check_setting("a difference", difference, true, "finite"))?;
    let ranks = ranks(&differences.iter().map(|difference| difference.abs()).collect::<Vec<_>>());
    let positive: f64 = ranks
        .iter()
        .zip(&differences)
        .filter(|(_, difference)| **difference > 0.0)
        .map(|(rank, _)| rank)
        .sum();
    let total: f64 = ranks.iter().sum();
    let smaller = positive.min(total - positive);
    if ranks.len() > MOST_EXACT {
        let variance = ranks.iter().map(|rank| rank * rank).sum::<f64>() / 4.0;
        return Ok(erfc((total / 2.0 - smaller) / (2.0 * variance).sqrt()));
    }
    // The chance of each sum of doubled ranks, when every sign is a coin toss.
    let mut chances = vec![0.0; (2.0 * smaller) as usize + 1];
    chances[0] = 1.0;
    for step in ranks.iter().map(|rank| (2.0 * rank) as usize) {
        for sum in (0..chances.len()).rev() {
            chances[sum] =
                0.5 * (chances[sum] + sum.checked_sub(step).map_or(0.0, |rest| chances[rest]));
        }
    }
    Ok((2.0 * chances.iter().sum::<f64>()).min(1.0))
}

/// Holm's adjustment of several p-values, in their own order.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = p_values.to_vec();
    let mut largest = 0.0f64;
    for (rank, index) in order.into_iter().enumerate() {
        largest = largest.max((p_values.len() - rank) as f64 * p_values[index]);
        adjusted[index] = largest.min(1.0);
    }
    adjusted
}
