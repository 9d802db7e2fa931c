//! The tests that span crates, in one binary so that they link once.

mod adapter;
mod analysis;
mod calibration;
mod comparison;
mod conformance_learners;
mod conformance_methods;
mod corners;
mod drift;
mod experiments;
mod extending;
mod formula;
mod hard_cases;
mod judges;
mod labels;
mod layers;
mod optimality;
mod parsers;
mod periods;
mod protocols;
mod real_data;
mod references;
mod storage;
mod support;
mod train_prior;
mod trust;
mod weights;
