//! Naive Bayes: per-class statistics, with the weights and the smoothing. smartcore has those only
//! for dense features and whole counts.

use ls_core::{Posteriors, Weights};
use ls_kernels::Panel;
use serde::{Deserialize, Serialize};
use smartcore::naive_bayes::gaussian::GaussianNB;

use super::blocks::{check_model_size, predict_in_blocks, predict_sparse, softmax_rows};
use crate::dataset::Dataset;
use crate::error::{Result, check_setting, other};
use crate::features::Features;
use crate::learner::{Classifier, Learner, trained_under};
use crate::parameters::Parameters;
use crate::standardizer::{column_moments, sparse_moments};

/// This share of the largest feature variance is added to every variance, so that none is 0.
const VARIANCE_SMOOTHING: f64 = 1e-9;

/// Below this every feature is constant, and a share of the variance would underflow.
const SMALLEST_VARIANCE: f64 = 1e-200;

/// Gaussian naive Bayes. A class weight changes that class's prior and nothing else, so
/// retraining it is the same as rescaling.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GaussianNb;

impl GaussianNb {
    /// The learner, which has no settings.
    pub fn new() -> Self {
        Self
    }
}

impl Learner for GaussianNb {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        let log_priors = log_priors(data, weights)?;
        let (centre, variances) = column_moments(data.features());
        let largest = variances.iter().copied().fold(0.0, f64::max);
        let smoothing =
            if largest > SMALLEST_VARIANCE { VARIANCE_SMOOTHING * largest } else { 1.0 };
        let class = |((means, variances), log_prior): ((Vec<f64>, Vec<f64>), f64)| {
            let variances = variances.iter().map(|variance| variance.max(0.0) + smoothing);
            GaussianClass {
                means,
                offset: log_prior - 0.5 * variances.clone().map(f64::ln).sum::<f64>(),
                half_precisions: variances.map(|variance| 0.5 / variance).collect(),
            }
        };
        let classes =
            class_moments(data, &centre)?.into_iter().zip(log_priors).map(class).collect();
        trained_under(GaussianModel { classes }, data, weights)
    }

    fn takes_sparse_features(&self) -> bool {
        true
    }
}

/// Each class's means and variances.
fn class_moments(data: &Dataset, centre: &[f64]) -> Result<Vec<(Vec<f64>, Vec<f64>)>> {
    let x = data.features();
    if x.is_sparse() {
        return Ok(data.rows_by_class().iter().map(|rows| sparse_moments(x, rows)).collect());
    }
    // smartcore takes a variance as a difference of squares, which needs centred features.
    let centred = &x.view() - &ls_core::ndarray::aview1(centre);
    let fitted =
        GaussianNB::fit(&centred, &data.labels().to_vec(), Default::default()).map_err(other)?;
    let uncentred =
        |means: &Vec<f64>| means.iter().zip(centre).map(|(mean, centre)| mean + centre).collect();
    Ok(fitted.theta().iter().map(uncentred).zip(fitted.var().iter().cloned()).collect())
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct GaussianModel {
    classes: Vec<GaussianClass>,
}

#[derive(Clone, Deserialize, Serialize)]
struct GaussianClass {
    means: Vec<f64>,
    half_precisions: Vec<f64>,
    offset: f64,
}

impl Classifier for GaussianModel {
    fn parameters(&self) -> Option<Parameters> {
        Some(Parameters::new("gaussian_nb", self))
    }

    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        if let Some(sparse) = x.as_sparse() {
            x.check_width(self.classes[0].means.len())?;
            let of_zeros = self.classes.iter().map(|class| {
                let terms = class.means.iter().zip(&class.half_precisions);
                class.offset - terms.map(|(mean, precision)| mean * mean * precision).sum::<f64>()
            });
            return predict_sparse(sparse, &Vec::from_iter(of_zeros), |class, feature, x| {
                let GaussianClass { means, half_precisions, .. } = &self.classes[class];
                x * (2.0 * means[feature] - x) * half_precisions[feature]
            });
        }
        predict_in_blocks(x, self.classes[0].means.len(), |block| {
            let x = Panel::from_rows(block.chunks_exact(x.n_features()), x.n_features());
            let mut logits = Panel::zeros(x.n_rows(), self.classes.len());
            for (logits, class) in logits.columns_mut().zip(&self.classes) {
                logits.fill(class.offset);
                for ((x, mean), precision) in
                    x.columns().zip(&class.means).zip(&class.half_precisions)
                {
                    for (z, x) in logits.iter_mut().zip(x) {
                        *z -= (x - mean) * (x - mean) * precision;
                    }
                }
            }
            Ok(softmax_rows(logits))
        })
    }
}

/// Multinomial naive Bayes, for features that are counts, or weighted counts such as tf-idf: none negative.
///
/// A class weight multiplies that class's counts before they are smoothed.
#[derive(Clone, Debug)]
pub struct MultinomialNb {
    alpha: f64,
}

impl Default for MultinomialNb {
    fn default() -> Self {
        Self { alpha: 1.0 }
    }
}

impl MultinomialNb {
    /// The learner with Laplace smoothing, `alpha = 1`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the count that is added to each feature of each class.
    #[must_use]
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha }
    }
}

impl Learner for MultinomialNb {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        self.check_settings()?;
        check_counts(data.features())?;
        let log_priors = log_priors(data, weights)?;
        let x = data.features();
        let mut log_rates = Vec::new();
        for (rows, weight) in data.rows_by_class().iter().zip(weights.iter()) {
            let mut counts = vec![0.0; x.n_features()];
            for (feature, count) in rows.iter().flat_map(|&row| x.nonzeros(row)) {
                counts[feature] += count;
            }
            let smoothed = counts.iter().map(|count| weight * count + self.alpha);
            let log_total = smoothed.clone().sum::<f64>().ln();
            log_rates.extend(smoothed.map(|count| count.ln() - log_total));
        }
        trained_under(MultinomialModel { log_rates, log_priors }, data, weights)
    }

    fn takes_sparse_features(&self) -> bool {
        true
    }

    fn needs_raw_features(&self) -> bool {
        true
    }

    fn check_settings(&self) -> Result<()> {
        check_setting("alpha", self.alpha, self.alpha > 0.0, "above 0")
    }

    fn definition(&self) -> String {
        format!("{self:?}")
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct MultinomialModel {
    /// One row of features per class.
    log_rates: Vec<f64>,
    log_priors: Vec<f64>,
}

impl Classifier for MultinomialModel {
    fn parameters(&self) -> Option<Parameters> {
        Some(Parameters::new("multinomial_nb", self))
    }

    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        check_counts(x)?;
        let width = self.log_rates.len() / self.log_priors.len();
        if let Some(sparse) = x.as_sparse() {
            x.check_width(width)?;
            return predict_sparse(sparse, &self.log_priors, |class, feature, count| {
                count * self.log_rates[class * width + feature]
            });
        }
        predict_in_blocks(x, width, |block| {
            let mut logits = Panel::default();
            Panel::from_rows(block.chunks_exact(x.n_features()), x.n_features())
                .combine(&self.log_rates, &mut logits);
            for (logits, log_prior) in logits.columns_mut().zip(&self.log_priors) {
                for logit in logits.iter_mut() {
                    *logit += log_prior;
                }
            }
            Ok(softmax_rows(logits))
        })
    }
}

fn check_counts(x: &Features<'_>) -> Result<()> {
    x.check_values("a count for multinomial naive Bayes, and so not negative", |value| value >= 0.0)
}

fn log_priors(data: &Dataset, weights: &Weights) -> Result<Vec<f64>> {
    data.check_weights(weights)?;
    check_model_size(data)?;
    Ok(data
        .prior()
        .iter()
        .zip(weights.iter())
        .map(|(share, weight)| share.ln() + weight.ln())
        .collect())
}

#[cfg(feature = "serde")]
impl GaussianModel {
    pub(super) fn shape(&self) -> Option<(usize, usize)> {
        let n = self.classes.first()?.means.len();
        self.classes
            .iter()
            .all(|class| class.means.len() == n && class.half_precisions.len() == n)
            .then_some((n, self.classes.len()))
    }
}

#[cfg(feature = "serde")]
impl MultinomialModel {
    pub(super) fn shape(&self) -> Option<(usize, usize)> {
        let len = self.log_rates.len();
        let n_classes = self.log_priors.len();
        (len.checked_rem(n_classes)? == 0).then_some((len / n_classes, n_classes))
    }
}
