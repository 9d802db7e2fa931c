//! Trees and forests.
//!
//! smartcore's classification trees take neither row weights nor sparse features, and each node reads every row of the data
//! set. So these are grown here.

mod columns;
mod flat;
mod gini;
mod grower;

use ls_core::{Posteriors, Weights};
use ls_kernels::map_indices;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::blocks::predict_in_blocks;
use crate::dataset::Dataset;
use crate::error::{Result, check_setting};
use crate::features::Features;
use crate::learner::{Classifier, Learner, trained_under};
use crate::parameters::Parameters;
use columns::Columns;
use flat::Tree;
use gini::Sample;
use grower::Grower;

#[derive(Clone, Copy, Debug)]
struct Limits {
    max_depth: Option<usize>,
    min_samples_leaf: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_depth: None, min_samples_leaf: 1 }
    }
}

impl Limits {
    fn check(self) -> Result<()> {
        check_setting("min_samples_leaf", 0.0, self.min_samples_leaf > 0, "at least 1")?;
        check_setting("max_depth", 0.0, self.max_depth != Some(0), "at least 1")
    }

    /// A tree on the rows that have these weights.
    fn grow(
        self,
        x: &Columns,
        data: &Dataset,
        weights: &[f64],
        drawing: Option<(usize, ls_kernels::Rng)>,
    ) -> Tree {
        let sample =
            Sample { labels: data.labels(), weights, min_samples_leaf: self.min_samples_leaf };
        Grower::new(x, sample, data.n_classes(), drawing).grow(self.max_depth)
    }
}

/// A decision tree with the weighted Gini criterion.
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
        self.check_settings()?;
        let tree = self.limits.grow(
            &Columns::new(data.features()),
            data,
            &data.row_weights(weights)?,
            None,
        );
        trained_under(TreeModel::new(vec![tree], data), data, weights)
    }

    fn takes_sparse_features(&self) -> bool {
        true
    }

    fn check_settings(&self) -> Result<()> {
        self.limits.check()
    }

    fn definition(&self) -> String {
        format!("{self:?}")
    }
}

/// A random forest. Each tree sees a bootstrap sample that is stratified by the weighted classes, and
/// the square root of the features at each split.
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
        let x = Columns::new(data.features());
        let classes = data.rows_by_class();
        let row_weights = data.row_weights(weights)?;
        let masses = Vec::from_iter(
            classes.iter().map(|rows| rows.iter().map(|&row| row_weights[row]).sum()),
        );
        let trees = map_indices(self.n_trees, |tree| {
            let mut rng = ls_kernels::rng(self.seed, tree);
            let counts = bootstrap(&classes, &masses, &mut rng);
            self.limits.grow(&x, data, &counts, Some((data.features().n_features().isqrt(), rng)))
        });
        trained_under(TreeModel::new(trees, data), data, weights)
    }

    fn takes_sparse_features(&self) -> bool {
        true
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

/// How often each row is drawn. Each class has its share of the draws by mass, rounded up or down at random.
fn bootstrap(classes: &[Vec<usize>], masses: &[f64], rng: &mut ls_kernels::Rng) -> Vec<f64> {
    let mut counts = vec![0.0; classes.iter().map(Vec::len).sum()];
    let per_mass = counts.len() as f64 / masses.iter().sum::<f64>();
    let mut owed: f64 = rng.random();
    for (rows, mass) in classes.iter().zip(masses) {
        owed += mass * per_mass;
        for _ in 0..owed as usize {
            counts[rows[rng.random_range(0..rows.len())]] += 1.0;
        }
        owed = owed.fract();
    }
    counts
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct TreeModel {
    trees: Vec<Tree>,
    /// Whether tree `k` speaks for class `k` alone, as in some files of releases 0.1 and 0.2. Otherwise the trees are averaged.
    one_per_class: bool,
    n_features: usize,
    n_classes: usize,
}

impl TreeModel {
    fn new(trees: Vec<Tree>, data: &Dataset) -> Self {
        Self {
            trees,
            one_per_class: false,
            n_features: data.features().n_features(),
            n_classes: data.n_classes(),
        }
    }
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
