//! The monitor, which takes one delivery of rows after another.

use std::sync::Arc;

use ls_analyze::{Analyzer, Target};
use ls_core::LabelMatcher;

use crate::clock::Clock;
use crate::delivery::Delivery;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::intake::{Intake, Survey};
use crate::moment::shown_order;
use crate::page;
use crate::settings::{Settings, unknown};
use crate::state::State;
use crate::update::Update;
use crate::watch::Level;

/// Takes one block of rows, with each row's time.
pub type Visit<'a> = dyn FnMut(&Target<'_>, &[&str]) -> Result<()> + Send + 'a;

/// What one pass does with a block.
type Add<'a> = dyn FnMut(&mut Clock, &Target<'_>, &[&str]) -> Result<()> + Send + 'a;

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
        let fit = Fit::new(analyzer, level, settings.use_labels)?;
        let state = State::new(&fit, &settings, engine);
        Ok(Self { fit: Arc::new(fit), clock, state })
    }

    /// The same monitor, going on from saved bytes.
    ///
    /// # Errors
    ///
    /// [`Error::Stored`] if they are damaged or newer, and [`Error::OtherSettings`].
    pub fn resume(mut self, bytes: &[u8]) -> Result<Self> {
        let state = self.state.replaced_by(bytes, &self.fit)?;
        let stated = self.clock.habits.order;
        if stated.zip(state.habits.order).is_some_and(|(now, then)| now != then) {
            return Err(Error::OtherSettings { what: "order of dates".to_owned() });
        }
        if !state.records.is_empty() {
            self.clock.habits = state.habits;
            self.clock.habits.order = stated.or(state.habits.order);
        }
        Ok(Self { state, ..self })
    }

    /// The bytes to save. They grow with the periods, and not with the rows.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.state.to_bytes()
    }

    /// One sentence or two on the latest period.
    pub fn verdict(&self) -> String {
        page::verdict(&self.state.records, self.state.has_failed)
    }

    /// A self-contained HTML page of all the periods so far.
    pub fn report(&self) -> String {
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
            let mut run = |clock: &mut Clock, add: &mut Add<'_>| {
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
            let sorter = survey.finish(&self.fit, &clock, &self.state.records)?;
            let mut intake = Intake::new(&self.fit, sorter.clone(), self.state.open.clone());
            run(&mut clock, &mut |clock, target, times| intake.add(clock, target, times))?;
            match (doubt, shown) {
                (Some(error), None) => return Err(error.into()),
                (Some(_), order) => clock.habits.order = order,
                (None, _) => {
                    let (state, update) = Delivery { fit: &self.fit, state: &self.state }
                        .take(intake, &clock, sorter)?;
                    self.state = state;
                    self.clock = clock;
                    return Ok(update);
                }
            }
        }
    }
}
