//! A learner that scales the features by its own training rows.

use ls_core::{Posteriors, Prior, Weights};
use ls_quantify::Warning;

use crate::dataset::Dataset;
use crate::error::Result;
use crate::features::Features;
use crate::learner::{Classifier, Learner};
use crate::standardizer::Standardizer;

/// With no more features than this, a fold's units are as good as those of all the rows.
const FEW_FEATURES: usize = 200;

/// For features that were standardised before cross-validation. It scales wide ones again in each fold.
///
/// A rare word's deviation rests on its few rows. If a held-out row is among them, its value is tamed
/// as no target row's is, and the holdout then no longer looks like the target.
pub(crate) struct OwnUnits<'a>(pub(crate) &'a dyn Learner);

impl Learner for OwnUnits<'_> {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        let x = data.features();
        let deviations = (x.n_features() > FEW_FEATURES).then(|| Standardizer::fit(x).deviations);
        let Some(deviations) = deviations else {
            return self.0.fit(data, weights);
        };
        let scaled =
            Dataset::from_indices(divided(x, &deviations)?, data.classes(), data.labels())?;
        Ok(Box::new(InUnits { inner: self.0.fit(&scaled, weights)?, deviations }))
    }
}

struct InUnits {
    inner: Box<dyn Classifier>,
    deviations: Vec<f64>,
}

impl Classifier for InUnits {
    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        x.check_width(self.deviations.len())?;
        self.inner.predict_proba(&divided(x, &self.deviations)?)
    }

    fn warnings(&self) -> Vec<Warning> {
        self.inner.warnings()
    }

    fn train_prior(&self) -> Option<Prior> {
        self.inner.train_prior()
    }
}

fn divided(x: &Features<'_>, deviations: &[f64]) -> Result<Features<'static>> {
    if !x.is_sparse() {
        return Features::from_array(&x.view() / &ls_core::ndarray::aview1(deviations));
    }
    let row = |row| x.nonzeros(row).map(|(feature, value)| (feature, value / deviations[feature]));
    Features::sparse(x.n_features(), (0..x.n_rows()).map(row))
}
