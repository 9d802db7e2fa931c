//! What the holdout's periods showed about how the data drifts.

use std::fmt;

use crate::error::Result;
use crate::internal::state::State;
use crate::warning::{Warning, WarningKind};

/// Fewer periods than this do not show how far to trust each reading.
pub(crate) const FEWEST_PERIODS: usize = 4;

/// A period with fewer rows shows no class mix, and is left out.
pub(crate) const FEWEST_ROWS: usize = 10;

/// What [`Auto`](crate::Auto) learnt from a holdout [with periods](crate::Holdout::holdout_by).
/// It displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    pub(crate) n_periods: usize,
    /// `None` if nothing showed that a class looks different from one period to another.
    pub(crate) drift: Option<Drift>,
}

/// How to estimate and correct on data whose inputs drift.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Drift {
    /// The shares of the source prior, of the mean probability and of the label-shift estimate.
    pub(crate) blend: [f64; 3],
    /// The class weights are `(estimate / mean probability)` to this power.
    pub(crate) strength: f64,
    /// For each class, the variance of the blend's error from period to period.
    pub(crate) variances: Vec<f64>,
    /// The assumption test's dispersion in a usual period, which those errors include.
    pub(crate) dispersion: f64,
}

impl History {
    /// The number of periods that it rests on: those with at least 10 rows.
    pub fn periods(&self) -> usize {
        self.n_periods
    }

    /// Whether there were at least 4, so that it could learn from them.
    #[doc(hidden)]
    pub fn has_enough_periods(&self) -> bool {
        self.n_periods >= FEWEST_PERIODS
    }

    /// Whether the classes looked different from one period to another. If not, the estimate is
    /// as without periods.
    pub fn inputs_drifted(&self) -> bool {
        self.drift.is_some()
    }

    /// The estimate's shares of the source prior, of the mean probability and of the label-shift
    /// estimate. They sum to 1.
    pub fn blend(&self) -> [f64; 3] {
        self.drift.as_ref().map_or([0.0, 0.0, 1.0], |drift| drift.blend)
    }

    pub(crate) fn warning(&self) -> Option<Warning> {
        (!self.has_enough_periods()).then(|| Warning::new(WarningKind::TooFewPeriods, self))
    }

    pub(crate) fn state(&self) -> State {
        let state = State::default().with_word("periods", self.n_periods as u64);
        let Some(drift) = &self.drift else { return state };
        state
            .with_numbers("blend", &drift.blend)
            .with_number("strength", drift.strength)
            .with_numbers("variances", &drift.variances)
            .with_number("dispersion", drift.dispersion)
    }

    pub(crate) fn restore(state: &State, n_classes: usize) -> Result<Self> {
        let n_periods =
            usize::try_from(state.word("periods")?).map_err(|_| State::damaged("periods"))?;
        if !state.has("blend") {
            return Ok(Self { n_periods, drift: None });
        }
        let blend = state.prior("blend", 3)?;
        let drift = Drift {
            blend: [blend[0], blend[1], blend[2]],
            strength: state.number("strength")?,
            variances: state.vector("variances", n_classes)?,
            dispersion: state.number("dispersion")?,
        };
        let is_sound = n_periods > 1
            && drift.dispersion >= 1.0
            && drift.variances.iter().all(|&variance| variance >= 0.0);
        State::check("history", is_sound)?;
        Ok(Self { n_periods, drift: Some(drift) })
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let n = self.n_periods;
        if !self.has_enough_periods() {
            let fallback = if self.inputs_drifted() {
                "the classes look different in each, so the estimate falls back to the mean probability, and \
                 the rows are only calibrated"
            } else {
                "the estimate falls back to that without periods"
            };
            return write!(
                f,
                "too few past periods to learn from: it takes {FEWEST_PERIODS} of at least {FEWEST_ROWS} rows, and \
                 the holdout has {n}; {fallback}"
            );
        }
        let [source, _, labels] = self.blend();
        let lesson = if !self.inputs_drifted() {
            "each class looked the same throughout, so a change is read as one of the class mix"
        } else if labels >= 0.5 {
            "the inputs drifted, but the change was mostly in the class mix, so the rows are corrected for most of it"
        } else if source >= 0.25 {
            "the change was mostly in the inputs, and moved the scores more than the class mix, so the estimate \
             and the rows are drawn towards the usual mix"
        } else {
            "the change was mostly in the inputs, so the rows are corrected only slightly"
        };
        write!(f, "in your {n} past periods {lesson}")
    }
}
