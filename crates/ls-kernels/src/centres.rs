//! Gaussian kernels around a few hundred centres, in single precision.
//!
//! Distances, exponentials and sums are separate passes, since one long chain of steps would leave the
//! processor waiting. A point takes the same steps alone as in a batch, and so gets the same bits.

use pulp::{Arch, Simd, WithSimd};

use crate::panel::Panel;

/// The number of bandwidths. Each is half of the one before, so its kernel is that one's fourth power.
pub const BANDWIDTHS: usize = 4;

/// A smaller kernel is raised to this before its fourth power, which would be subnormal and slow.
const NEGLIGIBLE: f32 = 1e-7;

/// The points of a batch that are worked on together. Fewer than an eighth of that go one at a time.
const BATCH: usize = 16;

/// The centres that are worked on together, so that no sum waits for the one before.
const TILE: usize = 8;

/// Weighted points, in groups.
#[derive(Debug)]
pub struct Centres {
    /// Each centre `c` as `(−2 c, |c|², 1)`, whose product with `(x, 1, |x|²)` is its squared distance from `x`.
    /// They come group after group, in tiles that each give one axis after another.
    tiles: Vec<[f32; TILE]>,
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
    /// At least one centre, with these counts, of which each group has `sizes`.
    pub fn new(coordinates: &[f64], counts: &[usize], sizes: &[usize]) -> Self {
        let n_axes = coordinates.len() / counts.len();
        let mut tiles = vec![[0.0; TILE]; counts.len().div_ceil(TILE) * (n_axes + 2)];
        for (centre, values) in coordinates.chunks_exact(n_axes).enumerate() {
            let square: f64 = values.iter().map(|value| value * value).sum();
            let terms = values.iter().map(|value| -2.0 * value).chain([square, 1.0]);
            for (tile, term) in tiles[centre / TILE * (n_axes + 2)..].iter_mut().zip(terms) {
                tile[centre % TILE] = term as f32;
            }
        }
        Self {
            tiles,
            counts: counts.iter().map(|&count| count as f32).collect(),
            sizes: sizes.to_vec(),
        }
    }

    /// For each point, group and `γ` in `gamma × 4^(0, 1, 2, 3)`: `Σ count × exp(−γ (d² − d₀²))` over the
    /// group's centres. `own` is empty, or has for each point any centre that it is left out of.
    pub fn sums(&self, points: &Panel, gamma: f32, own: &[Option<usize>]) -> KernelSums {
        let mut found = KernelSums {
            sums: std::array::from_fn(|_| Panel::zeros(points.n_rows(), self.sizes.len())),
            nearest: vec![0.0; points.n_rows()],
        };
        Arch::new().dispatch(Job { centres: self, points, gamma, own, found: &mut found });
        found
    }

    /// Each centre's squared distance from each of `N` points, which are given axis after axis. Rounding
    /// can take a distance below 0, so its absolute value is taken.
    #[inline(always)]
    fn distances<S: Simd, const N: usize>(
        &self,
        simd: S,
        points: &[[f32; N]],
        squares: &mut [[f32; N]],
    ) {
        if N == 1 {
            let squares = squares.as_flattened_mut().chunks_mut(TILE);
            for (squares, tile) in squares.zip(self.tiles.chunks_exact(points.len())) {
                let mut sums = [0.0; TILE];
                for (point, coordinates) in points.iter().zip(tile) {
                    for (sum, coordinate) in sums.iter_mut().zip(coordinates) {
                        *sum = mul_add::<S>(point[0], *coordinate, *sum);
                    }
                }
                for (square, sum) in squares.iter_mut().zip(sums) {
                    *square = sum.abs();
                }
            }
            return;
        }
        let n_centres = squares.len();
        let width = N / S::F32_LANES;
        let points = S::as_simd_f32s(points.as_flattened()).0;
        let squares = S::as_mut_simd_f32s(squares.as_flattened_mut()).0;
        for (first, tile) in
            (0..n_centres).step_by(TILE).zip(self.tiles.chunks_exact(points.len() / width))
        {
            for part in 0..width {
                let mut sums = [simd.splat_f32s(0.0); TILE];
                for (values, coordinates) in points.chunks_exact(width).zip(tile) {
                    for (sum, &coordinate) in sums.iter_mut().zip(coordinates) {
                        *sum = simd.mul_add_e_f32s(values[part], simd.splat_f32s(coordinate), *sum);
                    }
                }
                for (squares, sum) in squares[first * width..].chunks_exact_mut(width).zip(sums) {
                    squares[part] = simd.abs_f32s(sum);
                }
            }
        }
    }

    fn group_of(&self, centre: usize) -> usize {
        let ends = self.sizes.iter().scan(0, |end, size| {
            *end += size;
            Some(*end)
        });
        ends.take_while(|&end| end <= centre).count()
    }
}

struct Job<'a> {
    centres: &'a Centres,
    points: &'a Panel,
    gamma: f32,
    own: &'a [Option<usize>],
    found: &'a mut KernelSums,
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.points.n_rows() <= BATCH / 8 {
            true => self.run::<S, 1>(simd),
            false => self.run::<S, BATCH>(simd),
        }
    }
}

impl Job<'_> {
    #[inline(always)]
    fn run<S: Simd, const N: usize>(self, simd: S) {
        let Self { centres, points, gamma, own, found } = self;
        let mut lanes = vec![[1.0; N]; points.n_columns() + 2];
        let mut values = vec![[0.0; N]; centres.counts.len()];
        for first in (0..points.n_rows()).step_by(N) {
            let rows = first..points.n_rows().min(first + N);
            let mut squares = [0.0; N];
            for (lanes, column) in lanes.iter_mut().zip(points.columns()) {
                for ((lane, square), &value) in
                    lanes.iter_mut().zip(&mut squares).zip(&column[rows.clone()])
                {
                    *lane = value as f32;
                    *square += value * value;
                }
            }
            lanes[points.n_columns() + 1] = squares.map(|square| square as f32);
            centres.distances(simd, &lanes, &mut values);
            let own = own.get(rows.clone()).unwrap_or_default();
            let left_out =
                || own.iter().enumerate().filter_map(|(lane, &centre)| Some((lane, centre?)));
            for (lane, centre) in left_out() {
                // Without one of its `n` rows, a mean is `n / (n − 1)` times as far from that row.
                let n = centres.counts[centre];
                values[centre][lane] *= (n / (n - 1.0)).powi(2);
            }

            let nearest = least(&values);
            widen(&nearest, &mut found.nearest[rows.clone()]);
            for values in &mut values {
                for lane in 0..N {
                    let exponent =
                        gamma * std::f32::consts::LOG2_E * (nearest[lane] - values[lane]);
                    values[lane] = exp2::<S>(exponent);
                }
            }

            let mut start = 0;
            for (group, size) in centres.sizes.iter().enumerate() {
                let members = start..start + size;
                start = members.end;
                let sums = powers::<S, N>(&values[members.clone()], &centres.counts[members]);
                for (sums, panel) in sums.iter().zip(&mut found.sums) {
                    widen(sums, &mut panel.column_mut(group)[rows.clone()]);
                }
            }
            for (lane, centre) in left_out() {
                let group = centres.group_of(centre);
                let of_row = powers::<S, 1>(&[[values[centre][lane]]], &[1.0]);
                for ([kernel], panel) in of_row.into_iter().zip(&mut found.sums) {
                    panel.column_mut(group)[first + lane] -= f64::from(kernel);
                }
            }
        }
    }
}

#[inline(always)]
fn least<const N: usize>(squares: &[[f32; N]]) -> [f32; N] {
    // The bits of floats that are not negative are in their order, and whole numbers vectorise.
    let mut least = [u32::MAX; N];
    for squares in squares {
        for lane in 0..N {
            least[lane] = least[lane].min(squares[lane].to_bits());
        }
    }
    least.map(f32::from_bits)
}

/// `Σ count × kernel^p`, for `p` of 1, 4, 16 and 64.
#[inline(always)]
fn powers<S: Simd, const N: usize>(kernels: &[[f32; N]], counts: &[f32]) -> [[f32; N]; BANDWIDTHS] {
    let mut sums = [[0.0; N]; BANDWIDTHS];
    for (&kernels, &count) in kernels.iter().zip(counts) {
        let mut kernels = kernels;
        for sums in &mut sums {
            for lane in 0..N {
                sums[lane] = mul_add::<S>(count, kernels[lane], sums[lane]);
                // As whole numbers, or the compiler would square first and choose afterwards.
                let kernel = f32::from_bits(kernels[lane].to_bits().max(NEGLIGIBLE.to_bits()));
                kernels[lane] = (kernel * kernel) * (kernel * kernel);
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

/// `a b + c`. Without vector instructions there may be no fused multiply-add either.
#[inline(always)]
fn mul_add<S: Simd>(a: f32, b: f32, c: f32) -> f32 {
    if S::F32_LANES > 1 { a.mul_add(b, c) } else { a * b + c }
}

/// `2ˣ` for `x ≤ 0`, to 3 parts in a million, and no less than `2⁻⁸⁶`.
#[inline(always)]
fn exp2<S: Simd>(x: f32) -> f32 {
    // Adding this rounds to a whole number, which it leaves in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    /// `(ln 2)ⁿ / n!`, from `n = 4` down.
    const TAYLOR: [f32; 5] =
        [0.009_618_129, 0.055_504_11, 0.240_226_5, std::f32::consts::LN_2, 1.0];
    let x = if x > -86.0 { x } else { -86.0 };
    let rounded = x + ROUNDER;
    let r = x - (rounded - ROUNDER);
    let mut series = 0.001_333_355_8;
    for coefficient in TAYLOR {
        series = mul_add::<S>(series, r, coefficient);
    }
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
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
        for (with, without) in with.sums[0].to_array().iter().zip(&without.sums[0].to_array()) {
            assert!((with - without).abs() < 1e-5 * without);
        }
    }
}
