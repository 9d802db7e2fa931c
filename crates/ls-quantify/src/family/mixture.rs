//! Mixture likelihood: give each row a likelihood under each class, then maximise
//! `Σ_rows ln Σ_k q(k) L(row, k)` over the prior `q`.

use std::sync::OnceLock;

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{RowOrder, cached, vectorized};
use ls_store::State;

use super::likelihoods::Likelihoods;
use super::warnings::{few_rows_warning, restore_warnings, with_warnings};
use crate::bayes::{bayes_rule, mean_posterior};
use crate::calibration::Recalibration;
use crate::encoded::Encoded;
use crate::error::{Result, check_usable};
use crate::estimate::Estimate;
use crate::fit_id::FitId;
use crate::holdout::Holdout;
use crate::interval::Interval;
use crate::intervals::linear::LinearEstimator;
use crate::passes::{Pass, Remote};
use crate::prediction::Prediction;
use crate::quantifier::Quantifier;
use crate::row_features::in_row_order;
use crate::separability::Separability;
use crate::solve::{Concave, MixtureSum, Solution, maximize};
use crate::summary::{Means, Summary};
use crate::warning::{Warning, WarningKind};

/// The interval's features are posteriors under the estimate, mixed with this much of a uniform
/// prior, so that a class that seems absent still has a feature.
const SMOOTHING: f64 = 0.1;

/// The shares at the optimum sum to the share of rows that some class explains. A smaller
/// shortfall than this is the solver's tolerance.
const UNEXPLAINED: f64 = 1e-7;

/// A fitted mixture-likelihood method, such as [`Em`](crate::Em). Its summaries hold one number
/// per row and class.
pub struct FittedMixture {
    fit: FitId,
    holdout: Holdout,
    likelihoods: Box<dyn Likelihoods>,
    recalibration: Recalibration,
    /// These two are costly, so they wait for the first estimate and the first interval.
    warnings: OnceLock<Vec<Warning>>,
    out_of_sample: OnceLock<(Array2<f64>, Vec<usize>)>,
}

impl FittedMixture {
    /// Makes a quantifier of likelihoods that have been fitted on `holdout`.
    ///
    /// # Errors
    ///
    /// [`Error::Core`](crate::Error::Core) if their source prior is for other classes.
    pub fn new(
        fit: FitId,
        holdout: &Holdout,
        likelihoods: impl Likelihoods + 'static,
    ) -> Result<Self> {
        let recalibration = match likelihoods.recalibration() {
            Some(recalibration) => recalibration,
            None => Recalibration::moving_to(holdout, likelihoods.source_prior(holdout))?,
        };
        Ok(Self {
            fit,
            holdout: holdout.clone(),
            likelihoods: Box::new(likelihoods),
            recalibration,
            warnings: OnceLock::new(),
            out_of_sample: OnceLock::new(),
        })
    }

    /// For a method whose fit yields [`Likelihoods::out_of_sample`] anyway.
    #[must_use]
    pub fn with_out_of_sample(self, likelihoods: Array2<f64>, labels: Vec<usize>) -> Self {
        Self { out_of_sample: (likelihoods, labels).into(), ..self }
    }

    /// Opens its fitted state, around likelihoods that were opened from the same state.
    ///
    /// # Errors
    ///
    /// [`Error::Stored`](crate::Error::Stored) if it is damaged.
    pub fn restore(
        state: &State,
        holdout: &Holdout,
        likelihoods: impl Likelihoods + 'static,
    ) -> Result<Self> {
        let fitted = Self::new(FitId(state.word("fit")?), holdout, likelihoods)?;
        let labels = state.indices("labels", holdout.n_classes())?;
        let likelihoods = state.matrix("out_of_sample", (labels.len(), holdout.n_classes()))?;
        let warnings = restore_warnings(state, holdout.classes())?.into();
        Ok(Self { warnings, ..fitted.with_out_of_sample(likelihoods, labels) })
    }

    fn warnings(&self) -> &[Warning] {
        cached::<Vec<Warning>>(&self.warnings, || {
            let mut warnings = Separability::new(&self.holdout, Prediction::Soft).warnings();
            warnings.extend(self.likelihoods.warnings());
            warnings
        })
    }

    /// Checks what the method gave for so many rows, since it may be a user's.
    fn checked(&self, likelihoods: Array2<f64>, n_rows: usize) -> Result<Array2<f64>> {
        let what = "a method's likelihoods";
        let fits = likelihoods.dim() == (n_rows, self.holdout.n_classes());
        check_usable(what, fits, "one for each row and class")?;
        let likelihoods = in_row_order(likelihoods);
        let values = likelihoods.flat();
        // `fold`, unlike `all`, has no early exit, and so vectorises.
        let is_valid = vectorized(
            #[inline(always)]
            || values.iter().fold(true, |all, &value| all & (0.0..f64::INFINITY).contains(&value)),
        );
        check_usable(what, is_valid, "finite and not negative")?;
        Ok(likelihoods)
    }

    fn log_likelihood<'a>(&self, summary: &'a Summary) -> Result<MixtureSum<'a>> {
        Ok(summary.rows(self.fit, self.holdout.n_classes())?.log_likelihood(summary.size))
    }

    /// Encodes rows whose likelihoods are already known.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`](crate::Error::Unusable) unless each class has one that is finite and not negative.
    pub fn encode_likelihoods(&self, likelihoods: Array2<f64>) -> Result<Encoded> {
        let n_rows = likelihoods.nrows();
        Ok(Encoded::rows(self.fit, self.checked(likelihoods, n_rows)?))
    }

    fn solve_with(
        &self,
        log_likelihood: &mut dyn Concave,
        summary: &Summary,
        start: &[f64],
    ) -> Result<Estimate> {
        let rows = summary.effective_rows();
        let source_prior = self.recalibration.source_prior();
        let maximum = maximize(log_likelihood, start)?;
        let unexplained = unexplained_warning(&maximum);
        let solution = self.likelihoods.refine(log_likelihood, rows, maximum)?;
        Ok(solution
            .into_estimate(source_prior)?
            .with_warnings(few_rows_warning(rows, source_prior.len()))
            .with_warnings(self.warnings().iter().cloned().chain(unexplained)))
    }

    /// `mean_posteriors` gives the batch's means of its rows' posteriors under a prior.
    fn interval_with(
        &self,
        mean_posteriors: impl FnOnce(&[f64]) -> Means,
        estimate: &Estimate,
        level: f64,
    ) -> Result<Interval> {
        let prior = estimate.target_prior();
        self.holdout.check_classes("the estimate", prior.len())?;
        let smoothed: Vec<f64> =
            prior.iter().map(|share| share + SMOOTHING / prior.len() as f64).collect();
        let covers = self.likelihoods.covers(&self.holdout);
        self.linear_estimator(&smoothed)?.interval(
            &mean_posteriors(&smoothed),
            prior,
            level,
            covers,
        )
    }

    /// The likelihoods and the labels of [`Likelihoods::out_of_sample`].
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`](crate::Error::Unusable) if the method gave likelihoods that are not usable.
    pub fn out_of_sample(&self) -> Result<&(Array2<f64>, Vec<usize>)> {
        // Computed outside the lock: it uses threads, which may themselves come to wait for this lock.
        if self.out_of_sample.get().is_none() {
            let (likelihoods, labels) = self.likelihoods.out_of_sample(&self.holdout);
            let likelihoods = self.checked(likelihoods, labels.len())?;
            // They are stored, and must not give the holdout's order away.
            let mut order = Vec::from_iter(0..labels.len());
            order.sort_by(|&a, &b| {
                labels[a].cmp(&labels[b]).then(likelihoods[[a, 0]].total_cmp(&likelihoods[[b, 0]]))
            });
            let labels = order.iter().map(|&row| labels[row]).collect();
            let _ = self
                .out_of_sample
                .set((likelihoods.select(ls_core::ndarray::Axis(0), &order), labels));
        }
        Ok(self.out_of_sample.wait())
    }

    /// The linear estimator whose features are each row's posterior under `prior`.
    fn linear_estimator(&self, prior: &[f64]) -> Result<LinearEstimator> {
        let (likelihoods, labels) = self.out_of_sample()?;
        let mut counts = vec![0; prior.len()];
        for &label in labels {
            check_usable("a label out of sample", label < counts.len(), "a class")?;
            counts[label] += 1;
        }
        check_usable("the rows out of sample", !counts.contains(&0), "of every class")?;
        Ok(LinearEstimator::new(
            &bayes_rule(likelihoods.clone(), prior),
            labels,
            &counts,
            self.holdout.duplicates(),
        ))
    }
}

fn unexplained_warning(maximum: &Solution) -> Option<Warning> {
    let shortfall = 1.0 - maximum.point.iter().sum::<f64>();
    (maximum.is_optimal && shortfall > UNEXPLAINED).then(|| {
        let message = format_args!("a share of {shortfall:.2e} of the rows has a likelihood of 0 under every class, and was left out");
        Warning::new(WarningKind::Other, message)
    })
}

impl Quantifier for FittedMixture {
    fn estimate(&self, target: &Posteriors) -> Result<Estimate> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.recalibration.apply(posteriors)
    }

    fn recalibration(&self) -> Option<Recalibration> {
        Some(self.recalibration.clone())
    }

    fn fitted_state(&self) -> Option<State> {
        let state = self.likelihoods.state()?.with_word("fit", self.fit.0);
        let (likelihoods, labels) = self.out_of_sample().ok()?;
        let state = state
            .with_matrix("out_of_sample", likelihoods)
            .with_indices("labels", labels.iter().copied());
        Some(with_warnings(state, self.warnings()))
    }

    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.holdout.check_target(rows)?;
        Ok(Encoded::rows(self.fit, self.checked(self.likelihoods.per_row(rows), rows.n_rows())?))
    }

    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        let mut log_likelihood = self.log_likelihood(summary)?;
        self.solve_with(&mut log_likelihood, summary, self.holdout.label_prior())
    }

    fn solve_in_passes(
        &self,
        pass: &mut Pass<'_>,
        level: Option<f64>,
    ) -> Result<(Estimate, Option<Interval>)> {
        let (mut remote, first) = Remote::new(pass, self.fit)?;
        let start = first.mean(self.fit, self.holdout.n_classes())?;
        let result = self.solve_with(&mut remote, &first, &start).and_then(|estimate| {
            let interval = level
                .map(|level| self.interval_with(|q| remote.mean_posteriors(q), &estimate, level));
            Ok((estimate, interval.transpose()?))
        });
        remote.failure.map_or(result, Err)
    }

    fn interval(&self, summary: &Summary, estimate: &Estimate, level: f64) -> Result<Interval> {
        let rows = summary.rows(self.fit, self.holdout.n_classes())?;
        let mean_posteriors = |q: &[f64]| {
            let (_, by_mass) = mean_posterior(&mut rows.log_likelihood(summary.size), q);
            let by_squares = match rows.log_likelihood_by_squares(summary.size) {
                Some(mut log_likelihood) => mean_posterior(&mut log_likelihood, q).1,
                None => by_mass.clone(),
            };
            Means { by_mass, by_squares, effective_rows: summary.effective_rows() }
        };
        self.interval_with(mean_posteriors, estimate, level)
    }
}

impl std::fmt::Debug for FittedMixture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FittedMixture").field("fit", &self.fit).finish_non_exhaustive()
    }
}
