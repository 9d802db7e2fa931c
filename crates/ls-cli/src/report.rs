//! The report of `estimate` and `adapt`, as JSON or as text.

use std::fmt::Write;

use ls_core::Classes;
use ls_quantify::{Estimate, Warning};
use serde::Serialize;

use crate::failure::Result;
use crate::scoring::{Scores, Tally};
use crate::terminal;

/// The field names are the JSON keys that scripts rely on.
#[derive(Serialize)]
pub struct Report {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    method: String,
    rows: usize,
    classes: Vec<String>,
    source_prior: Vec<f64>,
    target_prior: Vec<f64>,
    pub weights: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scores: Option<Scores>,
    warnings: Vec<Note>,
}

#[derive(Serialize)]
struct Note {
    kind: &'static str,
    message: String,
}

impl Report {
    pub fn new(method: &str, rows: usize, classes: &Classes<String>, estimate: &Estimate) -> Self {
        let mut report = Self {
            group: None,
            method: method.to_owned(),
            rows,
            classes: classes.labels().to_vec(),
            source_prior: estimate.source_prior().to_vec(),
            target_prior: estimate.target_prior().to_vec(),
            weights: estimate.weights().to_vec(),
            scores: None,
            warnings: Vec::new(),
        };
        report.warn(estimate.warnings());
        report
    }

    pub fn warn(&mut self, warnings: &[Warning]) {
        let note =
            |warning: &Warning| Note { kind: warning.kind().name(), message: warning.to_string() };
        self.warnings.extend(warnings.iter().map(note));
    }

    /// Adds warnings about how the files were read or written.
    pub fn warn_of_files(&mut self, messages: impl IntoIterator<Item = String>) {
        self.warnings.extend(messages.into_iter().map(|message| Note { kind: "file", message }));
    }

    pub fn score(&mut self, tally: &Tally, estimate: &Estimate) -> Result<()> {
        self.scores = tally.scores(estimate.target_prior())?;
        let unscored = format!(
            "{} target rows were not scored: their label is missing, or is no known class",
            tally.unscored
        );
        self.warn_of_files((tally.unscored > 0).then_some(unscored));
        Ok(())
    }

    /// Prints reports one after another, and each different warning once.
    pub fn print_all(reports: &[Self], as_json: bool, is_stdout_taken: bool) -> Result<()> {
        let mut told = std::collections::HashSet::new();
        for report in reports {
            for note in report.warnings.iter().filter(|note| told.insert(&note.message)) {
                let is_shared = |other: &Self| {
                    other.warnings.iter().any(|theirs| theirs.message == note.message)
                };
                match report.group.as_ref().filter(|_| !reports.iter().all(is_shared)) {
                    Some(group) => terminal::note(
                        "warning",
                        format_args!("first in group '{group}': {}", note.message),
                    ),
                    None => terminal::note("warning", &note.message),
                }
            }
        }
        for (index, report) in reports.iter().enumerate().filter(|_| !is_stdout_taken) {
            match as_json {
                true => terminal::print_json(report)?,
                false => terminal::print(format_args!(
                    "{}{}",
                    if index > 0 { "\n" } else { "" },
                    report.text()
                ))?,
            }
        }
        Ok(())
    }

    fn text(&self) -> String {
        let mut text = self
            .group
            .as_ref()
            .map_or_else(String::new, |group| format!("== {} ==\n", terminal::printable(group)));
        let mut header = vec!["class", "source prior", "target prior", "weight"];
        header.extend(self.scores.as_ref().map(|_| "true prior"));
        let row = |k: usize| {
            let numbers = [self.source_prior[k], self.target_prior[k], self.weights[k]];
            let numbers =
                numbers.into_iter().chain(self.scores.as_ref().map(|scores| scores.true_prior[k]));
            [self.classes[k].clone()]
                .into_iter()
                .chain(numbers.map(|number| format!("{number:.4}")))
                .collect()
        };
        text += &terminal::table(&header, (0..self.classes.len()).map(row));
        let _ = write!(text, "\n\nEstimated by {} from {} target rows.", self.method, self.rows);
        if let Some(Scores { absolute_error, accuracy_before, accuracy_after, .. }) = self.scores {
            let _ = write!(
                text,
                "\nAgainst the target's labels: prior error {absolute_error:.4}; \
                 accuracy {accuracy_before:.4} before, {accuracy_after:.4} after."
            );
        }
        text
    }
}
