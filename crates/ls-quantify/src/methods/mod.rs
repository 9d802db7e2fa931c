//! The built-in methods, one paper or one idea to a file.

pub(crate) mod acc;
#[cfg(feature = "more-methods")]
pub(crate) mod bayes_cc;
#[cfg(feature = "more-methods")]
mod bayes_cc_sampler;
pub(crate) mod bbse;
mod calibrated;
#[cfg(feature = "more-methods")]
pub(crate) mod combined;
pub(crate) mod count;
#[cfg(feature = "more-methods")]
mod divergence;
#[cfg(feature = "more-methods")]
mod dmx;
pub(crate) mod em;
#[cfg(feature = "more-methods")]
pub(crate) mod energy;
#[cfg(feature = "more-methods")]
pub(crate) mod histogram;
mod inversion;
#[cfg(feature = "more-methods")]
pub(crate) mod kdey;
#[cfg(feature = "more-methods")]
pub(crate) mod kdey_cs;
#[cfg(feature = "more-methods")]
pub(crate) mod kdey_hd;
#[cfg(feature = "more-methods")]
pub(crate) mod leip;
#[cfg(feature = "more-methods")]
mod manhattan;
mod ridge_path;
pub(crate) mod rlls;
mod smoothing;
#[cfg(feature = "more-methods")]
pub(crate) mod threshold;

pub use acc::{Acc, Pacc, Smm};
#[cfg(feature = "more-methods")]
pub use bayes_cc::{BayesCc, Draws};
pub use bbse::Bbse;
pub use calibrated::{Calibrated, FittedCalibrated};
#[cfg(feature = "more-methods")]
pub use combined::{Ensemble, OneVsAll};
pub use count::{Cc, Pcc};
#[cfg(feature = "more-methods")]
pub use dmx::{Dmx, Hdx};
pub use em::Em;
#[cfg(feature = "more-methods")]
pub use energy::{Edx, Edy};
#[cfg(feature = "more-methods")]
pub use histogram::{Dmy, Dys, Hdy};
pub use inversion::Solver;
#[cfg(feature = "more-methods")]
pub use kdey::Kdey;
#[cfg(feature = "more-methods")]
pub use kdey_cs::KdeyCs;
#[cfg(feature = "more-methods")]
pub use kdey_hd::KdeyHd;
#[cfg(feature = "more-methods")]
pub use leip::Leip;
pub use rlls::Rlls;
#[cfg(feature = "more-methods")]
pub use threshold::{MaxThreshold, MedianSweep, ThresholdPolicy};
