//! Isotonic calibration of two classes.

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{RowOrder, matrix};
use ls_store::State;

/// The knots on each side of even odds.
const KNOTS: i32 = 128;

/// The weight of a knot that has no holdout row, in a total of 1.
const EMPTY_KNOT: f64 = 1e-7;

/// Where the fit is flat, the log-ratio still follows the log-odds by this much, so that rows keep
/// their ranking.
const LEAST_SLOPE: f64 = 1e-4;

/// A likelihood is no smaller than this, so that its logarithm is finite.
const SMALLEST: f64 = 1e-150;

/// A monotone map from a row's log-odds to the log-ratio of its two likelihoods, along straight lines
/// between knots. So any decision on the calibrated rows is a threshold on the classifier's own score.
#[derive(Debug)]
pub struct Isotonic {
    /// Stands in for smaller probabilities.
    floor: f64,
    /// Ascending.
    log_odds: Vec<f64>,
    log_ratios: Vec<f64>,
}

impl Isotonic {
    /// The nearest map to `likelihoods` that never falls or, unless `is_rising`, never rises. The knots
    /// are evenly spaced in `asinh` of the log-odds, and each counts by the `weights` of the `rows` that
    /// are nearest to it.
    ///
    /// # Errors
    ///
    /// `floor` is not between 0 and 1.
    pub fn fit(
        rows: &Posteriors,
        weights: &[f64],
        floor: f64,
        is_rising: bool,
        likelihoods: impl Fn(&Posteriors) -> Array2<f64>,
    ) -> ls_core::Result<Self> {
        let step = (-floor.ln()).asinh() / f64::from(KNOTS);
        let knots = Vec::from_iter((-KNOTS..=KNOTS).map(|knot| (f64::from(knot) * step).sinh()));
        let mut masses = vec![EMPTY_KNOT; knots.len()];
        for (row, weight) in rows.rows().zip(weights) {
            let (next, share) = place(&knots, log_odds(row, floor));
            masses[if share < 0.5 { next - 1 } else { next }] += weight;
        }
        let at_knots =
            Posteriors::from_rows(&Vec::from_iter(knots.iter().map(|&knot| pair(knot))))?;
        let weighted = |(row, mass): (&[f64], f64)| [0, 1].map(|k| mass * row[k].max(SMALLEST));
        let pairs = Vec::from_iter(likelihoods(&at_knots).row_slices().zip(masses).map(weighted));
        let sign = if is_rising { 1.0 } else { -1.0 };
        let ordered = pooled(&pairs, sign).into_iter().zip(&knots);
        let log_ratios = ordered.map(|(ratio, knot)| ratio + sign * LEAST_SLOPE * knot).collect();
        Ok(Self { floor, log_odds: knots, log_ratios })
    }

    /// Each row's two likelihoods, which sum to 1.
    pub fn likelihoods(&self, rows: &Posteriors) -> Array2<f64> {
        matrix(rows.rows().flat_map(|row| pair(self.log_ratio(row))).collect(), 2)
    }

    fn log_ratio(&self, row: &[f64]) -> f64 {
        let (next, share) = place(&self.log_odds, log_odds(row, self.floor));
        self.log_ratios[next - 1] + share * (self.log_ratios[next] - self.log_ratios[next - 1])
    }

    /// What it has learnt.
    pub fn state(&self) -> State {
        State::default()
            .with_number("floor", self.floor)
            .with_numbers("log_odds", &self.log_odds)
            .with_numbers("log_ratios", &self.log_ratios)
    }

    /// Opens a [`state`](Self::state).
    ///
    /// # Errors
    ///
    /// It is damaged.
    pub fn restore(state: &State, n_classes: usize) -> ls_store::Result<Self> {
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
