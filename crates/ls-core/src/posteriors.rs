use ndarray::{Array2, ArrayView2};

use crate::error::{Error, Result, check_enough_classes};
use crate::probability;

/// A classifier's probabilities: one row per observation, one column per class.
///
/// There is at least one row, and each row sums to 1. The constructors allow for rounding: a
/// value may lie 0.001 outside [0, 1], and a row's sum may be 0.02 from 1. Such a row is
/// renormalised. Anything else, NaN included, is an error that names its row.
#[derive(Clone, Debug, PartialEq)]
pub struct Posteriors {
    /// Row by row.
    pub(crate) values: Vec<f64>,
    pub(crate) n_classes: usize,
}

impl Posteriors {
    /// Posteriors from a matrix in any memory order. One in row order is not copied.
    ///
    /// # Errors
    ///
    /// No rows, fewer than two columns, [`Error::NotProbability`] or [`Error::RowSum`].
    pub fn new(probabilities: Array2<f64>) -> Result<Self> {
        let n_classes = probabilities.ncols();
        Self::checked(row_order(probabilities), n_classes, probability::normalize)
    }

    /// Posteriors from one slice per row.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new), and [`Error::RaggedRow`].
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self> {
        let expected = rows.first().ok_or(Error::NoRows)?.as_ref().len();
        let mut values = Vec::new();
        for (row, slice) in rows.iter().map(AsRef::as_ref).enumerate() {
            if slice.len() != expected {
                return Err(Error::RaggedRow { row, expected, found: slice.len() });
            }
            values.extend_from_slice(slice);
        }
        Self::checked(values, expected, probability::normalize)
    }

    /// Two-class posteriors from each row's probability of class 1.
    ///
    /// # Errors
    ///
    /// [`Error::NoRows`] or [`Error::NotProbability`].
    pub fn binary(positive: &[f64]) -> Result<Self> {
        let mut values = Vec::with_capacity(2 * positive.len());
        for (row, &value) in positive.iter().enumerate() {
            values.extend(probability::binary_row(row, value)?);
        }
        Self::checked(values, 2, |_, _| Ok(()))
    }

    /// The softmax of logits or log-probabilities. Minus infinity gives a probability of 0.
    ///
    /// # Errors
    ///
    /// No rows, fewer than two columns, or [`Error::NotLogit`] for NaN, plus infinity or a row of
    /// minus infinities.
    pub fn from_logits(logits: Array2<f64>) -> Result<Self> {
        let n_classes = logits.ncols();
        Self::checked(row_order(logits), n_classes, probability::softmax)
    }

    fn checked(
        mut values: Vec<f64>,
        n_classes: usize,
        check: impl Fn(usize, &mut [f64]) -> Result<()>,
    ) -> Result<Self> {
        check_enough_classes(n_classes)?;
        if values.is_empty() {
            return Err(Error::NoRows);
        }
        unrolled(
            n_classes,
            #[inline(always)]
            |width| {
                for (row, values) in values.chunks_exact_mut(width).enumerate() {
                    check(row, values)?;
                }
                Ok(())
            },
        )?;
        Ok(Self { values, n_classes })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.values.len() / self.n_classes
    }

    /// The number of classes.
    pub fn n_classes(&self) -> usize {
        self.n_classes
    }

    /// The probabilities as a matrix.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.n_rows(), self.n_classes), &self.values)
            .expect("the values are whole rows")
    }

    /// The probabilities as a matrix, without a copy.
    pub fn into_array(self) -> Array2<f64> {
        Array2::from_shape_vec((self.n_rows(), self.n_classes), self.values)
            .expect("the values are whole rows")
    }

    /// All probabilities, row by row.
    pub fn as_slice(&self) -> &[f64] {
        &self.values
    }

    /// Each row, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        self.values.chunks_exact(self.n_classes)
    }

    /// The given rows, in the given order, repeats included.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchRow`], or [`Error::NoRows`] if none is given.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        let n_rows = self.n_rows();
        if let Some(&row) = rows.iter().find(|&&row| row >= n_rows) {
            return Err(Error::NoSuchRow { row, n_rows });
        }
        let mut values = Vec::with_capacity(rows.len() * self.n_classes);
        for row in rows {
            values.extend_from_slice(&self.values[row * self.n_classes..][..self.n_classes]);
        }
        Self::checked(values, self.n_classes, |_, _| Ok(()))
    }

    /// The most probable class of each row. A tie goes to the earlier class.
    pub fn predicted(&self) -> Vec<usize> {
        let most_probable = |row: &[f64]| {
            let mut best = 0;
            let mut largest = 0;
            // No value is negative, so the bits sort as the values do, and need no branch.
            for (class, bits) in row.iter().map(|value| value.to_bits()).enumerate() {
                best = std::hint::select_unpredictable(bits > largest, class, best);
                largest = largest.max(bits);
            }
            best
        };
        let mut predicted = vec![0; self.n_rows()];
        unrolled(
            self.n_classes,
            #[inline(always)]
            |width| {
                for (class, row) in predicted.iter_mut().zip(self.values.chunks_exact(width)) {
                    *class = most_probable(row);
                }
            },
        );
        predicted
    }
}

/// Gives `body` the width as a constant where it is 2 or 3, since there a row's loop costs more than its work.
#[inline(always)]
fn unrolled<R>(width: usize, mut body: impl FnMut(usize) -> R) -> R {
    match width {
        2 => body(2),
        3 => body(3),
        _ => body(width),
    }
}

fn row_order(matrix: Array2<f64>) -> Vec<f64> {
    if !matrix.is_standard_layout() {
        return matrix.iter().copied().collect();
    }
    // An array that was sliced in place still owns the rows around it.
    let len = matrix.len();
    let (mut values, offset) = matrix.into_raw_vec_and_offset();
    values.drain(..offset.unwrap_or(0));
    values.truncate(len);
    values
}
