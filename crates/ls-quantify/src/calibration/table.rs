//! A calibration of two classes as a table, which keeps the order of the scores.
//!
//! It maps a row's log-odds to the log-ratio of its likelihoods, along straight lines between knots.
//! So any decision on the corrected rows is a threshold on the classifier's own score, and a row costs
//! one look-up.

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{RowOrder, add_scaled};

use crate::error::Result;
use crate::internal::state::State;

/// There are up to this many knots at the holdout's quantiles, as many at even steps of the log-odds,
/// and as many at even steps of the probability.
const KNOTS: usize = 256;

/// The weight of a knot that has no holdout row, in a total of 1.
const EMPTY_KNOT: f64 = 1e-7;

/// Where the fit is flat, the log-ratio still follows the log-odds by this much, so that rows keep
/// their ranking.
const LEAST_SLOPE: f64 = 1e-4;

/// The row at the last knot must be as good as certain.
const HIGHEST_FLOOR: f64 = 1e-12;

/// A likelihood is no smaller than this, so that its logarithm is finite.
const SMALLEST: f64 = 1e-150;

#[derive(Debug)]
pub(super) struct Table {
    /// Stands in for smaller probabilities.
    floor: f64,
    /// Ascending.
    log_odds: Vec<f64>,
    log_ratios: Vec<f64>,
}

impl Table {
    /// The nearest table to `likelihoods` that never falls or, unless `is_rising`, never rises. Each of
    /// the holdout's `rows` has a weight, and likelihoods that it was left out of.
    /// The second result is the table before it was put in order.
    pub(super) fn fit(
        rows: &Posteriors,
        weights: &[f64],
        left_out: &Array2<f64>,
        floor: f64,
        is_rising: bool,
        likelihoods: impl Fn(&Posteriors) -> Array2<f64>,
    ) -> Result<(Self, Self)> {
        let floor = floor.min(HIGHEST_FLOOR);
        let of_rows: Vec<f64> = rows.rows().map(|row| log_odds(row, floor)).collect();
        let knots = knots(of_rows.clone(), floor);
        let at_knots =
            Posteriors::from_rows(&Vec::from_iter(knots.iter().map(|&knot| pair(knot))))?;
        let at_knots: Vec<[f64; 2]> = likelihoods(&at_knots)
            .row_slices()
            .map(|row| [0, 1].map(|k| row[k].max(SMALLEST)))
            .collect();
        // At a holdout row the likelihoods lean towards its own label, so there they are taken out of sample.
        let mut pairs: Vec<[f64; 2]> =
            at_knots.iter().map(|pair| pair.map(|value| EMPTY_KNOT * value)).collect();
        for ((&odds, weight), row) in of_rows.iter().zip(weights).zip(left_out.row_slices()) {
            let (next, share) = place(&knots, odds);
            add_scaled(&mut pairs[next - 1], (1.0 - share) * weight, row);
            add_scaled(&mut pairs[next], share * weight, row);
        }

        let sign = if is_rising { 1.0 } else { -1.0 };
        let ordered = pooled(&pairs, sign).into_iter().zip(&knots);
        let ordered = ordered.map(|(ratio, knot)| ratio + sign * LEAST_SLOPE * knot).collect();
        let raw = Self {
            floor,
            log_odds: knots.clone(),
            log_ratios: at_knots.iter().map(log_ratio).collect(),
        };
        Ok((Self { floor, log_odds: knots, log_ratios: ordered }, raw))
    }

    pub(super) fn likelihoods(&self, rows: &Posteriors) -> Array2<f64> {
        ls_kernels::matrix(rows.rows().flat_map(|row| pair(self.log_ratio(row))).collect(), 2)
    }

    /// The holdout's likelihoods out of sample. Each row moves as far as leaving it out moved it before
    /// the table was put in order, but not past where it then was.
    pub(super) fn left_out(
        &self,
        raw: &Self,
        rows: &Posteriors,
        left_out: &Array2<f64>,
    ) -> Array2<f64> {
        let row = |(row, left_out): (&[f64], &[f64])| {
            let before = log_ratio(&[0, 1].map(|k| left_out[k].max(SMALLEST)));
            let ordered = self.log_ratio(row);
            pair(
                (ordered + before - raw.log_ratio(row))
                    .clamp(ordered.min(before), ordered.max(before)),
            )
        };
        ls_kernels::matrix(rows.rows().zip(left_out.row_slices()).flat_map(row).collect(), 2)
    }

    fn log_ratio(&self, row: &[f64]) -> f64 {
        let (next, share) = place(&self.log_odds, log_odds(row, self.floor));
        self.log_ratios[next - 1] + share * (self.log_ratios[next] - self.log_ratios[next - 1])
    }

    pub(super) fn state(&self) -> State {
        State::default()
            .with_number("floor", self.floor)
            .with_numbers("log_odds", &self.log_odds)
            .with_numbers("log_ratios", &self.log_ratios)
    }

    pub(super) fn restore(state: &State, n_classes: usize) -> Result<Self> {
        let floor = state.number("floor")?;
        let log_odds = state.numbers("log_odds")?;
        let is_sound = n_classes == 2
            && floor > 0.0
            && log_odds.len() > 1
            && log_odds.is_sorted_by(|a, b| a < b);
        State::check("table", is_sound)?;
        Ok(Self { floor, log_ratios: state.vector("log_ratios", log_odds.len())?, log_odds })
    }
}

/// The first knot that is not below a value, and how far the value is on the way to it.
fn place(knots: &[f64], value: f64) -> (usize, f64) {
    let next = knots.partition_point(|&knot| knot < value).clamp(1, knots.len() - 1);
    (next, ((value - knots[next - 1]) / (knots[next] - knots[next - 1])).clamp(0.0, 1.0))
}

fn log_odds(row: &[f64], floor: f64) -> f64 {
    (row[1].max(floor) / row[0].max(floor)).ln()
}

fn log_ratio(pair: &[f64; 2]) -> f64 {
    (pair[1] / pair[0]).ln()
}

/// The two shares with this log-ratio.
fn pair(log_ratio: f64) -> [f64; 2] {
    let small = (-log_ratio.abs()).exp();
    let shares = [small / (1.0 + small), 1.0 / (1.0 + small)];
    if log_ratio >= 0.0 { shares } else { [shares[1], shares[0]] }
}

/// They are the same, but for their sign, if the classes change places.
fn knots(mut of_rows: Vec<f64>, floor: f64) -> Vec<f64> {
    of_rows.sort_unstable_by(f64::total_cmp);
    let last = of_rows.len() - 1;
    let largest = -floor.ln();
    let mut knots = Vec::new();
    for step in 0..=KNOTS / 2 {
        let share = step as f64 / KNOTS as f64;
        let rank = step * last / KNOTS;
        let even = [largest * (1.0 - 2.0 * share), log_odds(&[share, 1.0 - share], floor)];
        knots.extend([of_rows[rank], of_rows[last - rank], even[0], -even[0], even[1], -even[1]]);
    }
    knots.sort_unstable_by(f64::total_cmp);
    knots.dedup_by(|a, b| (*a - *b).abs() < 1e-9);
    knots
}

/// Each pair's log-ratio, once neighbours that are out of order have been added together.
fn pooled(pairs: &[[f64; 2]], sign: f64) -> Vec<f64> {
    let mut pools: Vec<([f64; 2], usize)> = Vec::new();
    for &pair in pairs {
        let (mut sums, mut len) = (pair, 1);
        while let Some((before, more)) =
            pools.pop_if(|(before, _)| sign * log_ratio(before) > sign * log_ratio(&sums))
        {
            sums = [sums[0] + before[0], sums[1] + before[1]];
            len += more;
        }
        pools.push((sums, len));
    }
    pools.iter().flat_map(|(sums, len)| vec![log_ratio(sums); *len]).collect()
}
