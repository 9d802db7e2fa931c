//! What one delivery of rows gave.

use ls_analyze::{Analysis, CorrectedRows, Report, Target};
use ls_quantify::Warning;

use crate::alarm::Alarm;
use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::intake::Sorter;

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
}

impl Update {
    /// The first period that changed, and all after it. Some may have been given before, with other numbers.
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

    /// The rows that were counted in a period before the latest that there was.
    pub fn late_rows(&self) -> u64 {
        self.late_rows
    }

    /// What to know about the delivery, and those of its periods' warnings
    /// that no alarm speaks for.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// How the times were read, in words that follow "Read the times".
    pub fn reading(&self) -> String {
        self.clock.describe()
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
        let mut names: Vec<(f64, String)> = Vec::new();
        let mut runs = Vec::new();
        for stamp in self.clock.stamps(times)? {
            let (position, _) = self.sorter.place(&self.clock, stamp)?;
            if names.last().is_none_or(|(last, _)| *last != position) {
                names.push((position, self.clock.name(position)));
            }
            runs.push(names.len() - 1);
        }
        let names = runs.iter().map(|&run| names[run].1.as_str());
        let corrections = self.update.analysis.as_ref().ok_or(Error::RowsChanged)?.corrections();
        Ok(corrections.correct(&Target::new(target.posteriors()).groups(names)?)?)
    }
}
