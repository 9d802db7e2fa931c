//! Matrix products on panels, in tiles that stay in registers.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use crate::panel::Panel;

/// So many columns of a panel stay in the second cache, while all the others pass them.
const CACHED_COLUMNS: usize = 128;

impl Panel {
    /// `out = self × coefficientsᵀ`: each row of `coefficients` mixes our columns into one.
    pub fn combine(&self, coefficients: &[f64], out: &mut Panel) {
        out.reshape(self.n_rows(), coefficients.len() / self.n_columns());
        Arch::new().dispatch(Combine { panel: self, coefficients, out });
    }

    /// `out += selfᵀ × other`, where `out` has a row for each of our columns.
    pub fn add_cross(&self, other: &Panel, out: &mut [f64]) {
        assert_eq!(self.n_rows(), other.n_rows());
        Arch::new().dispatch(Cross { left: self, right: other, upper_only: false, out });
    }

    /// `out += selfᵀ × self`, on and above the diagonal. Entries below it are unspecified.
    pub fn add_gram(&self, out: &mut [f64]) {
        Arch::new().dispatch(Cross { left: self, right: self, upper_only: true, out });
    }
}

struct Combine<'a> {
    panel: &'a Panel,
    coefficients: &'a [f64],
    out: &'a mut Panel,
}

impl Combine<'_> {
    /// Fills `M` output columns from `first` on, four vectors of rows at a time, and returns `M`.
    #[inline(always)]
    fn tile<S: Simd, const M: usize>(&mut self, simd: S, first: usize) -> usize {
        let width = self.panel.n_columns();
        let stride = self.panel.stride() / S::F64_LANES;
        let input = S::as_simd_f64s(self.panel.padded()).0;
        let output = S::as_mut_simd_f64s(self.out.padded_mut()).0;
        let mut rows = [self.coefficients; M];
        for (m, row) in rows.iter_mut().enumerate() {
            *row = &row[(first + m) * width..][..width];
        }
        for start in (0..stride).step_by(4) {
            let mut sums = [[simd.splat_f64s(0.0); 4]; M];
            for (column, values) in (0..width).zip(input.chunks_exact(stride)) {
                let values = &values[start..start + 4];
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let coefficient = simd.splat_f64s(row[column]);
                    for (sum, &value) in sums.iter_mut().zip(values) {
                        *sum = simd.mul_add_e_f64s(coefficient, value, *sum);
                    }
                }
            }
            for (m, sums) in sums.iter().enumerate() {
                output[(first + m) * stride + start..][..4].copy_from_slice(sums);
            }
        }
        M
    }
}

impl WithSimd for Combine<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let mut first = 0;
        while first < self.out.n_columns() {
            first += match self.out.n_columns() - first {
                4.. if S::REGISTER_COUNT >= 32 => self.tile::<S, 4>(simd, first),
                2.. => self.tile::<S, 2>(simd, first),
                _ => self.tile::<S, 1>(simd, first),
            };
        }
    }
}

struct Cross<'a> {
    left: &'a Panel,
    right: &'a Panel,
    upper_only: bool,
    out: &'a mut [f64],
}

impl Cross<'_> {
    /// Adds the products of `M` left columns from `i` on with `N` right columns from `j` on, and
    /// returns `N`.
    #[inline(always)]
    fn tile<S: Simd, const M: usize, const N: usize>(
        &mut self,
        simd: S,
        i: usize,
        j: usize,
    ) -> usize {
        let stride = self.left.stride() / S::F64_LANES;
        let mut left = [S::as_simd_f64s(self.left.padded()).0; M];
        let mut right = [S::as_simd_f64s(self.right.padded()).0; N];
        for (m, column) in left.iter_mut().enumerate() {
            *column = &column[(i + m) * stride..][..stride];
        }
        for (n, column) in right.iter_mut().enumerate() {
            *column = &column[(j + n) * stride..][..stride];
        }
        let mut sums = [[simd.splat_f64s(0.0); N]; M];
        for step in 0..stride {
            for (sums, left) in sums.iter_mut().zip(left) {
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = simd.mul_add_e_f64s(left[step], right[step], *sum);
                }
            }
        }
        for (m, sums) in sums.iter().enumerate() {
            let out = &mut self.out[(i + m) * self.right.n_columns() + j..][..N];
            for (out, &sum) in out.iter_mut().zip(sums) {
                *out += simd.reduce_sum_f64s(sum);
            }
        }
        N
    }

    /// Adds the products of `M` left columns from `i` on with some right columns, and returns `M`.
    #[inline(always)]
    fn band<S: Simd, const M: usize>(&mut self, simd: S, i: usize, right: Range<usize>) -> usize {
        let mut j = if self.upper_only { i.max(right.start) } else { right.start };
        while j < right.end {
            j += match right.end - j {
                4.. if S::REGISTER_COUNT >= 32 => self.tile::<S, M, 4>(simd, i, j),
                2.. => self.tile::<S, M, 2>(simd, i, j),
                _ => self.tile::<S, M, 1>(simd, i, j),
            };
        }
        M
    }
}

impl WithSimd for Cross<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for start in (0..self.right.n_columns()).step_by(CACHED_COLUMNS) {
            let right = start..(start + CACHED_COLUMNS).min(self.right.n_columns());
            let n_left = if self.upper_only { right.end } else { self.left.n_columns() };
            let mut i = 0;
            while i < n_left {
                i += match n_left - i {
                    4.. => self.band::<S, 4>(simd, i, right.clone()),
                    2.. => self.band::<S, 2>(simd, i, right.clone()),
                    _ => self.band::<S, 1>(simd, i, right.clone()),
                };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vectors::{dot, sum};

    /// Small whole numbers, so that every order of summation gives the same bits.
    fn integers(len: usize, salt: usize) -> Vec<f64> {
        (0..len).map(|i| ((i * i + salt * i) % 17) as f64 - 8.0).collect()
    }

    #[test]
    fn products_match_plain_loops() {
        let mut out = Panel::default();
        for (n, a, b) in [(288, 7, 11), (1, 1, 1), (33, 4, 2), (100, 2, 9), (31, 13, 1)] {
            let x = integers(n * a, 1);
            let y = integers(n * b, 2);
            let c = integers(b * a, 3);
            let left = Panel::from_rows(x.chunks(a), a);
            let right = Panel::from_rows(y.chunks(b), b);
            let plain = |i: usize, y: &[f64], b: usize, j: usize| -> f64 {
                (0..n).map(|row| x[row * a + i] * y[row * b + j]).sum()
            };
            for arch in crate::dispatch::every_arch() {
                out.reshape(n, b);
                arch.dispatch(Combine { panel: &left, coefficients: &c, out: &mut out });
                let mut cross = vec![1.0; a * b];
                let mut gram = vec![0.0; a * a];
                arch.dispatch(Cross {
                    left: &left,
                    right: &right,
                    upper_only: false,
                    out: &mut cross,
                });
                arch.dispatch(Cross {
                    left: &left,
                    right: &left,
                    upper_only: true,
                    out: &mut gram,
                });
                for (row, j) in (0..n).flat_map(|row| (0..b).map(move |j| (row, j))) {
                    let expected: f64 = (0..a).map(|i| x[row * a + i] * c[j * a + i]).sum();
                    assert_eq!(out.column(j)[row], expected);
                }
                for i in 0..a {
                    for j in 0..b {
                        assert_eq!(cross[i * b + j], 1.0 + plain(i, &y, b, j));
                    }
                    for j in i..a {
                        assert_eq!(gram[i * a + j], plain(i, &x, a, j));
                    }
                }
            }
            assert_eq!(dot(left.column(0), right.column(0)), plain(0, &y, b, 0));
            assert_eq!(sum(&x), x.iter().sum::<f64>());
        }
    }
}
