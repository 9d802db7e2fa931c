//! Methods × data sets × splits.

mod data;
mod model;
mod named;
mod outside;
mod period_split;
mod periods;
mod runner;
mod schedule;
mod selection;
mod settings;
mod split;

pub use data::Data;
pub use outside::{OutsideMethod, OutsideQuantifier};
pub use settings::Experiment;
pub use split::Split;
