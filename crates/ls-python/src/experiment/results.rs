//! A finished experiment.

use std::collections::BTreeSet;

use ls_eval::Cell;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

/// The columns of the table that hold text, and those that hold a share for each class.
const TEXTS: [&str; 6] = ["dataset", "method", "classifier", "setting", "failure", "period"];
const PRIORS: [&str; 2] = ["true_prior", "estimated_prior"];

#[derive(Debug)]
#[pyclass(frozen, module = "labelshift_rs._core")]
pub struct Results(pub ls_eval::Results);

/// An empty cell is None, NaN or an empty list.
#[derive(IntoPyObject)]
enum Column<'py> {
    Texts(Vec<Option<String>>),
    Priors(Vec<Vec<f64>>),
    Numbers(Bound<'py, PyArray1<f64>>),
}

#[pymethods]
impl Results {
    /// The table of `results.csv`, by columns.
    fn columns<'py>(&self, py: Python<'py>) -> Vec<(String, Column<'py>)> {
        let rows: Vec<Vec<String>> = py.detach(|| self.0.table().collect());
        let number = |text: &str| text.parse().unwrap_or(f64::NAN);
        let column = |(index, name): (usize, &String)| {
            let cells = rows[1..].iter().map(|row| row[index].as_str());
            let column = if TEXTS.contains(&name.as_str()) {
                Column::Texts(
                    cells.map(|cell| (!cell.is_empty()).then(|| cell.to_owned())).collect(),
                )
            } else if PRIORS.contains(&name.as_str()) {
                Column::Priors(
                    cells.map(|cell| cell.split_whitespace().map(number).collect()).collect(),
                )
            } else {
                Column::Numbers(Vec::from_iter(cells.map(number)).into_pyarray(py))
            };
            (name.clone(), column)
        };
        rows[0].iter().enumerate().map(column).collect()
    }

    fn summary_table(&self) -> Vec<Vec<String>> {
        self.0.summary_table()
    }

    /// Each different failure, with the method's name.
    fn failures(&self) -> BTreeSet<String> {
        let failure = |cell: &Cell| {
            Some(format!("{} failed on {}: {}", cell.method(), cell.dataset(), cell.failure()?))
        };
        self.0.cells().iter().filter_map(failure).collect()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    fn markdown(&self, py: Python<'_>) -> String {
        py.detach(|| self.0.markdown())
    }

    fn latex(&self, py: Python<'_>) -> String {
        py.detach(|| self.0.latex())
    }

    fn html(&self, py: Python<'_>) -> String {
        py.detach(|| self.0.html())
    }

    fn summary_note(&self) -> Option<String> {
        self.0.summary_note()
    }

    fn figures(&self, py: Python<'_>) -> Vec<(String, String)> {
        py.detach(|| self.0.figures())
    }

    fn write_table(&self, py: Python<'_>, path: std::path::PathBuf) -> PyResult<()> {
        py.detach(|| ls_io::write_table(&path, self.0.table())).map_err(crate::arguments::os_error)
    }
}
