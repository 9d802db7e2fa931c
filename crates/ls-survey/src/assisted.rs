//! Joining the estimate that assumes label shift, `q`, with that of the labels, `t`.
//!
//! Two hypotheses are averaged by how well each explains `t − q`: label shift holds, and `q` has only
//! its own variance; or it does not, and `q` has a bias too. In each, `q` and `t` are weighed by their
//! precision. The interval is that of `t` alone, and so holds whatever has drifted.

use ls_core::{Prior, Weights};

use ls_quantify::Estimate;
use ls_quantify::intervals::{critical_value, per_class, wilson};
use ls_quantify::{Covers, Interval, Limit, UnknownShare};
use ls_quantify::{Result, check_usable};
use ls_quantify::{Warning, WarningKind};
use statrs::function::gamma::checked_gamma_ur;

use crate::influence::Influence;
use crate::sample::{LabelledSample, not_picked};
use crate::survey::{Survey, Variance};

/// The belief in label shift before any label.
const LABEL_SHIFT: f64 = 0.85;

/// Where it fails, a share `q` has a bias with the deviation `BIAS × √(q (1 − q))`: 0.15 at a half.
const BIAS: f64 = 0.3;

/// The variance of the prior on each log-weight's change.
const WEIGHT_VARIANCE: f64 = 4.0;

/// Rows whose largest probability is above this on average are predicted labels.
const CERTAIN: f64 = 1.0 - 1e-9;

/// Steps of the fit of the weights. Each goes half of Newton's way, since all classes move at once.
const STEPS: usize = 30;

/// The level at which the labels are said to contradict the estimate without them.
const SIGNIFICANCE: f64 = 0.05;

/// An estimate that uses the target's labels, from [`LabelledSample::solve`].
#[derive(Clone, Debug)]
pub struct Assisted {
    estimate: Estimate,
    interval: Interval,
    labels: LabelUse,
    unknown: Option<UnknownShare>,
    influence: Option<Influence>,
}

impl Assisted {
    /// The class mix, and the weights that make the rows agree with it.
    pub fn estimate(&self) -> &Estimate {
        &self.estimate
    }

    /// An interval that does not assume label shift.
    pub fn interval(&self) -> &Interval {
        &self.interval
    }

    /// What the labels showed.
    pub fn labels(&self) -> &LabelUse {
        &self.labels
    }

    /// The share of rows of no known class, if some label is of none. The mix is then that of the rest.
    pub fn unknown(&self) -> Option<UnknownShare> {
        self.unknown
    }

    /// Each cluster's part in the error, if the rows have clusters.
    pub fn influence(&self) -> Option<&Influence> {
        self.influence.as_ref()
    }
}

/// What a target's labels showed.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelUse {
    rows: usize,
    alone: Prior,
    p_value: Option<f64>,
    more_to_halve: Option<usize>,
}

impl LabelUse {
    /// The number of labelled rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The mix that the labels and the scores give with no assumption.
    pub fn target_prior(&self) -> &Prior {
        &self.alone
    }

    /// Small if the labels contradict the estimate that was made without them, if there was one.
    pub fn p_value(&self) -> Option<f64> {
        self.p_value
    }

    /// About how many more labels would halve the widest interval, unless the target is too small.
    pub fn more_to_halve(&self) -> Option<usize> {
        self.more_to_halve
    }
}

impl LabelledSample {
    /// Joins the labels with the estimate and interval that were made without them. The rows'
    /// probabilities must then be those that its weights corrected. It is `None` if no row has a label.
    ///
    /// With no such estimate, the source prior is the rows' mean probability.
    ///
    /// # Errors
    ///
    /// A level that is not between 0 and 1, an estimate for another number of classes, no label of a
    /// known class, or labelled rows whose [`imbalance`](Self::imbalance) is evident.
    pub fn solve(
        &self,
        unlabelled: Option<(&Estimate, &Interval)>,
        level: f64,
    ) -> Result<Option<Assisted>> {
        if self.labelled.is_empty() {
            return Ok(None);
        }
        if let Some(picks) = self.picks_only() {
            let warning = not_picked();
            let warned = |found: Assisted| Assisted {
                estimate: found.estimate.with_warnings([warning]),
                ..found
            };
            return Ok(picks.solve(unlabelled, level)?.map(warned));
        }
        let [known, unknown] = self.label_weights();
        check_usable("some label", known > 0.0, "of a known class")?;
        let is_random = !self.imbalance(1).is_significant();
        check_usable(
            "the labelled rows",
            is_random,
            "a random sample, but their scores are unlike the others'",
        )?;
        let n_classes = self.n_classes();
        let survey = Survey::new(self);
        let alone = Prior::from_counts(survey.estimate.iter().map(|share| share.max(0.0)))?;
        let (start, target_prior, p_value) = match unlabelled {
            Some((estimate, interval)) => {
                let fits = estimate.target_prior().len() == n_classes
                    && interval.lower().len() == n_classes;
                check_usable("the estimate and its interval", fits, "for the rows' classes")?;
                let (joined, p_value) = self.join(&survey, estimate.target_prior(), interval)?;
                (
                    estimate.clone(),
                    // Rows of no known class are in the estimate that was made without labels.
                    if self.has_unlabelled && unknown == 0.0 { joined } else { alone.clone() },
                    Some(p_value),
                )
            }
            None => {
                let mean = Prior::from_counts((0..n_classes).map(|class| self.mean(class)))?;
                (
                    Estimate::from_weights(mean, Weights::new(vec![1.0; n_classes])?)?,
                    alone.clone(),
                    None,
                )
            }
        };
        let weights = self.refit(&survey, &start, &target_prior)?;
        let z2 = critical_value(level)?.powi(2);
        let unknown = survey.unknown.map(|(share, variance)| {
            // Wilson's interval, for as many rows as would give this variance.
            let (lower, upper) = wilson(share, z2, share * (1.0 - share) / variance);
            UnknownShare::new(share, lower, upper)
        });
        let (interval, more_to_halve) = self.interval(&survey, &target_prior, level)?;
        Ok(Some(Assisted {
            estimate: start
                .revised(target_prior, weights)
                .with_warnings(p_value.and_then(disagreement)),
            interval,
            labels: LabelUse { rows: survey.rows as usize, alone, p_value, more_to_halve },
            unknown,
            influence: survey.influence,
        }))
    }

    /// The joint estimate, and the p-value of `t − q` under label shift.
    fn join(&self, survey: &Survey<'_>, q: &Prior, interval: &Interval) -> Result<(Prior, f64)> {
        let z = critical_value(interval.level())?;
        // The shares sum to 1, so one class's gap follows from the others'.
        let freedom = (q.len() - 1) as f64;
        let mut statistic = 0.0;
        let mut log_odds = (LABEL_SHIFT / (1.0 - LABEL_SHIFT)).ln();
        let mut estimates = Vec::new();
        for (class, &share) in q.iter().enumerate() {
            let gap = survey.estimate[class] - share;
            let Variance { seen, expected, of_one_error, rows, .. } = survey.variances[class];
            let of_labels = 0.5 * (seen + expected) + of_one_error / q.len() as f64;
            // Both estimates are of the same rows, so the batch's own noise is not in their gap.
            let deviation = (interval.upper()[class] - interval.lower()[class]) / (2.0 * z);
            let batch = share * (1.0 - share) / rows;
            let holds = (deviation * deviation - batch).max(0.25 / (rows * rows));
            let middle = share + 0.5 * gap;
            let fails = holds + BIAS * BIAS * (middle * (1.0 - middle)).max(1.0 / survey.rows);

            let surprise =
                |variance: f64| (variance + of_labels).ln() + gap * gap / (variance + of_labels);
            log_odds += 0.5 * (surprise(fails) - surprise(holds)) * freedom / q.len() as f64;
            statistic += gap * gap / (holds + of_labels) * freedom / q.len() as f64;
            estimates.push(
                [holds, fails].map(|variance| share + gap * variance / (variance + of_labels)),
            );
        }
        let belief = 1.0 / (1.0 + (-log_odds).exp());
        let joined = estimates
            .iter()
            .map(|[holds, fails]| (belief * holds + (1.0 - belief) * fails).max(0.0));
        // The chi-square's tail is refused only for a statistic or a freedom of 0.
        let p_value = checked_gamma_ur(freedom / 2.0, statistic / 2.0).unwrap_or(1.0);
        Ok((Prior::from_counts(joined)?, p_value))
    }

    /// The interval, and how many more labels would halve its widest range.
    fn interval(
        &self,
        survey: &Survey<'_>,
        estimate: &Prior,
        level: f64,
    ) -> Result<(Interval, Option<usize>)> {
        let interval = per_class(estimate, level, Covers::PopulationPrior, |class, z2| {
            let t = survey.estimate[class].clamp(0.0, 1.0);
            let variance = survey.variances[class];
            let margin = |end: f64| (z2 * variance.of_labels() + (end - t).powi(2)).sqrt();
            let (low, high) = wilson(t, z2, variance.rows);
            ((t - margin(low)).max(0.0), (t + margin(high)).min(1.0))
        })?;
        let width = |class: &usize| interval.upper()[*class] - interval.lower()[*class];
        let widest = (0..estimate.len()).max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or(0);
        let variance @ Variance { seen, unseen, rows, .. } = survey.variances[widest];
        let batch = estimate[widest] * (1.0 - estimate[widest]) / rows;

        // With `x` times the part `1 / labels − 1 / rows`, the variance is `hypot(seen x, unseen x²) + batch`.
        let room = 0.25 * (variance.of_labels() + batch) - batch;
        let rows = self.effective_rows();
        let more = (room > 0.0 && survey.rows < rows).then(|| {
            let x = room * (2.0 / (seen * seen + (seen * seen).hypot(2.0 * unseen * room))).sqrt();
            let needed = 1.0 / (x * (1.0 / survey.rows - 1.0 / rows) + 1.0 / rows);
            (needed - survey.rows).ceil() as usize
        });
        Ok((
            interval.limited(if variance.of_labels() > batch {
                Limit::Labels
            } else {
                Limit::Batch
            }),
            more,
        ))
    }

    /// Changes the weights until the labelled rows' mean probability has moved as far as that of all
    /// rows must, to reach `goal`. Where `goal` is `t`, this is about the weights' maximum likelihood.
    fn refit(&self, survey: &Survey<'_>, start: &Estimate, goal: &Prior) -> Result<Weights> {
        let n_classes = self.n_classes();
        if self.mean(n_classes) > CERTAIN {
            // No weight moves a row that is certain.
            let ratios = goal.iter().zip(start.source_prior().iter());
            return Ok(Weights::new(
                ratios.map(|(goal, &source)| if source > 0.0 { goal / source } else { 1.0 }),
            )?);
        }
        let wanted: Vec<f64> = (0..n_classes)
            .map(|k| survey.mean(|row| row.scores[k]) + goal[k] - self.mean(k))
            .collect();
        let ridge = 1.0 / (WEIGHT_VARIANCE * survey.rows);
        let mut factors = vec![1.0; n_classes];
        for _ in 0..STEPS {
            let mut means = vec![0.0; n_classes];
            let mut slopes = vec![ridge; n_classes];
            for (row, share) in self.labelled.iter().zip(&survey.shares) {
                let sum =
                    ls_kernels::dot(&row.scores[..n_classes], &factors).max(f64::MIN_POSITIVE);
                for class in 0..n_classes {
                    let probability = row.scores[class] * factors[class] / sum;
                    means[class] += share * probability;
                    slopes[class] += share * probability * (1.0 - probability);
                }
            }
            for (class, factor) in factors.iter_mut().enumerate() {
                let step =
                    (wanted[class] - means[class] - ridge * f64::ln(*factor)) / slopes[class];
                *factor *= (0.5 * step.clamp(-1.0, 1.0)).exp();
            }
        }
        let weights = start.weights().without_zeros();
        let weights: Vec<f64> =
            weights.iter().zip(factors).map(|(weight, factor)| weight * factor).collect();
        let mean = ls_kernels::dot(&weights, start.source_prior());
        Ok(Weights::new(weights.iter().map(|weight| weight / mean))?)
    }
}

fn disagreement(p_value: f64) -> Option<Warning> {
    let message = "the labels contradict the estimate that was made without them, so the classes may look \
                   different than in the holdout; the estimate and its interval allow for that";
    (p_value < SIGNIFICANCE).then(|| Warning::new(WarningKind::LabelsDisagree, message))
}
