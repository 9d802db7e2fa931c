//! The two solvers that serve every method, and the quadratic program under both.

mod convex;
mod least_squares;
mod objective;
mod quadratic;

pub(crate) use convex::{Concave, maximize};
pub(crate) use least_squares::{LeastSquares, NormalEquations, gram};
pub(crate) use objective::{MixtureSum, Shape};
pub(crate) use quadratic::{Domain, Quadratic};

use crate::warning::{Warning, WarningKind};

/// A solver's answer.
#[derive(Clone, Debug)]
pub(crate) struct Solution {
    pub(crate) point: Vec<f64>,
    /// Whether the optimality conditions were checked and held.
    pub(crate) is_optimal: bool,
}

impl Solution {
    pub(crate) fn warning(&self) -> Option<Warning> {
        let message = "the solver stopped before it reached the optimum";
        (!self.is_optimal).then(|| Warning::new(WarningKind::NotConverged, message))
    }
}
