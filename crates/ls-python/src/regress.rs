//! A regression of one class on covariates.

use ls_analyze::survey::regression::Model;
use ls_analyze::{Covariates, Error, Regressor};
use ls_io::read_covariates;
use ls_quantify::{Warning, WarningKind};
use pyo3::prelude::*;

use crate::arguments::{time_advice, time_reader, value_error};
use crate::reading::{Form, Rows, Table};

/// The arguments of Python's `regress`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    on: Vec<String>,
    /// Whether the covariates are in the target's own table.
    is_target: bool,
    positive: Option<usize>,
    model: String,
    level: f64,
    references: Vec<String>,
    times: (Option<String>, Option<String>),
}

/// The report as JSON, and its table in Markdown and in LaTeX.
#[pyfunction]
pub fn regress(
    py: Python<'_>,
    form: Form,
    rows: &Rows,
    table: Table,
    settings: Settings,
) -> PyResult<[String; 3]> {
    let model: Model = settings.model.parse().map_err(value_error)?;
    let mut covariates =
        Covariates::new(time_reader(settings.times)?, table.categorical(), settings.references);
    let (input, form) = (table.input(), form.0);
    let failure = |error: Error| match error {
        Error::NoOutcome { .. } => value_error(format!("{error}, with positive=")),
        Error::Time(error) => time_advice(&error),
        error => value_error(error),
    };
    py.detach(|| {
        let columns =
            read_covariates(&input, &settings.on, settings.is_target.then_some(&form), |text| {
                covariates.is_time(text)
            });
        ls_convert::add_covariates(&mut covariates, columns.map_err(value_error)?)
            .map_err(failure)?;
        let mut regressor =
            Regressor::new(&form.classes, form.verdicts.as_ref(), settings.positive)
                .map_err(failure)?;
        regressor.add(&rows.target().map_err(failure)?).map_err(failure)?;
        let mut found = regressor.fit(&covariates, model, settings.level).map_err(failure)?;
        found.warn(
            input.warnings().into_iter().map(|message| Warning::new(WarningKind::File, message)),
        );
        Ok([found.to_json(), found.table().markdown(), found.table().latex()])
    })
}
