//! An experiment's settings.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ls_adapt::{Learner, Logistic};
use ls_quantify::{Method, OnFeatures};

use super::data::Data;
use super::outside::OutsideMethod;
use crate::error::{Error, Result};
use crate::metric::Metric;
use crate::protocol::Protocol;

/// Methods × data sets × splits, each scored on the same batches.
///
/// Each split divides a data set by class into source rows and a pool. Preprocessing, training,
/// fitting and selection see only the source rows. The pool is classified and encoded once.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub(super) data: Vec<Data>,
    pub(super) methods: Vec<Candidates>,
    pub(super) learners: Vec<NamedLearner>,
    pub(super) protocol: Protocol,
    pub(super) source_shift: Option<Protocol>,
    pub(super) metric: Metric,
    splits: Option<usize>,
    pub(super) reference: Option<String>,
    pub(super) test_fraction: f64,
    pub(super) folds: usize,
    pub(super) min_class_rows: usize,
    pub(super) standardize: bool,
    pub(super) retrain: bool,
    pub(super) intervals: bool,
    pub(super) seed: u64,
    stop: Arc<AtomicBool>,
}

#[derive(Clone, Debug)]
pub(super) struct NamedLearner {
    pub(super) name: String,
    pub(super) learner: Arc<dyn Learner>,
    pub(super) is_outside: bool,
}

/// A method's name, with any settings to choose among.
#[derive(Clone, Debug)]
pub(super) struct Candidates {
    pub(super) name: String,
    pub(super) estimator: Estimator,
}

#[derive(Clone, Debug)]
pub(super) enum Estimator {
    OnScores(Vec<(String, Arc<dyn Method>)>),
    OnFeatures(Arc<dyn OnFeatures>),
    Outside(Arc<dyn OutsideMethod>),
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
            splits: None,
            reference: None,
            test_fraction: 0.3,
            folds: 5,
            min_class_rows: 0,
            standardize: true,
            retrain: false,
            intervals: false,
            seed: 0,
            stop: Arc::default(),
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
            Some(Candidates { estimator: Estimator::OnScores(settings), .. }) => {
                settings.push(setting);
                self
            }
            _ => self.with(name, Estimator::OnScores(vec![setting])),
        }
    }

    /// Adds a method that needs no classifier. Its estimates correct the first learner's classifier.
    #[must_use]
    pub(crate) fn method_on_features(
        self,
        name: &str,
        method: impl Into<Arc<dyn OnFeatures>>,
    ) -> Self {
        self.with(name, Estimator::OnFeatures(method.into()))
    }

    fn with(mut self, name: &str, estimator: Estimator) -> Self {
        self.methods.push(Candidates { name: name.to_owned(), estimator });
        self
    }

    /// Adds a learner, in place of the default. Among several, each method selects its own, as
    /// it does a setting. Each is trained once per split.
    #[must_use]
    pub fn learner(mut self, name: &str, learner: impl Learner + 'static) -> Self {
        self.learners.push(NamedLearner {
            name: name.to_owned(),
            learner: Arc::new(learner),
            is_outside: false,
        });
        self
    }

    /// Adds a learner that keeps its own copy of the data. Its three features are the position of the data set, the row's
    /// number, and 0 or, for a row of a sample, that sample's number from 1.
    #[must_use]
    pub fn outside_learner(mut self, name: &str, learner: impl Learner + 'static) -> Self {
        self.learners.push(NamedLearner {
            name: name.to_owned(),
            learner: Arc::new(learner),
            is_outside: true,
        });
        self
    }

    /// Adds a method that reads the data itself. Its estimates correct the first learner's classifier.
    #[must_use]
    pub fn outside_method(self, name: &str, method: impl OutsideMethod + 'static) -> Self {
        self.with(name, Estimator::Outside(Arc::new(method)))
    }

    /// Lets another thread end a run with [`Error::Stopped`], after the batch or the fit in hand.
    #[must_use]
    pub fn stop_when(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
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

    /// Chooses the method that the reports test against each other one. The default is `auto`, or else the first.
    #[must_use]
    pub fn reference(self, method: &str) -> Self {
        Self { reference: Some(method.to_owned()), ..self }
    }

    /// Sets the number of splits of each data set. The default is 5, or 1 if all have fixed samples, where only the folds differ.
    #[must_use]
    pub fn splits(self, splits: usize) -> Self {
        Self { splits: Some(splits), ..self }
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

    /// Chooses whether features are standardised. They never are for a learner that
    /// [needs them raw](Learner::needs_raw_features).
    #[must_use]
    pub fn standardize(self, standardize: bool) -> Self {
        Self { standardize, ..self }
    }

    /// Chooses whether to score retraining, which trains once per method and batch.
    #[must_use]
    pub fn retrain(self, retrain: bool) -> Self {
        Self { retrain, ..self }
    }

    /// Chooses whether to score the 95% intervals of every batch, as [`Protocol::periods`] always
    /// does, and not of 20 in each split. They cover a population's prior, so turning this on also
    /// makes the protocol [`iid`](Protocol::iid).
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
        self.data.len() * self.n_splits() * self.methods.len()
    }

    pub(super) fn n_splits(&self) -> usize {
        self.splits.unwrap_or(if self.data.iter().all(|data| data.samples.is_some()) {
            1
        } else {
            5
        })
    }

    pub(super) fn learners(&self) -> Vec<NamedLearner> {
        if self.learners.is_empty() {
            Self::new(Protocol::uniform()).learner("logistic", Logistic::new()).learners
        } else {
            self.learners.clone()
        }
    }

    pub(super) fn go_on(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }

    /// Works on each batch: across threads, unless they must take turns.
    pub(super) fn each_batch<T: Send>(
        &self,
        indices: std::ops::Range<usize>,
        takes_turns: bool,
        work: impl Fn(usize) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        let work = |offset| self.go_on().and_then(|()| work(indices.start + offset));
        if takes_turns {
            (0..indices.len()).map(work).collect()
        } else {
            ls_kernels::try_map_indices(indices.len(), work)
        }
    }
}
