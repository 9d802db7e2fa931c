//! The expected performance, the decisions and the sets of a report, as text.

use ls_analyze::decide::{Measures, Rate, Threshold};
use ls_analyze::{Decisions, Report, Verdict};

use super::style::Style;
use crate::terminal::{level, printable, table, wrapped};

pub fn range(range: Rate) -> String {
    format!("{:.3} ({:.3} to {:.3})", range.value(), range.lower(), range.upper())
}

pub fn performance(report: &Report, style: Style<'_>) -> Option<String> {
    let performance = report.performance()?;
    let before = range(performance.before().accuracy());
    let mut text = match performance.after() {
        Some(after) => {
            format!("Expected accuracy: {before} as it is, {} corrected.", range(after.accuracy()))
        }
        None => format!(
            "Expected accuracy: {before} as it is. --performance gives that of the retrained classifier too."
        ),
    };
    if report.verdict() == Some(Verdict::AssumptionRejected) && report.decisions().is_some() {
        text += " The classes seem to look different than in the holdout, so any threshold or set may fall short.";
    }
    let mut text = wrapped(&text);
    if style.by_class {
        for (title, measures) in
            [("as it is", Some(performance.before())), ("corrected", performance.after())]
        {
            text.extend(
                measures.map(|measures| format!("\n\n{}", by_class(title, measures, report))),
            );
        }
    }
    Some(text)
}

fn by_class(title: &str, measures: &Measures, report: &Report) -> String {
    let row = |(class, name): (usize, &String)| {
        let rates = [measures.precision(), measures.recall(), measures.f1()]
            .map(|rates| range(rates[class]));
        std::iter::once(name.clone()).chain(rates).collect()
    };
    table(
        &[title, "precision", "recall", "F1"],
        report.classes().labels().iter().enumerate().map(row),
    )
}

pub fn decisions(report: &Report, style: Style<'_>) -> Option<String> {
    let found = report.decisions()?;
    let goal = found.goal().map(|point| {
        let rates = format!(
            "a precision of {} and a recall of {}",
            range(point.precision()),
            range(point.recall())
        );
        match point.score() {
            Some(_) => format!("That should give {rates}."),
            None => format!(
                "No threshold reaches a precision of {}. The nearest gives {rates}.",
                point.goal().rate()
            ),
        }
    });
    let cost = found.expected_costs().map(|[before, after]| {
        format!("Expected cost of a row: {after:.4}, against {before:.4} on the uncorrected probabilities.")
    });
    let sets = found.decider().sets.as_ref().zip(found.expected_set_size()).map(|(sets, size)| {
        let rows = if sets.is_per_class() { "each class's rows" } else { "the rows" };
        format!("The sets should have the true class for {} of {rows}, with {size:.2} classes on average.", level(sets.level()))
    });
    let lines = [thresholds(report, found, style), goal, cost, sets].into_iter().flatten();
    Some(lines.map(|line| wrapped(&line)).collect::<Vec<_>>().join("\n"))
}

fn thresholds(report: &Report, decisions: &Decisions, style: Style<'_>) -> Option<String> {
    let (class, thresholds) = decisions.thresholds()?;
    let actions = decisions.decider().costs.as_ref()?.actions();
    let action = |action: usize| format!("'{}'", printable(&actions[action]));
    let Some(first) = thresholds.first() else {
        return decisions
            .goal()
            .is_none()
            .then(|| "Every score gets the same decision.".to_owned());
    };
    let step = |threshold: &Threshold| {
        let score = threshold.score();
        let logit =
            style.is_logits.then(|| format!(" (log-odds {:.4})", (score / (1.0 - score)).ln()));
        format!("{} from {}{}", action(threshold.above()), digits(score), logit.unwrap_or_default())
    };
    Some(format!(
        "Threshold on the {} score for '{}': decide {}, and otherwise {}.",
        if style.is_retrained { "retrained model's" } else { "model's original" },
        printable(&report.classes().labels()[class]),
        thresholds.iter().rev().map(step).collect::<Vec<_>>().join(", "),
        action(first.below())
    ))
}

/// Four digits past its leading zeros, or nines. It is rounded up, so that it is itself past the threshold.
fn digits(score: f64) -> String {
    let leading = (-score.min(1.0 - score).max(1e-16).log10()) as usize;
    let scale = 10f64.powi(leading as i32 + 4);
    format!("{:.1$}", (score * scale - 1e-6).ceil() / scale, leading + 4)
}
