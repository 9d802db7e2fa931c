//! Opening what a method of this crate has learnt.

use ls_store::State;

use crate::error::Result;
use crate::holdout::Holdout;
use crate::methods::{self, FittedCalibrated};
use crate::quantifier::Quantifier;

/// A function that opens a fitted state, on the holdout that it had.
pub type Restore = fn(&State, &Holdout) -> Result<Box<dyn Quantifier>>;

/// The quantifier that gave this state. Nothing is fitted. `member` opens any method inside it, which
/// may be of another crate.
///
/// # Errors
///
/// [`Error::Stored`](crate::Error::Stored) for a state that is damaged, or of an unknown method.
pub fn restore(state: &State, holdout: &Holdout, member: Restore) -> Result<Box<dyn Quantifier>> {
    match state.kind()? {
        "acc" => methods::acc::restore(state, holdout),
        #[cfg(feature = "more-methods")]
        "bayes-cc" => methods::bayes_cc::restore(state, holdout),
        "bbse" => methods::bbse::restore(state, holdout),
        "calibrated" => Ok(Box::new(FittedCalibrated::restore(state, holdout, member)?)),
        #[cfg(feature = "more-methods")]
        "combined" => methods::combined::restore(state, holdout, member),
        #[cfg(feature = "more-methods")]
        "kdey-cs" => methods::kdey_cs::restore(state, holdout),
        #[cfg(feature = "more-methods")]
        "kdey-hd" => methods::kdey_hd::restore(state, holdout),
        "count" => methods::count::restore(state, holdout),
        #[cfg(feature = "more-methods")]
        "edy" => methods::energy::restore(state, holdout),
        "em" => methods::em::restore(state, holdout),
        #[cfg(feature = "more-methods")]
        "histograms" => methods::histogram::restore(state, holdout),
        #[cfg(feature = "more-methods")]
        "kdey" => methods::kdey::restore(state, holdout),
        #[cfg(feature = "more-methods")]
        "leip" => methods::leip::restore(state, holdout),
        "rlls" => methods::rlls::restore(state, holdout),
        #[cfg(feature = "more-methods")]
        "thresholds" => methods::threshold::restore(state, holdout),
        kind => Err(State::unknown(kind).into()),
    }
}
