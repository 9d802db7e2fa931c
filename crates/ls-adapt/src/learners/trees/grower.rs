//! Growing a regression tree with smartcore, and reading its splits.

use ls_core::Weights;
use serde::{Deserialize, Serialize};
use smartcore::ensemble::random_forest_regressor::{
    RandomForestRegressor, RandomForestRegressorParameters,
};
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::tree::decision_tree_regressor::{
    DecisionTreeRegressor, DecisionTreeRegressorParameters,
};

use super::flat::{Node, Tree};
use crate::dataset::Dataset;
use crate::error::{Result, check_setting, other};

/// smartcore goes on splitting a pure node, one row at a time, which takes quadratic time. A tilt
/// of this size, added to the codes, makes it split such nodes in the middle instead. It is too
/// small to outweigh a real split, and those needless splits are dropped afterwards.
const TILT: f64 = 1e-7;

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) max_depth: Option<usize>,
    pub(super) min_samples_leaf: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_depth: None, min_samples_leaf: 1 }
    }
}

impl Limits {
    pub(super) fn check(self) -> Result<()> {
        check_setting("min_samples_leaf", 0.0, self.min_samples_leaf > 0, "at least 1")?;
        check_setting("max_depth", 0.0, self.max_depth != Some(0), "at least 1")
    }
}

/// What all the trees of one fit share.
pub(super) struct Grower<'a> {
    data: &'a Dataset,
    row_weights: Vec<f64>,
    /// The features that vary. A node stops if those it samples are all constant.
    columns: Vec<usize>,
    x: DenseMatrix<f64>,
    /// Each row's mean rank over the features, from 0 to `TILT`.
    tilts: Vec<f64>,
    max_depth: Option<u16>,
    min_samples_leaf: usize,
}

impl<'a> Grower<'a> {
    pub(super) fn new(data: &'a Dataset, weights: &Weights, limits: Limits) -> Result<Self> {
        limits.check()?;
        data.features().check_may_be_dense()?;
        let Limits { max_depth, min_samples_leaf } = limits;
        // smartcore counts the root as a level.
        let max_depth = max_depth.and_then(|depth| u16::try_from(depth.saturating_add(1)).ok());

        let features = data.features().view();
        let n_rows = data.n_rows();
        let varies = |&j: &usize| features.column(j).iter().any(|&value| value != features[(0, j)]);
        let mut columns: Vec<usize> = (0..features.ncols()).filter(varies).collect();
        if columns.is_empty() {
            columns.push(0);
        }
        let values: Vec<f64> = columns.iter().flat_map(|&j| features.column(j).to_vec()).collect();
        let mut tilts = vec![0.0; n_rows];
        for column in values.chunks_exact(n_rows) {
            let mut sorted = column.to_vec();
            sorted.sort_unstable_by(f64::total_cmp);
            for (tilt, value) in tilts.iter_mut().zip(column) {
                *tilt += sorted.partition_point(|x| x < value) as f64 * TILT / values.len() as f64;
            }
        }
        let x = DenseMatrix::new(n_rows, columns.len(), values, true).map_err(other)?;
        let row_weights = data.row_weights(weights)?;
        Ok(Self { data, row_weights, columns, x, tilts, max_depth, min_samples_leaf })
    }

    /// The best tree for these class codes, on all rows and features.
    pub(super) fn tree(&self, codes: &[f64]) -> Result<Tree> {
        let parameters = DecisionTreeRegressorParameters {
            max_depth: self.max_depth,
            min_samples_leaf: self.min_samples_leaf,
            min_samples_split: 2,
            seed: Some(0),
        };
        let fitted = DecisionTreeRegressor::fit_with_weights(
            &self.x,
            &self.targets(codes),
            &self.row_weights,
            parameters,
        );
        let SingleTree { tree_regressor } = read(&fitted.map_err(other)?)?;
        Ok(self.flatten(&tree_regressor.nodes))
    }

    /// Some of a forest's trees, for these class codes.
    pub(super) fn random_trees(
        &self,
        codes: &[f64],
        n_trees: usize,
        seed: u64,
    ) -> Result<Vec<Tree>> {
        let parameters = RandomForestRegressorParameters {
            max_depth: self.max_depth,
            min_samples_leaf: self.min_samples_leaf,
            min_samples_split: 2,
            n_trees,
            m: None,
            keep_samples: true,
            seed,
        };
        let targets = self.targets(codes);
        let fitted = RandomForestRegressor::fit_with_weights(
            &self.x,
            &targets,
            &self.row_weights,
            parameters,
        );
        let Forest { forest_regressor: Trees { trees, samples } } = read(&fitted.map_err(other)?)?;
        let finish = |((mut tree, is_drawn), seed): ((GrownTree, Vec<bool>), u64)| {
            self.grow_on(&mut tree.nodes, &is_drawn, &targets, seed)?;
            Ok(self.flatten(&tree.nodes))
        };
        trees
            .into_iter()
            .zip(samples)
            .zip((0..).map(|tree| seed.wrapping_add(tree)))
            .map(finish)
            .collect()
    }

    /// smartcore leaves a node mixed when the features that it samples are constant there, as most
    /// one-hot columns are. Each such leaf gets a tree of its own, on the features that still vary.
    fn grow_on(
        &self,
        nodes: &mut Vec<GrownNode>,
        is_drawn: &[bool],
        targets: &[f64],
        seed: u64,
    ) -> Result<()> {
        let features = self.data.features().view();
        let value = |row: usize, column: usize| features[[row, self.columns[column]]];
        let mut reached = vec![(0, Vec::new()); nodes.len()];
        for row in (0..is_drawn.len()).filter(|&row| is_drawn[row]) {
            let (mut index, mut depth) = (0, 0u16);
            while let GrownNode {
                split_feature,
                split_value: Some(edge),
                true_child: Some(a),
                false_child: Some(b),
                ..
            } = nodes[index]
            {
                index = if value(row, split_feature) <= edge { a } else { b };
                depth = depth.saturating_add(1);
            }
            reached[index].0 = depth;
            reached[index].1.push(row);
        }
        let labels = self.data.labels();
        for (leaf, (depth, rows)) in reached.into_iter().enumerate() {
            let max_depth = self.max_depth.map(|levels| levels.saturating_sub(depth));
            if max_depth.is_some_and(|levels| levels < 2)
                || rows.iter().all(|&row| labels[row] == labels[rows[0]])
            {
                continue;
            }
            let varies = |&column: &usize| {
                rows.iter().any(|&row| value(row, column) != value(rows[0], column))
            };
            let columns: Vec<usize> = (0..self.columns.len()).filter(varies).collect();
            if columns.is_empty() || rows.len() < 2 * self.min_samples_leaf {
                continue;
            }
            let values =
                columns.iter().flat_map(|&column| rows.iter().map(move |&row| value(row, column)));
            let x = DenseMatrix::new(rows.len(), columns.len(), values.collect(), true)
                .map_err(other)?;
            let y: Vec<f64> = rows.iter().map(|&row| targets[row]).collect();
            let parameters = DecisionTreeRegressorParameters {
                max_depth,
                min_samples_leaf: self.min_samples_leaf,
                min_samples_split: 2,
                seed: Some(seed),
            };
            let SingleTree { tree_regressor: GrownTree { nodes: mut branch } } =
                read(&DecisionTreeRegressor::fit(&x, &y, parameters).map_err(other)?)?;
            // Its root takes the leaf's place, and its other nodes go to the end.
            let offset = nodes.len() - 1;
            for node in &mut branch {
                node.split_feature = columns[node.split_feature];
                node.true_child = node.true_child.map(|child| child + offset);
                node.false_child = node.false_child.map(|child| child + offset);
            }
            nodes[leaf] = branch.remove(0);
            nodes.append(&mut branch);
        }
        Ok(())
    }

    fn targets(&self, codes: &[f64]) -> Vec<f64> {
        self.data
            .labels()
            .iter()
            .zip(&self.tilts)
            .map(|(&label, tilt)| codes[label] + tilt)
            .collect()
    }

    /// Keeps the splits that separate more than the tilt, and fills the leaves.
    fn flatten(&self, grown: &[GrownNode]) -> Tree {
        let mut ranges = vec![(0.0, 0.0); grown.len()];
        for (index, node) in grown.iter().enumerate().rev() {
            ranges[index] = match node.true_child.zip(node.false_child) {
                Some((a, b)) => {
                    (f64::min(ranges[a].0, ranges[b].0), f64::max(ranges[a].1, ranges[b].1))
                }
                None => (node.output, node.output),
            };
        }
        let mut kept = vec![0];
        let mut nodes = Vec::new();
        while let Some(&index) = kept.get(nodes.len()) {
            let node = &grown[index];
            let (low, high) = ranges[index];
            nodes.push(match (node.true_child, node.false_child, node.split_value) {
                (Some(below), Some(above), Some(threshold)) if high - low > TILT => {
                    kept.extend([below, above]);
                    Node::Split {
                        feature: self.columns[node.split_feature],
                        threshold,
                        below: kept.len() - 2,
                    }
                }
                _ => Node::Leaf(Vec::new()),
            });
        }
        let weighted = self.data.labels().iter().copied().zip(self.row_weights.iter().copied());
        Tree::new(nodes, self.data.features().rows().zip(weighted))
    }
}

/// smartcore keeps its nodes private, so they are read through serde, by name.
fn read<T: for<'de> Deserialize<'de>>(model: &impl Serialize) -> Result<T> {
    serde_json::to_string(model).and_then(|json| serde_json::from_str(&json)).map_err(other)
}

#[derive(Deserialize)]
struct SingleTree {
    tree_regressor: GrownTree,
}

#[derive(Deserialize)]
struct Forest {
    forest_regressor: Trees,
}

#[derive(Deserialize)]
struct Trees {
    trees: Vec<GrownTree>,
    /// For each tree, whether each row was drawn.
    samples: Vec<Vec<bool>>,
}

#[derive(Deserialize)]
struct GrownTree {
    nodes: Vec<GrownNode>,
}

/// `deserialize_with` makes a missing field an error, where it would pass for a leaf.
#[derive(Deserialize)]
struct GrownNode {
    output: f64,
    split_feature: usize,
    #[serde(deserialize_with = "Option::deserialize")]
    split_value: Option<f64>,
    #[serde(deserialize_with = "Option::deserialize")]
    true_child: Option<usize>,
    #[serde(deserialize_with = "Option::deserialize")]
    false_child: Option<usize>,
}
