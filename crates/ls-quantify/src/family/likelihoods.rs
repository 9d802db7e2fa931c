use ls_core::ndarray::Array2;
use ls_core::{Posteriors, Prior};
use ls_store::State;

use crate::calibration::Recalibration;
use crate::error::Result;
use crate::holdout::Holdout;
use crate::interval::Covers;
use crate::solve::{Concave, Solution};
use crate::warning::Warning;

/// What is particular to one fitted mixture-likelihood method.
pub trait Likelihoods: Send + Sync {
    /// The likelihood of each row under each class, up to a factor per row. Choose that factor so
    /// that a row's largest is near 1.
    fn per_row(&self, rows: &Posteriors) -> Array2<f64>;

    /// The likelihoods of holdout rows that did not help to fit them, and those rows' labels. The
    /// interval rests on these. The default suits a model with few parameters.
    fn out_of_sample(&self, holdout: &Holdout) -> (Array2<f64>, Vec<usize>) {
        (self.per_row(holdout.posteriors()), holdout.labels().to_vec())
    }

    /// The prior that the weights are relative to.
    fn source_prior<'a>(&self, holdout: &'a Holdout) -> &'a Prior {
        holdout.label_prior()
    }

    /// A calibration of the posteriors, for the correction to apply. Without one, they are only
    /// moved to the source prior.
    fn recalibration(&self) -> Option<Recalibration> {
        None
    }

    /// The method's answer, given the mean log-likelihood of a batch, the batch's effective number
    /// of rows, and the maximum.
    ///
    /// # Errors
    ///
    /// Those of a solver that it calls.
    fn refine(
        &self,
        log_likelihood: &mut dyn Concave,
        rows: f64,
        maximum: Solution,
    ) -> Result<Solution> {
        let _ = (log_likelihood, rows);
        Ok(maximum)
    }

    /// What the interval can cover: only sampling noise, if the likelihoods may be biased.
    fn covers(&self, holdout: &Holdout) -> Covers {
        let _ = holdout;
        Covers::PopulationPrior
    }

    /// Reasons to doubt the fit, which every estimate then carries.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    /// What a built-in method has learnt.
    fn state(&self) -> Option<State> {
        None
    }
}
