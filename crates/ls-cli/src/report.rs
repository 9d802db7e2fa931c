//! The report of `estimate` and `adapt`, as JSON or as text.

use ls_core::Classes;
use ls_quantify::{CalibrationQuality, Estimate, Holdout, Warning};
use serde::Serialize;

use crate::analysis::Finding;
use crate::failure::Result;
use crate::scoring::{Scores, Tally};
use crate::terminal;

/// The level at which the verdict calls a test significant.
const SIGNIFICANCE: f64 = 0.05;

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
    interval: Option<IntervalReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shift_test: Option<Test>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assumption_test: Option<Test>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<CalibrationReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scores: Option<Scores>,
    warnings: Vec<Note>,
}

#[derive(Serialize)]
struct IntervalReport {
    level: f64,
    lower: Vec<f64>,
    upper: Vec<f64>,
    covers: &'static str,
}

/// The p-value is null where the outputs are too coarse for the test.
#[derive(Clone, Copy, Serialize)]
struct Test {
    p_value: Option<f64>,
}

#[derive(Clone, Copy, Serialize)]
pub struct CalibrationReport {
    log_loss: f64,
    calibration_error: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    log_loss_after: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calibration_error_after: Option<f64>,
}

impl CalibrationReport {
    pub fn new(holdout: &Holdout, calibrated: Option<&Holdout>) -> Self {
        let before = CalibrationQuality::of(holdout);
        let after = calibrated.map(CalibrationQuality::of);
        Self {
            log_loss: before.log_loss(),
            calibration_error: before.calibration_error(),
            log_loss_after: after.map(|after| after.log_loss()),
            calibration_error_after: after.map(|after| after.calibration_error()),
        }
    }
}

#[derive(Serialize)]
struct Note {
    kind: &'static str,
    message: String,
}

impl Report {
    pub fn new(method: &str, classes: &Classes<String>, finding: &Finding) -> Self {
        let Finding { rows, estimate, interval, diagnosis } = finding;
        let interval = interval.as_ref().map(|interval| IntervalReport {
            level: interval.level(),
            lower: interval.lower().to_vec(),
            upper: interval.upper().to_vec(),
            covers: interval.covers().name(),
        });
        let mut report = Self {
            group: None,
            method: method.to_owned(),
            rows: *rows,
            classes: classes.labels().to_vec(),
            source_prior: estimate.source_prior().to_vec(),
            target_prior: estimate.target_prior().to_vec(),
            weights: estimate.weights().to_vec(),
            interval,
            shift_test: diagnosis
                .map(|diagnosis| Test { p_value: Some(diagnosis.shift_p_value()) }),
            assumption_test: diagnosis
                .map(|diagnosis| Test { p_value: diagnosis.assumption_p_value() }),
            calibration: None,
            scores: None,
            warnings: Vec::new(),
        };
        report.warn(estimate.warnings());
        if report.assumption_test.and_then(|test| test.p_value).is_some_and(|p| p < SIGNIFICANCE) {
            let message = "no mix of the holdout's classes explains the target, so do not trust the estimate or the correction".to_owned();
            report.warnings.push(Note { kind: "assumption_rejected", message });
        }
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
        let heading =
            self.group.as_ref().map(|group| format!("== {} ==", terminal::printable(group)));
        let parts =
            [heading, self.verdict(), Some(self.table()), Some(self.footnotes().join("\n"))];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }

    fn verdict(&self) -> Option<String> {
        let shift = self.shift_test?.p_value?;
        let assumption = self.assumption_test?.p_value;
        let p = |p: f64| if p < 0.001 { "p < 0.001".to_owned() } else { format!("p = {p:.3}") };
        let change = match shift < SIGNIFICANCE {
            true => format!("The class mix has changed (shift test: {}).", p(shift)),
            false => format!(
                "There is no evidence that the class mix has changed (shift test: {}).",
                p(shift)
            ),
        };
        Some(match assumption {
            Some(assumption) if assumption < SIGNIFICANCE => format!(
                "Do not trust this estimate or the correction: label shift does not explain the target\n\
                 (assumption test: {}). It may have a new class, or its classes may look different.",
                p(assumption)
            ),
            Some(assumption) => format!(
                "{change}\nThe target is consistent with label shift (assumption test: {}).",
                p(assumption)
            ),
            None => format!(
                "{change}\nThe classifier's outputs are too coarse to test whether this is label shift."
            ),
        })
    }

    fn table(&self) -> String {
        let numbers =
            |values: &[f64]| values.iter().map(|value| format!("{value:.4}")).collect::<Vec<_>>();
        let mut columns = vec![
            ("class".to_owned(), self.classes.clone()),
            ("source prior".to_owned(), numbers(&self.source_prior)),
            ("target prior".to_owned(), numbers(&self.target_prior)),
        ];
        columns.extend(self.interval.as_ref().map(
            |IntervalReport { level, lower, upper, .. }| {
                let ranges = lower
                    .iter()
                    .zip(upper)
                    .map(|(lower, upper)| format!("{lower:.4} to {upper:.4}"));
                (format!("{}% interval", (level * 1e6).round() / 1e4), ranges.collect())
            },
        ));
        columns.push(("weight".to_owned(), numbers(&self.weights)));
        columns.extend(
            self.scores
                .as_ref()
                .map(|scores| ("true prior".to_owned(), numbers(&scores.true_prior))),
        );
        let header: Vec<&str> = columns.iter().map(|(name, _)| name.as_str()).collect();
        terminal::table(
            &header,
            (0..self.classes.len())
                .map(|k| columns.iter().map(|(_, cells)| cells[k].clone()).collect()),
        )
    }

    fn footnotes(&self) -> Vec<String> {
        let mut lines =
            vec![format!("Estimated by {} from {} target rows.", self.method, self.rows)];
        lines.extend(self.interval.as_ref().map(|interval| {
            let meaning = if interval.covers == "population_prior" {
                "The intervals cover the target population's prior, and allow for the \
                 holdout's noise."
            } else {
                "This method is biased: the intervals cover sampling noise only, and may miss the \
                 true prior."
            };
            meaning.to_owned()
        }));
        lines.extend(self.calibration.map(|quality| {
            let after = quality.log_loss_after.zip(quality.calibration_error_after);
            let after = after.map_or_else(String::new, |(loss, error)| {
                format!("; after calibration, {loss:.4} and {error:.4}")
            });
            format!(
                "On the holdout: log loss {:.4}, calibration error {:.4}{after}.",
                quality.log_loss, quality.calibration_error
            )
        }));
        lines.extend(self.scores.as_ref().map(|scores| {
            format!(
                "Against the target's labels: prior error {:.4}; accuracy {:.4} before, {:.4} after.",
                scores.absolute_error, scores.accuracy_before, scores.accuracy_after
            )
        }));
        lines
    }
}
