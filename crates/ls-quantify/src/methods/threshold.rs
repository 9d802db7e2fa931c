//! Adjusted counts at chosen thresholds, for two classes (Forman 2006).
//!
//! The thresholds lie halfway between the holdout's scores, so the answer does not depend on which
//! class is called positive.

use ls_core::{Posteriors, Prior};

use super::{check_binary, impl_method, median};
use crate::confusion::Prediction;
use crate::encoded::RowFeatures;
use crate::error::Result;
use crate::estimate::Estimate;
use crate::family::{FittedMoments, Matching};
use crate::holdout::Holdout;

/// Rates that differ by less than this are equal but for rounding.
const SAME_RATE: f64 = 1e-12;

/// MAX: the adjusted count `(share above − fpr) / (tpr − fpr)` at the threshold with the greatest
/// `tpr − fpr`. If several tie, the median of their counts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MaxThreshold;

/// Median sweep: the median of the adjusted counts at every threshold where `tpr ≠ fpr`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MedianSweep;

impl MaxThreshold {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Finds the threshold.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        check_binary("the MAX threshold", holdout)?;
        let mut thresholds = sweep(holdout);
        let best =
            thresholds.iter().map(|threshold| threshold.gap).fold(f64::NEG_INFINITY, f64::max);
        thresholds.retain(|threshold| threshold.gap > best - SAME_RATE);
        Ok(FittedMoments::new(
            holdout.fit_id("max", &[]),
            holdout,
            Prediction::Soft,
            Thresholds(thresholds),
        ))
    }
}

impl MedianSweep {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Measures the rates at every threshold.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        check_binary("median sweep", holdout)?;
        Ok(FittedMoments::new(
            holdout.fit_id("median-sweep", &[]),
            holdout,
            Prediction::Soft,
            Thresholds(sweep(holdout)),
        ))
    }
}

impl_method!(MaxThreshold, MedianSweep);

#[derive(Debug)]
struct Threshold {
    score: f64,
    fpr: f64,
    /// `tpr − fpr`.
    gap: f64,
}

/// The thresholds that tell the classes apart, from the highest down.
fn sweep(holdout: &Holdout) -> Vec<Threshold> {
    let mut rows: Vec<(f64, usize)> = holdout
        .posteriors()
        .rows()
        .map(|row| row[1])
        .zip(holdout.labels().iter().copied())
        .collect();
    rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut above = [0.0; 2];
    let mut thresholds = Vec::new();
    for pair in rows.windows(2) {
        above[pair[0].1] += 1.0;
        let [fpr, tpr] = [0, 1].map(|class| above[class] / holdout.counts()[class] as f64);
        if pair[0].0 > pair[1].0 && (tpr - fpr).abs() > SAME_RATE {
            // Between neighbouring floats, the mean may round to the lower one.
            let score = f64::midpoint(pair[0].0, pair[1].0).max(pair[1].0.next_up());
            thresholds.push(Threshold { score, fpr, gap: tpr - fpr });
        }
    }
    thresholds
}

#[derive(Debug)]
struct Thresholds(Vec<Threshold>);

impl Matching for Thresholds {
    /// A row's cell is the first threshold that it reaches.
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        let cells =
            rows.rows().map(|row| self.0.partition_point(|threshold| row[1] < threshold.score));
        Some(RowFeatures {
            values: rows.as_slice().to_vec(),
            ..RowFeatures::cells(cells, self.0.len() + 1)
        })
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let mut above = 0.0;
        let counts = self.0.iter().zip(&mean[2..]).map(|(threshold, share)| {
            above += share;
            ((above - threshold.fpr) / threshold.gap).clamp(0.0, 1.0)
        });
        // With no threshold the classes are indistinguishable, and the holdout's warning says so.
        let positive = median(counts).unwrap_or(holdout.label_prior()[1]);
        Estimate::from_prior(holdout.label_prior().clone(), Prior::binary(positive)?)
    }
}
