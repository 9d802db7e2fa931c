//! Experiments: settings and data in, and results out.

mod caller;
mod data;
mod outside;
mod results;
pub mod samples;
pub mod singly;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ls_eval::Experiment;
use pyo3::prelude::*;

use crate::arguments::value_error;
use caller::Caller;
use data::Data;
use outside::Outside;
pub use results::Results;

/// A built-in method's text, or one of Python's wrappers.
#[derive(FromPyObject)]
enum Method {
    BuiltIn(String),
    OnScores { on_scores: Py<PyAny>, definition: String },
    OnRows { on_rows: Py<PyAny>, definition: String },
}

#[derive(FromPyObject)]
enum Learner {
    BuiltIn(String),
    OnRows { on_rows: Py<PyAny>, definition: String },
}

/// The attributes of Python's `Study`.
#[derive(FromPyObject)]
pub struct Study {
    data: Vec<Data>,
    methods: Vec<(String, Method)>,
    classifiers: Vec<Learner>,
    protocol: String,
    source_shift: Option<String>,
    metric: String,
    batches: Option<usize>,
    batch_size: usize,
    splits: Option<usize>,
    reference: Option<String>,
    test_fraction: f64,
    folds: usize,
    min_class_rows: usize,
    standardize: bool,
    retrain: bool,
    intervals: bool,
    seed: u64,
}

impl Study {
    fn experiment(self, data: Vec<ls_eval::Data>, caller: &Caller) -> ls_eval::Result<Experiment> {
        let mut experiment =
            Experiment::new(singly::protocol(&self.protocol, self.batches, self.batch_size)?)
                .seed(self.seed)
                .metric(self.metric.parse()?)
                .test_fraction(self.test_fraction)
                .folds(self.folds)
                .min_class_rows(self.min_class_rows)
                .standardize(self.standardize)
                .retrain(self.retrain)
                .intervals(self.intervals);
        if let Some(splits) = self.splits {
            experiment = experiment.splits(splits);
        }
        if let Some(method) = &self.reference {
            experiment = experiment.reference(method);
        }
        if let Some(shift) = self.source_shift {
            experiment = experiment.source_shift(shift.parse()?);
        }
        for (name, method) in self.methods {
            experiment = match method {
                Method::BuiltIn(spec) => experiment.method_from(&name, &spec)?,
                Method::OnScores { on_scores, definition } => {
                    experiment.method(&name, Outside::new(caller, on_scores, definition))
                }
                Method::OnRows { on_rows, definition } => {
                    experiment.outside_method(&name, Outside::new(caller, on_rows, definition))
                }
            };
        }
        for learner in self.classifiers {
            experiment = match learner {
                Learner::BuiltIn(spec) => experiment.learner_from(&spec)?,
                Learner::OnRows { on_rows, definition } => experiment.outside_learner(
                    &definition,
                    Outside::new(caller, on_rows, definition.clone()),
                ),
            };
        }
        Ok(data.into_iter().fold(experiment, Experiment::data))
    }
}

/// Runs the study, and calls `on_cell` with the number of cells as each ends. With `threads` of 0, it uses every core.
#[pyfunction]
pub fn evaluate(
    py: Python<'_>,
    mut study: Study,
    threads: usize,
    on_cell: Py<PyAny>,
) -> PyResult<Results> {
    // Its threads wait for Python, whose own calls into the library need the global pool to be free.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(value_error)?;
    let on_cell = Arc::new(on_cell);
    let run = move |caller: Caller, stop: Arc<AtomicBool>| {
        pool.install(|| {
            let data = study
                .data
                .drain(..)
                .map(|data| data.into_library(&caller))
                .collect::<PyResult<_>>()?;
            let experiment = study.experiment(data, &caller).map_err(value_error)?.stop_when(stop);
            let n_cells = experiment.n_cells();
            let results = experiment.resume(Vec::new(), |_| {
                let on_cell = Arc::clone(&on_cell);
                caller.call(move |py| on_cell.call1(py, (n_cells,)).map(drop))
            });
            results.map_err(value_error)
        })
    };
    caller::serve(py, run)?.map(Results)
}
