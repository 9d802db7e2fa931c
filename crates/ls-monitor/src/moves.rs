//! The alarm for a mix that has moved from its recent level.
//!
//! For each number of latest periods, each class's share in them is compared with its share in the
//! periods before, back to the last change. The holdout's noise is the same in both, and drops out. Any
//! cycle is taken out first.

use std::collections::VecDeque;
use std::ops::Range;

use ls_kernels::{add_scaled, dot};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::cycles::Seasons;
use crate::moments::MomentEstimator;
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
pub(crate) struct Seen {
    pub(crate) position: f64,
    pub(crate) means: Vec<f64>,
    pub(crate) rows: f64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Moves {
    recent: VecDeque<Seen>,
    /// How many of those are since the last change began.
    since: usize,
    /// That change in each class, and the periods since it was last seen.
    last: Option<(Vec<f64>, usize)>,
}

/// A class's share in so many latest periods, against that in those before.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub(crate) class: usize,
    pub(crate) length: usize,
    /// In standard errors.
    pub(crate) z: f64,
}

impl Moves {
    pub(crate) fn fits(&self, width: usize) -> bool {
        self.since <= self.recent.len() && self.recent.iter().all(|seen| seen.means.len() == width)
    }

    /// The number of periods that it remembers.
    pub(crate) fn len(&self) -> usize {
        self.recent.len()
    }

    /// The clearest new move that `matters`. One that does not is left to grow.
    pub(crate) fn observe(
        &mut self,
        estimator: &MomentEstimator,
        seasons: &Seasons,
        seen: Seen,
        matters: impl Fn(Move) -> bool,
    ) -> Option<Move> {
        if self.recent.len() == MEMORY {
            self.recent.pop_front();
        }
        let rows = seen.rows;
        self.recent.push_back(seen);
        self.since = (self.since + 1).min(self.recent.len());
        if let Some((_, periods)) = &mut self.last {
            *periods += 1;
        }
        let end = self.recent.len();
        let level = self.mean(end - self.since..end, |index| &self.recent[index].means);
        let reference = estimator.nearest(&clipped(&estimator.read(0, &level)), rows);
        let adjusted = |seen: &Seen| {
            let shares = estimator.read(reference, &seen.means).into_iter().enumerate();
            shares.map(|(class, share)| share - seasons.offset(class, seen.position)).collect()
        };
        let shares: Vec<Vec<f64>> = self.recent.iter().map(adjusted).collect();
        let moves = self.moves(estimator, reference, seasons, &shares);

        let change = |Move { length, .. }: Move| {
            let [before, after] = [end - self.since..end - length, end - length..end]
                .map(|periods| self.mean(periods, |index| &shares[index]));
            Vec::from_iter(after.iter().zip(before).map(|(after, before)| after - before))
        };
        let goes_on = |found: &Move| {
            self.last.as_ref().is_some_and(|(last, periods)| {
                *periods < found.length + GOING_ON && dot(last, &change(*found)) > 0.0
            })
        };
        let found =
            clearest(&moves, |_| true).filter(goes_on).or_else(|| clearest(&moves, &matters))?;
        let is_new = !goes_on(&found);
        self.last = Some((change(found), 0));
        self.since = found.length;
        is_new.then_some(found)
    }

    /// The move of each class in each number of latest periods.
    fn moves(
        &self,
        estimator: &MomentEstimator,
        reference: usize,
        seasons: &Seasons,
        shares: &[Vec<f64>],
    ) -> Vec<Move> {
        let n_classes = shares[0].len();
        let variances = |shares: &[f64]| estimator.variances(reference, &clipped(shares));
        let first = shares.len() - self.since;
        let mut sums = vec![0.0; n_classes];
        for (shares, seen) in shares.iter().zip(&self.recent).skip(first) {
            add_scaled(&mut sums, seen.rows, shares);
        }
        let rows: f64 = self.recent.iter().skip(first).map(|seen| seen.rows).sum();
        let at_level = variances(&Vec::from_iter(sums.iter().map(|sum| sum / rows)));
        let wobbles: Vec<f64> = (0..n_classes)
            .map(|class| self.wobble(shares, class, at_level[class][0]) + seasons.variance(class))
            .collect();

        let mut latest = vec![0.0; n_classes];
        let mut latest_rows = 0.0;
        let mut moves = Vec::new();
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
                moves.push(Move { class, length, z: gap / variance.sqrt() });
            }
        }
        moves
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

    /// The mean of some periods' values, by their rows.
    fn mean<'a>(&self, periods: Range<usize>, values: impl Fn(usize) -> &'a Vec<f64>) -> Vec<f64> {
        let rows: f64 = self.recent.range(periods.clone()).map(|seen| seen.rows).sum();
        let mut means = vec![0.0; values(0).len()];
        for index in periods {
            add_scaled(&mut means, self.recent[index].rows / rows, values(index));
        }
        means
    }
}

/// The largest of the moves that count, if any of those passes its bar.
fn clearest(moves: &[Move], counts: impl Fn(Move) -> bool) -> Option<Move> {
    let n_classes = moves.last()?.class + 1;
    let tests = if n_classes == 2 { 1.0 } else { n_classes as f64 };
    let bars = CHANCES.map(|chance| -Normal::standard().inverse_cdf(0.5 * chance / tests));
    let lowest = bars.into_iter().fold(f64::MAX, f64::min);
    let moves = Vec::from_iter(
        moves.iter().copied().filter(|&found| found.z.abs() > lowest && counts(found)),
    );
    moves.iter().find(|found| found.z.abs() > bars[found.length.min(bars.len()) - 1])?;
    moves.into_iter().reduce(|best, found| {
        if found.z.abs() >= best.z.abs() * (1.0 - 1e-9) { found } else { best }
    })
}
