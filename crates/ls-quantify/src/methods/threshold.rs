//! Adjusted counts at chosen thresholds, for two classes (Forman 2006).
//!
//! The thresholds lie halfway between the holdout's scores, so the answer does not depend on which
//! class is called positive.

use ls_core::{Posteriors, Prior};
use ls_kernels::median;
use ls_store::State;

use crate::error::Result;
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, Matching, Prediction, RowFeatures};
use crate::holdout::Holdout;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::warning::{Warning, WarningKind};

/// MS2 keeps the thresholds whose `tpr − fpr` is above this.
const WIDE_GAP: f64 = 0.25;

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
    ///
    /// # Errors
    ///
    /// [`Error::NotBinary`](crate::Error::NotBinary) unless there are two classes.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.requirements().check_classes(holdout.n_classes())?;
        let thresholds = least(sweep(holdout), |threshold| -threshold.gap);
        FittedMoments::new(FitId::new(holdout, "max", &[]), holdout, Thresholds(thresholds, false))
    }
}

impl MedianSweep {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Measures the rates at every threshold.
    ///
    /// # Errors
    ///
    /// [`Error::NotBinary`](crate::Error::NotBinary) unless there are two classes.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.requirements().check_classes(holdout.n_classes())?;
        FittedMoments::new(
            FitId::new(holdout, "median-sweep", &[]),
            holdout,
            Thresholds(sweep(holdout), false),
        )
    }
}

/// The adjusted count at the thresholds that another of Forman's policies picks. If it picks several,
/// the median of their counts.
#[derive(Clone, Debug)]
pub struct ThresholdPolicy(Policy);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Policy {
    X,
    T50,
    MedianSweep2,
}

impl ThresholdPolicy {
    /// X: the threshold at which `fpr` is nearest to `1 − tpr`.
    pub fn x() -> Self {
        Self(Policy::X)
    }

    /// T50: the threshold at which `tpr` is nearest to one half. The second class is the positive one.
    pub fn t50() -> Self {
        Self(Policy::T50)
    }

    /// MS2: every threshold with `tpr − fpr` above a quarter. If there is none, that of
    /// [`MaxThreshold`], with a warning.
    pub fn median_sweep_2() -> Self {
        Self(Policy::MedianSweep2)
    }

    /// Finds the thresholds.
    ///
    /// # Errors
    ///
    /// [`Error::NotBinary`](crate::Error::NotBinary) unless there are two classes.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.requirements().check_classes(holdout.n_classes())?;
        let all = sweep(holdout);
        let is_wide = |threshold: &Threshold| threshold.gap > WIDE_GAP + SAME_RATE;
        let is_fallback = self.0 == Policy::MedianSweep2 && !all.iter().any(is_wide);
        let thresholds = match self.0 {
            Policy::X => least(all, |threshold| (1.0 - threshold.tpr() - threshold.fpr).abs()),
            Policy::T50 => least(all, |threshold| (threshold.tpr() - 0.5).abs()),
            Policy::MedianSweep2 if is_fallback => least(all, |threshold| -threshold.gap),
            Policy::MedianSweep2 => all.into_iter().filter(is_wide).collect(),
        };
        let fit = FitId::new(holdout, "threshold policy", &[self.0 as u64]);
        FittedMoments::new(fit, holdout, Thresholds(thresholds, is_fallback))
    }
}

impl Method for ThresholdPolicy {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        let title = match self.0 {
            Policy::X => "the X threshold",
            Policy::T50 => "the T50 threshold",
            Policy::MedianSweep2 => "median sweep 2",
        };
        Requirements::moments(Prediction::Soft)
            .with_two_classes(title)
            .with_class_order(self.0 == Policy::T50)
    }
}

impl Method for MaxThreshold {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft).with_two_classes("the MAX threshold")
    }
}

impl Method for MedianSweep {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft).with_two_classes("median sweep")
    }
}

struct Threshold {
    score: f64,
    fpr: f64,
    /// `tpr − fpr`.
    gap: f64,
}

impl Threshold {
    fn tpr(&self) -> f64 {
        self.fpr + self.gap
    }
}

/// Those that tie for the least cost.
fn least(mut thresholds: Vec<Threshold>, cost: impl Fn(&Threshold) -> f64) -> Vec<Threshold> {
    let best = thresholds.iter().map(&cost).fold(f64::INFINITY, f64::min);
    thresholds.retain(|threshold| cost(threshold) < best + SAME_RATE);
    thresholds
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
    for (&(score, label), &(next_score, _)) in rows.iter().zip(&rows[1..]) {
        above[label] += 1.0;
        let [fpr, tpr] = [0, 1].map(|class| above[class] / holdout.counts()[class] as f64);
        if score > next_score && (tpr - fpr).abs() > SAME_RATE {
            // Between neighbouring floats, the mean may round to the lower one.
            let score = f64::midpoint(score, next_score).max(next_score.next_up());
            thresholds.push(Threshold { score, fpr, gap: tpr - fpr });
        }
    }
    thresholds
}

/// With whether they stand in for wider ones, of which there were none.
struct Thresholds(Vec<Threshold>, bool);

impl Matching for Thresholds {
    /// A row's cell is the first threshold that it reaches.
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        let cell = |row: &[f64]| self.0.partition_point(|threshold| row[1] < threshold.score);
        Some(RowFeatures::one_cell_each(rows.rows().map(cell), self.0.len() + 1))
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let mut above = 0.0;
        let mut adjusted_counts = Vec::with_capacity(self.0.len());
        for (threshold, share) in self.0.iter().zip(mean) {
            above += share;
            adjusted_counts.push(((above - threshold.fpr) / threshold.gap).clamp(0.0, 1.0));
        }
        // With no threshold the classes are indistinguishable, and the holdout's warning says so.
        let positive = median(adjusted_counts).unwrap_or(holdout.label_prior()[1]);
        let message =
            "at no threshold is tpr − fpr above 0.25, so the best one was used, as by max";
        let warning = self.1.then(|| Warning::new(WarningKind::Other, message));
        Ok(Estimate::from_prior(holdout.label_prior().clone(), Prior::binary(positive)?)?
            .with_warnings(warning))
    }

    fn state(&self) -> Option<State> {
        let state = State::of_kind("thresholds")
            .with_flag("is_fallback", self.1)
            .with_numbers("scores", self.0.iter().map(|threshold| &threshold.score))
            .with_numbers("fprs", self.0.iter().map(|threshold| &threshold.fpr))
            .with_numbers("gaps", self.0.iter().map(|threshold| &threshold.gap));
        Some(state)
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let scores = state.numbers("scores")?;
    let fprs = state.vector("fprs", scores.len())?;
    let gaps = state.vector("gaps", scores.len())?;
    let threshold = |i: usize| Threshold { score: scores[i], fpr: fprs[i], gap: gaps[i] };
    let thresholds = Thresholds(
        (0..scores.len()).map(threshold).collect(),
        state.has("is_fallback") && state.flag("is_fallback")?,
    );
    Ok(Box::new(FittedMoments::restore(state, holdout, thresholds)?))
}
