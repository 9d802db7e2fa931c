//! Whether a target's labelled rows are a random sample, as far as their scores can tell.

use ls_kernels::add;
use ls_quantify::intervals::critical_value;

use crate::moments::Moments;
use crate::survey::LEAST_VARIANCE;

/// The level of the test, over all the scores together.
const LEVEL: f64 = 1e-4;

/// A smaller gap, in standard deviations of the score, is one that the regression estimator removes.
const NOTABLE_GAP: f64 = 0.25;

/// Sums of each class's probability, and of the largest, over all rows and over the labelled ones.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Balance {
    /// The numbers of all rows, and of the labelled ones.
    rows: [f64; 2],
    all: Moments,
    /// By `c w` and by `c w²`, for rows with counts `c` and weights `w`.
    labelled: [Moments; 2],
}

impl Balance {
    /// No rows yet.
    pub fn new(n_classes: usize) -> Self {
        let none = Moments::new(n_classes + 1);
        Self { rows: [0.0; 2], labelled: [none.clone(), none.clone()], all: none }
    }

    /// Takes a row, whether or not it has a label.
    pub fn add(&mut self, probabilities: &[f64], count: f64, weight: f64) {
        self.rows[0] += count;
        self.all.add(with_largest(probabilities), count * weight);
    }

    /// Notes that a row has a label. `weight` includes any pick weight.
    pub fn add_label(&mut self, probabilities: &[f64], count: f64, weight: f64) {
        self.rows[1] += count;
        self.labelled[0].add(with_largest(probabilities), count * weight);
        self.labelled[1].add(with_largest(probabilities), count * weight * weight);
    }

    /// Whether it is for so many classes.
    pub fn fits(&self, n_classes: usize) -> bool {
        self.labelled.iter().chain([&self.all]).all(|moments| moments.fits(n_classes + 1))
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        add(&mut self.rows, &other.rows);
        self.all.merge(&other.all);
        for (own, more) in self.labelled.iter_mut().zip(&other.labelled) {
            own.merge(more);
        }
    }

    /// How far the labelled rows' scores are from those of all rows, where clusters make a mean so many times noisier.
    pub fn imbalance(&self, design_effect: f64) -> Imbalance {
        let [by_mass, by_squares] = &self.labelled;
        let unlabelled = 1.0 - self.rows[1] / self.rows[0];
        if !(by_squares.mass > 0.0 && self.all.mass > 0.0 && unlabelled > 0.0) {
            return Imbalance::default();
        }
        let labels = by_mass.mass * (by_mass.mass / by_squares.mass);
        let of_score = |score: usize| {
            let (centre, own) = (self.all.mean(score), by_mass.mean(score));
            let variance = self.all.about(score, centre) / self.all.mass + LEAST_VARIANCE;
            // A rare class's scores are skewed, and then the labelled rows' own spread is the larger.
            let spread = (by_squares.about(score, own) / by_squares.mass / variance).max(1.0);
            (
                labels * (own - centre) / variance.sqrt(),
                labels * spread * unlabelled * design_effect,
            )
        };
        let (gaps, variances) = (0..self.all.sums.len()).map(of_score).unzip();
        Imbalance { labels, gaps, variances }
    }
}

/// The evidence that labelled rows are no random sample. That of several groups or periods can be added up.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Imbalance {
    labels: f64,
    /// For each score, the sum of the labelled rows' standardised values, and its variance in a random sample.
    gaps: Vec<f64>,
    variances: Vec<f64>,
}

impl Imbalance {
    /// Whether the labels of each of several samples are no random sample. That is so if a sample shows it by itself. It is
    /// so for all if most of them do, or if the others do together. Each has its own imbalance, and the one to add to the others'.
    pub fn are_not_random<'a>(samples: impl IntoIterator<Item = [&'a Self; 2]>) -> Vec<bool> {
        let samples = Vec::from_iter(samples);
        let (mut pooled, mut n_significant) = (Self::default(), 0);
        for [own, to_add] in &samples {
            if own.is_significant() { n_significant += 1 } else { pooled.add(to_add) }
        }
        let holds_for_all = pooled.is_significant() || 2 * n_significant > samples.len();
        samples
            .iter()
            .map(|[own, _]| own.is_significant() || (holds_for_all && own.is_testable()))
            .collect()
    }

    fn add(&mut self, other: &Self) {
        self.labels += other.labels;
        for (own, more) in [(&mut self.gaps, &other.gaps), (&mut self.variances, &other.variances)]
        {
            own.resize(own.len().max(more.len()), 0.0);
            add(&mut own[..more.len()], more);
        }
    }

    /// Whether some of its rows have labels, and some have none.
    fn is_testable(&self) -> bool {
        self.labels > 0.0
    }

    /// Whether some score's mean is off by a quarter of its standard deviation, and by more than chance gives
    /// once in 10,000 samples.
    pub fn is_significant(&self) -> bool {
        let z = critical_value(1.0 - LEVEL / self.gaps.len().max(1) as f64).unwrap_or(f64::MAX);
        let is_off = |(gap, variance): (&f64, &f64)| {
            gap.abs() > (NOTABLE_GAP * self.labels).max(z * variance.sqrt())
        };
        self.gaps.iter().zip(&self.variances).any(is_off)
    }
}

/// Each class's probability, and then the largest.
pub(crate) fn with_largest(probabilities: &[f64]) -> impl Iterator<Item = f64> {
    probabilities.iter().copied().chain([probabilities.iter().copied().fold(0.0, f64::max)])
}
