//! A finished experiment.

use std::collections::BTreeMap;

use super::averages::mean;
use super::cell::{BatchResult, Cell};
use crate::metric::Metric;

/// Every cell of an experiment, and the reports on them.
#[derive(Clone, Debug)]
pub struct Results {
    pub(crate) record: Vec<(String, String)>,
    pub(crate) metric: Metric,
    pub(crate) n_splits: usize,
    pub(crate) n_methods: usize,
    /// The position of the method that is tested against the others.
    pub(crate) reference: usize,
    pub(crate) test_fraction: f64,
    /// By data set, then split, then method.
    pub(crate) cells: Vec<Cell>,
}

/// The cells of one method on one data set.
#[derive(Clone)]
pub(crate) struct Series<'a>(pub(crate) Vec<&'a Cell>);

impl<'a> Series<'a> {
    pub(crate) fn batches(&self) -> impl Iterator<Item = &'a BatchResult> {
        self.0.iter().flat_map(|cell| cell.batches())
    }

    /// Each split's mean error, unless a split failed.
    pub(crate) fn split_means(&self, metric: Metric) -> Option<Vec<f64>> {
        self.0.iter().map(|cell| mean(cell.errors(metric))).collect()
    }
}

impl Results {
    /// The cells, by data set, then split, then method.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// A method's mean error on a data set, or `None` if it failed on a split or is not there.
    pub fn mean_error(&self, dataset: &str, method: &str, metric: Metric) -> Option<f64> {
        let cells =
            self.cells.iter().filter(|cell| cell.dataset == dataset && cell.method == method);
        mean(Series(cells.collect()).split_means(metric)?)
    }

    /// Failures, heavy reuse of a pool, and the methods' warnings with their counts.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (dataset, series) in self.datasets() {
            let mut notes = self.split_warnings(&series);
            let mut kinds = BTreeMap::<&str, BTreeMap<&str, usize>>::new();
            for Series(cells) in &series {
                let failures: Vec<&str> = cells.iter().filter_map(|cell| cell.failure()).collect();
                notes.extend(failures.first().map(|why| {
                    format!(
                        "{} failed on {} of {} splits: {why}",
                        cells[0].method,
                        failures.len(),
                        cells.len()
                    )
                }));
                for (kind, count) in cells
                    .iter()
                    .flat_map(|cell| &cell.outcome)
                    .flat_map(|outcome| &outcome.warned_batches)
                {
                    *kinds.entry(kind).or_default().entry(&cells[0].method).or_default() += count;
                }
            }
            for (kind, counts) in kinds {
                let counts: Vec<String> =
                    counts.iter().map(|(method, count)| format!("{method} {count}")).collect();
                notes.push(format!("batches with the warning {kind}: {}", counts.join(", ")));
            }
            warnings.extend(notes.into_iter().map(|note| format!("{dataset}: {note}")));
        }
        warnings
    }

    /// The warnings of a data set's splits, each with the number of splits that had it.
    fn split_warnings(&self, series: &[Series<'_>]) -> Vec<String> {
        let mut counts: Vec<(&str, usize)> = Vec::new();
        for split in 0..self.n_splits {
            // Every cell of a split has the same ones, unless it failed.
            let outcome = series.iter().find_map(|series| series.0[split].outcome.as_ref().ok());
            let warnings = outcome.map_or(&[][..], |outcome| &outcome.split_warnings);
            for (position, warning) in warnings.iter().enumerate() {
                match counts.iter_mut().find(|(known, _)| known == warning) {
                    Some(_) if warnings[..position].contains(warning) => {}
                    Some((_, count)) => *count += 1,
                    None => counts.push((warning, 1)),
                }
            }
        }
        let counted =
            |(warning, count)| format!("{warning} (on {count} of {} splits)", self.n_splits);
        counts.into_iter().map(counted).collect()
    }

    pub(crate) fn methods(&self) -> Vec<&str> {
        self.cells[..self.n_methods].iter().map(Cell::method).collect()
    }

    /// Each data set's name, with a series for each method.
    pub(crate) fn datasets(&self) -> Vec<(&str, Vec<Series<'_>>)> {
        let datasets = self.cells.chunks(self.n_splits * self.n_methods).map(|cells| {
            let series =
                |method: usize| Series(cells[method..].iter().step_by(self.n_methods).collect());
            (cells[0].dataset(), (0..self.n_methods).map(series).collect())
        });
        datasets.collect()
    }
}
