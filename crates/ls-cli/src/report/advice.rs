//! The one next step that a report advises.

use ls_analyze::Report;
use ls_quantify::{CalibratedBy, Limit};

use super::certainty::{fits_poorly, is_beyond_chance, is_biased, is_unsettled, limit};
use super::comparison::is_undecided;
use super::style::{Question, Style};
use crate::flags::shell_word;
use crate::terminal::paragraph;

pub const PICK: &str =
    "label some of these rows. labelshift pick chooses them, and --picked takes them back";

pub fn advice(reports: &[Report], style: Style<'_>) -> Option<String> {
    reports[0].interval()?;
    let step = remedy(reports, style).unwrap_or_else(|| match style.question {
        Question::Correction { is_written } => correction(reports, is_written, style),
        Question::Rate => rate(reports, style),
    });
    paragraph("What to do: ", [Some(format!("{step}."))])
}

/// The step that comes first, if there is reason to doubt the estimates.
fn remedy(reports: &[Report], style: Style<'_>) -> Option<String> {
    let poor = Vec::from_iter(reports.iter().filter(|report| fits_poorly(report)));
    let is_poor = is_beyond_chance(poor.len(), reports.len());
    if reports.iter().any(is_biased) || (is_poor && !poor[0].allows_for_drift()) {
        return Some(
            "use the default method, which allows for such errors, before you rely on this"
                .to_owned(),
        );
    }
    if reports.iter().any(is_unsettled) {
        return Some(
            "use the default method, unless you know that only the class mix has changed"
                .to_owned(),
        );
    }
    let check = if style.takes_labels {
        PICK
    } else {
        "label some of these rows, and look for what has changed"
    };
    is_poor.then(|| format!("before you rely on this, {check}"))
}

fn correction(reports: &[Report], is_written: bool, style: Style<'_>) -> String {
    let step = match (reports[0].decisions().is_some(), is_written) {
        (true, true) => "use the decisions that were written",
        (true, false) => "add --out FILE to write each row's decision",
        _ if !reports.iter().any(would_help) => {
            "leave the classifier as it is, since no correction is expected to make it more accurate"
        }
        (_, true) => "use the corrected probabilities that were written",
        _ if !style.takes_labels => "add --out FILE to write the adapted classifier's predictions",
        _ => {
            "correct the classifier. Add --out FILE for these rows, or --save FILE to correct later ones with labelshift correct --quantifier FILE"
        }
    };
    step.to_owned()
}

fn would_help(report: &Report) -> bool {
    let accuracies = report.performance().and_then(|found| {
        Some([found.before(), found.after()?].map(|rows| rows.accuracy().value()))
    });
    match accuracies {
        // They are printed to three decimals.
        Some([before, after]) => (1e3 * after).round() > (1e3 * before).round(),
        None => report.estimate().calibrated_by() != Some(CalibratedBy::Temperature),
    }
}

fn rate(reports: &[Report], style: Style<'_>) -> String {
    if !style.takes_labels {
        return "use these estimates. labelshift eval --samples scores them, if the true mixes are known".to_owned();
    }
    let has_labels = reports.iter().all(|report| report.labels().is_some());
    match is_undecided(reports, style) {
        Some(_) if reports.iter().filter_map(Report::difference).any(|found| found.assumes_label_shift()) && style.has_verdicts => {
            return format!("to check that the judge favours no group, {PICK}");
        }
        Some(true) => return format!("to tell more of the groups apart, {}", narrower(reports, style)),
        Some(false) => return "use these results. --table FILE and --report FILE write the shares as a table and a figure".to_owned(),
        None if reports.len() == 1 => {}
        None if style.has_dates && has_labels => {
            return format!("to test for a trend, run labelshift regress with --on {}", shell_word(style.by));
        }
        None if style.has_dates => {
            return format!("to test for a trend, label the rows that labelshift pick chooses, and run labelshift regress with --on {}", shell_word(style.by));
        }
        None => return "add --compare to test which groups differ".to_owned(),
    }
    match reports[0].labels().and_then(|labels| labels.more_to_halve()) {
        Some(more) => {
            format!(
                "use this estimate. For an interval half as wide, label about {more} more rows. {}",
                style.more_labels()
            )
        }
        None => format!("use this estimate. For a narrower interval, {}", narrower(reports, style)),
    }
}

fn narrower(reports: &[Report], style: Style<'_>) -> String {
    match limit(reports) {
        Some(Limit::Batch) => "gather more rows".to_owned(),
        Some(Limit::Holdout) => "add labelled rows to the holdout".to_owned(),
        Some(Limit::Labels) => format!("label more rows. {}", style.more_labels()),
        _ if reports
            .iter()
            .any(|report| report.labels().is_none() && report.scores().is_some()) =>
        {
            "add --use-labels, if the target's labels are those of a random sample".to_owned()
        }
        _ => PICK.to_owned(),
    }
}
