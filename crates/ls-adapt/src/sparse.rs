//! Rows of which only the values that are not 0 are held.

use ls_core::ndarray::Array2;
use sprs::CsMatI;

use crate::error::{Error, Result};

/// Compressed rows with rising columns, and no stored 0.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SparseRows(CsMatI<f64, u32, usize>);

impl SparseRows {
    pub(crate) const MAX_FEATURES: usize = 20_000_000;

    /// Each row gives its columns with their values, in any order.
    pub(crate) fn new<R: IntoIterator<Item = (usize, f64)>>(
        width: usize,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<Self> {
        if width > Self::MAX_FEATURES {
            let expected = "at most 20000000";
            return Err(Error::Setting {
                name: "the number of features",
                value: width as f64,
                expected,
            });
        }
        let mut starts = vec![0];
        let mut columns = Vec::new();
        let mut values = Vec::new();
        let mut cells = Vec::new();
        for (row, pairs) in rows.into_iter().enumerate() {
            cells.clear();
            cells.extend(pairs);
            cells.sort_unstable_by_key(|cell| cell.0);
            for (position, &(column, value)) in cells.iter().enumerate() {
                if column >= width || (position > 0 && cells[position - 1].0 == column) {
                    let expected =
                        "the only one for its column, which is below the number of features";
                    return Err(Error::FeatureValue { row, column, value, expected });
                }
                if value != 0.0 {
                    columns.push(column as u32);
                    values.push(value);
                }
            }
            starts.push(values.len());
        }
        let n_rows = starts.len() - 1;
        if n_rows == 0 || width == 0 {
            return Err(Error::NoFeatures { rows: n_rows, columns: width });
        }
        columns.shrink_to_fit();
        values.shrink_to_fit();
        Ok(Self(CsMatI::new((n_rows, width), starts, columns, values)))
    }

    pub(crate) fn dim(&self) -> (usize, usize) {
        self.0.shape()
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let range = self.0.indptr().outer_inds_sz(row);
        let columns = self.0.indices()[range.clone()].iter().map(|&column| column as usize);
        columns.zip(self.0.data()[range].iter().copied())
    }

    /// The same values with a row for each column.
    pub(crate) fn transposed(&self) -> Self {
        Self(self.0.to_csc().transpose_into())
    }

    /// Some columns, in rising order, with all their zeros.
    pub(crate) fn columns(&self, columns: &[usize]) -> Array2<f64> {
        let mut dense = Array2::zeros((self.0.rows(), columns.len()));
        for row in 0..self.0.rows() {
            for (column, value) in self.row(row) {
                if let Ok(position) = columns.binary_search(&column) {
                    dense[[row, position]] = value;
                }
            }
        }
        dense
    }

    /// Some rows with all their zeros.
    pub(crate) fn to_dense(&self, rows: std::ops::Range<usize>) -> Array2<f64> {
        let mut dense = Array2::zeros((rows.len(), self.0.cols()));
        for (position, row) in rows.enumerate() {
            for (column, value) in self.row(row) {
                dense[[position, column]] = value;
            }
        }
        dense
    }
}
