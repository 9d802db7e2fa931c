//! Whether each method beats doing nothing, data set by data set.

use ls_render::{Entry, Table};

use crate::results::averages::mean;
use crate::results::cell::BatchResult;
use crate::results::{Results, Series};

type Row = (String, Vec<Entry>);

/// The mean over a method's batches, unless it failed on a split.
fn mean_of(series: &Series<'_>, read: impl Fn(&BatchResult) -> Option<f64>) -> Option<f64> {
    let is_whole = series.0.iter().all(|cell| cell.failure().is_none());
    mean(series.batches().filter_map(read)).filter(|_| is_whole)
}

/// A figure that needs no method, from the first one that did not fail.
fn shared(series: &[Series<'_>], read: impl Fn(&BatchResult) -> Option<f64>) -> Option<f64> {
    series.iter().find_map(|series| mean_of(series, &read))
}

fn entry(value: Option<f64>, decimals: usize) -> Entry {
    value.map(|value| format!("{value:.decimals$}")).unwrap_or_default().into()
}

fn table(results: &Results, title: &str, caption: String, first: &[&str], rows: Vec<Row>) -> Table {
    let names = ["data set"].iter().chain(first).copied().chain(results.methods());
    Table {
        title: title.to_owned(),
        caption,
        header: names.map(String::from).collect(),
        rows,
        text_columns: 1,
    }
}

pub(super) fn errors(results: &Results) -> Table {
    let ratio = |series: &Series<'_>, read: &dyn Fn(&BatchResult) -> f64| {
        let pcc = mean_of(series, |batch| Some(batch.baselines[1])).filter(|&pcc| pcc > 0.0)?;
        Some(mean_of(series, |batch| Some(read(batch)))? / pcc)
    };
    let mut rows = Vec::new();
    let mut all_ratios = Vec::new();
    for (name, series) in results.datasets() {
        let mut ratios =
            vec![series.iter().find_map(|series| ratio(series, &|batch| batch.baselines[0]))];
        ratios.extend(
            series
                .iter()
                .map(|series| ratio(series, &|batch| batch.errors[results.metric as usize])),
        );
        let mut entries = vec![entry(shared(&series, |batch| Some(batch.baselines[1])), 4)];
        entries.extend(ratios.iter().map(|&ratio| entry(ratio, 2)));
        rows.push((name.to_owned(), entries));
        all_ratios.push(ratios);
    }
    let mut means = vec![Entry::default()];
    for column in 0..=results.methods().len() {
        let logs: Option<Vec<f64>> =
            all_ratios.iter().map(|ratios| ratios[column].map(f64::ln)).collect();
        means.push(entry(logs.and_then(mean).map(f64::exp), 2));
    }
    rows.push(("geometric mean".to_owned(), means));
    let caption = format!(
        "The mean {} of PCC, the plain mean of the probabilities. Then, as multiples of it, those of \
         keeping the source prior and of each method. Each method is set against its own classifier.",
        results.metric.title()
    );
    table(results, "Against the baselines", caption, &["PCC's error", "source prior"], rows)
}

pub(super) fn intervals(results: &Results) -> Option<Table> {
    results.cells().iter().flat_map(|cell| cell.batches()).find_map(|batch| batch.interval)?;
    let cell = |series: &Series<'_>| {
        let [coverage, width] =
            [0, 1].map(|part| mean_of(series, |batch| Some(batch.interval?[part])));
        let text = coverage
            .zip(width)
            .map(|(coverage, width)| format!("{:.1}% ({width:.3})", 100.0 * coverage));
        Entry::from(text.unwrap_or_default())
    };
    let row = |(name, series): (&str, Vec<Series<'_>>)| {
        (name.to_owned(), series.iter().map(cell).collect())
    };
    let caption = "How often a class's 95% interval covers its true share, and the mean width.";
    let rows = results.datasets().into_iter().map(row).collect();
    Some(table(results, "Intervals", caption.to_owned(), &[], rows))
}

pub(super) fn accuracies(results: &Results) -> Option<Table> {
    results.cells().iter().flat_map(|cell| cell.batches()).find_map(|batch| batch.accuracy(0))?;
    let row = |(name, series): (&str, Vec<Series<'_>>)| {
        let before = shared(&series, |batch| batch.accuracy(0));
        let with_truth = shared(&series, |batch| batch.accuracy(3));
        let after = series.iter().map(|series| mean_of(series, |batch| batch.accuracy(1)));
        let values = [before, with_truth].into_iter().chain(after);
        (name.to_owned(), values.map(|value| entry(value, 4)).collect())
    };
    let caption = "The mean over batches: before, and after rescaling with the true shares or with each \
                   method's. The first two are those of the first method's classifier. A method that also \
                   calibrates the classifier, as auto does, can beat the true shares, which rescale its \
                   probabilities as they are.";
    let rows = results.datasets().into_iter().map(row).collect();
    Some(table(
        results,
        "Accuracy before and after",
        caption.to_owned(),
        &["before", "true shares"],
        rows,
    ))
}
