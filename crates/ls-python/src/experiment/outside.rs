//! Python's functions behind the library's traits. `_outside.py` has the other side.

use std::fmt;
use std::sync::Arc;

use ls_core::{Classes, Posteriors, Prior, Weights};
use ls_eval::adapt::{self, Classifier, Dataset, Features, Learner};
use ls_eval::{OutsideMethod, OutsideQuantifier};
use ls_quantify::{Estimate, Holdout, Method, Quantifier, Requirements};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;

use super::caller::{Caller, Failure};

/// A function that fits, or the one that it returned.
#[derive(Clone)]
pub struct Outside {
    caller: Caller,
    function: Arc<Py<PyAny>>,
    definition: String,
}

impl Outside {
    pub fn new(caller: &Caller, function: Py<PyAny>, definition: String) -> Self {
        Self { caller: caller.clone(), function: Arc::new(function), definition }
    }

    fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let function = Arc::clone(&self.function);
        self.caller.call(move |py| work(function.bind(py)))
    }

    fn with_function(&self, function: Py<PyAny>) -> Self {
        Self { function: Arc::new(function), ..self.clone() }
    }
}

impl fmt::Debug for Outside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.definition)
    }
}

/// What a function has fitted, and the prior that its answers are relative to.
struct Fitted(Outside, Prior);

impl Method for Outside {
    fn fit(&self, holdout: &Holdout) -> ls_quantify::Result<Box<dyn Quantifier>> {
        let (scores, labels) = (holdout.posteriors().view().to_owned(), holdout.labels().to_vec());
        let estimate =
            self.call(|fit| Ok(fit.call1((scores.into_pyarray(fit.py()), labels))?.unbind()));
        let estimate = self.with_function(estimate.map_err(ls_quantify::Error::Other)?);
        Ok(Box::new(Fitted(estimate, holdout.train_prior().clone())))
    }

    fn requirements(&self) -> Requirements {
        Requirements::default().with_turns()
    }

    fn definition(&self) -> String {
        self.definition.clone()
    }
}

impl Quantifier for Fitted {
    fn estimate(&self, target: &Posteriors) -> ls_quantify::Result<Estimate> {
        let scores = target.view().to_owned();
        let shares = self.0.call(|estimate| {
            estimate.call1((scores.into_pyarray(estimate.py()),))?.extract::<Vec<f64>>()
        });
        Estimate::from_prior(
            self.1.clone(),
            Prior::new(shares.map_err(ls_quantify::Error::Other)?)?,
        )
    }
}

impl OutsideMethod for Outside {
    fn fit(
        &self,
        dataset: &str,
        rows: &[usize],
        classes: &Classes<String>,
    ) -> ls_eval::Result<OutsideQuantifier> {
        let arguments = (dataset.to_owned(), rows.to_vec(), classes.labels().to_vec());
        let estimate = self.call(|fit| Ok(fit.call1(arguments)?.unbind()));
        let estimate = self.with_function(estimate.map_err(ls_eval::Error::Other)?);
        Ok(Box::new(move |sample, rows| {
            let shares = estimate
                .call(move |estimate| estimate.call1((rows, sample))?.extract::<Vec<f64>>());
            Ok(Prior::new(shares.map_err(ls_eval::Error::Other)?)?)
        }))
    }
}

impl Learner for Outside {
    fn fit(&self, data: &Dataset, weights: &Weights) -> adapt::Result<Box<dyn Classifier>> {
        let position = data.features().view()[[0, 0]] as usize;
        let arguments = (
            position,
            row_numbers(data.features()),
            data.classes().labels().to_vec(),
            weights.to_vec(),
        );
        let trained = self.call(|fit| fit.call1(arguments)?.extract::<(Py<PyAny>, Vec<f64>)>());
        let (predict, train_prior) = trained.map_err(adapt::Error::Other)?;
        Ok(Box::new(Fitted(self.with_function(predict), Prior::new(train_prior)?)))
    }

    fn definition(&self) -> String {
        self.definition.clone()
    }
}

impl Classifier for Fitted {
    fn predict_proba(&self, x: &Features<'_>) -> adapt::Result<Posteriors> {
        let rows = row_numbers(x);
        let sample = (x.view()[[0, 2]] as usize).checked_sub(1);
        let scores = self.0.call(move |predict| {
            let (scores, is_logits): (PyReadonlyArray2<'_, f64>, bool) =
                predict.call1((rows, sample))?.extract()?;
            Ok((scores.as_array().to_owned(), is_logits))
        });
        Ok(match scores.map_err(adapt::Error::Other)? {
            (logits, true) => Posteriors::from_logits(logits)?,
            (probabilities, false) => Posteriors::new(probabilities)?,
        })
    }

    fn train_prior(&self) -> Option<Prior> {
        Some(self.1.clone())
    }
}

fn row_numbers(x: &Features<'_>) -> Vec<usize> {
    x.rows().map(|row| row[1] as usize).collect()
}
