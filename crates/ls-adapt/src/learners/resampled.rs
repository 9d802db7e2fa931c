use std::sync::Arc;

use ls_core::ndarray::{Array2, Axis};
use ls_core::{Posteriors, Weights};
use ls_kernels::try_map_indices;
use ls_quantify::{Warning, WarningKind};
use rand::seq::IndexedRandom;

use crate::dataset::Dataset;
use crate::error::{Result, check_count, check_setting, other};
use crate::features::Features;
use crate::learner::{Classifier, Learner, trained_under};

type Train<M> = dyn Fn(&Array2<f64>, &Vec<usize>) -> Result<M> + Send + Sync;
type Predict<M> = dyn Fn(&M, &Array2<f64>) -> Result<Vec<usize>> + Send + Sync;

/// **Approximate** class weights for a model that takes none, such as any other smartcore
/// classifier.
///
/// It trains several models, each on a seeded resample in which a class's share follows its weight,
/// and gives their votes as probabilities. Each resample is as large as the data and keeps at least
/// one row of each class. The votes are not calibrated, and the classifier carries a warning that
/// says it is approximate.
///
/// ```
/// use ls_adapt::{Dataset, Features, Learner, Resampled, Weights};
/// use smartcore::tree::decision_tree_classifier::DecisionTreeClassifier;
///
/// let learner = Resampled::new(
///     |x, y| DecisionTreeClassifier::fit(x, y, Default::default()),
///     |tree, x| tree.predict(x),
/// );
/// let x = Features::from_rows(&[[0.0], [1.0], [8.0], [9.0]])?;
/// let data = Dataset::new(x.clone(), &["low", "low", "high", "high"])?;
/// let classifier = learner.fit(&data, &Weights::new([1.0, 2.0])?)?;
/// assert_eq!(classifier.predict_proba(&x)?.predicted(), data.labels());
/// # Ok::<(), ls_adapt::Error>(())
/// ```
pub struct Resampled<M> {
    train: Box<Train<M>>,
    predict: Arc<Predict<M>>,
    n_models: usize,
    seed: u64,
}

impl<M: Send + Sync + 'static> Resampled<M> {
    /// Wraps a model's two functions, whose labels are class indices. It trains 25 models.
    pub fn new<E: Into<Box<dyn std::error::Error + Send + Sync>>>(
        train: impl Fn(&Array2<f64>, &Vec<usize>) -> Result<M, E> + Send + Sync + 'static,
        predict: impl Fn(&M, &Array2<f64>) -> Result<Vec<usize>, E> + Send + Sync + 'static,
    ) -> Self {
        Self {
            train: Box::new(move |x, y| train(x, y).map_err(other)),
            predict: Arc::new(move |model, x| predict(model, x).map_err(other)),
            n_models: 25,
            seed: 0,
        }
    }

    /// Sets the number of models that vote.
    #[must_use]
    pub fn n_models(self, n_models: usize) -> Self {
        Self { n_models, ..self }
    }

    /// Sets the seed of the resamples, which is 0 by default.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl<M: Send + Sync + 'static> Learner for Resampled<M> {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        self.check_settings()?;
        data.check_weights(weights)?;
        data.features().check_may_be_dense()?;
        let shares = weights.target_prior(data.prior())?;
        let classes = data.rows_by_class();
        let models = try_map_indices(self.n_models, |model| {
            let mut rng = ls_kernels::rng(self.seed, model);
            let mut rows = Vec::new();
            for (class, share) in classes.iter().zip(shares.iter()) {
                let count = ((share * data.n_rows() as f64).round() as usize).max(1);
                rows.extend((0..count).filter_map(|_| class.choose(&mut rng)));
            }
            let labels = rows.iter().map(|&row: &usize| data.labels()[row]).collect();
            (self.train)(&data.features().view().select(Axis(0), &rows), &labels)
        })?;
        let n_features = data.features().n_features();
        let n_classes = data.n_classes();
        let votes = Votes { models, predict: Arc::clone(&self.predict), n_features, n_classes };
        trained_under(votes, data, weights)
    }

    fn check_settings(&self) -> Result<()> {
        check_setting("n_models", self.n_models as f64, self.n_models > 0, "at least 1")
    }

    fn definition(&self) -> String {
        format!("{self:?} of {}", std::any::type_name::<M>())
    }
}

struct Votes<M> {
    models: Vec<M>,
    predict: Arc<Predict<M>>,
    n_features: usize,
    n_classes: usize,
}

impl<M: Send + Sync> Classifier for Votes<M> {
    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        x.check_width(self.n_features)?;
        x.check_may_be_dense()?;
        let mut votes = Array2::zeros((x.n_rows(), self.n_classes));
        let x = x.view().to_owned();
        for model in &self.models {
            let predicted = (self.predict)(model, &x)?;
            check_count("rows from the classifier", x.nrows(), predicted.len())?;
            for (row, class) in predicted.into_iter().enumerate() {
                let unknown =
                    || other(format!("the model predicted {class}, which is not a class index"));
                *votes.get_mut((row, class)).ok_or_else(unknown)? += 1.0;
            }
        }
        Ok(Posteriors::new(votes / self.models.len() as f64)?)
    }

    fn warnings(&self) -> Vec<Warning> {
        let message = "the class weights are approximate: they are imitated by resampling, and the \
                       probabilities are votes";
        vec![Warning::new(WarningKind::ApproximateWeights, message)]
    }
}

impl<M> std::fmt::Debug for Resampled<M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Resampled")
            .field("n_models", &self.n_models)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
