//! Fixed samples: a folder of files, or whatever Python gives one at a time.

use std::path::PathBuf;
use std::sync::Arc;

use ls_core::Classes;
use ls_eval::adapt::Frame;
use ls_eval::{Rows, SampleReader};
use ls_io::{Column, FeatureReader, Input, ScoreForm, ScoreReader};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::caller::{Caller, Failure};
use super::data::Sparse;
use crate::arguments::{Matrix, value_error};
use crate::reading::{Form, Reading, Table};

/// The attributes of Python's `Samples`.
#[derive(FromPyObject)]
pub struct Samples {
    names: Vec<String>,
    source: Source,
    prevalences: Prevalences,
}

#[derive(FromPyObject)]
enum Source {
    Folder(Py<Folder>),
    /// It takes a sample's position.
    Function(Py<PyAny>),
}

#[derive(FromPyObject)]
enum Prevalences {
    File(PathBuf, Reading),
    Table(Table),
}

#[derive(FromPyObject)]
#[expect(clippy::large_enum_variant, reason = "there is one for a whole sample")]
enum Sample {
    Sparse(Sparse),
    Table(Table),
}

impl Samples {
    /// The data set with these samples. `form` is that of its scores, if it has those.
    pub fn add_to(
        self,
        data: ls_eval::Data,
        classes: Classes<String>,
        form: Option<ScoreForm>,
        caller: &Caller,
    ) -> Result<ls_eval::Data, Failure> {
        let input = match self.prevalences {
            Prevalences::Table(table) => table.input(),
            Prevalences::File(path, reading) => {
                let mut options = reading.options();
                options.header = Some(true);
                Input::open(&path, &options)?
            }
        };
        let priors = ls_io::read_prevalences(&input, &self.names, &classes)?;
        let origin = match self.source {
            Source::Folder(folder) => Origin::Folder(folder),
            Source::Function(load) => Origin::Python(Arc::new(load)),
        };
        Ok(data.samples(
            self.names.into_iter().zip(priors).collect(),
            Reader { origin, classes, form, caller: caller.clone() },
        )?)
    }
}

#[derive(Debug)]
struct Reader {
    origin: Origin,
    classes: Classes<String>,
    form: Option<ScoreForm>,
    caller: Caller,
}

#[derive(Debug)]
enum Origin {
    Folder(Py<Folder>),
    Python(Arc<Py<PyAny>>),
}

impl Reader {
    fn rows(&self, index: usize, columns: &[(String, bool)]) -> Result<Rows, Failure> {
        let input = match &self.origin {
            Origin::Folder(folder) => folder.get().samples.open(index)?,
            Origin::Python(load) => {
                let load = Arc::clone(load);
                match self.caller.call(move |py| load.bind(py).call1((index,))?.extract())? {
                    Sample::Sparse(rows) => return Ok(Rows::Features(rows.into_frame()?)),
                    // Only the user's own classifier can read these rows, and it is told just their numbers.
                    Sample::Table(table) if columns.is_empty() && self.form.is_none() => {
                        return Ok(Rows::Features(
                            Frame::new().numbers("row", vec![None; table.n_rows()])?,
                        ));
                    }
                    Sample::Table(table) => table.input(),
                }
            }
        };
        let rows = match &self.form {
            Some(form) => ls_convert::sample_scores(&input, form)?,
            None => ls_convert::sample_features(&input, columns, &self.classes, None)?,
        };
        let warnings = input.warnings();
        if !warnings.is_empty() {
            self.caller.call(|py| {
                py.import("labelshift_rs._reading")?.call_method1("warn", (warnings,)).map(drop)
            })?;
        }
        Ok(rows)
    }
}

impl SampleReader for Reader {
    fn read(&self, index: usize, columns: &[(String, bool)]) -> ls_eval::Result<Rows> {
        self.rows(index, columns).map_err(ls_eval::Error::Other)
    }

    fn definition(&self) -> String {
        match &self.origin {
            Origin::Folder(folder) => folder.get().samples.stamp().to_string(),
            Origin::Python(..) => String::new(),
        }
    }
}

/// A folder of samples. Its methods read one for the user's own classifiers and methods.
#[derive(Debug)]
#[pyclass(frozen, module = "labelshift_rs._core")]
pub struct Folder {
    samples: ls_io::Samples,
}

/// A missing value is NaN or None.
#[derive(IntoPyObject)]
enum Values<'py> {
    Numbers(Bound<'py, PyArray1<f64>>),
    Texts(Vec<Option<String>>),
}

#[pymethods]
impl Folder {
    #[new]
    fn new(path: PathBuf, reading: Reading) -> PyResult<Self> {
        let samples =
            Input::open(&path, &reading.options()).and_then(|input| ls_io::Samples::of(&input));
        Ok(Self { samples: samples.map_err(value_error)? })
    }

    #[getter]
    fn names(&self) -> Vec<&str> {
        self.samples.names().collect()
    }

    fn features<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        columns: Vec<(String, bool)>,
        classes: Vec<String>,
    ) -> PyResult<Vec<Values<'py>>> {
        let classes = Classes::new(classes).map_err(value_error)?;
        let read = || {
            FeatureReader::new(&self.samples.open(index)?, &columns, &classes, None)?.into_columns()
        };
        let values = |column: Column| match column {
            Column::Text(values) => Ok(Values::Texts(values)),
            Column::Numbers(values) => Ok(Values::Numbers(
                Vec::from_iter(values.into_iter().map(|value| value.unwrap_or(f64::NAN)))
                    .into_pyarray(py),
            )),
            _ => Err(value_error("give sparse samples as a list of matrices")),
        };
        py.detach(read).map_err(value_error)?.into_iter().map(values).collect()
    }

    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        form: Form,
    ) -> PyResult<Matrix<'py>> {
        let read =
            || ScoreReader::in_form(&self.samples.open(index)?, &form.0, None)?.into_posteriors();
        Ok(py.detach(read).map_err(value_error)?.into_array().into_pyarray(py))
    }
}
