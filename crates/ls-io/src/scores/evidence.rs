//! How well one reading of a holdout predicts its labels.

use std::collections::HashMap;

use super::layout::{Form, Layout};
use crate::block::{Block, Records};
use crate::error::Result;
use crate::labels::Labels;
use crate::limits::SAMPLE_CELLS;
use crate::table::Table;

/// With no association, `n r²` is at most chi-square with `d` degrees of freedom. Its root exceeds `√d` by
/// this much about one time in two thousand.
const MARGIN: f64 = 2.5;

/// One reading of a column beats another if its mean loss is lower by so many standard errors.
const CLEAR_ERRORS: f64 = 2.0;

/// The rows that are judged, unless they are so wide or the classes so many that these are too few or too many.
const JUDGED_ROWS: usize = 4_000;
const FEWEST_OF_CLASS: usize = 5;

/// Evenly spaced rows of each class.
pub(super) struct Sample {
    block: Block,
    /// Each row's label, as a position among the names, and the number of rows that it stands for.
    rows: Vec<(usize, f64)>,
    names: Vec<String>,
}

pub(super) struct Evidence {
    /// The correlation `r` of the probabilities with the indicators of the labels, over all classes. For verdicts it is
    /// that of each verdict's own class mix.
    pub(super) correlation: f64,
    pub(super) is_confirmed: bool,
    /// Each row's Brier score, times the rows that it stands for.
    losses: Vec<f64>,
}

impl Sample {
    /// Reads the whole table.
    pub(super) fn draw(table: &Table, labels: &Labels) -> Result<Self> {
        let mut counts = vec![0usize; labels.seen.len()];
        for &label in labels.indices.iter().flatten() {
            counts[label] += 1;
        }
        let wanted = JUDGED_ROWS.min(10 * SAMPLE_CELLS / table.width()) / counts.len().max(1);
        let steps =
            Vec::from_iter(counts.iter().map(|count| count.div_ceil(wanted.max(FEWEST_OF_CLASS))));
        let (mut records, mut rows) = (Records::new(), Vec::new());
        let mut indices = labels.indices.iter();
        table.each_row(|row| {
            if let Some(&Some(label)) = indices.next() {
                counts[label] -= 1;
                if counts[label].is_multiple_of(steps[label]) {
                    records.push((
                        row.place(),
                        (0..table.width()).map(|i| row.cell(i).into_owned()).collect(),
                    ));
                    rows.push((label, steps[label] as f64));
                }
            }
            Ok(())
        })?;
        Ok(Self {
            block: Block::new(table.input.name(), records),
            rows,
            names: labels.seen.names.clone(),
        })
    }

    pub(super) fn n_rows(&self) -> usize {
        self.rows.len()
    }

    /// The least number in a column.
    pub(super) fn least(&self, column: usize, table: &Table) -> f64 {
        self.block
            .rows()
            .filter_map(|row| row.number(column, table.mark))
            .fold(f64::INFINITY, f64::min)
    }

    pub(super) fn evidence(&self, layout: &Layout, table: &Table) -> Evidence {
        let n_classes = layout.classes.len();
        let classes = Vec::from_iter(self.names.iter().map(|name| layout.classes.find(name)));
        let indicator = |row: usize| {
            Vec::from_iter(
                (0..n_classes).map(|class| f64::from(classes[self.rows[row].0] == Some(class))),
            )
        };
        let truths = Vec::from_iter((0..self.n_rows()).map(indicator));
        let (scores, freedom) = match layout.form {
            Form::Verdicts(column) => {
                let mut groups: HashMap<_, Vec<&Vec<f64>>> = HashMap::new();
                for (row, truth) in self.block.rows().zip(&truths) {
                    groups.entry(row.word(column)).or_default().push(truth);
                }
                let mixes: HashMap<_, _> =
                    groups.iter().map(|(word, rows)| (word, mean(rows.iter().copied()))).collect();
                (
                    self.block.rows().map(|row| mixes[&row.word(column)].clone()).collect(),
                    groups.len() - 1,
                )
            }
            _ => {
                let even = || vec![1.0 / n_classes as f64; n_classes];
                (
                    Vec::from_iter(
                        layout.try_rows(table, &self.block).map(|row| row.unwrap_or_else(even)),
                    ),
                    1,
                )
            }
        };
        let spread = (covariance(&scores, &scores) * covariance(&truths, &truths)).sqrt();
        let correlation = if spread > 0.0 { covariance(&scores, &truths) / spread } else { 0.0 };
        let loss = |row: usize| {
            self.rows[row].1
                * scores[row].iter().zip(&truths[row]).map(|(p, y)| (p - y).powi(2)).sum::<f64>()
        };
        Evidence {
            correlation,
            is_confirmed: correlation.abs() * (self.n_rows() as f64).sqrt()
                > (freedom as f64).sqrt() + MARGIN,
            losses: (0..self.n_rows()).map(loss).collect(),
        }
    }
}

impl Evidence {
    /// Whether its Brier score is clearly lower than the other's, by a paired test.
    pub(super) fn beats(&self, other: &Self) -> bool {
        let gains = Vec::from_iter(other.losses.iter().zip(&self.losses).map(|(a, b)| a - b));
        let n = gains.len() as f64;
        let mean = gains.iter().sum::<f64>() / n;
        let variance = gains.iter().map(|gain| (gain - mean).powi(2)).sum::<f64>() / n;
        mean > CLEAR_ERRORS * (variance / n).sqrt()
    }

    /// Whether both readings give the same probabilities.
    pub(super) fn equals(&self, other: &Self) -> bool {
        self.losses == other.losses
    }
}

fn mean<'a>(rows: impl ExactSizeIterator<Item = &'a Vec<f64>>) -> Vec<f64> {
    let n = rows.len() as f64;
    let mut mean = Vec::new();
    for row in rows {
        mean.resize(row.len(), 0.0);
        for (mean, value) in mean.iter_mut().zip(row) {
            *mean += value / n;
        }
    }
    mean
}

/// The sum over rows and classes of the products of their deviations.
fn covariance(a: &[Vec<f64>], b: &[Vec<f64>]) -> f64 {
    let (mean_a, mean_b) = (mean(a.iter()), mean(b.iter()));
    let of_row = |(a, b): (&Vec<f64>, &Vec<f64>)| {
        (0..a.len())
            .map(|class| (a[class] - mean_a[class]) * (b[class] - mean_b[class]))
            .sum::<f64>()
    };
    a.iter().zip(b).map(of_row).sum()
}
