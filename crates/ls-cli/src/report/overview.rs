//! Many groups or periods, a line each.

use ls_analyze::Report;

use super::answer::{group, most_varied, name};
use super::decisions::range;
use super::style::{Question, Style};
use crate::terminal::{level, paragraph, table};

/// So many columns of shares fit across a terminal. Further ones go in a table below.
const ACROSS: usize = 3;

/// With more classes than this, only those whose share varies most are shown.
const MOST_CLASSES: usize = 12;

/// A title, and a cell for each report.
type Column = (String, Vec<String>);

/// `notes` is the last column, which is left out if it is empty. The classes in `watched` are always shown.
pub fn overview(
    reports: &[&Report],
    style: Style<'_>,
    watched: &[&str],
    notes: (&str, Vec<String>),
) -> String {
    let first = reports[0];
    let column = |title: &str, cell: &dyn Fn(&Report) -> Option<String>| -> Option<Column> {
        let cells = Vec::from_iter(reports.iter().map(|report| cell(report).unwrap_or_default()));
        cells.iter().any(|cell| !cell.is_empty()).then(|| (title.to_owned(), cells))
    };
    let classes = shown(reports, style, watched);
    let mut wide = Vec::from_iter(
        classes
            .iter()
            .filter_map(|&class| column(name(first, class), &|report| Some(share(report, class)))),
    );
    let unknown = column("no known class", &|report| {
        report.unknown().map(|found| {
            format!("{:.4} ({:.3} to {:.3})", found.value(), found.lower(), found.upper())
        })
    });
    let accuracy = column("accuracy", &|report| {
        report.performance().map(|found| range(found.before().accuracy()))
    });
    let accuracy = accuracy.filter(|_| style.question != Question::Rate);
    let hidden = first.classes().n_classes() - classes.len();
    let footnote = paragraph(
        "",
        [
            Some(match first.interval() {
                Some(found) => format!(
                    "Each share is an estimate, with its {} interval.",
                    level(found.level())
                ),
                None => "Each share is an estimate.".to_owned(),
            }),
            unknown.as_ref().map(|_| {
                "Where some rows are of no known class, the shares are of the rest.".to_owned()
            }),
            accuracy
                .as_ref()
                .map(|_| "The accuracy is an estimate for the model as it is.".to_owned()),
            (first.classes().n_classes() > 2 && hidden > 0)
                .then(|| format!("--json has the {hidden} classes that vary least too.")),
        ],
    );
    wide.extend(unknown.into_iter().chain(accuracy));
    let threshold = first.decisions().and_then(|found| found.thresholds());
    wide.extend(threshold.and_then(|(class, _)| {
        column(&format!("threshold on {}", name(first, class)), &thresholds)
    }));

    let names =
        (style.by.to_owned(), reports.iter().map(|report| group(report).to_owned()).collect());
    let mut tables = Vec::from_iter(
        wide.chunks(ACROSS).map(|part| [std::slice::from_ref(&names), part].concat()),
    );
    let counts = [
        column("rows", &|report| Some(report.rows().to_string())),
        column("labels", &|report| Some(report.labels()?.rows().to_string())),
    ];
    tables[0].splice(1..1, counts.into_iter().flatten());
    if let Some(last) = tables.last_mut().filter(|_| notes.1.iter().any(|note| !note.is_empty())) {
        last.push((notes.0.to_owned(), notes.1));
    }
    let text = |columns: &Vec<Column>| {
        let row = |index: usize| columns.iter().map(|(_, cells)| cells[index].clone()).collect();
        table(
            &Vec::from_iter(columns.iter().map(|(title, _)| title.as_str())),
            (0..reports.len()).map(row),
        )
    };
    Vec::from_iter(tables.iter().map(text).chain(footnote)).join("\n\n")
}

fn shown(reports: &[&Report], style: Style<'_>, watched: &[&str]) -> Vec<usize> {
    let names = reports[0].classes().labels();
    let mut classes = most_varied(reports, style);
    classes.truncate(MOST_CLASSES);
    classes.extend(
        (0..names.len())
            .filter(|&class| watched.iter().any(|name| name.eq_ignore_ascii_case(&names[class]))),
    );
    classes.sort_unstable();
    classes.dedup();
    classes
}

fn share(report: &Report, class: usize) -> String {
    let range = report
        .interval()
        .map(|found| format!(" ({:.3} to {:.3})", found.lower()[class], found.upper()[class]));
    format!("{:.4}{}", report.estimate().target_prior()[class], range.unwrap_or_default())
}

fn thresholds(report: &Report) -> Option<String> {
    let (_, thresholds) = report.decisions()?.thresholds()?;
    Some(
        Vec::from_iter(thresholds.iter().map(|threshold| format!("{:.4}", threshold.score())))
            .join(", "),
    )
}
