//! The two solvers that serve every method. Both check their optimality conditions.
//!
//! | solver | problem |
//! | --- | --- |
//! | [`LeastSquares`] | the mix of some rows that is nearest to a target, with no negative share |
//! | [`maximize`] | the maximum of a [`Concave`] function of the class shares |

mod convex;
mod least_squares;
mod objective;
mod quadratic;
mod solution;

pub use convex::{Concave, maximize};
pub use least_squares::LeastSquares;
pub(crate) use least_squares::NormalEquations;
pub(crate) use objective::{MixtureSum, Shape};
pub use quadratic::Domain;
pub(crate) use quadratic::Quadratic;
pub use solution::Solution;
