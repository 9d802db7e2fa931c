use ls_calibrate::Scaling;
use ls_core::Posteriors;
use ls_store::State;

use super::kind::Calibration;
use super::recalibration::Recalibration;
use crate::error::Result;
use crate::fit_id::FitId;
use crate::holdout::Holdout;
use crate::warning::{Warning, WarningKind};

impl Calibration {
    /// Fits the scales and biases, to their optimum.
    ///
    /// # Errors
    ///
    /// [`Error::Core`](crate::Error::Core) if the training prior is too extreme to move from.
    pub fn fit(self, holdout: &Holdout) -> Result<Calibrator> {
        let posteriors = Recalibration::moving_to(holdout, holdout.label_prior())?
            .apply(holdout.posteriors())?;
        let scaling = Scaling::fit(self.form(), &posteriors, holdout.labels())
            .expect("a holdout has a class for each row");
        Calibrator::new(FitId::new(holdout, "calibration", &[self as u64]), holdout, scaling)
    }
}

/// A fitted [`Calibration`].
#[derive(Clone, Debug)]
pub struct Calibrator {
    fit: FitId,
    holdout: Holdout,
    scaling: Scaling,
    recalibration: Recalibration,
}

impl Calibrator {
    fn new(fit: FitId, holdout: &Holdout, scaling: Scaling) -> Result<Self> {
        let recalibration =
            Recalibration::moving_to(holdout, holdout.label_prior())?.then_scaling(scaling.clone());
        Ok(Self { fit, holdout: holdout.clone(), scaling, recalibration })
    }

    /// Posteriors that are calibrated for the holdout's label frequency.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`](crate::Error::ClassCount) if they have another number of classes.
    pub fn calibrate(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.recalibration.apply(posteriors)
    }

    /// The holdout that it was fitted on, with calibrated posteriors.
    ///
    /// # Errors
    ///
    /// Those of [`calibrate`](Self::calibrate), which its own holdout does not cause.
    pub fn calibrated_holdout(&self) -> Result<Holdout> {
        self.holdout.calibrated(self.fit.0, self.calibrate(self.holdout.posteriors())?)
    }

    /// The scale `a` of each class: one over its temperature.
    pub fn scales(&self) -> &[f64] {
        self.scaling.scales()
    }

    /// The bias `b` of each class.
    pub fn biases(&self) -> &[f64] {
        self.scaling.biases()
    }

    /// A warning if the fit stopped before its optimum.
    pub fn warning(&self) -> Option<Warning> {
        let message = "the calibration stopped before it reached the optimum";
        (!self.scaling.is_optimal()).then(|| Warning::new(WarningKind::NotConverged, message))
    }

    pub(crate) fn recalibration(&self) -> &Recalibration {
        &self.recalibration
    }

    pub(crate) fn state(&self) -> State {
        self.scaling.state().with_word("fit", self.fit.0)
    }

    pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Self> {
        Self::new(FitId(state.word("fit")?), holdout, Scaling::restore(state, holdout.n_classes())?)
    }
}
