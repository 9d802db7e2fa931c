//! Bayesian model averaging over no change, label shift and drift.
//!
//! A source is either stable, so that its batches differ at most in their mix, or it drifts. A batch
//! follows its source but for a rare exception. So the holdout's periods and the other batches of a run
//! are evidence about the source, and through it about this batch.

use std::sync::Arc;

use ls_quantify::{
    CalibratedBy, Details, Error, Estimate, Interval, Limit, Prior, Result, UnknownShare, Weights,
};

use crate::batch::{Batch, MEAN_PROBABILITY};
use crate::evidence::{Evidence, log_sum};
use crate::history::{Backtest, History};
use crate::interval::{UnderDrift, mixture_interval};
use crate::model::ShiftModel;
use crate::unfamiliar::Excess;

/// The prior probability that a source is stable.
const STABLE: f64 = 0.4;

/// The chance that a batch of a stable source drifts, and that one of a drifting source does not.
const DRIFT_IF_STABLE: f64 = 0.002;
const NO_DRIFT_IF_DRIFTING: f64 = 0.02;

/// The prior probability that a batch with no drift has the source's own mix.
const NO_CHANGE: f64 = 0.1;

/// Rows are corrected for a new mix only if it has this probability, and this Bayes factor over no change.
/// On real data, a correction at lower odds lost more accuracy than it gained.
const PROBABLE_CHANGE: f64 = 0.8;
const EVIDENT_CHANGE: f64 = 2.0;

/// A smaller probability is taken as 0, so that a hypothesis that is ruled out leaves no trace.
const NEGLIGIBLE: f64 = 1e-4;

/// The posterior probability of each hypothesis about a batch. They sum to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probabilities {
    /// The batch is from the holdout's own population.
    pub no_change: f64,
    /// Only the class mix has changed.
    pub label_shift: f64,
    /// The classes look different than in the holdout.
    pub drift: f64,
}

/// How [`Auto`](crate::Auto) came to one estimate.
#[derive(Clone, Debug)]
pub struct ModelAverage {
    model: Arc<ShiftModel>,
    batch: Batch,
    evidence: Evidence,
    excess: Option<Excess>,
    /// The [support](Self::support) of other batches of the same source.
    of_others: f64,
    /// Kept if it was found in passes, after which the rows cannot be reached.
    pub(crate) label_shift_interval: Option<Interval>,
}

impl Details for ModelAverage {}

impl ModelAverage {
    /// That of an estimate, if it is one of [`Auto`](crate::Auto).
    pub fn of(estimate: &Estimate) -> Option<&Self> {
        estimate.details()
    }

    /// Weighs a batch of so many rows, from its mix under label shift and its mean
    /// [features](ShiftModel::add_features).
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`] for another number of classes or features, and [`Error::NoWeight`] for no rows.
    pub fn new(
        model: &Arc<ShiftModel>,
        label_shift: &Prior,
        means: &[f64],
        rows: f64,
    ) -> Result<Self> {
        if means.len() != model.n_features() || label_shift.len() != model.sample.source_prior.len()
        {
            return Err(Error::DifferentFit);
        }
        if !rows.is_finite() || rows <= 0.0 {
            return Err(Error::NoWeight);
        }
        let batch = model.batch(label_shift, means, rows)?;
        let evidence = model.evidence(&batch, means)?;
        let excess = model.excess(&batch, means);
        Ok(Self {
            model: Arc::clone(model),
            batch,
            evidence,
            excess,
            of_others: 0.0,
            label_shift_interval: None,
        })
    }

    /// The same batch, beside others of its source whose [`support`](Self::support) has this sum.
    #[must_use]
    pub fn beside(&self, support: f64) -> Self {
        Self { of_others: support, ..self.clone() }
    }

    /// What was known before the batch.
    pub fn model(&self) -> &Arc<ShiftModel> {
        &self.model
    }

    /// The mix if only the inputs have moved: the mean calibrated probability.
    pub fn if_inputs_shifted(&self) -> &Prior {
        &self.batch.mean
    }

    /// The mix if only the mix has moved.
    pub fn if_labels_shifted(&self) -> &Prior {
        &self.batch.label_shift
    }

    /// The estimate around which the interval under label shift is taken.
    pub(crate) fn label_shift_estimate(&self) -> Result<Estimate> {
        Estimate::from_prior(self.batch.source.clone(), self.batch.label_shift.clone())
    }

    /// The share of rows of no known class, if the batch has evidently more unfamiliar rows than its mix
    /// explains. A new class that the classifier scores like an old one is not seen, so the share may be higher.
    ///
    /// # Errors
    ///
    /// A level that is not between 0 and 1.
    pub fn unknown(&self, level: f64) -> Result<Option<UnknownShare>> {
        self.excess.as_ref().map(|excess| excess.share(level)).transpose()
    }

    /// This batch's log Bayes factor of a stable source against one that drifts.
    pub fn support(&self) -> f64 {
        let given =
            |no_drift: f64| log_sum(no_drift.ln() + self.against_drift(), (1.0 - no_drift).ln());
        given(1.0 - DRIFT_IF_STABLE) - given(NO_DRIFT_IF_DRIFTING)
    }

    /// The probability of each hypothesis, given all the evidence.
    pub fn probabilities(&self) -> Probabilities {
        let of_history = self.model.history().map_or(0.0, |history| history.support);
        let stable = probability(logit(STABLE) + of_history + self.of_others + self.support());
        let if_stable = probability(logit(1.0 - DRIFT_IF_STABLE) + self.against_drift());
        // A backtest's blend is for all the batches of a drifting source, the exceptions among them.
        let if_drifting = (1.0 - self.backtest_weight())
            * probability(logit(NO_DRIFT_IF_DRIFTING) + self.against_drift());
        let no_drift = match self.model.assumes_label_shift {
            true => 1.0,
            false => stable * if_stable + (1.0 - stable) * if_drifting,
        };
        let unchanged =
            probability(logit(NO_CHANGE) + self.evidence.no_change - self.evidence.label_shift);
        Probabilities {
            no_change: no_drift * unchanged,
            label_shift: no_drift * (1.0 - unchanged),
            drift: 1.0 - no_drift,
        }
    }

    /// The estimate's shares of the source prior, of the mean probability and of the label-shift estimate.
    pub fn blend(&self) -> [f64; 3] {
        let Probabilities { no_change, label_shift, drift } = self.probabilities();
        let under_drift = self.blend_under_drift();
        [
            drift * under_drift[0],
            no_change + drift * under_drift[1],
            label_shift + drift * under_drift[2],
        ]
    }

    /// The probability that the rows' calibrated probabilities still hold, though the inputs have drifted.
    pub fn calibration_holds(&self) -> f64 {
        self.probabilities().drift * self.blend_under_drift()[1]
    }

    /// The batch's mean of `Σ c (1 − c)` over its calibrated probabilities.
    pub fn gini_impurity(&self) -> f64 {
        self.batch.impurities.iter().sum()
    }

    /// The standard deviation that drift adds to the least certain share.
    pub fn drift_deviation(&self) -> f64 {
        let largest =
            (0..self.batch.mean.len()).map(|k| self.drift_variance(k)).fold(0.0, f64::max);
        (self.probabilities().drift * largest).sqrt()
    }

    /// `estimate` with the posterior mean of the mix among the known classes, the correction, and this as its details.
    ///
    /// # Errors
    ///
    /// Shares that are not finite, which only a damaged fit gives.
    pub fn revise(self, estimate: &Estimate) -> Result<Estimate> {
        let mut mix = self.batch.blend(self.blend())?;
        let (calibrated_by, weights) = self.correction(&mix)?;
        if let Some(excess) = &self.excess {
            let rest = (0..mix.len()).map(|k| excess.without(excess.value(), k, mix[k]));
            mix = Prior::from_counts(rest).unwrap_or(mix);
        }
        let warning = self.model.history().and_then(History::warning);
        Ok(estimate
            .revised(mix, weights)
            .with_calibration(Some(calibrated_by))
            .with_warnings(warning)
            .with_details(self))
    }

    /// The interval around `mix`, from the one that holds under label shift.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`] for another number of classes.
    pub fn interval(&self, mix: &Prior, under_label_shift: &Interval) -> Result<Interval> {
        if [mix.len(), under_label_shift.lower().len()] != [self.batch.mean.len(); 2] {
            return Err(Error::DifferentFit);
        }
        let centre = self.batch.blend(self.blend_under_drift())?;

        let drift = UnderDrift {
            probability: self.probabilities().drift,
            variances: (0..centre.len())
                .map(|k| [self.drift_variance(k), self.batch.sampling_variance(centre[k])])
                .collect(),
            has_label_shift_noise: self.model.was_drawn_by_class,
            centre,
        };
        let of_all = mixture_interval(mix, &self.batch.label_shift, under_label_shift, &drift)?;
        let Some(excess) = &self.excess else { return Ok(of_all) };

        // The unfamiliar rows may be known ones that have drifted, or only some of a new class.
        let most = excess.share(of_all.level())?.upper();
        let (lower, upper) = (0..mix.len())
            .map(|k| {
                let (lower, upper) = (of_all.lower()[k], of_all.upper()[k]);
                (
                    excess.without(most, k, lower).min(lower),
                    excess.without(most, k, upper).max(upper),
                )
            })
            .unzip();
        Ok(Interval::new(of_all.level(), lower, upper, of_all.covers())?.limited(Limit::Drift))
    }

    /// The calibration and the weights of the most probable hypothesis. With no evident change of the
    /// mix, and no calibration that the holdout shows to be needed, each row keeps its class.
    fn correction(&self, mix: &Prior) -> Result<(CalibratedBy, Weights)> {
        let Probabilities { label_shift, drift, .. } = self.probabilities();
        // The probability that the mix is the label-shift estimate, its evidence, and how far to go.
        let (moved, evidence, part) = match self.model.was_drawn_by_class {
            true => (
                label_shift + drift,
                self.evidence.label_shift.max(self.evidence.drift),
                // Drift holds the correction back as far as it is more probable than not.
                label_shift + drift.min(0.5),
            ),
            false => (label_shift, self.evidence.label_shift, label_shift),
        };
        if moved > PROBABLE_CHANGE && evidence - self.evidence.no_change > EVIDENT_CHANGE.ln() {
            let calibrated_by =
                if drift > 0.5 { CalibratedBy::Bcts } else { CalibratedBy::Likelihood };
            let prior = self.batch.blend([(1.0 - part).max(0.0), 0.0, part])?;
            return Ok((calibrated_by, Weights::from_priors(&self.batch.source, &prior)?));
        }
        if drift > 0.5 && self.backtest().is_some() && self.batch.is_far_from_mean(mix) {
            return Ok((CalibratedBy::Bcts, self.batch.weights_towards(mix)?));
        }
        let needed = self.model.needed;
        Ok((
            if drift > 0.5 { needed.under_drift } else { needed.without_drift },
            Weights::ones(mix.len())?,
        ))
    }

    /// The log Bayes factor of no drift in this batch.
    fn against_drift(&self) -> f64 {
        let Evidence { no_change, label_shift, drift, .. } = self.evidence;
        log_sum(NO_CHANGE.ln() + no_change, (1.0 - NO_CHANGE).ln() + label_shift) - drift
    }

    fn backtest(&self) -> Option<&Backtest> {
        self.model.history()?.backtest.as_ref()
    }

    /// The weight of the backtest, if there is one, against what is assumed with none.
    fn backtest_weight(&self) -> f64 {
        self.backtest().map_or(0.0, |backtest| backtest.weight(self.batch.squared_move()))
    }

    fn blend_under_drift(&self) -> [f64; 3] {
        let weight = self.backtest_weight();
        match self.backtest() {
            Some(Backtest { blend, .. }) => std::array::from_fn(|part| {
                weight * blend[part] + (1.0 - weight) * MEAN_PROBABILITY[part]
            }),
            // The mean probability would lean towards the holdout's mix. An even one was never the source's, and
            // that of a table of predicted labels is seldom meant as a guide.
            None if self.model.was_drawn_by_class || self.model.is_saturated => [0.0, 0.0, 1.0],
            None => MEAN_PROBABILITY,
        }
    }

    fn drift_variance(&self, class: usize) -> f64 {
        if self.model.was_drawn_by_class {
            // A move from an even mix says nothing of drift, so only the drift that shows is counted.
            return self.evidence.drift_size.powi(2) * self.batch.impurities[class];
        }
        let ratio = self.backtest().map_or(1.0, |backtest| backtest.variance_ratio);
        (1.0 + self.backtest_weight() * (ratio - 1.0)) * self.batch.drift_variance(class)
    }
}

/// Revises estimates of batches from one source, such as the groups of a target, so that each has the
/// others' evidence of whether that source drifts. Those of other methods stay as they are.
///
/// # Errors
///
/// Shares that are not finite, which only a damaged fit gives.
pub fn pool(estimates: Vec<Estimate>) -> Result<Vec<Estimate>> {
    let total: f64 = estimates.iter().filter_map(ModelAverage::of).map(ModelAverage::support).sum();
    let revised = |estimate: Estimate| match ModelAverage::of(&estimate) {
        Some(average) => average.beside(total - average.support()).revise(&estimate),
        None => Ok(estimate),
    };
    estimates.into_iter().map(revised).collect()
}

fn logit(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}

fn probability(log_odds: f64) -> f64 {
    let probability = 1.0 / (1.0 + (-log_odds).exp());
    if probability.min(1.0 - probability) < NEGLIGIBLE { probability.round() } else { probability }
}
