#![doc = include_str!("../README.md")]

mod confusion;
mod error;
mod estimate;
mod family;
mod holdout;
mod methods;
mod quantifier;
pub mod registry;
mod separability;
mod solve;
mod summary;
mod warning;

pub use error::{Error, Result};
pub use estimate::Estimate;
pub use family::{FittedMixture, FittedMoments, FittedWeights};
pub use holdout::Holdout;
pub use ls_core::{ClassId, Classes, Label, Posteriors, Prior, Weights, ndarray};
pub use methods::{Acc, Bbse, Cc, Em, Pacc, Pcc, Rlls, Solver};
pub use quantifier::{ImportanceWeightQuantifier, Method, Prefitted, Quantifier};
pub use summary::{Encoded, Summary};
pub use warning::{Warning, WarningKind};
