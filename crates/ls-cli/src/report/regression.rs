//! The text of a regression.

use ls_analyze::RegressionReport;
use ls_analyze::survey::regression::{Model, Term, TermKind};

use super::paragraphs;
use super::style::Style;
use crate::terminal::{counted, level, paragraph, printable, table};

/// Of more terms than this, the answer speaks of those that are clearest.
const MOST_TERMS: usize = 6;

/// A sentence is for a step whose effect has at least this standard error.
const SMALLEST_ERROR: f64 = 0.001;

pub fn text(report: &RegressionReport, style: Style<'_>) -> String {
    let regression = report.regression();
    let mut terms = Vec::from_iter(&regression.terms()[1..]);
    let n_unclear = terms.iter().filter(|term| !is_clear(term)).count();
    let choice = (terms.len() > MOST_TERMS).then(|| {
        terms.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
        format!("Of the {} terms, these are the clearest.", terms.len())
    });
    let findings =
        terms.iter().take(MOST_TERMS).filter_map(|term| paragraph("", [finding(report, term)]));
    let numbers = report.table();
    let range = format!("{} interval", level(report.level()));
    let row = |(name, cells): &(String, Vec<ls_analyze::render::Entry>)| {
        let [coefficient, error, lower, upper, p_value] =
            [0, 1, 2, 3, 4].map(|index| cells[index].text.clone());
        vec![name.clone(), coefficient, format!("{lower} to {upper}"), error, p_value]
    };
    let advice = match n_unclear {
        0 => "use these coefficients. --table FILE writes them for a paper.".to_owned(),
        _ if regression.labelled_rows() >= regression.rows() => {
            "gather more rows, if an effect inside these intervals would matter.".to_owned()
        }
        _ => format!(
            "label more rows, if an effect inside these intervals would matter. {}.",
            style.more_labels()
        ),
    };
    paragraphs([
        Some(Vec::from_iter(choice.into_iter().chain(findings)).join("\n")),
        Some(table(
            &["term", "coefficient", &range, "standard error", "p-value"],
            numbers.rows.iter().map(row),
        )),
        key(report),
        certainty(report, style.scores()),
        paragraph("What to do: ", [Some(advice)]),
        Some(printable(&format!(
            "Fitted a {} model to {}, of which {} have labels.",
            report.model().name(),
            counted(regression.rows(), "row"),
            regression.labelled_rows()
        ))),
    ])
}

fn is_clear(term: &Term) -> bool {
    term.lower > 0.0 || term.upper < 0.0
}

/// What one coefficient says, as a sentence.
fn finding(report: &RegressionReport, term: &Term) -> Option<String> {
    // A number such as a count of followers has a tiny effect for each 1, so the sentence takes a larger step.
    let step = match &term.kind {
        TermKind::Slope { covariate } if report.time_scale(covariate).is_none() => {
            10f64.powf((SMALLEST_ERROR / term.standard_error).log10().ceil().clamp(0.0, 15.0))
        }
        _ => 1.0,
    };
    let (place, unclear) = match &term.kind {
        TermKind::Intercept => return None,
        TermKind::Slope { covariate } => (
            match report.time_scale(covariate) {
                Some((unit, _)) => format!("with each {}", unit.name()),
                None => format!("for each increase of {step} in '{covariate}'"),
            },
            format!("does not clearly rise or fall with '{covariate}'"),
        ),
        TermKind::Contrast { covariate, category, reference } => (
            format!("in the {covariate} '{category}' than in '{reference}'"),
            format!("in the {covariate} '{category}' cannot be told from that in '{reference}'"),
        ),
    };
    let is_slope = matches!(term.kind, TermKind::Slope { .. });
    // Points of the share, or percent of the odds.
    let (subject, unit, change): (_, _, fn(f64) -> f64) = match report.model() {
        Model::Linear => {
            ("share of '{}' is", " percentage points", |coefficient| 100.0 * coefficient)
        }
        _ => ("odds of '{}' are", "%", |coefficient| 100.0 * coefficient.exp_m1()),
    };
    let [value, lower, upper] =
        [term.coefficient, term.lower, term.upper].map(|coefficient| change(step * coefficient));
    let decimals = (1.0 - (0.5 * (upper - lower)).log10().floor()).clamp(0.0, 20.0) as usize;
    if !is_clear(term) {
        let what = if report.model() == Model::Linear { "the share" } else { "the odds" };
        let step = if is_slope { format!(" {place}") } else { String::new() };
        return Some(format!(
            "The share of '{}' {unclear}: {what} could differ by {lower:+.decimals$} to {upper:+.decimals$}{unit}{step}.",
            report.positive()
        ));
    }
    let (direction, [from, to]) =
        if value > 0.0 { ("higher", [lower, upper]) } else { ("lower", [-upper, -lower]) };
    Some(format!(
        "The {} {:.decimals$}{unit} {direction} {place} ({} interval: {from:.decimals$} to {to:.decimals$}).",
        subject.replace("{}", report.positive()),
        value.abs(),
        level(report.level())
    ))
}

/// How to read the table.
fn key(report: &RegressionReport) -> Option<String> {
    let scale = if report.model() == Model::Linear { "share" } else { "log-odds" };
    let mut origins =
        Vec::from_iter(report.regression().terms().iter().filter_map(|term| match &term.kind {
            TermKind::Intercept => None,
            TermKind::Slope { covariate } => Some(format!(
                "{covariate} is {}",
                report.time_scale(covariate).map_or("0", |(_, start)| start)
            )),
            TermKind::Contrast { covariate, reference, .. } => {
                Some(format!("{covariate} is '{reference}'"))
            }
        }));
    origins.dedup();
    let others = if origins.len() > 1 { ", with the other covariates held fixed" } else { "" };
    paragraph(
        "",
        [
            Some(format!("The intercept is the fitted {scale} where {}.", origins.join(" and "))),
            Some(format!(
                "Each other coefficient is a difference in the {scale}{others}. It shows an association, and not a cause."
            )),
        ],
    )
}

fn certainty(report: &RegressionReport, scores: &str) -> Option<String> {
    let (rows, labels) = (report.regression().rows(), report.regression().labelled_rows());
    let basis = match labels < rows {
        true => format!(
            "The intervals use {}, so they hold even if the errors of the {scores} depend on the covariates, provided that the \
             labelled rows are a random sample or were chosen by pick.",
            counted(labels, "label")
        ),
        false => format!("Every row has a label, so the {scores} play no part."),
    };
    let clusters = report.clusters().map(|(column, count)| {
        format!("The intervals allow for the {count} clusters of rows with one '{column}'.")
    });
    paragraph("How sure: ", [Some(basis), clusters])
}
