use std::str::FromStr;

use ls_calibrate::Form;

use crate::error::{Error, Result};

/// A way to calibrate: `softmax(a z + b)`, with `a` and `b` that minimise the holdout's log loss.
///
/// `z` is a row's logarithms less their mean, so probabilities and
/// [logits](crate::Posteriors::from_logits) give the same result. Inside the logarithm, and only there,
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
    pub(crate) fn form(self) -> Form {
        match self {
            Self::Temperature => Form::TEMPERATURE,
            Self::Bcts => Form::BCTS,
            Self::NoBiasVector => Form::NO_BIAS_VECTOR,
            Self::Vector => Form::VECTOR,
        }
    }
}
