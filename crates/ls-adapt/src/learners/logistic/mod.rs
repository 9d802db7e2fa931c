//! Logistic regression: our weighted loss, minimised by smartcore's L-BFGS or, for sparse features,
//! by Newton's method.

mod design;
mod loss;
mod optimizer;
mod products;
mod sparse;

use ls_core::{Posteriors, Weights};
use ls_kernels::{Panel, dot};
use ls_quantify::{Warning, WarningKind};

use serde::{Deserialize, Serialize};

use super::blocks::{check_model_size, predict_in_blocks, predict_sparse, softmax_rows};
use crate::dataset::Dataset;
use crate::error::{Result, check_setting};
use crate::features::Features;
use crate::learner::{Classifier, Learner, trained_under};
use crate::parameters::Parameters;
use crate::standardizer::Standardizer;
use design::design;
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
        self.check_settings()?;
        check_model_size(data)?;
        if let Some(x) = data.features().as_sparse() {
            let (coefficients, is_optimal) = sparse::minimize(x, data, weights, self.c)?;
            let units =
                Standardizer { means: vec![0.0; x.dim().1], deviations: vec![1.0; x.dim().1] };
            return trained_under(LogisticModel { units, coefficients, is_optimal }, data, weights);
        }
        // The optimiser works in standard units. The loss rescales the penalty to match.
        let units = Standardizer::fit(data.features());
        let loss = Loss::new(data, weights, &units, self.c)?;
        let (coefficients, is_optimal) = optimizer::minimize(&loss);
        trained_under(LogisticModel { units, coefficients, is_optimal }, data, weights)
    }

    fn takes_sparse_features(&self) -> bool {
        true
    }

    fn check_settings(&self) -> Result<()> {
        check_setting("c", self.c, self.c > 0.0, "above 0")
    }

    fn definition(&self) -> String {
        format!("{self:?}")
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
        Some(Parameters::new("logistic", self))
    }

    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        let Standardizer { means, deviations } = &self.units;
        let width = means.len();
        if let Some(sparse) = x.as_sparse() {
            x.check_width(width)?;
            let zeros: Vec<f64> = means
                .iter()
                .zip(deviations)
                .map(|(mean, unit)| -mean / unit)
                .chain([1.0])
                .collect();
            let of_zeros =
                self.coefficients.chunks_exact(width + 1).map(|class| dot(class, &zeros));
            return predict_sparse(sparse, &Vec::from_iter(of_zeros), |class, feature, value| {
                self.coefficients[class * (width + 1) + feature] * value / deviations[feature]
            });
        }
        predict_in_blocks(x, width, |block| {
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

#[cfg(feature = "serde")]
impl LogisticModel {
    pub(super) fn shape(&self) -> Option<(usize, usize)> {
        let n = self.units.means.len();
        let len = self.coefficients.len();
        (self.units.deviations.len() == n && len.is_multiple_of(n + 1))
            .then_some((n, len / (n + 1)))
    }
}
