//! Products of sparse features with a number for each class.
//!
//! Coefficients are held feature by feature, with the intercepts last, and logits row by row. A product
//! goes through the features in order, so that only the logits, which are fewer, are reached at random.

use ls_kernels::{add, join};

use crate::sparse::SparseRows;

/// Does `$work` for each strip of the classes, with its first class and its width as a constant.
macro_rules! in_strips {
    ($k:expr, |$first:ident, $width:ident| $work:expr) => {
        in_strips!($k, $first, $width, $work, 1 2 3 4 5 6 7 8)
    };
    ($k:expr, $first:ident, $width:ident, $work:expr, $($n:literal)*) => {
        for $first in (0..$k).step_by(8) {
            match ($k - $first).min(8) {
                $($n => {
                    const $width: usize = $n;
                    $work
                })*
                _ => {}
            }
        }
    };
}

pub(super) struct Products {
    pub(super) columns: SparseRows,
    /// The features that are not all 0. The others' coefficients are 0, and are not held.
    pub(super) used: Vec<usize>,
    /// So many of them make one of two threads' work.
    half: usize,
    k: usize,
}

impl Products {
    pub(super) fn new(x: &SparseRows, k: usize) -> Self {
        let columns = x.transposed();
        let used: Vec<usize> =
            (0..x.dim().1).filter(|&feature| columns.row(feature).next().is_some()).collect();
        // Starting on a feature costs about as much as four values.
        let work = |&feature: &usize| 4 + columns.row(feature).count();
        let mut left = used.iter().map(work).sum::<usize>() / 2;
        let half = used
            .iter()
            .map_while(|feature| left.checked_sub(work(feature)).map(|rest| left = rest))
            .count();
        Self { columns, used, half, k }
    }

    /// Where the intercepts start.
    pub(super) fn intercepts(&self) -> usize {
        self.used.len() * self.k
    }

    /// The logits of some coefficients.
    pub(super) fn times(&self, coefficients: &[f64]) -> Vec<f64> {
        let of = |features: &[usize], coefficients: &[f64], start: &[f64]| {
            let mut logits = start.repeat(self.columns.dim().1);
            in_strips!(self.k, |first, N| self.scatter::<N>(
                first,
                features,
                coefficients,
                &mut logits
            ));
            logits
        };
        let (features, values) =
            (self.used.split_at(self.half), coefficients.split_at(self.half * self.k));
        let (mut logits, more) = join(
            || of(features.0, values.0, &coefficients[self.intercepts()..]),
            || of(features.1, values.1, &vec![0.0; self.k]),
        );
        add(&mut logits, &more);
        logits
    }

    /// For each feature and for the intercept, its products with a number for each row and class.
    pub(super) fn transposed_times(&self, by_row: &[f64], out: &mut [f64]) {
        let of = |features: &[usize], out: &mut [f64]| {
            in_strips!(self.k, |first, N| self.gather::<N>(first, features, by_row, out))
        };
        let (features, halves) =
            (self.used.split_at(self.half), out.split_at_mut(self.half * self.k));
        join(|| of(features.0, halves.0), || of(features.1, halves.1));
        for (class, sum) in out[self.intercepts()..].iter_mut().enumerate() {
            *sum = by_row[class..].iter().step_by(self.k).sum();
        }
    }

    fn scatter<const N: usize>(
        &self,
        first: usize,
        features: &[usize],
        coefficients: &[f64],
        logits: &mut [f64],
    ) {
        for (&feature, values) in features.iter().zip(coefficients.chunks_exact(self.k)) {
            let values: [f64; N] = std::array::from_fn(|lane| values[first + lane]);
            for (row, x) in self.columns.row(feature) {
                let logits = &mut logits[row * self.k + first..][..N];
                let sums: [f64; N] = std::array::from_fn(|lane| logits[lane] + x * values[lane]);
                logits.copy_from_slice(&sums);
            }
        }
    }

    fn gather<const N: usize>(
        &self,
        first: usize,
        features: &[usize],
        by_row: &[f64],
        out: &mut [f64],
    ) {
        for (&feature, out) in features.iter().zip(out.chunks_exact_mut(self.k)) {
            let mut sums = [0.0; N];
            for (row, x) in self.columns.row(feature) {
                let values = &by_row[row * self.k + first..][..N];
                sums = std::array::from_fn(|lane| sums[lane] + x * values[lane]);
            }
            out[first..][..N].copy_from_slice(&sums);
        }
    }
}
