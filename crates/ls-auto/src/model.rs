//! All that is known of a source before a batch is seen.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use ls_core::ndarray::Array2;
use ls_kernels::RowOrder;
use ls_quantify::family::Deferred;
use ls_quantify::{Holdout, Prior, Result};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::batch::Batch;
use crate::calibrations::{Calibrations, Needed};
use crate::evidence::{Evidence, Moments};
use crate::features::Features;
use crate::history::History;
use crate::sample::Sample;
use crate::unfamiliar::{Excess, Unfamiliar};

/// The evidence is that of at most so many classes: those that are largest in source and batch together.
const MOST_CLASSES: usize = 12;

/// Up to so many classes, the moments of all are measured once. Beyond, those of a batch's own are measured for each batch.
const MOST_MEASURED: usize = 32;

/// Class counts are too even for chance if a random sample of equal classes is as even this seldom.
const TOO_EVEN: f64 = 0.01;

/// The fitted model of how batches differ from the holdout. It needs only a batch's sums, so a caller
/// that keeps its own, as a monitor does, can [weigh](crate::ModelAverage::new) them.
pub struct ShiftModel {
    pub(crate) sample: Sample,
    /// The sample's BCTS probabilities.
    calibrated: Array2<f64>,
    pub(crate) features: Arc<Features>,
    /// Those of all classes, unless they are many.
    moments: Option<Moments>,
    pub(crate) needed: Needed,
    pub(crate) assumes_label_shift: bool,
    pub(crate) was_drawn_by_class: bool,
    pub(crate) is_saturated: bool,
    pub(crate) history: Option<History>,
}

impl ShiftModel {
    pub(crate) fn new(
        holdout: &Holdout,
        sample: Sample,
        calibrations: &Calibrations,
        assumes_label_shift: bool,
    ) -> Result<Self> {
        let calibrated = calibrations.bcts.apply(&sample.rows.posteriors().view());
        // If only the mix can have changed, there is no new class to look for.
        let unfamiliar =
            if assumes_label_shift { None } else { Unfamiliar::fit(&sample, &calibrated) };
        let features = Arc::new(Features::new(&sample.source_prior, unfamiliar));
        // The features of one of two classes determine those of the other.
        let classes = match holdout.n_classes() {
            2 => Some(vec![1]),
            n => (n <= MOST_MEASURED).then(|| Vec::from_iter(0..n)),
        };
        Ok(Self {
            moments: classes
                .map(|classes| Moments::new(&sample, &calibrated, &features, classes))
                .transpose()?,
            is_saturated: sample.is_saturated(),
            sample,
            calibrated,
            features,
            needed: calibrations.needed,
            assumes_label_shift,
            was_drawn_by_class: is_too_even(&class_sizes(holdout)),
            history: None,
        })
    }

    /// What the holdout's periods showed, if it has any and drift is allowed for.
    pub fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }

    /// Whether drift was ruled out by the settings.
    pub fn assumes_label_shift(&self) -> bool {
        self.assumes_label_shift
    }

    /// Whether the holdout's classes are too evenly matched for a random sample. Its mix then says
    /// nothing about a target's.
    pub fn was_drawn_by_class(&self) -> bool {
        self.was_drawn_by_class
    }

    /// The number of sums that it needs of a batch.
    pub fn n_features(&self) -> usize {
        self.features.width()
    }

    /// Adds `mass` times the features of a row to [so many](Self::n_features) sums. The row is one that
    /// [`CalibratedBy::Bcts`](ls_quantify::CalibratedBy::Bcts) has calibrated.
    pub fn add_features(&self, row: &[f64], mass: f64, sums: &mut [f64]) {
        self.features.add(&[(row, mass)], sums);
    }

    /// The mean features of the holdout's classes in these shares.
    pub fn expected_features(&self, shares: &[f64]) -> Vec<f64> {
        let mut means = vec![0.0; self.n_features()];
        for (row, &label) in self.calibrated.row_slices().zip(self.sample.rows.labels()) {
            self.add_features(
                row,
                shares[label] / self.sample.rows.counts()[label] as f64,
                &mut means,
            );
        }
        means
    }

    pub(crate) fn batch(&self, label_shift: &Prior, means: &[f64], rows: f64) -> Result<Batch> {
        // Means that were extrapolated along a trend can be a little below 0.
        let positive = |values: &[f64]| Vec::from_iter(values.iter().map(|value| value.max(0.0)));
        Ok(Batch {
            source: self.sample.source_prior.clone(),
            mean: Prior::from_counts(positive(self.features.mean(means)))?,
            label_shift: label_shift.clone(),
            impurities: positive(self.features.impurities(means)),
            rows,
        })
    }

    /// The evident excess of unfamiliar rows in a batch. There is none if the holdout's periods show that this source
    /// drifts, since drift brings such rows too.
    pub(crate) fn excess(&self, batch: &Batch, means: &[f64]) -> Option<Excess> {
        let is_telling = !self.history().is_some_and(History::inputs_drifted);
        let unfamiliar = self.features.unfamiliar.as_ref().filter(|_| is_telling)?;
        unfamiliar.excess(&means[self.features.n_smooth()..], batch.rows, &batch.label_shift)
    }

    pub(crate) fn evidence(&self, batch: &Batch, means: &[f64]) -> Result<Evidence> {
        let moments = self.moments(means)?;
        let seen = moments.select(&self.features, means);
        Ok(moments.of_batch(&seen, batch.rows, &batch.label_shift, self.was_drawn_by_class))
    }

    /// The log Bayes factor of drift in so many rows whose mix is known.
    pub(crate) fn evidence_of_drift(&self, means: &[f64], rows: f64, mix: &[f64]) -> Result<f64> {
        let moments = self.moments(means)?;
        Ok(moments.of_labelled(&moments.select(&self.features, means), rows, mix))
    }

    fn moments(&self, means: &[f64]) -> Result<Cow<'_, Moments>> {
        if let Some(moments) =
            self.moments.as_ref().filter(|_| self.sample.counts.len() <= MOST_CLASSES)
        {
            return Ok(Cow::Borrowed(moments));
        }
        let size =
            |class: usize| self.sample.source_prior[class] + self.features.mean(means)[class];
        let mut classes = Vec::from_iter(0..self.sample.source_prior.len());
        classes.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
        classes.truncate(MOST_CLASSES);
        Ok(Cow::Owned(match &self.moments {
            Some(of_all) => of_all.restricted(classes),
            None => Moments::new(&self.sample, &self.calibrated, &self.features, classes)?,
        }))
    }
}

impl fmt::Debug for ShiftModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShiftModel")
            .field("assumes_label_shift", &self.assumes_label_shift)
            .field("was_drawn_by_class", &self.was_drawn_by_class)
            .field("history", &self.history)
            .finish_non_exhaustive()
    }
}

/// The lower tail of Pearson's test of equal classes. Counts that differ only by rounding are equal.
fn is_too_even(counts: &[f64]) -> bool {
    let mean = counts.iter().sum::<f64>() / counts.len() as f64;
    let gaps = counts.iter().map(|&count| (count - mean).abs().floor());
    let statistic: f64 = gaps.map(|gap| gap * gap / mean).sum();
    ChiSquared::new((counts.len() - 1) as f64).is_ok_and(|chance| chance.cdf(statistic) < TOO_EVEN)
}

/// The classes' counts. Where rows were repeated for their weights, they are scaled to what the holdout is worth.
fn class_sizes(holdout: &Holdout) -> Vec<f64> {
    let scale = if holdout.has_dependent_rows() {
        holdout.effective_rows() / holdout.n_rows() as f64
    } else {
        1.0
    };
    holdout.counts().iter().map(|&count| scale * count as f64).collect()
}
