use std::panic::RefUnwindSafe;
use std::sync::Arc;

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{RowOrder, add, add_scaled, matrix};

use crate::error::{Result, check_usable};
use crate::prediction::Prediction;

/// What a moment-matching method computes of each row.
#[derive(Clone, Debug)]
pub struct RowFeatures(Form);

#[derive(Clone, Debug)]
enum Form {
    Values(Array2<f64>),
    Cells { cells: Array2<u32>, n_cells: usize },
    Deferred { rows: Array2<f64>, features: Arc<dyn Deferred> },
}

/// Features that are too many to hold for each row, and are worked out whenever they are summed.
pub trait Deferred: std::fmt::Debug + Send + Sync + RefUnwindSafe {
    /// The number of features.
    fn width(&self) -> usize;

    /// Adds the features of some rows, each times its mass.
    fn add(&self, rows: &[(&[f64], f64)], sums: &mut [f64]);
}

impl RowFeatures {
    /// Numbers, a row of them for each row.
    pub fn values(values: Array2<f64>) -> Self {
        Self(Form::Values(in_row_order(values)))
    }

    /// Indicators of `n_cells` cells, such as the bins of histograms. Each row lists the cells
    /// that it falls in, and the mean feature of a cell is its share of the rows.
    pub fn cells(cells: Array2<u32>, n_cells: usize) -> Self {
        Self(Form::Cells { cells: in_row_order(cells), n_cells })
    }

    /// Features that are worked out from these rows whenever they are summed.
    pub fn deferred(rows: Array2<f64>, features: Arc<dyn Deferred>) -> Self {
        Self(Form::Deferred { rows: in_row_order(rows), features })
    }

    /// One cell for each row.
    pub fn one_cell_each(cells: impl IntoIterator<Item = usize>, n_cells: usize) -> Self {
        let cells = cells.into_iter().map(|cell| cell as u32).collect();
        Self(Form::Cells { cells: matrix(cells, 1), n_cells })
    }

    pub(crate) fn predictions(prediction: Prediction, rows: &Posteriors) -> Self {
        match prediction {
            Prediction::Hard => Self::one_cell_each(rows.predicted(), rows.n_classes()),
            Prediction::Soft => Self(Form::Values(rows.view().to_owned())),
        }
    }

    /// The number of features.
    pub(crate) fn width(&self) -> usize {
        match &self.0 {
            Form::Values(values) => values.ncols(),
            Form::Cells { n_cells, .. } => *n_cells,
            Form::Deferred { features, .. } => features.width(),
        }
    }

    /// Checks what a method gave for so many rows, since it may be a user's.
    pub(crate) fn check(&self, n_rows: usize) -> Result<()> {
        // `fold`, unlike `all`, has no early exit, and so vectorises.
        let (shape, is_in_range) = match &self.0 {
            Form::Deferred { rows, .. } => (rows.dim(), true),
            Form::Values(values) => {
                (values.dim(), values.fold(true, |all, value| all & value.is_finite()))
            }
            Form::Cells { cells, n_cells } => {
                (cells.dim(), (cells.fold(0, |last, &cell| cell.max(last)) as usize) < *n_cells)
            }
        };
        check_usable(
            "a method's features",
            shape.0 == n_rows && shape.1 > 0,
            "at least one for each row",
        )?;
        check_usable("a method's features", is_in_range, "finite numbers, or cells that it has")
    }

    /// Writes the sum of each feature over some rows.
    pub(crate) fn sum(&self, rows: impl ExactSizeIterator<Item = usize>, sums: &mut [f64]) {
        match &self.0 {
            Form::Values(values) => sum_values(values, rows, sums),
            Form::Cells { cells, .. } => count_cells(cells, rows, sums),
            Form::Deferred { rows: all, features } => {
                features.add(&Vec::from_iter(rows.map(|row| (all.row_slice(row), 1.0))), sums)
            }
        }
    }

    /// The same over all the rows, where two columns need no look-up of each.
    pub(crate) fn sum_all(&self, sums: &mut [f64]) {
        match &self.0 {
            Form::Values(values) if values.ncols() == 2 => {
                sums.copy_from_slice(&sum_short::<2>(values.flat().as_chunks().0.iter()));
            }
            Form::Values(values) => sum_values(values, 0..values.nrows(), sums),
            Form::Cells { cells, .. } => count_cells(cells, 0..cells.nrows(), sums),
            Form::Deferred { rows, .. } => self.sum(0..rows.nrows(), sums),
        }
    }

    /// Adds `mass` times the features of one row.
    pub(crate) fn add_row(&self, row: usize, mass: f64, sums: &mut [f64]) {
        match &self.0 {
            Form::Values(values) => add_scaled(sums, mass, values.row_slice(row)),
            Form::Deferred { rows, features } => features.add(&[(rows.row_slice(row), mass)], sums),
            Form::Cells { cells, .. } => {
                for &cell in cells.row_slice(row) {
                    sums[cell as usize] += mass;
                }
            }
        }
    }
}

pub(crate) fn in_row_order<T: Clone>(matrix: Array2<T>) -> Array2<T> {
    if matrix.is_standard_layout() { matrix } else { matrix.as_standard_layout().into_owned() }
}

fn sum_values(values: &Array2<f64>, rows: impl Iterator<Item = usize>, sums: &mut [f64]) {
    let width = values.ncols();
    let values = values.flat();
    match width {
        2 => sums.copy_from_slice(&sum_short::<2>(rows.map(|row| &values.as_chunks().0[row]))),
        3 => sums.copy_from_slice(&sum_short::<3>(rows.map(|row| &values.as_chunks().0[row]))),
        4 => sums.copy_from_slice(&sum_short::<4>(rows.map(|row| &values.as_chunks().0[row]))),
        _ => {
            for row in rows {
                add(sums, &values[row * width..][..width]);
            }
        }
    }
}

/// A few sums stay in registers, where adding to a slice would wait for memory on every row.
fn sum_short<'a, const N: usize>(rows: impl Iterator<Item = &'a [f64; N]>) -> [f64; N] {
    let mut sums = [0.0; N];
    for row in rows {
        add(&mut sums, row);
    }
    sums
}

fn count_cells(
    cells: &Array2<u32>,
    rows: impl ExactSizeIterator<Item = usize>,
    counts: &mut [f64],
) {
    let width = cells.ncols();
    let cells = cells.flat();
    if width == 1 && counts.len() == 2 {
        // With two cells, the cell is its own count, and again nothing waits for memory.
        let all = rows.len() as u64;
        let second: u64 = rows.map(|row| u64::from(cells[row])).sum();
        counts.copy_from_slice(&[(all - second) as f64, second as f64]);
        return;
    }
    let mut tally = vec![0u64; counts.len()];
    if width == 1 {
        for row in rows {
            tally[cells[row] as usize] += 1;
        }
    } else {
        for row in rows {
            for &cell in &cells[row * width..][..width] {
                tally[cell as usize] += 1;
            }
        }
    }
    for (count, tally) in counts.iter_mut().zip(tally) {
        *count = tally as f64;
    }
}
