#![doc = include_str!("../README.md")]

#[macro_use]
mod forward;

mod bayes;
mod calibrated_by;
pub mod calibration;
mod cell_test;
mod cells;
mod coarse;
pub mod conformance;
mod confusion;
mod copies;
mod corrector;
mod density;
mod diagnosis;
mod diagnostics;
mod difference;
mod encoded;
mod error;
mod estimate;
pub mod family;
mod feature_diagnostics;
mod fit_id;
mod gauge;
mod held_out;

mod holdout;
#[doc(hidden)]
pub mod internal;
mod interval;
mod labels;
mod logs;
mod methods;
mod passes;
mod pooling;
mod prediction;
mod quantifier;

mod readouts;

mod requirements;
mod restore;
mod row_features;
mod row_weights;
mod score_test;
mod separability;
pub mod solve;
mod spread;

mod summary;
mod summary_bytes;

mod warning;

pub use calibrated_by::CalibratedBy;
pub use calibration::{Calibration, CalibrationQuality, Calibrator, Recalibration};
pub use corrector::Corrector;
pub use diagnosis::{Diagnosis, Misfit};
pub use diagnostics::Diagnostics;
#[doc(hidden)]
pub use difference::Comparer;
pub use difference::Difference;
pub use encoded::Encoded;
pub use error::{Error, Result};
pub use estimate::{Details, Estimate};
pub use family::{FittedMixture, FittedMoments, FittedWeights};
#[doc(hidden)]
pub use feature_diagnostics::FeatureDiagnostics;
#[doc(hidden)]
pub use gauge::Gauge;
#[doc(hidden)]
pub use held_out::HeldOut;

pub use holdout::Holdout;
pub use interval::{Covers, Interval, Limit};
#[doc(hidden)]
pub use labels::{Assisted, LabelledSample, Picker, TargetRow};
pub use labels::{LabelUse, Picked};
pub use ls_core;
pub use ls_core::{ClassId, Classes, Label, Posteriors, Prior, Verdicts, Weights, ndarray};
pub use methods::{
    Acc, Bbse, Calibrated, Cc, Dmy, Dys, Edy, Em, Ensemble, FittedCalibrated, Hdy, Kdey, KdeyCs,
    KdeyHd, MaxThreshold, MedianSweep, OneVsAll, Pacc, Pcc, Rlls, Smm, Solver, ThresholdPolicy,
};
pub use passes::Pass;
pub use quantifier::{ImportanceWeightQuantifier, Method, Prefitted, Quantifier};
pub use requirements::Requirements;
pub use restore::{Restore, restore};
pub use row_weights::RowWeights;

pub use summary::Summary;

pub use warning::{Warning, WarningKind};
