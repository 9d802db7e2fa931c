//! How far a row is from the holdout's rows that were predicted as it is.
//!
//! Rows are points of centred log-probabilities. A row's distance is the mean to its three nearest among 32 holdout
//! rows of its predicted class, over the median of that for the holdout's own rows of that class.

use ls_core::ndarray::ArrayRef2;
use ls_kernels::{RowOrder, ln, median};

const REFERENCES: usize = 32;
const NEIGHBOURS: usize = 3;

/// Stands in for a smaller probability inside a logarithm.
const FLOOR: f64 = 1e-30;

/// Fewer different rows than this are verdicts or coarse scores, among which a distance means nothing.
const FEWEST_DIFFERENT: usize = 100;

/// A class's median distance is taken as at least this share of that of all rows.
const LEAST_SCALE: f64 = 0.25;

#[derive(Debug)]
pub(crate) struct Distances {
    /// For each predicted class, unless the holdout has too few such rows.
    references: Vec<Option<References>>,
}

#[derive(Debug)]
struct References {
    /// For each coordinate, its value in each reference. The places that are left over are infinitely far.
    coordinates: Vec<[f32; REFERENCES]>,
    scale: f64,
}

impl Distances {
    /// Also gives each of these rows' predicted class and distance, with the row itself left out. It is `None` if
    /// the scores are too coarse, or of two classes. Those lie on a line, along which drift moves rows as well.
    pub(crate) fn fit(calibrated: &ArrayRef2<f64>) -> Option<(Self, Vec<(usize, f64)>)> {
        if calibrated.ncols() == 2 {
            return None;
        }
        let mut members = vec![Vec::new(); calibrated.ncols()];
        let points = Vec::from_iter(calibrated.row_slices().enumerate().map(|(number, row)| {
            let mut point = Vec::new();
            members[centre(row, &mut point)].push(number);
            point
        }));
        let mut n_different = 0;
        let mut own = vec![(0, f64::INFINITY); points.len()];
        let mut references = Vec::new();
        for (class, rows) in members.iter_mut().enumerate() {
            rows.sort_by(|&a, &b| points[a][class].total_cmp(&points[b][class]));
            let equals = Vec::from_iter(rows.chunk_by(|&a, &b| points[a] == points[b]));
            n_different += equals.len();
            let size = equals.len().min(REFERENCES);
            let chosen = Vec::from_iter((0..size).map(|i| (2 * i + 1) * equals.len() / (2 * size)));
            let value = |axis: usize, slot: usize| {
                chosen.get(slot).map_or(f32::INFINITY, |&set| points[equals[set][0]][axis] as f32)
            };
            let of_axis = |axis| std::array::from_fn(|slot| value(axis, slot));
            let found = References {
                coordinates: (0..calibrated.ncols()).map(of_axis).collect(),
                scale: 1.0,
            };
            for (set, rows) in equals.iter().enumerate() {
                let distance = found.distance(&points[rows[0]], chosen.binary_search(&set).ok());
                for &row in *rows {
                    own[row] = (class, distance);
                }
            }
            references.push((size > NEIGHBOURS).then_some(found));
        }

        let median_of = |rows: &[usize]| median(rows.iter().map(|&row| own[row].1)).unwrap_or(0.0);
        let overall = median_of(&members.concat());
        if n_different < FEWEST_DIFFERENT || !overall.is_normal() {
            return None;
        }
        for (found, rows) in references.iter_mut().zip(&members) {
            if let Some(found) = found {
                found.scale = median_of(rows).max(LEAST_SCALE * overall);
            }
        }
        for (class, distance) in &mut own {
            *distance = references[*class].as_ref().map_or(1.0, |found| *distance / found.scale);
        }
        Some((Self { references }, own))
    }

    /// A row's predicted class and its distance, which is 1 if that class has no references. `point` is scratch.
    #[inline(always)]
    pub(crate) fn of(&self, row: &[f64], point: &mut Vec<f64>) -> (usize, f64) {
        let class = centre(row, point);
        match &self.references[class] {
            Some(found) => (class, found.distance(point, None)),
            None => (class, 1.0),
        }
    }
}

impl References {
    #[inline(always)]
    fn distance(&self, point: &[f64], left_out: Option<usize>) -> f64 {
        let mut squares = [0.0; REFERENCES];
        for (values, &own) in self.coordinates.iter().zip(point) {
            for (square, value) in squares.iter_mut().zip(values) {
                *square += (value - own as f32) * (value - own as f32);
            }
        }
        if let Some(slot) = left_out {
            squares[slot] = f32::INFINITY;
        }
        let mut nearest = [f32::INFINITY; NEIGHBOURS];
        for mut square in squares {
            for least in &mut nearest {
                (*least, square) =
                    if square < *least { (square, *least) } else { (*least, square) };
            }
        }
        f64::from(nearest.map(f32::sqrt).iter().sum::<f32>()) / (NEIGHBOURS as f64 * self.scale)
    }
}

/// Puts a row's centred logarithms into `point`, and gives its most probable class.
#[inline(always)]
fn centre(row: &[f64], point: &mut Vec<f64>) -> usize {
    point.clear();
    point.extend(row.iter().map(|probability| probability.max(FLOOR)));
    ln(point);
    let mean = point.iter().sum::<f64>() / row.len() as f64;
    for value in point.iter_mut() {
        *value -= mean;
    }
    (1..row.len()).fold(0, |top, class| if row[class] > row[top] { class } else { top })
}
