//! What the holdout's periods show about its source.

use std::fmt;

use ls_quantify::{Result, Warning, WarningKind};
use ls_store::State;

/// A period with fewer rows shows no class mix, and is left out.
pub(crate) const FEWEST_ROWS: usize = 10;

/// One period has no other to differ from.
pub(crate) const FEWEST_PERIODS: usize = 2;

/// A batch that moves up to so many times as far as any period did is like those periods.
const ORDINARY_MOVE: f64 = 2.0;

/// A log Bayes factor of this size, which is 20 to 1, is reported as a finding.
const STRONG: f64 = 3.0;

/// What [`Auto`](crate::Auto) learnt from a holdout [with periods](ls_quantify::Holdout::holdout_by).
/// It displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    pub(crate) periods: usize,
    /// The log Bayes factor of a stable source against one that drifts.
    pub(crate) support: f64,
    pub(crate) backtest: Option<Backtest>,
}

/// What would have served best under drift, had each period been a new batch.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Backtest {
    /// The shares of the source prior, of the mean probability and of the label-shift estimate.
    pub(crate) blend: [f64; 3],
    /// The variance of that blend's error, as a multiple of the one that is assumed with no history.
    pub(crate) variance_ratio: f64,
    /// The largest [squared move](crate::batch::Batch::squared_move) of any period.
    pub(crate) reach: f64,
}

impl Backtest {
    /// Its weight for a batch with this squared move. A mix that has stayed put may yet change, so advice
    /// to pull towards the source prior fades beyond the moves that the periods made.
    pub(crate) fn weight(&self, squared_move: f64) -> f64 {
        let reach = ORDINARY_MOVE.powi(2) * self.reach;
        let [source, _, label_shift] = self.blend;
        if squared_move <= reach || source == 0.0 {
            return 1.0;
        }
        1.0 - (1.0 - reach / squared_move) * source / (source + label_shift)
    }
}

impl History {
    /// The number of periods that it rests on: those with at least 10 rows.
    pub fn periods(&self) -> usize {
        self.periods
    }

    /// Whether they favour a source whose classes look different from one period to another.
    pub fn inputs_drifted(&self) -> bool {
        self.support < 0.0
    }

    /// The shares of the source prior, of the mean probability and of the label-shift estimate that they
    /// favour. They sum to 1. A batch's own evidence is weighed too.
    pub fn blend(&self) -> [f64; 3] {
        let backtest = self.backtest.as_ref().filter(|_| self.inputs_drifted());
        backtest.map_or([0.0, 0.0, 1.0], |backtest| backtest.blend)
    }

    pub(crate) fn warning(&self) -> Option<Warning> {
        (self.periods < FEWEST_PERIODS).then(|| Warning::new(WarningKind::TooFewPeriods, self))
    }

    pub(crate) fn state(&self) -> State {
        let state = State::default()
            .with_word("periods", self.periods as u64)
            .with_number("support", self.support);
        let Some(backtest) = &self.backtest else { return state };
        state
            .with_numbers("blend", &backtest.blend)
            .with_number("variance_ratio", backtest.variance_ratio)
            .with_number("reach", backtest.reach)
    }

    pub(crate) fn restore(state: &State) -> Result<Self> {
        let mut backtest = None;
        if state.has("blend") {
            let variance_ratio = state.number("variance_ratio")?;
            let reach = state.number("reach")?;
            State::check("history", variance_ratio >= 0.0 && reach >= 0.0)?;
            backtest = Some(Backtest { blend: stored_blend(state)?, reach, variance_ratio });
        }
        Ok(Self {
            periods: state.word("periods")? as usize,
            support: state.number("support")?,
            backtest,
        })
    }
}

pub(crate) fn stored_blend(state: &State) -> Result<[f64; 3]> {
    state.prior("blend", 3)?;
    let blend = state.numbers("blend")?;
    Ok([blend[0], blend[1], blend[2]])
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let n = self.periods;
        if n < FEWEST_PERIODS {
            return write!(
                f,
                "too few past periods to learn from: it takes {FEWEST_PERIODS} of at least {FEWEST_ROWS} rows, and \
                 the holdout has {n}; the estimate is as without periods"
            );
        }
        let [source, _, label_shift] = self.blend();
        let lesson = if self.support.abs() < STRONG {
            "there is too little evidence to tell whether the inputs drift"
        } else if !self.inputs_drifted() {
            "each class looked the same throughout, which favours a change of the class mix alone"
        } else if self.backtest.is_none() {
            "the inputs drifted"
        } else if label_shift >= 0.5 {
            "the inputs drifted, but the change was mostly in the class mix"
        } else if source >= 0.25 {
            "the change was mostly in the inputs, and moved the scores more than the class mix, so the estimate \
             is drawn towards the usual mix"
        } else {
            "the change was mostly in the inputs"
        };
        write!(f, "in the holdout's {n} periods or groups {lesson}")
    }
}
