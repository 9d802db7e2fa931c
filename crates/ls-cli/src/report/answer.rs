//! The first paragraph of a report: the share that the user most likely asked for.

use ls_analyze::{Report, Verdict};

use super::style::Style;
use crate::terminal::{level, paragraph, percent};

/// A positive class is spoken of unless it is commoner than this, so that the other is the news.
const NEARLY_ALL: f64 = 0.98;

pub fn of_one(report: &Report, style: Style<'_>) -> String {
    let class = headline(report, style);
    let choice = (report.classes().n_classes() > 2 && style.positive.is_none()).then(|| {
        let which = if compares_with_holdout(style) {
            "differs most from the holdout"
        } else {
            "is the largest"
        };
        format!(
            "Of the {} classes, '{}' {which}.",
            report.classes().n_classes(),
            name(report, class)
        )
    });
    let change = change(report, class)
        .filter(|_| compares_with_holdout(style) && report.unknown().is_none());
    paragraph(
        "",
        [unknown(report), choice, Some(share(report, class)), absence(report, class), change],
    )
    .unwrap_or_default()
}

pub fn of_groups(reports: &[Report], style: Style<'_>) -> String {
    let class = most_varied(&Vec::from_iter(reports), style)[0];
    let share = |report: &Report| report.estimate().target_prior()[class];
    let by_share = |a: &&Report, b: &&Report| share(a).total_cmp(&share(b));
    let ends = [reports.iter().min_by(by_share), reports.iter().max_by(by_share)];
    let [lowest, highest] = ends.map(|end| end.unwrap_or(&reports[0]));
    let choice = (lowest.classes().n_classes() > 2 && style.positive.is_none()).then(|| {
        format!(
            "Of the {} classes, '{}' varies most.",
            lowest.classes().n_classes(),
            name(lowest, class)
        )
    });
    let [from, to] =
        [lowest, highest].map(|end| format!("{} in '{}'", percent(share(end)), group(end)));
    let range =
        format!("The estimated share of '{}' ranges from {from} to {to}.", name(lowest, class));
    let overlap = lowest
        .interval()
        .zip(highest.interval())
        .filter(|(low, high)| low.upper()[class] >= high.lower()[class]);
    let overlap = overlap.map(|_| {
        "The intervals of those two overlap, so this alone does not show that they differ."
            .to_owned()
    });
    paragraph("", [choice, Some(range), overlap]).unwrap_or_default()
}

/// A sentence with a class's share and its interval.
pub fn share(report: &Report, class: usize) -> String {
    let range = report.interval().map(|found| {
        let [lower, upper] = [found.lower()[class], found.upper()[class]].map(percent);
        format!(", and between {lower} and {upper} with {} confidence", level(found.level()))
    });
    let share = percent(report.estimate().target_prior()[class]);
    let share = if share.starts_with("under") { share } else { format!("about {share}") };
    format!("The share of '{}' is {share}{}.", name(report, class), range.unwrap_or_default())
}

/// Whether a class's interval leaves out its share in the holdout.
pub fn has_moved(report: &Report, class: usize) -> bool {
    report
        .interval()
        .is_some_and(|found| !found.contains(class, report.estimate().source_prior()[class]))
}

/// The class to speak of in one report.
pub fn headline(report: &Report, style: Style<'_>) -> usize {
    let (source, target) = (report.estimate().source_prior(), report.estimate().target_prior());
    if source.len() == 2 {
        let is_news =
            |&class: &usize| source[class].max(target[class]) < NEARLY_ALL || style.has_verdicts;
        return style.positive.filter(is_news).unwrap_or_else(|| rarer(&[report]));
    }
    if let Some(class) = style.positive {
        return class;
    }
    let interest = |&class: &usize| match compares_with_holdout(style) {
        true => f64::from(has_moved(report, class)) + (target[class] - source[class]).abs(),
        false => target[class],
    };
    (0..source.len()).max_by(|a, b| interest(a).total_cmp(&interest(b))).unwrap_or(0)
}

/// The classes, from any positive one and then that whose share varies most. Of two, there is only the positive or the rarer.
pub fn most_varied(reports: &[&Report], style: Style<'_>) -> Vec<usize> {
    let n_classes = reports[0].classes().n_classes();
    if n_classes == 2 {
        return vec![style.positive.unwrap_or_else(|| rarer(reports))];
    }
    let spread = |class: usize| {
        let shares = || reports.iter().map(|report| report.estimate().target_prior()[class]);
        let of_holdout = (reports.len() == 1).then(|| reports[0].estimate().source_prior()[class]);
        shares().chain(of_holdout).fold(0.0, f64::max)
            - shares().chain(of_holdout).fold(1.0, f64::min)
    };
    let spreads = Vec::from_iter((0..n_classes).map(spread));
    let mut classes = Vec::from_iter(0..n_classes);
    classes.sort_by(|&a, &b| spreads[b].total_cmp(&spreads[a]));
    classes.sort_by_key(|&class| style.positive != Some(class));
    classes
}

/// Of two classes, the one that is rarest anywhere.
fn rarer(reports: &[&Report]) -> usize {
    let least = |class: usize| {
        let shares = reports.iter().map(|report| report.estimate().target_prior()[class]);
        shares.fold(reports[0].estimate().source_prior()[class], f64::min)
    };
    usize::from(least(1) <= least(0))
}

pub fn compares_with_holdout(style: Style<'_>) -> bool {
    style.has_holdout && !style.is_judged
}

/// Rows with an empty cell are a group too.
pub fn group(report: &Report) -> &str {
    report.group().filter(|name| !name.is_empty()).unwrap_or("(missing)")
}

pub fn name(report: &Report, class: usize) -> &str {
    &report.classes().labels()[class]
}

fn absence(report: &Report, class: usize) -> Option<String> {
    let is_faint = report.interval()?.lower()[class] == 0.0
        && report.estimate().target_prior()[class] < 1.0 - NEARLY_ALL;
    is_faint.then(|| "It cannot be told from 0.".to_owned())
}

fn change(report: &Report, class: usize) -> Option<String> {
    let before = percent(report.estimate().source_prior()[class]);
    Some(match (report.interval(), has_moved(report, class), report.verdict()) {
        (None, ..) => format!("In the holdout it is {before}."),
        (_, false, _) => format!(
            "That interval includes its share in the holdout, {before}, so no change in the class mix is shown."
        ),
        _ if report.labels().is_some() => {
            format!("That is clearly not its share in the holdout, {before}.")
        }
        (.., Some(Verdict::Changed)) => {
            format!("The class mix has changed: in the holdout that share is {before}.")
        }
        (.., Some(Verdict::NoEvidenceOfChange)) => format!(
            "In the holdout it is {before}. That is only weak evidence of a change, since the scores as a whole are like the holdout's."
        ),
        _ => format!("In the holdout it is {before}."),
    })
}

fn unknown(report: &Report) -> Option<String> {
    let share = report.unknown()?;
    let [value, lower, upper] = [share.value(), share.lower(), share.upper()].map(percent);
    let finding = match report.scores().filter(|_| report.labels().is_some()) {
        Some(scores) if scores.unknown() > 0.0 => "are of no known class",
        _ => "are scored unlike any known class, as those of a new class would be",
    };
    Some(format!(
        "About {value} of the rows ({lower} to {upper}) {finding}. The classes' shares are of the rest."
    ))
}
