//! The memory layout of the kernels.

use ndarray::{Array2, ArrayRef2};

use crate::dispatch::vectorized;
use crate::elementary::{exp, ln};
use crate::matrix::{RowOrder, matrix};

/// Columns are padded with zeros to a multiple of this, which is four of the widest vectors.
const PADDING: usize = 32;

/// Values per cache line. Vector loads are twice as fast when they do not straddle two.
const LINE: usize = 8;

/// A block of rows, stored column by column.
///
/// Our matrices are tall and thin, with as few as two columns. In this layout each vector holds
/// the same column of several rows, so it is full whatever the number of columns.
#[derive(Debug, Default)]
pub struct Panel {
    storage: Vec<f64>,
    start: usize,
    n_rows: usize,
    n_columns: usize,
    stride: usize,
}

impl Panel {
    /// The most rows in a panel: few enough to stay in cache, and not a power of two, so that
    /// the columns do not compete for the same cache sets.
    pub const MAX_ROWS: usize = 9 * PADDING;

    /// A panel of zeros.
    pub fn zeros(n_rows: usize, n_columns: usize) -> Self {
        let mut panel = Self::default();
        panel.reshape(n_rows, n_columns);
        panel
    }

    /// One panel from up to [`MAX_ROWS`](Self::MAX_ROWS) rows.
    pub fn from_rows<'a>(mut rows: impl ExactSizeIterator<Item = &'a [f64]>, width: usize) -> Self {
        let mut panel = Self::zeros(rows.len(), width);
        let stride = panel.stride;
        let values = panel.padded_mut();
        // Eight rows fill a cache line of each column.
        let mut index = 0;
        while rows.len() >= LINE {
            let eight: [&[f64]; LINE] = std::array::from_fn(|_| rows.next().unwrap_or_default());
            let len = eight[0].len().min(width);
            let eight = eight.map(|row| &row[..len]);
            for (j, column) in (0..len).zip(values.chunks_exact_mut(stride)) {
                column[index..index + LINE].copy_from_slice(&eight.map(|row| row[j]));
            }
            index += LINE;
        }
        for (row, index) in rows.zip(index..) {
            for (column, &value) in values.chunks_exact_mut(stride).zip(row) {
                column[index] = value;
            }
        }
        panel
    }

    /// The panels of a matrix: all full, but for the last.
    pub fn split(rows: &ArrayRef2<f64>) -> impl ExactSizeIterator<Item = Self> {
        let width = rows.ncols();
        let panel = move |block: &[f64]| Self::from_rows(block.chunks_exact(width), width);
        rows.flat().chunks(Self::MAX_ROWS * width).map(panel)
    }

    /// The values as a matrix.
    pub fn to_array(&self) -> Array2<f64> {
        let mut values = Vec::with_capacity(self.n_rows * self.n_columns);
        self.append_rows_to(&mut values);
        matrix(values, self.n_columns)
    }

    /// Appends the values to `out`, row by row.
    pub fn append_rows_to(&self, out: &mut Vec<f64>) {
        let values = self.padded();
        for row in 0..self.n_rows {
            out.extend(values.chunks_exact(self.stride).map(|column| column[row]));
        }
    }

    /// Changes the shape and reuses the memory. The caller overwrites the values.
    pub fn reshape(&mut self, n_rows: usize, n_columns: usize) {
        assert!(n_rows <= Self::MAX_ROWS);
        if (n_rows, n_columns) == (self.n_rows, self.n_columns) {
            return;
        }
        self.n_rows = n_rows;
        self.n_columns = n_columns;
        self.stride = n_rows.max(1).next_multiple_of(PADDING);
        let len = self.stride * n_columns + LINE;
        if self.storage.len() < len {
            self.storage = vec![0.0; len];
            self.start = self.storage.as_ptr().align_offset(LINE * size_of::<f64>()) % LINE;
        } else {
            let stride = self.stride;
            for column in self.padded_mut().chunks_exact_mut(stride) {
                column[n_rows..].fill(0.0);
            }
        }
    }

    /// The number of rows.
    #[inline]
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of columns.
    #[inline]
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// One column.
    #[inline]
    pub fn column(&self, index: usize) -> &[f64] {
        &self.padded()[index * self.stride..][..self.n_rows]
    }

    /// One column, to change.
    #[inline]
    pub fn column_mut(&mut self, index: usize) -> &mut [f64] {
        let stride = self.stride;
        let n_rows = self.n_rows;
        &mut self.padded_mut()[index * stride..][..n_rows]
    }

    /// Each column, in order.
    #[inline]
    pub fn columns(&self) -> impl Iterator<Item = &[f64]> {
        self.padded().chunks_exact(self.stride).map(|column| &column[..self.n_rows])
    }

    /// Each column, to change.
    #[inline]
    pub fn columns_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        let stride = self.stride;
        let n_rows = self.n_rows;
        self.padded_mut().chunks_exact_mut(stride).map(move |column| &mut column[..n_rows])
    }

    /// Writes the given columns to `out`, with each row multiplied by its factor.
    pub fn scale_rows(&self, columns: &[usize], factors: &[f64], out: &mut Self) {
        out.reshape(self.n_rows, columns.len());
        vectorized(
            #[inline(always)]
            || {
                for (scaled, &column) in out.columns_mut().zip(columns) {
                    for ((scaled, x), f) in scaled.iter_mut().zip(self.column(column)).zip(factors)
                    {
                        *scaled = x * f;
                    }
                }
            },
        );
    }

    /// Turns each row of logits into probabilities, and returns each row's `ln Σ exp`.
    pub fn softmax(&mut self) -> [f64; Self::MAX_ROWS] {
        let mut largest = [f64::NEG_INFINITY; Self::MAX_ROWS];
        let mut sums = [0.0; Self::MAX_ROWS];
        let n_rows = self.n_rows;
        vectorized(
            #[inline(always)]
            || {
                for column in self.columns() {
                    for (largest, &z) in largest.iter_mut().zip(column) {
                        *largest = if z > *largest { z } else { *largest };
                    }
                }
                for column in self.columns_mut() {
                    for (z, largest) in column.iter_mut().zip(&largest) {
                        *z -= largest;
                    }
                    exp(column);
                    for (sum, e) in sums.iter_mut().zip(column) {
                        *sum += *e;
                    }
                }
                for sum in &mut sums[..n_rows] {
                    *sum = 1.0 / *sum;
                }
                for column in self.columns_mut() {
                    for (e, inverse) in column.iter_mut().zip(&sums) {
                        *e *= inverse;
                    }
                }
                ln(&mut sums[..n_rows]);
                for (largest, ln) in largest.iter_mut().zip(&sums) {
                    *largest -= ln;
                }
            },
        );
        largest
    }

    #[inline]
    pub(crate) fn stride(&self) -> usize {
        self.stride
    }

    #[inline]
    pub(crate) fn padded(&self) -> &[f64] {
        &self.storage[self.start..][..self.stride * self.n_columns]
    }

    #[inline]
    pub(crate) fn padded_mut(&mut self) -> &mut [f64] {
        &mut self.storage[self.start..][..self.stride * self.n_columns]
    }
}

impl Clone for Panel {
    /// A derived clone would lose the alignment.
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.n_rows, self.n_columns);
        copy.padded_mut().copy_from_slice(self.padded());
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_survive_a_round_trip() {
        let values: Vec<f64> = (0..3 * 700).map(f64::from).collect();
        let mut back = Vec::new();
        for panel in Panel::split(&matrix(values.clone(), 3)) {
            panel.clone().append_rows_to(&mut back);
        }
        assert_eq!(back, values);
    }

    #[test]
    fn softmax_matches_its_definition() {
        let rows = [[0.0, 1.0, -2.0], [1000.0, 1000.0, f64::NEG_INFINITY]];
        let mut panel = Panel::from_rows(rows.iter().map(|row| &row[..]), 3);
        let log_sums = panel.softmax();
        let sum: f64 = rows[0].iter().map(|z| z.exp()).sum();
        assert!((log_sums[0] - sum.ln()).abs() < 1e-15);
        assert!((log_sums[1] - 1000.0 - 2f64.ln()).abs() < 1e-12);
        for (class, column) in panel.columns().enumerate() {
            assert!((column[0] - rows[0][class].exp() / sum).abs() < 1e-15);
            assert_eq!(column[1], [0.5, 0.5, 0.0][class]);
        }
    }
}
