//! A trained tree in our own form.

use serde::{Deserialize, Serialize};

/// A node of a [`Tree`]. Children come after their parent.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Node {
    /// Rows with `x[feature] ≤ threshold` go to the node `below`, and the others to the next one.
    Split { feature: usize, threshold: f64, below: usize },
    /// The classes that are present, with their shares.
    Leaf(Vec<(usize, f64)>),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Tree {
    nodes: Vec<Node>,
}

impl Tree {
    pub(super) fn new(nodes: Vec<Node>) -> Self {
        Self { nodes }
    }

    /// The class shares of the leaf that a row reaches.
    pub(super) fn shares(&self, x: &[f64]) -> &[(usize, f64)] {
        match &self.nodes[self.leaf(x)] {
            Node::Leaf(shares) => shares,
            Node::Split { .. } => &[],
        }
    }

    /// Whether every row reaches a leaf, with no index out of range on the way.
    #[cfg(feature = "serde")]
    pub(super) fn is_whole(&self, n_features: usize, n_classes: usize) -> bool {
        let is_sound = |(index, node): (usize, &Node)| match node {
            Node::Split { feature, below, .. } => {
                *feature < n_features && (index + 1..self.nodes.len() - 1).contains(below)
            }
            Node::Leaf(shares) => shares.iter().all(|&(class, _)| class < n_classes),
        };
        !self.nodes.is_empty() && self.nodes.iter().enumerate().all(is_sound)
    }

    fn leaf(&self, x: &[f64]) -> usize {
        let mut index = 0;
        while let Node::Split { feature, threshold, below } = self.nodes[index] {
            index = below + usize::from(x[feature] > threshold);
        }
        index
    }
}
