#![doc = include_str!("../README.md")]

mod error;
mod form;
mod isotonic;
mod logs;
mod loss;
mod scaling;

pub use error::{Error, Result};
pub use form::Form;
pub use isotonic::Isotonic;
pub use logs::{centred_logs, log_floor};
pub use ls_core::Posteriors;
pub use scaling::Scaling;
