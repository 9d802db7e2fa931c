//! The bindings: arrays in, arrays out, and the GIL released in between. The Python package around
//! them deals with labels, frames and other libraries' conventions.

use ls_core::ndarray::Array2;
use ls_core::{Classes, Posteriors, Prior, Weights};
use ls_quantify::{
    Diagnostics, Error, Estimate, Holdout, Interval, Quantifier, StorableQuantifier, Summary,
};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// Runs `work` without the GIL. An exception that a callback raised comes back as it was.
fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> ls_quantify::Result<T> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(|error| match error {
        Error::Other(other) => other
            .downcast::<PyErr>()
            .map_or_else(|other| PyValueError::new_err(other.to_string()), |raised| *raised),
        error => PyValueError::new_err(error.to_string()),
    })
}

/// A copy of a matrix, which no Python thread can change, and whether it holds logits.
struct Scores(Array2<f64>, bool);

impl<'py> FromPyObject<'_, 'py> for Scores {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (matrix, is_logits): (PyReadonlyArray2<'py, f64>, bool) = object.extract()?;
        Ok(Self(matrix.as_array().to_owned(), is_logits))
    }
}

impl Scores {
    fn posteriors(self) -> ls_core::Result<Posteriors> {
        if self.1 { Posteriors::from_logits(self.0) } else { Posteriors::new(self.0) }
    }
}

#[derive(IntoPyObject)]
struct Found {
    source_prior: Vec<f64>,
    target_prior: Vec<f64>,
    weights: Vec<f64>,
    warnings: Vec<(&'static str, String)>,
    interval: Option<(f64, Vec<f64>, Vec<f64>, &'static str)>,
}

impl From<(Estimate, Option<Interval>)> for Found {
    fn from((estimate, interval): (Estimate, Option<Interval>)) -> Self {
        Self {
            source_prior: estimate.source_prior().to_vec(),
            target_prior: estimate.target_prior().to_vec(),
            weights: estimate.weights().to_vec(),
            warnings: estimate
                .warnings()
                .iter()
                .map(|warning| (warning.kind().name(), warning.to_string()))
                .collect(),
            interval: interval.map(|range| {
                (
                    range.level(),
                    range.lower().to_vec(),
                    range.upper().to_vec(),
                    range.covers().name(),
                )
            }),
        }
    }
}

#[pyclass(frozen, module = "labelshift_rs._core")]
struct Fitted {
    quantifier: StorableQuantifier,
    diagnostics: Diagnostics,
}

impl From<StorableQuantifier> for Fitted {
    fn from(quantifier: StorableQuantifier) -> Self {
        Self { diagnostics: Diagnostics::fit(quantifier.holdout()), quantifier }
    }
}

#[pymethods]
impl Fitted {
    #[new]
    fn new(py: Python<'_>, stored: &[u8]) -> PyResult<Self> {
        detached(py, || Ok(StorableQuantifier::from_bytes(stored)?.into()))
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        method: &str,
        scores: Scores,
        classes: Vec<String>,
        labels: Vec<usize>,
        train_prior: Option<Vec<f64>>,
    ) -> PyResult<Self> {
        detached(py, || {
            let mut holdout =
                Holdout::from_indices(scores.posteriors()?, &Classes::new(classes)?, &labels)?;
            if let Some(shares) = train_prior {
                holdout = holdout.with_train_prior(Prior::new(shares)?)?;
            }
            Ok(StorableQuantifier::fit(method, &holdout)?.into())
        })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> (Vec<u8>,) {
        (py.detach(|| self.quantifier.to_bytes()),)
    }

    fn estimate(&self, py: Python<'_>, scores: Scores, level: Option<f64>) -> PyResult<Found> {
        detached(py, || {
            let summary = self.quantifier.encode(&scores.posteriors()?)?.summarize_all();
            let estimate = self.quantifier.solve(&summary)?;
            let interval = level
                .map(|level| self.quantifier.interval(&summary, &estimate, level))
                .transpose()?;
            Ok((estimate, interval).into())
        })
    }

    fn rescale<'py>(
        &self,
        py: Python<'py>,
        scores: Scores,
        weights: Vec<f64>,
    ) -> PyResult<Matrix<'py>> {
        let rescale = || {
            Ok(self
                .quantifier
                .source_posteriors(&scores.posteriors()?)?
                .reweight(&Weights::new(weights)?)?)
        };
        Ok(detached(py, rescale)?.into_array().into_pyarray(py))
    }

    /// A shard's summary for the estimate.
    fn summarize(&self, py: Python<'_>, scores: Scores) -> PyResult<Vec<u8>> {
        detached(py, || {
            Ok(self.quantifier.encode(&scores.posteriors()?)?.summarize_all().to_bytes())
        })
    }

    /// `one_pass` takes a point, and returns `reduce` of each shard's summary.
    fn solve_in_passes(
        &self,
        py: Python<'_>,
        one_pass: Py<PyAny>,
        level: Option<f64>,
    ) -> PyResult<Found> {
        let mut pass = |point: &[f64]| {
            let parts =
                Python::attach(|py| one_pass.bind(py).call1((point,))?.extract::<Vec<Vec<u8>>>());
            merged(&parts.map_err(|raised| Error::Other(raised.into()))?)
        };
        detached(py, || Ok(self.quantifier.solve_in_passes(&mut pass, level)?.into()))
    }

    /// A shard's summary for the tests.
    fn count(&self, py: Python<'_>, scores: Scores) -> PyResult<Vec<u8>> {
        detached(py, || {
            Ok(self.diagnostics.encode(&scores.posteriors()?)?.summarize_all().to_bytes())
        })
    }

    fn test(&self, py: Python<'_>, counts: Vec<Vec<u8>>) -> PyResult<(f64, Option<f64>)> {
        let diagnosis = detached(py, || self.diagnostics.solve(&merged(&counts)?))?;
        Ok((diagnosis.shift_p_value(), diagnosis.assumption_p_value()))
    }
}

fn merged(parts: &[Vec<u8>]) -> ls_quantify::Result<Summary> {
    let (first, rest) = parts.split_first().ok_or(ls_core::Error::NoRows)?;
    let mut total = Summary::from_bytes(first)?;
    rest.iter().try_for_each(|part| total.merge(Summary::from_bytes(part)?))?;
    Ok(total)
}

#[pyfunction]
fn reduce(py: Python<'_>, summary: &[u8], point: Vec<f64>) -> PyResult<Vec<u8>> {
    detached(py, || Ok(Summary::from_bytes(summary)?.reduce(&point)?.to_bytes()))
}

#[pyfunction]
fn correct(
    py: Python<'_>,
    scores: Scores,
    train_prior: Vec<f64>,
    target_prior: Vec<f64>,
) -> PyResult<Matrix<'_>> {
    let correct = || {
        let mut posteriors = scores.posteriors()?;
        posteriors.reweight_in_place(&Weights::from_priors(
            &Prior::new(train_prior)?,
            &Prior::new(target_prior)?,
        )?)?;
        Ok(posteriors)
    };
    Ok(detached(py, correct)?.into_array().into_pyarray(py))
}

#[pyfunction]
fn rebase(
    py: Python<'_>,
    weights: Vec<f64>,
    source_prior: Vec<f64>,
    counts: Vec<f64>,
) -> PyResult<Vec<f64>> {
    detached(py, || {
        Ok(Weights::new(weights)?
            .rebase(&Prior::new(source_prior)?, &Prior::from_counts(counts)?)?
            .to_vec())
    })
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("METHODS", ls_quantify::registry::names().collect::<Vec<_>>())?;
    module.add_class::<Fitted>()?;
    module.add_function(wrap_pyfunction!(correct, module)?)?;
    module.add_function(wrap_pyfunction!(rebase, module)?)?;
    module.add_function(wrap_pyfunction!(reduce, module)?)
}
