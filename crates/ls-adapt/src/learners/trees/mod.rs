//! Trees and forests.
//!
//! smartcore's regression trees take row weights, and its classification trees do not. So the
//! splits come from regression trees on a numeric code of the class, and each leaf then holds the
//! weighted class shares of the training rows that reach it.

mod flat;
mod grower;

use ls_core::{Posteriors, Weights};
use ls_kernels::try_map_indices;
use rand::RngExt;
use rand::seq::SliceRandom;

use serde::{Deserialize, Serialize};

use super::blocks::predict_in_blocks;
use crate::dataset::Dataset;
use crate::error::{Result, check_setting};
use crate::features::Features;
use crate::learner::{Classifier, Learner, trained_under};
use crate::parameters::Parameters;
use flat::Tree;
use grower::{Grower, Limits};

/// A forest numbers the classes in at least about this many ways, if it has that many trees.
const FEWEST_CODES: usize = 20;
const TREES_PER_CALL: usize = 5;

/// A decision tree with the weighted Gini criterion.
///
/// With more than two classes it is one tree per class, against the rest, and the trees' shares
/// are normalised. A row that every tree rejects gets the mean class shares of its leaves.
#[derive(Clone, Debug, Default)]
pub struct DecisionTree {
    limits: Limits,
}

impl DecisionTree {
    /// A tree that is grown until its leaves are pure.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the most splits on the way to a leaf.
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { limits: Limits { max_depth: Some(max_depth), ..self.limits } }
    }

    /// Sets the fewest rows in a leaf.
    #[must_use]
    pub fn min_samples_leaf(self, min_samples_leaf: usize) -> Self {
        Self { limits: Limits { min_samples_leaf, ..self.limits } }
    }
}

impl Learner for DecisionTree {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        let grower = Grower::new(data, weights, self.limits)?;
        let n_classes = data.n_classes();
        let one_per_class = n_classes > 2;
        let trees = try_map_indices(if one_per_class { n_classes } else { 1 }, |class| {
            grower.tree(&(0..n_classes).map(|k| f64::from(k == class)).collect::<Vec<_>>())
        })?;
        let n_features = data.features().n_features();
        trained_under(TreeModel { trees, one_per_class, n_features, n_classes }, data, weights)
    }

    fn check_settings(&self) -> Result<()> {
        self.limits.check()
    }

    fn definition(&self) -> String {
        format!("{self:?}")
    }
}

/// A random forest. Each tree sees a bootstrap sample that is drawn with the class weights, and
/// the square root of the features at each split.
///
/// The trees split on random numberings of the classes (Joly, Geurts and
/// Wehenkel 2014), so the cost does not grow with the number of classes.
#[derive(Clone, Debug)]
pub struct RandomForest {
    limits: Limits,
    n_trees: usize,
    seed: u64,
}

impl Default for RandomForest {
    fn default() -> Self {
        Self { limits: Limits::default(), n_trees: 100, seed: 0 }
    }
}

impl RandomForest {
    /// 100 trees that are grown until their leaves are pure.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of trees.
    #[must_use]
    pub fn n_trees(self, n_trees: usize) -> Self {
        Self { n_trees, ..self }
    }

    /// Sets the most splits on the way to a leaf.
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { limits: Limits { max_depth: Some(max_depth), ..self.limits }, ..self }
    }

    /// Sets the fewest rows in a leaf.
    #[must_use]
    pub fn min_samples_leaf(self, min_samples_leaf: usize) -> Self {
        Self { limits: Limits { min_samples_leaf, ..self.limits }, ..self }
    }

    /// Sets the seed, which is 0 by default.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl Learner for RandomForest {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        self.check_settings()?;
        let grower = Grower::new(data, weights, self.limits)?;
        let n_classes = data.n_classes();
        // smartcore sorts every column on each call, so a few trees share a call, and so a code.
        let per_call = self.n_trees.div_ceil(FEWEST_CODES).min(TREES_PER_CALL);
        let calls = try_map_indices(self.n_trees.div_ceil(per_call), |call| {
            let mut rng = ls_kernels::rng(self.seed, call);
            let mut codes: Vec<f64> = (0..n_classes).map(|class| class as f64).collect();
            codes.shuffle(&mut rng);
            grower.random_trees(&codes, per_call.min(self.n_trees - call * per_call), rng.random())
        })?;
        let trees = calls.into_iter().flatten().collect();
        let n_features = data.features().n_features();
        trained_under(
            TreeModel { trees, one_per_class: false, n_features, n_classes },
            data,
            weights,
        )
    }

    fn check_settings(&self) -> Result<()> {
        let is_valid = (1..=100_000).contains(&self.n_trees);
        check_setting("n_trees", self.n_trees as f64, is_valid, "from 1 to 100000")?;
        self.limits.check()
    }

    fn definition(&self) -> String {
        format!("{self:?}")
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct TreeModel {
    trees: Vec<Tree>,
    /// Whether tree `k` speaks for class `k` alone. Otherwise the trees are averaged.
    one_per_class: bool,
    n_features: usize,
    n_classes: usize,
}

impl Classifier for TreeModel {
    fn parameters(&self) -> Option<Parameters> {
        Some(Parameters::new("trees", self))
    }

    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        predict_in_blocks(x, self.n_features, |block| {
            let mut all = vec![0.0; block.len() / self.n_features * self.n_classes];
            let mut own = all.clone();
            // One tree at a time, so that it stays in cache.
            for (index, tree) in self.trees.iter().enumerate() {
                for (row, x) in block.chunks_exact(self.n_features).enumerate() {
                    for &(class, share) in tree.shares(x) {
                        all[row * self.n_classes + class] += share;
                        if self.one_per_class && class == index {
                            own[row * self.n_classes + class] = share;
                        }
                    }
                }
            }
            for (all, own) in
                all.chunks_exact_mut(self.n_classes).zip(own.chunks_exact(self.n_classes))
            {
                if own.iter().any(|&share| share > 0.0) {
                    all.copy_from_slice(own);
                }
                let sum: f64 = all.iter().sum();
                for share in all.iter_mut() {
                    *share /= sum;
                }
            }
            Ok(all)
        })
    }
}

#[cfg(feature = "serde")]
impl TreeModel {
    pub(super) fn shape(&self) -> Option<(usize, usize)> {
        let is_whole = self.trees.iter().all(|tree| tree.is_whole(self.n_features, self.n_classes));
        (is_whole && !self.trees.is_empty()).then_some((self.n_features, self.n_classes))
    }
}
