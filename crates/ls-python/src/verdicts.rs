use ls_core::Classes;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arguments::{Matrix, detached};

#[derive(Clone, Debug)]
#[pyclass(frozen, from_py_object, module = "labelshift_rs._core")]
pub struct Verdicts(pub ls_core::Verdicts);

#[pymethods]
impl Verdicts {
    #[new]
    fn new(
        py: Python<'_>,
        classes: Vec<String>,
        said: Vec<String>,
        labels: Vec<Option<usize>>,
    ) -> PyResult<Self> {
        detached(py, || Ok(Self(ls_core::Verdicts::fit(&Classes::new(classes)?, &said, &labels)?)))
    }

    #[getter]
    fn are_classes(&self) -> bool {
        self.0.are_classes()
    }

    fn scores<'py>(&self, py: Python<'py>, said: Vec<String>) -> PyResult<Matrix<'py>> {
        Ok(detached(py, || Ok(self.0.posteriors(&said)?))?.into_array().into_pyarray(py))
    }
}
