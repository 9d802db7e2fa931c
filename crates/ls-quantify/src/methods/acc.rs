//! Adjusted classify and count (Forman 2008), and its soft form (Bella et al. 2010).

use ls_store::State;

use super::inversion::{Inversion, Solver};
use super::smoothing::{check_smoothing, with_smoothing};
use crate::error::{Result, check_setting};
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, Matching, Prediction};
use crate::holdout::Holdout;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::solve::Domain;

/// Adjusted classify and count: the prior `q` on the simplex that minimises `‖M q − m‖`.
///
/// `M[i][j] = P(predict i | true j)` on the holdout, and `m` holds the share of target rows that
/// are predicted as each class. The posteriors need not be calibrated.
#[derive(Clone, Debug, Default)]
pub struct Acc {
    solver: Solver,
    smoothing: f64,
}

/// Probabilistic adjusted classify and count: [`Acc`] on mean probabilities instead of counts.
///
/// ```
/// use ls_quantify::{Holdout, Pacc, Posteriors, Quantifier};
///
/// // The classes have mean scores of 0.25 and 0.75, and the target is three quarters of the way.
/// let holdout = Holdout::new(Posteriors::binary(&[0.125, 0.375, 0.625, 0.875])?, &[0, 0, 1, 1])?;
/// let estimate = Pacc::new().fit(&holdout)?.estimate(&Posteriors::binary(&[0.5, 0.75])?)?;
/// assert!((estimate.target_prior()[1] - 0.75).abs() < 1e-12);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Pacc {
    solver: Solver,
    smoothing: f64,
}

impl Acc {
    /// The method with the constrained solver.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses how the confusion matrix is inverted.
    #[must_use]
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// For ordered classes, adds this times `Σ (q(k − 1) − 2 q(k) + q(k + 1))²` to the squared error.
    #[must_use]
    pub fn smoothing(self, smoothing: f64) -> Self {
        Self { smoothing, ..self }
    }

    /// Measures the confusion matrix.
    ///
    /// # Errors
    ///
    /// [`Error::Singular`](crate::Error::Singular) if the solver is an exact one, and the matrix
    /// has no inverse.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.check_settings()?;
        let inversion = Inversion::fit(holdout, Prediction::Hard, self.solver)?
            .smoothed(holdout, self.smoothing)?;
        let fit =
            FitId::new(holdout, "acc", &with_smoothing(&[self.solver as u64], self.smoothing));
        FittedMoments::new(fit, holdout, Adjusted(inversion))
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
        Self { solver, ..self }
    }

    /// For ordered classes, adds this times `Σ (q(k − 1) − 2 q(k) + q(k + 1))²` to the squared error.
    #[must_use]
    pub fn smoothing(self, smoothing: f64) -> Self {
        Self { smoothing, ..self }
    }

    /// Measures the mean posterior of each class.
    ///
    /// # Errors
    ///
    /// [`Error::Singular`](crate::Error::Singular) if the solver is an exact one, and the matrix
    /// has no inverse.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.check_settings()?;
        let inversion = Inversion::fit(holdout, Prediction::Soft, self.solver)?
            .smoothed(holdout, self.smoothing)?;
        let fit =
            FitId::new(holdout, "pacc", &with_smoothing(&[self.solver as u64], self.smoothing));
        FittedMoments::new(fit, holdout, Adjusted(inversion))
    }
}

impl Method for Acc {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Hard).with_class_order(self.smoothing > 0.0)
    }

    fn check_settings(&self) -> Result<()> {
        check_solver(self.solver, self.smoothing)
    }
}

impl Method for Pacc {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft).with_class_order(self.smoothing > 0.0)
    }

    fn check_settings(&self) -> Result<()> {
        check_solver(self.solver, self.smoothing)
    }
}

fn check_solver(solver: Solver, smoothing: f64) -> Result<()> {
    check_smoothing(smoothing)?;
    check_setting(
        "smoothing",
        smoothing,
        smoothing == 0.0 || solver == Solver::Constrained,
        "0 with an exact solver",
    )
}

/// Sample mean matching (Hassan, Maletzke and Batista 2020), for two classes. It is [`Pacc`] by another name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Smm;

impl Smm {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Measures the mean score of each class.
    ///
    /// # Errors
    ///
    /// [`Error::NotBinary`](crate::Error::NotBinary) unless there are two classes.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.requirements().check_classes(holdout.n_classes())?;
        Pacc::new().fit(holdout)
    }
}

impl Method for Smm {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft).with_two_classes("SMM")
    }
}

struct Adjusted(Inversion);

impl Matching for Adjusted {
    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        self.0.solve(mean, Domain::Simplex)?.into_estimate(holdout.label_prior())
    }

    fn prediction(&self) -> Prediction {
        self.0.prediction
    }

    fn state(&self) -> Option<State> {
        Some(self.0.state("acc"))
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let inversion = Inversion::restore(state, holdout)?;
    Ok(Box::new(FittedMoments::restore(state, holdout, Adjusted(inversion))?))
}
