//! The bindings: Arrow tables in, arrays and JSON reports out, and the GIL released in between. The Python
//! package around them deals with the types of labels and frames, and with other libraries' conventions.

mod arguments;
mod experiment;
mod findings;
mod fitted;
mod monitor;
mod on_features;
mod plan;
mod reading;
mod regress;

use std::path::PathBuf;

use ls_analyze::{Classes, LabelStream, Shard};
use ls_core::{LabelMatcher, Prior, Weights};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use arguments::{Matrix, detached, holdout, os_error};
use reading::{Form, Labelled, Rows};

#[pyfunction]
fn reduce(py: Python<'_>, shard: &[u8], point: Vec<f64>) -> PyResult<Vec<u8>> {
    detached(py, || Ok(Shard::from_bytes(shard)?.reduce(&point)?.to_bytes()))
}

#[pyfunction]
fn correct<'py>(
    py: Python<'py>,
    rows: &Rows,
    train_prior: Vec<f64>,
    target_prior: Vec<f64>,
) -> PyResult<Matrix<'py>> {
    let corrected = detached(py, || {
        let weights = Weights::from_priors(&Prior::new(train_prior)?, &Prior::new(target_prior)?)?;
        let mut posteriors = rows.posteriors.clone();
        posteriors.reweight_in_place(&weights)?;
        Ok(posteriors)
    })?;
    Ok(corrected.into_array().into_pyarray(py))
}

#[pyfunction]
fn rebase(
    py: Python<'_>,
    weights: Vec<f64>,
    source_prior: Vec<f64>,
    counts: Vec<f64>,
) -> PyResult<Vec<f64>> {
    detached(py, || {
        let rebased = Weights::new(weights)?
            .rebase(&Prior::new(source_prior)?, &Prior::from_counts(counts)?)?;
        Ok(rebased.to_vec())
    })
}

/// Each group's report, as JSON, for a partly labelled target with no holdout.
#[pyfunction]
fn analyze_labels(
    py: Python<'_>,
    classes: Vec<String>,
    form: Form,
    rows: &Rows,
    level: f64,
    comparison: findings::Comparison,
) -> PyResult<findings::Findings> {
    detached(py, || {
        let verdicts = form.0.verdicts.as_ref();
        let mut stream = LabelStream::without_holdout(&Classes::new(classes)?, verdicts, level)?;
        let target = &rows.target()?;
        stream.add(target)?;
        let mut analysis = stream.finish()?;
        analysis.correct(target)?;
        findings::reports(analysis, &comparison)
    })
}

/// The position among `names` of each label.
#[pyfunction]
fn find_labels(names: Vec<String>, labels: Vec<String>) -> Vec<Option<usize>> {
    let names = LabelMatcher::new(names);
    labels.iter().map(|label| names.find(label)).collect()
}

#[pyfunction]
fn implied_train_prior(py: Python<'_>, rows: &Labelled) -> PyResult<Vec<f64>> {
    detached(py, || {
        Ok(holdout(&rows.scores, rows.scores.classes.labels().to_vec())?
            .implied_train_prior()?
            .to_vec())
    })
}

/// Whether a method learns from the holdout's scores, and from its periods.
#[pyfunction]
fn requirements(py: Python<'_>, method: &str) -> PyResult<(bool, bool)> {
    let found = detached(py, || Ok(ls_analyze::registry::method(method)?.requirements()))?;
    Ok((found.needs_holdout_scores(), found.uses_periods()))
}

#[pyfunction]
fn conventional_positive(names: Vec<String>) -> Option<usize> {
    ls_core::conventional_positive(&names)
}

#[pyfunction]
#[pyo3(signature = (path, content, is_private = false))]
fn write_whole(py: Python<'_>, path: PathBuf, content: &[u8], is_private: bool) -> PyResult<()> {
    py.detach(|| ls_io::PendingFile::create(&path)?.private(is_private)?.write(content))
        .map_err(os_error)
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("METHODS", ls_analyze::registry::names().collect::<Vec<_>>())?;
    module.add("FIRST_ROWS", ls_io::FIRST_ROWS)?;
    module.add("USUAL_METHODS", ls_eval::Experiment::USUAL_METHODS)?;
    module.add_class::<experiment::Results>()?;
    module.add_class::<experiment::samples::Folder>()?;
    module.add_class::<on_features::OnFeatures>()?;
    module.add_class::<experiment::singly::Batches>()?;
    module.add_function(wrap_pyfunction!(experiment::evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(experiment::singly::metric, module)?)?;
    module.add_function(wrap_pyfunction!(implied_train_prior, module)?)?;
    module.add_class::<fitted::Fitted>()?;
    module.add_class::<monitor::Monitor>()?;
    module.add_class::<Form>()?;
    module.add_class::<Labelled>()?;
    module.add_class::<reading::Reader>()?;
    module.add_class::<Rows>()?;
    module.add_function(wrap_pyfunction!(fitted::pick, module)?)?;
    module.add_function(wrap_pyfunction!(reading::periods, module)?)?;
    module.add_function(wrap_pyfunction!(findings::render_shares, module)?)?;
    module.add_function(wrap_pyfunction!(regress::regress, module)?)?;
    module.add_function(wrap_pyfunction!(analyze_labels, module)?)?;
    module.add_function(wrap_pyfunction!(conventional_positive, module)?)?;
    module.add_function(wrap_pyfunction!(correct, module)?)?;
    module.add_function(wrap_pyfunction!(find_labels, module)?)?;
    module.add_function(wrap_pyfunction!(write_whole, module)?)?;
    module.add_function(wrap_pyfunction!(requirements, module)?)?;
    module.add_function(wrap_pyfunction!(rebase, module)?)?;
    module.add_function(wrap_pyfunction!(reduce, module)?)
}
