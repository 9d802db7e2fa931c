//! Matching the posteriors in energy distance (Kawakubo, du Plessis and Sugiyama 2016; Castaño et
//! al. 2024).

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{map_indices, matrix};
use ls_store::State;

use crate::error::Result;
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, Matching, Prediction, RowFeatures};
use crate::holdout::Holdout;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::solve::{Domain, NormalEquations, Solution};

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
    ///
    /// # Errors
    ///
    /// Only a training prior so small that its reciprocal overflows.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        let distances = Distances::new(holdout);
        let between_classes = holdout.class_means(&distances.per_row(holdout.posteriors()))?;
        let energy = Energy::new(holdout, distances, between_classes);
        FittedMoments::new(FitId::new(holdout, "edy", &[]), holdout, energy)
    }
}

impl Method for Edy {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft)
    }
}

struct Energy {
    distances: Distances,
    /// `A`, which is symmetric but for rounding.
    between_classes: Array2<f64>,
    /// The mean of each row of `A`.
    centres: Vec<f64>,
    equations: NormalEquations,
}

impl Energy {
    fn new(holdout: &Holdout, distances: Distances, between_classes: Array2<f64>) -> Self {
        let n = holdout.n_classes();
        let a = |i: usize, j: usize| 0.5 * (between_classes[[i, j]] + between_classes[[j, i]]);
        // Centring −A and adding 1 changes nothing on the simplex, and makes it positive definite.
        let centres: Vec<f64> =
            (0..n).map(|i| (0..n).map(|j| a(i, j)).sum::<f64>() / n as f64).collect();
        let level = 1.0 - centres.iter().sum::<f64>() / n as f64;
        let gram =
            Array2::from_shape_fn((n, n), |(i, j)| centres[i] + centres[j] - a(i, j) + level);
        let equations = NormalEquations::new(gram, holdout.label_prior());
        Self { distances, between_classes, centres, equations }
    }
}

impl Matching for Energy {
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        Some(RowFeatures::values(self.distances.per_row(rows)))
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let linear = self.centres.iter().zip(mean).map(|(centre, b)| centre - b);
        Solution::from(self.equations.solve(linear, Domain::Simplex))
            .into_estimate(holdout.label_prior())
    }

    /// The distances are to the holdout's own rows, which are stored beside it.
    fn state(&self) -> Option<State> {
        Some(State::of_kind("edy").with_matrix("between_classes", &self.between_classes))
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let n = holdout.n_classes();
    let energy =
        Energy::new(holdout, Distances::new(holdout), state.matrix("between_classes", (n, n))?);
    Ok(Box::new(FittedMoments::restore(state, holdout, energy)?))
}

/// A Manhattan distance is a sum over columns, and the mean distance to a column's values comes
/// from one search in their sorted list. So no pair of rows is ever compared.
struct Distances {
    /// For each class, each column of its posteriors.
    classes: Vec<Vec<SortedValues>>,
}

impl Distances {
    fn new(holdout: &Holdout) -> Self {
        let posteriors = holdout.posteriors().view();
        let columns_of = |rows: &Vec<usize>| {
            let column =
                |j| SortedValues::new(rows.iter().map(|&row| posteriors[[row, j]]).collect());
            (0..holdout.n_classes()).map(column).collect()
        };
        Self { classes: holdout.rows_by_class().iter().map(columns_of).collect() }
    }

    /// Each row's mean distance to each class.
    fn per_row(&self, rows: &Posteriors) -> Array2<f64> {
        let n = rows.n_classes();
        let blocks: Vec<&[f64]> = rows.as_slice().chunks(BLOCK * n).collect();
        let distances = map_indices(blocks.len(), |index| {
            let block = blocks[index];
            let mut distances = vec![0.0; block.len()];
            // One sorted list at a time, so that it stays in cache.
            for (class, columns) in self.classes.iter().enumerate() {
                for (column, values) in columns.iter().enumerate() {
                    for (out, row) in distances.chunks_exact_mut(n).zip(block.chunks_exact(n)) {
                        out[class] += values.mean_distance(row[column]);
                    }
                }
            }
            distances
        });
        matrix(distances.concat(), n)
    }
}

struct SortedValues {
    values: Vec<f64>,
    /// The sums of the first 0, 1, 2, ... values.
    sums: Vec<f64>,
}

impl SortedValues {
    fn new(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let mut sums = vec![0.0];
        for (index, value) in values.iter().enumerate() {
            sums.push(sums[index] + value);
        }
        Self { values, sums }
    }

    /// The mean of `|x − value|`.
    #[inline]
    fn mean_distance(&self, x: f64) -> f64 {
        let count = self.values.len() as f64;
        let below = self.values.partition_point(|&value| value < x);
        let total = self.sums[self.values.len()];
        ((2.0 * below as f64 - count) * x + total - 2.0 * self.sums[below]) / count
    }
}
