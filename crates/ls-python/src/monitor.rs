use std::path::PathBuf;

use ls_monitor::{Error, Settings, StateFile};
use pyo3::exceptions::{PyBlockingIOError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::{time_advice, trained_on_holdout};
use crate::findings::{Found, found};
use crate::fitted::Fitted;
use crate::reading::Rows;

/// The attributes of Python's `MonitorSettings`.
#[derive(FromPyObject)]
pub struct Stated {
    every: Option<String>,
    time_zone: Option<String>,
    date_order: Option<String>,
    time_format: Option<String>,
    use_labels: bool,
    above: Vec<(String, f64)>,
    below: Vec<(String, f64)>,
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
        columns: (Option<String>, Option<String>, Option<String>),
        stored: Option<&[u8]>,
    ) -> PyResult<Self> {
        fitted.0.check_holdout(&[]).map_err(|error| trained_on_holdout(&error))?;
        let order = stated
            .date_order
            .map(|text| text.parse())
            .transpose()
            .map_err(|error| time_advice(&error))?;
        py.detach(|| {
            let mut settings = Settings::new();
            settings.every = stated.every.map(|text| text.parse()).transpose()?;
            settings.date_order = order;
            settings.time_format = stated.time_format;
            settings.time_zone = stated.time_zone;
            settings.use_labels = stated.use_labels;
            settings.above = stated.above;
            settings.id = stated.id;
            settings.min_accuracy = stated.min_accuracy;
            settings.below = stated.below;
            (settings.count, settings.weight, settings.cluster) = columns;
            let monitor = ls_monitor::Monitor::new(&fitted.0.at_level(stated.level), settings)?;
            match stored {
                Some(bytes) => monitor.resume(bytes).map(Self),
                None => Ok(Self(monitor)),
            }
        })
        .map_err(raised)
    }

    /// The rows' groups are their times. With a file, it is locked, read and written.
    fn update(&self, py: Python<'_>, rows: &Rows, file: Option<PathBuf>) -> PyResult<Updated> {
        py.detach(|| {
            let file = file.map(|path| StateFile::lock(&path)).transpose()?;
            let mut monitor = match &file {
                Some(file) => file.resume(self.0.clone())?,
                None => self.0.clone(),
            };
            let (target, times) = (rows.ungrouped()?, Vec::from_iter(rows.side.groups()));
            let update = monitor.update_in_passes(|visit| {
                let all = ls_monitor::Rows::new(&target, &times)?;
                visit(
                    &rows
                        .side
                        .other_columns()
                        .fold(all, |all, (name, cell)| all.with_column(name, cell)),
                )
            })?;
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
        Error::UnreadTime { cause, .. } => time_advice(&cause),
        Error::Analyze(error @ ls_analyze::Error::TrainedOnHoldout { .. }) => {
            trained_on_holdout(&error)
        }
        Error::Overlap { .. } => PyValueError::new_err(format!(
            "{error}. Nothing was counted. Monitor's id= names the ids, and a column that is dropped is ignored"
        )),
        _ => PyValueError::new_err(error.to_string()),
    }
}
