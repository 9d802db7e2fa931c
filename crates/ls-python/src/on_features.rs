//! The methods that need no classifier.

use ls_core::Classes;
use ls_eval::adapt::{Dataset, Features, Frame, Preprocessing, Preprocessor, Repairs};
use ls_quantify::FittedOnFeatures;
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use crate::arguments::value_error;

/// One of them, fitted on features that are standardised as the command's are.
#[derive(Debug)]
#[pyclass(frozen, module = "labelshift_rs._core")]
pub struct OnFeatures {
    preprocessor: Preprocessor,
    fitted: FittedOnFeatures,
}

#[pymethods]
impl OnFeatures {
    #[new]
    fn new(
        py: Python<'_>,
        method: &str,
        x: PyReadonlyArray2<'_, f64>,
        labels: Vec<usize>,
    ) -> PyResult<Self> {
        let names = ls_analyze::registry::ON_FEATURES.join(", ");
        let method =
            ls_analyze::registry::on_features(method).map_err(value_error)?.ok_or_else(|| {
                value_error(format!(
                    "the methods on features are {names}; for {method}, use ClassifierQuantifier"
                ))
            })?;
        let frame = frame(&x)?;
        let fit = || -> ls_eval::adapt::Result<_> {
            let preprocessor = Preprocessing::new().fit(&frame)?;
            let x = preprocessor.transform(&frame, &mut Repairs::default())?;
            let data = Dataset::from_indices(x, &Classes::from_labels(&labels)?, &labels)?;
            Ok(Self { fitted: data.fit_on_features(&*method)?, preprocessor })
        };
        py.detach(fit).map_err(value_error)
    }

    /// The mix, and each warning's message and kind.
    fn estimate(
        &self,
        py: Python<'_>,
        x: PyReadonlyArray2<'_, f64>,
    ) -> PyResult<(Vec<f64>, Vec<[String; 2]>)> {
        let frame = frame(&x)?;
        let estimate = || -> ls_eval::adapt::Result<_> {
            let mut repairs = Repairs::default();
            let x = self.preprocessor.transform(&frame, &mut repairs)?;
            self.preprocessor.check(&repairs)?;
            Ok(self.fitted.estimate(&x.dense()?)?)
        };
        let estimate = py.detach(estimate).map_err(value_error)?;
        let warnings = self.preprocessor.warnings().iter().chain(estimate.warnings());
        let warnings =
            warnings.map(|warning| [warning.to_string(), warning.kind().name().to_owned()]);
        Ok((estimate.target_prior().to_vec(), warnings.collect()))
    }
}

fn frame(x: &PyReadonlyArray2<'_, f64>) -> PyResult<Frame> {
    Ok(Frame::from_features(&Features::from_array(x.as_array().to_owned()).map_err(value_error)?))
}
