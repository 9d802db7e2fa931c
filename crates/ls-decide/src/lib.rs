#![doc = include_str!("../README.md")]

mod batch;
mod costs;
mod decider;
mod error;
mod operating_point;
mod performance;
mod plan;
mod rate;
mod sets;
mod stand_in;
mod thresholds;

pub use batch::Batch;
pub use costs::Costs;
pub use decider::Decider;
pub use error::{Error, Result};
pub use ls_core;
pub use ls_core::{Classes, Posteriors, Prior};
pub use operating_point::{Goal, OperatingPoint};
pub use performance::Measures;
pub use plan::Plan;
pub use rate::Rate;
pub use sets::Sets;
pub use stand_in::StandIn;
pub use thresholds::Threshold;
