//! Many groups or periods, a line each.

use ls_analyze::Report;

use crate::decisions::range;
use crate::terminal::{level, table, wrapped};

/// With more classes than this, only those whose share varies most have a column.
const MOST_CLASSES: usize = 4;

/// `notes` has the last column's title, and a cell for each report. The classes in `watched` are always shown.
pub fn overview(
    title: &str,
    reports: &[&Report],
    watched: &[&str],
    notes: (&str, Vec<String>),
) -> String {
    let first = reports[0];
    let names = first.classes().labels();
    let mut classes = shown(reports);
    let is_watched =
        |class: &usize| watched.iter().any(|name| name.eq_ignore_ascii_case(&names[*class]));
    classes.extend((0..names.len()).filter(is_watched));
    classes.sort_unstable();
    classes.dedup();
    let threshold = first.decisions().and_then(|found| found.thresholds());
    let threshold = threshold.map(|(class, _)| format!("threshold on {}", names[class]));
    let mut header = vec![title, "rows"];
    header.extend(classes.iter().map(|&class| names[class].as_str()));
    let has_unknown = reports.iter().any(|report| report.unknown().is_some());
    header.extend(has_unknown.then_some("no known class"));
    header.extend(first.performance().map(|_| "accuracy"));
    header.extend(threshold.as_deref());
    header.push(notes.0);
    let line = |(report, note): (&&Report, String)| {
        let share = |&class: &usize| {
            let range = report.interval().map(|found| {
                format!(" ({:.3} to {:.3})", found.lower()[class], found.upper()[class])
            });
            format!("{:.4}{}", report.estimate().target_prior()[class], range.unwrap_or_default())
        };
        let mut cells =
            vec![report.group().unwrap_or_default().to_owned(), report.rows().to_string()];
        cells.extend(classes.iter().map(share));
        let unknown = report.unknown().map(|found| {
            format!("{:.4} ({:.3} to {:.3})", found.value(), found.lower(), found.upper())
        });
        cells.extend(has_unknown.then(|| unknown.unwrap_or_default()));
        cells.extend(report.performance().map(|found| range(found.before().accuracy())));
        cells.extend(report.decisions().and_then(|found| found.thresholds()).map(
            |(_, thresholds)| {
                thresholds
                    .iter()
                    .map(|threshold| format!("{:.4}", threshold.score()))
                    .collect::<Vec<_>>()
                    .join(", ")
            },
        ));
        cells.push(note);
        cells
    };
    let intervals = first.interval().map(|found| {
        format!(
            ", with {} intervals. The accuracy is that of the model as it is",
            level(found.level())
        )
    });
    let which = match names.len() - classes.len() {
        0 | 1 => String::new(),
        hidden => format!(" The {hidden} classes that vary least are only in --json."),
    };
    let rest = if has_unknown {
        " Where some rows are of no known class, the shares are of the rest."
    } else {
        ""
    };
    let footnote = wrapped(&format!(
        "The shares are estimates{}.{which}{rest}",
        intervals.unwrap_or_default()
    ));
    format!("{}\n\n{footnote}", table(&header, reports.iter().zip(notes.1).map(line)))
}

fn shown(reports: &[&Report]) -> Vec<usize> {
    let source = reports[0].estimate().source_prior();
    if source.len() == 2 {
        let least = |class: usize| {
            reports
                .iter()
                .map(|report| report.estimate().target_prior()[class])
                .fold(source[class], f64::min)
        };
        return vec![reports[0].positive().unwrap_or(usize::from(least(1) <= least(0)))];
    }
    let spread = |class: usize| {
        let shares = || {
            reports
                .iter()
                .map(|report| report.estimate().target_prior()[class])
                .chain([source[class]])
        };
        shares().fold(0.0, f64::max) - shares().fold(1.0, f64::min)
    };
    let spreads: Vec<f64> = (0..source.len()).map(spread).collect();
    let mut classes: Vec<usize> = (0..source.len()).collect();
    classes.sort_by(|&a, &b| spreads[b].total_cmp(&spreads[a]));
    classes.truncate(if source.len() > MOST_CLASSES { MOST_CLASSES - 1 } else { MOST_CLASSES });
    classes.sort_unstable();
    classes
}
