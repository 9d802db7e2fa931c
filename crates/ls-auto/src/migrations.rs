//! Opening a fit of release 0.2. Its holdout is fitted again, so that new targets get today's model.
//!
//! The file does not say which period each row had, so what was learnt from the periods is carried over.

use ls_quantify::{Holdout, Result};
use ls_store::State;

use crate::backtest::{SHOWS_DRIFT, shrunk_variance_ratio};
use crate::fitted::FittedAuto;
use crate::history::{Backtest, History, stored_blend};
use crate::model::ShiftModel;

/// That release stored a blend only where a test had shown drift at the level 0.001. Real drift passed
/// that level by far, so it counts as settled.
const SUPPORT_IF_DRIFTED: f64 = -20.0;

pub(crate) fn refit(state: &State, holdout: &Holdout) -> Result<FittedAuto> {
    FittedAuto::fit(holdout, false, |model| {
        state.part("history").ok().map(|part| history(part, model)).transpose()
    })
}

fn history(state: &State, model: &ShiftModel) -> Result<History> {
    let periods = state.word("periods")? as usize;
    if !state.has("blend") {
        // A test that did not reject proves little, so all the periods count as one that showed no drift.
        return Ok(History { periods, support: -(1.0 - SHOWS_DRIFT).ln(), backtest: None });
    }
    let prior = &model.sample.source_prior;
    let usual =
        model.batch(prior, &model.expected_features(prior), model.sample.numbers.len() as f64)?;
    let assumed: f64 = (0..prior.len()).map(|class| usual.drift_variance(class)).sum();
    let found: f64 = state.vector("variances", prior.len())?.iter().sum();
    State::check("variances", found >= 0.0)?;
    let backtest = Backtest {
        blend: stored_blend(state)?,
        // The periods' moves were not stored. Errors of the blend are the best sign of their size.
        reach: found,
        variance_ratio: shrunk_variance_ratio(found / assumed.max(f64::EPSILON), periods),
    };
    Ok(History {
        periods,
        support: SUPPORT_IF_DRIFTED,
        backtest: (!model.was_drawn_by_class).then_some(backtest),
    })
}
