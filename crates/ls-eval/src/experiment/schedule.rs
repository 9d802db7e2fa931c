//! The loop over an experiment's cells, and what lets a stopped one resume.

use std::collections::HashSet;
use std::hash::Hash;

use super::data::Sha;
use super::model::Models;
use super::runner::Runner;
use super::sample_runner;
use super::settings::{Candidates, Estimator, Experiment, NamedLearner};
use super::split::Split;
use crate::error::{Error, Result, check_setting};
use crate::protocol::Protocol;
use crate::results::cell::Outcome;
use crate::results::{Cell, Results};

/// The most rows of results, which take about 5 GB.
const MAX_RESULTS: usize = 10_000_000;

impl Experiment {
    /// Everything that the results depend on: version, settings, seed and data hashes.
    pub fn record(&self) -> Vec<(String, String)> {
        let names = |names: &mut dyn Iterator<Item = &String>| {
            names.cloned().collect::<Vec<_>>().join(", ")
        };
        let mut record: Vec<(String, String)> = [
            ("version", env!("CARGO_PKG_VERSION").to_owned()),
            ("seed", self.seed.to_string()),
            (
                "protocol",
                if self.data.iter().all(|data| data.samples.is_some()) {
                    "fixed samples".to_owned()
                } else {
                    self.protocol.to_string()
                },
            ),
            (
                "source shift",
                self.source_shift.as_ref().map_or_else(|| "none".to_owned(), Protocol::shift_name),
            ),
            ("splits", self.n_splits().to_string()),
            ("test fraction", self.test_fraction.to_string()),
            ("folds", self.folds.to_string()),
            ("smallest class kept", self.min_class_rows.to_string()),
            ("standardize", self.standardize.to_string()),
            ("retrain", self.retrain.to_string()),
            ("intervals", self.intervals.to_string()),
            ("metric", self.metric.name().to_owned()),
            ("classifiers", names(&mut self.learners().iter().map(|learner| &learner.name))),
        ]
        .map(|(key, value)| (key.to_owned(), value))
        .into();
        record.push((
            "methods".to_owned(),
            names(&mut self.methods.iter().map(|method| &method.name)),
        ));
        // A name need not say what its settings are, so each one's definition is recorded too.
        for NamedLearner { name, learner, .. } in self.learners() {
            record.push((format!("classifier {name}"), learner.definition()));
        }
        for Candidates { name, estimator } in &self.methods {
            let definition = match estimator {
                Estimator::OnScores(settings) => {
                    if settings.iter().any(|(setting, _)| setting != name) {
                        let settings = names(&mut settings.iter().map(|(setting, _)| setting));
                        record.push((format!("settings of {name}"), settings));
                    }
                    Vec::from_iter(settings.iter().map(|(_, method)| method.definition()))
                        .join("; ")
                }
                Estimator::OnFeatures(method) => format!("{method:?}"),
                Estimator::Outside(method) => format!("{method:?}"),
            };
            record.push((format!("method {name}"), definition));
        }
        record.extend(self.data.iter().map(|data| {
            (
                format!("data {}", data.name),
                format!("{} rows, SHA-256 {}", data.labels.len(), data.hash()),
            )
        }));
        record
    }

    /// Refuses settings that no cell could run with. Running does this first.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`], [`Error::DuplicateName`], or a protocol that cannot draw its batches.
    pub fn check(&self) -> Result<()> {
        check_setting("the number of data sets", 0.0, !self.data.is_empty(), "at least 1")?;
        check_setting("the number of methods", 0.0, !self.methods.is_empty(), "at least 1")?;
        check_setting(
            "splits",
            self.n_splits() as f64,
            (1..=1_000).contains(&self.n_splits()),
            "from 1 to 1000",
        )?;
        check_setting("folds", self.folds as f64, self.folds >= 2, "at least 2")?;
        check_setting(
            "test_fraction",
            self.test_fraction,
            self.test_fraction > 0.0 && self.test_fraction < 1.0,
            "between 0 and 1",
        )?;
        self.reference_position()?;
        let mut names = HashSet::new();
        let mut batches = 0;
        for data in &self.data {
            if !names.insert(&data.name) {
                return Err(Error::DuplicateName { name: data.name.clone() });
            }
            // A class that is too small to split fails its own data set, and no other.
            match Split::new(self, data, 0) {
                Ok(split) => {
                    batches += data
                        .samples
                        .as_ref()
                        .map_or(split.batches.len(), |samples| samples.truths.len())
                }
                Err(Error::TooFewRows { .. } | Error::NoSourceRows { .. } | Error::Core(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let rows = batches * self.n_splits() * self.methods.len();
        check_setting(
            "the number of result rows",
            rows as f64,
            rows <= MAX_RESULTS,
            "at most 10000000",
        )
    }

    fn reference_position(&self) -> Result<usize> {
        let position = |name: &str| self.methods.iter().position(|method| method.name == name);
        let Some(name) = &self.reference else { return Ok(position("auto").unwrap_or(0)) };
        position(name).ok_or_else(|| {
            let names =
                Vec::from_iter(self.methods.iter().map(|method| method.name.as_str())).join(", ");
            Error::Spec {
                spec: name.clone(),
                problem: format!("the reference must be one of the methods: {names}"),
            }
        })
    }

    /// The outcome of each of these methods on one split, as it is asked for.
    fn outcomes<'a>(
        &'a self,
        data: usize,
        split: usize,
        methods: Vec<&'a Candidates>,
    ) -> Result<Box<dyn Iterator<Item = Result<Outcome, String>> + 'a>> {
        let models = Models::new(self, data, split)?;
        if let Some(samples) = &self.data[data].samples {
            return Ok(Box::new(sample_runner::run(&models, samples, &methods)?.into_iter()));
        }
        let runner = Runner::new(models)?;
        Ok(Box::new(
            methods
                .into_iter()
                .map(move |method| runner.run(method).map_err(|error| error.to_string())),
        ))
    }

    /// Runs every cell. One that fails is recorded as failed, and the rest go on.
    ///
    /// # Errors
    ///
    /// Those of [`check`](Self::check).
    pub fn run(&self) -> Result<Results> {
        self.resume(Vec::new(), |_| Ok(()))
    }

    /// Runs the cells that are not among `finished`, and hands each to `on_cell` as it ends.
    ///
    /// A finished cell from other settings or data is an error, and so is one from `on_cell`.
    ///
    /// # Errors
    ///
    /// Those of [`check`](Self::check), [`Error::DifferentExperiment`], and those of `on_cell`.
    pub fn resume(
        &self,
        mut finished: Vec<Cell>,
        mut on_cell: impl FnMut(&Cell) -> Result<(), Box<dyn std::error::Error + Send + Sync>>,
    ) -> Result<Results> {
        self.check()?;
        let record = self.record();
        let mut sha = Sha::default();
        record.hash(&mut sha);
        let id = sha.hex();
        if finished.iter().any(|cell| cell.experiment != id) {
            return Err(Error::DifferentExperiment);
        }
        let mut cells = Vec::with_capacity(self.n_cells());
        for (data, split) in (0..self.data.len())
            .flat_map(|data| (0..self.n_splits()).map(move |split| (data, split)))
        {
            let is_left =
                |&(index, _): &(usize, _)| !finished.iter().any(|cell| cell.index == index);
            let left = Vec::from_iter(
                (cells.len()..).zip(&self.methods).filter(is_left).map(|(_, method)| method),
            );
            let mut outcomes = None;
            for method in &self.methods {
                let index = cells.len();
                if let Some(position) = finished.iter().position(|cell| cell.index == index) {
                    cells.push(finished.swap_remove(position).checked()?);
                    continue;
                }
                let outcome = match outcomes
                    .get_or_insert_with(|| self.outcomes(data, split, left.clone()))
                {
                    Ok(outcomes) => outcomes.next().expect("each method that is left has one"),
                    Err(error) => Err(error.to_string()),
                };
                self.go_on()?;
                let dataset = self.data[data].name.clone();
                let method = method.name.clone();
                cells.push(Cell { experiment: id.clone(), index, dataset, split, method, outcome });
                on_cell(&cells[index]).map_err(Error::Other)?;
            }
        }
        Ok(Results {
            record,
            metric: self.metric,
            n_splits: self.n_splits(),
            n_methods: self.methods.len(),
            reference: self.reference_position()?,
            test_fraction: self.test_fraction,
            cells,
        })
    }
}
