#![doc = include_str!("../README.md")]

mod envelope;
mod error;
mod escape;
mod state;

pub use envelope::{frame, seal, split_frame, unseal};
pub use error::{Error, Result};
pub use escape::escape;
pub use state::State;
