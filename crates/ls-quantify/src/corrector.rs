use std::sync::Arc;

use ls_core::{Classes, Label, PartialCorrection, Posteriors, Weights};
use ls_store::State;

use crate::calibrated_by::CalibratedBy;
use crate::calibration::{Recalibration, RestoreModel};
use crate::error::{Error, Result};
use crate::estimate::Estimate;
use crate::quantifier::Quantifier;

/// A correction as a value: a calibration, then class weights, for named classes.
///
/// It estimates nothing and treats each row alone, so a row gets the same result by itself as in
/// any batch. Cloning is cheap, and threads can share it.
///
/// ```
/// use std::sync::Arc;
/// use ls_quantify::{Classes, Corrector, Holdout, Pacc, Posteriors, Quantifier};
///
/// let holdout = Holdout::new(Posteriors::binary(&[0.125, 0.375, 0.625, 0.875])?, &[0, 0, 1, 1])?;
/// let pacc = Arc::new(Pacc::new().fit(&holdout)?);
/// let estimate = pacc.estimate(&Posteriors::binary(&[0.25, 0.75, 0.875])?)?;
///
/// // Dogs have gone from a half to three quarters, which triples their odds.
/// let corrector = Corrector::new(&Classes::new(["cat", "dog"])?, pacc, &estimate)?;
/// assert!((corrector.correct_row(&[0.75, 0.25])?[1] - 0.5).abs() < 1e-12);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Corrector {
    classes: Arc<Classes<String>>,
    calibrator: Calibrator,
    calibrated_by: Option<CalibratedBy>,
    weights: Weights,
}

#[derive(Clone, Debug)]
enum Calibrator {
    None,
    Known(Recalibration),
    /// A user's quantifier, of which only `source_posteriors` is known.
    Opaque(Arc<dyn Quantifier>),
}

impl Corrector {
    /// The quantifier's calibration, then the estimate's weights. An estimate that is relative to
    /// another source prior than the quantifier's is rebased. A weight of 0 becomes 10⁻⁴, so that the
    /// rows keep their ranking for a class that seems absent.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`] or [`Error::Core`] if the three differ in their number of classes.
    pub fn new<L: Label>(
        classes: &Classes<L>,
        quantifier: Arc<dyn Quantifier>,
        estimate: &Estimate,
    ) -> Result<Self> {
        let Some(recalibration) = quantifier.recalibration_by(estimate.calibrated_by()) else {
            let plain = Self::from_weights(classes, estimate.weights().without_zeros())?;
            return Ok(Self { calibrator: Calibrator::Opaque(quantifier), ..plain });
        };
        let weights =
            estimate.weights().rebase(estimate.source_prior(), recalibration.source_prior())?;
        Ok(Self {
            calibrator: Calibrator::Known(recalibration),
            calibrated_by: estimate.calibrated_by(),
            ..Self::from_weights(classes, weights.without_zeros())?
        })
    }

    /// The bare formula, with no calibration.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`] unless there is a weight for each class.
    pub fn from_weights<L: Label>(classes: &Classes<L>, weights: Weights) -> Result<Self> {
        if weights.len() != classes.n_classes() {
            return Err(Error::ClassCount {
                what: "the list of weights",
                expected: classes.n_classes(),
                found: weights.len(),
            });
        }
        let classes = Classes::new(classes.labels().iter().map(ToString::to_string))?;
        Ok(Self {
            classes: Arc::new(classes),
            calibrator: Calibrator::None,
            calibrated_by: None,
            weights,
        })
    }

    /// The classes, in the order of the posteriors' columns.
    pub fn classes(&self) -> &Classes<String> {
        &self.classes
    }

    /// The weights that apply after the calibration.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Which calibration it applies, if its method has several.
    pub fn calibrated_by(&self) -> Option<CalibratedBy> {
        self.calibrated_by
    }

    /// The first step alone: the posteriors that the weights apply to.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`] if they have another number of classes.
    pub fn calibrate(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        match &self.calibrator {
            Calibrator::None => Ok(posteriors.clone()),
            Calibrator::Known(recalibration) => recalibration.apply(posteriors),
            Calibrator::Opaque(quantifier) => quantifier.source_posteriors(posteriors),
        }
    }

    /// Each row's probabilities under the target prior.
    ///
    /// # Errors
    ///
    /// Another number of classes, or a row that is impossible under the target prior.
    pub fn correct(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        let mut corrected = self.calibrate(posteriors)?;
        corrected.reweight_in_place(&self.weights)?;
        Ok(corrected)
    }

    /// Corrects the rows that are possible under the target prior, and reports the others.
    ///
    /// # Errors
    ///
    /// Another number of classes.
    pub fn correct_partial(&self, posteriors: &Posteriors) -> Result<PartialCorrection> {
        Ok(self.calibrate(posteriors)?.reweight_partial(&self.weights)?)
    }

    /// One row's probabilities under the target prior.
    ///
    /// # Errors
    ///
    /// Those of [`correct`](Self::correct), and [`Error::Core`] if the row is not probabilities.
    pub fn correct_row(&self, posterior: &[f64]) -> Result<Vec<f64>> {
        Ok(self.correct(&Posteriors::from_rows(&[posterior])?)?.as_slice().to_vec())
    }

    /// The state of its calibration, if it has one.
    ///
    /// # Errors
    ///
    /// [`Error::CannotSave`] for that of a method of your own.
    pub fn calibration_state(&self) -> Result<Option<State>> {
        match &self.calibrator {
            Calibrator::None => Ok(None),
            Calibrator::Known(recalibration) => Ok(Some(recalibration.state())),
            Calibrator::Opaque(_) => Err(Error::CannotSave),
        }
    }

    /// The same weights, after the calibration that gave this [state](Self::calibration_state).
    ///
    /// # Errors
    ///
    /// [`Error::Stored`](crate::Error::Stored) if it is damaged.
    pub fn with_calibration_state(self, state: &State, model: RestoreModel) -> Result<Self> {
        let recalibration = Recalibration::restore(state, self.classes.n_classes(), model)?;
        Ok(Self { calibrator: Calibrator::Known(recalibration), ..self })
    }
}
