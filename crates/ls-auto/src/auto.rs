use ls_quantify::{Holdout, Method, Quantifier, Requirements, Result};

use crate::fitted::FittedAuto;

/// The default method. It has nothing to tune.
///
/// It weighs three hypotheses about a batch by their evidence: that nothing changed, that only the class mix
/// did, and that the inputs drifted. The estimate is the mean of what each implies, and the interval allows
/// for all three. The rows keep their classes unless a correction is expected to help.
///
/// Its weights apply to the calibration that [the estimate names](ls_quantify::Estimate::calibrated_by), so
/// correct rows with a [`Corrector`](ls_quantify::Corrector).
#[derive(Clone, Debug, Default)]
pub struct Auto {
    assumes_label_shift: bool,
}

impl Auto {
    /// The method that allows for drift.
    pub fn new() -> Self {
        Self::default()
    }

    /// States that only the class mix can have changed, as when batches are resampled from one pool. It is
    /// then more precise, and makes no allowance for drift.
    #[must_use]
    pub fn assuming_label_shift(self) -> Self {
        Self { assumes_label_shift: true }
    }

    /// Fits the likelihood and the calibrations, and learns from any periods.
    ///
    /// # Errors
    ///
    /// A training prior too extreme to move from. Trouble in the fit becomes a warning of each estimate.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedAuto> {
        FittedAuto::fit(holdout, self.assumes_label_shift, |_| Ok(None))
    }
}

impl Method for Auto {
    fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
        Ok(Box::new(Self::fit(self, holdout)?))
    }

    fn requirements(&self) -> Requirements {
        Requirements::mixture().without_probabilities().with_periods(!self.assumes_label_shift)
    }

    fn definition(&self) -> String {
        format!("{self:?}")
    }
}
