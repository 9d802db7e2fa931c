//! From the sums of one delivery to the next state, and to what is reported.

use std::collections::BTreeMap;

use ls_analyze::{Analysis, Finding};
use ls_core::{Prior, Weights};
use ls_quantify::{CalibratedBy, Covers, Estimate, Interval, Warning, WarningKind};

use crate::alarm::Alarm;
use crate::clock::{Clock, ordered};
use crate::doubts;
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::intake::Intake;
use crate::ledger::Sorter;
use crate::record::Record;
use crate::state::State;
use crate::tally::{Cells, Labels, Lines};
use crate::update::{Period, Update};

pub(crate) struct Delivery<'a> {
    pub(crate) fit: &'a Fit,
    /// As it was before.
    pub(crate) state: &'a State,
}

impl Delivery<'_> {
    /// The state after a delivery, and what it gave.
    pub(crate) fn take(
        &self,
        intake: Intake<'_>,
        clock: &Clock,
        sorter: Sorter,
    ) -> Result<(State, Update)> {
        let Intake { mut new, old, latest, delivery, .. } = intake;
        let before = &self.state.records;
        let mut state = self.state.clone();
        state.habits = clock.habits;
        let [repeated_rows, late_rows] = self.skipped(&old, delivery);
        for (&index, (_, labels)) in &old {
            let record = &mut state.records[index];
            // Labels that come again replace those that came before, if there are as many.
            if labels.rows >= record.labels.rows && labels.rows > 0.0 {
                record.labels = labels.clone();
                if let Some(open) = new.get_mut(&ordered(record.position)) {
                    open.labels = open.labels.replacing(&before[index].labels, labels);
                }
            }
        }
        if sorter.recounts_open {
            state.ledger.latest = None;
        }
        if let Some((instant, lines)) = latest {
            state.ledger.note(instant, lines);
            state.ledger.last_delivery = delivery;
        }

        let was_open = state.records.pop();
        let first = state.records.len();
        let mut findings = Vec::new();
        let mut engine = state.engine.clone();
        for (index, tally) in new.values().enumerate() {
            if index + 1 == new.len() {
                state.engine = engine.clone();
                state.open = Some(tally.clone());
            }
            let (finding, record) =
                engine.step(self.fit, &state.records, clock.name(tally.position), tally)?;
            findings.push(finding);
            state.records.push(record);
        }
        check_stray(&state.records)?;
        state.has_failed = engine.assumption.has_failed();
        for &index in old.keys().filter(|&&index| index < first) {
            findings.push(self.finding(&state.records[index])?);
        }
        let analysis =
            (!findings.is_empty()).then(|| self.fit.analyzer.analysis_of(findings)).transpose()?;

        let mut periods = Vec::new();
        for (record, report) in
            state.records[first..].iter_mut().zip(analysis.iter().flat_map(Analysis::reports))
        {
            if let Some(performance) = report.performance() {
                let ranges =
                    [performance.before(), performance.after().unwrap_or(performance.before())]
                        .map(|found| found.accuracy());
                record.accuracy = ranges.map(|range| [range.value(), range.lower(), range.upper()]);
            }
            periods.push(Period {
                report,
                uncorrected: record.uncorrected.clone(),
                alarms: record.alarms.clone(),
            });
        }
        let new_alarms = keep_news(&mut periods, was_open.as_ref().zip(state.records.get(first)));
        let mut warnings = self.warnings(&state, late_rows, &sorter);
        warnings.extend(doubts::of_periods(&periods));
        let update = Update {
            periods,
            new_alarms,
            repeated_rows,
            late_rows,
            warnings,
            analysis,
            clock: clock.clone(),
            sorter,
            old_names: before.iter().map(|record| record.name.clone()).collect(),
            new_names: state.records[first..]
                .iter()
                .map(|record| (ordered(record.position), record.name.clone()))
                .collect(),
        };
        Ok((state, update))
    }

    /// How many of the old rows are known to have been counted, and how many are not.
    fn skipped(&self, old: &BTreeMap<usize, (Lines, Labels)>, delivery: Lines) -> [u64; 2] {
        let State { records, ledger, .. } = self.state;
        let all = Lines::sum(old.values().map(|(lines, _)| *lines));
        if all == Lines::sum(records.iter().map(|record| record.lines))
            || delivery == ledger.last_delivery
        {
            return [all.count, 0];
        }
        let repeated = |(&index, (lines, labels)): (&usize, &(Lines, Labels))| {
            let counted = records[index].lines;
            let is_known =
                *lines == counted || ledger.knows(*lines) || labels.rows >= lines.count as f64;
            if is_known || lines.count > counted.count { lines.count.min(counted.count) } else { 0 }
        };
        let repeated: u64 = old.iter().map(repeated).sum();
        [repeated, all.count - repeated]
    }

    fn warnings(&self, state: &State, late_rows: u64, sorter: &Sorter) -> Vec<Warning> {
        let added = self.state.records.last().filter(|_| sorter.adds_to_latest).map(|open| {
            let message = format_args!(
                "rows with the latest time of {} were added to those that had been counted; any that came both times now count twice",
                open.name
            );
            Warning::new(WarningKind::LateRows, message)
        });
        let late = (late_rows > 0).then(|| {
            let message = format_args!(
                "{late_rows} rows were left out, since later ones have been counted; if they are new and should count, \
                 start a new state from all the rows"
            );
            Warning::new(WarningKind::LateRows, message)
        });
        let has_no_labels =
            self.fit.use_labels && state.records.iter().all(|record| record.labels.rows == 0.0);
        let no_labels = has_no_labels.then(|| {
            Warning::new(
                WarningKind::NoLabels,
                "no row has a label yet, so nothing anchors the estimates",
            )
        });
        late.into_iter().chain(added).chain(no_labels).collect()
    }

    /// A closed period's estimate again, to correct its rows by.
    fn finding(&self, record: &Record) -> Result<Finding> {
        let mix = Prior::new(record.estimate.iter().copied())?;
        let plain = Estimate::from_prior(self.fit.gauge.source_prior().clone(), mix.clone())?;
        let interval = Interval::new(
            self.fit.level,
            record.lower.clone(),
            record.upper.clone(),
            Covers::PopulationPrior,
        )?;
        let estimate = plain
            .revised(mix, Weights::new(record.weights.iter().copied())?)
            .with_calibration(record.calibrated_by.as_deref().and_then(CalibratedBy::named));
        // Its own cells are not kept, and a correction does not depend on them.
        let tests = self.fit.analyzer.tests();
        let cells = Cells {
            rows: record.rows,
            by_mass: vec![1.0; tests.n_cells()],
            by_squares: vec![1.0; tests.n_cells()],
        };
        Ok(Finding {
            group: record.name.clone(),
            cells: cells.summary(tests),
            estimate,
            interval,
            inputs: None,
        })
    }
}

/// Drops the period that was open, if it has gained nothing, and counts the alarms that were not given before.
/// `open` has that period's record as it was and as it is.
fn keep_news(periods: &mut Vec<Period>, open: Option<(&Record, &Record)>) -> usize {
    let mut given = 0;
    match open {
        Some((before, now)) if before.lines == now.lines => drop(periods.remove(0)),
        Some((before, now)) => {
            let was_given = |alarm: &&Alarm| {
                before.alarms.iter().any(|old| (old.kind, &old.class) == (alarm.kind, &alarm.class))
            };
            given = now.alarms.iter().filter(was_given).count();
        }
        None => {}
    }
    periods.iter().map(|period| period.alarms.len()).sum::<usize>() - given
}

/// A mistyped year would close every period up to it, and so turn all later rows away.
fn check_stray(records: &[Record]) -> Result<()> {
    const FAR: f64 = 100.0;
    const FEWER: u64 = 20;
    match records {
        [.., first, second, last]
            if last.position - second.position > FAR * (second.position - first.position)
                && FEWER * last.lines.count <= second.lines.count =>
        {
            Err(Error::StrayPeriod { period: last.name.clone() })
        }
        _ => Ok(()),
    }
}
