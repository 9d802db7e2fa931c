//! The alarm for a mix that has moved from its recent level.
//!
//! For each number of latest periods, each class's share in them is compared with its share in the
//! periods before, back to the last change. The holdout's noise is the same in both, and drops out.

use std::collections::VecDeque;

use ls_kernels::add_scaled;
use ls_quantify::Gauge;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::tracker::clipped;

/// The recent level rests on at most this many periods.
const MEMORY: usize = 60;

/// The chance of a false alarm that is spent on the latest period, the latest two, the latest three, and
/// each longer run. The tests overlap, so together they raise about 3 in 10,000 periods.
const CHANCES: [f64; 4] = [4e-5, 2.4e-4, 8e-5, 1.5e-5];

/// A move that starts within this many periods of the last one, and in its direction, is that one going on.
const GOING_ON: usize = 3;

/// The usual wobble between periods is judged on at least this many steps. A jump within a period makes two
/// of them large, and must not raise its own bar.
const FEWEST_STEPS: usize = 5;

/// The median of a chi-square with one degree of freedom.
const MEDIAN_SQUARE: f64 = 0.455;

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Seen {
    name: String,
    means: Vec<f64>,
    rows: f64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Moves {
    recent: VecDeque<Seen>,
    /// How many of those are since the last change began.
    since: usize,
    /// That change in each class, and the periods since it was last seen.
    last: Option<(Vec<f64>, usize)>,
}

pub(crate) struct Move {
    pub(crate) class: usize,
    pub(crate) start: String,
    /// The mean features before it and since, and the reference to read them by.
    pub(crate) means: [Vec<f64>; 2],
    pub(crate) reference: usize,
}

impl Moves {
    pub(crate) fn fits(&self, width: usize) -> bool {
        self.since <= self.recent.len() && self.recent.iter().all(|seen| seen.means.len() == width)
    }

    pub(crate) fn observe(
        &mut self,
        gauge: &Gauge,
        name: &str,
        means: &[f64],
        rows: f64,
    ) -> Option<Move> {
        if self.recent.len() == MEMORY {
            self.recent.pop_front();
        }
        self.recent.push_back(Seen { name: name.to_owned(), means: means.to_vec(), rows });
        self.since = (self.since + 1).min(self.recent.len());
        if let Some((_, periods)) = &mut self.last {
            *periods += 1;
        }
        let first = self.recent.len() - self.since;
        let level = self.pooled(first..self.recent.len());
        let reference = gauge.nearest(&clipped(&gauge.read(0, &level)), rows);
        let (class, length) = self.clearest(gauge, reference)?;

        let start = self.recent.len() - length;
        let means = [self.pooled(first..start), self.pooled(start..self.recent.len())];
        let [before, after] = [0, 1].map(|side| gauge.read(reference, &means[side]));
        let change: Vec<f64> =
            after.iter().zip(before).map(|(after, before)| after - before).collect();
        let is_same = |(last, periods): &(Vec<f64>, usize)| {
            *periods < length + GOING_ON
                && last.iter().zip(&change).map(|(a, b)| a * b).sum::<f64>() > 0.0
        };
        let goes_on = self.last.as_ref().is_some_and(is_same);
        self.last = Some((change, 0));
        self.since = length;
        (!goes_on).then(|| Move { class, start: self.recent[start].name.clone(), means, reference })
    }

    /// The class and the number of latest periods that differ most, if any pass their bar.
    fn clearest(&self, gauge: &Gauge, reference: usize) -> Option<(usize, usize)> {
        let shares: Vec<Vec<f64>> =
            self.recent.iter().map(|seen| gauge.read(reference, &seen.means)).collect();
        let n_classes = shares[0].len();
        let variances = |shares: &[f64]| gauge.variances(reference, &clipped(shares));
        let first = shares.len() - self.since;
        let mut sums = vec![0.0; n_classes];
        for (shares, seen) in shares.iter().zip(&self.recent).skip(first) {
            add_scaled(&mut sums, seen.rows, shares);
        }
        let rows: f64 = self.recent.iter().skip(first).map(|seen| seen.rows).sum();
        let at_level = variances(&Vec::from_iter(sums.iter().map(|sum| sum / rows)));
        let wobbles: Vec<f64> =
            (0..n_classes).map(|class| self.wobble(&shares, class, at_level[class][0])).collect();
        let tests = if n_classes == 2 { 1.0 } else { n_classes as f64 };
        let bars = CHANCES.map(|chance| -Normal::standard().inverse_cdf(0.5 * chance / tests));

        let mut latest = vec![0.0; n_classes];
        let mut latest_rows = 0.0;
        let mut has_passed = false;
        let mut best = (0.0, 0, 0);
        for length in 1..self.since {
            let seen = &self.recent[shares.len() - length];
            add_scaled(&mut latest, seen.rows, &shares[shares.len() - length]);
            latest_rows += seen.rows;
            let inverse_rows = 1.0 / latest_rows + 1.0 / (rows - latest_rows);
            let inverse_periods = 1.0 / length as f64 + 1.0 / (self.since - length) as f64;
            for class in 0..n_classes {
                let level = (sums[class] / rows).clamp(0.0, 1.0);
                let gap = latest[class] / latest_rows
                    - (sums[class] - latest[class]) / (rows - latest_rows);
                // A count that is rare on either side has a long tail, whose variance grows a third of the way.
                let smaller = if 2.0 * latest_rows < rows { gap } else { -gap };
                let growth = (smaller * (1.0 - 2.0 * level) / 3.0).max(0.0)
                    * (1.0 - 4.0 * level * (1.0 - level));
                let variance =
                    (at_level[class][0] + growth) * inverse_rows + wobbles[class] * inverse_periods;
                let z = gap.abs() / variance.sqrt();
                has_passed |= z > bars[length.min(bars.len()) - 1];
                // Of two classes, the second is named.
                if z >= best.0 * (1.0 - 1e-9) {
                    best = (z, class, length);
                }
            }
        }
        has_passed.then_some((best.1, best.2))
    }

    /// The variance of a class's share from one period to the next, beyond that of sampling, if there is
    /// clearly any. With large periods it is what keeps ordinary days quiet.
    fn wobble(&self, shares: &[Vec<f64>], class: usize, row_variance: f64) -> f64 {
        let steps = shares.len().saturating_sub(2);
        if steps < FEWEST_STEPS {
            return 0.0;
        }
        let sampling = |step: usize| {
            row_variance * (1.0 / self.recent[step].rows + 1.0 / self.recent[step + 1].rows)
        };
        let square =
            |step: usize| (shares[step + 1][class] - shares[step][class]).powi(2) / sampling(step);
        let mut squares: Vec<f64> = (0..steps).map(square).collect();
        let dispersion =
            *squares.select_nth_unstable_by((steps - 1) / 2, f64::total_cmp).1 / MEDIAN_SQUARE;
        // The median of so many steps is off by about this share of itself.
        let noise = 2.5 / (steps as f64).sqrt();
        if dispersion < 1.0 + 3.0 * noise {
            return 0.0;
        }
        (dispersion * (1.0 + 2.0 * noise) - 1.0) * 0.5 * (0..steps).map(sampling).sum::<f64>()
            / steps as f64
    }

    fn pooled(&self, periods: std::ops::Range<usize>) -> Vec<f64> {
        let rows: f64 = self.recent.range(periods.clone()).map(|seen| seen.rows).sum();
        let mut means = vec![0.0; self.recent[0].means.len()];
        for seen in self.recent.range(periods) {
            add_scaled(&mut means, seen.rows / rows, &seen.means);
        }
        means
    }
}
