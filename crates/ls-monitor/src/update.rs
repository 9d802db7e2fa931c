//! What one delivery of rows gave.

use std::collections::HashMap;

use ls_analyze::{Analysis, CorrectedRows, Report, Target};
use ls_quantify::Warning;

use crate::alarm::Alarm;
use crate::clock::{Clock, ordered};
use crate::error::{Error, Result};
use crate::ledger::{Place, Sorter};

/// One period's estimate and alarms.
#[derive(Clone, Debug)]
pub struct Period {
    pub(crate) report: Report,
    pub(crate) uncorrected: Vec<f64>,
    pub(crate) alarms: Vec<Alarm>,
}

impl Period {
    /// Its name, such as `2026-03-04`, `2026-W10` or `rows 1-1000`.
    pub fn name(&self) -> &str {
        self.report.group().unwrap_or_default()
    }

    /// Its estimate, which draws on earlier periods, and its tests, which are of its own rows.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The share of its rows that the classifier gives to each class.
    pub fn uncorrected(&self) -> &[f64] {
        &self.uncorrected
    }

    /// The changes that became clear in it.
    pub fn alarms(&self) -> &[Alarm] {
        &self.alarms
    }

    /// The line that the command prints: `period`, `alarms` and `uncorrected`, then the report's keys.
    pub fn to_json(&self) -> String {
        let own = serde_json::json!({ "period": self.name(), "alarms": self.alarms, "uncorrected": self.uncorrected }).to_string();
        format!("{},{}", &own[..own.len() - 1], &self.report.to_json()[1..])
    }
}

/// The result of [`Monitor::update`](crate::Monitor::update).
#[derive(Debug)]
pub struct Update {
    pub(crate) periods: Vec<Period>,
    pub(crate) new_alarms: usize,
    pub(crate) repeated_rows: u64,
    pub(crate) late_rows: u64,
    pub(crate) warnings: Vec<Warning>,
    /// Of every period that has a row in the delivery.
    pub(crate) analysis: Option<Analysis>,
    pub(crate) clock: Clock,
    pub(crate) sorter: Sorter,
    /// The names of the periods before the delivery, and by position those of the others.
    pub(crate) old_names: Vec<String>,
    pub(crate) new_names: HashMap<i64, String>,
}

impl Update {
    /// The periods that gained rows, in order. The first may have been given before, when it had fewer.
    pub fn periods(&self) -> &[Period] {
        &self.periods
    }

    /// The number of their alarms that no earlier update gave.
    pub fn new_alarms(&self) -> usize {
        self.new_alarms
    }

    /// The rows that were skipped because they had been counted.
    pub fn repeated_rows(&self) -> u64 {
        self.repeated_rows
    }

    /// The rows that were left out because later ones had been counted, and that are not known to be repeats.
    pub fn late_rows(&self) -> u64 {
        self.late_rows
    }

    /// What to know about the delivery, such as that it had late rows, and those of its periods' warnings
    /// that no alarm speaks for.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Starts another pass over the same rows, to correct each for its period.
    pub fn correcting(&self) -> Correcting<'_> {
        Correcting { update: self, clock: self.clock.clone(), sorter: self.sorter.clone() }
    }
}

/// A pass that corrects, and decides on, the rows of an [`Update`].
#[derive(Debug)]
pub struct Correcting<'a> {
    update: &'a Update,
    clock: Clock,
    sorter: Sorter,
}

impl Correcting<'_> {
    /// Takes the next block. A row that was skipped is corrected as its period's others were.
    ///
    /// # Errors
    ///
    /// Other rows than those of the update.
    pub fn correct(&mut self, target: &Target<'_>, times: &[&str]) -> Result<CorrectedRows> {
        let Update { analysis, old_names, new_names, .. } = self.update;
        let name = |stamp| match self.sorter.place(stamp)? {
            Place::Old(record) => old_names.get(record).map(String::as_str),
            Place::New(position) => new_names.get(&ordered(position)).map(String::as_str),
        };
        let names: Vec<&str> = self
            .clock
            .stamps(times)?
            .into_iter()
            .map(name)
            .collect::<Option<_>>()
            .ok_or(Error::RowsChanged)?;
        let corrections = analysis.as_ref().ok_or(Error::RowsChanged)?.corrections();
        Ok(corrections.correct(&Target::new(target.posteriors()).groups(names)?)?)
    }
}
