//! The built-in learners by name, as the command line and experiment files know them.
//!
//! A name may be followed by settings, as in `logistic:c=10` or `forest:n_trees=300:max_depth=12`.
//!
//! | learner | settings |
//! | --- | --- |
//! | `logistic` | `c` |
//! | `tree` | `max_depth`, `min_samples_leaf` |
//! | `forest` | `n_trees`, `max_depth`, `min_samples_leaf` |
//! | `gaussian-nb` | |
//! | `multinomial-nb` | `alpha` |
//! | `knn` | `k` |

use ls_quantify::Spec;

use crate::error::{Error, Result};
use crate::learner::Learner;
use crate::learners::{DecisionTree, GaussianNb, KNearest, Logistic, MultinomialNb, RandomForest};

type Built = Result<Box<dyn Learner>, String>;

type Build = fn(&mut Spec<'_>, u64) -> Built;

const LEARNERS: &[(&str, Build)] = &[
    ("logistic", |spec, _| boxed(spec.set(Logistic::new(), "c", Logistic::c)?)),
    ("tree", tree),
    ("forest", forest),
    ("gaussian-nb", |_, _| boxed(GaussianNb::new())),
    ("multinomial-nb", |spec, _| {
        boxed(spec.set(MultinomialNb::new(), "alpha", MultinomialNb::alpha)?)
    }),
    ("knn", |spec, _| boxed(spec.set(KNearest::new(), "k", KNearest::k)?)),
];

fn boxed(learner: impl Learner + 'static) -> Built {
    Ok(Box::new(learner))
}

fn tree(spec: &mut Spec<'_>, _: u64) -> Built {
    let tree = spec.set(DecisionTree::new(), "max_depth", DecisionTree::max_depth)?;
    boxed(spec.set(tree, "min_samples_leaf", DecisionTree::min_samples_leaf)?)
}

fn forest(spec: &mut Spec<'_>, seed: u64) -> Built {
    let forest = spec.set(RandomForest::new().seed(seed), "n_trees", RandomForest::n_trees)?;
    let forest = spec.set(forest, "max_depth", RandomForest::max_depth)?;
    boxed(spec.set(forest, "min_samples_leaf", RandomForest::min_samples_leaf)?)
}

/// The name of every built-in learner.
pub fn names() -> impl Iterator<Item = &'static str> {
    LEARNERS.iter().map(|(name, _)| *name)
}

/// The learner that a name, with any settings, stands for. A random one gets this seed.
///
/// # Errors
///
/// [`Error::Spec`] for an unknown name or setting, and [`Error::Setting`] for one out of range.
pub fn learner(spec: &str, seed: u64) -> Result<Box<dyn Learner>> {
    let learner =
        build(spec, seed).map_err(|problem| Error::Spec { spec: spec.to_owned(), problem })?;
    learner.check_settings()?;
    Ok(learner)
}

fn build(text: &str, seed: u64) -> Built {
    let mut spec = Spec::parse(text)?;
    let Some((_, build)) = LEARNERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(spec.name()))
    else {
        let names = names().collect::<Vec<_>>().join(", ");
        return Err(format!("there is no such classifier; the classifiers are {names}"));
    };
    let learner = build(&mut spec, seed)?;
    spec.finish()?;
    Ok(learner)
}
