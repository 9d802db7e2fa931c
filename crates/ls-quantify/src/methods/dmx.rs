//! Matching a histogram of each feature (González-Castro, Alaiz-Rodríguez and Alegre 2013; Firat 2016).

use ls_core::Prior;
use ls_core::ndarray::{Array2, ArrayRef2};
use ls_kernels::{RowOrder, dot, matrix, median};

use super::divergence::least_hellinger;
use super::histogram::BINS;
use crate::error::{Error, Result, check_setting, check_usable};
use crate::on_features::{FittedOnFeatures, Moments, OnFeatures};
use crate::requirements::Requirements;
use crate::row_features::RowFeatures;
use crate::solve::Solution;

/// The weighted problem is solved again until no share moves further than this, or for so many rounds.
const TOLERANCE: f64 = 1e-8;
const MOST_ROUNDS: usize = 200;

/// A feature that the mix matches more closely than this gets no more weight for it.
const LEAST_DISTANCE: f64 = 1e-6;

/// DMx: the mix `q` with the least mean over the features of the Hellinger distance `√Σ_bins (√target − √(Σ_k q(k) class_k))²`.
///
/// The bins divide each feature's range in training equally. A value outside it is in the nearest bin.
#[derive(Clone, Debug)]
pub struct Dmx {
    bins: usize,
}

/// HDx, for two classes: the median of [`Dmx`]'s answers with 10, 20, ..., 110 bins.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Hdx;

impl Default for Dmx {
    fn default() -> Self {
        Self { bins: 8 }
    }
}

impl Dmx {
    /// The method with 8 bins.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of bins of each feature.
    #[must_use]
    pub fn bins(self, bins: usize) -> Self {
        Self { bins }
    }
}

impl OnFeatures for Dmx {
    fn fit(
        &self,
        x: &ArrayRef2<f64>,
        labels: &[usize],
        n_classes: usize,
    ) -> Result<FittedOnFeatures> {
        fit(self, (x, labels, n_classes), vec![self.bins])
    }

    fn check(&self, _: usize) -> Result<()> {
        check_setting("bins", self.bins as f64, BINS.contains(&self.bins), "from 2 to 1000")
    }
}

impl Hdx {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }
}

impl OnFeatures for Hdx {
    fn fit(
        &self,
        x: &ArrayRef2<f64>,
        labels: &[usize],
        n_classes: usize,
    ) -> Result<FittedOnFeatures> {
        fit(self, (x, labels, n_classes), (1..=11).map(|tens| 10 * tens).collect())
    }

    fn check(&self, n_classes: usize) -> Result<()> {
        Requirements::default().with_two_classes("HDx").check_classes(n_classes)
    }
}

fn fit(
    method: &dyn OnFeatures,
    rows @ (x, labels, n_classes): (&ArrayRef2<f64>, &[usize], usize),
    sizes: Vec<usize>,
) -> Result<FittedOnFeatures> {
    method.check(n_classes)?;
    let size = (x.ncols() * sizes.iter().sum::<usize>()) as f64 * n_classes as f64;
    check_setting("features × bins × classes", size, size <= 2e8, "at most 200000000")?;
    let range = |column: usize| {
        let [low, high] =
            [f64::min, f64::max].map(|pick| x.column(column).iter().copied().reduce(pick));
        Some((column, low?, high?)).filter(|(_, low, high)| low < high)
    };
    let ranges = Vec::from_iter((0..x.ncols()).filter_map(range));
    check_usable("some feature", !ranges.is_empty(), "different in some rows")?;
    FittedOnFeatures::new(method, rows, |x, counts, _| {
        let shares = Array2::zeros((ranges.len() * sizes.iter().sum::<usize>(), n_classes));
        let mut histograms = Histograms { ranges, sizes, shares };
        for (cells, &label) in histograms.cells(x).row_slices().zip(labels) {
            for &cell in cells {
                histograms.shares[[cell as usize, label]] += 1.0 / counts[label] as f64;
            }
        }
        histograms
    })
}

/// The bins of all the histograms are numbered in one run, as cells: by size, and then by feature.
struct Histograms {
    /// Each feature that varies, with its least and its greatest value.
    ranges: Vec<(usize, f64, f64)>,
    /// The numbers of bins.
    sizes: Vec<usize>,
    /// For each cell, the share of each class that falls in it.
    shares: Array2<f64>,
}

impl Histograms {
    fn cells(&self, x: &ArrayRef2<f64>) -> Array2<u32> {
        let mut cells = Vec::new();
        for row in x.row_slices() {
            let mut first = 0;
            for &bins in &self.sizes {
                for &(column, low, high) in &self.ranges {
                    let bin = ((row[column] - low) / (high - low) * bins as f64) as usize;
                    cells.push((first + bin.min(bins - 1)) as u32);
                    first += bins;
                }
            }
        }
        matrix(cells, self.sizes.len() * self.ranges.len())
    }

    /// The mix with the least mean distance, in the histograms of so many `bins` that start at the cell `first`.
    ///
    /// A root is below its tangent. So the mean of the squared distances, each over its last value, bounds the objective, and
    /// the least of that bound lowers it.
    fn least_distance(
        &self,
        target: &[f64],
        first: usize,
        bins: usize,
        start: &[f64],
    ) -> Result<Solution> {
        let cells = first..first + bins * self.ranges.len();
        let mut weighted = target.to_vec();
        let least = |target: &[f64], start: &[f64]| -> Result<Solution> {
            let found = least_hellinger(&self.shares, target, cells.clone(), start)?;
            Ok(Solution::new(Prior::from_counts(found.point)?.to_vec(), found.is_optimal))
        };
        let mut solution = least(target, start)?;
        for _ in 0..MOST_ROUNDS {
            for first in cells.clone().step_by(bins) {
                let gap = |cell: usize| {
                    target[cell].sqrt() - dot(self.shares.row_slice(cell), &solution.point).sqrt()
                };
                let square: f64 = (first..first + bins).map(|cell| gap(cell).powi(2)).sum();
                for cell in first..first + bins {
                    weighted[cell] = target[cell] / square.max(LEAST_DISTANCE.powi(2));
                }
            }
            // The objective grows with the root of the target's scale, which the solver's tolerance must not.
            let mean = weighted[cells.clone()].iter().sum::<f64>() / self.ranges.len() as f64;
            for cell in cells.clone() {
                weighted[cell] /= mean;
            }
            let next = least(&weighted, &solution.point)?;
            let has_settled =
                next.point.iter().zip(&solution.point).all(|(a, b)| (a - b).abs() < TOLERANCE);
            solution = next;
            if has_settled {
                return Ok(solution);
            }
        }
        Ok(Solution::new(solution.point, false))
    }
}

impl Moments for Histograms {
    fn of_rows(&self, x: &ArrayRef2<f64>) -> RowFeatures {
        RowFeatures::cells(self.cells(x), self.width())
    }

    fn width(&self) -> usize {
        self.shares.nrows()
    }

    fn nearest_mix(&self, means: &[f64], source_prior: &Prior) -> Result<Solution> {
        let mut answers = Vec::new();
        let mut first = 0;
        for &bins in &self.sizes {
            // Fine histograms of a small batch may share no bin with the classes', and have no say.
            match self.least_distance(means, first, bins, source_prior) {
                Err(Error::Unexplained) => {}
                answer => answers.push(answer?),
            }
            first += bins * self.ranges.len();
        }
        let share = |class: usize| {
            median(answers.iter().map(|answer| answer.point[class])).ok_or(Error::Unexplained)
        };
        let point = (0..source_prior.len()).map(share).collect::<Result<_>>()?;
        Ok(Solution::new(point, answers.iter().all(Solution::is_optimal)))
    }
}
