//! What the built-in classifiers learn. The names of these types' fields are the saved format.

use serde::{Deserialize, Serialize};

use super::logistic::LogisticModel;
use super::naive_bayes::{GaussianModel, MultinomialModel};
use super::neighbors::Neighbors;
use super::trees::TreeModel;
use crate::error::Result;
use crate::learner::Classifier;

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trained {
    Logistic(LogisticModel),
    GaussianNb(GaussianModel),
    MultinomialNb(MultinomialModel),
    Neighbors(Neighbors),
    Trees(TreeModel),
}

impl Trained {
    /// The numbers of features and classes, unless the parts contradict each other.
    pub(crate) fn shape(&self) -> Option<(usize, usize)> {
        match self {
            Self::Logistic(model) => model.shape(),
            Self::GaussianNb(model) => model.shape(),
            Self::MultinomialNb(model) => model.shape(),
            Self::Neighbors(model) => model.shape(),
            Self::Trees(model) => model.shape(),
        }
    }

    pub(crate) fn into_classifier(self) -> Result<Box<dyn Classifier>> {
        Ok(match self {
            Self::Logistic(model) => Box::new(model),
            Self::GaussianNb(model) => Box::new(model),
            Self::MultinomialNb(model) => Box::new(model),
            Self::Neighbors(model) => model.into_classifier()?,
            Self::Trees(model) => Box::new(model),
        })
    }
}
