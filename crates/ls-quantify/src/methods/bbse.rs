//! Black box shift estimation (Lipton, Wang and Smola 2018).

use ls_core::Weights;
use ls_store::State;

use super::inversion::{Inversion, Solver};
use crate::error::{Error, Result};
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, FittedWeights, Matching, Prediction};
use crate::holdout::Holdout;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::solve::Domain;

/// Less total mass than this is the solver's tie-break, not an explanation of the target.
const NO_MASS: f64 = 1e-6;

/// Black box shift estimation: the weights `w ≥ 0` that minimise `‖C w − m‖`.
///
/// `C[i][j] = P(predict i, true j)` on the holdout, and `m` is the target's mean prediction.
/// The posteriors need not be calibrated.
#[derive(Clone, Debug)]
pub struct Bbse {
    prediction: Prediction,
    solver: Solver,
}

impl Bbse {
    /// BBSE on the predicted classes.
    pub fn hard() -> Self {
        Self { prediction: Prediction::Hard, solver: Solver::default() }
    }

    /// BBSE on the probabilities.
    pub fn soft() -> Self {
        Self { prediction: Prediction::Soft, solver: Solver::default() }
    }

    /// Chooses how the confusion matrix is inverted.
    #[must_use]
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Measures the confusion matrix.
    ///
    /// # Errors
    ///
    /// [`Error::Singular`] if the solver is an exact one, and the matrix has no inverse.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedWeights> {
        let inversion = Inversion::fit(holdout, self.prediction, self.solver)?;
        let fit = FitId::new(holdout, "bbse", &[self.prediction as u64, self.solver as u64]);
        FittedMoments::new(fit, holdout, BlackBox(inversion)).map(FittedWeights)
    }
}

impl Method for Bbse {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(self.prediction)
    }
}

struct BlackBox(Inversion);

impl Matching for BlackBox {
    /// Solves for `w p`, since `C w = M (w p)` and `M` is well scaled even for a rare class.
    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let solution = self.0.solve(mean, Domain::NonNegative)?;
        if solution.point().iter().sum::<f64>() < NO_MASS {
            return Err(Error::Unexplained);
        }
        let source_prior = holdout.label_prior();
        let weights =
            Weights::new(solution.point().iter().zip(source_prior.iter()).map(|(x, p)| x / p))?;
        Ok(Estimate::from_weights(source_prior.clone(), weights)?.with_warnings(solution.warning()))
    }

    fn prediction(&self) -> Prediction {
        self.0.prediction
    }

    fn state(&self) -> Option<State> {
        Some(self.0.state("bbse"))
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let inversion = Inversion::restore(state, holdout)?;
    Ok(Box::new(FittedMoments::restore(state, holdout, BlackBox(inversion))?))
}
