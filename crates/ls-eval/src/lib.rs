#![doc = include_str!("../README.md")]

mod batches;
mod error;
pub mod metrics;
mod protocol;

pub use batches::{Batch, Batches};
pub use error::{Error, Result};
pub use ls_adapt as adapt;
pub use ls_quantify as quantify;
pub use protocol::Protocol;
