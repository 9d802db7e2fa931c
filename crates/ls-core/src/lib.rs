#![doc = include_str!("../README.md")]

mod classes;
mod conventions;
mod correction;
mod error;
mod matching;
mod order;
mod posteriors;
mod prior;
mod probability;
mod verdicts;
mod weights;

pub use classes::{ClassId, Classes, Label};
pub use conventions::{conventional_positive, look_like_probabilities};
pub use correction::{Correction, PartialCorrection};
pub use error::{Error, Lookalike, Result};
pub use matching::LabelMatcher;
pub use ndarray;
pub use posteriors::Posteriors;
pub use prior::Prior;
pub use verdicts::Verdicts;
pub use weights::Weights;
