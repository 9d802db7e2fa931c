#![doc = include_str!("../README.md")]

#[macro_use]
mod forward;

mod bayes;
mod calibrated_by;
pub mod calibration;
#[cfg(feature = "conformance")]
pub mod conformance;
mod confusion;
mod corrector;
#[cfg(feature = "more-methods")]
mod density;
mod design;
mod duplicates;
mod encoded;
mod error;
mod estimate;
pub mod family;
mod fit_id;
mod held_out;
pub mod intervals;

mod holdout;
mod interval;
mod spec;

mod methods;
#[cfg(feature = "more-methods")]
mod on_features;
mod passes;
mod pooling;
mod prediction;
mod quantifier;

mod requirements;
mod restore;
mod row_features;
mod row_weights;
mod separability;
pub mod solve;
mod spread;

mod summary;
mod summary_bytes;

mod unknown;
mod warning;

pub use calibrated_by::CalibratedBy;
pub use calibration::{Calibration, CalibrationQuality, Calibrator, Recalibration};
pub use corrector::Corrector;
pub use design::few_clusters_factor;
pub use encoded::Encoded;
pub use error::{Error, Result, check_setting, check_usable};
pub use estimate::{Details, Estimate};
pub use family::{FittedMixture, FittedMoments, FittedWeights};
pub use held_out::HeldOut;

pub use holdout::Holdout;
pub use interval::{Covers, Interval, Limit};
pub use ls_core;
pub use ls_core::{ClassId, Classes, Label, Posteriors, Prior, Verdicts, Weights, ndarray};
pub use methods::{Acc, Bbse, Calibrated, Cc, Em, FittedCalibrated, Pacc, Pcc, Rlls, Smm, Solver};
#[cfg(feature = "more-methods")]
pub use methods::{
    BayesCc, Dmx, Dmy, Draws, Dys, Edx, Edy, Ensemble, Hdx, Hdy, Kdey, KdeyCs, KdeyHd, Leip,
    MaxThreshold, MedianSweep, OneVsAll, ThresholdPolicy,
};
#[cfg(feature = "more-methods")]
pub use on_features::{FittedOnFeatures, OnFeatures};
pub use passes::Pass;
pub use quantifier::{ImportanceWeightQuantifier, Method, Prefitted, Quantifier};
pub use requirements::Requirements;
pub use restore::{Restore, restore};
pub use row_weights::RowWeights;

pub use summary::Summary;

pub use ls_store::State;
pub use spec::Spec;
pub use unknown::UnknownShare;
pub use warning::{Warning, WarningKind};
