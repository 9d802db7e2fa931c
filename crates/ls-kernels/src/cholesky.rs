//! The factorisation inside the solvers' loops.

use ndarray::{Array2, ArrayRef2};

use crate::dispatch::vectorized;
use crate::matrix::RowOrder;
use crate::replicates::map_if_large;
use crate::vectors::dot;

/// A pivot below this share of its diagonal entry is rounding noise, and is raised to it.
const SMALLEST_PIVOT: f64 = 1e-14;

/// Stands in for a diagonal entry of 0. The square of its reciprocal is still finite.
const SMALLEST_DIAGONAL: f64 = 1e-150;

/// So many rows are finished together, and stay in the cache while those above pass them.
const BLOCK: usize = 16;

/// `A = Uᵀ U` for a positive semi-definite `A`.
///
/// Unlike a general library's, it reuses its memory, reads any sub-matrix without a copy, and
/// gives a finite factor of a singular matrix.
#[derive(Clone, Debug, Default)]
pub struct Cholesky {
    size: usize,
    /// `U` row by row, with reciprocals on the diagonal.
    upper: Vec<f64>,
    smallest_pivot: f64,
}

impl Cholesky {
    /// Factors a whole matrix, reading on and above its diagonal.
    pub fn new(matrix: &ArrayRef2<f64>) -> Self {
        let mut factor = Self::default();
        factor.factor(matrix.nrows(), |i, j| matrix[[i, j]]);
        factor
    }

    /// Factors the matrix whose entries, for `i ≤ j`, are `entry(i, j)`.
    pub fn factor(&mut self, size: usize, entry: impl Fn(usize, usize) -> f64) {
        self.size = size;
        self.upper.resize(size * size, 0.0);
        for (i, row) in self.upper.chunks_exact_mut(size.max(1)).enumerate() {
            row[i.saturating_sub(8)..i].fill(0.0);
            for (j, value) in row.iter_mut().enumerate().skip(i) {
                *value = entry(i, j);
            }
        }
        self.eliminate();
    }

    fn eliminate(&mut self) {
        let n = self.size;
        self.smallest_pivot = 1.0;
        vectorized(
            #[inline(always)]
            || {
                for first in (0..n).step_by(BLOCK) {
                    let (done, rest) = self.upper.split_at_mut(first * n);
                    let block = &mut rest[..n * BLOCK.min(n - first)];
                    let mut diagonals = [0.0; BLOCK];
                    for (i, row) in block.chunks_exact(n).enumerate() {
                        diagonals[i] = row[first + i].max(SMALLEST_DIAGONAL);
                    }
                    for above in done.chunks(BLOCK * n) {
                        for (i, row) in block.chunks_exact_mut(n).enumerate() {
                            subtract_rows(row, above, first + i);
                        }
                    }
                    for (i, diagonal) in diagonals.into_iter().enumerate().take(n - first) {
                        let (above, rest) = block.split_at_mut(i * n);
                        subtract_rows(&mut rest[..n], above, first + i);
                        let row = &mut rest[first + i..n];
                        let pivot = row[0].max(SMALLEST_PIVOT * diagonal);
                        self.smallest_pivot = self.smallest_pivot.min(pivot / diagonal);
                        let inverse = 1.0 / pivot.sqrt();
                        for x in row.iter_mut() {
                            *x *= inverse;
                        }
                        row[0] = inverse;
                    }
                }
            },
        );
    }

    /// The smallest pivot as a share of its diagonal entry. Near 0, the matrix is singular.
    pub fn smallest_pivot(&self) -> f64 {
        self.smallest_pivot
    }

    /// `ln det A`.
    pub fn log_determinant(&self) -> f64 {
        -2.0 * self.upper.iter().step_by(self.size + 1).map(|inverse| inverse.ln()).sum::<f64>()
    }

    /// Replaces `b` by `A⁻¹ b`.
    pub fn solve(&self, b: &mut [f64]) {
        self.solve_lower(b);
        self.solve_upper(b);
    }

    /// Replaces `b` by `U⁻ᵀ b`.
    pub fn solve_lower(&self, b: &mut [f64]) {
        for (i, row) in self.upper.chunks_exact(self.size.max(1)).enumerate() {
            let x = b[i] * row[i];
            b[i] = x;
            for (b, u) in b[i + 1..].iter_mut().zip(&row[i + 1..]) {
                *b -= x * u;
            }
        }
    }

    /// Replaces `b` by `U⁻¹ b`.
    pub fn solve_upper(&self, b: &mut [f64]) {
        for (i, row) in self.upper.chunks_exact(self.size.max(1)).enumerate().rev() {
            b[i] = (b[i] - dot(&row[i + 1..], &b[i + 1..])) * row[i];
        }
    }

    /// `A⁻¹ B`.
    pub fn solve_columns(&self, b: &ArrayRef2<f64>) -> Array2<f64> {
        self.substitute(b, true)
    }

    /// `bᵀ A⁻¹ b` for each column `b`.
    pub fn inverse_forms(&self, b: &ArrayRef2<f64>) -> Vec<f64> {
        let mut forms = vec![0.0; b.ncols()];
        for row in self.substitute(b, false).row_slices() {
            for (form, x) in forms.iter_mut().zip(row) {
                *form += x * x;
            }
        }
        forms
    }

    /// The diagonal of `A⁻¹`.
    pub fn inverse_diagonal(&self) -> Vec<f64> {
        if self.size == 0 { Vec::new() } else { self.inverse_forms(&Array2::eye(self.size)) }
    }

    /// `U⁻ᵀ B`, and then `U⁻¹` of that if asked. Each strip of columns is solved in registers.
    fn substitute(&self, b: &ArrayRef2<f64>, is_whole: bool) -> Array2<f64> {
        let n = self.size;
        let mut lower = vec![0.0; n * n];
        for first in (0..n).step_by(BLOCK) {
            for j in first..n {
                for i in first..(first + BLOCK).min(j + 1) {
                    lower[j * n + i] = self.upper[i * n + j];
                }
            }
        }
        let columns = |strip: usize| strip * STRIP..b.ncols().min((strip + 1) * STRIP);
        let strips = map_if_large(n * n * b.ncols(), b.ncols().div_ceil(STRIP), |strip| {
            let mut x = vec![[0.0; STRIP]; n];
            for (x, row) in x.iter_mut().zip(b.row_slices()) {
                x[..columns(strip).len()].copy_from_slice(&row[columns(strip)]);
            }
            let first = x.iter().position(|x| *x != [0.0; STRIP]).unwrap_or(n);
            vectorized(
                #[inline(always)]
                || {
                    for (i, row) in lower.chunks_exact(n).enumerate().skip(first) {
                        x[i] = solved(x[i], &row[first..i], &x[first..i], row[i]);
                    }
                    for (i, row) in
                        self.upper.chunks_exact(n).enumerate().rev().filter(|_| is_whole)
                    {
                        x[i] = solved(x[i], &row[i + 1..], &x[i + 1..], row[i]);
                    }
                },
            );
            x
        });
        let mut solution = Array2::zeros(b.dim());
        for (strip, x) in strips.into_iter().enumerate() {
            for (row, x) in solution.row_slices_mut().zip(x) {
                row[columns(strip)].copy_from_slice(&x[..columns(strip).len()]);
            }
        }
        solution
    }
}

const STRIP: usize = 32;

/// `(b − Σ factor × x) × inverse`.
#[inline(always)]
fn solved(
    mut b: [f64; STRIP],
    factors: &[f64],
    known: &[[f64; STRIP]],
    inverse: f64,
) -> [f64; STRIP] {
    for (factor, x) in factors.iter().zip(known) {
        for lane in 0..STRIP {
            b[lane] -= factor * x[lane];
        }
    }
    b.map(|value| value * inverse)
}

/// Takes from row `i`, on and right of its diagonal, what some finished rows explain.
#[inline(always)]
fn subtract_rows(row: &mut [f64], above: &[f64], i: usize) {
    let n = row.len();
    // Whole vectors are quicker, and nothing reads the entries left of the diagonal.
    let start = if n < 8 { i } else { n - (n - i).next_multiple_of(8).min(n) };
    let row = &mut row[start..];
    let mut fours = above.chunks_exact(4 * n);
    for four in &mut fours {
        let scales = [0, 1, 2, 3].map(|k| four[k * n + i]);
        let [a, b, c, d] = [0, 1, 2, 3].map(|k| &four[k * n + start..][..row.len()]);
        let (eights, rest) = row.as_chunks_mut::<8>();
        let n_whole = 8 * eights.len();
        let others = a
            .as_chunks::<8>()
            .0
            .iter()
            .zip(b.as_chunks::<8>().0)
            .zip(c.as_chunks::<8>().0)
            .zip(d.as_chunks::<8>().0);
        for (x, (((a, b), c), d)) in eights.iter_mut().zip(others) {
            *x = std::array::from_fn(|j| {
                x[j] - ((scales[0] * a[j] + scales[1] * b[j])
                    + (scales[2] * c[j] + scales[3] * d[j]))
            });
        }
        for (x, j) in rest.iter_mut().zip(n_whole..) {
            *x -= (scales[0] * a[j] + scales[1] * b[j]) + (scales[2] * c[j] + scales[3] * d[j]);
        }
    }
    for above in fours.remainder().chunks_exact(n) {
        for (x, a) in row.iter_mut().zip(&above[start..]) {
            *x -= above[i] * a;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_a_positive_definite_system() {
        for n in [1, 2, 5, 23] {
            let entry = |i: usize, j: usize| 0.8f64.powi(i.abs_diff(j) as i32);
            let x: Vec<f64> = (0..n).map(|i| (i as f64).cos()).collect();
            let mut b: Vec<f64> =
                (0..n).map(|i| (0..n).map(|j| entry(i, j) * x[j]).sum()).collect();
            let mut factor = Cholesky::default();
            factor.factor(n, entry);
            factor.solve(&mut b);
            assert!(b.iter().zip(&x).all(|(b, x)| (b - x).abs() < 1e-13));
        }
    }

    #[test]
    fn a_singular_matrix_is_reported_and_stays_finite() {
        let factor = Cholesky::new(&ndarray::Array2::ones((2, 2)));
        let mut b = [1.0, 1.0];
        factor.solve(&mut b);
        assert!(factor.smallest_pivot() < 1e-13);
        assert_eq!(b[0] + b[1], 1.0);
    }

    #[test]
    fn many_columns_are_solved_at_once() {
        let root = Array2::from_shape_fn((75, 75), |(i, j)| ((i * j + i) % 5) as f64);
        let a = root.dot(&root.t()) + 10.0 * Array2::<f64>::eye(75);
        let x = Array2::from_shape_fn((75, 40), |(i, j)| (i % 3 + j % 4) as f64);
        let b = a.dot(&x);
        let factor = Cholesky::new(&a);
        assert!((factor.solve_columns(&b) - &x).iter().all(|error| error.abs() < 1e-8));
        for (j, form) in factor.inverse_forms(&b).into_iter().enumerate() {
            assert!((form / x.column(j).dot(&b.column(j)) - 1.0).abs() < 1e-10);
        }
    }
}
