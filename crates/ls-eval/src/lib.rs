#![doc = include_str!("../README.md")]

mod batches;
mod cell;
mod error;
mod experiment;
mod metric;
pub mod metrics;
mod protocol;
mod protocol_text;
mod report;
mod results;
pub mod statistics;

pub use batches::{Batch, Batches};
pub use cell::Cell;
pub use error::{Error, Result};
pub use experiment::{Data, Experiment, Split};
pub use ls_adapt as adapt;
pub use ls_quantify as quantify;
pub use metric::Metric;
pub use protocol::Protocol;
pub use results::Results;
