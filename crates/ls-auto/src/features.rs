//! What is summed over a batch's rows, beside their likelihoods.
//!
//! For a row's BCTS probability `c` of each class, the features are `c (1 − c)`, `c`, and three sigmoids
//! of its log-odds, which are centred on those of the source prior and 2 either way. After them come
//! the counts of [unfamiliar](crate::unfamiliar) rows.

use ls_kernels::vectorized;
use ls_quantify::family::Deferred;

use crate::unfamiliar::Unfamiliar;

const CENTRES: [f64; 3] = [-2.0, 0.0, 2.0];

/// The features of a class by which hypotheses are weighed: `c`, and the sigmoids.
pub(crate) const PER_CLASS: usize = 1 + CENTRES.len();

/// Sums are laid out feature after feature, each with one number for each class.
#[derive(Debug)]
pub(crate) struct Features {
    /// For each sigmoid and class, the odds at which it is one half.
    odds: [Vec<f64>; CENTRES.len()],
    pub(crate) unfamiliar: Option<Unfamiliar>,
}

impl Features {
    pub(crate) fn new(source_prior: &[f64], unfamiliar: Option<Unfamiliar>) -> Self {
        let odds =
            |centre: f64| source_prior.iter().map(|p| centre.exp() * p / (1.0 - p)).collect();
        Self { odds: CENTRES.map(odds), unfamiliar }
    }

    fn n_classes(&self) -> usize {
        self.odds[0].len()
    }

    /// The number of sums before those of unfamiliar rows.
    pub(crate) fn n_smooth(&self) -> usize {
        (1 + PER_CLASS) * self.n_classes()
    }

    /// Adds `mass` times the smooth features of one calibrated row.
    #[inline(always)]
    pub(crate) fn add_row(&self, row: &[f64], mass: f64, sums: &mut [f64]) {
        let (impurities, rest) = sums.split_at_mut(row.len());
        let (means, sigmoids) = rest.split_at_mut(row.len());
        for ((impurity, mean), &c) in impurities.iter_mut().zip(means).zip(row) {
            *impurity += mass * c * (1.0 - c);
            *mean += mass * c;
        }
        for (sums, odds) in sigmoids.chunks_exact_mut(row.len()).zip(&self.odds) {
            for ((sum, &c), &odds) in sums.iter_mut().zip(row).zip(odds) {
                *sum += mass * sigmoid(c, odds);
            }
        }
    }

    /// Of a batch's mean features, those of `c (1 − c)`: how unsure its rows are of each class.
    pub(crate) fn impurities<'a>(&self, means: &'a [f64]) -> &'a [f64] {
        &means[..self.n_classes()]
    }

    /// Of a batch's mean features, the mean probability.
    pub(crate) fn mean<'a>(&self, means: &'a [f64]) -> &'a [f64] {
        &means[self.n_classes()..][..self.n_classes()]
    }

    /// Of a batch's mean features, the [`PER_CLASS`] of one class.
    pub(crate) fn shape_of_batch(&self, means: &[f64], class: usize) -> [f64; PER_CLASS] {
        std::array::from_fn(|feature| means[(1 + feature) * self.n_classes() + class])
    }

    /// The same for one calibrated row.
    pub(crate) fn shape_of_row(&self, row: &[f64], class: usize) -> [f64; PER_CLASS] {
        let c = row[class];
        std::array::from_fn(|feature| {
            if feature == 0 { c } else { sigmoid(c, self.odds[feature - 1][class]) }
        })
    }
}

/// `σ(logit c − ln odds)`.
#[inline(always)]
fn sigmoid(c: f64, odds: f64) -> f64 {
    c / (c + (1.0 - c) * odds)
}

impl Deferred for Features {
    fn width(&self) -> usize {
        self.n_smooth() + self.unfamiliar.as_ref().map_or(0, Unfamiliar::width)
    }

    fn add(&self, rows: &[(&[f64], f64)], sums: &mut [f64]) {
        vectorized(
            #[inline(always)]
            || {
                let (smooth, counts) = sums.split_at_mut(self.n_smooth());
                let mut point = Vec::new();
                for &(row, mass) in rows {
                    self.add_row(row, mass, smooth);
                    if let Some(unfamiliar) = &self.unfamiliar {
                        unfamiliar.add_row(row, mass, &mut point, counts);
                    }
                }
            },
        );
    }
}
