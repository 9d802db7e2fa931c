//! Regularised learning under label shift (Azizzadenesheli, Liu, Yang and Anandkumar 2019).

use ls_core::Weights;
use ls_kernels::dot;
use ls_store::State;

use super::ridge_path::Problem;
use crate::confusion::confusion;
use crate::error::{Error, Result, check_setting};
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, FittedWeights, Matching, Prediction};
use crate::holdout::Holdout;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::warning::{Warning, WarningKind};

/// The regulariser decided a class's share if it undid most of its shift, and at least this much.
const NOTABLE_SHARE: f64 = 0.01;

/// RLLS: the weights `w = 1 + t`, where `t ≥ −1` minimises `‖C t − (m − m₀)‖ + α ρ ‖t‖`.
///
/// `C` and `m` are as in [`Bbse`](crate::Bbse), and `m₀` is the holdout's mean prediction. With
/// `n` holdout rows and `K` classes, `ρ = 3 (2L / (3n) + sqrt(2L / n))` and `L = ln(2K / δ)`.
/// The penalty pulls towards no shift, and can hide a large change in a rare class; the estimate
/// then carries a warning.
///
/// ```
/// use ls_quantify::{Holdout, ImportanceWeightQuantifier, Posteriors, Rlls};
///
/// let holdout = Holdout::new(Posteriors::binary(&[0.125, 0.375, 0.625, 0.875])?, &[0, 0, 1, 1])?;
/// let target = Posteriors::binary(&[0.5, 0.75])?;
/// // A strong penalty holds the weights at 1, where BBSE would give 0.5 and 1.5.
/// let weights = Rlls::soft().alpha(10.0).fit(&holdout)?.get_importance_weights(&target)?;
/// assert_eq!(weights.as_slice(), [1.0, 1.0]);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rlls {
    prediction: Prediction,
    alpha: f64,
    delta: f64,
}

impl Rlls {
    /// RLLS on the probabilities, with `α = 0.01` and `δ = 0.05`.
    pub fn soft() -> Self {
        Self { prediction: Prediction::Soft, alpha: 0.01, delta: 0.05 }
    }

    /// RLLS on the predicted classes, with the same defaults.
    pub fn hard() -> Self {
        Self { prediction: Prediction::Hard, ..Self::soft() }
    }

    /// Sets the strength `α` of the penalty. At 0, RLLS is BBSE.
    #[must_use]
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the failure probability `δ` of the bound that scales the penalty.
    #[must_use]
    pub fn delta(self, delta: f64) -> Self {
        Self { delta, ..self }
    }

    /// Measures the confusion matrix.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] unless `α ≥ 0` and `0 < δ < 1`.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedWeights> {
        self.check_settings()?;
        let n = holdout.effective_rows();
        let l = (2.0 * holdout.n_classes() as f64).ln() - self.delta.ln();
        let rho = 3.0 * (2.0 * l / (3.0 * n) + (2.0 * l / n).sqrt());

        let mut joint = confusion(holdout, self.prediction);
        for (mut rates, &share) in joint.rows_mut().into_iter().zip(holdout.label_prior().iter()) {
            rates *= share;
        }
        let matching = Regularized {
            prediction: self.prediction,
            problem: Problem::new(joint, self.alpha * rho),
        };
        let settings = [self.prediction as u64, self.alpha.to_bits(), self.delta.to_bits()];
        FittedMoments::new(FitId::new(holdout, "rlls", &settings), holdout, matching)
            .map(FittedWeights)
    }
}

impl Method for Rlls {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(self.prediction)
    }

    fn check_settings(&self) -> Result<()> {
        check_setting("alpha", self.alpha, self.alpha >= 0.0, "0 or more")?;
        check_setting("delta", self.delta, self.delta > 0.0 && self.delta < 1.0, "between 0 and 1")
    }
}

struct Regularized {
    prediction: Prediction,
    problem: Problem,
}

impl Matching for Regularized {
    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let (solution, unregularized) = self.problem.solve(mean);
        let weights = solution.point();
        let source_prior = holdout.label_prior();
        if dot(weights, source_prior) == 0.0 {
            return Err(Error::Unexplained);
        }
        let decided = holdout.classes_where(|k| {
            let undone = (unregularized[k] - weights[k]).abs();
            undone > (weights[k] - 1.0).abs() && undone * source_prior[k] > NOTABLE_SHARE
        });
        let message = "the regulariser undid most of the shift that the data show; \
                       lower alpha, or compare with BBSE";
        Ok(Estimate::from_weights(source_prior.clone(), Weights::new(weights.iter().copied())?)?
            .with_warnings(solution.warning())
            .with_warnings(Warning::about(WarningKind::RegularizerDominates, decided, message)))
    }

    fn prediction(&self) -> Prediction {
        self.prediction
    }

    fn state(&self) -> Option<State> {
        let state = State::of_kind("rlls")
            .with_flag("is_hard", self.prediction == Prediction::Hard)
            .with_matrix("joint", &self.problem.joint)
            .with_number("lambda", self.problem.lambda.min(f64::MAX));
        Some(state)
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let n = holdout.n_classes();
    let prediction = Prediction::from_is_hard(state.flag("is_hard")?);
    let problem = Problem::new(state.matrix("joint", (n, n))?, state.number("lambda")?);
    Ok(Box::new(FittedMoments::restore(state, holdout, Regularized { prediction, problem })?))
}
