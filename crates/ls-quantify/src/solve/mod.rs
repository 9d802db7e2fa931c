//! The two solvers that serve every method. Both check their optimality conditions. The crate `ls-solve` has their
//! algorithms, and this module puts them in terms of priors and estimates.
//!
//! | solver | problem |
//! | --- | --- |
//! | [`LeastSquares`] | the mix of some rows that is nearest to a target, with no negative share |
//! | [`maximize`] | the maximum of a [`Concave`] function of the class shares |

mod least_squares;
mod solution;

pub use least_squares::LeastSquares;
pub use ls_solve::{Concave, Domain};
pub(crate) use ls_solve::{MixtureSum, Quadratic};
#[cfg(feature = "more-methods")]
pub(crate) use ls_solve::{NormalEquations, Shape};
pub use solution::{Solution, maximize};
