//! From the sums of one delivery to the next state, and to what is reported.

use ls_analyze::{Analysis, Finding, OwnDecisions};
use ls_core::{Prior, Weights};
use ls_kernels::median;
use ls_quantify::{CalibratedBy, Covers, Estimate, Interval, Warning, WarningKind};

use crate::accuracy::accuracy_fell;
use crate::alarm::Alarm;
use crate::clock::{Clock, ordered};
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::intake::Intake;
use crate::record::Record;
use crate::state::State;
use crate::tally::{Cells, Tally};
use crate::unlisted::relabel;
use crate::update::{Period, Update};
use crate::warnings;

/// The engine is saved as it was so many periods before the last. Only a change to an earlier period makes it
/// start over.
const CHECKPOINT: usize = 10;

/// The last rows are taken for mistyped if they are so many periods ahead, and under this part of a usual period's.
const FAR_PERIODS: f64 = 300.0;
const FEW_ROWS: f64 = 0.1;

pub(crate) struct Delivery<'a> {
    pub(crate) fit: &'a Fit,
    pub(crate) clock: &'a Clock,
    /// As it was before.
    pub(crate) state: &'a State,
}

impl Delivery<'_> {
    /// The state after a delivery, and what it gave.
    pub(crate) fn take(&self, intake: Intake<'_>) -> Result<(State, Update)> {
        let sorter = intake.finish()?;
        let Intake {
            ledger,
            tallies,
            new_rows,
            repeated_rows,
            equal_by_chance,
            mut relabelled,
            unlisted_labels,
            ..
        } = intake;
        let mut state = State {
            habits: self.clock.habits,
            ledger,
            tallies: tallies.into_values().collect(),
            ..self.state.clone()
        };
        let last = state.tallies.last().and_then(|tally| new_rows.get(&ordered(tally.position)));
        if last.is_some_and(|&rows| rows > 0) {
            self.check_latest(&state.tallies)?;
        }
        let frozen = self.state.n_frozen();
        relabelled.extend(relabel(
            &mut state.records[..frozen],
            &mut state.tallies,
            unlisted_labels,
        ));

        // A period's labels change only the estimates after it.
        let gained = new_rows.iter().find(|(_, rows)| **rows > 0).map(|(&period, _)| period);
        let first_changed = gained.into_iter().chain(relabelled.first().map(|period| period + 1));
        let latest = self.state.records.last().map_or(i64::MIN, |record| ordered(record.position));
        // A minimum that is new or higher applies to the latest period too.
        let unraised =
            self.fit.min_accuracy.and_then(|minimum| accuracy_fell(&state.records, minimum));
        let first_changed = first_changed.chain(unraised.map(|_| latest)).min();
        let unchanged = state.tallies.partition_point(|tally| {
            first_changed.is_none_or(|first| ordered(tally.position) < first)
        });
        let mut findings = match first_changed {
            Some(_) => self.redo(&mut state, frozen, unchanged)?,
            None => Vec::new(),
        };
        let first = frozen + unchanged;
        for record in state.records[..first]
            .iter()
            .filter(|record| new_rows.contains_key(&ordered(record.position)))
        {
            findings.push(self.finding(record)?);
        }
        let analysis =
            (!findings.is_empty()).then(|| self.fit.analyzer.analysis_of(findings)).transpose()?;
        // Later in a stream, rows that are less sure than the holdout's are a sign of drift instead.
        if let Some(analysis) = analysis.as_ref().filter(|_| self.state.records.is_empty()) {
            self.fit.analyzer.check_holdout(&analysis.reports())?;
        }

        let periods = self.periods(&mut state.records, first, analysis.as_ref());
        let mut warnings = self.warnings(&state, equal_by_chance);
        warnings.extend(warnings::of_periods(&periods));
        let update = Update {
            new_alarms: new_alarms(&self.state.records[first..], &state.records[first..]),
            periods,
            repeated_rows,
            late_rows: new_rows.range(..latest).map(|(_, rows)| rows).sum(),
            warnings,
            analysis,
            clock: self.clock.clone(),
            sorter,
        };
        Ok((state, update))
    }

    /// A year that is mistyped would be reported as the present by every later run.
    fn check_latest(&self, tallies: &[Tally]) -> Result<()> {
        let gap = |pair: &[Tally]| pair[1].position - pair[0].position;
        let step = match self.clock.is_calendar() {
            true => 1.0,
            false => median(tallies.windows(2).map(gap)).unwrap_or(1.0),
        };
        let usual =
            tallies.iter().map(|tally| tally.cells.rows).sum::<f64>() / tallies.len() as f64;
        let mut rows_after = 0.0;
        for pair in tallies.windows(2).rev() {
            rows_after += pair[1].cells.rows;
            if rows_after < FEW_ROWS * usual && gap(pair) > FAR_PERIODS * step {
                let [before, period] = [0, 1].map(|side| self.clock.name(pair[side].position));
                return Err(Error::FarAhead { period, before });
            }
        }
        Ok(())
    }

    /// Runs the engine to the last period, and gives the findings of all but the first `unchanged` tallies.
    fn redo(&self, state: &mut State, frozen: usize, unchanged: usize) -> Result<Vec<Finding>> {
        let (start, mut engine) = match state.checkpoint.clone() {
            (start, engine) if start <= unchanged => (start, engine),
            _ => (0, state.first_engine.clone()),
        };
        state.records.truncate(frozen + unchanged);
        for (record, tally) in state.records[frozen..].iter_mut().zip(&state.tallies) {
            record.labels = tally.labels.with(&tally.unlisted_labels);
        }
        let mut findings = Vec::new();
        for (index, tally) in state.tallies.iter().enumerate().skip(start) {
            if index == state.tallies.len().saturating_sub(CHECKPOINT) {
                state.checkpoint = (index, engine.clone());
            }
            let (finding, record) =
                engine.step(self.fit, self.clock, &state.records[..frozen + index], tally)?;
            if index >= unchanged {
                findings.push(finding);
                state.records.push(record);
            }
        }
        state.has_failed = engine.assumption.has_failed();
        Ok(findings)
    }

    /// Gives the records from `first` their accuracy, and any alarm for it.
    fn periods(
        &self,
        records: &mut [Record],
        first: usize,
        analysis: Option<&Analysis>,
    ) -> Vec<Period> {
        let mut periods = Vec::new();
        for (index, report) in
            (first..records.len()).zip(analysis.into_iter().flat_map(Analysis::reports))
        {
            if let Some(performance) = report.performance() {
                let measures =
                    [performance.before(), performance.after().unwrap_or(performance.before())];
                records[index].accuracy = measures
                    .map(|found| found.accuracy())
                    .map(|rate| [rate.value(), rate.lower(), rate.upper()]);
                let alarm = self
                    .fit
                    .min_accuracy
                    .and_then(|minimum| accuracy_fell(&records[..=index], minimum));
                records[index].alarms.extend(alarm);
            }
            let Record { uncorrected, alarms, .. } = records[index].clone();
            periods.push(Period { report, uncorrected, alarms });
        }
        periods
    }

    fn warnings(&self, state: &State, equal_by_chance: usize) -> Vec<Warning> {
        let equal = (equal_by_chance > 0).then(|| {
            let message = format_args!(
                "{equal_by_chance} rows equal counted ones, about as many as chance gives, and were counted as new; \
                 a column of ids would make that certain"
            );
            Warning::new(WarningKind::EqualRows, message)
        });
        let has_no_labels =
            self.fit.use_labels && state.records.iter().all(|record| record.labels.rows == 0.0);
        let no_labels = has_no_labels.then(|| {
            Warning::new(
                WarningKind::NoLabels,
                "no row has a label yet, so nothing anchors the estimates",
            )
        });
        equal.into_iter().chain(no_labels).collect()
    }

    /// An unchanged period's estimate again, to correct its rows by.
    fn finding(&self, record: &Record) -> Result<Finding> {
        let mix = Prior::new(record.estimate.iter().copied())?;
        let plain = Estimate::from_prior(self.fit.estimator.source_prior().clone(), mix.clone())?;
        let interval = Interval::new(
            self.fit.level,
            record.lower.clone(),
            record.upper.clone(),
            Covers::PopulationPrior,
        )?;
        let estimate = plain
            .revised(mix, Weights::new(record.weights.iter().copied())?)
            .with_calibration(record.calibrated_by.as_deref().and_then(CalibratedBy::named));
        // A correction does not depend on its cells.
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
            decisions: OwnDecisions::default(),
            unknown: None,
            clusters: None,
        })
    }
}

/// The number of alarms in periods that were done again, less those that were given before. An alarm is the
/// same if it has its period or its start.
fn new_alarms(before: &[Record], now: &[Record]) -> usize {
    fn alarms(records: &[Record]) -> impl Iterator<Item = (&str, &Alarm)> {
        records
            .iter()
            .flat_map(|record| record.alarms.iter().map(|alarm| (record.name.as_str(), alarm)))
    }
    let given = Vec::from_iter(alarms(before));
    let was_given = |(period, alarm): (&str, &Alarm)| {
        given.iter().any(|(old_period, old)| {
            (old.kind, &old.class) == (alarm.kind, &alarm.class)
                && (*old_period == period || old.start == alarm.start)
        })
    };
    alarms(now).filter(|&alarm| !was_given(alarm)).count()
}
