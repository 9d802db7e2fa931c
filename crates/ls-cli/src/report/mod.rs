//! Reports as text. Each gives the answer, its figures, how sure it is, and one next step.

mod advice;
mod answer;
mod certainty;
mod classes;
mod comparison;
mod decisions;
mod details;
mod overview;
pub mod periods;
pub mod regression;
mod style;

use ls_analyze::{Report, distinct_warnings};
use ls_quantify::{Warning, WarningKind};

pub use style::{Question, Style};

use crate::failure::Result;
use crate::terminal;

/// So many groups get their whole reports if they have decisions or sets.
const FEW_GROUPS: usize = 3;

/// More groups than this are not listed if a file has them.
const MOST_PRINTED: usize = 50;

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

/// Each different warning of some reports, once.
pub fn warnings(reports: &[Report]) -> Vec<String> {
    let groups =
        reports.iter().map(|report| (report.group().unwrap_or_default(), report.warnings()));
    distinct_warnings("group", groups).iter().map(ToString::to_string).collect()
}

/// Prints the warnings, and the reports. `readings` says how the files were read.
pub fn print(reports: &[Report], format: Format, style: Style<'_>, readings: &str) -> Result<()> {
    for warning in warnings(reports) {
        terminal::note("warning", warning);
    }
    let parts = match (format, reports) {
        (Format::Silent, _) => return Ok(()),
        (Format::Json, _) => {
            return reports.iter().try_for_each(|report| terminal::print(report.to_json()));
        }
        (Format::Text, [only]) => of_one(only, style),
        (Format::Text, _) => of_groups(reports, style),
    };
    terminal::print(format!("{}\n{readings}", paragraphs(parts)).trim_end())
}

fn paragraphs(parts: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(parts.into_iter().flatten().filter(|part| !part.is_empty())).join("\n\n")
}

fn of_one(report: &Report, style: Style<'_>) -> Vec<Option<String>> {
    let reports = std::slice::from_ref(report);
    vec![
        report.group().map(|group| format!("== {} ==", terminal::printable(group))),
        Some(answer::of_one(report, style)),
        Some(classes::table(report, style)),
        decisions::performance(report, style).filter(|_| style.question != Question::Rate),
        decisions::decisions(report, style),
        certainty::certainty(reports, style),
        advice::advice(reports, style),
        Some(details::details(reports, style)),
    ]
}

fn of_groups(reports: &[Report], style: Style<'_>) -> Vec<Option<String>> {
    let has_decisions = reports.len() <= FEW_GROUPS && reports[0].decisions().is_some();
    if style.in_full || style.by_class || has_decisions {
        let comparison = [comparison::answer(reports, style), comparison::table(reports, style)];
        return reports.iter().flat_map(|report| of_one(report, style)).chain(comparison).collect();
    }
    let notes = reports.iter().map(|report| match report.labels() {
        None if reports.iter().any(|other| other.labels().is_some()) => "no labels used".to_owned(),
        None if certainty::fits_poorly(report) => "poor fit".to_owned(),
        _ => String::new(),
    });
    vec![
        Some(
            comparison::answer(reports, style).unwrap_or_else(|| answer::of_groups(reports, style)),
        ),
        Some(match style.is_exported && reports.len() > MOST_PRINTED {
            true => {
                format!("The shares of all {} are in the file that was written.", reports.len())
            }
            false => {
                overview::overview(&Vec::from_iter(reports), style, &[], ("note", notes.collect()))
            }
        }),
        comparison::table(reports, style),
        certainty::certainty(reports, style),
        advice::advice(reports, style),
        Some(details::details(reports, style)),
    ]
}
