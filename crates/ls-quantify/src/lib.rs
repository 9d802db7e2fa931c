#![doc = include_str!("../README.md")]

mod calibration;
mod confusion;
mod density;
mod diagnostics;
mod encoded;
mod error;
mod estimate;
mod family;
mod holdout;
mod interval;
mod methods;
mod passes;
mod quantifier;
pub mod registry;
mod separability;
mod solve;
#[cfg(feature = "serde")]
mod stored;
mod summary;
mod warning;

pub use calibration::{Calibrated, Calibration, CalibrationQuality, Calibrator, FittedCalibrated};
pub use diagnostics::{Diagnosis, Diagnostics};
pub use encoded::Encoded;
pub use error::{Error, Result};
pub use estimate::Estimate;
pub use family::{FittedMixture, FittedMoments, FittedWeights};
pub use holdout::Holdout;
pub use interval::{Covers, Interval};
pub use ls_core;
pub use ls_core::{ClassId, Classes, Label, Posteriors, Prior, Weights, ndarray};
pub use methods::{
    Acc, Auto, Bbse, Cc, Dmy, Edy, Em, Hdy, Kdey, MaxThreshold, MedianSweep, Pacc, Pcc, Rlls,
    Solver,
};
pub use passes::Pass;
pub use quantifier::{ImportanceWeightQuantifier, Method, Prefitted, Quantifier};
#[cfg(feature = "serde")]
pub use stored::StorableQuantifier;
pub use summary::Summary;
pub use warning::{Warning, WarningKind};
