//! Reading the mix from sums alone, so that batches can be added and averaged.
//!
//! The features are a row's calibrated posteriors under a few reference priors. Each reference gives an
//! unbiased [`LinearEstimator`], and the one nearest to the truth is about as precise as the
//! likelihood.

use ls_core::Prior;
use ls_kernels::dot;
use ls_quantify::family::bayes_rule;
use ls_quantify::intervals::{LinearEstimator, per_class};
use ls_quantify::{
    Covers, Estimate, HeldOut, Holdout, Interval, Limit, Quantifier, Result, WarningKind,
};

/// With two classes, the references have these log-odds.
const LOG_ODDS: [f64; 7] = [-6.0, -4.0, -2.0, 0.0, 2.0, 4.0, 6.0];

/// With up to this many, there is also a reference for each class, in which it has these odds to each other.
const FEW_CLASSES: usize = 10;
const LEADING_ODDS: f64 = 6.0;

/// The variance of a class that the scores say nothing about.
const UNKNOWN: f64 = 1e6;

/// The estimator of the mix from the mean features, on the calibration of a fitted quantifier.
#[derive(Debug)]
pub(crate) struct MomentEstimator {
    /// Each reference over the source prior, which is itself the first.
    ratios: Vec<Vec<f64>>,
    estimators: Vec<LinearEstimator>,
    resting: Vec<f64>,
    /// Any estimate of the quantifier, for its source prior, details and warnings.
    template: Estimate,
}

impl MomentEstimator {
    pub(crate) fn fit(
        holdout: &Holdout,
        quantifier: &dyn Quantifier,
        held_out: &HeldOut,
    ) -> Result<Self> {
        let template = quantifier
            .estimate(&holdout.posteriors().select(&holdout.spread_rows(20).concat())?)?;
        let source = template.source_prior();
        let n_classes = source.len();
        let mut references = vec![source.to_vec()];
        if n_classes == 2 {
            references.extend(LOG_ODDS.map(|log_odds| vec![1.0, log_odds.exp()]));
        } else {
            references.push(vec![1.0; n_classes]);
            let leading = |class| {
                (0..n_classes).map(|k| if k == class { LEADING_ODDS } else { 1.0 }).collect()
            };
            references.extend((0..n_classes).filter(|_| n_classes <= FEW_CLASSES).map(leading));
        }
        let ratio = |reference: &Vec<f64>| {
            reference.iter().zip(source.iter()).map(|(r, p)| r / p).collect()
        };
        let ratios: Vec<Vec<f64>> = references.iter().map(ratio).collect();

        let labels = held_out.labels();
        let mut counts = vec![0; n_classes];
        for &label in labels {
            counts[label] += 1;
        }
        let features =
            |ratios: &Vec<f64>| bayes_rule(held_out.posteriors().view().to_owned(), ratios);
        let estimators = ratios
            .iter()
            .map(|ratios| LinearEstimator::fit(&features(ratios), labels, holdout))
            .collect::<Result<_>>()?;
        let mut resting = vec![0.0; ratios.len() * n_classes];
        let estimator = Self { ratios, estimators, resting: Vec::new(), template };
        for (row, &label) in held_out.posteriors().rows().zip(labels) {
            estimator.add(row, holdout.label_prior()[label] / counts[label] as f64, &mut resting);
        }
        Ok(Self { resting, ..estimator })
    }

    pub(crate) fn source_prior(&self) -> &Prior {
        self.template.source_prior()
    }

    pub(crate) fn template(&self) -> &Estimate {
        &self.template
    }

    /// The mean features at the holdout's own mix. The first of them are the mean calibrated probabilities.
    pub(crate) fn resting(&self) -> &[f64] {
        &self.resting
    }

    /// Adds the features of a calibrated row, times `mass`.
    pub(crate) fn add(&self, row: &[f64], mass: f64, sums: &mut [f64]) {
        for (ratios, sums) in self.ratios.iter().zip(sums.chunks_exact_mut(row.len())) {
            let scale = mass / dot(row, ratios).max(f64::MIN_POSITIVE);
            for ((sum, probability), ratio) in sums.iter_mut().zip(row).zip(ratios) {
                *sum += scale * probability * ratio;
            }
        }
    }

    /// The reference that reads so many rows of this mix most precisely.
    pub(crate) fn nearest(&self, mix: &[f64], rows: f64) -> usize {
        let error = |reference: &usize| -> f64 {
            self.variances(*reference, mix)
                .iter()
                .map(|[row, holdout]| (row / rows + holdout).sqrt())
                .sum()
        };
        let errors: Vec<f64> = (0..self.ratios.len()).map(|reference| error(&reference)).collect();
        (0..errors.len()).min_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap_or(0)
    }

    /// Each class's share, from mean features. It is unbiased, and so may be outside [0, 1].
    pub(crate) fn read(&self, reference: usize, means: &[f64]) -> Vec<f64> {
        let source = self.source_prior();
        let shares =
            self.estimators[reference].of_means(&means[reference * source.len()..][..source.len()]);
        shares.zip(source.iter()).map(|(share, &usual)| share.unwrap_or(usual)).collect()
    }

    /// Each class's variance at this mix: in one row, and from the holdout.
    pub(crate) fn variances(&self, reference: usize, mix: &[f64]) -> Vec<[f64; 2]> {
        self.estimators[reference]
            .variances_at(mix)
            .map(|found| found.unwrap_or([UNKNOWN; 2]))
            .collect()
    }

    /// The estimate under label shift, for shares with these variances from the batch and from the holdout.
    pub(crate) fn estimate(
        &self,
        shares: &Prior,
        variances: &[[f64; 2]],
        level: f64,
    ) -> Result<(Estimate, Interval)> {
        let [batch, holdout] =
            [0, 1].map(|part| variances.iter().map(|both| both[part]).sum::<f64>());
        let interval = per_class(shares, level, Covers::PopulationPrior, |class, z2| {
            let reach = (z2 * (variances[class][0] + variances[class][1])).sqrt();
            ((shares[class] - reach).max(0.0), (shares[class] + reach).min(1.0))
        })?;
        let of_fit = self
            .template
            .warnings()
            .iter()
            .filter(|warning| warning.kind() != WarningKind::TooFewRows);
        let estimate = Estimate::from_prior(self.source_prior().clone(), shares.clone())?;
        Ok((
            estimate.with_warnings(of_fit.cloned()),
            interval.limited(if holdout > batch { Limit::Holdout } else { Limit::Batch }),
        ))
    }
}
