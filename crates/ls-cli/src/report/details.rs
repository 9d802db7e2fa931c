//! The last lines of a report, for a reader who wants to check it.

use ls_analyze::Report;
use ls_analyze::diagnose::Diagnosis;

use super::answer::compares_with_holdout;
use super::style::{Question, Style};
use crate::terminal::{counted, percent, printable};

pub fn details(reports: &[Report], style: Style<'_>) -> String {
    let mut lines = vec![Some(source(reports, style)), effective_rows(reports)];
    if let [report] = reports
        && report.labels().is_none()
    {
        lines.extend([tests(report, style), calibration(report, style), scores(report, style)]);
    }
    printable(&Vec::from_iter(lines.into_iter().flatten()).join("\n"))
}

fn source(reports: &[Report], style: Style<'_>) -> String {
    let rows = counted(reports.iter().map(Report::rows).sum(), "row");
    let labels: usize = reports.iter().filter_map(Report::labels).map(|labels| labels.rows()).sum();
    let labels =
        if labels > 0 { format!(", of which {labels} have labels") } else { String::new() };
    let method = if style.has_holdout {
        format!(" by the method {}", reports[0].method())
    } else {
        String::new()
    };
    let more = match (reports.len(), style.takes_labels) {
        (1, _) => "",
        (_, true) => " --full prints each group's own report.",
        (_, false) => " --json prints each sample's own report.",
    };
    format!("Estimated{method} from {rows}{labels}.{more}")
}

fn effective_rows(reports: &[Report]) -> Option<String> {
    let effective = reports.iter().map(Report::effective_rows).sum::<f64>().round();
    if effective >= reports.iter().map(Report::rows).sum::<usize>() as f64 {
        return None;
    }
    Some(match reports.iter().filter_map(Report::clusters).find(|(_, effect)| *effect > 1.0) {
        Some((column, _)) => format!(
            "Rows with one '{column}' are alike, so they count as {effective} independent rows."
        ),
        None => format!("With their weights, they count as {effective} unweighted rows."),
    })
}

fn tests(report: &Report, style: Style<'_>) -> Option<String> {
    let tests = report.diagnosis().filter(|_| compares_with_holdout(style) || style.in_full)?;
    let says = |p_value: f64, [rejected, otherwise]: [&str; 2]| match p_value {
        ..0.001 => format!("{rejected} (p < 0.001)"),
        ..Diagnosis::SIGNIFICANCE => format!("{rejected} (p = {p_value:.3})"),
        _ => format!("{otherwise} (p = {p_value:.3})"),
    };
    let shift = says(tests.shift_p_value(), ["have shifted", "show no clear shift"]);
    let fit = tests.assumption_p_value().map(|p_value| {
        format!(
            " Assumption test: {}.",
            says(p_value, ["no class mix fits them", "some class mix fits them"])
        )
    });
    Some(format!("Shift test: the {} {shift}.{}", style.scores(), fit.unwrap_or_default()))
}

fn calibration(report: &Report, style: Style<'_>) -> Option<String> {
    let before =
        report.calibration().filter(|_| style.in_full || report.calibration_after().is_some())?;
    let after = report.calibration_after().map_or_else(String::new, |after| {
        format!("; after calibration, {:.4} and {:.4}", after.log_loss(), after.calibration_error())
    });
    Some(format!(
        "On the holdout: log loss {:.4}, calibration error {:.4}{after}.",
        before.log_loss(),
        before.calibration_error()
    ))
}

/// The result against labels that it did not use.
fn scores(report: &Report, style: Style<'_>) -> Option<String> {
    let scores = report.scores()?;
    let mut text = format!(
        "Against the target's {} labels, the shares are off by {:.4} on average.",
        scores.rows(),
        scores.absolute_error()
    );
    if style.question != Question::Rate {
        text += &format!(
            "\nOn those rows the accuracy is {:.4} before correcting, and {:.4} after.",
            scores.accuracy_before(),
            scores.accuracy_after()
        );
    }
    if scores.unknown() > 0.0 {
        text += &format!(
            "\n{} of those labels are of no known class, and count as errors.",
            percent(scores.unknown())
        );
    }
    Some(text)
}
