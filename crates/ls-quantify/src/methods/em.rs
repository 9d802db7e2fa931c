//! Maximum likelihood on the posteriors (Saerens, Latinne and Decaestecker 2002).

use ls_core::ndarray::Array2;
use ls_core::{Posteriors, Prior};
use ls_kernels::RowOrder;
use ls_store::State;

use super::smoothing::{check_smoothing, maximize_smoothly, stored_smoothing, with_smoothing};
use crate::calibration::Recalibration;
use crate::error::Result;
use crate::family::{FitId, FittedMixture, Likelihoods};
use crate::holdout::Holdout;
use crate::interval::Covers;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::solve::{Concave, Solution};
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
///
/// ```
/// use ls_quantify::{Em, Holdout, Posteriors, Quantifier};
///
/// let holdout = Holdout::new(Posteriors::binary(&[0.25, 0.75])?, &[0, 1])?;
/// // A prior of q gives the high score with the chance 0.25 + 0.5 q, and here that is 2 in 3.
/// let estimate = Em::new().fit(&holdout)?.estimate(&Posteriors::binary(&[0.25, 0.75, 0.75])?)?;
/// assert!((estimate.target_prior()[1] - 5.0 / 6.0).abs() < 1e-6);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Em {
    smoothing: f64,
}

impl Em {
    /// The method with no smoothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// For ordered classes, takes this times `Σ (q(k − 1) − 2 q(k) + q(k + 1))²` from the mean log-likelihood.
    #[must_use]
    pub fn smoothing(self, smoothing: f64) -> Self {
        Self { smoothing }
    }

    /// Takes the training prior from the holdout, and checks it against the posteriors.
    ///
    /// # Errors
    ///
    /// A smoothing out of range, or a training prior so small that its reciprocal overflows.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMixture> {
        self.check_settings()?;
        let inverse_prior = holdout.train_prior().iter().map(|p| 1.0 / p).collect();
        let ratios = Ratios {
            inverse_prior,
            smoothing: self.smoothing,
            is_prior_fitted: is_prior_fitted(holdout)?,
            warning: check_train_prior(holdout)?,
        };
        FittedMixture::new(
            FitId::new(holdout, "em", &with_smoothing(&[], self.smoothing)),
            holdout,
            ratios,
        )
    }
}

impl Method for Em {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::mixture()
            .without_holdout_scores()
            .with_train_prior()
            .with_class_order(self.smoothing > 0.0)
    }

    fn check_settings(&self) -> Result<()> {
        check_smoothing(self.smoothing)
    }
}

/// By Bayes' rule, `P(x | k)` is proportional to `s(k) / p(k)`.
struct Ratios {
    inverse_prior: Vec<f64>,
    smoothing: f64,
    is_prior_fitted: bool,
    warning: Option<Warning>,
}

impl Likelihoods for Ratios {
    fn per_row(&self, rows: &Posteriors) -> Array2<f64> {
        let mut likelihoods = rows.view().to_owned();
        for row in likelihoods.row_slices_mut() {
            for (s, inverse) in row.iter_mut().zip(&self.inverse_prior) {
                *s *= inverse;
            }
        }
        likelihoods
    }

    fn source_prior<'a>(&self, holdout: &'a Holdout) -> &'a Prior {
        holdout.train_prior()
    }

    fn refine(&self, f: &mut dyn Concave, _: f64, maximum: Solution) -> Result<Solution> {
        let n = self.inverse_prior.len();
        Ok(if self.smoothing > 0.0 && n > 2 {
            maximize_smoothly(f, self.smoothing, n)
        } else {
            maximum
        })
    }

    fn covers(&self, holdout: &Holdout) -> Covers {
        let is_calibrated = holdout.is_calibrated() || self.is_prior_fitted;
        if is_calibrated { Covers::PopulationPrior } else { Covers::SamplingNoise }
    }

    fn warnings(&self) -> Vec<Warning> {
        Vec::from_iter(self.warning.clone())
    }

    fn state(&self) -> Option<State> {
        Some(
            State::of_kind("em")
                .with_number("smoothing", self.smoothing)
                .with_numbers("inverse_prior", &self.inverse_prior),
        )
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let inverse_prior = state.vector("inverse_prior", holdout.n_classes())?;
    Ok(Box::new(FittedMixture::restore(
        state,
        holdout,
        Ratios {
            inverse_prior,
            smoothing: stored_smoothing(state)?,
            is_prior_fitted: is_prior_fitted(holdout)?,
            warning: None,
        },
    )?))
}

/// Whether the training prior is the one that the holdout implies. The estimate then has the holdout's noise.
fn is_prior_fitted(holdout: &Holdout) -> Result<bool> {
    const ROUNDING: f64 = 1e-12;
    let stated = holdout.train_prior();
    Ok(stated != holdout.label_prior()
        && holdout
            .implied_train_prior()?
            .iter()
            .zip(stated.iter())
            .all(|(a, b)| (a - b).abs() < ROUNDING))
}

/// Posteriors that are calibrated for the training prior, once moved to the holdout's label
/// frequency, have that frequency as their mean.
fn check_train_prior(holdout: &Holdout) -> Result<Option<Warning>> {
    let mut gaps = vec![0.0; holdout.n_classes()];
    let mut squares = vec![0.0; holdout.n_classes()];
    let moved =
        Recalibration::moving_to(holdout, holdout.label_prior())?.apply(holdout.posteriors())?;
    for (row, &label) in moved.rows().zip(holdout.labels()) {
        for (class, s) in row.iter().enumerate() {
            let gap = s - f64::from(class == label);
            gaps[class] += gap;
            squares[class] += gap * gap;
        }
    }
    let design_effect = holdout.n_rows() as f64 / holdout.effective_rows();
    let contradicted = holdout.classes_where(|k| {
        let smaller_side = holdout.counts()[k].min(holdout.n_rows() - holdout.counts()[k]);
        gaps[k].abs()
            > (STANDARD_ERRORS * (design_effect * squares[k]).sqrt())
                .max(NOTABLE_GAP * smaller_side as f64)
    });
    let message = "the mean posterior on the holdout contradicts the training prior, which biases \
                   EM; state the prior that the classifier was trained under, or calibrate with a bias, as em-bcts does";
    Ok(Warning::about(WarningKind::TrainPriorMismatch, contradicted, message))
}
