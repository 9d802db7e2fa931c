//! The parts of a report with `--compare`: each group against the reference.

use std::cmp::Ordering;

use ls_analyze::Report;
use ls_analyze::survey::Difference;

use super::answer::{group, most_varied, name};
use super::style::Style;
use crate::terminal::{self, level, paragraph};

/// A sentence names at most so many groups, and an answer speaks of at most so many classes.
const MOST_NAMED: usize = 6;

struct Comparison<'a> {
    reports: &'a [Report],
    reference: &'a Report,
    differences: Vec<(&'a str, &'a Difference)>,
    /// The positive one, or else all.
    classes: Vec<usize>,
}

impl<'a> Comparison<'a> {
    fn of(reports: &'a [Report], style: Style<'_>) -> Option<Self> {
        let reference = reports.iter().find(|report| report.difference().is_none())?;
        let differences = Vec::from_iter(
            reports.iter().filter_map(|report| Some((group(report), report.difference()?))),
        );
        let classes = style.positive.map_or_else(
            || Vec::from_iter(0..reference.classes().n_classes()),
            |class| vec![class],
        );
        (!differences.is_empty()).then_some(Self { reports, reference, differences, classes })
    }

    fn could_be_highest(&self, class: usize) -> Vec<&'a str> {
        let could = |report: &&Report| report.could_be_highest().is_some_and(|found| found[class]);
        self.reports.iter().filter(could).map(group).collect()
    }

    fn of_class(&self, class: usize) -> Option<String> {
        let (subject, reference) =
            (format!("The share of '{}'", name(self.reference, class)), group(self.reference));
        let groups = |side: Ordering| {
            let groups = self
                .differences
                .iter()
                .filter(|(_, difference)| finding(difference, class) == side);
            Some(Vec::from_iter(groups.map(|(group, _)| *group)))
                .filter(|groups| !groups.is_empty())
        };
        let higher = groups(Ordering::Greater).map(|groups| {
            format!("{subject} is higher in {} than in '{reference}'.", listed(&groups, "and"))
        });
        let lower = groups(Ordering::Less).map(|groups| {
            let subject = if higher.is_some() { "It" } else { &subject };
            format!("{subject} is lower in {} than in '{reference}'.", listed(&groups, "and"))
        });
        let unclear = groups(Ordering::Equal).map(|groups| {
            let subject = if higher.is_some() || lower.is_some() { "Its share" } else { &subject };
            format!(
                "{subject} in {} cannot be told from that in '{reference}'.",
                listed(&groups, "and")
            )
        });
        let highest = (self.reports.len() > 2).then(|| match &self.could_be_highest(class)[..] {
            [only] => format!("It is highest in '{only}'."),
            groups if groups.len() == self.reports.len() => {
                "It could be highest in any group.".to_owned()
            }
            groups => format!(
                "It could be highest in {}, and the data cannot say which.",
                listed(groups, "or")
            ),
        });
        paragraph("", [higher, lower, unclear, highest])
    }

    fn notes(&self, style: Style<'_>) -> Option<String> {
        let any = |is: fn(&Difference) -> bool| {
            self.differences.iter().any(|(_, difference)| is(difference))
        };
        let count = self.differences.len();
        let paired = self.reference.clusters().filter(|_| any(Difference::is_paired));
        let has_unlabelled = self.reports.iter().any(|report| report.labels().is_none());
        let assumption = match any(Difference::assumes_label_shift) {
            true => {
                "They assume that the errors of scoring are alike in each group, which only labels can check."
            }
            false => "They allow for errors of scoring that differ between the groups.",
        };
        paragraph("", [
            Some(match count {
                1 => "The intervals are those of the differences.".to_owned(),
                _ => format!("The intervals of these differences are widened for the {count} comparisons, by Bonferroni's method."),
            }),
            Some(assumption.to_owned()),
            (has_unlabelled && !style.has_verdicts && !any(Difference::assumes_label_shift))
                .then(|| "If you know that the errors are alike, --method auto:assume=label-shift narrows them.".to_owned()),
            paired.map(|(column, _)| format!("The groups are paired by '{column}'.")),
            (any(Difference::is_paired) || any(Difference::assumes_label_shift))
                .then(|| "So a difference can be clear although two groups' own intervals overlap.".to_owned()),
        ])
    }
}

/// Which groups differ from the reference, and which could be highest, if they were compared.
pub fn answer(reports: &[Report], style: Style<'_>) -> Option<String> {
    let comparison = Comparison::of(reports, style)?;
    let mut classes = comparison.classes.clone();
    if classes.len() > MOST_NAMED {
        classes = most_varied(&Vec::from_iter(reports), style)[..MOST_NAMED].to_vec();
    }
    Some(
        Vec::from_iter(classes.into_iter().filter_map(|class| comparison.of_class(class)))
            .join("\n"),
    )
}

pub fn table(reports: &[Report], style: Style<'_>) -> Option<String> {
    let comparison = Comparison::of(reports, style)?;
    let mut rows = Vec::new();
    for (group, difference) in &comparison.differences {
        for &class in &comparison.classes {
            let word = match finding(difference, class) {
                Ordering::Greater => "higher",
                Ordering::Less => "lower",
                Ordering::Equal => "cannot tell",
            };
            rows.push(vec![
                (*group).to_owned(),
                name(comparison.reference, class).to_owned(),
                format!("{:+.4}", difference.value()[class]),
                format!("{:+.4} to {:+.4}", difference.lower()[class], difference.upper()[class]),
                word.to_owned(),
            ]);
        }
    }
    let difference =
        terminal::printable(&format!("difference from {}", group(comparison.reference)));
    let range = format!("{} interval", level(comparison.reference.interval()?.level()));
    let table = terminal::table(&["group", "class", &difference, &range, "its share is"], rows);
    Some(format!("{table}\n\n{}", comparison.notes(style)?))
}

/// If the groups were compared, whether more data could still tell some apart.
pub fn is_undecided(reports: &[Report], style: Style<'_>) -> Option<bool> {
    let comparison = Comparison::of(reports, style)?;
    let is_open = |&class: &usize| {
        comparison.could_be_highest(class).len() > 1
            || comparison
                .differences
                .iter()
                .any(|(_, difference)| finding(difference, class).is_eq())
    };
    Some(comparison.classes.iter().any(is_open))
}

/// Which side of 0 a difference's interval is on.
fn finding(difference: &Difference, class: usize) -> Ordering {
    (difference.lower()[class] > 0.0).cmp(&(difference.upper()[class] < 0.0))
}

fn listed(groups: &[&str], conjunction: &str) -> String {
    let mut names =
        Vec::from_iter(groups.iter().take(MOST_NAMED).map(|group| format!("'{group}'")));
    if groups.len() > MOST_NAMED {
        names[MOST_NAMED - 1] = format!("{} others", groups.len() + 1 - MOST_NAMED);
    }
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} {conjunction} {last}", names.join(", ")) }
}
