//! The built-in learners by name, as the command line knows them.

use crate::error::{Error, Result};
use crate::learner::Learner;
use crate::learners::{DecisionTree, GaussianNb, KNearest, Logistic, MultinomialNb, RandomForest};

type Build = fn(u64) -> Box<dyn Learner>;

const LEARNERS: &[(&str, Build)] = &[
    ("logistic", |_| Box::new(Logistic::new())),
    ("tree", |_| Box::new(DecisionTree::new())),
    ("forest", |seed| Box::new(RandomForest::new().seed(seed))),
    ("gaussian-nb", |_| Box::new(GaussianNb::new())),
    ("multinomial-nb", |_| Box::new(MultinomialNb::new())),
    ("knn", |_| Box::new(KNearest::new())),
];

/// The name of every built-in learner.
pub fn names() -> impl Iterator<Item = &'static str> {
    LEARNERS.iter().map(|(name, _)| *name)
}

/// The learner of that name, with its default settings and, if it is random, this seed.
pub fn learner(name: &str, seed: u64) -> Result<Box<dyn Learner>> {
    let unknown = || Error::UnknownLearner {
        name: name.to_owned(),
        known: names().collect::<Vec<_>>().join(", "),
    };
    LEARNERS
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, build)| build(seed))
        .ok_or_else(unknown)
}
