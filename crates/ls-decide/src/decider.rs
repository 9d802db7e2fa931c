//! What is applied to each corrected row.

use crate::costs::Costs;
use crate::error::Result;
use crate::sets::Sets;

/// The costs and the sets for one target's corrected rows. It may have either, both or neither.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize, serde::Serialize))]
#[non_exhaustive]
pub struct Decider {
    /// What gives each row its decision.
    pub costs: Option<Costs>,
    /// What gives each row its set of classes.
    pub sets: Option<Sets>,
}

impl Decider {
    /// Checks that it is for so many classes, as after loading.
    ///
    /// # Errors
    ///
    /// [`Error::Count`](crate::Error::Count).
    pub fn check(&self, n_classes: usize) -> Result<()> {
        self.costs.as_ref().map_or(Ok(()), |costs| costs.check(n_classes))?;
        self.sets.as_ref().map_or(Ok(()), |sets| sets.check(n_classes))
    }

    /// The name of a row's cheapest action, if there are costs.
    pub fn decision(&self, probabilities: &[f64]) -> Option<&str> {
        let costs = self.costs.as_ref()?;
        costs.actions().get(costs.decide(probabilities)).map(String::as_str)
    }
}
