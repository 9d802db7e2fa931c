//! The tests that span crates, in one binary so that they link once.

mod adapter;
mod calibration;
mod conformance_learners;
mod conformance_methods;
mod formula;
mod hard_cases;
mod optimality;
mod protocols;
mod real_data;
mod references;
mod support;
mod trust;
