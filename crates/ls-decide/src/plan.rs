//! What to decide for a target whose mix is not yet known.

use crate::costs::Costs;
use crate::error::{Error, Result, check_level, check_support};
use crate::operating_point::Goal;

/// The decisions and the sets that are wanted. Each target's mix turns it into a
/// [`Decider`](crate::Decider).
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize, serde::Serialize))]
pub struct Plan {
    costs: Option<Costs>,
    goal: Option<Goal>,
    sets: Option<(f64, bool)>,
}

impl Plan {
    /// A plan that decides nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Decides by these costs, in the place of any goal.
    #[must_use]
    pub fn with_costs(self, costs: Costs) -> Self {
        Self { costs: Some(costs), goal: None, ..self }
    }

    /// Decides by the threshold that reaches this goal, in the place of any costs.
    #[must_use]
    pub fn with_goal(self, goal: Goal) -> Self {
        Self { costs: None, goal: Some(goal), ..self }
    }

    /// Gives [weighted](crate::Sets::weighted) or [per-class](crate::Sets::per_class) sets at this level.
    #[must_use]
    pub fn with_sets(self, level: f64, per_class: bool) -> Self {
        Self { sets: Some((level, per_class)), ..self }
    }

    /// Its costs.
    pub fn costs(&self) -> Option<&Costs> {
        self.costs.as_ref()
    }

    /// Its goal.
    pub fn goal(&self) -> Option<Goal> {
        self.goal
    }

    /// The level of its sets, and whether that is for each class.
    pub fn sets(&self) -> Option<(f64, bool)> {
        self.sets
    }

    /// Checks it for a holdout with so many rows of each class, before any work. `positive` is the class
    /// that a goal is for.
    ///
    /// # Errors
    ///
    /// Costs for other classes, a goal without two, or a level that is not between 0 and 1 or that the
    /// holdout is too small to support.
    pub fn check(&self, counts: &[usize], positive: usize) -> Result<()> {
        self.costs.as_ref().map_or(Ok(()), |costs| costs.check(counts.len()))?;
        if let Some(goal) = self.goal {
            check_level("the wanted rate", goal.rate())?;
            if counts.len() != 2 || positive > 1 {
                return Err(Error::NotBinary { found: counts.len() });
            }
            if let Goal::Recall(level) = goal {
                check_support("a recall", level, Some(positive), counts[positive])?;
            }
        }
        let Some((level, per_class)) = self.sets else { return Ok(()) };
        check_level("the level of the sets", level)?;
        match counts.iter().enumerate().min_by_key(|(_, count)| **count).filter(|_| per_class) {
            Some((class, &count)) => check_support("a level", level, Some(class), count),
            None => check_support("a level", level, None, counts.iter().sum()),
        }
    }
}
