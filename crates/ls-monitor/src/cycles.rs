//! Learning a daily, weekly or yearly cycle, so that it raises no alarm.
//!
//! A class's share is a trend, plus a level for each turn of the cycle, plus an offset for each phase, plus
//! noise. Tukey's median polish fits that, so that a real change does not pass for a cycle. The offsets are
//! used if a chi-square test finds them in any class.

use std::collections::VecDeque;

use ls_kernels::median;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// A cycle is learnt from this many turns at least, and from at most so many turns and periods.
const FEWEST_TURNS: f64 = 2.5;
const MOST_TURNS: i64 = 8;
const MOST_PERIODS: i64 = 4 * 168;

/// The level of the test for a cycle.
const LEVEL: f64 = 1e-3;

/// Residuals are cut at this many standard deviations.
const OUTLIER: f64 = 2.5;

/// The median and the upper quartile of the absolute value of a standard normal variable.
const MEDIAN_DEVIATION: f64 = 0.6745;
const QUARTILE_DEVIATION: f64 = 1.1503;

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Seen {
    position: i64,
    /// For each class, the period's own share and its sampling variance.
    shares: Vec<[f64; 2]>,
}

/// The latest periods, if they are numbered by whole numbers.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Cycles {
    seen: VecDeque<Seen>,
}

/// The cycles that were found, from the shortest.
#[derive(Default)]
pub(crate) struct Seasons(Vec<(i64, Vec<Offsets>)>);

/// One class's offset in each phase of one cycle, and their variance.
struct Offsets {
    of_phases: Vec<f64>,
    variance: f64,
    p_value: f64,
}

impl Cycles {
    pub(crate) fn fits(&self, n_classes: usize) -> bool {
        self.seen.iter().all(|seen| seen.shares.len() == n_classes)
    }

    pub(crate) fn observe(&mut self, lengths: &[i64], position: f64, shares: Vec<[f64; 2]>) {
        if let Some(&longest) = lengths.last().filter(|_| position.fract() == 0.0) {
            let position = position as i64;
            self.seen.retain(|seen| position - seen.position < window(longest));
            self.seen.push_back(Seen { position, shares });
        }
    }

    /// What the periods so far show of cycles with these lengths. Each is fitted to what the shorter leave.
    pub(crate) fn learn(&self, lengths: &[i64]) -> Seasons {
        let mut seasons = Seasons::default();
        let Some(latest) = self.seen.back() else { return seasons };
        let n_classes = latest.shares.len();
        for &length in lengths {
            let recent = Vec::from_iter(
                self.seen.iter().filter(|seen| latest.position - seen.position < window(length)),
            );
            let of_class = |class: usize| {
                let point = |seen: &&Seen| {
                    (
                        seen.position,
                        seen.shares[class][0] - seasons.offset(class, seen.position as f64),
                    )
                };
                let sampling = median(recent.iter().map(|seen| seen.shares[class][1]))?;
                polish(&Vec::from_iter(recent.iter().map(point)), length, sampling)
            };
            if let Some(offsets) = (0..n_classes).map(of_class).collect::<Option<Vec<_>>>()
                && offsets.iter().any(|found| found.p_value < LEVEL / (n_classes - 1) as f64)
            {
                seasons.0.push((length, offsets));
            }
        }
        seasons
    }
}

impl Seasons {
    pub(crate) fn offset(&self, class: usize, position: f64) -> f64 {
        self.0
            .iter()
            .map(|(length, offsets)| offsets[class].of_phases[phase(position as i64, *length)])
            .sum()
    }

    /// The variance of an offset.
    pub(crate) fn variance(&self, class: usize) -> f64 {
        self.0.iter().map(|(_, offsets)| offsets[class].variance).sum()
    }

    pub(crate) fn are_in_phase(&self, a: f64, b: f64) -> bool {
        self.0.iter().all(|(length, _)| (a - b) % *length as f64 == 0.0)
    }
}

fn window(length: i64) -> i64 {
    (MOST_TURNS * length).min(MOST_PERIODS)
}

fn phase(position: i64, length: i64) -> usize {
    position.rem_euclid(length) as usize
}

/// Fits shares at rising positions, if there are enough of them.
fn polish(points: &[(i64, f64)], length: i64, sampling: f64) -> Option<Offsets> {
    let latest = points.last()?.0;
    let mut by_phase = vec![Vec::new(); length as usize];
    let mut by_turn = vec![Vec::new(); MOST_TURNS as usize];
    for (index, &(position, _)) in points.iter().enumerate() {
        by_phase[phase(position, length)].push(index);
        by_turn[((latest - position) / length) as usize].push(index);
    }
    let phases = by_phase.iter().filter(|members| !members.is_empty()).count() as f64;
    let turns = points.len() as f64 / phases;
    if turns < FEWEST_TURNS {
        return None;
    }

    // A change from one turn to the next has no offset in it, and the difference of two such no trend.
    let changes = Vec::from_iter(points.iter().filter_map(|&(position, share)| {
        let before = points.binary_search_by_key(&(position - length), |point| point.0).ok()?;
        Some(share - points[before].1)
    }));
    let slope = median(changes.iter().copied())? / length as f64;
    let spread = median(changes.windows(2).map(|pair| (pair[1] - pair[0]).abs()))?;
    let variance = (spread / MEDIAN_DEVIATION / 2.0).powi(2).max(sampling);

    let mut residuals = Vec::from_iter(
        points.iter().map(|&(position, share)| share - slope * (position - latest) as f64),
    );
    let mut of_phases = vec![0.0; by_phase.len()];
    let cut = OUTLIER * variance.sqrt();
    // Medians are robust, and a last step of means is precise.
    for is_last in [false, false, false, true] {
        let mut take_out = |members: &Vec<usize>| {
            let values = members.iter().map(|&index| residuals[index]);
            let centre = match is_last {
                true => values.map(|value| value.clamp(-cut, cut) / members.len() as f64).sum(),
                // Of two middle values it takes the one nearer 0, so that one odd turn in two makes no offset.
                false => median(values.chain(members.len().is_multiple_of(2).then_some(0.0)))
                    .unwrap_or(0.0),
            };
            for &index in members {
                residuals[index] -= centre;
            }
            centre
        };
        for members in &by_turn {
            take_out(members);
        }
        for (offset, members) in of_phases.iter_mut().zip(&by_phase) {
            *offset += take_out(members);
        }
    }

    // A pattern of another length can leave most changes equal, but it stays in the residuals.
    let freedom = points.len() as f64 - phases - turns;
    let mut sizes = Vec::from_iter(residuals.iter().map(|residual| residual.abs()));
    let quartile = *sizes.select_nth_unstable_by(3 * points.len() / 4, f64::total_cmp).1;
    let variance = variance
        .max((quartile / QUARTILE_DEVIATION).powi(2) * points.len() as f64 / freedom.max(1.0));
    let of_points = || points.iter().map(|&(position, _)| of_phases[phase(position, length)]);
    let mean = of_points().sum::<f64>() / points.len() as f64;
    let statistic = of_points().map(|offset| (offset - mean).powi(2)).sum::<f64>() / variance;
    let p_value = ChiSquared::new(phases - 1.0).ok()?.sf(statistic.min(f64::MAX));
    // The offsets also take up a part of any wobble beyond sampling, which then looks smaller than it is.
    Some(Offsets { of_phases, variance: (2.0 * variance - sampling) / turns, p_value })
}
