//! Cutting one class's rows into cells, whose means are the centres of its kernels.
//!
//! The cell with the largest `rows × sum of squares` is cut across its principal axis, until there are
//! enough cells (Boley 1998). Nothing is drawn at random.

use ls_core::ndarray::ArrayRef2;
use ls_kernels::{RowOrder, add, add_scaled, dot};

/// A centre is the mean of at least this many rows, so that no single row can be read from a fit.
pub(crate) const FEWEST_ROWS: usize = 5;

/// Steps of the power method, which starts from the farthest row. A rough axis cuts as well.
const POWER_STEPS: usize = 4;

/// Rows with a smaller sum of squares are all the same, but for rounding.
const NO_SPREAD: f64 = 1e-12;

pub(crate) struct Cell {
    pub(crate) rows: Vec<usize>,
    pub(crate) mean: Vec<f64>,
    /// 0 if it cannot be cut.
    priority: f64,
}

/// At most `most` cells of these rows of `points`, or none if the rows are too few for one.
pub(crate) fn cells(points: &ArrayRef2<f64>, rows: Vec<usize>, most: usize) -> Vec<Cell> {
    if rows.len() < FEWEST_ROWS {
        return Vec::new();
    }
    let mut cells = vec![Cell::new(points, rows)];
    while cells.len() < most {
        let next = position_of_largest(cells.iter().map(|cell| cell.priority));
        if cells[next].priority == 0.0 {
            break;
        }
        let halves = cells.remove(next).cut(points);
        cells.extend(halves);
    }
    cells
}

impl Cell {
    fn new(points: &ArrayRef2<f64>, rows: Vec<usize>) -> Self {
        let mut mean = vec![0.0; points.ncols()];
        for &row in &rows {
            add(&mut mean, points.row_slice(row));
        }
        for sum in &mut mean {
            *sum /= rows.len() as f64;
        }
        let mut cell = Self { rows, mean, priority: 0.0 };
        let offsets = cell.offsets(points);
        let squares = dot(&offsets, &offsets);
        if cell.rows.len() >= 2 * FEWEST_ROWS && squares > NO_SPREAD {
            cell.priority = cell.rows.len() as f64 * squares;
        }
        cell
    }

    /// Each row less the mean, one after another.
    fn offsets(&self, points: &ArrayRef2<f64>) -> Vec<f64> {
        let mut offsets = Vec::with_capacity(self.rows.len() * self.mean.len());
        for &row in &self.rows {
            offsets.extend(
                points.row_slice(row).iter().zip(&self.mean).map(|(value, mean)| value - mean),
            );
        }
        offsets
    }

    /// Cuts at the mean, or as near to it as leaves enough rows on each side.
    fn cut(self, points: &ArrayRef2<f64>) -> [Self; 2] {
        let offsets = self.offsets(points);
        let offsets = Vec::from_iter(offsets.chunks_exact(self.mean.len()));
        let mut axis =
            offsets[position_of_largest(offsets.iter().map(|row| dot(row, row)))].to_vec();
        for _ in 0..POWER_STEPS {
            let mut next = vec![0.0; axis.len()];
            let length = dot(&axis, &axis).sqrt();
            for row in &offsets {
                add_scaled(&mut next, dot(row, &axis) / length, row);
            }
            axis = next;
        }
        let mut along = Vec::from_iter(offsets.iter().map(|row| dot(row, &axis)).zip(self.rows));
        along.sort_by(|a, b| a.0.total_cmp(&b.0));
        let below = along.partition_point(|(place, _)| *place < 0.0);
        let halves = along.split_at(below.clamp(FEWEST_ROWS, along.len() - FEWEST_ROWS));
        [halves.0, halves.1]
            .map(|half| Self::new(points, half.iter().map(|&(_, row)| row).collect()))
    }
}

fn position_of_largest(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(position, _)| position)
}

#[cfg(test)]
mod tests {
    use ls_kernels::matrix;

    use super::*;

    #[test]
    fn clusters_are_found_and_no_cell_is_smaller_than_five_rows() {
        let points = matrix([vec![0.0; 20], vec![10.0; 20], vec![1000.0]].concat(), 1);
        let found = cells(&points, Vec::from_iter(0..41), 64);
        let mut means = Vec::from_iter(found.iter().map(|cell| (cell.mean[0], cell.rows.len())));
        means.sort_by(|a, b| a.0.total_cmp(&b.0));
        assert_eq!(means, [(0.0, 20), (10.0, 16), (208.0, 5)]);
        assert!(cells(&points, vec![0, 1, 2, 40], 64).is_empty());
    }
}
