#![doc = include_str!("../README.md")]

mod adapted;
mod adapter;
mod dataset;
mod encoder;
mod error;
mod features;
mod folds;
mod frame;
mod identifiers;
mod learner;
mod learners;
#[cfg(feature = "serde")]
mod model;
mod own_units;
mod parameters;
mod partial;
mod preprocessing;
mod quantifier;
pub mod registry;
mod repairs;
mod rescaling;
mod sparse;
mod standardizer;
mod target_tests;
mod units;
mod validation;

pub use adapted::AdaptedClassifier;
pub use adapter::{FittedAdapter, LabelShiftedClassifier, Strategy};
pub use dataset::Dataset;
pub use error::{Error, Result};
pub use features::Features;
pub use folds::{Folds, Scorer};
pub use frame::Frame;
pub use learner::{Classifier, Learner};
pub use learners::{
    ClassWeighted, DecisionTree, GaussianNb, KNearest, Logistic, MultinomialNb, RandomForest,
    Resampled,
};
pub use ls_auto::{Auto, Solved};
pub use ls_core::{Classes, Label, Posteriors, Prior, Weights, ndarray};
pub use ls_quantify as quantify;
pub use ls_quantify::Prefitted;
#[cfg(feature = "serde")]
pub use model::Model;
pub use parameters::Parameters;
pub use preprocessing::{Preprocessing, Preprocessor};
pub use quantifier::{
    ClassifierQuantifier, FeatureMethod, FeatureQuantifier, FittedClassifierQuantifier,
};
pub use repairs::Repairs;
pub use target_tests::TargetTests;
pub use target_tests::TestStream;
pub use units::Units;
pub use validation::{Validated, Validation};
