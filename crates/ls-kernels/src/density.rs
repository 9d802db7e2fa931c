//! Gaussian kernel sums, fused so that no matrix of distances is ever stored.

use std::ops::Range;

use ndarray::ArrayRef2;
use pulp::{Arch, Simd, WithSimd};

use crate::elementary::{exp_one, ln};
use crate::matrix::RowOrder;
use crate::panel::Panel;
use crate::vectors::dot;

/// Queries are taken this many at a time.
pub const QUERIES: usize = 32;

/// Points are taken this many at a time, so that their exponents stay in the fastest cache.
const POINTS: usize = 96;

/// Stands in for minus infinity, and stays finite at every level.
const FAR: f64 = -1e290;

/// A kernel value below this is 0 at the next level, and must not pass through subnormal numbers.
const NEGLIGIBLE: f64 = 1e-70;

type Lanes = [f64; QUERIES];

/// Groups of points, each the support of one kernel density.
#[derive(Clone, Debug)]
pub struct PointGroups {
    /// For each point `x`, the coefficients of the exponent: `2 γ x`, then `−γ ‖x‖²`.
    coefficients: Vec<f64>,
    width: usize,
    sizes: Vec<usize>,
}

impl PointGroups {
    /// `points` are the rows of one group after another. The kernel is `exp(−γ ‖t − x‖²)`.
    pub fn new(points: &ArrayRef2<f64>, sizes: &[usize], gamma: f64) -> Self {
        let width = points.ncols();
        let mut coefficients = Vec::with_capacity(points.nrows() * (width + 1));
        for x in points.row_slices() {
            coefficients.extend(x.iter().map(|x| 2.0 * gamma * x).chain([-gamma * dot(x, x)]));
        }
        Self { coefficients, width, sizes: sizes.to_vec() }
    }

    /// The log density of each query under each group, up to a constant per query. Each of the
    /// `LEVELS` panels has half the bandwidth of the one before.
    ///
    /// There are at most [`QUERIES`] queries. `left_out` is empty, or names for each query the points
    /// that it must not see.
    pub fn log_densities<const LEVELS: usize>(
        &self,
        queries: &ArrayRef2<f64>,
        left_out: &[Range<usize>],
    ) -> [Panel; LEVELS] {
        Arch::new().dispatch(Densities { groups: self, queries: queries.flat(), left_out })
    }
}

struct Densities<'a, const LEVELS: usize> {
    groups: &'a PointGroups,
    queries: &'a [f64],
    left_out: &'a [Range<usize>],
}

impl<const LEVELS: usize> WithSimd for Densities<'_, LEVELS> {
    type Output = [Panel; LEVELS];

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> [Panel; LEVELS] {
        let PointGroups { coefficients, width, sizes } = self.groups;
        let mut queries = Panel::from_rows(self.queries.chunks_exact(*width), width + 1);
        queries.column_mut(*width).fill(1.0);
        assert!(queries.n_rows() <= QUERIES);
        let mut out = [(); LEVELS].map(|()| Panel::zeros(queries.n_rows(), sizes.len()));
        let mut exponents = Panel::default();
        let mut start = 0;

        for (group, &size) in sizes.iter().enumerate() {
            let mut running = Running::<LEVELS>::new();
            let mut counts = [size as f64; QUERIES];
            for first in (start..start + size).step_by(POINTS) {
                let points = first..(first + POINTS).min(start + size);
                queries.combine(
                    &coefficients[points.start * (width + 1)..points.end * (width + 1)],
                    &mut exponents,
                );
                for (query, unseen) in self.left_out.iter().enumerate() {
                    for point in unseen.start.max(points.start)..unseen.end.min(points.end) {
                        exponents.column_mut(point - first)[query] = FAR;
                        counts[query] = (counts[query] - 1.0).max(1.0);
                    }
                }
                running.add::<S>(exponents.padded().as_chunks().0);
            }
            for (level, (out, sums)) in out.iter_mut().zip(&mut running.sums).enumerate() {
                for (sum, count) in sums.iter_mut().zip(counts) {
                    *sum /= count;
                }
                ln(sums);
                for ((out, ln), largest) in
                    out.column_mut(group).iter_mut().zip(&*sums).zip(running.largest)
                {
                    *out = ln + largest * f64::from(1 << (2 * level));
                }
            }
            start += size;
        }
        out
    }
}

/// Sums of kernel values, relative to the largest so far, so that they cannot all underflow.
struct Running<const LEVELS: usize> {
    largest: Lanes,
    sums: [Lanes; LEVELS],
}

impl<const LEVELS: usize> Running<LEVELS> {
    fn new() -> Self {
        Self { largest: [FAR; QUERIES], sums: [[0.0; QUERIES]; LEVELS] }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, exponents: &[Lanes]) {
        let mut largest = self.largest;
        let mut sums = self.sums;
        for column in exponents {
            for lane in 0..QUERIES {
                largest[lane] =
                    if column[lane] > largest[lane] { column[lane] } else { largest[lane] };
            }
        }
        Self::at_each_level::<S>(&mut sums, &self.largest, &largest, |sum, factor| sum * factor);
        for column in exponents {
            Self::at_each_level::<S>(&mut sums, column, &largest, |sum, value| sum + value);
        }
        *self = Self { largest, sums };
    }

    /// Halving the bandwidth raises the kernel to the fourth power, so one `exp` serves all levels.
    #[inline(always)]
    fn at_each_level<S: Simd>(
        sums: &mut [Lanes; LEVELS],
        exponents: &Lanes,
        largest: &Lanes,
        fold: impl Fn(f64, f64) -> f64,
    ) {
        for lane in 0..QUERIES {
            let mut value = exp_one::<S>(exponents[lane] - largest[lane]);
            for sums in &mut *sums {
                sums[lane] = fold(sums[lane], value);
                let square = if value < NEGLIGIBLE { 0.0 } else { value * value };
                value = square * square;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn densities_match_plain_loops() {
        let sizes = [200, 2, 40];
        let gamma = 3.0;
        let points: Vec<f64> = (0..2 * 242).map(|i| f64::from(i * i).sin()).collect();
        let queries = &points[398..404];
        let left_out = [199..200, 0..0, 201..202];
        let plain = |query: usize, group: usize, level: i32| {
            let t = &queries[2 * query..];
            let start = sizes[..group].iter().sum::<usize>();
            let seen =
                (start..start + sizes[group]).filter(|&point| !left_out[query].contains(&point));
            let squared = |point: usize| {
                (t[0] - points[2 * point]).powi(2) + (t[1] - points[2 * point + 1]).powi(2)
            };
            let sum: f64 =
                seen.clone().map(|point| (-gamma * 4f64.powi(level) * squared(point)).exp()).sum();
            (sum / seen.count() as f64).ln()
        };
        for arch in crate::dispatch::every_arch() {
            let groups = PointGroups::new(&crate::matrix::matrix(points.clone(), 2), &sizes, gamma);
            let panels =
                arch.dispatch(Densities::<3> { groups: &groups, queries, left_out: &left_out });
            for ((panel, level), query, group) in
                panels.iter().zip(0..).flat_map(|p| (0..6).map(move |i| (p, i / 2, 1 + i % 2)))
            {
                let found = panel.column(group)[query] - panel.column(0)[query];
                assert!(
                    (found - plain(query, group, level) + plain(query, 0, level)).abs() < 1e-10
                );
            }
        }
    }
}
