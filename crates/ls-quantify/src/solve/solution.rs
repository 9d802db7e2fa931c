use ls_core::Prior;
use ls_solve::{BadStart, Concave, Optimum};

use crate::error::{Error, Result};
use crate::estimate::Estimate;
use crate::warning::{Warning, WarningKind};

/// A solver's answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    pub(crate) point: Vec<f64>,
    pub(crate) is_optimal: bool,
}

impl Solution {
    /// An answer of your own making, such as a blend of a solver's.
    pub fn new(point: Vec<f64>, is_optimal: bool) -> Self {
        Self { point, is_optimal }
    }

    /// The class shares, up to scale.
    pub fn point(&self) -> &[f64] {
        &self.point
    }

    /// Whether the optimality conditions were checked and held.
    pub fn is_optimal(&self) -> bool {
        self.is_optimal
    }

    /// The estimate whose target prior is this point, with a warning unless it is optimal.
    ///
    /// # Errors
    ///
    /// [`Error::Core`](crate::Error::Core) if the point is all 0, or is not one for this prior's classes.
    pub fn into_estimate(self, source_prior: &Prior) -> Result<Estimate> {
        let warning = self.warning();
        let target_prior = Prior::from_counts(self.point)?;
        Ok(Estimate::from_prior(source_prior.clone(), target_prior)?.with_warnings(warning))
    }

    pub(crate) fn warning(&self) -> Option<Warning> {
        let message = "the solver stopped before it reached the optimum";
        (!self.is_optimal).then(|| Warning::new(WarningKind::NotConverged, message))
    }
}

impl From<Optimum> for Solution {
    fn from(optimum: Optimum) -> Self {
        Self::new(optimum.point, optimum.is_optimal)
    }
}

/// The maximum of `f` on the simplex, up to scale, by Newton's method. [`ls_solve::maximize`] has an example.
///
/// # Errors
///
/// [`Error::Unusable`] unless `start` has no negative share, and `f` and its gradient are finite there.
pub fn maximize(f: &mut dyn Concave, start: &[f64]) -> Result<Solution> {
    let (what, expected) = match ls_solve::maximize(f, start) {
        Ok(optimum) => return Ok(optimum.into()),
        Err(BadStart::NoShares) => {
            ("the solver's start", "shares that are not negative, and not all 0")
        }
        Err(BadStart::NotFinite) => ("the function to maximise", "finite at the start"),
    };
    Err(Error::Unusable { what, expected })
}
