//! A data set of Python's as the library's.

use ls_core::Classes;
use ls_eval::adapt::{Features, Frame};
use ls_io::LabelledFeatures;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::caller::Caller;
use super::samples::Samples;
use crate::arguments::{Numbers, time_advice, time_reader, value_error};
use crate::reading::{Labelled, Table};

/// The attributes of Python's `Converted`.
#[derive(FromPyObject)]
pub struct Data {
    name: String,
    classes: Vec<String>,
    labels: Vec<usize>,
    rows: Rows,
    periods: Option<Vec<String>>,
    history: Option<Vec<String>>,
    clusters: Option<Vec<String>>,
    times: (Option<String>, Option<String>),
    samples: Option<Samples>,
}

#[derive(FromPyObject)]
#[expect(clippy::large_enum_variant, reason = "there is one for a whole data set")]
enum Rows {
    Scores(Py<Labelled>),
    Sparse(Sparse),
    /// Features with a column of labels.
    Features(Table),
}

/// The number of features, where each row starts, and the columns and values of all rows.
#[derive(FromPyObject)]
pub struct Sparse(usize, Positions, Positions, Numbers);

impl Sparse {
    pub fn into_frame(self) -> ls_eval::adapt::Result<Frame> {
        let Self(width, Positions(starts), Positions(columns), Numbers(values)) = self;
        let row = |ends: &[usize]| (ends[0]..ends[1]).map(|entry| (columns[entry], values[entry]));
        Ok(Frame::from_features(&Features::sparse(width, starts.windows(2).map(row))?))
    }
}

struct Positions(Vec<usize>);

impl<'py> FromPyObject<'_, 'py> for Positions {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(object.extract::<PyReadonlyArray1<'py, usize>>()?.as_array().to_vec()))
    }
}

impl Data {
    pub fn into_library(self, caller: &Caller) -> PyResult<ls_eval::Data> {
        let classes = Classes::new(self.classes).map_err(value_error)?;
        let features = |frame| ls_eval::Data::features(&self.name, frame, &classes, &self.labels);
        let (mut found, mut form) = (None, None);
        let data = match self.rows {
            Rows::Scores(rows) => {
                let scores = &rows.get().scores;
                found.clone_from(&scores.clusters);
                form = Some(scores.form());
                ls_eval::Data::posteriors(
                    &self.name,
                    scores.posteriors.clone(),
                    &classes,
                    &self.labels,
                )
            }
            Rows::Sparse(rows) => features(rows.into_frame().map_err(value_error)?),
            Rows::Features(table) => {
                let LabelledFeatures { columns, clusters, .. } =
                    LabelledFeatures::read(&table.input(), None).map_err(value_error)?;
                found = clusters;
                features(ls_convert::frame(columns).map_err(value_error)?)
            }
        };
        let mut data = data.map_err(value_error)?;
        if let Some(periods) = self.periods {
            data = data.periods_read_by(&periods, &time_reader(self.times)?).map_err(|error| {
                match error {
                    ls_eval::Error::Time(cause) => time_advice(&cause),
                    _ => value_error(error),
                }
            })?;
        }
        data = match (self.clusters, found) {
            (Some(stated), _) => data.clusters(&stated),
            (None, Some(found)) => data.clusters(&found),
            (None, None) => Ok(data),
        }
        .map_err(value_error)?;
        if let Some(periods) = self.history {
            data = data.holdout_by(&periods).map_err(value_error)?;
        }
        match self.samples {
            Some(samples) => samples.add_to(data, classes, form, caller).map_err(value_error),
            None => Ok(data),
        }
    }
}
