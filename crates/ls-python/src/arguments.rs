//! Python's values as the library's, and the library's errors as Python's.

use ls_analyze::{Classes, Error, Holdout, Prior, RowWeights, Target};
use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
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
        error => value_error(error),
    })
}

pub fn value_error(error: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn os_error(error: ls_io::Error) -> PyErr {
    PyOSError::new_err(error.to_string())
}

/// A copy of a matrix, which no Python thread can change.
pub struct Scores {
    values: Array2<f64>,
    is_logits: bool,
}

impl<'py> FromPyObject<'_, 'py> for Scores {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (matrix, is_logits): (PyReadonlyArray2<'py, f64>, bool) = object.extract()?;
        Ok(Self { values: matrix.as_array().to_owned(), is_logits })
    }
}

impl Scores {
    pub fn posteriors(self) -> ls_core::Result<Posteriors> {
        if self.is_logits {
            Posteriors::from_logits(self.values)
        } else {
            Posteriors::new(self.values)
        }
    }
}

/// A copy of a vector.
pub struct Numbers(pub Vec<f64>);

impl<'py> FromPyObject<'_, 'py> for Numbers {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(object.extract::<PyReadonlyArray1<'py, f64>>()?.as_array().to_vec()))
    }
}

/// The attributes of Python's `Labelled`.
#[derive(FromPyObject)]
pub struct Labelled {
    scores: Scores,
    classes: Vec<String>,
    labels: Vec<usize>,
    train_prior: Option<Vec<f64>>,
    periods: Option<Vec<String>>,
}

impl Labelled {
    pub fn holdout(self) -> ls_analyze::Result<Holdout> {
        let mut holdout = Holdout::from_indices(
            self.scores.posteriors()?,
            &Classes::new(self.classes)?,
            &self.labels,
        )?;
        if let Some(shares) = self.train_prior {
            holdout = holdout.with_train_prior(Prior::new(shares)?)?;
        }
        if let Some(periods) = self.periods {
            holdout = holdout.holdout_by(&periods)?;
        }
        Ok(holdout)
    }
}

/// The attributes of Python's `Rows`.
#[derive(FromPyObject)]
pub struct Rows {
    scores: Scores,
    pub groups: Option<Vec<String>>,
    counts: Option<Numbers>,
    weights: Option<Numbers>,
    labels: Option<Vec<Option<usize>>>,
    pick_weights: Option<Vec<Option<f64>>>,
    decisions: Option<Vec<Option<usize>>>,
}

impl Rows {
    pub fn with_target<T>(
        self,
        work: impl FnOnce(&Target<'_>) -> ls_analyze::Result<T>,
    ) -> ls_analyze::Result<T> {
        let posteriors = self.scores.posteriors()?;
        let mut target = Target::new(&posteriors);
        if let Some(groups) = &self.groups {
            target = target.groups(groups.iter().map(String::as_str))?;
        }
        if let Some(labels) = &self.labels {
            target = target.labels(labels)?;
        }
        if let Some(decisions) = &self.decisions {
            target = target.decisions(decisions)?;
        }
        if let Some(weights) = &self.pick_weights {
            target = target.picked(weights)?;
        }
        let counts = self.counts.map(|Numbers(values)| values);
        let weights = self.weights.map(|Numbers(values)| values);
        if let Some(weights) = RowWeights::new(counts, weights)? {
            target = target.weights(weights)?;
        }
        work(&target)
    }
}
