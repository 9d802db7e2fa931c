#![doc = include_str!("../README.md")]

mod bayes;
mod calibration;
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
mod history;
mod holdout;
#[doc(hidden)]
pub mod internal;
mod interval;
mod labels;
mod logs;
mod methods;
mod passes;
mod prediction;
mod quantifier;
mod readings;
mod readouts;
pub mod registry;
mod requirements;
mod row_features;
mod row_weights;
mod score_test;
mod separability;
pub mod solve;
mod spread;
#[cfg(feature = "serde")]
mod stored;
mod summary;
mod summary_bytes;
mod thinning;
mod warning;

pub use calibration::{Calibration, CalibrationQuality, Calibrator, Recalibration};
pub use corrector::Corrector;
pub use diagnosis::{Diagnosis, Misfit};
pub use diagnostics::Diagnostics;
#[doc(hidden)]
pub use difference::Comparer;
pub use difference::Difference;
pub use encoded::Encoded;
pub use error::{Error, Result};
pub use estimate::Estimate;
pub use family::{FittedMixture, FittedMoments, FittedWeights};
#[doc(hidden)]
pub use feature_diagnostics::FeatureDiagnostics;
#[doc(hidden)]
pub use gauge::Gauge;
#[doc(hidden)]
pub use held_out::HeldOut;
pub use history::History;
pub use holdout::Holdout;
pub use interval::{Covers, Interval, Limit};
#[doc(hidden)]
pub use labels::{Assisted, LabelledSample, Picker, TargetRow};
pub use labels::{LabelUse, Picked};
pub use ls_core;
pub use ls_core::{ClassId, Classes, Label, Posteriors, Prior, Verdicts, Weights, ndarray};
pub use methods::{
    Acc, Auto, Bbse, Calibrated, Cc, Dmy, Dys, Edy, Em, Ensemble, FittedCalibrated, Hdy, Kdey,
    KdeyCs, KdeyHd, MaxThreshold, MedianSweep, OneVsAll, Pacc, Pcc, Rlls, Smm, Solver,
    ThresholdPolicy,
};
pub use passes::Pass;
pub use quantifier::{ImportanceWeightQuantifier, Method, Prefitted, Quantifier};
pub use requirements::Requirements;
pub use row_weights::RowWeights;
#[cfg(feature = "serde")]
pub use stored::StorableQuantifier;
pub use summary::Summary;
#[doc(hidden)]
pub use thinning::{Thinned, Thins};
pub use warning::{Warning, WarningKind};
