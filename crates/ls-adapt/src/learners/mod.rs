//! The built-in learners. No smartcore classifier takes class weights and few give probabilities,
//! so each file says by what route it gets both.

mod blocks;
mod class_weighted;
mod logistic;
mod naive_bayes;
mod nearest;
mod neighbors;

mod resampled;
#[cfg(feature = "serde")]
mod trained;
mod trees;

pub use class_weighted::ClassWeighted;
pub use logistic::Logistic;
pub use naive_bayes::{GaussianNb, MultinomialNb};
pub use neighbors::KNearest;
pub use resampled::Resampled;
#[cfg(feature = "serde")]
pub(crate) use trained::Trained;
pub use trees::{DecisionTree, RandomForest};
