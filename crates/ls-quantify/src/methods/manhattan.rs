//! Each row's mean Manhattan distance to each class, with no pair of rows ever compared.
//!
//! The distance is a sum over columns. In one column, the mean of `|x − v|` over a class's values `v` is a line in `x`
//! between any two of them, and passing a value changes only that class's line. So one sweep through the sorted rows serves all.

use ls_core::ndarray::{Array2, ArrayRef2};
use ls_kernels::{RowOrder, map_indices, matrix, vectorized};

/// A block has at least so many rows, and as many as repay the sweep past the labelled values.
const FEWEST_ROWS: usize = 64;

/// A row costs about as much to sort as so many classes do to add.
const SORTING_COST: usize = 40;

pub(super) struct Distances {
    /// For each column, the labelled values in order, each with its class.
    columns: Vec<Vec<(f64, usize)>>,
    /// For each column, each class's mean.
    means: Vec<Vec<f64>>,
    /// One over the number of each class's rows.
    shares: Vec<f64>,
}

impl Distances {
    pub(super) fn new(x: &ArrayRef2<f64>, labels: &[usize], counts: &[usize]) -> Self {
        let shares = Vec::from_iter(counts.iter().map(|&count| 1.0 / count as f64));
        let sorted = |column: usize| {
            let mut values =
                Vec::from_iter(x.column(column).iter().copied().zip(labels.iter().copied()));
            values.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut means = vec![0.0; counts.len()];
            for &(value, class) in &values {
                means[class] += shares[class] * value;
            }
            (values, means)
        };
        let (columns, means) = map_indices(x.ncols(), sorted).into_iter().unzip();
        Self { columns, means, shares }
    }

    /// A row for each of `x`, and a column for each class.
    pub(super) fn per_row(&self, x: &ArrayRef2<f64>) -> Array2<f64> {
        let (n_classes, width) = (self.shares.len(), self.columns.len());
        let rows = (8 * self.columns[0].len() / (n_classes + SORTING_COST)).max(FEWEST_ROWS);
        let blocks = Vec::from_iter(x.flat().chunks(rows * width));
        matrix(map_indices(blocks.len(), |index| self.of_block(blocks[index])).concat(), n_classes)
    }

    fn of_block(&self, block: &[f64]) -> Vec<f64> {
        let (n_classes, width) = (self.shares.len(), self.columns.len());
        let mut distances = vec![0.0; block.len() / width * n_classes];
        let mut rows = Vec::new();
        for (column, (labelled, means)) in self.columns.iter().zip(&self.means).enumerate() {
            rows.clear();
            rows.extend(block[column..].iter().step_by(width).copied().zip(0..));
            rows.sort_unstable_by(|a: &(f64, usize), b| a.0.total_cmp(&b.0));
            // Below all of a class's values, the distance is their mean less `x`.
            let (mut slopes, mut intercepts) = (vec![-1.0; n_classes], means.clone());
            let mut labelled = labelled.iter().peekable();
            vectorized(
                #[inline(always)]
                || {
                    for &(x, row) in &rows {
                        while let Some(&(value, class)) = labelled.next_if(|(value, _)| *value < x)
                        {
                            slopes[class] += 2.0 * self.shares[class];
                            intercepts[class] -= 2.0 * self.shares[class] * value;
                        }
                        let own = &mut distances[row * n_classes..][..n_classes];
                        for ((distance, slope), intercept) in
                            own.iter_mut().zip(&slopes).zip(&intercepts)
                        {
                            *distance += slope * x + intercept;
                        }
                    }
                },
            );
        }
        distances
    }
}
