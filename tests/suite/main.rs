//! The tests that span crates, in one binary so that they link once.

mod adapter;
mod analysis;
mod awkward_inputs;
mod conformance_learners;
mod conformance_methods;
mod default;
mod drift;
mod real_data;
mod references;
mod storage;
mod weights;
