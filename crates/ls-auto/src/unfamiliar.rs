//! Rows of a class that the holdout lacks.
//!
//! Take a cut on the rows' [distance](crate::distance). The holdout's classes, in the batch's mix, have the share
//! `a` beyond it, and the batch has `b`. If the share `u` of the batch is of a new class, then
//! `b ≤ (1 − u) a + u`, so `(b − a) / (1 − a)` is a lower bound on `u`. It is exact if all such rows are beyond the cut.
//!
//! Drift, or a classifier that was fitted again, moves all rows a little. So the cuts are first multiplied by the
//! ratio of the batch's median distance to the holdout's 55th percentile, if that is above 1.

use ls_core::ndarray::ArrayRef2;
use ls_kernels::{add_scaled, dot};
use ls_quantify::intervals::critical_value;
use ls_quantify::{Prior, Result, UnknownShare};

use crate::distance::Distances;
use crate::sample::Sample;

/// Distances are counted in bins of their logarithm, which have this width and start here.
const BINS: usize = 48;
const WIDTH: f64 = 0.075;
const FIRST: f64 = -0.9;

/// The holdout's shares beyond the cuts. The excess beyond the middle one is what is taken from each class.
const TAILS: [f64; 3] = [0.1, 0.05, 0.01];

/// A tenth of new rows by itself moves a batch's median to about where the holdout has this share beyond.
const BEYOND_MEDIAN: f64 = 0.45;

/// A bound is evident if it is this many standard errors above this share. The three cuts then give about 2% of
/// false alarms, less those that the share removes.
const STANDARD_ERRORS: f64 = 2.4;
const LEAST_SHARE: f64 = 0.005;

/// A batch's sums are its mass in each bin, and then that of each predicted class beyond the middle cut.
#[derive(Debug)]
pub(crate) struct Unfamiliar {
    distances: Distances,
    cut: f64,
    /// For each true class of the holdout, the means of those sums, and its number of independent rows.
    means: Vec<Vec<f64>>,
    counts: Vec<f64>,
}

/// The evident excess of unfamiliar rows in a batch.
#[derive(Clone, Debug)]
pub(crate) struct Excess {
    /// The bound on `u` with its standard error, at the best cut and at the holdout's median.
    best: [f64; 2],
    at_median: [f64; 2],
    /// How those rows are spread over the predicted classes.
    classes: Prior,
}

impl Unfamiliar {
    /// It is `None` if the scores are too coarse.
    pub(crate) fn fit(sample: &Sample, calibrated: &ArrayRef2<f64>) -> Option<Self> {
        let (distances, own) = Distances::fit(calibrated)?;
        let mut sorted = Vec::from_iter(own.iter().map(|(_, distance)| *distance));
        sorted.sort_by(f64::total_cmp);
        let cut = sorted[((1.0 - TAILS[1]) * sorted.len() as f64) as usize];
        let mut means = vec![vec![0.0; BINS + calibrated.ncols()]; calibrated.ncols()];
        for (&found, &label) in own.iter().zip(sample.rows.labels()) {
            count(found, cut, 1.0 / sample.rows.counts()[label] as f64, &mut means[label]);
        }
        Some(Self { distances, cut, means, counts: sample.counts.clone() })
    }

    pub(crate) fn width(&self) -> usize {
        BINS + self.counts.len()
    }

    /// Adds one calibrated row to a batch's sums. `point` is scratch.
    #[inline(always)]
    pub(crate) fn add_row(&self, row: &[f64], mass: f64, point: &mut Vec<f64>, sums: &mut [f64]) {
        count(self.distances.of(row, point), self.cut, mass, sums);
    }

    /// The excess in a batch of so many rows, whose sums have these means and whose mix is about this.
    pub(crate) fn excess(&self, seen: &[f64], rows: f64, mix: &[f64]) -> Option<Excess> {
        let mut expected = vec![0.0; self.width()];
        for (means, &share) in self.means.iter().zip(mix) {
            add_scaled(&mut expected, share, means);
        }
        let bound = |tail: f64, stretch: f64| {
            let cut = place_of(&expected, tail);
            let of_classes = self.means.iter().zip(&self.counts).map(|(means, count)| {
                // Laplace's rule keeps the variance of a class with no such row above 0.
                let rate = (count * beyond(means, cut) + 1.0) / (count + 2.0);
                rate * (1.0 - rate) / count
            });
            let squares = Vec::from_iter(mix.iter().map(|share| share * share));
            let (a, b) = (beyond(&expected, cut), beyond(seen, cut + stretch));
            let of_holdout = dot(&squares, &Vec::from_iter(of_classes));
            let deviation = |rate: f64| (rate * (1.0 - rate) / rows + of_holdout).sqrt();
            // One row is no evidence, however unlikely it is.
            let chance = LEAST_SHARE + STANDARD_ERRORS * deviation(a) + 1.0 / rows;
            (
                [(b - a) / (1.0 - a), deviation(b.clamp(a, 0.5f64.max(a))) / (1.0 - a)],
                b - a > chance,
            )
        };
        let stretch = (place_of(seen, 0.5) - place_of(&expected, BEYOND_MEDIAN)).max(0.0);
        let evident = TAILS.iter().map(|&tail| bound(tail, stretch)).filter(|found| found.1);
        let (best, _) = evident.max_by(|a, b| a.0[0].total_cmp(&b.0[0]))?;
        let surplus = seen.iter().zip(&expected).skip(BINS).map(|(b, a)| (b - a).max(0.0));
        Some(Excess {
            best,
            at_median: bound(0.5, 0.0).0,
            classes: Prior::from_counts(surplus).ok()?,
        })
    }
}

impl Excess {
    /// The upper end holds if the new rows are all further out than the holdout's median row.
    pub(crate) fn share(&self, level: f64) -> Result<UnknownShare> {
        let z = critical_value(level)?;
        let [value, error] = self.best;
        let upper = (value + z * error).max(self.at_median[0] + z * self.at_median[1]);
        Ok(UnknownShare::new(value, value - z * error, upper))
    }

    pub(crate) fn value(&self) -> f64 {
        self.best[0]
    }

    /// A class's share among the rest, once a share of unknown rows is taken from its share of all.
    pub(crate) fn without(&self, unknown: f64, class: usize, share: f64) -> f64 {
        let rest = (1.0 - unknown).max(f64::MIN_POSITIVE);
        ((share - unknown * self.classes[class]) / rest).clamp(0.0, 1.0)
    }
}

#[inline(always)]
fn count((class, distance): (usize, f64), cut: f64, mass: f64, sums: &mut [f64]) {
    sums[(((distance.ln() - FIRST) / WIDTH) as usize).min(BINS - 1)] += mass;
    if distance > cut {
        sums[BINS + class] += mass;
    }
}

/// The share beyond a place, which is in bins from the start. The last bin has no end.
fn beyond(shares: &[f64], place: f64) -> f64 {
    let part = |(bin, share): (usize, &f64)| share * (bin as f64 + 1.0 - place).clamp(0.0, 1.0);
    let (bounded, last) = shares[..BINS].split_at(BINS - 1);
    let is_past_all = place > BINS as f64 - 1.0;
    if is_past_all { 0.0 } else { bounded.iter().enumerate().map(part).sum::<f64>() + last[0] }
}

/// The place beyond which there is this share, or the start of the last bin.
fn place_of(shares: &[f64], tail: f64) -> f64 {
    let mut further = 0.0;
    for (bin, &share) in shares[..BINS].iter().enumerate().rev() {
        if further + share > tail {
            return (bin as f64 + 1.0 - (tail - further) / share).min(BINS as f64 - 1.0);
        }
        further += share;
    }
    0.0
}
