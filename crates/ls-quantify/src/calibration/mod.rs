//! The calibration of a holdout, and the steps that a fitted method takes before its weights apply. The crate
//! `ls-calibrate` fits the scalings.

mod calibrator;
mod kind;
mod likelihood_model;
#[cfg(feature = "more-methods")]
mod migrations;
mod quality;
mod recalibration;

pub use calibrator::Calibrator;
pub use kind::Calibration;
pub use likelihood_model::{LikelihoodModel, RestoreModel};
#[cfg(feature = "more-methods")]
pub use migrations::restore_kernel_blend;
pub use quality::CalibrationQuality;
pub use recalibration::Recalibration;

pub use ls_calibrate::log_floor;
