//! The report of `estimate` and `adapt`, as text.

use std::collections::HashMap;

use ls_analyze::Report;
use ls_analyze::survey::LabelUse;
use ls_quantify::{Warning, WarningKind};

use crate::comparison::comparison;
use crate::decisions::{Style, decisions, performance};
use crate::failure::Result;
use crate::overview::overview;
use crate::terminal;
use crate::verdict::{history, verdict};

/// More groups than this get a line each.
const MOST_IN_FULL: usize = 3;

/// Of more classes than this, only those that moved are shown, and at most so many of them.
const MOST_CLASSES: usize = 40;
const MOST_MOVED: usize = 20;

/// Where the reports go, and in what form.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    /// Standard output has the rows, so there are only the warnings.
    Silent,
}

impl Format {
    pub fn new(as_json: bool, is_stdout_taken: bool) -> Self {
        match (is_stdout_taken, as_json) {
            (true, _) => Self::Silent,
            (false, true) => Self::Json,
            (false, false) => Self::Text,
        }
    }
}

/// What readers and writers assumed or skipped, as warnings of a report.
pub fn file_warnings(messages: impl IntoIterator<Item = String>) -> impl Iterator<Item = Warning> {
    messages.into_iter().map(|message| Warning::new(WarningKind::File, message))
}

/// Prints reports one after another, and each different warning once. `readings` says how the
/// files were read.
pub fn print(reports: &[Report], format: Format, style: Style, readings: &str) -> Result<()> {
    print_warnings(reports);
    let is_brief =
        format == Format::Text && reports.len() > MOST_IN_FULL && !style.by_class && !style.in_full;
    if is_brief {
        let verdict =
            |report: &Report| report.verdict().map_or("", |found| found.name()).replace('_', " ");
        let notes = ("against the holdout", reports.iter().map(verdict).collect());
        terminal::print(overview("group", &Vec::from_iter(reports), &[], notes))?;
        let history = history(&reports[0]).map(|sentence| sentence + " ").unwrap_or_default();
        terminal::print(terminal::wrapped(&format!(
            "{history}--full prints the whole report of each group."
        )))?;
    }
    for (index, report) in reports.iter().enumerate().filter(|_| !is_brief) {
        match format {
            Format::Json => terminal::print(report.to_json())?,
            Format::Text if index == 0 => terminal::print(text(report, style))?,
            Format::Text => terminal::print(format_args!("\n{}", text(report, style)))?,
            Format::Silent => {}
        }
    }
    if format == Format::Text && !readings.is_empty() {
        terminal::print(readings)?;
    }
    match comparison(reports).filter(|_| format == Format::Text) {
        Some(text) => terminal::print(format_args!("\n{text}")),
        None => Ok(()),
    }
}

fn print_warnings(reports: &[Report]) {
    let mut counts = HashMap::new();
    let mut firsts = Vec::new();
    for report in reports {
        for warning in report.warnings() {
            let count = counts.entry(warning.to_string()).or_insert(0);
            *count += 1;
            if *count == 1 {
                firsts.push((report.group(), warning.to_string()));
            }
        }
    }
    for (group, message) in firsts {
        match group.filter(|_| counts[&message] < reports.len()) {
            Some(group) => {
                terminal::note("warning", format_args!("first in group '{group}': {message}"))
            }
            None => terminal::note("warning", message),
        }
    }
}

fn text(report: &Report, style: Style) -> String {
    let heading = report.group().map(|group| format!("== {} ==", terminal::printable(group)));
    let parts = [
        heading,
        verdict(report),
        Some(table(report, style)),
        performance(report, style),
        decisions(report, style),
        Some(footnotes(report).join("\n")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

fn table(report: &Report, style: Style) -> String {
    let numbers =
        |values: &[f64]| values.iter().map(|value| format!("{value:.4}")).collect::<Vec<_>>();
    let classes = report.classes().labels();
    let mut columns = vec![
        ("class".to_owned(), classes.to_vec()),
        ("source prior".to_owned(), numbers(report.estimate().source_prior())),
        ("target prior".to_owned(), numbers(report.estimate().target_prior())),
    ];
    if let Some(interval) = report.interval() {
        let ranges = interval.lower().iter().zip(interval.upper());
        let ranges = ranges.map(|(lower, upper)| format!("{lower:.4} to {upper:.4}"));
        columns.push((format!("{} interval", terminal::level(interval.level())), ranges.collect()));
    }
    if let Some(other) = report
        .if_inputs_shifted()
        .filter(|_| report.diagnosis().is_some() && report.labels().is_none())
    {
        columns.push(("if inputs shifted".to_owned(), numbers(other)));
    }
    columns.push(("weight".to_owned(), numbers(report.weights())));
    if let Some(scores) = report.scores() {
        let name = match scores.rows() {
            rows if rows < report.rows() || report.labels().is_some() => {
                format!("in {rows} labelled rows")
            }
            _ => "true prior".to_owned(),
        };
        columns.push((name, numbers(scores.true_prior())));
    }
    let header: Vec<&str> = columns.iter().map(|(name, _)| name.as_str()).collect();
    let row = |class: usize| columns.iter().map(|(_, cells)| cells[class].clone()).collect();
    if classes.len() <= MOST_CLASSES || style.in_full {
        return terminal::table(&header, (0..classes.len()).map(row));
    }
    let (shown, which) = moved(report);
    let note =
        terminal::wrapped(&format!("Of {} classes, {which}. --json has them all.", classes.len()));
    format!("{}\n\n{note}", terminal::table(&header, shown.into_iter().map(row)))
}

/// The classes to show, largest move first, and what they are.
fn moved(report: &Report) -> (Vec<usize>, String) {
    let (source, target) = (report.estimate().source_prior(), report.estimate().target_prior());
    let distance = |class: usize| (target[class] - source[class]).abs();
    let mut all = Vec::from_iter(0..source.len());
    all.sort_by(|&a, &b| distance(b).total_cmp(&distance(a)));
    let is_clear = |&k: &usize| {
        report
            .interval()
            .is_some_and(|range| !(range.lower()[k]..=range.upper()[k]).contains(&source[k]))
    };
    let clear: Vec<usize> = all.iter().copied().filter(is_clear).collect();
    let (mut shown, which) = match clear.len() {
        0 if report.interval().is_none() => (all, "these moved most".to_owned()),
        0 => (
            all[..MOST_MOVED / 4].to_vec(),
            "these moved most, and none beyond its interval".to_owned(),
        ),
        1..=MOST_MOVED => (clear, "only these moved beyond their intervals".to_owned()),
        count => (clear, format!("{count} moved beyond their intervals, and these most")),
    };
    shown.truncate(MOST_MOVED);
    (shown, which)
}

fn footnotes(report: &Report) -> Vec<String> {
    let labels = report.labels().map(|labels| format!(", of which {} have labels", labels.rows()));
    let labels = labels.unwrap_or_default();
    let mut lines = vec![format!(
        "Estimated by {} from {} target rows{labels}.",
        terminal::printable(report.method()),
        report.rows()
    )];
    let effective_rows = report.effective_rows().round();
    match report.clusters().filter(|(_, effect)| *effect > 1.0) {
        _ if effective_rows >= report.rows() as f64 => {}
        Some((column, _)) => lines.push(format!(
            "In their clusters by '{}', they are as certain as {effective_rows} independent rows.",
            terminal::printable(column)
        )),
        None => lines.push(format!(
            "With their weights, they are as certain as {effective_rows} unweighted rows."
        )),
    }
    if let Some(diagnosis) = report.diagnosis() {
        let assumption = diagnosis
            .assumption_p_value()
            .map_or_else(|| "the scores are too coarse".to_owned(), p);
        lines.push(format!(
            "Shift test: {}. Assumption test: {assumption}.",
            p(diagnosis.shift_p_value())
        ));
    }
    if let Some(p_value) = report.labels().and_then(LabelUse::p_value) {
        lines.push(format!("The labels against the estimate without them: {}.", p(p_value)));
    }
    if let Some(before) = report.calibration() {
        let after = report.calibration_after().map_or_else(String::new, |after| {
            format!(
                "; after calibration, {:.4} and {:.4}",
                after.log_loss(),
                after.calibration_error()
            )
        });
        lines.push(format!(
            "On the holdout: log loss {:.4}, calibration error {:.4}{after}.",
            before.log_loss(),
            before.calibration_error()
        ));
    }
    if let Some(scores) = report.scores().filter(|_| report.labels().is_none()) {
        lines.push(format!(
            "Against the target's {} labels: prior error {:.4}; accuracy {:.4} before, {:.4} after.",
            scores.rows(),
            scores.absolute_error(),
            scores.accuracy_before(),
            scores.accuracy_after()
        ));
        if scores.unknown() > 0.0 {
            lines.push(format!(
                "{} of those labels are of no known class, and count as errors.",
                terminal::percent(scores.unknown())
            ));
        }
    }
    lines
}

fn p(p_value: f64) -> String {
    if p_value < 0.001 { "p < 0.001".to_owned() } else { format!("p = {p_value:.3}") }
}
