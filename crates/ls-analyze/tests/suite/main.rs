//! This crate's tests, in one binary so that they link once.

mod comparison;
mod decisions;
mod judges;
mod labels;
mod performance;
mod sets;
