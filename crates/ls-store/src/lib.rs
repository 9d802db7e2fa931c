#![doc = include_str!("../README.md")]

mod envelope;
mod error;
mod state;

pub use envelope::{frame, seal, split_frame, unseal};
pub use error::{Error, Result};
pub use state::State;
