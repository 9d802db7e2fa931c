#![doc = include_str!("../README.md")]

mod bayes;
mod calibration;
pub mod conformance;
mod confusion;
mod corrector;
mod density;
mod diagnostics;
mod encoded;
mod error;
mod estimate;
pub mod family;
mod fit_id;
mod hash;
mod holdout;
#[doc(hidden)]
pub mod internal;
mod interval;
mod logs;
mod methods;
mod passes;
mod prediction;
mod quantifier;
mod readouts;
pub mod registry;
mod requirements;
mod row_features;
mod row_weights;
mod separability;
pub mod solve;
#[cfg(feature = "serde")]
mod stored;
mod summary;
mod summary_bytes;
mod warning;

pub use calibration::{Calibration, CalibrationQuality, Calibrator, Recalibration};
pub use corrector::Corrector;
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
    Acc, Auto, Bbse, Calibrated, Cc, Dmy, Edy, Em, FittedCalibrated, Hdy, Kdey, MaxThreshold,
    MedianSweep, Pacc, Pcc, Rlls, Solver,
};
pub use passes::Pass;
pub use quantifier::{ImportanceWeightQuantifier, Method, Prefitted, Quantifier};
pub use requirements::Requirements;
pub use row_weights::RowWeights;
#[cfg(feature = "serde")]
pub use stored::StorableQuantifier;
pub use summary::Summary;
pub use warning::{Warning, WarningKind};
