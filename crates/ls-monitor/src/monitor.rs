//! The monitor: its state, and one delivery of rows after another.

use std::collections::BTreeMap;
use std::sync::Arc;

use ls_analyze::{Analysis, Analyzer, Finding, Target};
use ls_core::{LabelMatcher, Prior, Weights};
use ls_quantify::internal::{seal, unseal};
use ls_quantify::{Covers, Estimate, Gauge, Interval, Warning, WarningKind};
use serde::{Deserialize, Serialize};

use crate::clock::{Clock, Habits, ordered};
use crate::engine::{Engine, Fit};
use crate::error::{Error, Result};
use crate::intake::{Intake, Survey};
use crate::ledger::{Ledger, Sorter};
use crate::moment::shown_order;
use crate::page;
use crate::record::Record;
use crate::settings::{Settings, unknown};
use crate::tally::{Cells, Lines, Tally};
use crate::update::{Period, Update};
use crate::watch::Level;

const KIND: &str = "monitor";
const VERSION: u32 = 1;

/// Takes one block of rows, with each row's time.
pub type Visit<'a> = dyn FnMut(&Target<'_>, &[&str]) -> Result<()> + Send + 'a;

/// Follows the class mix from period to period.
///
/// The newest period stays open: it is reported at once, and again if it gains rows. Earlier ones are closed,
/// and take only labels.
#[derive(Clone, Debug)]
pub struct Monitor {
    fit: Arc<Fit>,
    clock: Clock,
    state: State,
}

/// What is stored. `docs/files.md` describes it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
struct State {
    /// All that a later run must share, by name.
    settings: BTreeMap<String, String>,
    habits: Habits,
    ledger: Ledger,
    /// As it was before the open period, whose record is the last.
    engine: Engine,
    open: Option<Tally>,
    records: Vec<Record>,
    has_failed: bool,
}

impl Monitor {
    /// A monitor with no rows yet. The analyzer gives the calibration, any history, the level and any plan.
    ///
    /// # Errors
    ///
    /// An analyzer with no intervals, an unknown time zone or class, or a level that is not between 0 and 1.
    pub fn new(analyzer: &Analyzer, settings: Settings) -> Result<Self> {
        let level = analyzer
            .level()
            .ok_or_else(|| unknown("analyzer for a monitor", "point only", "one with intervals"))?;
        let clock = Clock::new(&settings)?;
        let classes = analyzer.classes().labels();
        let mut engine = Engine::default();
        for (levels, is_ceiling) in [(&settings.above, true), (&settings.below, false)] {
            for (name, share) in levels {
                let class = LabelMatcher::ignoring_case(classes).find(name);
                let class = class.ok_or_else(|| {
                    unknown(
                        "class",
                        name,
                        &format!("one of {}", classes[..classes.len().min(20)].join(", ")),
                    )
                })?;
                if !(*share > 0.0 && *share < 1.0) {
                    return Err(unknown(
                        "share",
                        &share.to_string(),
                        "a number between 0 and 1, such as 0.05",
                    ));
                }
                engine.levels.push(Level::new(class, *share, is_ceiling));
            }
        }
        let fit = Fit {
            analyzer: analyzer.clone(),
            gauge: analyzer.gauge()?,
            level,
            use_labels: settings.use_labels,
        };
        let state =
            State { settings: shared(&fit, &settings, &engine), engine, ..State::default() };
        Ok(Self { fit: Arc::new(fit), clock, state })
    }

    /// The same monitor, going on from saved bytes.
    ///
    /// # Errors
    ///
    /// [`Error::Stored`] if they are damaged or newer, and [`Error::OtherSettings`].
    pub fn resume(mut self, bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::Stored(format!("the {KIND} is damaged"));
        let (_, content) = unseal(KIND, VERSION, bytes).map_err(Error::Stored)?;
        let state: State = serde_json::from_slice(content).map_err(|_| damaged())?;
        if let Some((what, _)) = self
            .state
            .settings
            .iter()
            .find(|(name, value)| state.settings.get(*name) != Some(value))
        {
            return Err(Error::OtherSettings { what: what.clone() });
        }
        let stated = self.clock.habits.order;
        if stated.zip(state.habits.order).is_some_and(|(now, then)| now != then) {
            return Err(Error::OtherSettings { what: "order of dates".to_owned() });
        }
        let n_classes = self.fit.gauge.source_prior().len();
        let fits = |tally: &Tally| {
            [tally.cells.by_mass.len(), tally.cells.by_squares.len()]
                == [self.fit.analyzer.tests().n_cells(); 2]
                && [tally.features.len(), tally.predicted.len()]
                    == [self.fit.gauge.resting().len(), n_classes]
        };
        let has_open = state.open.as_ref().is_some_and(fits) != state.records.is_empty();
        if !(has_open
            && state.engine.fits(&self.fit)
            && state.records.iter().all(|record| record.fits(n_classes)))
        {
            return Err(damaged());
        }
        if !state.records.is_empty() {
            self.clock.habits = state.habits;
            self.clock.habits.order = stated.or(state.habits.order);
        }
        Ok(Self { state, ..self })
    }

    /// The bytes to save. They grow with the periods, and not with the rows.
    pub fn to_bytes(&self) -> Vec<u8> {
        seal(KIND, VERSION, &serde_json::to_vec(&self.state).expect("plain data serialises"))
    }

    /// One sentence or two on the latest period.
    pub fn verdict(&self) -> String {
        page::verdict(&self.state.records, self.state.has_failed)
    }

    /// A self-contained HTML page of all the periods so far.
    pub fn page(&self) -> String {
        page::page(&self.fit, &self.state.records, &self.verdict())
    }

    /// Takes rows that are in memory, in any order. A time is a date, a timestamp or a number, as text.
    ///
    /// # Errors
    ///
    /// Those of [`update_in_passes`](Self::update_in_passes).
    pub fn update(&mut self, target: &Target<'_>, times: &[impl AsRef<str>]) -> Result<Update> {
        let times: Vec<&str> = times.iter().map(AsRef::as_ref).collect();
        self.update_in_passes(|visit| visit(target, &times))
    }

    /// Takes rows that come in blocks. `pass` visits all of them, in the same order each time, and is
    /// called up to three times.
    ///
    /// # Errors
    ///
    /// Those of `pass`, a time that cannot be read, or rows that do not fit the analyzer.
    pub fn update_in_passes<E: From<Error>>(
        &mut self,
        mut pass: impl FnMut(&mut Visit<'_>) -> Result<(), E>,
    ) -> Result<Update, E> {
        let mut clock = self.clock.clone();
        loop {
            // Once a date is in doubt, the rest of the pass only looks for one that shows the order.
            let mut doubt = None;
            let mut shown = None;
            let mut run = |clock: &mut Clock,
                           add: &mut (
                                    dyn FnMut(&mut Clock, &Target<'_>, &[&str]) -> Result<()> + Send
                                )| {
                pass(&mut |target, times| {
                    let rows = target.posteriors().n_rows();
                    if times.len() != rows {
                        return Err(Error::TimeCount { rows, times: times.len() });
                    }
                    if doubt.is_none() {
                        match add(clock, target, times) {
                            Err(error @ Error::DateOrder { .. }) => doubt = Some(error),
                            result => return result,
                        }
                    }
                    shown = shown.or_else(|| {
                        times.chunk_by(|a, b| a == b).find_map(|run| shown_order(run[0].trim()))
                    });
                    Ok(())
                })
            };
            let mut survey = Survey::new(&self.state.ledger);
            if self.state.ledger.latest.is_some() || clock.rows_per_period().is_some() {
                run(&mut clock, &mut |clock, target, times| survey.add(clock, target, times))?;
            }
            let sorter = survey.finish(&self.fit, &clock, &self.state.records);
            let mut intake = Intake::new(&self.fit, sorter.clone(), self.state.open.clone());
            run(&mut clock, &mut |clock, target, times| intake.add(clock, target, times))?;
            match (doubt, shown) {
                (Some(error), None) => return Err(error.into()),
                (Some(_), order) => clock.habits.order = order,
                (None, _) => {
                    let (state, update) = self.take(intake, &clock, sorter)?;
                    self.state = state;
                    self.clock = clock;
                    return Ok(update);
                }
            }
        }
    }

    /// The state after a delivery, and what it gave.
    fn take(&self, intake: Intake<'_>, clock: &Clock, sorter: Sorter) -> Result<(State, Update)> {
        let Intake { mut new, old, latest, delivery, .. } = intake;
        let before = &self.state.records;
        let mut state = State { habits: clock.habits, ..self.state.clone() };
        let mut repeated_rows = 0;
        let mut late_rows = 0;
        let all_old = Lines::sum(old.values().map(|(lines, _)| *lines));
        let are_all_known = all_old == Lines::sum(before.iter().map(|record| record.lines))
            || delivery == state.ledger.last_delivery;
        for (&index, (lines, labels)) in &old {
            let record = &mut state.records[index];
            let is_known = are_all_known
                || *lines == record.lines
                || state.ledger.knows(*lines)
                || labels.rows >= lines.count as f64;
            let repeated = if is_known {
                lines.count
            } else if lines.count > record.lines.count {
                record.lines.count
            } else {
                0
            };
            repeated_rows += repeated;
            late_rows += lines.count - repeated;
            // Labels that come again replace those that came before, if there are as many.
            if labels.rows >= record.labels.rows && labels.rows > 0.0 {
                record.labels = labels.clone();
                if let Some(open) = new.get_mut(&ordered(record.position)) {
                    open.labels = open.labels.replacing(&before[index].labels, labels);
                }
            }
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
                engine.step(&self.fit, &state.records, clock.name(tally.position), tally)?;
            findings.push(finding);
            state.records.push(record);
        }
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
            if let Some(outlook) = report.performance() {
                let ranges = [outlook.before(), outlook.after().unwrap_or(outlook.before())]
                    .map(|found| found.accuracy());
                record.accuracy = ranges.map(|range| [range.value(), range.lower(), range.upper()]);
            }
            periods.push(Period {
                report,
                uncorrected: record.uncorrected.clone(),
                alarms: record.alarms.clone(),
            });
        }
        let mut new_alarms = periods.iter().map(|period| period.alarms.len()).sum();
        if let Some(was_open) = was_open {
            let was_given = |alarm: &&crate::alarm::Alarm| {
                was_open
                    .alarms
                    .iter()
                    .any(|given| (given.kind, &given.class) == (alarm.kind, &alarm.class))
            };
            if was_open.lines == state.records[first].lines {
                new_alarms -= periods.remove(0).alarms.len();
            } else {
                new_alarms -= periods[0].alarms.iter().filter(was_given).count();
            }
        }
        let update = Update {
            periods,
            new_alarms,
            repeated_rows,
            late_rows,
            warnings: self.warnings(&state, late_rows),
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

    fn warnings(&self, state: &State, late_rows: u64) -> Vec<Warning> {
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
        late.into_iter().chain(no_labels).collect()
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
        let (estimate, interval) =
            Gauge::revise(&plain, mix, Weights::new(record.weights.iter().copied())?, interval);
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

fn shared(fit: &Fit, settings: &Settings, engine: &Engine) -> BTreeMap<String, String> {
    let holdout = fit.analyzer.holdout();
    let numbers = holdout.posteriors().as_slice().iter().chain(holdout.train_prior().iter());
    let words = numbers
        .map(|&number| u64::from((number as f32).to_bits()))
        .chain(holdout.labels().iter().map(|&label| label as u64));
    let history = fit
        .gauge
        .history()
        .map(|history| format!("{} {:.4?}", history.n_periods(), history.blend()));
    let calibration = if fit.analyzer.is_calibrated_first() { " after a calibration" } else { "" };
    let json = |value: serde_json::Value| value.to_string();
    [
        (
            "holdout",
            format!(
                "{:016x} {}",
                ls_kernels::mix(0, words),
                json(fit.analyzer.classes().labels().into())
            ),
        ),
        ("holdout's periods", history.unwrap_or_default()),
        ("method", format!("{}{calibration}", fit.analyzer.method())),
        ("confidence level", fit.level.to_string()),
        ("length of period", json(serde_json::json!(settings.every))),
        ("time zone", settings.time_zone.clone().unwrap_or_else(|| "UTC".to_owned())),
        ("use of labels", settings.use_labels.to_string()),
        ("level to watch", json(serde_json::json!(engine.levels))),
        ("weighting of rows", settings.weighting.clone()),
    ]
    .map(|(name, value)| (name.to_owned(), value))
    .into()
}
