#![doc = include_str!("../README.md")]

mod features;
mod scores;

pub use features::{add_covariates, frame, sample_features};
pub use scores::{LeftOut, layout, row_weights, sample_scores, score_form, target};

/// A failure of the reader, or of the crate that takes its columns.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;
