//! Adjusted classify and count (Forman 2008), and its soft form (Bella et al. 2010).

use ls_core::Prior;

use super::impl_method;
use super::inversion::{Inversion, Solver};
use crate::confusion::Prediction;
use crate::error::Result;
use crate::estimate::Estimate;
use crate::family::{FittedMoments, Matching};
use crate::holdout::Holdout;
use crate::solve::Domain;

/// Adjusted classify and count: the prior `q` on the simplex that minimises `‖M q − m‖`.
///
/// `M[i][j] = P(predict i | true j)` on the holdout, and `m` holds the share of target rows that
/// are predicted as each class. The posteriors need not be calibrated.
#[derive(Clone, Debug, Default)]
pub struct Acc {
    solver: Solver,
}

/// Probabilistic adjusted classify and count: [`Acc`] on mean probabilities instead of counts.
#[derive(Clone, Debug, Default)]
pub struct Pacc {
    solver: Solver,
}

impl Acc {
    /// The method with the constrained solver.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses how the confusion matrix is inverted.
    #[must_use]
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver }
    }

    /// Measures the confusion matrix.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        let inversion = Inversion::new(holdout, Prediction::Hard, self.solver, Domain::Simplex)?;
        Ok(FittedMoments::new(
            holdout.fit_id("acc", &[self.solver as u64]),
            holdout,
            Prediction::Hard,
            Adjusted(inversion),
        ))
    }
}

impl Pacc {
    /// The method with the constrained solver.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses how the confusion matrix is inverted.
    #[must_use]
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver }
    }

    /// Measures the mean posterior of each class.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        let inversion = Inversion::new(holdout, Prediction::Soft, self.solver, Domain::Simplex)?;
        Ok(FittedMoments::new(
            holdout.fit_id("pacc", &[self.solver as u64]),
            holdout,
            Prediction::Soft,
            Adjusted(inversion),
        ))
    }
}

impl_method!(Acc, Pacc);

#[derive(Debug)]
struct Adjusted(Inversion);

impl Matching for Adjusted {
    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let solution = self.0.solve(mean);
        let target_prior = Prior::from_counts(solution.point.iter().copied())?;
        let estimate = Estimate::from_prior(holdout.label_prior().clone(), target_prior)?;
        Ok(estimate.with_warnings(solution.warning()))
    }
}
