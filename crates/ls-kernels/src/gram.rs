//! Inner products of all pairs, whole or without their small terms.

use ndarray::{Array2, ArrayRef2};

use crate::dispatch::vectorized;
use crate::matrix::RowOrder;
use crate::panel::Panel;
use crate::replicates::map_if_large;
use crate::vectors::dot;

/// With fewer rows or columns than this, the plain products are the quickest.
const FEW: usize = 64;

/// A product of two scattered values costs as much as this many in vectors.
const SCATTERED_COST: usize = 24;

/// `A Aᵀ`: the inner product of each pair of rows.
pub fn gram(rows: &ArrayRef2<f64>) -> Array2<f64> {
    let n = rows.nrows();
    let mut gram = Array2::zeros((n, n));
    if n < FEW {
        for (i, first) in rows.row_slices().enumerate() {
            for (j, second) in rows.row_slices().enumerate().skip(i) {
                gram[[i, j]] = dot(first, second);
            }
        }
    } else {
        let starts: Vec<usize> = (0..rows.ncols()).step_by(Panel::MAX_ROWS).collect();
        let halves: Vec<&[usize]> = starts.chunks(starts.len().div_ceil(2)).collect();
        let parts = map_if_large(n * rows.len(), halves.len(), |half| {
            let mut part = Array2::zeros((n, n));
            let mut panel = Panel::default();
            for &start in halves[half] {
                panel.reshape(Panel::MAX_ROWS.min(rows.ncols() - start), n);
                for (column, row) in panel.columns_mut().zip(rows.row_slices()) {
                    column.copy_from_slice(&row[start..][..column.len()]);
                }
                panel.add_rough_gram(|_| 0.0, part.flat_mut());
            }
            part
        });
        for part in parts {
            gram += &part;
        }
    }
    mirror(&mut gram);
    gram
}

/// Copies the upper triangle of a square matrix to the lower, in tiles that stay in the cache.
pub fn mirror(matrix: &mut ArrayRef2<f64>) {
    let n = matrix.nrows();
    let values = matrix.flat_mut();
    for first in (0..n).step_by(16) {
        for i in first..n {
            for j in first..i.min(first + 16) {
                values[i * n + j] = values[j * n + i];
            }
        }
    }
}

impl Panel {
    /// As [`add_gram`](Self::add_gram). Off the diagonal, it may leave out the values that are no
    /// larger than `negligible` of their column, and does so where that saves time.
    pub fn add_rough_gram(&self, negligible: impl Fn(usize) -> f64, out: &mut [f64]) {
        let n = self.n_columns();
        if n < FEW {
            return self.add_gram(out);
        }
        // A row with more values than this is quicker in vectors.
        let most = n / SCATTERED_COST.isqrt();
        let mut kept: Vec<(u32, u32)> = Vec::new();
        let is_sparse = vectorized(
            #[inline(always)]
            || {
                for (column, values) in self.padded().chunks_exact(self.stride()).enumerate() {
                    let limit = negligible(column);
                    for (chunk, values) in values.as_chunks::<32>().0.iter().enumerate() {
                        let mut bits = 0u32;
                        for (lane, value) in values.iter().enumerate() {
                            bits |= u32::from(value.abs() > limit) << lane;
                        }
                        while bits != 0 {
                            kept.push((32 * chunk as u32 + bits.trailing_zeros(), column as u32));
                            bits &= bits - 1;
                        }
                    }
                    if kept.len() > most * self.n_rows() {
                        return false;
                    }
                }
                true
            },
        );
        if !is_sparse {
            return self.add_gram(out);
        }
        vectorized(
            #[inline(always)]
            || {
                for (column, values) in self.columns().enumerate() {
                    out[column * n + column] += dot(values, values);
                }
            },
        );

        // Each value meets those after it in its row.
        let mut starts = vec![0; self.n_rows() + 1];
        for &(row, _) in &kept {
            starts[row as usize + 1] += 1;
        }
        for row in 0..self.n_rows() {
            starts[row + 1] += starts[row];
        }
        let mut ends = starts.clone();
        let mut by_rows = vec![(0, 0.0); kept.len()];
        for &(row, column) in kept.iter().rev() {
            let (row, column) = (row as usize, column as usize);
            let value = self.column(column)[row];
            let sums = &mut out[column * n..][..n];
            for &(later, other) in &by_rows[starts[row]..ends[row]] {
                sums[later] += value * other;
            }
            by_rows[ends[row]] = (column, value);
            ends[row] += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dense_and_sparse_rows_give_their_products() {
        for (n, period) in [(5, 1), (70, 1), (70, 13), (200, 29)] {
            let value = |(i, j): (usize, usize)| {
                if (i * i + j) % period == 0 { ((i + 3 * j) % 7) as f64 - 3.0 } else { 0.0 }
            };
            let rows = Array2::from_shape_fn((n, 700), value);
            assert_eq!(gram(&rows), rows.dot(&rows.t()));
        }
    }
}
