//! The factorisation inside the solvers' loops.

use ndarray::ArrayRef2;

use crate::dispatch::vectorized;
use crate::vectors::dot;

/// A pivot below this share of its diagonal entry is rounding noise, and is raised to it.
const SMALLEST_PIVOT: f64 = 1e-14;

/// Stands in for a diagonal entry of 0. The square of its reciprocal is still finite.
const SMALLEST_DIAGONAL: f64 = 1e-150;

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
                for i in 0..n {
                    let (done, rest) = self.upper.split_at_mut(i * n);
                    let row = &mut rest[i..n];
                    let diagonal = row[0].max(SMALLEST_DIAGONAL);
                    let mut fours = done.chunks_exact(4 * n);
                    for four in &mut fours {
                        let [a, b, c, d] = [0, 1, 2, 3].map(|k| &four[k * n + i..][..row.len()]);
                        let scales = [a[0], b[0], c[0], d[0]];
                        for j in 0..row.len() {
                            row[j] -= (scales[0] * a[j] + scales[1] * b[j])
                                + (scales[2] * c[j] + scales[3] * d[j]);
                        }
                    }
                    for above in fours.remainder().chunks_exact(n) {
                        for (x, a) in row.iter_mut().zip(&above[i..]) {
                            *x -= above[i] * a;
                        }
                    }
                    let pivot = row[0].max(SMALLEST_PIVOT * diagonal);
                    self.smallest_pivot = self.smallest_pivot.min(pivot / diagonal);
                    let inverse = 1.0 / pivot.sqrt();
                    for x in row.iter_mut() {
                        *x *= inverse;
                    }
                    row[0] = inverse;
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
}
