//! Pooling periods, as far as they have proved to be alike.
//!
//! It averages many models of how the mix moves: not at all, in a random walk, or along a wandering trend,
//! at each of several speeds, and since each of several jumps. Each model is a Kalman filter, and counts
//! by how well it has foretold the periods so far.
//!
//! Variances are in units of one row's, so that a period of `n` rows has `1 / n`, and one gain serves all
//! the features.

use ls_kernels::add_scaled;
use serde::{Deserialize, Serialize};

use crate::fit::Fit;
use crate::moments::MomentEstimator;

/// The variance that a period adds to the level and to the slope, for each way of moving.
const MOTIONS: [[f64; 2]; 14] = [
    [0.0, 0.0],
    [1e-6, 0.0],
    [1e-5, 0.0],
    [1e-4, 0.0],
    [4e-4, 0.0],
    [1.6e-3, 0.0],
    [6e-3, 0.0],
    [3e-2, 0.0],
    [0.2, 0.0],
    [0.0, 1e-8],
    [0.0, 3e-7],
    [0.0, 3e-6],
    [0.0, 2e-5],
    [0.0, 1e-4],
];

/// Before any period, a still mix is as likely as this many of the other motions.
const STILL: f64 = 5.0;

/// A new trend's slope has this variance, on top of ten periods of its own wandering.
const FIRST_SLOPE: f64 = 3e-5;

/// The variance of a jump, with its chance in any period. The first is a change of the motion alone.
const JUMPS: [(f64, f64); 4] = [(0.0, 0.004), (0.02, 0.003), (0.15, 0.005), (1.0, 0.002)];

/// The filters that are kept beside the best of each motion.
const OTHERS: usize = 26;

/// A gap of more periods than this is no worse.
const LONGEST_GAP: f64 = 1000.0;

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Filter {
    motion: usize,
    weight: f64,
    level: Vec<f64>,
    /// Empty unless it has a trend.
    slope: Vec<f64>,
    /// Of the level, between the two, and of the slope.
    covariance: [f64; 3],
}

impl Filter {
    fn advance(&mut self, steps: f64) {
        let [of_level, of_slope] = MOTIONS[self.motion];
        let [level, both, slope] = self.covariance;
        if !self.slope.is_empty() {
            add_scaled(&mut self.level, steps, &self.slope);
        }
        self.covariance = [
            level
                + steps * (2.0 * both + steps * slope + of_level)
                + of_slope * steps.powi(3) / 3.0,
            both + steps * slope + of_slope * steps * steps / 2.0,
            slope + steps * of_slope,
        ];
    }

    fn observe(&mut self, means: &[f64], rows: f64) {
        let [level, both, slope] = self.covariance;
        let total = level + 1.0 / rows;
        let surprise: Vec<f64> =
            means.iter().zip(&self.level).map(|(seen, expected)| seen - expected).collect();
        add_scaled(&mut self.level, level / total, &surprise);
        if !self.slope.is_empty() {
            add_scaled(&mut self.slope, both / total, &surprise);
        }
        self.covariance = [level / rows / total, both / rows / total, slope - both * both / total];
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Tracker {
    #[serde(rename = "accounts")]
    filters: Vec<Filter>,
    /// The last period's position, and the least distance that there has been between two.
    position: f64,
    spacing: Option<f64>,
}

/// The tracked features, and how sure they are.
pub(crate) struct Tracked {
    pub(crate) means: Vec<f64>,
    /// The number of rows that would be as sure, if it were known how the mix moves.
    pub(crate) rows: f64,
}

impl Tracker {
    pub(crate) fn fits(&self, width: usize) -> bool {
        let fits = |filter: &Filter| {
            filter.motion < MOTIONS.len()
                && filter.level.len() == width
                && [0, width].contains(&filter.slope.len())
        };
        self.filters.iter().all(fits)
    }

    /// Takes the next period's mean features, of so many rows.
    pub(crate) fn observe(
        &mut self,
        fit: &Fit,
        position: f64,
        means: &[f64],
        rows: f64,
    ) -> Tracked {
        let estimator = &fit.estimator;
        self.advance(&fit.resting, position);
        let expected = self.tracked().means;
        let reference = estimator.nearest(&clipped(&estimator.read(0, &expected)), rows);
        let seen = estimator.read(reference, means);
        // A rare class's count is skewed, and the variance midway to what was seen allows for that.
        let middle: Vec<f64> = seen
            .iter()
            .zip(estimator.read(reference, &expected))
            .map(|(a, b)| a.midpoint(b))
            .collect();
        let variances = estimator.variances(reference, &clipped(&middle));
        let freedom = (seen.len() - 1) as f64;

        let log_weight = |filter: &Filter| {
            let total = filter.covariance[0] + 1.0 / rows;
            let gaps =
                estimator.read(reference, &filter.level).into_iter().zip(&seen).zip(&variances);
            let distance: f64 =
                gaps.map(|((expected, seen), [row, _])| (seen - expected).powi(2) / row).sum();
            filter.weight.ln() - 0.5 * freedom * (total.ln() + distance / total / seen.len() as f64)
        };
        let logs: Vec<f64> = self.filters.iter().map(log_weight).collect();
        let best = logs.iter().copied().fold(f64::MIN, f64::max);
        for (filter, log) in self.filters.iter_mut().zip(logs) {
            filter.weight = (log - best).exp().max(f64::MIN_POSITIVE);
            filter.observe(means, rows);
        }
        self.prune();
        self.tracked()
    }

    /// For each class, the variance among the filters.
    pub(crate) fn disagreement(
        &self,
        estimator: &MomentEstimator,
        reference: usize,
        centre: &[f64],
    ) -> Vec<f64> {
        let mut variances = vec![0.0; centre.len()];
        for filter in &self.filters {
            for (class, share) in estimator.read(reference, &filter.level).into_iter().enumerate() {
                variances[class] += filter.weight * (share - centre[class]).powi(2);
            }
        }
        variances
    }

    /// Moves each filter to the new period, and starts those in which it has just jumped.
    fn advance(&mut self, resting: &[f64], position: f64) {
        let is_first = self.filters.is_empty();
        let gap = position - std::mem::replace(&mut self.position, position);
        let mut start = Tracked { means: resting.to_vec(), rows: f64::INFINITY };
        let mut steps = 1.0;
        if !is_first {
            let spacing = self.spacing.insert(self.spacing.map_or(gap, |spacing| spacing.min(gap)));
            steps = (gap / *spacing).min(LONGEST_GAP);
            start = self.tracked();
        }
        let mut so_far = [0.0; MOTIONS.len()];
        for filter in &mut self.filters {
            so_far[filter.motion] += filter.weight;
            filter.advance(steps);
        }
        for (motion, [_, of_slope]) in MOTIONS.into_iter().enumerate() {
            let at_first =
                if motion == 0 { STILL } else { 1.0 } / (STILL + MOTIONS.len() as f64 - 1.0);
            for (variance, chance) in JUMPS.into_iter().skip(usize::from(is_first)) {
                let has_trend = of_slope > 0.0;
                self.filters.push(Filter {
                    motion,
                    weight: (chance * steps).min(0.1) * at_first.midpoint(so_far[motion]),
                    level: start.means.clone(),
                    slope: vec![0.0; if has_trend { start.means.len() } else { 0 }],
                    covariance: [
                        variance + 1.0 / start.rows,
                        0.0,
                        f64::from(has_trend) * (FIRST_SLOPE + 10.0 * of_slope),
                    ],
                });
            }
        }
        self.normalise();
    }

    fn prune(&mut self) {
        self.filters.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let mut is_seen = [false; MOTIONS.len()];
        let mut others = 0;
        self.filters.retain(|filter| {
            let is_best = !std::mem::replace(&mut is_seen[filter.motion], true);
            others += usize::from(!is_best);
            is_best || others <= OTHERS
        });
        self.normalise();
    }

    fn normalise(&mut self) {
        let total: f64 = self.filters.iter().map(|filter| filter.weight).sum();
        for filter in &mut self.filters {
            filter.weight /= total;
        }
    }

    fn tracked(&self) -> Tracked {
        let mut means = vec![0.0; self.filters[0].level.len()];
        let mut variance = 0.0;
        for filter in &self.filters {
            add_scaled(&mut means, filter.weight, &filter.level);
            variance += filter.weight * filter.covariance[0];
        }
        Tracked { means, rows: 1.0 / variance }
    }
}

/// Shares with none below 0, which sum to 1.
pub(crate) fn clipped(shares: &[f64]) -> Vec<f64> {
    const LEAST: f64 = 1e-9;
    let sum: f64 = shares.iter().map(|share| share.max(LEAST)).sum();
    shares.iter().map(|share| share.max(LEAST) / sum).collect()
}
