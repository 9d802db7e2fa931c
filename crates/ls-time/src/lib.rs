#![doc = include_str!("../README.md")]

mod error;
mod moment;
mod numbers;
mod patterns;
mod reader;

pub use error::{Error, Result};
pub use jiff;
pub use moment::{Moment, Unit};
pub use reader::{DateOrder, TimeReader};
