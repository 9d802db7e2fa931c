//! The source rows of a split in the form that a learner gets, and other rows in the same form.

use std::sync::Arc;

use ls_adapt::{Dataset, Features, Frame, Preprocessing, Preprocessor, Repairs};

use super::data::Data;
use super::split::Split;
use crate::error::Result;

pub(super) struct Source {
    pub(super) rows: Dataset,
    encoding: Encoding,
}

enum Encoding {
    /// For a learner that keeps its own copy of the data set at this position.
    Numbers(usize),
    Features(Box<Preprocessor>),
}

impl Source {
    /// See [`Experiment::outside_learner`](crate::Experiment::outside_learner).
    pub(super) fn numbered(position: usize, data: &Data, split: &Split) -> Result<Arc<Self>> {
        let x = numbered(position, split.source.rows.iter().copied(), 0)?;
        let mut rows = Dataset::from_indices(x, &split.classes, &split.source.labels)?;
        if let Some(units) = data.units() {
            rows = rows.clusters(&split.source.select(units.numbers()))?;
        }
        Ok(Arc::new(Self { rows, encoding: Encoding::Numbers(position) }))
    }

    pub(super) fn preprocessed(
        frame: &Frame,
        data: &Data,
        split: &Split,
        standardize: bool,
    ) -> Result<Arc<Self>> {
        let Split { classes, source, .. } = split;
        let frame = frame.select(&source.rows)?;
        let preprocessor = Preprocessing::new().standardize(standardize).fit(&frame)?;
        let x = preprocessor.transform(&frame, &mut Repairs::default())?;
        let mut rows = Dataset::from_indices(x, classes, &source.labels)?;
        if let Some(clusters) = &data.clusters {
            rows = rows.clusters(&source.select(clusters))?;
        }
        Ok(Arc::new(Self { rows, encoding: Encoding::Features(preprocessor.into()) }))
    }

    pub(super) fn preprocessor(&self) -> Option<&Preprocessor> {
        if let Encoding::Features(preprocessor) = &self.encoding {
            Some(preprocessor)
        } else {
            None
        }
    }

    /// Some rows of the data set, whose features are `frame`.
    pub(super) fn encode_rows(&self, frame: &Frame, rows: &[usize]) -> Result<Features<'static>> {
        match &self.encoding {
            Encoding::Numbers(position) => numbered(*position, rows.iter().copied(), 0),
            Encoding::Features(fitted) => {
                Ok(fitted.transform(&frame.select(rows)?, &mut Repairs::default())?)
            }
        }
    }

    /// The sample at this position. A column that cannot mean what it did in the source is refused.
    pub(super) fn encode_sample(&self, frame: &Frame, index: usize) -> Result<Features<'static>> {
        match &self.encoding {
            Encoding::Numbers(position) => numbered(*position, 0..frame.n_rows(), index + 1),
            Encoding::Features(fitted) => {
                let mut repairs = Repairs::default();
                let x = fitted.transform(frame, &mut repairs)?;
                fitted.check(&repairs)?;
                Ok(x)
            }
        }
    }
}

fn numbered(
    data: usize,
    rows: impl Iterator<Item = usize>,
    sample: usize,
) -> Result<Features<'static>> {
    Ok(Features::from_rows(&Vec::from_iter(
        rows.map(|row| [data, row, sample].map(|number| number as f64)),
    ))?)
}
