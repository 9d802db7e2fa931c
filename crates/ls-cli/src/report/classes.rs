//! The table of one report, with a row for each class.

use ls_analyze::Report;

use super::answer::{compares_with_holdout, has_moved};
use super::style::{Question, Style};
use crate::terminal;

/// Of more classes than this, only a few are shown.
const MOST_CLASSES: usize = 40;
const FEW_CLASSES: usize = 20;

pub fn table(report: &Report, style: Style<'_>) -> String {
    let numbers = |values: &[f64]| Vec::from_iter(values.iter().map(|value| format!("{value:.4}")));
    let classes = report.classes().labels();
    let mut columns = vec![("class".to_owned(), classes.to_vec())];
    if compares_with_holdout(style) {
        columns.push(("in the holdout".to_owned(), numbers(report.estimate().source_prior())));
    }
    columns.push(("estimated share".to_owned(), numbers(report.estimate().target_prior())));
    if let Some(interval) = report.interval() {
        let ranges = interval.lower().iter().zip(interval.upper());
        let ranges = ranges.map(|(lower, upper)| format!("{lower:.4} to {upper:.4}"));
        columns.push((format!("{} interval", terminal::level(interval.level())), ranges.collect()));
    }
    if style.question != Question::Rate {
        columns.push(("class weight".to_owned(), numbers(report.weights())));
    }
    // Labels that were used are in the estimate, and their plain mix is no rival to it.
    if let Some(scores) = report.scores().filter(|_| report.labels().is_none()) {
        let name = match scores.rows() {
            rows if rows < report.rows() => format!("in {rows} labelled rows"),
            _ => "true share".to_owned(),
        };
        columns.push((name, numbers(scores.true_prior())));
    }
    let header: Vec<&str> = columns.iter().map(|(name, _)| name.as_str()).collect();
    let row = |class: usize| columns.iter().map(|(_, cells)| cells[class].clone()).collect();
    if classes.len() <= MOST_CLASSES || style.in_full {
        return terminal::table(&header, (0..classes.len()).map(row));
    }
    let (shown, which) = if compares_with_holdout(style) { moved(report) } else { largest(report) };
    let note = terminal::wrapped(&format!(
        "Of {} classes, {which}. --table FILE writes them all.",
        classes.len()
    ));
    format!("{}\n\n{note}", terminal::table(&header, shown.into_iter().take(FEW_CLASSES).map(row)))
}

/// The classes, from the one with the largest value.
fn ranked(report: &Report, value: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut all = Vec::from_iter(0..report.classes().n_classes());
    all.sort_by(|&a, &b| value(b).total_cmp(&value(a)));
    all
}

fn largest(report: &Report) -> (Vec<usize>, String) {
    (
        ranked(report, |class| report.estimate().target_prior()[class]),
        "these are the largest".to_owned(),
    )
}

/// The classes to show, largest move first, and what they are.
fn moved(report: &Report) -> (Vec<usize>, String) {
    let (source, target) = (report.estimate().source_prior(), report.estimate().target_prior());
    let all = ranked(report, |class| (target[class] - source[class]).abs());
    let clear = Vec::from_iter(all.iter().copied().filter(|&class| has_moved(report, class)));
    match clear.len() {
        0 if report.interval().is_none() => (all, "these moved most".to_owned()),
        0 => (
            all[..FEW_CLASSES / 4].to_vec(),
            "these moved most, and none beyond its interval".to_owned(),
        ),
        1..=FEW_CLASSES => (clear, "only these moved beyond their intervals".to_owned()),
        count => (clear, format!("{count} moved beyond their intervals, and these most")),
    }
}
