//! The monitor, which takes one delivery of rows after another.

use std::sync::Arc;

use ls_analyze::{Analyzer, Target};
use ls_core::LabelMatcher;
use ls_time::DateOrder;

use crate::clock::Clock;
use crate::delivery::Delivery;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::intake::Intake;
use crate::page;
use crate::rows::Rows;
use crate::settings::{Settings, unknown};
use crate::state::State;
use crate::survey::Survey;
use crate::update::Update;
use crate::watch::Level;

/// Takes one block of rows.
pub type Visit<'a> = dyn FnMut(&Rows<'_>) -> Result<()> + Send + 'a;

/// Follows the class mix from period to period.
///
/// Each row counts once, whenever and however often it comes. A period that gains rows is reported again, and so
/// are those after it.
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
    /// An analyzer with no intervals or whose holdout is [unfit](Analyzer::check_holdout), an unknown time zone or class, or a level that is not between 0 and 1.
    pub fn new(analyzer: &Analyzer, settings: Settings) -> Result<Self> {
        let level = analyzer
            .level()
            .ok_or_else(|| unknown("analyzer for a monitor", "point only", "one with intervals"))?;
        analyzer.check_holdout(&[])?;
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
        if let Some(accuracy) = settings.min_accuracy.filter(|rate| !(*rate > 0.0 && *rate < 1.0)) {
            return Err(unknown(
                "accuracy",
                &accuracy.to_string(),
                "a number between 0 and 1, such as 0.8",
            ));
        }
        let fit = Fit::new(analyzer, level, &settings)?;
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

    /// The same monitor, which will take one update and no more. It then need not remember rows that have no id.
    #[must_use]
    pub fn for_one_update(mut self) -> Self {
        self.state.ledger.is_for_one_update = self.state.records.is_empty();
        self
    }

    /// The bytes to save. They have 32 for each row, with a hash of it, one coarse score and any label.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.state.to_bytes()
    }

    /// One sentence or two on the latest period.
    pub fn verdict(&self) -> String {
        page::verdict(&self.state.records, self.state.has_failed)
    }

    /// Whether an alarm has said that no mix of the holdout's classes explains the rows, and none does yet.
    pub fn has_assumption_failed(&self) -> bool {
        self.state.has_failed
    }

    /// A self-contained HTML page of all the periods so far.
    pub fn report(&self) -> String {
        page::page(&self.fit, &self.state.records, self.state.has_failed)
    }

    /// Takes rows that are in memory, in any order. A time is a date, a timestamp or a number, as text.
    ///
    /// # Errors
    ///
    /// Those of [`update_in_passes`](Self::update_in_passes).
    pub fn update(&mut self, target: &Target<'_>, times: &[impl AsRef<str>]) -> Result<Update> {
        let times: Vec<&str> = times.iter().map(AsRef::as_ref).collect();
        let rows = Rows::new(target, &times)?;
        self.update_in_passes(|visit| visit(&rows))
    }

    /// Takes rows that come in blocks, or that have other columns. `pass` visits all of them, in the same order
    /// each time, and is called up to three times.
    ///
    /// # Errors
    ///
    /// Those of `pass`, a time that cannot be read, rows that do not fit the analyzer, and [`Error::Overlap`] if
    /// new rows cannot be told from a repeat.
    pub fn update_in_passes<E: From<Error>>(
        &mut self,
        mut pass: impl FnMut(&mut Visit<'_>) -> Result<(), E>,
    ) -> Result<Update, E> {
        if self.state.ledger.is_for_one_update && !self.state.records.is_empty() {
            return Err(Error::OneUpdate.into());
        }
        let mut clock = self.clock.clone();
        let settled = self.survey(&mut clock, &mut pass)?.finish(&clock)?;
        let mut intake = Intake::new(&self.fit, settled, &self.state.tallies);
        pass(&mut |rows| intake.add(&mut clock, rows))?;
        let (state, update) =
            Delivery { fit: &self.fit, clock: &clock, state: &self.state }.take(intake)?;
        (self.state, self.clock) = (state, clock);
        Ok(update)
    }

    /// Once a date is in doubt, the rest of the pass only looks for one that shows the order, and then it starts again.
    fn survey<E: From<Error>>(
        &self,
        clock: &mut Clock,
        pass: &mut impl FnMut(&mut Visit<'_>) -> Result<(), E>,
    ) -> Result<Survey<'_>, E> {
        loop {
            let mut survey = Survey::new(&self.fit, &self.state.ledger);
            let (mut doubt, mut shown) = (None, None);
            pass(&mut |rows| {
                if doubt.is_none() {
                    match survey.add(clock, rows) {
                        Err(
                            error @ Error::UnreadTime {
                                cause: ls_time::Error::DateOrder { .. },
                                ..
                            },
                        ) => doubt = Some(error),
                        result => return result,
                    }
                }
                shown = shown.or_else(|| {
                    rows.times.chunk_by(|a, b| a == b).find_map(|run| DateOrder::shown_by(run[0]))
                });
                Ok(())
            })?;
            match (doubt, shown) {
                (Some(error), None) => return Err(error.into()),
                (Some(_), order) => clock.habits.order = order,
                (None, _) => return Ok(survey),
            }
        }
    }
}
