//! Calibration by scaling the logits (Guo et al. 2017; Alexandari, Kundaje and Shrikumar 2020),
//! and by a blend of such a scaling with kernel densities.

mod calibrator;
mod ensemble;
mod kind;
mod loss;
mod quality;
mod recalibration;
mod scaling;
mod table;

pub use calibrator::Calibrator;
pub(crate) use ensemble::Ensemble;
pub use kind::Calibration;
pub use quality::CalibrationQuality;
pub use recalibration::Recalibration;
