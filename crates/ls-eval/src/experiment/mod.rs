//! An experiment's settings, and the loop over its cells.

mod data;
mod runner;
mod selection;

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use ls_adapt::{Learner, Logistic};
use ls_quantify::Method;

use crate::cell::Cell;
use crate::error::{Error, Result, check_setting};
use crate::metric::Metric;
use crate::protocol::Protocol;
use crate::results::Results;
use data::Sha;
pub use data::{Data, Split};
use runner::Runner;

/// The most rows of results, which take about 5 GB.
const MAX_RESULTS: usize = 10_000_000;

/// Methods × data sets × splits, each scored on the same batches.
///
/// Each split divides a data set by class into source rows and a pool. Preprocessing, training,
/// fitting and selection see only the source rows. The pool is classified and encoded once.
#[derive(Clone)]
pub struct Experiment {
    data: Vec<Data>,
    methods: Vec<Candidates>,
    learners: Vec<(String, Arc<dyn Learner>)>,
    protocol: Protocol,
    source_shift: Option<Protocol>,
    metric: Metric,
    splits: usize,
    test_fraction: f64,
    folds: usize,
    min_class_rows: usize,
    standardize: bool,
    retrain: bool,
    intervals: bool,
    seed: u64,
}

/// A method's name, with the settings to choose among.
#[derive(Clone)]
struct Candidates {
    name: String,
    settings: Vec<(String, Arc<dyn Method>)>,
}

impl Experiment {
    /// An experiment with no data and no methods yet. It has 5 splits with 30% in the pool, and
    /// logistic regression on standardised features with 5 folds.
    ///
    /// Each split gives the protocol a seed of its own, which follows from [`seed`](Self::seed).
    pub fn new(protocol: Protocol) -> Self {
        Self {
            data: Vec::new(),
            methods: Vec::new(),
            learners: Vec::new(),
            protocol,
            source_shift: None,
            metric: Metric::AbsoluteError,
            splits: 5,
            test_fraction: 0.3,
            folds: 5,
            min_class_rows: 0,
            standardize: true,
            retrain: false,
            intervals: false,
            seed: 0,
        }
    }

    /// Adds a data set.
    #[must_use]
    pub fn data(mut self, data: Data) -> Self {
        self.data.push(data);
        self
    }

    /// Adds a method.
    #[must_use]
    pub fn method(self, name: &str, method: impl Method + 'static) -> Self {
        self.method_setting(name, name, method)
    }

    /// Adds one of several settings of a method. Each split uses the one with the least error on
    /// batches from half of its holdout, when fitted on the other half.
    #[must_use]
    pub fn method_setting(
        mut self,
        name: &str,
        setting: &str,
        method: impl Method + 'static,
    ) -> Self {
        let setting = (setting.to_owned(), Arc::new(method) as Arc<dyn Method>);
        match self.methods.iter_mut().find(|known| known.name == name) {
            Some(known) => known.settings.push(setting),
            None => {
                self.methods.push(Candidates { name: name.to_owned(), settings: vec![setting] })
            }
        }
        self
    }

    /// Adds a learner, in place of the default. Among several, each method selects its own, as
    /// it does a setting. Each is trained once per split.
    #[must_use]
    pub fn learner(mut self, name: &str, learner: impl Learner + 'static) -> Self {
        self.learners.push((name.to_owned(), Arc::new(learner)));
        self
    }

    /// Shifts the source too: each split keeps the largest subsample with a prior from `shift`.
    #[must_use]
    pub fn source_shift(self, shift: Protocol) -> Self {
        Self { source_shift: Some(shift), ..self }
    }

    /// Sets the error that selects settings and ranks methods. The default is absolute error.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Sets the number of splits of each data set.
    #[must_use]
    pub fn splits(self, splits: usize) -> Self {
        Self { splits, ..self }
    }

    /// Sets the share of each class that goes to the pool.
    #[must_use]
    pub fn test_fraction(self, test_fraction: f64) -> Self {
        Self { test_fraction, ..self }
    }

    /// Sets the folds of the cross-validation that gives the holdout.
    #[must_use]
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// Drops classes with fewer rows from feature tables of more than two classes.
    #[must_use]
    pub fn min_class_rows(self, min_class_rows: usize) -> Self {
        Self { min_class_rows, ..self }
    }

    /// Chooses whether features are standardised.
    #[must_use]
    pub fn standardize(self, standardize: bool) -> Self {
        Self { standardize, ..self }
    }

    /// Chooses whether to score retraining, which trains once per method and batch.
    #[must_use]
    pub fn retrain(self, retrain: bool) -> Self {
        Self { retrain, ..self }
    }

    /// Chooses whether to score 95% intervals. They cover a population's prior, so turning this
    /// on also makes the protocol [`iid`](Protocol::iid).
    #[must_use]
    pub fn intervals(self, intervals: bool) -> Self {
        let is_iid = intervals || self.protocol.is_iid;
        Self { intervals, protocol: self.protocol.iid(is_iid), ..self }
    }

    /// Sets the seed of the splits, the folds and the batches.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of cells: one for each data set, split and method.
    pub fn n_cells(&self) -> usize {
        self.data.len() * self.splits * self.methods.len()
    }

    /// Everything that the results depend on: version, settings, seed and data hashes.
    pub fn record(&self) -> Vec<(String, String)> {
        let names = |names: &mut dyn Iterator<Item = &String>| {
            names.cloned().collect::<Vec<_>>().join(", ")
        };
        let mut record: Vec<(String, String)> = [
            ("version", env!("CARGO_PKG_VERSION").to_owned()),
            ("seed", self.seed.to_string()),
            ("protocol", self.protocol.to_string()),
            (
                "source shift",
                self.source_shift.as_ref().map_or_else(|| "none".to_owned(), Protocol::shift_name),
            ),
            ("splits", self.splits.to_string()),
            ("test fraction", self.test_fraction.to_string()),
            ("folds", self.folds.to_string()),
            ("smallest class kept", self.min_class_rows.to_string()),
            ("standardize", self.standardize.to_string()),
            ("retrain", self.retrain.to_string()),
            ("intervals", self.intervals.to_string()),
            ("metric", self.metric.name().to_owned()),
            ("classifiers", names(&mut self.learners().iter().map(|learner| &learner.0))),
        ]
        .map(|(key, value)| (key.to_owned(), value))
        .into();
        record.push((
            "methods".to_owned(),
            names(&mut self.methods.iter().map(|method| &method.name)),
        ));
        let selected = self
            .methods
            .iter()
            .filter(|method| method.settings.iter().any(|setting| setting.0 != method.name));
        record.extend(selected.map(|method| {
            (
                format!("settings of {}", method.name),
                names(&mut method.settings.iter().map(|s| &s.0)),
            )
        }));
        record.extend(self.data.iter().map(|data| {
            (
                format!("data {}", data.name),
                format!("{} rows, SHA-256 {}", data.labels.len(), data.hash()),
            )
        }));
        record
    }

    /// Each split of each data set, so that another tool can be scored on the same batches.
    pub fn each_split(&self) -> impl Iterator<Item = Result<Split>> {
        self.data
            .iter()
            .flat_map(move |data| (0..self.splits).map(move |index| Split::new(self, data, index)))
    }

    /// Refuses settings that no cell could run with. Running does this first.
    pub fn check(&self) -> Result<()> {
        check_setting("the number of data sets", 0.0, !self.data.is_empty(), "at least 1")?;
        check_setting("the number of methods", 0.0, !self.methods.is_empty(), "at least 1")?;
        check_setting(
            "splits",
            self.splits as f64,
            (1..=1_000).contains(&self.splits),
            "from 1 to 1000",
        )?;
        check_setting("folds", self.folds as f64, self.folds >= 2, "at least 2")?;
        check_setting(
            "test_fraction",
            self.test_fraction,
            self.test_fraction > 0.0 && self.test_fraction < 1.0,
            "between 0 and 1",
        )?;
        let (mut names, mut batches) = (HashSet::new(), 0);
        for data in &self.data {
            if !names.insert(&data.name) {
                return Err(Error::DuplicateName { name: data.name.clone() });
            }
            // A class that is too small to split fails its own data set, and no other.
            match Split::new(self, data, 0) {
                Ok(split) => batches += split.batches.len(),
                Err(Error::TooFewRows { .. } | Error::Core(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let rows = batches * self.splits * self.methods.len();
        check_setting(
            "the number of result rows",
            rows as f64,
            rows <= MAX_RESULTS,
            "at most 10000000",
        )
    }

    /// Runs every cell. One that fails is recorded as failed, and the rest go on.
    pub fn run(&self) -> Result<Results> {
        self.resume(Vec::new(), |_| Ok(()))
    }

    /// Runs the cells that are not among `finished`, and hands each to `on_cell` as it ends.
    ///
    /// A finished cell from other settings or data is an error, and so is one from `on_cell`.
    pub fn resume(
        &self,
        mut finished: Vec<Cell>,
        mut on_cell: impl FnMut(&Cell) -> Result<(), Box<dyn std::error::Error + Send + Sync>>,
    ) -> Result<Results> {
        self.check()?;
        let (record, mut sha) = (self.record(), Sha::default());
        record.hash(&mut sha);
        let id = sha.hex();
        if finished.iter().any(|cell| cell.experiment != id) {
            return Err(Error::DifferentExperiment);
        }
        let mut cells = Vec::with_capacity(self.n_cells());
        for (data, split) in
            self.data.iter().flat_map(|data| (0..self.splits).map(move |split| (data, split)))
        {
            let mut runner = None;
            for method in &self.methods {
                let index = cells.len();
                if let Some(position) = finished.iter().position(|cell| cell.index == index) {
                    cells.push(finished.swap_remove(position).checked()?);
                    continue;
                }
                let outcome = match runner.get_or_insert_with(|| Runner::new(self, data, split)) {
                    Ok(runner) => runner.run(method).map_err(|error| error.to_string()),
                    Err(error) => Err(error.to_string()),
                };
                let (dataset, method) = (data.name.clone(), method.name.clone());
                cells.push(Cell { experiment: id.clone(), index, dataset, split, method, outcome });
                on_cell(&cells[index]).map_err(Error::Other)?;
            }
        }
        Ok(Results::new(record, self.metric, self.splits, self.methods.len(), cells))
    }

    fn learners(&self) -> Vec<(String, Arc<dyn Learner>)> {
        if self.learners.is_empty() {
            vec![("logistic".to_owned(), Arc::new(Logistic::new()))]
        } else {
            self.learners.clone()
        }
    }
}
