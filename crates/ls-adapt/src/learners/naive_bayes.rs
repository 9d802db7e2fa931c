//! Naive Bayes: smartcore's per-class statistics, to which we add the weights and the smoothing.

use ls_core::{Posteriors, Weights};
use ls_kernels::Panel;
use serde::{Deserialize, Serialize};
use smartcore::naive_bayes::gaussian::GaussianNB;
use smartcore::naive_bayes::multinomial::MultinomialNB;

use super::blocks::{predict_in_blocks, softmax_rows};
use crate::dataset::Dataset;
use crate::error::{Result, check_setting, other};
use crate::features::Features;
use crate::learner::{Classifier, Learner, trained_under};
use crate::parameters::Parameters;
use crate::standardizer::column_moments;

/// This share of the largest feature variance is added to every variance, so that none is 0.
const VARIANCE_SMOOTHING: f64 = 1e-9;

/// Below this every feature is constant, and a share of the variance would underflow.
const SMALLEST_VARIANCE: f64 = 1e-200;

/// Counts up to this are summed without overflow or rounding.
const LARGEST_COUNT: f64 = u32::MAX as f64;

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
        // smartcore takes a variance as a difference of squares, which needs centred features.
        let (centre, variances) = column_moments(data.features());
        let centred = &data.features().view() - &ls_core::ndarray::aview1(&centre);
        let fitted = GaussianNB::fit(&centred, &data.labels().to_vec(), Default::default())
            .map_err(other)?;

        let largest = variances.iter().copied().fold(0.0, f64::max);
        let smoothing =
            if largest > SMALLEST_VARIANCE { VARIANCE_SMOOTHING * largest } else { 1.0 };
        let class = |((means, variances), log_prior): ((&Vec<f64>, &Vec<f64>), f64)| {
            let variances = variances.iter().map(|variance| variance.max(0.0) + smoothing);
            GaussianClass {
                means: means.iter().zip(&centre).map(|(mean, centre)| mean + centre).collect(),
                offset: log_prior - 0.5 * variances.clone().map(f64::ln).sum::<f64>(),
                half_precisions: variances.map(|variance| 0.5 / variance).collect(),
            }
        };
        let classes = fitted.theta().iter().zip(fitted.var()).zip(log_priors).map(class).collect();
        trained_under(GaussianModel { classes }, data, weights)
    }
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

/// Multinomial naive Bayes, for features that are counts: whole numbers, none negative.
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
        let counts = data.features().view().mapv(|count| count as u64);
        let fitted = MultinomialNB::fit(&counts, &data.labels().to_vec(), Default::default())
            .map_err(other)?;

        let mut log_rates = Vec::new();
        for (counts, weight) in fitted.feature_count().iter().zip(weights.iter()) {
            let smoothed = counts.iter().map(|&count| weight * count as f64 + self.alpha);
            let log_total = smoothed.clone().sum::<f64>().ln();
            log_rates.extend(smoothed.map(|count| count.ln() - log_total));
        }
        trained_under(MultinomialModel { log_rates, log_priors }, data, weights)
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
        predict_in_blocks(x, self.log_rates.len() / self.log_priors.len(), |block| {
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
    let expected = "a count for multinomial naive Bayes: a whole number from 0 to 4294967295";
    x.check_values(expected, |value| (0.0..=LARGEST_COUNT).contains(&value) && value.fract() == 0.0)
}

fn log_priors(data: &Dataset, weights: &Weights) -> Result<Vec<f64>> {
    data.check_weights(weights)?;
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
