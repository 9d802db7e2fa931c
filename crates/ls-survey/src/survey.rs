//! What the labels say with no assumption: the regression estimator of survey sampling, of which
//! PPI++ (Angelopoulos, Duchi and Zrnic 2023) is a case.
//!
//! ```text
//! t = mean prediction of all rows + mean residual of the labelled rows
//! ```
//!
//! The prediction is the probability, plus a [ridge regression](crate::ridge) of its errors if that has smaller
//! leave-one-out residuals `r`. A labelled row has the share `u` of the mean, and was labelled with the chance `π`.
//! The variance of `t` is then `Σ u² (1 − π) r²`.
//!
//! Labels of no known class are one more class, `U`. The share of class `k` among the rest is `θ = t_k / (1 − t_U)`,
//! whose residual is `(r_k + θ r_U) / (1 − t_U)`.

use std::collections::BTreeSet;

use ls_kernels::dot;
use ls_quantify::few_clusters_factor;

use crate::clusters::{ClusterId, Clusters};
use crate::influence::Influence;
use crate::ridge::{Fit, fits};
use crate::sample::{Labelled, LabelledSample};

/// A class counts as common from a share of about `1 / SPREAD²`.
const SPREAD: f64 = 4.0;

/// Every row is given this much variance, so that certain rows have a typical weight too.
pub(crate) const LEAST_VARIANCE: f64 = 1e-9;

pub(crate) struct Survey<'a> {
    sample: &'a LabelledSample,
    /// For each labelled row, `c u` and `c u² (1 − π)`, where it stands for `c` identical rows.
    pub(crate) shares: Vec<f64>,
    noises: Vec<f64>,
    /// The number of labels.
    pub(crate) rows: f64,
    /// `t` among the known classes, which may be a little outside [0, 1].
    pub(crate) estimate: Vec<f64>,
    pub(crate) variances: Vec<Variance>,
    /// `t_U` and its variance, if some label is of no known class.
    pub(crate) unknown: Option<(f64, f64)>,
    pub(crate) influence: Option<Influence>,
}

/// What makes up the variance of one class's estimate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variance {
    /// From the residuals.
    pub(crate) seen: f64,
    /// What that would be on average, if the probabilities were right.
    pub(crate) expected: f64,
    /// From one error in this class, and from its part of [one error in all](unseen).
    pub(crate) of_one_error: f64,
    pub(crate) unseen: f64,
    /// The batch's effective size, whose own noise comes on top.
    pub(crate) rows: f64,
}

impl Variance {
    /// That from the labels. The unseen error matters only where the residuals show about as little.
    pub(crate) fn of_labels(&self) -> f64 {
        self.seen.hypot(self.unseen)
    }
}

impl<'a> Survey<'a> {
    /// The sample must have a label of a known class.
    pub(crate) fn new(sample: &'a LabelledSample) -> Self {
        let mut survey = Self::of_design(sample);
        let n_classes = sample.n_classes();
        let noise =
            |fits: &[Fit]| fits.iter().map(|fit| survey.noise_of(&fit.residuals)).sum::<f64>();
        let [plain, regressed] = fits(sample, &survey.shares, survey.rows);
        let mut fits = if noise(&regressed) < noise(&plain) { regressed } else { plain };

        // Each fitted mean makes the residuals smaller by a row's worth, and the error larger.
        let means = sample.fitted_means;
        let freedom_correction = (survey.rows + means - 1.0) / (survey.rows - means).max(1.0);
        let unknown = fits.split_off(n_classes).pop();
        let mut known = 1.0;
        if let Some(Fit { estimate, residuals, .. }) = &unknown {
            let is_unknown = |row: &&Labelled| row.label == n_classes;
            let seen = sample.labelled.iter().filter(is_unknown).map(|row| row.count * row.weight);
            let share =
                estimate.min(1.0 - 0.5 / survey.rows.max(1.0)).max(seen.sum::<f64>() / sample.mass);
            let batch = share * (1.0 - share) / sample.effective_rows();
            survey.unknown = Some((share, survey.noise_of(residuals) * freedom_correction + batch));
            known = 1.0 - share;
            for fit in &mut fits {
                fit.estimate /= known;
                for (own, of_unknown) in fit.residuals.iter_mut().zip(residuals) {
                    *own = (*own + fit.estimate * of_unknown) / known;
                }
            }
        }
        for (class, fit) in fits.iter().enumerate() {
            let expected = survey.noise(|row| bernoulli_variance(row.scores[class]));
            let in_doubt = expected / survey.mean(|row| bernoulli_variance(row.scores[class]));
            let any = survey.noise(|_| 1.0);
            let shares = [sample.mean(class), fit.estimate];
            survey.variances.push(Variance {
                seen: survey.noise_of(&fit.residuals) * freedom_correction,
                expected,
                of_one_error: one_error(in_doubt, any, shares[0]),
                unseen: shares
                    .map(|share| unseen(in_doubt, any, share, n_classes))
                    .into_iter()
                    .fold(0.0, f64::max),
                rows: known * sample.effective_rows(),
            });
            survey.estimate.push(fit.estimate);
        }
        if let Some(clusters) = &sample.clusters {
            survey.allow_for(clusters, &fits);
        }
        survey
    }

    /// With the labelled rows' shares, and no estimate yet.
    fn of_design(sample: &'a LabelledSample) -> Self {
        let pick_weight =
            |row: &Labelled| if sample.has_unlabelled { row.pick_weight } else { 1.0 };
        let total: f64 =
            sample.labelled.iter().map(|row| row.count * row.weight * pick_weight(row)).sum();
        let mut shares = Vec::new();
        let mut noises = Vec::new();
        for row in &sample.labelled {
            let share = row.weight * pick_weight(row) / total;
            let chance = if sample.has_unlabelled {
                (total / sample.mass / row.pick_weight).min(1.0)
            } else {
                1.0
            };
            shares.push(row.count * share);
            noises.push(row.count * share * share * (1.0 - chance));
        }
        Self {
            sample,
            shares,
            noises,
            rows: sample.labelled.iter().map(|row| row.count).sum(),
            estimate: Vec::new(),
            variances: Vec::new(),
            unknown: None,
            influence: None,
        }
    }

    /// Scales each variance up to the cluster-robust one. A cluster's part in the error is that of its rows'
    /// predictions, plus that of its labelled rows' residuals.
    fn allow_for(&mut self, clusters: &Clusters, fits: &[Fit]) {
        let labelled = &self.sample.labelled;
        let mut influence =
            clusters.influence_of(&Vec::from_iter(fits.iter().map(|fit| fit.slope)));
        for (index, (row, share)) in labelled.iter().zip(&self.shares).enumerate() {
            let parts = Vec::from_iter(fits.iter().map(|fit| share * fit.residuals[index]));
            match row.cluster.filter(|&id| id != ClusterId::BLANK) {
                Some(id) => influence.add(id.0, &parts),
                None => {
                    for (class, part) in parts.iter().enumerate() {
                        influence.add_rest(class, part * part / row.count);
                    }
                }
            }
        }
        let id = |row: &Labelled| row.cluster.filter(|&id| id != ClusterId::BLANK);
        let n_clusters = BTreeSet::from_iter(labelled.iter().filter_map(id)).len() as f64;
        let n_rows: f64 =
            labelled.iter().filter(|row| id(row).is_some()).map(|row| row.count).sum();
        // The residuals of a single cluster sum to 0 and show nothing, so its labels are worth no more than one.
        let is_single = n_clusters == 1.0 && n_rows == self.rows;
        let factor = match is_single {
            true => n_rows * few_clusters_factor(2.0, n_rows),
            false => few_clusters_factor(n_clusters, n_rows),
        };
        let mut largest = 1.0;
        for (class, clustered) in influence.variances().into_iter().enumerate() {
            let (variance, t) = (&mut self.variances[class], self.estimate[class].clamp(0.0, 1.0));
            let independent = variance.seen + t * (1.0 - t) / variance.rows;
            if clusters.do_repeat() && independent > 0.0 {
                let effect = factor * clusters.evident(clustered / independent);
                for part in [
                    &mut variance.seen,
                    &mut variance.expected,
                    &mut variance.of_one_error,
                    &mut variance.unseen,
                ] {
                    *part *= effect;
                }
                variance.rows = (variance.rows / effect).max(1.0);
                largest = effect.max(largest);
            }
            influence.add_rest(class, variance.of_labels() - variance.seen);
        }
        self.unknown = self.unknown.map(|(share, variance)| (share, largest * variance));
        self.influence = Some(influence);
    }

    /// The weighted mean of a value over the labelled rows.
    pub(crate) fn mean(&self, value: impl Fn(&Labelled) -> f64) -> f64 {
        self.sample.labelled.iter().zip(&self.shares).map(|(row, share)| share * value(row)).sum()
    }

    /// The variance of such a mean, where `variance` gives that of each row's value.
    fn noise(&self, variance: impl Fn(&Labelled) -> f64) -> f64 {
        dot(&self.noises, &Vec::from_iter(self.sample.labelled.iter().map(variance)))
    }

    fn noise_of(&self, residuals: &[f64]) -> f64 {
        self.noises.iter().zip(residuals).map(|(noise, residual)| noise * residual * residual).sum()
    }
}

/// The variance of a label that has this probability.
pub(crate) fn bernoulli_variance(probability: f64) -> f64 {
    probability * (1.0 - probability) + LEAST_VARIANCE
}

/// 1 for a common class, and less for a rare one.
fn commonness(share: f64) -> f64 {
    (SPREAD * (share * (1.0 - share)).max(0.0).sqrt()).min(1.0)
}

/// The variance from one error in a class with this `share`. A row has the part `in_doubt` of the mean if the
/// classifier is in doubt about it, and `any` on the whole. These differ only for picked rows. Drift puts errors
/// among sure rows too, but few of them are of a class that is rare.
fn one_error(in_doubt: f64, any: f64, share: f64) -> f64 {
    (in_doubt + commonness(share) * (any - in_doubt).max(0.0)).powi(2)
}

/// A few labels may show no error, so one is assumed. It is between two of the classes, and less often a rare one.
pub(crate) fn unseen(in_doubt: f64, any: f64, share: f64, n_classes: usize) -> f64 {
    one_error(in_doubt, any, share) * commonness(share) * 2.0 / n_classes as f64
}
