//! A report as JSON. The field names are the keys that scripts rely on.

use serde::Serialize;

use crate::report::{Report, Verdict};

impl Report {
    /// The line that `labelshift estimate --json` prints.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&View::of(self)).expect("plain data serialises")
    }
}

#[derive(Serialize)]
struct View<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<&'a str>,
    method: &'a str,
    rows: usize,
    effective_rows: f64,
    classes: &'a [String],
    source_prior: &'a [f64],
    target_prior: &'a [f64],
    weights: &'a [f64],
    #[serde(skip_serializing_if = "Option::is_none")]
    interval: Option<Interval<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shift_test: Option<Test>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assumption_test: Option<Test>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calibration: Option<Calibration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scores: Option<Scores<'a>>,
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct Interval<'a> {
    level: f64,
    lower: &'a [f64],
    upper: &'a [f64],
    covers: &'static str,
}

/// The p-value is null where the outputs are too coarse for the test.
#[derive(Serialize)]
struct Test {
    p_value: Option<f64>,
}

#[derive(Serialize)]
struct Calibration {
    log_loss: f64,
    calibration_error: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    log_loss_after: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calibration_error_after: Option<f64>,
}

#[derive(Serialize)]
struct Scores<'a> {
    rows: usize,
    true_prior: &'a [f64],
    absolute_error: f64,
    accuracy_before: f64,
    accuracy_after: f64,
}

#[derive(Serialize)]
struct Warning {
    kind: &'static str,
    message: String,
}

impl<'a> View<'a> {
    fn of(report: &'a Report) -> Self {
        let interval = report.interval().map(|interval| Interval {
            level: interval.level(),
            lower: interval.lower(),
            upper: interval.upper(),
            covers: interval.covers().name(),
        });
        let calibration = report.calibration().map(|before| Calibration {
            log_loss: before.log_loss(),
            calibration_error: before.calibration_error(),
            log_loss_after: report.calibration_after().map(|after| after.log_loss()),
            calibration_error_after: report
                .calibration_after()
                .map(|after| after.calibration_error()),
        });
        let scores = report.scores().map(|scores| Scores {
            rows: scores.rows(),
            true_prior: scores.true_prior(),
            absolute_error: scores.absolute_error(),
            accuracy_before: scores.accuracy_before(),
            accuracy_after: scores.accuracy_after(),
        });
        let warnings = report.warnings().into_iter();
        Self {
            group: report.group(),
            method: report.method(),
            rows: report.rows(),
            effective_rows: report.effective_rows(),
            classes: report.classes().labels(),
            source_prior: report.estimate().source_prior(),
            target_prior: report.estimate().target_prior(),
            weights: report.weights(),
            interval,
            verdict: report.verdict().map(Verdict::name),
            shift_test: report
                .diagnosis()
                .map(|tests| Test { p_value: Some(tests.shift_p_value()) }),
            assumption_test: report
                .diagnosis()
                .map(|tests| Test { p_value: tests.assumption_p_value() }),
            calibration,
            scores,
            warnings: warnings
                .map(|warning| Warning {
                    kind: warning.kind().name(),
                    message: warning.to_string(),
                })
                .collect(),
        }
    }
}
