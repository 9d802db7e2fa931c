//! What an experiment found.

pub(crate) mod averages;
pub(crate) mod cell;
mod finished;
mod table;

pub use cell::Cell;
pub use finished::Results;
pub(crate) use finished::Series;
