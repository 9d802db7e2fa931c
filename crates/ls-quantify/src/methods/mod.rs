//! The built-in methods, one paper or one idea to a file.

pub(crate) mod acc;
mod agreement;
pub(crate) mod auto;
pub(crate) mod bbse;
mod calibrated;
pub(crate) mod count;
pub(crate) mod em;
pub(crate) mod energy;
pub(crate) mod histogram;
mod inversion;
pub(crate) mod kdey;
mod median;
mod past;
mod ridge_path;
pub(crate) mod rlls;
mod shrinkage;
pub(crate) mod threshold;

pub use acc::{Acc, Pacc};
pub use auto::Auto;
pub use bbse::Bbse;
pub use calibrated::{Calibrated, FittedCalibrated};
pub use count::{Cc, Pcc};
pub use em::Em;
pub use energy::Edy;
pub use histogram::{Dmy, Hdy};
pub use inversion::Solver;
pub use kdey::Kdey;
pub use rlls::Rlls;
pub use threshold::{MaxThreshold, MedianSweep};
