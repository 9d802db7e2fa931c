#![cfg_attr(feature = "experiments", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "experiments"), doc = "Protocols and metrics for label-shift methods.")]

mod batches;
mod error;
#[cfg(feature = "experiments")]
mod experiment;
mod metric;
pub mod metrics;
mod protocol;
mod protocol_text;
#[cfg(feature = "experiments")]
mod report;
#[cfg(feature = "experiments")]
mod results;
pub mod statistics;

pub use batches::{Batch, Batches};
pub use error::{Error, Result};
#[cfg(feature = "experiments")]
pub use experiment::{Data, Experiment, Rows, SampleReader, Split};
#[cfg(feature = "experiments")]
pub use experiment::{OutsideMethod, OutsideQuantifier};
#[cfg(feature = "experiments")]
pub use ls_adapt as adapt;
pub use ls_quantify as quantify;
pub use metric::Metric;
pub use protocol::Protocol;
#[cfg(feature = "experiments")]
pub use results::{Cell, Results};
