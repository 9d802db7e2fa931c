//! Python's values as the library's, and the library's errors as Python's.

use ls_analyze::time::TimeReader;
use ls_analyze::{Classes, Error, Holdout};
use ls_io::LabelledScores;
use numpy::{PyArray2, PyReadonlyArray1};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;

pub type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// Runs `work` without the GIL. An exception that a callback raised comes back as it was.
pub fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> ls_analyze::Result<T> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(|error| match error {
        Error::Quantify(ls_quantify::Error::Other(other)) => match other.downcast::<PyErr>() {
            Ok(raised) => *raised,
            Err(other) => value_error(other),
        },
        error @ Error::NoPositiveClass { .. } => value_error(format!(
            "{error}, with positive= in Quantifier, Quantifier.load or estimate"
        )),
        error @ Error::TrainedOnHoldout { .. } => trained_on_holdout(&error),
        error => value_error(error),
    })
}

pub fn trained_on_holdout(error: &Error) -> PyErr {
    value_error(format!(
        "{error}. If it has not seen them, give Quantifier or estimate trust_holdout=True"
    ))
}

pub fn value_error(error: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// An error about a time, with the arguments that would settle it.
pub fn time_advice(error: &ls_analyze::time::Error) -> PyErr {
    value_error(error.with_advice(|name, value| format!("`{name}={value:?}`")))
}

/// The reader that the arguments `time_format` and `date_order` ask for.
pub fn time_reader((format, order): (Option<String>, Option<String>)) -> PyResult<TimeReader> {
    let order = order.map(|text| text.parse()).transpose().map_err(|error| time_advice(&error))?;
    Ok(TimeReader::new().with_format(format.as_deref()).with_order(order))
}

pub fn os_error(error: ls_io::Error) -> PyErr {
    PyOSError::new_err(error.to_string())
}

/// A copy of a vector.
pub struct Numbers(pub Vec<f64>);

impl<'py> FromPyObject<'_, 'py> for Numbers {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(object.extract::<PyReadonlyArray1<'py, f64>>()?.as_array().to_vec()))
    }
}

/// Labelled scores under these names for their classes.
pub fn holdout(rows: &LabelledScores, classes: Vec<String>) -> ls_analyze::Result<Holdout> {
    Ok(Holdout::from_indices(rows.posteriors.clone(), &Classes::new(classes)?, &rows.labels)?)
}
