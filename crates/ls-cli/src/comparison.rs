//! The end of a report with `--compare`: each group against the reference.

use ls_analyze::Report;
use ls_analyze::survey::Difference;

use crate::terminal::{level, printable, table, wrapped};

pub fn comparison(reports: &[Report]) -> Option<String> {
    let base = reports.iter().find(|report| report.difference().is_none())?;
    let differences: Vec<(&str, &Difference)> =
        reports.iter().filter_map(|report| report.group().zip(report.difference())).collect();
    let classes = base.classes().labels();
    let mut rows = Vec::new();
    for (group, difference) in &differences {
        for (class, name) in classes.iter().enumerate() {
            let lower = difference.lower()[class];
            let upper = difference.upper()[class];
            let finding = match (lower > 0.0, upper < 0.0) {
                (true, _) => "higher",
                (_, true) => "lower",
                _ => "cannot tell",
            };
            let value = format!("{:+.4}", difference.value()[class]);
            let range = format!("{lower:+.4} to {upper:+.4}");
            rows.push(vec![(*group).to_owned(), name.clone(), value, range, finding.to_owned()]);
        }
    }
    let range = format!("{} interval", level(base.interval()?.level()));
    let mut notes = match differences.len() {
        0 => return None,
        1 => String::new(),
        count => format!("The intervals allow for the {count} comparisons. "),
    };
    let is_paired = differences.iter().any(|(_, difference)| difference.is_paired());
    if let Some((column, _)) = base.clusters().filter(|_| is_paired) {
        notes += &format!("The groups are paired by '{}'. ", printable(column));
    }
    let n_assuming =
        differences.iter().filter(|(_, difference)| difference.assumes_label_shift()).count();
    if n_assuming > 0 {
        notes += "This assumes that the classifier errs alike in each group. With some labels in each, and \
                  --use-labels, it need not. ";
    }
    if reports.iter().all(|report| report.labels().is_some()) {
        notes += "With labels in each group, this does not assume that the classifier errs alike in them.";
    } else if n_assuming < differences.len() {
        notes += "Where a group has labels or may have drifted, the difference rests on the two groups' own \
                  intervals. If you know that the classifier errs alike in each group, --method \
                  auto:assume=label-shift narrows it.";
    }
    Some(format!(
        "== Each group less '{}' ==\n\n{}\n\n{}\n\n{}",
        printable(base.group()?),
        table(&["group", "class", "difference", &range, "its share is"], rows),
        highest(reports),
        wrapped(notes.trim_end())
    ))
}

/// For each class, a line on the groups whose share could be the highest. Of two classes, only the positive one has a line.
fn highest(reports: &[Report]) -> String {
    let classes = reports[0].classes().labels();
    let line = |class: usize| {
        let could = |report: &&Report| report.could_be_highest().is_some_and(|found| found[class]);
        let groups = Vec::from_iter(reports.iter().filter(could).filter_map(Report::group));
        let name = &classes[class];
        wrapped(&printable(&match groups[..] {
            [only] => format!("The share of '{name}' is highest in '{only}'."),
            _ if groups.len() == reports.len() => {
                format!("The share of '{name}' could be highest in any group.")
            }
            _ => format!("The share of '{name}' could be highest in '{}'.", groups.join("' or '")),
        }))
    };
    let shown =
        reports[0].positive().map_or_else(|| Vec::from_iter(0..classes.len()), |class| vec![class]);
    Vec::from_iter(shown.into_iter().map(line)).join("\n")
}
