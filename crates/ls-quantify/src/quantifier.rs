//! The traits that users call, and implement for methods of their own.

use std::sync::Arc;

use ls_core::{Posteriors, Prior, Weights};
use ls_store::State;

use crate::calibrated_by::CalibratedBy;
use crate::calibration::Recalibration;
use crate::encoded::Encoded;
use crate::error::{Error, Result};
use crate::estimate::Estimate;
use crate::holdout::Holdout;
use crate::interval::Interval;
use crate::passes::Pass;
use crate::requirements::Requirements;
use crate::summary::Summary;

/// The settings of a way to estimate the target prior.
///
/// Each built-in method also has an inherent `fit`, which returns a concrete type.
pub trait Method: Send + Sync {
    /// Learns from the holdout how the classifier treats each class.
    ///
    /// # Errors
    ///
    /// A setting that is out of range, or a holdout that the method cannot take.
    fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>>;

    /// What it needs of the data.
    fn requirements(&self) -> Requirements {
        Requirements::default()
    }

    /// Checks its settings, with no data.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] for one that is out of range.
    fn check_settings(&self) -> Result<()> {
        Ok(())
    }

    /// Text that differs whenever its settings do, by which an experiment refuses to resume with
    /// others. The default, the name of its type, suits a method with no settings.
    fn definition(&self) -> String {
        std::any::type_name::<Self>().to_owned()
    }
}

/// A fitted method. Nothing changes it, so threads can share one for different batches.
///
/// A quantifier of your own needs only [`estimate`](Self::estimate).
pub trait Quantifier: Send + Sync {
    /// Estimates the class prior of one batch.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`], or [`Error::Unexplained`] if no mix of the classes fits at all.
    fn estimate(&self, target: &Posteriors) -> Result<Estimate>;

    /// The posteriors that this quantifier's weights apply to: calibrated, if it calibrates, and
    /// relative to its source prior.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`] if the rows have another number of classes than the holdout.
    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        Ok(posteriors.clone())
    }

    /// [`source_posteriors`](Self::source_posteriors) as a value that can be saved, and that knows
    /// its source prior. Both families give one.
    fn recalibration(&self) -> Option<Recalibration> {
        None
    }

    /// For a method with several calibrations, the one that [an estimate names](Estimate::calibrated_by).
    fn recalibration_by(&self, by: Option<CalibratedBy>) -> Option<Recalibration> {
        let _ = by;
        self.recalibration()
    }

    /// What a built-in method has learnt, beside its holdout.
    fn fitted_state(&self) -> Option<State> {
        None
    }

    /// For a calibration that remembers its rows: their numbers in the holdout, their labels, and their
    /// source posteriors with each left out.
    fn left_out(&self) -> Option<(Vec<usize>, Vec<usize>, Posteriors)> {
        None
    }

    /// Estimates the prior of a batch, and corrects the batch's posteriors for it, as a
    /// [`Corrector`](crate::Corrector) does.
    ///
    /// # Errors
    ///
    /// Those of [`estimate`](Self::estimate).
    fn estimate_and_rescale(&self, target: &Posteriors) -> Result<(Estimate, Posteriors)> {
        let estimate = self.estimate(target)?;
        let mut posteriors = match self.recalibration_by(estimate.calibrated_by()) {
            Some(recalibration) => recalibration.apply(target)?,
            None => self.source_posteriors(target)?,
        };
        posteriors.reweight_in_place(&estimate.weights().without_zeros())?;
        Ok((estimate, posteriors))
    }

    /// Does the per-row work once, for rows from which many batches will be drawn.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`] if the rows have another number of classes than the holdout.
    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        Ok(Encoded::unchanged(rows))
    }

    /// Estimates from a summary of rows that [`encode`](Self::encode) gave.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`], [`Error::NoWeight`] or [`Error::Unexplained`].
    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        self.estimate(&summary.to_posteriors()?)
    }

    /// The interval around the estimate that [`solve`](Self::solve) gave for this summary. Every
    /// built-in method has one; the default is [`Error::NoInterval`].
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`], [`Error::NoInterval`], or [`Error::Setting`] for a level that is
    /// not between 0 and 1.
    fn interval(&self, summary: &Summary, estimate: &Estimate, level: f64) -> Result<Interval> {
        let _ = (summary, estimate, level);
        Err(Error::NoInterval)
    }

    /// Estimates the prior of a batch, with an interval at a level such as 0.95.
    ///
    /// # Errors
    ///
    /// Those of [`estimate`](Self::estimate) and of [`interval`](Self::interval).
    fn estimate_with_interval(
        &self,
        target: &Posteriors,
        level: f64,
    ) -> Result<(Estimate, Interval)> {
        let summary = self.encode(target)?.summarize_all();
        let estimate = self.solve(&summary)?;
        let interval = self.interval(&summary, &estimate, level)?;
        Ok((estimate, interval))
    }

    /// Estimates from shards whose rows are never gathered, with an interval if there is a level.
    ///
    /// Moment matching makes one pass, and a likelihood method a few. A quantifier of your own keeps
    /// its rows whole, so it cannot do this.
    ///
    /// # Errors
    ///
    /// Those of `pass`, of [`solve`](Self::solve) and of [`interval`](Self::interval).
    fn solve_in_passes(
        &self,
        pass: &mut Pass<'_>,
        level: Option<f64>,
    ) -> Result<(Estimate, Option<Interval>)> {
        let summary = pass(&[])?;
        let estimate = self.solve(&summary)?;
        let interval = level.map(|level| self.interval(&summary, &estimate, level)).transpose()?;
        Ok((estimate, interval))
    }
}

impl Summary {
    /// Adds more rows, as encoded by the quantifier that it came from.
    ///
    /// # Errors
    ///
    /// Those of [`Quantifier::encode`] and of [`merge`](Self::merge).
    pub fn update(&mut self, quantifier: &dyn Quantifier, rows: &Posteriors) -> Result<()> {
        self.merge(quantifier.encode(rows)?.summarize_all())
    }
}

/// A quantifier whose first result is the weights: BBSE and RLLS.
///
/// Its prevalence is `weights × source prior`, normalised. The weights are not normalised.
pub trait ImportanceWeightQuantifier: Quantifier {
    /// The importance weights of one batch.
    ///
    /// # Errors
    ///
    /// Those of [`Quantifier::estimate`].
    fn get_importance_weights(&self, target: &Posteriors) -> Result<Weights> {
        Ok(self.quantify_and_weigh(target)?.1)
    }

    /// The prevalence and the weights of one batch. [`Quantifier::estimate`] adds the warnings.
    ///
    /// # Errors
    ///
    /// Those of [`Quantifier::estimate`].
    fn quantify_and_weigh(&self, target: &Posteriors) -> Result<(Prior, Weights)> {
        let estimate = self.estimate(target)?;
        Ok((estimate.target_prior().clone(), estimate.weights().clone()))
    }
}

/// Something already fitted, where settings are expected. Its `fit` returns what it holds.
#[derive(Debug)]
pub struct Prefitted<T>(Arc<T>);

impl<T> Prefitted<T> {
    /// Wraps a fitted quantifier or classifier.
    pub fn new(fitted: T) -> Self {
        Self(Arc::new(fitted))
    }

    /// A handle on what it holds.
    pub fn shared(&self) -> Arc<T> {
        Arc::clone(&self.0)
    }
}

impl<T> Clone for Prefitted<T> {
    fn clone(&self) -> Self {
        Self(self.shared())
    }
}

impl<Q: Quantifier + 'static> Method for Prefitted<Q> {
    fn fit(&self, _: &Holdout) -> Result<Box<dyn Quantifier>> {
        Ok(Box::new(self.shared()))
    }

    fn definition(&self) -> String {
        let fingerprint = self.0.fitted_state().map_or(0, |state| state.fingerprint());
        format!("{} {fingerprint:x}", std::any::type_name::<Q>())
    }
}

/// The methods of [`Method`] that every built-in one has alike, through its inherent `fit`.
macro_rules! built_in_method {
    () => {
        fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
            Ok(Box::new(Self::fit(self, holdout)?))
        }

        fn definition(&self) -> String {
            format!("{self:?}")
        }
    };
}
pub(crate) use built_in_method;

macro_rules! forward_through {
    ($($pointer:ident),*) => {$(
        impl<M: Method + ?Sized> Method for $pointer<M> {
            fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
                (**self).fit(holdout)
            }
            fn requirements(&self) -> Requirements {
                (**self).requirements()
            }
            fn check_settings(&self) -> Result<()> {
                (**self).check_settings()
            }
            fn definition(&self) -> String {
                (**self).definition()
            }
        }

        impl<Q: Quantifier + ?Sized> Quantifier for $pointer<Q> {
            forward_quantifier!(self => (**self));
        }

        impl<Q: ImportanceWeightQuantifier + ?Sized> ImportanceWeightQuantifier for $pointer<Q> {
            fn get_importance_weights(&self, target: &Posteriors) -> Result<Weights> {
                (**self).get_importance_weights(target)
            }
            fn quantify_and_weigh(&self, target: &Posteriors) -> Result<(Prior, Weights)> {
                (**self).quantify_and_weigh(target)
            }
        }
    )*};
}
forward_through!(Box, Arc);

impl std::fmt::Debug for dyn Method + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Method").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for dyn Quantifier + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Quantifier").finish_non_exhaustive()
    }
}
