//! This crate's tests, in one binary so that they link once.

mod alarms;
mod rows;
mod state;
mod tracking;
