//! Nearest neighbours: smartcore's votes, each multiplied by the weight of its class.

use ls_core::ndarray::Array2;
use ls_core::{Posteriors, Weights};
use ls_kernels::matrix;
use serde::{Deserialize, Serialize};
use smartcore::algorithm::neighbour::KNNAlgorithmName;
use smartcore::metrics::distance::euclidian::Euclidian;
use smartcore::neighbors::knn_classifier::{KNNClassifier, KNNClassifierParameters};

use super::blocks::predict_in_blocks;
use crate::dataset::Dataset;
use crate::error::{Result, check_setting, other};
use crate::features::Features;
use crate::learner::{Classifier, Learner, trained_under};
use crate::parameters::Parameters;

/// The `k` nearest neighbours by Euclidean distance, each voting with the weight of its class.
///
/// Retraining it is the same as rescaling. Each prediction reads every training row.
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
        let expected = "at least 1, and at most the number of training rows";
        check_setting("k", self.k as f64, (1..=data.n_rows()).contains(&self.k), expected)?;
        data.check_weights(weights)?;
        data.features().check_may_be_dense()?;
        let x = data.features().as_slice().to_vec();
        let labels = data.labels().to_vec();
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
        // The default search, a cover tree, can abort the process on extreme distances.
        let parameters = KNNClassifierParameters::default()
            .with_k(self.k)
            .with_algorithm(KNNAlgorithmName::LinearSearch);
        let x = matrix(self.x.clone(), self.x.len() / self.labels.len());
        let votes = KNNClassifier::fit(&x, &self.labels, parameters).map_err(other)?;
        Ok(Box::new(NeighborModel {
            votes,
            n_features: x.ncols(),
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
    votes: KNNClassifier<f64, usize, Array2<f64>, Vec<usize>, Euclidian<f64>>,
    n_features: usize,
    weights: Weights,
    rows: Neighbors,
}

impl Classifier for NeighborModel {
    fn parameters(&self) -> Option<Parameters> {
        Some(Parameters::new("neighbors", &self.rows))
    }

    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        let mut posteriors = predict_in_blocks(x, self.n_features, |block| {
            let block = matrix(block.to_vec(), self.n_features);
            Ok(self.votes.predict_proba(&block).map_err(other)?.concat())
        })?;
        posteriors.reweight_in_place(&self.weights)?;
        Ok(posteriors)
    }
}
