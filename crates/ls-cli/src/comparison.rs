//! The end of a report with `--compare`: each group against the first.

use ls_analyze::Report;
use ls_analyze::survey::Difference;

use crate::terminal::{level, printable, table, wrapped};

pub fn comparison(reports: &[Report]) -> Option<String> {
    let (base, others) = reports.split_first()?;
    let differences: Vec<(&str, &Difference)> = others
        .iter()
        .map(|report| report.group().zip(report.difference()))
        .collect::<Option<_>>()?;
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
        "== Each group less '{}' ==\n\n{}\n\n{}",
        printable(base.group()?),
        table(&["group", "class", "difference", &range, "its share is"], rows),
        wrapped(notes.trim_end())
    ))
}
