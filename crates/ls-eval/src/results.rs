//! A finished experiment.

use std::collections::BTreeMap;

use crate::cell::{ADAPTATIONS, BatchResult, Cell, Scores};
use crate::metric::Metric;
use crate::report::{Document, html, latex, markdown};
use crate::statistics::mean;

/// Every cell of an experiment, and the reports on them.
#[derive(Clone, Debug)]
pub struct Results {
    pub(crate) record: Vec<(String, String)>,
    pub(crate) metric: Metric,
    pub(crate) n_splits: usize,
    n_methods: usize,
    /// By data set, then split, then method.
    cells: Vec<Cell>,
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
    pub(crate) fn new(
        record: Vec<(String, String)>,
        metric: Metric,
        n_splits: usize,
        n_methods: usize,
        cells: Vec<Cell>,
    ) -> Self {
        Self { record, metric, n_splits, n_methods, cells }
    }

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
            let outcomes = series
                .iter()
                .flat_map(|series| &series.0)
                .filter_map(|cell| cell.outcome.as_ref().ok());
            let mut notes: Vec<String> =
                outcomes.take(1).flat_map(|outcome| outcome.split_warnings.clone()).collect();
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

    /// The tidy table: a header, then one row per data set, split, method and batch. A failed cell
    /// has one row, which says why. There are no timings, so a seed fixes every byte.
    pub fn table(&self) -> impl Iterator<Item = Vec<String>> {
        let scores = Scores::NAMES
            .iter()
            .flat_map(|score| ADAPTATIONS.map(|adaptation| format!("{score}_{adaptation}")));
        let keys =
            ["dataset", "split", "method", "batch", "classifier", "setting", "failure", "shift"];
        let numbers = keys
            .into_iter()
            .chain(Metric::ALL.map(Metric::name))
            .chain(["coverage", "width"])
            .map(String::from);
        let header: Vec<String> = numbers
            .chain(scores)
            .chain(["true_prior", "estimated_prior"].map(String::from))
            .collect();
        let width = header.len();
        std::iter::once(header)
            .chain(self.cells.iter().flat_map(move |cell| table_rows(cell, width)))
    }

    /// The first table of the reports, as plain text: a header, each data set's mean errors, and
    /// the mean ranks.
    pub fn summary_table(&self) -> Vec<Vec<String>> {
        crate::report::plain_means(self)
    }

    /// The tables, warnings and settings in Markdown.
    pub fn markdown(&self) -> String {
        markdown::render(&Document::new(self))
    }

    /// The tables in LaTeX. They need the `booktabs` package.
    pub fn latex(&self) -> String {
        latex::render(&Document::new(self))
    }

    /// One self-contained page with the tables and plots.
    pub fn html(&self) -> String {
        html::render(&Document::new(self), self)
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

fn table_rows(cell: &Cell, width: usize) -> Vec<Vec<String>> {
    let keys = |batch: String, [classifier, setting, failure]: [&str; 3]| {
        vec![
            cell.dataset.clone(),
            cell.split.to_string(),
            cell.method.clone(),
            batch,
            classifier.into(),
            setting.into(),
            failure.into(),
        ]
    };
    let outcome = match &cell.outcome {
        Ok(outcome) => outcome,
        Err(failure) => {
            return vec![
                keys(String::new(), ["", "", failure])
                    .into_iter()
                    .chain(std::iter::repeat(String::new()))
                    .take(width)
                    .collect(),
            ];
        }
    };
    let text = |number: f64| zmij::Buffer::new().format(number).to_owned();
    ls_kernels::map_indices(outcome.batches.len(), |index| {
        let batch = &outcome.batches[index];
        let mut row = keys(index.to_string(), [&outcome.classifier, &outcome.setting, ""]);
        let scores = (0..Scores::NAMES.len())
            .flat_map(|score| batch.adaptation.map(|scores| Some(scores?.0[score])));
        let optional = [0, 1].map(|part| Some(batch.interval?[part])).into_iter().chain(scores);
        row.extend([batch.shift].iter().chain(&batch.errors).copied().map(text));
        row.extend(optional.map(|number| number.map(text).unwrap_or_default()));
        row.extend(
            [&batch.true_prior, &batch.estimated_prior]
                .map(|prior| prior.iter().copied().map(text).collect::<Vec<_>>().join(" ")),
        );
        row
    })
}
