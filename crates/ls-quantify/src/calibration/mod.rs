//! Calibration by scaling the logits (Guo et al. 2017; Alexandari, Kundaje and Shrikumar 2020), and the
//! parts from which a method can build a calibration of its own.

mod calibrator;
mod isotonic;
mod kind;
mod likelihood_model;
mod loss;
mod migrations;
mod quality;
mod recalibration;
mod scaling;

pub use calibrator::Calibrator;
pub use isotonic::Isotonic;
pub use kind::Calibration;
pub use likelihood_model::{LikelihoodModel, RestoreModel};
pub use migrations::restore_kernel_blend;
pub use quality::CalibrationQuality;
pub use recalibration::Recalibration;
pub use scaling::Scaling;

pub use crate::logs::log_floor;
