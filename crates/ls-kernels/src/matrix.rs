//! Matrices in row order, read as slices: a loop over one vectorises, and needs no strides.

use std::slice::{ChunksExact, ChunksExactMut};

use ndarray::{Array2, ArrayRef2};

/// Slices of a matrix that has at least one column, and is in row order as all of ours are.
pub trait RowOrder<T> {
    /// All values, row by row.
    fn flat(&self) -> &[T];

    /// All values, to change.
    fn flat_mut(&mut self) -> &mut [T];

    /// One row.
    fn row_slice(&self, row: usize) -> &[T];

    /// Each row, in order.
    fn row_slices(&self) -> ChunksExact<'_, T>;

    /// Each row, to change.
    fn row_slices_mut(&mut self) -> ChunksExactMut<'_, T>;
}

impl<T> RowOrder<T> for ArrayRef2<T> {
    #[inline]
    fn flat(&self) -> &[T] {
        self.as_slice().expect("the matrix is in row order")
    }

    #[inline]
    fn flat_mut(&mut self) -> &mut [T] {
        self.as_slice_mut().expect("the matrix is in row order")
    }

    #[inline]
    fn row_slice(&self, row: usize) -> &[T] {
        &self.flat()[row * self.ncols()..][..self.ncols()]
    }

    #[inline]
    fn row_slices(&self) -> ChunksExact<'_, T> {
        self.flat().chunks_exact(self.ncols())
    }

    #[inline]
    fn row_slices_mut(&mut self) -> ChunksExactMut<'_, T> {
        let width = self.ncols();
        self.flat_mut().chunks_exact_mut(width)
    }
}

/// Gives their shape to values that were collected row by row.
pub fn matrix<T>(values: Vec<T>, width: usize) -> Array2<T> {
    Array2::from_shape_vec((values.len() / width, width), values)
        .expect("the values are whole rows")
}
