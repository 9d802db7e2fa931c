//! Gaussian kernels around a few hundred centres, in single precision.
//!
//! Each vector holds one value of several points. No lane depends on another and no product is fused, so
//! a point gets the same bits alone as in a batch, on any processor.

use crate::dispatch::vectorized;
use crate::panel::Panel;

/// The number of bandwidths. Each is half of the one before, so its kernel is that one's fourth power.
pub const BANDWIDTHS: usize = 4;

/// A smaller kernel is taken as 0 before its fourth power, which would be subnormal and slow.
const NEGLIGIBLE: f32 = 1e-7;

/// Weighted points, in groups.
#[derive(Debug)]
pub struct Centres {
    /// Centre after centre, and group after group.
    coordinates: Vec<f32>,
    /// The number of rows that each centre is the mean of.
    counts: Vec<f32>,
    /// The number of centres in each group.
    sizes: Vec<usize>,
}

/// What [`Centres::sums`] finds for a panel of points.
#[derive(Debug)]
pub struct KernelSums {
    /// For each bandwidth, a column for each group.
    pub sums: [Panel; BANDWIDTHS],
    /// Each point's least squared distance, `d₀²`.
    pub nearest: Vec<f64>,
}

impl Centres {
    /// Centres with these counts, of which each group has `sizes`.
    pub fn new(coordinates: &[f64], counts: &[usize], sizes: &[usize]) -> Self {
        Self {
            coordinates: coordinates.iter().map(|&value| value as f32).collect(),
            counts: counts.iter().map(|&count| count as f32).collect(),
            sizes: sizes.to_vec(),
        }
    }

    /// For each point, group and `γ` in `gamma × 4^(0, 1, 2, 3)`: `Σ count × exp(−γ (d² − d₀²))` over the
    /// group's centres. `own` is empty, or has for each point any centre that it is left out of.
    pub fn sums(&self, points: &Panel, gamma: f32, own: &[Option<usize>]) -> KernelSums {
        let n_points = points.n_rows();
        let mut found = KernelSums {
            sums: std::array::from_fn(|_| Panel::zeros(n_points, self.sizes.len())),
            nearest: vec![0.0; n_points],
        };
        vectorized(
            #[inline(always)]
            || match n_points {
                ..=4 => self.fill::<4>(points, gamma, own, &mut found),
                _ => self.fill::<32>(points, gamma, own, &mut found),
            },
        );
        found
    }

    #[inline(always)]
    fn fill<const LANES: usize>(
        &self,
        points: &Panel,
        gamma: f32,
        own: &[Option<usize>],
        found: &mut KernelSums,
    ) {
        let mut lanes = vec![[0.0; LANES]; points.n_columns()];
        let mut squares = vec![[0.0; LANES]; self.counts.len()];
        let mut counts = Vec::from_iter(self.counts.iter().map(|&count| [count; LANES]));
        for first in (0..points.n_rows()).step_by(LANES) {
            let rows = first..points.n_rows().min(first + LANES);
            for (lanes, column) in lanes.iter_mut().zip(points.columns()) {
                for (lane, &value) in lanes.iter_mut().zip(&column[rows.clone()]) {
                    *lane = value as f32;
                }
            }
            for (squares, centre) in
                squares.iter_mut().zip(self.coordinates.chunks_exact(lanes.len()))
            {
                *squares = squared_distances(&lanes, centre);
            }
            let own = own.get(rows.clone()).unwrap_or_default();
            let left_out =
                || own.iter().enumerate().filter_map(|(lane, &centre)| Some((lane, centre?)));
            for (lane, centre) in left_out() {
                // Without one of its `n` rows, a mean is `n / (n − 1)` times as far from that row.
                let n = self.counts[centre];
                squares[centre][lane] *= (n / (n - 1.0)).powi(2);
                counts[centre][lane] = n - 1.0;
            }

            let nearest = least(&squares);
            widen(&nearest, &mut found.nearest[rows.clone()]);
            let mut start = 0;
            for (group, size) in self.sizes.iter().enumerate() {
                let centres = start..start + size;
                start = centres.end;
                let sums =
                    kernel_sums(&squares[centres.clone()], &counts[centres], &nearest, gamma);
                for (sums, panel) in sums.iter().zip(&mut found.sums) {
                    widen(sums, &mut panel.column_mut(group)[rows.clone()]);
                }
            }
            for (lane, centre) in left_out() {
                counts[centre][lane] = self.counts[centre];
            }
        }
    }
}

#[inline(always)]
fn squared_distances<const LANES: usize>(points: &[[f32; LANES]], centre: &[f32]) -> [f32; LANES] {
    let mut squares = [0.0; LANES];
    for (values, coordinate) in points.iter().zip(centre) {
        for lane in 0..LANES {
            let gap = values[lane] - coordinate;
            squares[lane] += gap * gap;
        }
    }
    squares
}

#[inline(always)]
fn least<const LANES: usize>(squares: &[[f32; LANES]]) -> [f32; LANES] {
    let mut least = [f32::MAX; LANES];
    for squares in squares {
        for lane in 0..LANES {
            least[lane] = if squares[lane] < least[lane] { squares[lane] } else { least[lane] };
        }
    }
    least
}

#[inline(always)]
fn kernel_sums<const LANES: usize>(
    squares: &[[f32; LANES]],
    counts: &[[f32; LANES]],
    nearest: &[f32; LANES],
    gamma: f32,
) -> [[f32; LANES]; BANDWIDTHS] {
    let mut sums = [[0.0; LANES]; BANDWIDTHS];
    for (squares, counts) in squares.iter().zip(counts) {
        for lane in 0..LANES {
            let mut kernel = exp(gamma * (nearest[lane] - squares[lane]));
            for sums in &mut sums {
                sums[lane] += counts[lane] * kernel;
                let square = if kernel > NEGLIGIBLE { kernel * kernel } else { 0.0 };
                kernel = square * square;
            }
        }
    }
    sums
}

#[inline(always)]
fn widen(lanes: &[f32], out: &mut [f64]) {
    for (out, &lane) in out.iter_mut().zip(lanes) {
        *out = f64::from(lane);
    }
}

/// `exp(x)` for `x ≤ 0`, to 3 parts in a million, and no less than `exp(−60)`.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this rounds to a whole number, which it leaves in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x > -60.0 { x } else { -60.0 };
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let taylor =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0)))));
    f32::from_bits(taylor.to_bits().wrapping_add(rounded.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn panel(points: &[f64]) -> Panel {
        Panel::from_rows(points.chunks_exact(1), 1)
    }

    #[test]
    fn the_sums_match_their_definition_alone_and_in_a_batch() {
        let (places, counts) = ([0.0, 0.5, 2.0], [5, 7, 6]);
        let centres = Centres::new(&places, &counts, &[2, 0, 1]);
        let points = Vec::from_iter((0..70).map(|step| f64::from(step) / 32.0));
        let batch = centres.sums(&panel(&points), 0.5, &[]);
        for (row, &point) in points.iter().enumerate() {
            let alone = centres.sums(&panel(&[point]), 0.5, &[]);
            let squares = places.map(|place| (point - place).powi(2));
            let nearest = squares.into_iter().fold(f64::MAX, f64::min);
            for (level, gamma) in [0.5, 2.0, 8.0, 32.0].into_iter().enumerate() {
                let term = |c: usize| counts[c] as f64 * (gamma * (nearest - squares[c])).exp();
                for (group, expected) in [term(0) + term(1), 0.0, term(2)].into_iter().enumerate() {
                    let found = batch.sums[level].column(group)[row];
                    assert!((found - expected).abs() <= 3e-4 * expected + 1e-20);
                    assert_eq!(found, alone.sums[level].column(group)[0]);
                }
            }
        }
    }

    #[test]
    fn a_point_left_out_sees_the_mean_of_the_others() {
        // The mean of 1, 1, 1, 1 and 6 is 2.
        let with =
            Centres::new(&[2.0, 10.0], &[5, 5], &[1, 1]).sums(&panel(&[6.0]), 0.1, &[Some(0)]);
        let without = Centres::new(&[1.0, 10.0], &[4, 5], &[1, 1]).sums(&panel(&[6.0]), 0.1, &[]);
        assert_eq!(with.sums[0].to_array(), without.sums[0].to_array());
    }
}
