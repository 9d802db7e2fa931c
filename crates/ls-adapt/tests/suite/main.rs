//! This crate's tests, in one binary so that they link once.

mod sparse;
mod train_prior;
