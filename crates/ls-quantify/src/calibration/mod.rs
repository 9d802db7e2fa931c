//! Calibration by scaling the logits (Guo et al. 2017; Alexandari, Kundaje and Shrikumar 2020).

mod calibrated;
mod quality;
mod scaling;

use std::str::FromStr;

use ls_core::Posteriors;

use crate::error::{Error, Result};
use crate::holdout::Holdout;
use crate::summary::posteriors_from;
use crate::warning::{Warning, WarningKind};
pub use calibrated::{Calibrated, FittedCalibrated};
pub use quality::CalibrationQuality;
pub(crate) use scaling::{Scaling, centred_logs, log_floor};

/// A pull of the scales towards 1, worth a thousandth of a row. It decides nothing unless the
/// holdout has no errors, where the scales would otherwise grow without end.
const RIDGE: f64 = 1e-3;

/// A way to calibrate: `softmax(a z + b)`, with `a` and `b` that minimise the holdout's log loss.
///
/// `z` is a row's logarithms less their mean, so probabilities and
/// [logits](Posteriors::from_logits) give the same result. Inside the logarithm, and only there,
/// a probability is floored at half the holdout's smallest positive one, or at 10⁻¹² if that is
/// lower and the holdout has no zero.
///
/// ```
/// use ls_quantify::{Calibration, Holdout, Posteriors};
///
/// // The classifier says 99%, and is right three times in four.
/// let scores = Posteriors::binary(&[0.01, 0.01, 0.01, 0.99, 0.01, 0.99, 0.99, 0.99])?;
/// let holdout = Holdout::new(scores, &[0, 0, 0, 0, 1, 1, 1, 1])?;
/// let calibrated = Calibration::Temperature.fit(&holdout)?.calibrate(&Posteriors::binary(&[0.99])?)?;
/// assert!((calibrated.as_slice()[1] - 0.75).abs() < 1e-3);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Calibration {
    /// Temperature scaling, `ts`: one scale, and no bias.
    Temperature,
    /// Bias-corrected temperature scaling, `bcts`: one scale, and a bias per class.
    Bcts,
    /// No-bias vector scaling, `nbvs`: a scale per class.
    NoBiasVector,
    /// Vector scaling, `vs`: a scale and a bias per class.
    Vector,
}

impl FromStr for Calibration {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "ts" => Ok(Self::Temperature),
            "bcts" => Ok(Self::Bcts),
            "nbvs" => Ok(Self::NoBiasVector),
            "vs" => Ok(Self::Vector),
            _ => Err(Error::Spec {
                spec: name.to_owned(),
                problem: "the calibrations are ts, bcts, nbvs and vs".to_owned(),
            }),
        }
    }
}

impl Calibration {
    /// Fits the scales and biases, to their optimum.
    pub fn fit(self, holdout: &Holdout) -> Result<Calibrator> {
        let posteriors = holdout.to_label_prior(holdout.posteriors())?;
        let floor = log_floor(posteriors.as_slice());
        let n_rows = holdout.n_rows();
        let weights = vec![1.0 / n_rows as f64; n_rows];
        let scaling =
            Scaling::fit(self, posteriors.as_slice(), holdout.labels(), &weights, floor, RIDGE);
        Ok(Calibrator { kind: self, holdout: holdout.clone(), scaling })
    }
}

/// A fitted [`Calibration`].
#[derive(Clone, Debug)]
pub struct Calibrator {
    kind: Calibration,
    holdout: Holdout,
    scaling: Scaling,
}

impl Calibrator {
    /// Posteriors that are calibrated for the holdout's label frequency.
    pub fn calibrate(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        let posteriors = self.holdout.to_label_prior(posteriors)?;
        posteriors_from(self.scaling.apply(posteriors.as_slice()), posteriors.n_classes())
    }

    /// The holdout that it was fitted on, with calibrated posteriors.
    pub fn calibrated_holdout(&self) -> Result<Holdout> {
        self.holdout.calibrated(self.kind, self.calibrate(self.holdout.posteriors())?)
    }

    /// The scale `a` of each class: one over its temperature.
    pub fn scales(&self) -> &[f64] {
        &self.scaling.scales
    }

    /// The bias `b` of each class.
    pub fn biases(&self) -> &[f64] {
        &self.scaling.biases
    }

    /// A warning if the fit stopped before its optimum.
    pub fn warning(&self) -> Option<Warning> {
        let message = "the calibration stopped before it reached the optimum";
        (!self.scaling.is_optimal).then(|| Warning::new(WarningKind::NotConverged, message))
    }
}
