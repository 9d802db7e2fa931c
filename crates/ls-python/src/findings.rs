//! An analysis as Python takes it, and its shares as a table or a figure.

use ls_analyze::time::TimeReader;
use ls_analyze::{Analysis, GroupShares, Report, Shares, distinct_warnings};
use pyo3::prelude::*;

use crate::arguments::{time_reader, value_error};

/// A report and any decider, both as JSON.
pub type Found = (String, Option<String>);

#[derive(IntoPyObject)]
pub struct Findings {
    reports: Vec<Found>,
    /// The kind and the message of each different one.
    warnings: Vec<(&'static str, String)>,
}

/// How groups are put in order, and whether they are compared: `time_format`, `date_order`, `compare` and `reference`.
#[derive(Default)]
pub struct Comparison(TimeReader, bool, Option<String>);

impl<'py> FromPyObject<'_, 'py> for Comparison {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (format, order, compare, reference) = object.extract()?;
        Ok(Self(time_reader((format, order))?, compare, reference))
    }
}

pub fn reports(
    mut analysis: Analysis,
    Comparison(reader, compare, reference): &Comparison,
) -> ls_analyze::Result<Findings> {
    if *reader != TimeReader::new() {
        analysis.order_groups(reader)?;
    }
    match reference {
        Some(group) => analysis.compare_with(group)?,
        None if *compare => analysis.compare()?,
        None => {}
    }
    let reports = analysis.reports();
    let groups =
        reports.iter().map(|report| (report.group().unwrap_or_default(), report.warnings()));
    let warnings = distinct_warnings("group", groups);
    Ok(Findings {
        reports: reports.iter().map(|report| found(report.to_json(), report)).collect(),
        warnings: warnings
            .iter()
            .map(|warning| (warning.kind().name(), warning.to_string()))
            .collect(),
    })
}

pub fn found(json: String, report: &Report) -> Found {
    (json, report.decisions().and_then(|found| serde_json::to_string(found.decider()).ok()))
}

/// The fields of [`Shares`]. A group is its name, its rows and labelled rows, its shares, bounds and differences, and its unknown share.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Stated {
    classes: Vec<String>,
    positive: Option<usize>,
    by: String,
    times: (Option<String>, Option<String>),
    level: Option<f64>,
    is_biased: bool,
    groups: Vec<Group>,
}

type Group = (String, [usize; 2], Vec<f64>, Vec<[f64; 2]>, Vec<[f64; 3]>, f64);

/// Some groups' shares as `svg`, `html`, `markdown` or `latex`.
#[pyfunction]
pub fn render_shares(stated: Stated, format: &str, warnings: Vec<String>) -> PyResult<String> {
    let mut shares = Shares::default();
    (shares.classes, shares.positive, shares.by) =
        (stated.classes, stated.positive, Some(stated.by));
    (shares.times, shares.level, shares.is_biased) =
        (time_reader(stated.times)?, stated.level, stated.is_biased);
    for fields in stated.groups {
        let mut group = GroupShares::default();
        (
            group.name,
            [group.rows, group.labelled_rows],
            group.shares,
            group.bounds,
            group.differences,
            group.unknown,
        ) = fields;
        shares.groups.push(group);
    }
    match format {
        "svg" => Ok(shares.svg()),
        "html" => Ok(shares.html(&warnings)),
        "markdown" => Ok(shares.table().markdown()),
        "latex" => Ok(shares.table().latex()),
        _ => Err(value_error(format!("there is no format '{format}'"))),
    }
}
