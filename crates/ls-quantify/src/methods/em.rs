//! Maximum likelihood on the posteriors (Saerens, Latinne and Decaestecker 2002).

use ls_core::{Posteriors, Prior};

use super::impl_method;
use crate::error::Result;
use crate::family::{FittedMixture, Likelihoods};
use crate::holdout::Holdout;
use crate::interval::Covers;
use crate::warning::{Warning, WarningKind};

/// The mean posterior contradicts the training prior if it is off by this many standard errors,
const STANDARD_ERRORS: f64 = 4.0;

/// and by this much of the class's share, or of the rest where that is smaller.
const NOTABLE_GAP: f64 = 0.1;

/// EM: the prior `q` that maximises `Σ_rows ln Σ_k q(k) s(k) / p(k)`, where `p` is the training
/// prior. This is the point that the EM iteration tends to; Newton's method reaches it sooner.
///
/// It trusts the posteriors `s` to be calibrated for `p`, and is biased where they are not. For a
/// classifier that was trained on rebalanced classes, see [`Holdout::with_train_prior`].
/// [`estimate_and_rescale`](crate::Quantifier::estimate_and_rescale) also gives the rescaled
/// posteriors, whose mean is `q`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Em;

impl Em {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Takes the training prior from the holdout, and checks it against the posteriors.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMixture> {
        let inverse_prior = holdout.train_prior().iter().map(|p| 1.0 / p).collect();
        Ok(FittedMixture::new(
            holdout.fit_id("em", &[]),
            holdout,
            Ratios { inverse_prior },
            check_train_prior(holdout)?,
        ))
    }
}

impl_method!(Em);

/// By Bayes' rule, `P(x | k)` is proportional to `s(k) / p(k)`.
#[derive(Debug)]
struct Ratios {
    inverse_prior: Vec<f64>,
}

impl Likelihoods for Ratios {
    fn source_prior<'a>(&self, holdout: &'a Holdout) -> &'a Prior {
        holdout.train_prior()
    }

    fn source_posteriors(&self, _: &Holdout, rows: &Posteriors) -> Result<Posteriors> {
        Ok(rows.clone())
    }

    fn covers(&self, holdout: &Holdout) -> Covers {
        if holdout.is_calibrated() { Covers::PopulationPrior } else { Covers::SamplingNoise }
    }

    fn per_row(&self, rows: &Posteriors) -> Vec<f64> {
        let mut values = rows.as_slice().to_vec();
        for row in values.chunks_exact_mut(rows.n_classes()) {
            for (s, inverse) in row.iter_mut().zip(&self.inverse_prior) {
                *s *= inverse;
            }
        }
        values
    }
}

/// Posteriors that are calibrated for the training prior, once moved to the holdout's label
/// frequency, have that frequency as their mean.
fn check_train_prior(holdout: &Holdout) -> Result<Option<Warning>> {
    let mut gaps = vec![0.0; holdout.n_classes()];
    let mut squares = vec![0.0; holdout.n_classes()];
    for (row, &label) in holdout.to_label_prior(holdout.posteriors())?.rows().zip(holdout.labels())
    {
        for (class, s) in row.iter().enumerate() {
            let gap = s - f64::from(class == label);
            gaps[class] += gap;
            squares[class] += gap * gap;
        }
    }
    let contradicted = holdout.classes_where(|k| {
        let smaller_side = holdout.counts()[k].min(holdout.n_rows() - holdout.counts()[k]);
        gaps[k].abs() > (STANDARD_ERRORS * squares[k].sqrt()).max(NOTABLE_GAP * smaller_side as f64)
    });
    let message = "the mean posterior on the holdout contradicts the training prior, which biases \
                   EM; state the prior that the classifier was trained under, or calibrate with a bias, as em-bcts does";
    Ok(Warning::about(WarningKind::TrainPriorMismatch, contradicted, message))
}
