//! This crate's tests, in one binary so that they link once.

mod experiments;
mod periods;
mod protocols;
mod statistics;
