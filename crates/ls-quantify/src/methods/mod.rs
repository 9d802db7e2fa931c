//! The built-in methods, one paper or one idea to a file.

pub(crate) mod acc;

pub(crate) mod bbse;
mod calibrated;
pub(crate) mod combined;
pub(crate) mod count;
mod divergence;
pub(crate) mod em;
pub(crate) mod energy;
pub(crate) mod histogram;
mod inversion;
pub(crate) mod kdey;
pub(crate) mod kdey_cs;
pub(crate) mod kdey_hd;
mod median;

mod ridge_path;
pub(crate) mod rlls;

mod smoothing;
pub(crate) mod threshold;

pub use acc::{Acc, Pacc, Smm};

pub use bbse::Bbse;
pub use calibrated::{Calibrated, FittedCalibrated};
pub use combined::{Ensemble, OneVsAll};
pub use count::{Cc, Pcc};
pub use em::Em;
pub use energy::Edy;
pub use histogram::{Dmy, Dys, Hdy};
pub use inversion::Solver;
pub use kdey::Kdey;
pub use kdey_cs::KdeyCs;
pub use kdey_hd::KdeyHd;
pub use rlls::Rlls;
pub use threshold::{MaxThreshold, MedianSweep, ThresholdPolicy};
