//! A data set of Python's as the library's.

use ls_core::Classes;
use ls_eval::adapt::{Features, Frame};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arguments::{Numbers, Scores};

/// The attributes of Python's `Converted`.
#[derive(FromPyObject)]
pub struct Data {
    name: String,
    classes: Vec<String>,
    labels: Vec<usize>,
    rows: Rows,
    periods: Option<Vec<String>>,
    history: Option<Vec<String>>,
}

#[derive(FromPyObject)]
enum Rows {
    Scores(Scores),
    /// The number of features, where each row starts, and the columns and values of all rows.
    Sparse(usize, Positions, Positions, Numbers),
    Columns(Vec<(String, Column)>),
}

#[derive(FromPyObject)]
enum Column {
    /// NaN is a missing value.
    Numbers(Numbers),
    Text(Vec<Option<String>>),
}

struct Positions(Vec<usize>);

impl<'py> FromPyObject<'_, 'py> for Positions {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(object.extract::<PyReadonlyArray1<'py, usize>>()?.as_array().to_vec()))
    }
}

impl Data {
    pub fn into_library(self) -> ls_eval::Result<ls_eval::Data> {
        let classes = Classes::new(self.classes)?;
        let features = |frame| ls_eval::Data::features(&self.name, frame, &classes, &self.labels);
        let mut data = match self.rows {
            Rows::Scores(scores) => {
                ls_eval::Data::posteriors(&self.name, scores.posteriors()?, &classes, &self.labels)?
            }
            Rows::Sparse(width, Positions(starts), Positions(columns), Numbers(values)) => {
                let row = |ends: &[usize]| {
                    (ends[0]..ends[1]).map(|entry| (columns[entry], values[entry]))
                };
                features(Frame::from_features(&Features::sparse(
                    width,
                    starts.windows(2).map(row),
                )?))?
            }
            Rows::Columns(columns) => {
                features(columns.into_iter().try_fold(Frame::new(), with_column)?)?
            }
        };
        if let Some(periods) = self.periods {
            data = data.periods(&periods)?;
        }
        if let Some(periods) = self.history {
            data = data.holdout_by(&periods)?;
        }
        Ok(data)
    }
}

fn with_column(frame: Frame, (name, column): (String, Column)) -> ls_eval::adapt::Result<Frame> {
    match column {
        Column::Numbers(Numbers(values)) => {
            frame.numbers(&name, values.into_iter().map(|x| (!x.is_nan()).then_some(x)).collect())
        }
        Column::Text(values) => frame.text(&name, values),
    }
}
