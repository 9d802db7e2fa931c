//! Rows after a quantifier's per-row work.

use ls_core::Posteriors;
use ls_kernels::Panel;

use crate::confusion::add;
use crate::error::{Error, Result};
use crate::summary::{Content, FitId, Summary};

/// What a method computes of each row: some numbers, and some cells to count it in.
#[derive(Clone, Debug, Default)]
pub(crate) struct RowFeatures {
    /// The same number of values for each row, row by row.
    pub(crate) values: Vec<f64>,
    /// The same number of cells for each row, row by row.
    pub(crate) cells: Vec<u32>,
    pub(crate) n_cells: usize,
}

impl RowFeatures {
    pub(crate) fn values(values: Vec<f64>) -> Self {
        Self { values, ..Self::default() }
    }

    pub(crate) fn cells(cells: impl IntoIterator<Item = usize>, n_cells: usize) -> Self {
        Self {
            values: Vec::new(),
            cells: cells.into_iter().map(|cell| cell as u32).collect(),
            n_cells,
        }
    }

    /// Over some of the `n_rows` rows: the sum of each value, then the count in each cell.
    pub(crate) fn sums(
        &self,
        n_rows: usize,
        rows: impl Iterator<Item = usize> + Clone,
    ) -> Vec<f64> {
        let width = self.values.len() / n_rows;
        let cells_per_row = self.cells.len() / n_rows;
        let mut sums = vec![0.0; width + self.n_cells];
        let (totals, counts) = sums.split_at_mut(width);
        if width == 2 {
            // Two sums stay in registers, where adding to a slice would wait for memory on every row.
            let pairs = self.values.as_chunks::<2>().0;
            totals.copy_from_slice(
                &rows.clone().fold([0.0; 2], |[a, b], row| [a + pairs[row][0], b + pairs[row][1]]),
            );
        } else if width > 0 {
            for row in rows.clone() {
                add(totals, &self.values[row * width..][..width]);
            }
        }
        let mut tally = vec![0u64; self.n_cells];
        match cells_per_row {
            0 => {}
            // With two cells, the cell is its own count, and again nothing waits for memory.
            1 if self.n_cells == 2 => {
                let (all, second) = rows.fold((0, 0), |(all, second), row| {
                    (all + 1, second + u64::from(self.cells[row]))
                });
                tally.copy_from_slice(&[all - second, second]);
            }
            1 => rows.for_each(|row| tally[self.cells[row] as usize] += 1),
            _ => rows
                .flat_map(|row| &self.cells[row * cells_per_row..][..cells_per_row])
                .for_each(|&cell| tally[cell as usize] += 1),
        }
        for (count, tally) in counts.iter_mut().zip(tally) {
            *count = tally as f64;
        }
        sums
    }
}

/// What a quantifier needs of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keep {
    Sums,
    Rows,
}

/// Rows after a quantifier's per-row work, from [`Quantifier::encode`](crate::Quantifier::encode).
///
/// ```
/// # use ls_quantify::{Holdout, Pacc, Posteriors, Quantifier};
/// # let holdout = Holdout::new(Posteriors::binary(&[0.2, 0.9])?, &[0, 1])?;
/// # let pool = Posteriors::binary(&[0.3, 0.8, 0.9])?;
/// let pacc = Pacc::new().fit(&holdout)?;
/// let encoded = pacc.encode(&pool)?;
/// for batch in [[0, 1], [1, 2]] {
///     let estimate = pacc.solve(&encoded.summarize(&batch)?)?;
///     assert_eq!(estimate, pacc.estimate(&pool.select(&batch)?)?);
/// }
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoded {
    fit: FitId,
    keep: Keep,
    n_rows: usize,
    features: RowFeatures,
}

impl Encoded {
    pub(crate) fn new(fit: FitId, keep: Keep, n_rows: usize, features: RowFeatures) -> Self {
        Self { fit, keep, n_rows, features }
    }

    pub(crate) fn unchanged(rows: &Posteriors) -> Self {
        Self::new(
            FitId::default(),
            Keep::Rows,
            rows.n_rows(),
            RowFeatures::values(rows.as_slice().to_vec()),
        )
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The summary of the batch that is made of the given rows, repeats included.
    pub fn summarize(&self, rows: &[usize]) -> Result<Summary> {
        if rows.is_empty() {
            return Err(ls_core::Error::NoRows.into());
        }
        match rows.iter().find(|&&row| row >= self.n_rows) {
            Some(&row) => Err(Error::NoSuchRow { row, n_rows: self.n_rows }),
            None => Ok(self.summary(rows.iter().copied())),
        }
    }

    /// The summary of all the rows.
    pub fn summarize_all(&self) -> Summary {
        self.summary(0..self.n_rows)
    }

    fn summary(&self, mut rows: impl ExactSizeIterator<Item = usize> + Clone) -> Summary {
        let n_rows = rows.len();
        let width = self.features.values.len() / self.n_rows;
        let content = match self.keep {
            Keep::Sums => Content::Sums(self.features.sums(self.n_rows, rows)),
            Keep::Rows => {
                let row = |index: usize| &self.features.values[index * width..][..width];
                let panel =
                    |_| Panel::from_rows(rows.by_ref().take(Panel::MAX_ROWS).map(row), width);
                Content::Rows((0..n_rows.div_ceil(Panel::MAX_ROWS)).map(panel).collect())
            }
        };
        Summary::new(self.fit, n_rows, content)
    }
}
