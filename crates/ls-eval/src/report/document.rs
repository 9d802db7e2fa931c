//! The tables of a report, which each format then writes in its own way.

use ls_kernels::median;
use ls_render::{Entry, Table};

use super::baselines;
use crate::results::averages::{mean, standard_error};
use crate::results::cell::{BatchResult, Outcome};
use crate::results::{Results, Series};
use crate::statistics::{holm, ranks, wilcoxon};

const SIGNIFICANCE: f64 = 0.05;

/// With fewer pairs, no outcome of Wilcoxon's test is significant.
const FEWEST_UNITS: usize = 6;

/// Errors that differ by less than this share differ only by rounding and the solvers' tolerance.
const TIE: f64 = 1e-6;

pub(super) struct Document {
    pub(super) tables: Vec<Table>,
    warnings: Vec<String>,
    settings: Vec<String>,
}

impl Document {
    pub(super) fn new(results: &Results) -> Self {
        let tables = [
            Some(means(results)),
            comparison(results),
            Some(medians(results)),
            Some(baselines::errors(results)),
            baselines::intervals(results),
            Some(baselines::accuracies(results)),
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

fn is_tied(a: f64, b: f64) -> bool {
    (a - b).abs() <= TIE * a.abs().max(b.abs())
}

/// Makes errors that are tied equal.
fn with_ties(mut errors: Vec<Option<f64>>) -> Vec<Option<f64>> {
    for index in 0..errors.len() {
        if let Some(error) = errors[index] {
            errors[index] = errors
                .iter()
                .flatten()
                .copied()
                .find(|&other| is_tied(error, other))
                .or(Some(error));
        }
    }
    errors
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
        (name.to_owned(), error_row(&series.iter().map(summary).collect::<Vec<_>>()))
    };
    let mut rows: Vec<_> = results.datasets().into_iter().map(row).collect();

    let (unit, errors) = units(results);
    let ranked: Vec<Vec<f64>> = errors
        .iter()
        .map(|errors| ranks(&errors.iter().map(|e| e.unwrap_or(f64::INFINITY)).collect::<Vec<_>>()))
        .collect();
    let rank =
        |method: usize| mean(ranked.iter().map(|ranks| ranks[method])).map(|rank| (rank, None));
    rows.push((
        "mean rank".to_owned(),
        error_row(&(0..results.methods().len()).map(rank).collect::<Vec<_>>()),
    ));
    let spread = match results.n_splits {
        1 => "on one split".to_owned(),
        splits => format!("± its standard error over {splits} splits"),
    };
    Table {
        title: format!("Mean {}", results.metric.title()),
        caption: format!(
            "The mean over batches, {spread}. The least is bold. Ranks are over {unit}, and a failure ranks last."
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

/// The units that methods are compared across, and each method's error on each. One split's
/// batches share a classifier and a pool, so they are never units.
fn units(results: &Results) -> (&'static str, Vec<Vec<Option<f64>>>) {
    match results.datasets().as_slice() {
        [(_, series)] => {
            let split = |split: usize| {
                series.iter().map(|series| mean(series.0[split].errors(results.metric))).collect()
            };
            ("splits", (0..results.n_splits).map(split).map(with_ties).collect())
        }
        datasets => {
            let error = |series: &Series<'_>| mean(series.split_means(results.metric)?);
            (
                "data sets",
                datasets
                    .iter()
                    .map(|(_, series)| with_ties(series.iter().map(error).collect()))
                    .collect(),
            )
        }
    }
}

fn comparison(results: &Results) -> Option<Table> {
    let methods = results.methods();
    let (unit, errors) = units(results);
    if methods.len() < 2 || errors.len() < 2 {
        return None;
    }
    let pairs: Vec<(usize, usize)> =
        (0..methods.len()).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    let test = |&(a, b): &(usize, usize)| {
        let (first, second): (Vec<f64>, Vec<f64>) =
            errors.iter().filter_map(|errors| errors[a].zip(errors[b])).unzip();
        wilcoxon(&first, &second).unwrap_or(1.0)
    };
    let mut rows: Vec<_> = methods
        .iter()
        .map(|name| ((*name).to_owned(), vec![Entry::default(); methods.len() - 1]))
        .collect();
    for (&(a, b), p) in pairs.iter().zip(holm(&pairs.iter().map(test).collect::<Vec<_>>())) {
        rows[a].1[b] = Entry {
            text: if p < 0.001 { format!("{p:.0e}") } else { format!("{p:.3}") },
            is_bold: p < SIGNIFICANCE,
        };
    }
    let mut caption = format!(
        "Two-sided p-values of Wilcoxon's signed-rank test across {} {unit}, after Holm's correction over the pairs shown. Those under {SIGNIFICANCE} are bold.",
        errors.len()
    );
    if errors.len() < FEWEST_UNITS
        || pairs.len() as f64 * 0.5f64.powi(errors.len() as i32 - 1) >= SIGNIFICANCE
    {
        caption += &format!(" With so few {unit}, no difference can be significant.");
    } else if unit == "splits" {
        caption += " Splits share rows, so the p-values speak of this data set only, and err on the small side.";
    }
    let header = by_method(results, "method")[..methods.len()].to_vec();
    Some(Table {
        title: "Significance".to_owned(),
        caption,
        header,
        rows: rows.split_off(1),
        text_columns: 1,
    })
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
        caption: "Means over all cells that did not fail. The times of built-in methods leave out the classifier, and share the pool's encoding among its batches. Those of a method that brings its own classifier include it.".to_owned(),
        header: ["method"].into_iter().chain(columns.iter().map(|column| column.0)).chain(["fit (ms)", "estimate (ms)"]).map(String::from).collect(),
        rows: results.methods().into_iter().map(row).collect(),
text_columns: 1,
    }
}
