//! Comparing methods across data sets, fixed samples or splits. Batches that are drawn from one pool are never the units.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::erf::erfc;

use crate::error::{Result, check_count, check_setting};

/// Up to this many pairs the test is exact. Beyond, the normal approximation is as good.
const MOST_EXACT: usize = 100;

/// The ranks of `values`, from 1 for the smallest. Equal values share the mean of their ranks.
pub(crate) fn ranks(values: &[f64]) -> Vec<f64> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for equal in order.chunk_by(|&a, &b| values[a] == values[b]) {
        for &index in equal {
            ranks[index] = below as f64 + (equal.len() as f64 + 1.0) / 2.0;
        }
        below += equal.len();
    }
    ranks
}

/// The ranks of some differences' sizes, each with its difference's sign.
pub(crate) fn signed_ranks(differences: &[f64]) -> Vec<f64> {
    let sizes = Vec::from_iter(differences.iter().map(|difference| difference.abs()));
    ranks(&sizes)
        .iter()
        .zip(differences)
        .map(|(rank, &difference)| rank.copysign(difference))
        .collect()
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
    let signed = signed_ranks(&differences);
    let positive: f64 = signed.iter().filter(|&&rank| rank > 0.0).sum();
    let ranks = Vec::from_iter(signed.iter().map(|rank| rank.abs()));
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

/// The two-sided p-value of Nadeau and Bengio's corrected t-test, on the errors of random splits that each hold out `test_fraction`
/// of the rows. Splits share rows, so the variance of the mean of `n` differences is `(1 / n + test rows / training rows)`
/// times theirs.
///
/// # Errors
///
/// Lists of different lengths, fewer than two pairs, a fraction that is not between 0 and 1, or a difference that is not finite.
pub fn corrected_t_test(a: &[f64], b: &[f64], test_fraction: f64) -> Result<f64> {
    check_count("paired values", a.len(), b.len())?;
    let n = a.len() as f64;
    check_setting("the number of splits", n, n >= 2.0, "at least 2")?;
    check_setting(
        "test_fraction",
        test_fraction,
        test_fraction > 0.0 && test_fraction < 1.0,
        "between 0 and 1",
    )?;
    let differences = || a.iter().zip(b).map(|(a, b)| a - b);
    let mean = differences().sum::<f64>() / n;
    let variance =
        differences().map(|difference| (difference - mean).powi(2)).sum::<f64>() / (n - 1.0);
    check_setting("the variance of the differences", variance, true, "finite")?;
    if mean == 0.0 {
        return Ok(1.0);
    }
    let t = mean.abs() / (variance * (1.0 / n + test_fraction / (1.0 - test_fraction))).sqrt();
    Ok(2.0 * StudentsT::new(0.0, 1.0, n - 1.0).expect("there are two pairs").sf(t))
}

/// Nemenyi's critical difference at the 5% level: how far the mean ranks of any two of so many methods on so many units
/// must be apart (Demšar 2006).
///
/// # Errors
///
/// Fewer than two methods, or no unit.
pub fn critical_difference(methods: usize, units: usize) -> Result<f64> {
    let (k, n) = (methods as f64, units as f64);
    check_setting("the number of methods", k, methods >= 2, "at least 2")?;
    check_setting("the number of units", n, units >= 1, "at least 1")?;
    // The chance that k standard normal values lie within a range q is k ∫ φ(z) (Φ(z + q) − Φ(z))^(k − 1) dz.
    let below = |z: f64| 0.5 * erfc(-z / std::f64::consts::SQRT_2);
    let within = |q: f64| -> f64 {
        let density = |z: f64| (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
        let term = |z: f64| k * density(z) * (below(z + q) - below(z)).powf(k - 1.0);
        (-80..=80).map(|step| 0.1 * term(0.1 * f64::from(step))).sum()
    };
    let (mut low, mut high) = (0.0, 16.0);
    for _ in 0..32 {
        let middle = f64::midpoint(low, high);
        if within(middle) < 0.95 { low = middle } else { high = middle }
    }
    Ok(high * (k * (k + 1.0) / (12.0 * n)).sqrt())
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
