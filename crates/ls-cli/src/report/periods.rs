//! The text of a monitor's run.

use ls_analyze::Report;
use ls_monitor::{Alarm, AlarmKind, Monitor, Period, Update};

use super::certainty::fits_poorly;
use super::style::Style;
use super::{answer, decisions, overview, paragraphs};
use crate::terminal::paragraph;

/// The classes in `watched` are always shown.
pub fn text(
    monitor: &Monitor,
    update: &Update,
    style: Style<'_>,
    watched: &[&str],
    uses_labels: bool,
) -> String {
    let periods = update.periods();
    let Some(latest) = periods.last() else {
        let verdict =
            paragraph("", [Some("There are no new rows.".to_owned()), Some(monitor.verdict())]);
        return paragraphs([verdict, counts(update)]);
    };
    let alarms = Vec::from_iter(periods.iter().flat_map(Period::alarms));
    let watched = Vec::from_iter(
        alarms.iter().rev().filter_map(|alarm| alarm.class()).chain(watched.iter().copied()),
    );
    let reports = Vec::from_iter(periods.iter().map(Period::report));
    let raised = periods.iter().filter(|period| !period.alarms().is_empty()).filter_map(|period| {
        paragraph(
            &format!("Alarm in {}. ", period.name()),
            period.alarms().iter().map(|alarm| Some(alarm.to_string())),
        )
    });
    let calm = latest.alarms().is_empty().then(|| monitor.verdict());
    paragraphs([
        Some(Vec::from_iter(raised).join("\n")),
        paragraph("", [calm, now(latest, &reports, style, &watched)]),
        Some(overview::overview(
            &reports,
            style,
            &watched,
            ("alarms", periods.iter().map(kinds).collect()),
        )),
        decisions::performance(latest.report(), style).filter(|_| style.by_class),
        decisions::decisions(latest.report(), style),
        certainty(monitor, periods, style),
        paragraph("What to do: ", [Some(advice(monitor, &alarms, uses_labels))]),
        counts(update),
    ])
}

/// The latest share of the class that is watched, or of the one of two.
fn now(latest: &Period, reports: &[&Report], style: Style<'_>, watched: &[&str]) -> Option<String> {
    let names = latest.report().classes().labels();
    let class = watched
        .first()
        .and_then(|class| names.iter().position(|name| name.eq_ignore_ascii_case(class)));
    let class =
        class.or_else(|| (names.len() == 2).then(|| answer::most_varied(reports, style)[0]))?;
    Some(format!("In {}, t{}", latest.name(), &answer::share(latest.report(), class)[1..]))
}

fn kinds(period: &Period) -> String {
    let kind = |alarm: &Alarm| match alarm.kind() {
        AlarmKind::MixMoved => "mix moved",
        AlarmKind::AssumptionFailed => "unfamiliar rows",
        AlarmKind::AccuracyFell => "accuracy fell",
        _ => "level crossed",
    };
    if has_quiet_misfit(period) {
        return "no alarm, but a poor fit".to_owned();
    }
    Vec::from_iter(period.alarms().iter().map(kind)).join(", ")
}

fn has_quiet_misfit(period: &Period) -> bool {
    period.alarms().is_empty() && fits_poorly(period.report())
}

fn certainty(monitor: &Monitor, periods: &[Period], style: Style<'_>) -> Option<String> {
    let poor_fit = format!(
        "A poor fit means that no mix of the holdout's classes explains a period's {}.",
        style.scores()
    );
    let sentences = match monitor.has_assumption_failed() {
        true => [
            Some("While the rows are unlike the holdout's classes, the shares may be far outside their intervals, and the accuracy far below its own.".to_owned()),
            periods.iter().any(has_quiet_misfit).then_some(poor_fit),
        ],
        false => [
            Some("Each estimate draws on any earlier periods too. An alarm is raised once for each change, and only for one that chance does not explain.".to_owned()),
            periods.iter().any(has_quiet_misfit).then(|| format!("{poor_fit} Chance alone gives that to one period in twenty.")),
        ],
    };
    paragraph("How sure: ", sentences)
}

fn advice(monitor: &Monitor, alarms: &[&Alarm], uses_labels: bool) -> String {
    let is_serious = monitor.has_assumption_failed()
        || alarms.iter().any(|alarm| alarm.kind() == AlarmKind::AccuracyFell);
    match alarms.last() {
        _ if is_serious && uses_labels => "look at the recent rows that the model gets wrong, and train it again with such rows.".to_owned(),
        _ if is_serious => "label a random sample of recent rows. labelshift estimate --use-labels on those rows then gives their true mix.".to_owned(),
        Some(alarm) => format!("find out what happened around {}.", alarm.start()),
        None => "nothing, since this run raised no alarm.".to_owned(),
    }
}

fn counts(update: &Update) -> Option<String> {
    let of = |rows: u64, what: &str| (rows > 0).then(|| format!("{rows} rows {what}"));
    paragraph(
        "",
        [
            of(update.repeated_rows(), "had been counted before, and were skipped."),
            of(
                update.late_rows(),
                "came late. They were counted, and the periods since were done again.",
            ),
        ],
    )
}
