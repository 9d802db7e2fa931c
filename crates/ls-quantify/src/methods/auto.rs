//! The default method.

use std::sync::Arc;

use ls_core::ndarray::Array2;
use ls_core::{Posteriors, Prior};
use ls_kernels::join;

use super::{past, shrinkage};
use crate::calibration::{Ensemble, Recalibration};
use crate::diagnostics::Diagnostics;
use crate::error::Result;
use crate::family::{FitId, FittedMixture, Likelihoods};
use crate::holdout::Holdout;
use crate::internal::state::State;
use crate::prediction::Prediction;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::separability::Separability;
use crate::solve::{Concave, Solution};
use crate::warning::{Warning, WarningKind};

/// Names how a stored fit is applied and shrunk. A change to either takes a new revision, and keeps
/// this one's code for the files that have it.
const REVISION: u64 = 1;

/// The most accurate method here, and the default of the command line. It has nothing to tune.
///
/// 1. It blends eleven models of each class's posteriors: BCTS, and kernel densities on square
///    roots and on log-ratios, at five bandwidths each. The blend is the one with the least
///    class-balanced, leave-one-out log loss on the holdout, and is then recalibrated. For two
///    classes it becomes a table that keeps the order of the scores. With more, the densities are
///    dropped unless they lower that loss by two standard errors.
/// 2. It weighs three accounts of the target by their evidence: any mix of the classes, a mix of
///    only a few, and no shift. So it shrinks an estimate just where the data leave it uncertain.
/// 3. It does not take label shift for granted. Where the assumption test rejects, the interval
///    widens, and the correction and then the estimate move towards the mean probability. With
///    [periods](Holdout::holdout_by), it learns from the past how far to trust each.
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
    ///
    /// # Errors
    ///
    /// None is known for a valid holdout. Trouble in the fit becomes a warning of each estimate.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMixture> {
        let per_class = holdout.most_per_class();
        let is_thinned = holdout.counts().iter().any(|&count| count > per_class);
        let rows = holdout.spread_rows(per_class).concat();
        let used = holdout.select(&rows)?;
        let (fitted, (tests, separability)) = join(
            || Ensemble::fit(&used, per_class / 2),
            || (Diagnostics::fit(holdout), Separability::new(holdout, Prediction::Soft).warnings()),
        );
        let (ensemble, out_of_sample) = fitted?;

        let mut past = None;
        if let Some(periods) = holdout.periods() {
            let mut likelihoods = if is_thinned {
                ensemble.likelihoods(holdout.posteriors())
            } else {
                out_of_sample.clone()
            };
            for (&row, left_out) in rows.iter().zip(out_of_sample.rows()) {
                likelihoods.row_mut(row).assign(&left_out);
            }
            past = Some((periods, likelihoods));
        }
        let blend = Blend::new(ensemble, holdout, used.counts());
        let fitted = FittedMixture::new(FitId::new(holdout, "auto", &[]), holdout, blend)?
            .with_out_of_sample(out_of_sample, used.labels().to_vec())
            .with_tests(tests)
            .with_separability(separability);
        let Some((periods, likelihoods)) = past else { return Ok(fitted) };
        let history = past::learn(&fitted, holdout, periods, &likelihoods)?;
        Ok(fitted.with_history(history))
    }
}

impl Method for Auto {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::mixture().with_tests().without_probabilities()
    }
}

struct Blend {
    ensemble: Arc<Ensemble>,
    /// The independent holdout rows of each class that were used.
    counts: Vec<f64>,
    source_prior: Prior,
}

impl Blend {
    fn new(ensemble: Ensemble, holdout: &Holdout, used: &[usize]) -> Self {
        let counts = holdout.copies().independent(used);
        Self { ensemble: Arc::new(ensemble), counts, source_prior: holdout.label_prior().clone() }
    }
}

impl Likelihoods for Blend {
    fn per_row(&self, rows: &Posteriors) -> Array2<f64> {
        self.ensemble.likelihoods(rows)
    }

    fn recalibration(&self) -> Option<Recalibration> {
        Some(Recalibration::blending(Arc::clone(&self.ensemble), &self.source_prior))
    }

    fn refine(
        &self,
        log_likelihood: &mut dyn Concave,
        rows: f64,
        maximum: Solution,
    ) -> Result<Solution> {
        shrinkage::average(log_likelihood, rows, maximum, &self.source_prior, &self.counts)
    }

    fn warnings(&self) -> Vec<Warning> {
        let message = "the blend of likelihoods stopped before it reached the optimum";
        Vec::from_iter(
            (!self.ensemble.is_optimal).then(|| Warning::new(WarningKind::NotConverged, message)),
        )
    }

    fn state(&self) -> Option<State> {
        let state = State::of_kind("auto")
            .with_word("revision", REVISION)
            .with_part("ensemble", self.ensemble.state());
        Some(state)
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let revision = state.word("revision")?;
    if revision != REVISION {
        return Err(State::unknown(&format!("auto, revision {revision}")));
    }
    let n_classes = holdout.n_classes();
    let labels = state.indices("labels", n_classes)?;
    let mut counts = vec![0; n_classes];
    for &label in &labels {
        counts[label] += 1;
    }
    State::check("labels", !counts.contains(&0))?;
    let blend =
        Blend::new(Ensemble::restore(state.part("ensemble")?, n_classes)?, holdout, &counts);
    Ok(Box::new(FittedMixture::restore(state, holdout, blend)?))
}
