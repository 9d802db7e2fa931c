//! Methods × data sets × splits.

mod data;
mod fit;
mod model;
mod named;
mod outside;
mod period_split;
mod periods;
mod pool;
mod runner;
mod sample_runner;
mod samples;
mod schedule;
mod selection;
mod settings;
mod source;
mod split;

pub use data::{Data, Rows};
pub use outside::{OutsideMethod, OutsideQuantifier};
pub use samples::SampleReader;
pub use settings::Experiment;
pub use split::Split;
