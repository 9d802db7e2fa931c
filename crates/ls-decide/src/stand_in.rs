//! The holdout, weighted to stand in for the target.

use crate::batch::Batch;
use crate::error::{Result, check_count, check_setting, class_counts};

/// Rounds of raking. Where label shift holds, a few are enough; where the two sets of shares
/// conflict, more would only pile the weight on fewer rows.
const ROUNDS: usize = 20;

/// Added to each cell's share, so that no holdout row loses all weight.
const LEAST_SHARE: f64 = 1e-12;

/// A holdout whose rows are weighted so that it has the target's class mix. Under label shift,
/// whatever is measured on it holds for the target.
#[derive(Clone, Debug)]
pub struct StandIn<'a> {
    pub(crate) labels: &'a [usize],
    /// Each row's weight within its class.
    pub(crate) weights: Vec<f64>,
    /// For each class, how many independent rows one row is worth.
    pub(crate) worths: Vec<f64>,
    pub(crate) counts: Vec<usize>,
    pub(crate) batch: Batch,
}

impl<'a> StandIn<'a> {
    /// The holdout with these labels, for this target.
    ///
    /// # Errors
    ///
    /// A label that is no class, or a class with no row.
    pub fn new(labels: &'a [usize], batch: Batch) -> Result<Self> {
        let counts = class_counts(labels, batch.shares.len())?;
        let weights = labels.iter().map(|&label| 1.0 / counts[label] as f64).collect();
        Ok(Self { labels, weights, worths: vec![1.0; counts.len()], counts, batch })
    }

    /// States how many independent rows each class's rows are worth, if some are copies.
    ///
    /// # Errors
    ///
    /// Another number of classes, or a number that is not above 0.
    pub fn with_independent_rows(mut self, rows: &[f64]) -> Result<Self> {
        check_count("classes", self.counts.len(), rows.len())?;
        for (class, &rows) in rows.iter().enumerate() {
            check_setting("a number of rows", rows, rows > 0.0, "above 0")?;
            self.worths[class] = (rows / self.counts[class] as f64).min(1.0);
        }
        Ok(self)
    }

    /// Gives it the target's spread of scores too, by raking (Deming and Stephan 1940). `cells` has
    /// each holdout row's kind of score, such as its predicted class, and `shares` the target's share of
    /// each kind. If only the inputs have moved, this alone makes it right.
    ///
    /// # Errors
    ///
    /// A row with no cell, or a cell with no share from 0 to 1.
    pub fn raked(mut self, cells: &[usize], shares: &[f64]) -> Result<Self> {
        check_count("cells", self.labels.len(), cells.len())?;
        let n_cells = cells.iter().max().map_or(0, |last| last + 1);
        check_count("shares of cells", n_cells.max(shares.len()), shares.len())?;
        for &share in shares {
            check_setting(
                "a cell's share",
                share,
                (0.0..=1.0 + 1e-9).contains(&share),
                "from 0 to 1",
            )?;
        }
        let shares = self.steadied(cells, shares);
        for _ in 0..ROUNDS {
            let mut found = vec![LEAST_SHARE; shares.len()];
            for (row, &cell) in cells.iter().enumerate() {
                found[cell] += self.weight(row);
            }
            let mut sums = vec![0.0; self.counts.len()];
            for ((weight, &cell), &label) in self.weights.iter_mut().zip(cells).zip(self.labels) {
                *weight *= (shares[cell] + LEAST_SHARE) / found[cell];
                sums[label] += *weight;
            }
            for (weight, &label) in self.weights.iter_mut().zip(self.labels) {
                *weight /= sums[label].max(f64::MIN_POSITIVE);
            }
        }
        Ok(self)
    }

    /// The cells' shares, with one more row a cell of what the mix leads one to expect. A small batch leaves
    /// most cells empty, which says nothing against the classes that belong there.
    fn steadied(&self, cells: &[usize], shares: &[f64]) -> Vec<f64> {
        let mut expected = vec![0.0; shares.len()];
        for (row, &cell) in cells.iter().enumerate() {
            expected[cell] += self.weight(row);
        }
        let n_cells = shares.len() as f64;
        let mut trust = 1.0 / (1.0 + n_cells / self.batch.rows);
        if self.batch.is_pooled {
            let term = |(seen, expected): (&f64, &f64)| {
                (seen - expected).powi(2) / expected.max(0.1 / n_cells)
            };
            let statistic = self.batch.rows * shares.iter().zip(&expected).map(term).sum::<f64>();
            trust *= 1.0 - ((n_cells + 2.0 * (2.0 * n_cells).sqrt()) / statistic).min(1.0);
        }
        shares
            .iter()
            .zip(expected)
            .map(|(seen, expected)| expected + trust * (seen - expected))
            .collect()
    }

    /// The target's expected mean of a value that each holdout row has, such as its cost.
    pub fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        (0..self.labels.len()).map(|row| self.weight(row) * value(row)).sum()
    }

    /// A row's share of the whole.
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.batch.shares[self.labels[row]].value() * self.weights[row]
    }
}
