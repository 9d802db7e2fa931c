use std::path::PathBuf;

use ls_analyze::Target;
use ls_monitor::{Error, Settings, StateFile};
use pyo3::exceptions::{PyBlockingIOError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::Rows;
use crate::fitted::{Fitted, Found, found};

/// The attributes of Python's `MonitorSettings`.
#[derive(FromPyObject)]
pub struct Stated {
    every: Option<String>,
    time_zone: Option<String>,
    date_order: Option<String>,
    use_labels: bool,
    above: Vec<(String, f64)>,
    below: Vec<(String, f64)>,
    weighting: String,
    level: f64,
    id: Option<String>,
    min_accuracy: Option<f64>,
}

/// Nothing changes it: an update gives a new one.
#[derive(Debug)]
#[pyclass(frozen, module = "labelshift_rs._core")]
pub struct Monitor(ls_monitor::Monitor);

#[derive(IntoPyObject)]
struct Updated {
    monitor: Monitor,
    periods: Vec<Found>,
    warnings: Vec<(String, &'static str)>,
}

#[pymethods]
impl Monitor {
    #[new]
    fn new(
        py: Python<'_>,
        fitted: &Fitted,
        stated: Stated,
        stored: Option<&[u8]>,
    ) -> PyResult<Self> {
        py.detach(|| {
            let mut settings = Settings::new();
            settings.every = stated.every.map(|text| text.parse()).transpose()?;
            settings.date_order = stated.date_order.map(|text| text.parse()).transpose()?;
            settings.time_zone = stated.time_zone;
            settings.use_labels = stated.use_labels;
            settings.above = stated.above;
            settings.id = stated.id;
            settings.min_accuracy = stated.min_accuracy;
            settings.below = stated.below;
            settings.weighting = stated.weighting;
            let monitor = ls_monitor::Monitor::new(&fitted.0.at_level(stated.level), settings)?;
            match stored {
                Some(bytes) => monitor.resume(bytes).map(Self),
                None => Ok(Self(monitor)),
            }
        })
        .map_err(raised)
    }

    /// The rows' groups are their times, and `columns` tell them apart. With a file, it is locked, read and written.
    fn update(
        &self,
        py: Python<'_>,
        mut rows: Rows,
        columns: Vec<(String, Vec<String>)>,
        file: Option<PathBuf>,
    ) -> PyResult<Updated> {
        py.detach(|| {
            let file = file.map(|path| StateFile::lock(&path)).transpose()?;
            let mut monitor = match &file {
                Some(file) => file.resume(self.0.clone())?,
                None => self.0.clone(),
            };
            let times = rows.groups.take().unwrap_or_default();
            let times = Vec::from_iter(times.iter().map(String::as_str));
            let mut update = |target: &Target<'_>| {
                monitor.update_in_passes(|visit| {
                    let mut rows = ls_monitor::Rows::new(target, &times)?;
                    for (name, cells) in &columns {
                        rows = rows.with_column(name, |row| {
                            cells.get(row).map_or("", String::as_str).into()
                        });
                    }
                    visit(&rows)
                })
            };
            let update = rows.with_target(|target| Ok(update(target)))??;
            file.map(|file| file.save(&monitor)).transpose()?;
            Ok(Updated {
                monitor: Self(monitor),
                periods: update
                    .periods()
                    .iter()
                    .map(|period| found(period.to_json(), period.report()))
                    .collect(),
                warnings: update
                    .warnings()
                    .iter()
                    .map(|warning| (warning.to_string(), warning.kind().name()))
                    .collect(),
            })
        })
        .map_err(raised)
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn verdict(&self) -> String {
        self.0.verdict()
    }

    fn report(&self) -> String {
        self.0.report()
    }
}

fn raised(error: Error) -> PyErr {
    match error {
        Error::Io(error) => error.into(),
        Error::Locked => PyBlockingIOError::new_err(error.to_string()),
        Error::DateOrder { .. } => {
            PyValueError::new_err(format!("{error}; pass date_order='dmy' or 'mdy'"))
        }
        Error::Overlap { .. } => PyValueError::new_err(format!(
            "{error}. Nothing was counted. Monitor's id= names the ids, and a column that is dropped is ignored"
        )),
        _ => PyValueError::new_err(error.to_string()),
    }
}
