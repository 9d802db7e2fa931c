//! Protocols and metrics, outside an experiment.

use ls_core::Prior;
use ls_eval::{Metric, Protocol};
use ls_quantify::Estimate;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::arguments::value_error;

pub(super) fn protocol(
    text: &str,
    batches: Option<usize>,
    batch_size: usize,
) -> ls_eval::Result<Protocol> {
    let protocol = text.parse::<Protocol>()?.batch_size(batch_size);
    Ok(match batches {
        Some(batches) => protocol.batches(batches),
        None => protocol,
    })
}

#[derive(Debug)]
#[pyclass(frozen, sequence, module = "labelshift_rs._core")]
pub struct Batches(ls_eval::Batches);

#[pymethods]
impl Batches {
    #[new]
    fn new(
        labels: Vec<usize>,
        n_classes: usize,
        protocol: (String, Option<usize>, usize),
        iid: bool,
        seed: u64,
    ) -> PyResult<Self> {
        let mut protocol =
            self::protocol(&protocol.0, protocol.1, protocol.2).map_err(value_error)?;
        if iid {
            protocol = protocol.iid(true);
        }
        protocol.seed(seed).draw(&labels, n_classes).map(Self).map_err(value_error)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    /// The rows, their prior, and the prior that they were drawn for.
    fn __getitem__(&self, index: usize) -> PyResult<(Vec<usize>, Vec<f64>, Vec<f64>)> {
        let batch = self.0.get(index).ok_or_else(|| PyIndexError::new_err("no such batch"))?;
        Ok((batch.rows().to_vec(), batch.prior().to_vec(), batch.population_prior().to_vec()))
    }
}

/// `priors` are the true one, the estimate, and the source prior that weights are relative to.
#[pyfunction]
pub fn metric(name: &str, priors: [Vec<f64>; 3], batch_size: usize) -> PyResult<f64> {
    let [truth, estimate, source] = priors.map(Prior::new);
    let error = || {
        let estimate = Estimate::from_prior(source?, estimate?)?;
        name.parse::<Metric>()?.against(&truth?, batch_size, &estimate)
    };
    error().map_err(value_error)
}
