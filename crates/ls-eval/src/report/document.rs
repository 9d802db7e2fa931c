//! The tables of a report, which each format then writes in its own way.

use ls_kernels::median;
use ls_render::{Entry, Table};

use super::units::{Units, is_tied};
use super::{baselines, significance};
use crate::results::averages::{mean, standard_error};
use crate::results::cell::{BatchResult, Outcome};
use crate::results::{Results, Series};

pub(super) struct Document {
    pub(super) tables: Vec<Table>,
    warnings: Vec<String>,
    settings: Vec<String>,
}

impl Document {
    pub(super) fn new(results: &Results) -> Self {
        let tables = [
            Some(means(results)),
            significance::table(results),
            Some(medians(results)),
            Some(baselines::errors(results)),
            baselines::intervals(results),
            baselines::accuracies(results),
            Some(overview(results)),
        ];
        Self {
            tables: tables.into_iter().flatten().collect(),
            warnings: results.warnings(),
            settings: results.record.iter().map(|(key, value)| format!("{key}: {value}")).collect(),
        }
    }

    /// The lists that follow the tables, with their titles.
    pub(super) fn lists(&self) -> [(&str, &[String]); 2] {
        [("Warnings", &self.warnings), ("Settings", &self.settings)]
    }
}

pub(super) fn plain_means(results: &Results) -> Vec<Vec<String>> {
    let Table { mut header, rows, title, .. } = means(results);
    header[0] = title.to_lowercase();
    let row = |(name, entries): (String, Vec<Entry>)| {
        [name].into_iter().chain(entries.into_iter().map(|entry| entry.text)).collect()
    };
    [header].into_iter().chain(rows.into_iter().map(row)).collect()
}

fn by_method(results: &Results, first: &str) -> Vec<String> {
    [first].into_iter().chain(results.methods()).map(String::from).collect()
}

/// A row of errors, each with any standard error. The least is bold, and all have its decimals.
fn error_row(values: &[Option<(f64, Option<f64>)>]) -> Vec<Entry> {
    let least = values.iter().flatten().map(|value| value.0).fold(f64::INFINITY, f64::min);
    let decimals =
        if least > 0.0 { (2.0 - least.log10().floor()).clamp(1.0, 9.0) as usize } else { 4 };
    let entry = |value: &Option<(f64, Option<f64>)>| match *value {
        Some((value, error)) => Entry {
            text: format!(
                "{value:.decimals$}{}",
                error.map_or_else(String::new, |error| format!(" ± {error:.decimals$}"))
            ),
            is_bold: is_tied(value, least),
        },
        None => "failed".to_owned().into(),
    };
    values.iter().map(entry).collect()
}

fn means(results: &Results) -> Table {
    let summary = |series: &Series<'_>| {
        let splits = series.split_means(results.metric)?;
        Some((mean(splits.iter().copied())?, standard_error(&splits)))
    };
    let row = |(name, series): (&str, Vec<Series<'_>>)| {
        let mut entries = error_row(&series.iter().map(summary).collect::<Vec<_>>());
        significance::mark(results, &Units::within(results, &series), &mut entries);
        (name.to_owned(), entries)
    };
    let mut rows: Vec<_> = results.datasets().into_iter().map(row).collect();

    let units = Units::of_all(results);
    let ranks = Vec::from_iter(units.mean_ranks().into_iter().map(|rank| Some((rank, None))));
    rows.push(("mean rank".to_owned(), error_row(&ranks)));
    let spread = match results.n_splits {
        1 => "on one split".to_owned(),
        splits => format!("± its standard error over {splits} splits"),
    };
    Table {
        title: format!("Mean {}", results.metric.title()),
        caption: format!(
            "The mean over batches, {spread}. The least is bold. Ranks are over {}, and a failure ranks last. {}",
            units.name(),
            significance::legend(results)
        ),
        header: by_method(results, "data set"),
        rows,
        text_columns: 1,
    }
}

fn medians(results: &Results) -> Table {
    let summary = |series: &Series<'_>| {
        series.split_means(results.metric)?;
        Some((median(series.0.iter().flat_map(|cell| cell.errors(results.metric)))?, None))
    };
    let row = |(name, series): (&str, Vec<Series<'_>>)| {
        (name.to_owned(), error_row(&series.iter().map(summary).collect::<Vec<_>>()))
    };
    Table {
        title: format!("Median {}", results.metric.title()),
        caption: "The median over the batches of all splits.".to_owned(),
        header: by_method(results, "data set"),
        rows: results.datasets().into_iter().map(row).collect(),
        text_columns: 1,
    }
}

fn overview(results: &Results) -> Table {
    type Read = fn(&BatchResult) -> Option<f64>;
    let columns: [(&str, Read); 7] = [
        ("unadapted", |batch| batch.accuracy(0)),
        ("rescaled", |batch| batch.accuracy(1)),
        ("retrained", |batch| batch.accuracy(2)),
        ("true weights, rescaled", |batch| batch.accuracy(3)),
        ("true weights, retrained", |batch| batch.accuracy(4)),
        ("coverage", |batch| Some(batch.interval?[0])),
        ("width", |batch| Some(batch.interval?[1])),
    ];
    let all = || results.cells().iter().flat_map(|cell| cell.batches());
    let columns: Vec<_> =
        columns.into_iter().filter(|(_, read)| all().any(|batch| read(batch).is_some())).collect();
    let row = |method: &str| {
        let cells = || results.cells().iter().filter(|cell| cell.method == method);
        let shares = columns.iter().map(|(_, read)| {
            mean(cells().filter_map(|cell| mean(cell.batches().iter().filter_map(read))))
        });
        let times = [|o: &Outcome| o.fit_seconds, |o: &Outcome| o.estimate_seconds]
            .map(|read| mean(cells().flat_map(|cell| &cell.outcome).map(read)));
        let texts = shares
            .map(|share| share.map(|share| format!("{share:.4}")))
            .chain(times.map(|time| time.map(|time| format!("{:.3}", 1e3 * time))));
        (method.to_owned(), texts.map(|text| text.unwrap_or_default().into()).collect())
    };
    Table {
        title: "Accuracy and time".to_owned(),
        caption: "Means over all cells that did not fail. Each time includes the classifier's: a fit has its training, with \
                  cross-validation if the method needs that, and an estimate has the scoring of a batch. Where batches \
                  share a pool, and a method can score it once, that time is divided among them.".to_owned(),
        header: ["method"].into_iter().chain(columns.iter().map(|column| column.0)).chain(["fit (ms)", "estimate (ms)"]).map(String::from).collect(),
        rows: results.methods().into_iter().map(row).collect(),
        text_columns: 1,
    }
}
