use std::sync::{Arc, OnceLock};

use ls_core::ndarray::{Array2, ArrayView2, CowArray, Ix2};
use ls_kernels::matrix;

use crate::error::{Error, Result, check_count};
use crate::sparse::SparseRows;

/// Learners square features and add them up, which must not overflow.
const LARGEST: f64 = 1e100;

/// A numeric table: one row per observation, one column per feature.
///
/// It has at least one row and one column, and each value is a number between −10¹⁰⁰ and 10¹⁰⁰.
#[derive(Clone, Debug)]
pub struct Features<'a> {
    values: Values<'a>,
    /// The most rows × columns that a learner may make dense, if they are sparse.
    dense_limit: usize,
}

#[derive(Clone, Debug)]
enum Values<'a> {
    /// Always in row order.
    Dense(CowArray<'a, f64, Ix2>),
    /// With all its zeros too, once someone has asked for those.
    Sparse(Arc<(SparseRows, OnceLock<Array2<f64>>)>),
}

impl<'a> Features<'a> {
    /// The most rows × columns of sparse features that a learner may make dense. They take 1.6 GB.
    const MAX_MADE_DENSE: usize = 200_000_000;

    /// Features that hold only the values that are not 0. Each row gives its columns, from 0 and in
    /// any order, with their values.
    ///
    /// ```
    /// use ls_adapt::Features;
    ///
    /// let sparse = Features::sparse(3, [vec![(2, 0.5)], vec![(0, 1.0), (1, 4.0)]])?;
    /// assert_eq!(sparse, Features::from_rows(&[[0.0, 0.0, 0.5], [1.0, 4.0, 0.0]])?);
    /// # Ok::<(), ls_adapt::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoFeatures`], [`Error::Setting`] for over 20 million features, or
    /// [`Error::FeatureValue`], also for a column that is out of range or comes twice.
    pub fn sparse<R: IntoIterator<Item = (usize, f64)>>(
        n_features: usize,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<Self> {
        let rows = SparseRows::new(n_features, rows)?;
        Self {
            values: Values::Sparse(Arc::new((rows, OnceLock::new()))),
            dense_limit: Self::MAX_MADE_DENSE,
        }
        .in_range()
    }

    /// Features that own a matrix.
    ///
    /// # Errors
    ///
    /// [`Error::NoFeatures`] or [`Error::FeatureValue`].
    pub fn from_array(values: Array2<f64>) -> Result<Self> {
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
        Self { values: Values::Dense(values), dense_limit: Self::MAX_MADE_DENSE }.in_range()
    }

    fn in_range(self) -> Result<Self> {
        self.check_values("a number between -1e100 and 1e100", |value| value.abs() <= LARGEST)?;
        Ok(self)
    }

    fn dim(&self) -> (usize, usize) {
        match &self.values {
            Values::Dense(values) => values.dim(),
            Values::Sparse(sparse) => sparse.0.dim(),
        }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.dim().0
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.dim().1
    }

    /// Whether only the values that are not 0 are held.
    pub fn is_sparse(&self) -> bool {
        self.as_sparse().is_some()
    }

    /// A row's columns whose values are not 0, with those values. A row past the end has none.
    pub fn nonzeros(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let is_there = row < self.n_rows();
        let sparse = self.as_sparse().filter(|_| is_there).map(|rows| rows.row(row));
        let width = self.n_features();
        let dense = if is_there && !self.is_sparse() {
            &self.as_slice()[row * width..][..width]
        } else {
            &[]
        };
        sparse
            .into_iter()
            .flatten()
            .chain(dense.iter().copied().enumerate().filter(|cell| cell.1 != 0.0))
    }

    /// The values as a matrix. **Sparse features are made dense** by this and by [`rows`](Self::rows).
    pub fn view(&self) -> ArrayView2<'_, f64> {
        match &self.values {
            Values::Dense(values) => values.view(),
            Values::Sparse(sparse) => {
                sparse.1.get_or_init(|| sparse.0.to_dense(0..self.n_rows())).view()
            }
        }
    }

    /// The same as [`view`](Self::view), unless that would take too much memory.
    ///
    /// # Errors
    ///
    /// [`Error::NeedsDense`].
    pub fn dense(&self) -> Result<ArrayView2<'_, f64>> {
        self.check_may_be_dense()?;
        Ok(self.view())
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
        let (n_rows, width) = self.dim();
        if let Some(&row) = rows.iter().find(|&&row| row >= n_rows) {
            return Err(Error::NoSuchRow { row, n_rows });
        }
        if let Some(sparse) = self.as_sparse() {
            let selected = Features::sparse(width, rows.iter().map(|&row| sparse.row(row)))?;
            return Ok(selected.with_dense_limit(self.dense_limit));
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
        let values = match self.values {
            Values::Dense(values) => Values::Dense(values.into_owned().into()),
            Values::Sparse(sparse) => Values::Sparse(sparse),
        };
        Features { values, dense_limit: self.dense_limit }
    }

    pub(crate) fn as_slice(&self) -> &[f64] {
        self.view().to_slice().expect("the values are in row order")
    }

    pub(crate) fn as_sparse(&self) -> Option<&SparseRows> {
        if let Values::Sparse(sparse) = &self.values { Some(&sparse.0) } else { None }
    }

    pub(crate) fn with_dense_limit(self, dense_limit: usize) -> Self {
        Self { dense_limit, ..self }
    }

    /// For a learner that takes no sparse features.
    pub(crate) fn check_may_be_dense(&self) -> Result<()> {
        let ((rows, columns), limit) = (self.dim(), self.dense_limit);
        if self.is_sparse() && rows.saturating_mul(columns) > limit {
            return Err(Error::NeedsDense { rows, columns, limit });
        }
        Ok(())
    }

    pub(crate) fn check_width(&self, expected: usize) -> Result<()> {
        check_count("features", expected, self.n_features())
    }

    /// 0 must be valid.
    pub(crate) fn check_values(
        &self,
        expected: &'static str,
        is_valid: impl Fn(f64) -> bool,
    ) -> Result<()> {
        if !self.is_sparse()
            && self.as_slice().iter().fold(true, |all, &value| all & is_valid(value))
        {
            return Ok(());
        }
        for row in 0..self.n_rows() {
            if let Some((column, value)) = self.nonzeros(row).find(|cell| !is_valid(cell.1)) {
                return Err(Error::FeatureValue { row, column, value, expected });
            }
        }
        Ok(())
    }
}

impl PartialEq for Features<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.dim() == other.dim()
            && (0..self.n_rows()).all(|row| self.nonzeros(row).eq(other.nonzeros(row)))
    }
}
