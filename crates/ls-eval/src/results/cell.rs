//! The unit in which an experiment is run and stored.

use ls_core::Posteriors;

use crate::error::{Error, Result};
use crate::metric::Metric;
use crate::metrics;

/// How a batch was predicted, in the order of [`BatchResult::adaptation`].
pub(crate) const ADAPTATIONS: [&str; 5] =
    ["none", "rescale", "retrain", "true_rescale", "true_retrain"];

/// One method on one split of one data set. With the `serde` feature, it can be stored.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cell {
    /// The hash of the experiment's record.
    pub(crate) experiment: String,
    pub(crate) index: usize,
    pub(crate) dataset: String,
    pub(crate) split: usize,
    pub(crate) method: String,
    pub(crate) outcome: Result<Outcome, String>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Outcome {
    pub(crate) classifier: String,
    pub(crate) setting: String,
    pub(crate) classes: Vec<String>,
    pub(crate) split_warnings: Vec<String>,
    /// How many batches had each kind of warning.
    pub(crate) warned_batches: Vec<(String, usize)>,
    pub(crate) fit_seconds: f64,
    pub(crate) estimate_seconds: f64,
    pub(crate) batches: Vec<BatchResult>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct BatchResult {
    pub(crate) period: Option<String>,
    pub(crate) rows: usize,
    /// In the experiment's metric, the errors of keeping the source prior and of PCC.
    pub(crate) baselines: [f64; 2],
    /// The absolute error of assuming no shift.
    pub(crate) shift: f64,
    /// In the order of [`Metric::ALL`].
    pub(crate) errors: Vec<f64>,
    /// Coverage and width.
    pub(crate) interval: Option<[f64; 2]>,
    pub(crate) adaptation: [Option<Scores>; 5],
    pub(crate) true_prior: Vec<f64>,
    pub(crate) estimated_prior: Vec<f64>,
}

/// A classifier's scores on a batch, in the order of [`Scores::NAMES`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Scores(pub(crate) [f64; 4]);

impl Scores {
    pub(crate) const NAMES: [&str; 4] = ["accuracy", "macro_f1", "log_loss", "brier"];

    pub(crate) fn of(labels: &[usize], posteriors: &Posteriors) -> Result<Self> {
        let [accuracy, f1] = metrics::accuracy_and_f1(labels, posteriors)?;
        Ok(Self([
            accuracy,
            f1,
            metrics::log_loss(labels, posteriors)?,
            metrics::brier_score(labels, posteriors)?,
        ]))
    }
}

impl BatchResult {
    pub(crate) fn accuracy(&self, adaptation: usize) -> Option<f64> {
        Some(self.adaptation[adaptation]?.0[0])
    }
}

impl Cell {
    /// Its position among the experiment's cells, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The data set's name.
    pub fn dataset(&self) -> &str {
        &self.dataset
    }

    /// The split's number, from 0.
    pub fn split(&self) -> usize {
        self.split
    }

    /// The method's name.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// Why it failed, if it did.
    pub fn failure(&self) -> Option<&str> {
        self.outcome.as_ref().err().map(String::as_str)
    }

    /// Each batch's error. There are none if it failed.
    pub fn errors(&self, metric: Metric) -> impl Iterator<Item = f64> {
        self.batches().iter().map(move |batch| batch.errors[metric as usize])
    }

    pub(crate) fn batches(&self) -> &[BatchResult] {
        self.outcome.as_ref().map_or(&[], |outcome| &outcome.batches)
    }

    /// Refuses a stored cell whose lists have the wrong lengths.
    pub(crate) fn checked(self) -> Result<Self> {
        let n_classes = self.outcome.as_ref().map_or(0, |outcome| outcome.classes.len());
        let lengths = |batch: &BatchResult| {
            [batch.errors.len(), batch.true_prior.len(), batch.estimated_prior.len()]
        };
        let is_whole = self
            .batches()
            .iter()
            .all(|batch| lengths(batch) == [Metric::ALL.len(), n_classes, n_classes]);
        if is_whole { Ok(self) } else { Err(Error::DifferentExperiment) }
    }
}
