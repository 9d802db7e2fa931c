use ls_analyze::{Analysis, Analyzer, LabelType, Report, Shard, Workflow};
use ls_core::{Prior, Weights};
use ls_quantify::Estimate;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arguments::{Labelled, Matrix, Rows, detached};
use crate::verdicts::Verdicts;

/// Pickles name this class and its module.
#[derive(Debug)]
#[pyclass(frozen, module = "labelshift_rs._core")]
pub struct Fitted(Analyzer);

#[pymethods]
impl Fitted {
    #[new]
    fn new(py: Python<'_>, stored: &[u8]) -> PyResult<Self> {
        detached(py, || Analyzer::from_bytes(stored).map(Self))
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        method: &str,
        calibration: Option<&str>,
        rows: Labelled,
        verdicts: Option<Verdicts>,
    ) -> PyResult<Self> {
        detached(py, || {
            let mut workflow = Workflow::new().method(method)?;
            if let Some(name) = calibration {
                workflow = workflow.calibration(name.parse()?);
            }
            if let Some(Verdicts(verdicts)) = verdicts {
                workflow = workflow.verdicts(verdicts);
            }
            workflow.fit(&rows.holdout()?).map(Self)
        })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        Ok((self.to_bytes(py)?,))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        detached(py, || self.0.to_bytes())
    }

    #[getter]
    fn method(&self) -> &str {
        self.0.method()
    }

    #[getter]
    fn classes(&self) -> Vec<String> {
        self.0.classes().labels().to_vec()
    }

    #[getter]
    fn layout(&self) -> Layout {
        let layout = self.0.layout();
        Layout {
            is_logits: layout.is_logits,
            positive: layout.positive,
            group_column: layout.group_column.clone(),
            label_type: layout.label_type.name().to_owned(),
        }
    }

    #[getter]
    fn verdicts(&self) -> Option<Verdicts> {
        let layout = self.0.layout();
        let certain =
            || layout.is_hard.then(|| ls_core::Verdicts::certain(self.0.classes()).ok())?;
        layout.verdicts.clone().or_else(certain).map(Verdicts)
    }

    fn with_layout(&self, stated: Layout) -> Self {
        let mut layout = self.0.layout().clone();
        layout.is_logits = stated.is_logits;
        layout.positive = stated.positive;
        layout.group_column = stated.group_column;
        layout.label_type = LabelType::named(&stated.label_type).unwrap_or_default();
        Self(self.0.with_layout(layout))
    }

    /// Each estimate is a group, a source prior and weights.
    fn with_corrections(
        &self,
        py: Python<'_>,
        found: Vec<(Option<String>, Vec<f64>, Vec<f64>)>,
    ) -> PyResult<Self> {
        detached(py, || {
            let mut estimates = Vec::new();
            for (group, source_prior, weights) in found {
                estimates.push((
                    group,
                    Estimate::from_weights(Prior::new(source_prior)?, Weights::new(weights)?)?,
                ));
            }
            let named = estimates.iter().map(|(group, estimate)| (group.as_deref(), estimate));
            Ok(Self(self.0.with_corrections(self.0.corrections_for(named)?)))
        })
    }

    /// Corrects rows by the corrections that it holds.
    fn correct<'py>(&self, py: Python<'py>, rows: Rows) -> PyResult<Matrix<'py>> {
        let corrected = detached(py, || {
            rows.with_target(|target| self.0.corrections()?.correct(target)?.to_posteriors())
        })?;
        Ok(corrected.into_array().into_pyarray(py))
    }

    /// Each group's report, as JSON.
    fn analyze(
        &self,
        py: Python<'_>,
        rows: Rows,
        level: Option<f64>,
        use_labels: bool,
        compare: bool,
    ) -> PyResult<Vec<String>> {
        let analyze = if use_labels { Analyzer::analyze_with_labels } else { Analyzer::analyze };
        detached(py, || {
            reports(rows.with_target(|target| analyze(&self.at(level), target))?, compare)
        })
    }

    fn pick(
        &self,
        py: Python<'_>,
        rows: Rows,
        budget: usize,
        level: f64,
        seed: u64,
    ) -> PyResult<Picked> {
        let picked = detached(py, || {
            rows.with_target(|target| {
                let mut picker = self.0.point_only().analyze(target)?.picker()?;
                picker.add(target)?;
                picker.pick(budget, level, seed)
            })
        })?;
        let (rows, weights) = picked.rows().iter().copied().unzip();
        Ok(Picked { rows, weights, expected_width: picked.widths().to_vec() })
    }

    fn shard(&self, py: Python<'_>, rows: Rows, level: Option<f64>) -> PyResult<Vec<u8>> {
        detached(py, || Ok(rows.with_target(|target| self.at(level).shard(target))?.to_bytes()))
    }

    /// `one_pass` takes a point, and returns `reduce` of each shard.
    fn analyze_shards(
        &self,
        py: Python<'_>,
        one_pass: Py<PyAny>,
        level: Option<f64>,
    ) -> PyResult<Vec<String>> {
        let other =
            |error: Box<dyn std::error::Error + Send + Sync>| ls_quantify::Error::Other(error);
        let pass = |point: &[f64]| {
            let parts =
                Python::attach(|py| one_pass.bind(py).call1((point,))?.extract::<Vec<Vec<u8>>>());
            let parts = parts.map_err(|raised| other(raised.into()))?;
            parts
                .iter()
                .map(|bytes| Shard::from_bytes(bytes).map_err(|error| other(error.into())))
                .collect()
        };
        detached(py, || reports(self.at(level).analyze_shards(pass)?, false))
    }
}

impl Fitted {
    fn at(&self, level: Option<f64>) -> Analyzer {
        level.map_or_else(|| self.0.point_only(), |level| self.0.at_level(level))
    }
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct Layout {
    is_logits: bool,
    positive: Option<usize>,
    group_column: Option<String>,
    label_type: String,
}

#[derive(IntoPyObject)]
struct Picked {
    rows: Vec<usize>,
    weights: Vec<f64>,
    expected_width: Vec<f64>,
}

pub fn reports(mut analysis: Analysis, compare: bool) -> ls_analyze::Result<Vec<String>> {
    if compare {
        analysis.compare()?;
    }
    Ok(analysis.reports().iter().map(Report::to_json).collect())
}
