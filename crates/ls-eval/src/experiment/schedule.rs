//! The loop over an experiment's cells, and what lets a stopped one resume.

use std::collections::HashSet;
use std::hash::Hash;

use super::data::Sha;
use super::runner::Runner;
use super::settings::{Experiment, NamedLearner};
use super::split::Split;
use crate::error::{Error, Result, check_setting};
use crate::protocol::Protocol;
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
        for method in &self.methods {
            if method.settings.iter().any(|(setting, _)| *setting != method.name) {
                let settings = names(&mut method.settings.iter().map(|(setting, _)| setting));
                record.push((format!("settings of {}", method.name), settings));
            }
            let definitions: Vec<String> = method
                .settings
                .iter()
                .map(|(_, method)| method.definition())
                .chain(method.outside.iter().map(|outside| format!("{outside:?}")))
                .collect();
            record.push((format!("method {}", method.name), definitions.join("; ")));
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
        let mut names = HashSet::new();
        let mut batches = 0;
        for data in &self.data {
            if !names.insert(&data.name) {
                return Err(Error::DuplicateName { name: data.name.clone() });
            }
            // A class that is too small to split fails its own data set, and no other.
            match Split::new(self, data, 0) {
                Ok(split) => batches += split.batches.len(),
                Err(Error::TooFewRows { .. } | Error::NoSourceRows { .. } | Error::Core(_)) => {}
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
        for (data, split) in
            (0..self.data.len()).flat_map(|data| (0..self.splits).map(move |split| (data, split)))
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
                self.go_on()?;
                let dataset = self.data[data].name.clone();
                let method = method.name.clone();
                cells.push(Cell { experiment: id.clone(), index, dataset, split, method, outcome });
                on_cell(&cells[index]).map_err(Error::Other)?;
            }
        }
        Ok(Results::new(record, self.metric, self.splits, self.methods.len(), cells))
    }
}
