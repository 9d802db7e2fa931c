//! Errors of an estimated prior, and scores of a classifier.
//!
//! `p` is the true prior, `q` the estimate and `K` the number of classes. The definitions follow
//! Sebastiani (2020). Metrics that divide by a share first smooth both priors to
//! `(p + ε) / (1 + K ε)`, with `ε = 1 / (2 × batch_size)`.

use ls_core::{Posteriors, Prior, Weights};
use ls_quantify::Interval;

use crate::error::{Result, check_count, check_setting};

/// A probability of 0 counts as this much in the log loss.
const SMALLEST_PROBABILITY: f64 = 1e-15;

/// `Σ |q − p| / K`.
///
/// ```
/// use ls_eval::{metrics, quantify::Prior};
///
/// assert_eq!(metrics::absolute_error(&Prior::binary(0.25)?, &Prior::binary(0.5)?)?, 0.25);
/// # Ok::<(), ls_eval::Error>(())
/// ```
///
/// # Errors
///
/// Different numbers of classes.
pub fn absolute_error(truth: &Prior, estimate: &Prior) -> Result<f64> {
    mean(truth, estimate, |p, q| (q - p).abs())
}

/// `Σ |q − p| / (2 (1 − min p))`, which runs from 0 to 1.
///
/// # Errors
///
/// Different numbers of classes.
pub fn normalized_absolute_error(truth: &Prior, estimate: &Prior) -> Result<f64> {
    Ok(absolute_error(truth, estimate)? * truth.len() as f64 / (2.0 * (1.0 - smallest(truth))))
}

/// `Σ (|q − p| / p) / K`, smoothed.
///
/// # Errors
///
/// Different numbers of classes, or a batch size of 0.
pub fn relative_error(truth: &Prior, estimate: &Prior, batch_size: usize) -> Result<f64> {
    mean(&smooth(truth, batch_size)?, &smooth(estimate, batch_size)?, |p, q| (q - p).abs() / p)
}

/// `Σ (|q − p| / p) / (K − 1 + (1 − min p) / min p)`, smoothed, which runs from 0 to 1.
///
/// # Errors
///
/// Different numbers of classes, or a batch size of 0.
pub fn normalized_relative_error(
    truth: &Prior,
    estimate: &Prior,
    batch_size: usize,
) -> Result<f64> {
    let k = truth.len() as f64;
    let smallest = smallest(&smooth(truth, batch_size)?);
    Ok(relative_error(truth, estimate, batch_size)? * k / (k - 1.0 + (1.0 - smallest) / smallest))
}

/// `Σ (q − p)² / K`.
///
/// # Errors
///
/// Different numbers of classes.
pub fn squared_error(truth: &Prior, estimate: &Prior) -> Result<f64> {
    mean(truth, estimate, |p, q| (q - p).powi(2))
}

/// `Σ (q − p)² / (1 − 2 min p + Σ p²)`, which runs from 0 to 1.
///
/// # Errors
///
/// Different numbers of classes.
pub fn normalized_squared_error(truth: &Prior, estimate: &Prior) -> Result<f64> {
    let worst = 1.0 - 2.0 * smallest(truth) + truth.iter().map(|p| p * p).sum::<f64>();
    Ok(squared_error(truth, estimate)? * truth.len() as f64 / worst)
}

/// `Σ p ln(p / q)`, smoothed.
///
/// # Errors
///
/// Different numbers of classes, or a batch size of 0.
pub fn kl_divergence(truth: &Prior, estimate: &Prior, batch_size: usize) -> Result<f64> {
    let p = smooth(truth, batch_size)?;
    let q = smooth(estimate, batch_size)?;
    Ok(mean(&p, &q, |p, q| p * (p / q).ln())? * p.len() as f64)
}

/// `2 exp(KL) / (1 + exp(KL)) − 1`, which runs from 0 to 1.
///
/// # Errors
///
/// Different numbers of classes, or a batch size of 0.
pub fn normalized_kl_divergence(truth: &Prior, estimate: &Prior, batch_size: usize) -> Result<f64> {
    Ok((kl_divergence(truth, estimate, batch_size)? / 2.0).tanh())
}

/// `Σ |Q − P|` over the cumulative shares: the earth mover's distance for ordered classes.
///
/// # Errors
///
/// Different numbers of classes.
pub fn match_distance(truth: &Prior, estimate: &Prior) -> Result<f64> {
    let mut carried = 0.0;
    let moved = |p, q| {
        carried += q - p;
        f64::abs(carried)
    };
    Ok(mean(truth, estimate, moved)? * truth.len() as f64)
}

/// The [`match_distance`] over `K − 1`, which runs from 0 to 1.
///
/// # Errors
///
/// Different numbers of classes.
pub fn normalized_match_distance(truth: &Prior, estimate: &Prior) -> Result<f64> {
    Ok(match_distance(truth, estimate)? / (truth.len() - 1) as f64)
}

/// `Σ (estimated weight − true weight)² / K`.
///
/// # Errors
///
/// Different numbers of classes.
pub fn weight_error(truth: &Weights, estimate: &Weights) -> Result<f64> {
    mean(truth, estimate, |w, v| (v - w).powi(2))
}

/// The share of classes whose range holds the truth, and the mean width of the ranges.
///
/// # Errors
///
/// Different numbers of classes.
pub fn coverage_and_width(truth: &Prior, interval: &Interval) -> Result<(f64, f64)> {
    let missed = mean(truth, interval.lower(), |p, low| f64::from(p < low))?
        + mean(truth, interval.upper(), |p, high| f64::from(p > high))?;
    Ok((1.0 - missed, mean(interval.lower(), interval.upper(), |low, high| high - low)?))
}

/// The share of rows whose most probable class is their label.
///
/// # Errors
///
/// Labels that are not one for each row, or are not columns of the posteriors.
pub fn accuracy(labels: &[usize], posteriors: &Posteriors) -> Result<f64> {
    Ok(accuracy_and_f1(labels, posteriors)?[0])
}

/// The mean F1 over the classes that occur among the labels or the predictions.
///
/// # Errors
///
/// Labels that are not one for each row, or are not columns of the posteriors.
pub fn macro_f1(labels: &[usize], posteriors: &Posteriors) -> Result<f64> {
    Ok(accuracy_and_f1(labels, posteriors)?[1])
}

pub(crate) fn accuracy_and_f1(labels: &[usize], posteriors: &Posteriors) -> Result<[f64; 2]> {
    check_labels(labels, posteriors)?;
    let mut hits = vec![0.0; posteriors.n_classes()];
    let mut mentions = vec![0.0; posteriors.n_classes()];
    for (predicted, &label) in posteriors.predicted().into_iter().zip(labels) {
        hits[label] += f64::from(predicted == label);
        mentions[label] += 1.0;
        mentions[predicted] += 1.0;
    }
    let scores = hits
        .iter()
        .zip(&mentions)
        .filter(|(_, mentions)| **mentions > 0.0)
        .map(|(hits, mentions)| 2.0 * hits / mentions);
    Ok([
        hits.iter().sum::<f64>() / labels.len() as f64,
        scores.clone().sum::<f64>() / scores.count() as f64,
    ])
}

/// The mean of `−ln s(label)`, with `s` floored at 10⁻¹⁵.
///
/// # Errors
///
/// Labels that are not one for each row, or are not columns of the posteriors.
pub fn log_loss(labels: &[usize], posteriors: &Posteriors) -> Result<f64> {
    mean_over_rows(labels, posteriors, |label, row| -row[label].max(SMALLEST_PROBABILITY).ln())
}

/// The mean of `Σ_k (s(k) − [k = label])²`, which runs from 0 to 2 for any number of classes.
///
/// # Errors
///
/// Labels that are not one for each row, or are not columns of the posteriors.
pub fn brier_score(labels: &[usize], posteriors: &Posteriors) -> Result<f64> {
    mean_over_rows(labels, posteriors, |label, row| {
        ls_kernels::dot(row, row) - 2.0 * row[label] + 1.0
    })
}

fn mean(truth: &[f64], estimate: &[f64], mut term: impl FnMut(f64, f64) -> f64) -> Result<f64> {
    check_count("classes", truth.len(), estimate.len())?;
    Ok(truth.iter().zip(estimate).map(|(&p, &q)| term(p, q)).sum::<f64>() / truth.len() as f64)
}

fn mean_over_rows(
    labels: &[usize],
    posteriors: &Posteriors,
    term: impl Fn(usize, &[f64]) -> f64,
) -> Result<f64> {
    check_labels(labels, posteriors)?;
    Ok(labels.iter().zip(posteriors.rows()).map(|(&label, row)| term(label, row)).sum::<f64>()
        / labels.len() as f64)
}

fn check_labels(labels: &[usize], posteriors: &Posteriors) -> Result<()> {
    check_count("labels, one for each row", posteriors.n_rows(), labels.len())?;
    let largest = labels.iter().copied().max().unwrap_or(0);
    check_setting(
        "a label",
        largest as f64,
        largest < posteriors.n_classes(),
        "a column of the posteriors",
    )
}

fn smooth(prior: &Prior, batch_size: usize) -> Result<Prior> {
    check_setting("batch_size", 0.0, batch_size > 0, "at least 1")?;
    Ok(Prior::from_counts(prior.iter().map(|share| share + 0.5 / batch_size as f64))?)
}

fn smallest(prior: &Prior) -> f64 {
    prior.iter().copied().fold(1.0, f64::min)
}
