use ls_analyze::{Analyzer, LabelType, PickStream, Plan, RowWeights, Shard, Workflow};
use ls_core::{Prior, Weights};
use ls_quantify::{CalibratedBy, Estimate};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::arguments::{Matrix, detached, holdout, value_error};
use crate::findings::{Comparison, Findings, reports};
use crate::plan::{self, Wanted};
use crate::reading::{Form, Labelled, Rows};

/// A group, a source prior, weights, any calibration that they apply to, and any decider.
type Correction = (Option<String>, Vec<f64>, Vec<f64>, Option<String>, Option<String>);

/// Pickles name this class and its module.
#[derive(Debug)]
#[pyclass(frozen, module = "labelshift_rs._core")]
pub struct Fitted(pub Analyzer);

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
        rows: &Labelled,
        classes: Vec<String>,
        train_prior: Option<Vec<f64>>,
        periods: Option<Vec<String>>,
    ) -> PyResult<Self> {
        detached(py, || {
            let mut workflow = Workflow::new().method(method)?;
            if let Some(name) = calibration {
                workflow = workflow.calibration(name.parse()?);
            }
            let mut layout = ls_convert::layout(&rows.scores.form());
            layout.is_logits = rows.is_logits;
            let mut holdout = holdout(&rows.scores, classes)?;
            if let Some(periods) = periods {
                holdout = holdout.holdout_by(&periods)?;
            }
            let weights = RowWeights::new(rows.scores.counts.clone(), rows.scores.weights.clone())?;
            holdout = holdout.sampled(weights.as_ref(), rows.scores.clusters.as_deref())?;
            if let Some(shares) = train_prior {
                holdout = holdout.with_train_prior(Prior::new(shares)?)?;
            }
            workflow.layout(layout).fit(&holdout).map(Self)
        })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        Ok((self.to_bytes(py)?,))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        detached(py, || self.0.to_bytes())
    }

    #[getter]
    fn saves_rows(&self) -> bool {
        self.0.saves_rows()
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
    fn form(&self) -> PyResult<Form> {
        ls_convert::score_form(&self.0).map(Form).map_err(value_error)
    }

    fn with_layout(&self, stated: Layout) -> Self {
        let mut layout = self.0.layout().clone();
        layout.is_logits = stated.is_logits;
        layout.positive = stated.positive;
        layout.group_column = stated.group_column;
        layout.label_type = LabelType::named(&stated.label_type).unwrap_or_default();
        Self(self.0.with_layout(layout))
    }

    fn trusting_holdout(&self) -> Self {
        Self(self.0.trusting_holdout())
    }

    fn with_plan(&self, py: Python<'_>, wanted: Option<Wanted>) -> PyResult<Self> {
        detached(py, || {
            let plan = wanted.map(|wanted| wanted.plan(&self.0)).transpose()?;
            self.0.with_plan(plan.unwrap_or_default()).map(Self)
        })
    }

    /// The corrections that it holds, with other costs.
    fn with_costs(&self, py: Python<'_>, wanted: Wanted) -> PyResult<Self> {
        detached(py, || {
            let mut corrections = self.0.corrections()?.clone();
            if let Some(costs) = wanted.plan(&self.0)?.costs() {
                corrections = corrections.with_costs(costs)?;
            }
            Ok(Self(self.0.with_corrections(corrections)))
        })
    }

    fn with_corrections(&self, py: Python<'_>, found: Vec<Correction>) -> PyResult<Self> {
        detached(py, || {
            let mut estimates = Vec::new();
            let mut deciders = Vec::new();
            for (group, source_prior, weights, calibrated_by, decider) in found {
                estimates.push((
                    group,
                    Estimate::from_weights(Prior::new(source_prior)?, Weights::new(weights)?)?
                        .with_calibration(calibrated_by.as_deref().and_then(CalibratedBy::named)),
                ));
                let decider = decider.map(|text| serde_json::from_str(&text)).transpose();
                deciders.push(decider.map_err(other)?.unwrap_or_default());
            }
            let named = estimates.iter().map(|(group, estimate)| (group.as_deref(), estimate));
            Ok(Self(
                self.0.with_corrections(self.0.corrections_for(named)?.with_deciders(deciders)?),
            ))
        })
    }

    fn decide<'py>(&self, py: Python<'py>, rows: &Rows) -> PyResult<Decided<'py>> {
        let (posteriors, decisions, sets) = detached(py, || {
            let corrected = self.0.corrections()?.correct(&rows.target()?)?;
            let decisions = plan::decisions(&corrected)
                .map(|(actions, rows)| (actions.into_iter().map(str::to_owned).collect(), rows));
            Ok((
                corrected.to_posteriors()?,
                decisions,
                plan::sets(&corrected, self.0.classes().n_classes()),
            ))
        })?;
        Ok(Decided(
            posteriors.into_array().into_pyarray(py),
            decisions.map(|(actions, rows)| (actions, rows.into_pyarray(py))),
            sets.map(|sets| sets.into_pyarray(py)),
        ))
    }

    /// Corrects rows by the corrections that it holds.
    fn correct<'py>(&self, py: Python<'py>, rows: &Rows) -> PyResult<Matrix<'py>> {
        let corrected =
            detached(py, || self.0.corrections()?.correct(&rows.target()?)?.to_posteriors())?;
        Ok(corrected.into_array().into_pyarray(py))
    }

    /// Each group's report, as JSON.
    fn analyze(
        &self,
        py: Python<'_>,
        rows: &Rows,
        level: Option<f64>,
        use_labels: bool,
        comparison: Comparison,
    ) -> PyResult<Findings> {
        let analyze = if use_labels { Analyzer::analyze_with_labels } else { Analyzer::analyze };
        detached(py, || reports(analyze(&self.at(level), &rows.target()?)?, &comparison))
    }

    fn shard(&self, py: Python<'_>, rows: &Rows, level: Option<f64>) -> PyResult<Vec<u8>> {
        detached(py, || Ok(self.at(level).shard(&rows.target()?)?.to_bytes()))
    }

    /// As JSON.
    fn label_shard(&self, py: Python<'_>, rows: &Rows) -> PyResult<String> {
        detached(py, || {
            let sample = self.0.label_shard(&rows.target()?)?;
            Ok(serde_json::to_string(&sample).map_err(other)?)
        })
    }

    /// `one_pass` takes a point, and returns `reduce` of each shard. `label_pass` takes this fit with
    /// the first estimate's correction, and returns its `label_shard` of each part.
    fn analyze_shards(
        &self,
        py: Python<'_>,
        one_pass: Py<PyAny>,
        label_pass: Option<Py<PyAny>>,
        level: Option<f64>,
        comparison: Comparison,
    ) -> PyResult<Findings> {
        let pass = |point: &[f64]| {
            let parts =
                Python::attach(|py| one_pass.bind(py).call1((point,))?.extract::<Vec<Vec<u8>>>());
            parts
                .map_err(other)?
                .iter()
                .map(|bytes| Shard::from_bytes(bytes).map_err(other))
                .collect()
        };
        detached(py, || {
            let analysis = self.at(level).analyze_shards(pass)?;
            let Some(label_pass) = label_pass else {
                return reports(analysis, &comparison);
            };
            let corrected = Self(self.0.with_corrections(analysis.corrections().clone()));
            let mut stream = analysis.label_stream()?;
            let parts = Python::attach(|py| {
                label_pass.bind(py).call1((corrected,))?.extract::<Vec<String>>()
            });
            for part in parts.map_err(other)? {
                stream.merge(serde_json::from_str(&part).map_err(other)?)?;
            }
            reports(stream.finish()?, &comparison)
        })
    }
}

fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> ls_quantify::Error {
    ls_quantify::Error::Other(error.into())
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

/// The probabilities; the actions, with each row's position among them; and the sets.
#[derive(IntoPyObject)]
struct Decided<'py>(
    Matrix<'py>,
    Option<(Vec<String>, Bound<'py, PyArray1<usize>>)>,
    Option<Bound<'py, PyArray2<bool>>>,
);

/// The rows to label. With no fit, the scores are taken as they are.
#[pyfunction]
pub fn pick(
    py: Python<'_>,
    fitted: Option<&Fitted>,
    rows: &Rows,
    has_stated_clusters: bool,
    budget: usize,
    level: f64,
    seed: u64,
) -> PyResult<Picked> {
    let picked = detached(py, || {
        let target = &rows.target()?;
        let picker = match fitted {
            Some(Fitted(fit)) => fit
                .trusting_holdout()
                .with_plan(Plan::new())?
                .point_only()
                .analyze(target)?
                .picker()?,
            None => PickStream::without_holdout(&target.probability_sums()?.mean_probability()?),
        };
        let mut picker = picker.with_stated_clusters(has_stated_clusters);
        picker.add(target)?;
        picker.pick(budget, level, seed)
    })?;
    let (rows, weights) = picked.rows().iter().copied().unzip();
    Ok(Picked { rows, weights, expected_width: picked.expected_width().to_vec() })
}

#[derive(IntoPyObject)]
pub struct Picked {
    rows: Vec<usize>,
    weights: Vec<f64>,
    expected_width: Vec<f64>,
}
