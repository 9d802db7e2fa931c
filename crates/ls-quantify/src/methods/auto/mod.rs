//! The default method.

mod ensemble;
mod shrinkage;

use ls_core::Posteriors;

use super::impl_method;
use crate::error::Result;
use crate::family::{FittedMixture, Likelihoods, bayes_rule};
use crate::holdout::Holdout;
use crate::solve::{Concave, Solution};
use crate::summary::posteriors_from;
use crate::warning::{Warning, WarningKind};
use ensemble::Ensemble;

/// The holdout rows that are fitted on, split evenly among the classes.
const MOST_ROWS: usize = 20_000;

/// With very many classes, each still keeps this many rows.
const FEWEST_PER_CLASS: usize = 20;

/// The most accurate method here, and the default of the command line. It has nothing to tune.
///
/// 1. It blends eleven models of each class's posteriors: BCTS, and kernel densities on square
///    roots and on log-ratios, at five bandwidths each. The blend is the one with the least
///    class-balanced, leave-one-out log loss on the holdout, and is then recalibrated.
/// 2. It weighs three accounts of the target by their evidence: any mix of the classes, a mix of
///    only a few, and no shift. So it shrinks an estimate just where the data leave it uncertain.
///
/// It uses at most 20,000 holdout rows, half of them for the densities, evenly spaced within each
/// class. So its time is bounded in the holdout's rows, and linear in the target's. Its weights
/// apply to the blend's posteriors, which
/// [`source_posteriors`](crate::Quantifier::source_posteriors) gives.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Auto;

impl Auto {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Fits the blend.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMixture> {
        let per_class = (MOST_ROWS / holdout.n_classes()).max(FEWEST_PER_CLASS);
        let used = holdout.thinned(per_class)?;
        let (ensemble, out_of_sample) = Ensemble::fit(&used, per_class / 2);
        let message = "the blend of likelihoods stopped before it reached the optimum";
        let warning =
            (!ensemble.is_optimal).then(|| Warning::new(WarningKind::NotConverged, message));
        let source_prior = holdout.label_prior().to_vec();
        Ok(FittedMixture::new(
            holdout.fit_id("auto", &[]),
            holdout,
            Blend { ensemble, used, out_of_sample, source_prior },
            warning,
        ))
    }
}

impl_method!(Auto);

#[derive(Debug)]
struct Blend {
    ensemble: Ensemble,
    used: Holdout,
    out_of_sample: Vec<f64>,
    source_prior: Vec<f64>,
}

impl Likelihoods for Blend {
    fn per_row(&self, rows: &Posteriors) -> Vec<f64> {
        self.ensemble.likelihoods(rows)
    }

    fn out_of_sample(&self, _: &Holdout) -> (Holdout, Vec<f64>) {
        (self.used.clone(), self.out_of_sample.clone())
    }

    fn source_posteriors(&self, _: &Holdout, rows: &Posteriors) -> Result<Posteriors> {
        posteriors_from(bayes_rule(self.per_row(rows), &self.source_prior), rows.n_classes())
    }

    fn refine(
        &self,
        log_likelihood: &mut dyn Concave,
        n_rows: usize,
        maximum: Solution,
    ) -> Solution {
        shrinkage::average(log_likelihood, n_rows, maximum, &self.source_prior, self.used.counts())
    }
}
