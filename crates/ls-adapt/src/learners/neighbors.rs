//! Nearest neighbours, whose votes are multiplied by the weight of their class.
//!
//! smartcore's search breaks a tie by the order of the training rows. With few distinct rows, each
//! probability would then rest on `k` arbitrary rows of the hundreds that are equally near.

use ls_core::{Posteriors, Weights};
use serde::{Deserialize, Serialize};

use super::blocks::predict_in_blocks;
use super::nearest::Index;
use crate::dataset::Dataset;
use crate::error::{Result, check_setting};
use crate::features::Features;
use crate::learner::{Classifier, Learner, trained_under};
use crate::parameters::Parameters;

/// The `k` nearest neighbours by Euclidean distance, each voting with the weight of its class. Any
/// that are as near as the last of them vote too.
///
/// Retraining it is the same as rescaling.
#[derive(Clone, Debug)]
pub struct KNearest {
    k: usize,
}

impl Default for KNearest {
    fn default() -> Self {
        Self { k: 5 }
    }
}

impl KNearest {
    /// The learner with 5 neighbours.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of neighbours.
    #[must_use]
    pub fn k(self, k: usize) -> Self {
        Self { k }
    }
}

impl Learner for KNearest {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        data.check_weights(weights)?;
        data.features().check_may_be_dense()?;
        // The rows are saved with the model, and must not give their order away.
        let width = data.features().n_features();
        let mut rows = Vec::from_iter(
            data.labels().iter().copied().zip(data.features().as_slice().chunks_exact(width)),
        );
        rows.sort_by(|a, b| a.partial_cmp(b).expect("features are finite"));
        let x = rows.iter().flat_map(|(_, row)| *row).copied().collect();
        let labels = rows.iter().map(|(label, _)| *label).collect();
        let neighbors = Neighbors { k: self.k, x, labels, weights: weights.to_vec() };
        trained_under(neighbors.into_classifier()?, data, weights)
    }

    fn check_settings(&self) -> Result<()> {
        check_setting("k", self.k as f64, self.k >= 1, "at least 1")
    }

    fn definition(&self) -> String {
        format!("{self:?}")
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Neighbors {
    k: usize,
    /// The training features, row by row.
    x: Vec<f64>,
    labels: Vec<usize>,
    weights: Vec<f64>,
}

impl Neighbors {
    pub(super) fn into_classifier(self) -> Result<Box<dyn Classifier>> {
        check_setting(
            "k",
            self.k as f64,
            (1..=self.labels.len()).contains(&self.k),
            "at least 1, and at most the number of training rows",
        )?;
        let n_features = self.x.len() / self.labels.len();
        Ok(Box::new(NeighborModel {
            n_features,
            index: Index::new(&self.x, n_features),
            weights: Weights::new(self.weights.clone())?,
            rows: self,
        }))
    }

    #[cfg(feature = "serde")]
    pub(super) fn shape(&self) -> Option<(usize, usize)> {
        let len = self.x.len();
        let n_rows = self.labels.len();
        let has_each_class = ls_core::Prior::from_labels(&self.labels, self.weights.len())
            .ok()?
            .iter()
            .all(|&share| share > 0.0);
        (has_each_class && len.is_multiple_of(n_rows)).then_some((len / n_rows, self.weights.len()))
    }
}

struct NeighborModel {
    n_features: usize,
    index: Index,
    weights: Weights,
    rows: Neighbors,
}

impl Classifier for NeighborModel {
    fn parameters(&self) -> Option<Parameters> {
        Some(Parameters::new("neighbors", &self.rows))
    }

    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        let mut posteriors = predict_in_blocks(x, self.n_features, |block| {
            let Neighbors { k, x, labels, weights } = &self.rows;
            let mut votes = vec![0.0; block.len() / self.n_features * weights.len()];
            for (votes, nearest) in
                votes.chunks_exact_mut(weights.len()).zip(self.index.nearest(x, block, *k))
            {
                for row in nearest.iter().flat_map(|&point| self.index.rows(point)) {
                    votes[labels[*row]] += 1.0;
                }
                let total: f64 = votes.iter().sum();
                for vote in votes {
                    *vote /= total;
                }
            }
            Ok(votes)
        })?;
        posteriors.reweight_in_place(&self.weights)?;
        Ok(posteriors)
    }
}
