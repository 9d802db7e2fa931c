//! The parts from which intervals are made: an unbiased linear estimator of each share, and score tests.

pub(crate) mod linear;
pub(crate) mod score_test;

pub use linear::LinearEstimator;
pub use score_test::{critical_value, per_class, wilson};
