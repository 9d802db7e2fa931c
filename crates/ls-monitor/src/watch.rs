//! The alarms for a failed assumption and for a crossed level. Each stays silent until it has cleared.

use std::collections::VecDeque;

use ls_analyze::diagnose::Diagnostics;
use serde::{Deserialize, Serialize};

use crate::alarm::{Alarm, AlarmKind, percent};
use crate::error::Result;
use crate::tally::Cells;

/// The assumption is tested on each number of latest periods up to this.
const POOLED: usize = 8;

/// The p-values at which it is said to have failed, and to hold again.
const FAILED: f64 = 1e-5;
const CLEARED: f64 = 0.05;

/// A misfit that could move no share further than this is not worth an alarm.
const SMALLEST_MISFIT: f64 = 0.02;

/// While it has not cleared, a period that could move a share this many times as far is a new change.
const WORSE: f64 = 3.0;

/// A share must pass its level by this many of the tracker's standard errors, either way.
const MARGIN: f64 = 1.0;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Assumption {
    recent: VecDeque<(String, Cells)>,
    /// While it has failed, how far the worst misfit could move a share.
    failure: Option<f64>,
}

impl Assumption {
    pub(crate) fn fits(&self, n_cells: usize) -> bool {
        self.recent
            .iter()
            .all(|(_, cells)| [cells.by_mass.len(), cells.by_squares.len()] == [n_cells; 2])
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub(crate) fn observe(
        &mut self,
        tests: &Diagnostics,
        name: &str,
        cells: &Cells,
    ) -> Result<Option<Alarm>> {
        self.recent.truncate(POOLED - 1);
        self.recent.push_front((name.to_owned(), cells.clone()));
        let mut pooled = Cells::new(cells.by_mass.len());
        let mut least_p_value: f64 = 1.0;
        let mut worst = (0.0, 0.0, name);
        for (start, cells) in &self.recent {
            pooled.add(cells);
            let diagnosis = tests.solve(&pooled.summary(tests))?;
            let (Some(p_value), Some(misfit)) =
                (diagnosis.assumption_p_value(), diagnosis.misfit())
            else {
                continue;
            };
            least_p_value = least_p_value.min(p_value);
            if misfit.dispersion() > worst.0 {
                worst = (misfit.dispersion(), misfit.could_move(), start);
            }
        }
        let (_, size, start) = worst;
        if least_p_value > CLEARED {
            self.failure = None;
        }
        if least_p_value > FAILED || size < SMALLEST_MISFIT {
            return Ok(None);
        }
        let is_new = self.failure.is_none_or(|before| size > WORSE * before);
        self.failure = Some(self.failure.map_or(size, |before| before.max(size)));
        let message = format!(
            "No mix of the holdout's classes explains the rows since about {start}: there may be a new class, or the \
             classes look different. That could move a share by {:.1} points.",
            100.0 * size
        );
        Ok(is_new.then(|| Alarm {
            kind: AlarmKind::AssumptionFailed,
            class: None,
            size,
            start: start.to_owned(),
            message,
        }))
    }
}

/// A share that the user set for a class.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Level {
    pub(crate) class: usize,
    share: f64,
    is_ceiling: bool,
    /// The first of the periods up to now in which the estimate was past it.
    past_since: Option<String>,
    is_raised: bool,
}

impl Level {
    pub(crate) fn new(class: usize, share: f64, is_ceiling: bool) -> Self {
        Self { class, share, is_ceiling, past_since: None, is_raised: false }
    }

    pub(crate) fn observe(
        &mut self,
        class: &str,
        period: &str,
        estimate: f64,
        deviation: f64,
    ) -> Option<Alarm> {
        let size = estimate - self.share;
        let past = if self.is_ceiling { size } else { -size };
        self.past_since =
            (past > 0.0).then(|| self.past_since.take().unwrap_or_else(|| period.to_owned()));
        self.is_raised &= past > -MARGIN * deviation;
        if past <= MARGIN * deviation || std::mem::replace(&mut self.is_raised, true) {
            return None;
        }
        let start = self.past_since.clone()?;
        let side = if self.is_ceiling { "above" } else { "below" };
        let message = format!(
            "'{class}' is at {}, and has been {side} {} since {start}.",
            percent(estimate),
            percent(self.share)
        );
        Some(Alarm {
            kind: AlarmKind::LevelCrossed,
            class: Some(class.to_owned()),
            size,
            start,
            message,
        })
    }
}
