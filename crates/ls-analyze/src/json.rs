//! A report as JSON. The field names are the keys that scripts rely on.

use ls_kernels::RowOrder;
use ls_quantify::{CalibratedBy, Draws, Limit};
use ls_survey::regression::Term;
use serde::Serialize;
use serde_json::json;

use crate::json_decisions::{Bounded, Decisions, Performance, Sets};
use crate::regress::RegressionReport;
use crate::report::{Report, Verdict};

impl Report {
    /// The line that `labelshift estimate --json` prints.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&View::of(self)).expect("plain data serialises")
    }
}

impl RegressionReport {
    /// The line that `labelshift regress --json` prints.
    pub fn to_json(&self) -> String {
        let terms = self.regression().terms();
        let each = |read: fn(&Term) -> f64| Vec::from_iter(terms.iter().map(read));
        let times = self.times.iter().map(|times| json!({ "term": times.covariate, "unit": times.unit.name(), "start": times.start }));
        let view = json!({
            "model": self.model().name(),
            "positive": self.positive(),
            "rows": self.regression().rows(),
            "labelled_rows": self.regression().labelled_rows(),
            "level": self.level(),
            "terms": Vec::from_iter(terms.iter().map(|term| term.kind.to_string())),
            "coefficients": each(|term| term.coefficient),
            "standard_errors": each(|term| term.standard_error),
            "lower": each(|term| term.lower),
            "upper": each(|term| term.upper),
            "p_values": each(|term| term.p_value),
            "times": Vec::from_iter(times),
            "clusters": self.clusters().map(|(column, count)| json!({ "column": column, "count": count })),
            "warnings": Vec::from_iter(self.warnings().iter().map(Warning::of)),
        });
        view.to_string()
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
    unknown: Option<Bounded<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clusters: Option<Clusters<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calibrated_by: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    probabilities: Option<Probabilities>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interval: Option<Interval<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shift_test: Option<ShiftTest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assumption_test: Option<AssumptionTest<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    if_inputs_shifted: Option<OtherReading<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<History>,
    #[serde(skip_serializing_if = "Option::is_none")]
    labels: Option<Labels<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    difference: Option<Difference<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    could_be_highest: Option<&'a [bool]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    performance: Option<Performance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decisions: Option<Decisions<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sets: Option<Sets>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calibration: Option<Calibration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scores: Option<Scores<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    draws: Option<Vec<&'a [f64]>>,
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct Interval<'a> {
    level: f64,
    lower: &'a [f64],
    upper: &'a [f64],
    covers: &'static str,
    limited_by: Option<&'static str>,
}

#[derive(Serialize)]
struct Clusters<'a> {
    column: &'a str,
    design_effect: f64,
}

#[derive(Serialize)]
struct Probabilities {
    no_change: f64,
    label_shift: f64,
    drift: f64,
}

#[derive(Serialize)]
struct ShiftTest {
    p_value: f64,
}

/// The numbers are null where the outputs are too coarse for the test.
#[derive(Serialize)]
struct AssumptionTest<'a> {
    p_value: Option<f64>,
    dispersion: Option<f64>,
    could_move: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    feature: Option<&'a str>,
}

#[derive(Serialize)]
struct OtherReading<'a> {
    target_prior: &'a [f64],
    readings_differ: bool,
}

#[derive(Serialize)]
struct History {
    periods: usize,
    inputs_drifted: bool,
    blend: [f64; 3],
    message: String,
}

#[derive(Serialize)]
struct Labels<'a> {
    rows: usize,
    target_prior: &'a [f64],
    p_value: Option<f64>,
    more_to_halve: Option<usize>,
}

#[derive(Serialize)]
struct Difference<'a> {
    value: &'a [f64],
    lower: &'a [f64],
    upper: &'a [f64],
    level: f64,
    assumes_label_shift: bool,
    paired: bool,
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
    unknown: f64,
    absolute_error: f64,
    accuracy_before: f64,
    accuracy_after: f64,
}

#[derive(Serialize)]
struct Warning {
    kind: &'static str,
    message: String,
}

impl Warning {
    fn of(warning: &ls_quantify::Warning) -> Self {
        Self { kind: warning.kind().name(), message: warning.to_string() }
    }
}

impl<'a> View<'a> {
    fn of(report: &'a Report) -> Self {
        let interval = report.interval().map(|interval| Interval {
            level: interval.level(),
            lower: interval.lower(),
            upper: interval.upper(),
            covers: interval.covers().name(),
            limited_by: interval.limited_by().map(Limit::name),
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
            unknown: scores.unknown(),
            absolute_error: scores.absolute_error(),
            accuracy_before: scores.accuracy_before(),
            accuracy_after: scores.accuracy_after(),
        });
        let assumption_test = report.diagnosis().map(|tests| AssumptionTest {
            p_value: tests.assumption_p_value(),
            dispersion: tests.misfit().map(|misfit| misfit.dispersion()),
            could_move: tests.misfit().map(|misfit| misfit.could_move()),
            feature: report.misfit_feature(),
        });
        let if_inputs_shifted = report.if_inputs_shifted().map(|prior| OtherReading {
            target_prior: prior,
            readings_differ: report.readings_differ(),
        });
        let history = report.history().map(|history| History {
            periods: history.periods(),
            inputs_drifted: history.inputs_drifted(),
            blend: history.blend(),
            message: history.to_string(),
        });
        let labels = report.labels().map(|labels| Labels {
            rows: labels.rows(),
            target_prior: labels.target_prior(),
            p_value: labels.p_value(),
            more_to_halve: labels.more_to_halve(),
        });
        let difference = report.difference().map(|difference| Difference {
            value: difference.value(),
            lower: difference.lower(),
            upper: difference.upper(),
            level: difference.level(),
            assumes_label_shift: difference.assumes_label_shift(),
            paired: difference.is_paired(),
        });
        Self {
            group: report.group(),
            method: report.method(),
            rows: report.rows(),
            effective_rows: report.effective_rows(),
            classes: report.classes().labels(),
            source_prior: report.estimate().source_prior(),
            target_prior: report.estimate().target_prior(),
            weights: report.weights(),
            unknown: report.unknown().map(|share| Bounded {
                value: share.value(),
                lower: share.lower(),
                upper: share.upper(),
            }),
            clusters: report
                .clusters()
                .map(|(column, design_effect)| Clusters { column, design_effect }),
            calibrated_by: report.estimate().calibrated_by().map(CalibratedBy::name),
            probabilities: report.probabilities().map(|found| Probabilities {
                no_change: found.no_change,
                label_shift: found.label_shift,
                drift: found.drift,
            }),
            interval,
            verdict: report.verdict().map(Verdict::name),
            shift_test: report
                .diagnosis()
                .map(|tests| ShiftTest { p_value: tests.shift_p_value() }),
            assumption_test,
            if_inputs_shifted,
            history,
            labels,
            difference,
            could_be_highest: report.could_be_highest(),
            performance: report
                .performance()
                .map(|performance| Performance::of(performance, report)),
            decisions: Decisions::of(report),
            sets: Sets::of(report),
            calibration,
            scores,
            draws: report
                .estimate()
                .details::<Draws>()
                .map(|draws| draws.shares().row_slices().collect()),
            warnings: report.warnings().iter().map(Warning::of).collect(),
        }
    }
}
