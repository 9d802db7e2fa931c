//! Matching histograms of the posteriors in Hellinger distance (González-Castro, Alaiz-Rodríguez
//! and Alegre 2013).

use ls_core::{Posteriors, Prior};
use ls_kernels::Panel;

use super::{check_binary, impl_method, median};
use crate::confusion::Prediction;
use crate::encoded::RowFeatures;
use crate::error::{Error, Result, check_setting};
use crate::estimate::Estimate;
use crate::family::{FittedMoments, Matching};
use crate::holdout::Holdout;
use crate::solve::{MixtureSum, Shape, Solution, maximize};

/// HDy, for two classes: the mix of the classes' score histograms that is nearest to the target's.
/// The answer is the median over 10, 20, ..., 110 bins.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Hdy;

/// DMy, for any number of classes: one histogram per class probability, and the mix with the least
/// mean squared Hellinger distance to the target's.
#[derive(Clone, Debug)]
pub struct Dmy {
    bins: usize,
}

impl Hdy {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Counts each class's histograms.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        check_binary("HDy", holdout)?;
        let channels = (1..=11).map(|tens| (1, 10 * tens)).collect();
        Ok(FittedMoments::new(
            holdout.fit_id("hdy", &[]),
            holdout,
            Prediction::Soft,
            Histograms::new(holdout, channels, true),
        ))
    }
}

impl Default for Dmy {
    fn default() -> Self {
        Self { bins: 8 }
    }
}

impl Dmy {
    /// The method with 8 bins.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of equal bins in each histogram.
    #[must_use]
    pub fn bins(self, bins: usize) -> Self {
        Self { bins }
    }

    /// Counts each class's histograms.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        check_setting(
            "bins",
            self.bins as f64,
            (2..=1_000).contains(&self.bins),
            "from 2 to 1000",
        )?;
        // Of two probabilities, the second says all there is.
        let first = usize::from(holdout.n_classes() == 2);
        let channels = (first..holdout.n_classes()).map(|class| (class, self.bins)).collect();
        Ok(FittedMoments::new(
            holdout.fit_id("dmy", &[self.bins as u64]),
            holdout,
            Prediction::Soft,
            Histograms::new(holdout, channels, false),
        ))
    }
}

impl_method!(Hdy, Dmy);

#[derive(Debug)]
struct Histograms {
    /// Each histogram's class probability and number of bins.
    channels: Vec<(usize, usize)>,
    /// For each bin of each histogram, the share of each class that falls in it.
    shares: Vec<f64>,
    /// Whether each histogram gives an answer of its own, of which the median is taken.
    takes_median: bool,
}

impl Histograms {
    fn new(holdout: &Holdout, channels: Vec<(usize, usize)>, takes_median: bool) -> Self {
        let mut fitted = Self { channels, shares: Vec::new(), takes_median };
        let bins = fitted.bins(holdout.posteriors());
        let n = holdout.n_classes();
        fitted.shares = vec![0.0; bins.n_cells * n];
        for (cells, &label) in bins.cells.chunks_exact(fitted.channels.len()).zip(holdout.labels())
        {
            for &cell in cells {
                fitted.shares[cell as usize * n + label] += 1.0 / holdout.counts()[label] as f64;
            }
        }
        fitted
    }

    fn bins(&self, rows: &Posteriors) -> RowFeatures {
        let cells = rows.rows().flat_map(|row| {
            self.channels.iter().scan(0, |first, &(class, bins)| {
                *first += bins;
                Some(*first - bins + ((row[class] * bins as f64) as usize).min(bins - 1))
            })
        });
        RowFeatures::cells(cells, self.channels.iter().map(|channel| channel.1).sum())
    }

    /// The least squared Hellinger distance is the greatest `Σ sqrt(target × mixture)`.
    fn nearest(
        &self,
        holdout: &Holdout,
        target: &[f64],
        bins: std::ops::Range<usize>,
    ) -> Result<Solution> {
        let n = holdout.n_classes();
        let shares = |bin: usize| &self.shares[bin * n..][..n];
        let total: f64 = target[bins.clone()].iter().sum();
        let shared: Vec<usize> = bins
            .filter(|&bin| target[bin] > 0.0 && shares(bin).iter().any(|&share| share > 0.0))
            .collect();
        if shared.is_empty() {
            return Err(Error::Unexplained);
        }
        let panels: Vec<Panel> = shared
            .chunks(Panel::MAX_ROWS)
            .map(|bins| Panel::from_rows(bins.iter().map(|&bin| shares(bin)), n))
            .collect();
        let weights = shared.iter().map(|&bin| target[bin].sqrt() / total).collect();
        Ok(maximize(
            &mut MixtureSum::weighted(&panels, weights, Shape::Root),
            holdout.label_prior(),
        ))
    }
}

impl Matching for Histograms {
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        Some(RowFeatures { values: rows.as_slice().to_vec(), ..self.bins(rows) })
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let target = &mean[holdout.n_classes()..];
        let solution = if self.takes_median {
            // A fine histogram of a small batch may share no bin with the holdout's, and has no say.
            let ranges = self
                .channels
                .iter()
                .scan(0, |end, &(_, bins)| Some(std::mem::replace(end, *end + bins)..*end));
            let answers: Vec<Solution> =
                ranges.filter_map(|bins| self.nearest(holdout, target, bins).ok()).collect();
            let positive = median(
                answers.iter().map(|answer| answer.point[1] / (answer.point[0] + answer.point[1])),
            );
            let positive = positive.ok_or(Error::Unexplained)?;
            Solution {
                point: vec![1.0 - positive, positive],
                is_optimal: answers.iter().all(|answer| answer.is_optimal),
            }
        } else {
            self.nearest(holdout, target, 0..target.len())?
        };
        let target_prior = Prior::from_counts(solution.point.iter().copied())?;
        Ok(Estimate::from_prior(holdout.label_prior().clone(), target_prior)?
            .with_warnings(solution.warning()))
    }
}
