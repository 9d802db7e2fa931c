//! Logistic regression: our weighted loss, minimised by smartcore's L-BFGS.

mod loss;
mod optimizer;

use ls_core::{Posteriors, Weights};
use ls_kernels::Panel;
use ls_quantify::{Warning, WarningKind};

use serde::{Deserialize, Serialize};

use super::{Parameters, Trained, predict_in_blocks, softmax_rows};
use crate::dataset::Dataset;
use crate::error::{Result, check_setting};
use crate::features::Features;
use crate::learner::{Classifier, Learner};
use crate::standardizer::Standardizer;
use loss::Loss;

/// Logistic regression, binary or multinomial, trained to its optimum.
///
/// It minimises `C Σ_rows w(y) × log loss + ½ ‖coefficients‖²`, as scikit-learn does. The
/// intercepts are not penalised. The penalty depends on the features' units, so standardise them
/// unless they share one.
#[derive(Clone, Debug)]
pub struct Logistic {
    c: f64,
}

impl Default for Logistic {
    fn default() -> Self {
        Self { c: 1.0 }
    }
}

impl Logistic {
    /// The learner with `C = 1`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `C`. A smaller value regularises more.
    #[must_use]
    pub fn c(self, c: f64) -> Self {
        Self { c }
    }
}

impl Learner for Logistic {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        check_setting("c", self.c, self.c > 0.0, "above 0")?;
        // The optimiser works in standard units. The loss rescales the penalty to match.
        let units = Standardizer::fit(data.features());
        let loss = Loss::new(data, weights, &units, self.c)?;
        let (coefficients, is_optimal) = optimizer::minimize(&loss);
        Ok(Box::new(LogisticModel { units, coefficients, is_optimal }))
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct LogisticModel {
    units: Standardizer,
    /// One row per class: a coefficient per standardised feature, then the intercept.
    coefficients: Vec<f64>,
    is_optimal: bool,
}

impl Classifier for LogisticModel {
    fn parameters(&self) -> Option<Parameters> {
        Some(Parameters(Trained::Logistic(self.clone())))
    }

    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        predict_in_blocks(x, self.units.means.len(), |block| {
            let mut logits = Panel::default();
            design(block, &self.units).combine(&self.coefficients, &mut logits);
            Ok(softmax_rows(logits))
        })
    }

    fn warnings(&self) -> Vec<Warning> {
        let message =
            "logistic regression stopped before its optimum; standardise the features, or lower C";
        Vec::from_iter((!self.is_optimal).then(|| Warning::new(WarningKind::NotConverged, message)))
    }
}

/// A block of rows in standard units, with a last column of ones.
fn design(block: &[f64], units: &Standardizer) -> Panel {
    let n_features = units.means.len();
    let mut panel = Panel::from_rows(block.chunks_exact(n_features), n_features + 1);
    for ((column, mean), deviation) in panel.columns_mut().zip(&units.means).zip(&units.deviations)
    {
        for x in column.iter_mut() {
            *x = (*x - mean) / deviation;
        }
    }
    panel.column_mut(n_features).fill(1.0);
    panel
}

#[cfg(feature = "serde")]
impl LogisticModel {
    pub(super) fn shape(&self) -> Option<(usize, usize)> {
        let n = self.units.means.len();
        let len = self.coefficients.len();
        (self.units.deviations.len() == n && len.is_multiple_of(n + 1))
            .then_some((n, len / (n + 1)))
    }
}
