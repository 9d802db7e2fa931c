use ls_core::ndarray::{Array2, ArrayView2, CowArray, Ix2};
use ls_kernels::matrix;

use crate::error::{Error, Result, check_count};

/// Learners square features and add them up, which must not overflow.
const LARGEST: f64 = 1e100;

/// A numeric table: one row per observation, one column per feature.
///
/// It has at least one row and one column, and each value is a number between −10¹⁰⁰ and 10¹⁰⁰.
#[derive(Clone, Debug, PartialEq)]
pub struct Features<'a> {
    /// Always in row order.
    values: CowArray<'a, f64, Ix2>,
}

impl<'a> Features<'a> {
    /// Features that own a matrix.
    ///
    /// # Errors
    ///
    /// [`Error::NoFeatures`] or [`Error::FeatureValue`].
    pub fn from_array(values: Array2<f64>) -> Result<Self> {
        Self::checked(values.into())
    }

    /// Features that borrow a matrix. One that is not in row order is copied.
    ///
    /// # Errors
    ///
    /// [`Error::NoFeatures`] or [`Error::FeatureValue`].
    pub fn from_view(values: ArrayView2<'a, f64>) -> Result<Self> {
        Self::checked(values.into())
    }

    /// Features from one slice per row.
    ///
    /// # Errors
    ///
    /// Those of [`from_array`](Self::from_array), and [`Error::Count`] for rows of different
    /// lengths.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        for row in rows {
            check_count("features in each row", width, row.as_ref().len())?;
        }
        Self::from_array(Array2::from_shape_fn((rows.len(), width), |(i, j)| rows[i].as_ref()[j]))
    }

    fn checked(mut values: CowArray<'a, f64, Ix2>) -> Result<Self> {
        if values.is_empty() {
            return Err(Error::NoFeatures { rows: values.nrows(), columns: values.ncols() });
        }
        if !values.is_standard_layout() {
            values = values.as_standard_layout().into_owned().into();
        }
        let features = Self { values };
        features
            .check_values("a number between -1e100 and 1e100", |value| value.abs() <= LARGEST)?;
        Ok(features)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.values.nrows()
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.values.ncols()
    }

    /// The values as a matrix.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        self.values.view()
    }

    /// Each row, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        self.as_slice().chunks_exact(self.n_features())
    }

    /// The given rows, in the given order, repeats included.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchRow`], or [`Error::NoFeatures`] if none is given.
    pub fn select(&self, rows: &[usize]) -> Result<Features<'static>> {
        let (n_rows, width) = self.values.dim();
        if let Some(&row) = rows.iter().find(|&&row| row >= n_rows) {
            return Err(Error::NoSuchRow { row, n_rows });
        }
        let all = self.as_slice();
        let mut values = Vec::with_capacity(rows.len() * width);
        for row in rows {
            values.extend_from_slice(&all[row * width..][..width]);
        }
        Features::from_array(matrix(values, width))
    }

    /// Features that borrow nothing.
    pub fn into_owned(self) -> Features<'static> {
        Features { values: self.values.into_owned().into() }
    }

    pub(crate) fn as_slice(&self) -> &[f64] {
        self.values.as_slice().expect("the values are in row order")
    }

    pub(crate) fn check_width(&self, expected: usize) -> Result<()> {
        check_count("features", expected, self.n_features())
    }

    pub(crate) fn check_values(
        &self,
        expected: &'static str,
        is_valid: impl Fn(f64) -> bool,
    ) -> Result<()> {
        let Some(index) = self.as_slice().iter().position(|&value| !is_valid(value)) else {
            return Ok(());
        };
        let row = index / self.n_features();
        let column = index % self.n_features();
        Err(Error::FeatureValue { row, column, value: self.as_slice()[index], expected })
    }
}
