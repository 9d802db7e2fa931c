//! Matching the posteriors in energy distance (Kawakubo, du Plessis and Sugiyama 2016; Castaño et
//! al. 2024).

use ls_core::{Posteriors, Prior};
use ls_kernels::map_indices;

use super::impl_method;
use crate::confusion::{Prediction, class_means};
use crate::encoded::RowFeatures;
use crate::error::Result;
use crate::estimate::Estimate;
use crate::family::{FittedMoments, Matching};
use crate::holdout::Holdout;
use crate::solve::{Domain, NormalEquations};

/// The rows that one thread takes at a time.
const BLOCK: usize = 256;

/// EDy: the prior `q` that minimises the energy distance `2 qᵀb − qᵀA q`.
///
/// `A[i][j]` is the mean Manhattan distance between the holdout posteriors of classes `i` and `j`,
/// and `b[i]` that between class `i` and the target.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Edy;

impl Edy {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Measures the distances between the classes.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        let n = holdout.n_classes();
        let distances = Distances::new(holdout);
        let means = class_means(
            &distances.per_row(holdout.posteriors()),
            holdout.labels(),
            holdout.counts(),
        );
        let a =
            |i: usize, j: usize| 0.5 * (means[(2 * i + 1) * n + j] + means[(2 * j + 1) * n + i]);
        // Centring −A and adding 1 changes nothing on the simplex, and makes it positive definite.
        let centres: Vec<f64> =
            (0..n).map(|i| (0..n).map(|j| a(i, j)).sum::<f64>() / n as f64).collect();
        let level = 1.0 - centres.iter().sum::<f64>() / n as f64;
        let gram = (0..n * n)
            .map(|index| centres[index / n] + centres[index % n] - a(index / n, index % n) + level);
        let equations = NormalEquations::new(gram.collect(), holdout.label_prior());
        Ok(FittedMoments::new(
            holdout.fit_id("edy", &[]),
            holdout,
            Prediction::Soft,
            Energy { distances, centres, equations },
        ))
    }
}

impl_method!(Edy);

#[derive(Debug)]
struct Energy {
    distances: Distances,
    centres: Vec<f64>,
    equations: NormalEquations,
}

impl Matching for Energy {
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        Some(RowFeatures::values(self.distances.per_row(rows)))
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let linear =
            self.centres.iter().zip(&mean[holdout.n_classes()..]).map(|(centre, b)| centre - b);
        let solution = self.equations.solve(linear, Domain::Simplex);
        let target_prior = Prior::from_counts(solution.point.iter().copied())?;
        Ok(Estimate::from_prior(holdout.label_prior().clone(), target_prior)?
            .with_warnings(solution.warning()))
    }
}

/// A Manhattan distance is a sum over columns, and the mean distance to a column's values comes
/// from one search in their sorted list. So no pair of rows is ever compared.
#[derive(Debug)]
struct Distances {
    /// For each class and then each column: the sorted values, and the sums of the first 0, 1, ...
    columns: Vec<(Vec<f64>, Vec<f64>)>,
}

impl Distances {
    fn new(holdout: &Holdout) -> Self {
        let n = holdout.n_classes();
        let values = holdout.posteriors().as_slice();
        let column = |rows: &[usize], column: usize| {
            let mut sorted: Vec<f64> = rows.iter().map(|row| values[row * n + column]).collect();
            sorted.sort_unstable_by(f64::total_cmp);
            let mut sums = vec![0.0];
            for value in &sorted {
                sums.push(sums[sums.len() - 1] + value);
            }
            (sorted, sums)
        };
        Self {
            columns: holdout
                .spread_rows(usize::MAX)
                .iter()
                .flat_map(|rows| (0..n).map(|j| column(rows, j)))
                .collect(),
        }
    }

    /// Each row's posterior, then its mean distance to each class.
    fn per_row(&self, rows: &Posteriors) -> Vec<f64> {
        let n = rows.n_classes();
        let blocks: Vec<&[f64]> = rows.as_slice().chunks(BLOCK * n).collect();
        let block = |index: usize| {
            let mut out: Vec<f64> = blocks[index]
                .chunks_exact(n)
                .flat_map(|row| row.iter().copied().chain(vec![0.0; n]))
                .collect();
            for (index, (sorted, sums)) in self.columns.iter().enumerate() {
                let class = index / n;
                let column = index % n;
                let count = sorted.len() as f64;
                for row in out.chunks_exact_mut(2 * n) {
                    let below = sorted.partition_point(|&value| value < row[column]);
                    row[n + class] += ((2.0 * below as f64 - count) * row[column]
                        + sums[sorted.len()]
                        - 2.0 * sums[below])
                        / count;
                }
            }
            out
        };
        map_indices(blocks.len(), block).concat()
    }
}
