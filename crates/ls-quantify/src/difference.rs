//! The difference between the class mixes of two batches.

use ls_core::{Posteriors, Prior};

use crate::encoded::Encoded;
use crate::error::{Result, check_usable};
use crate::fit_id::FitId;
use crate::holdout::Holdout;
use crate::interval::Interval;
use crate::prediction::Prediction;
use crate::readouts::Readouts;
use crate::row_features::RowFeatures;
use crate::score_test::deviations;
use crate::summary::Summary;

/// One batch's mix less another's, with a range for each class that contains it.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    level: f64,
    value: Vec<f64>,
    lower: Vec<f64>,
    upper: Vec<f64>,
    assumes_label_shift: bool,
}

impl Difference {
    /// `mix − base`, from the two intervals, as if their errors were independent (Zou and Donner 2008).
    /// It assumes only what they do. Each is first rescaled to `level`.
    ///
    /// # Errors
    ///
    /// A level that is not between 0 and 1, or different numbers of classes.
    #[doc(hidden)]
    pub fn of_independent(
        mix: (&Prior, &Interval),
        base: (&Prior, &Interval),
        level: f64,
    ) -> Result<Self> {
        let lens = [mix.1.lower().len(), base.0.len(), base.1.lower().len()];
        check_usable("the mixes and intervals", lens == [mix.0.len(); 3], "for the same classes")?;
        let z = deviations(level)?;
        let scales = [z / deviations(mix.1.level())?, z / deviations(base.1.level())?];
        Ok(Self::new(mix.0, base.0, level, false, |class| {
            let [(down, up), (base_down, base_up)] =
                [(mix, scales[0]), (base, scales[1])].map(|((prior, interval), scale)| {
                    (
                        scale * (prior[class] - interval.lower()[class]),
                        scale * (interval.upper()[class] - prior[class]),
                    )
                });
            let value = mix.0[class] - base.0[class];
            (value - down.hypot(base_up), value + up.hypot(base_down))
        }))
    }

    fn new(
        mix: &Prior,
        base: &Prior,
        level: f64,
        assumes_label_shift: bool,
        range: impl Fn(usize) -> (f64, f64),
    ) -> Self {
        let value: Vec<f64> =
            mix.iter().zip(base.iter()).map(|(share, base)| share - base).collect();
        let held = |(class, &value): (usize, &f64)| {
            let (low, high) = range(class);
            (low.max(-1.0).min(value), high.min(1.0).max(value))
        };
        let (lower, upper) = value.iter().enumerate().map(held).unzip();
        Self { level, value, lower, upper, assumes_label_shift }
    }

    /// The confidence level of each range.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The difference in each class's share.
    pub fn value(&self) -> &[f64] {
        &self.value
    }

    /// The lower bound of each.
    pub fn lower(&self) -> &[f64] {
        &self.lower
    }

    /// The upper bound of each.
    pub fn upper(&self) -> &[f64] {
        &self.upper
    }

    /// Whether it takes the classifier to err alike in both batches.
    pub fn assumes_label_shift(&self) -> bool {
        self.assumes_label_shift
    }
}

/// Compares batches through one holdout, whose noise then largely cancels.
#[derive(Debug)]
pub struct Comparer {
    n_classes: usize,
    readouts: Readouts,
}

impl Comparer {
    /// Learns how the mean probabilities follow the mix.
    pub fn fit(holdout: &Holdout) -> Self {
        let readouts = Readouts::new(
            &holdout.posteriors().view(),
            holdout.labels(),
            holdout.counts(),
            holdout.copies(),
        );
        Self { n_classes: holdout.n_classes(), readouts }
    }

    /// As [`Quantifier::encode`](crate::Quantifier::encode). The summaries hold the sums of the
    /// probabilities, and need no fit.
    pub fn encode(rows: &Posteriors) -> Encoded {
        Encoded::features(
            FitId::NONE,
            rows.n_rows(),
            vec![RowFeatures::predictions(Prediction::Soft, rows)],
        )
    }

    /// The mean probability in such a summary.
    ///
    /// # Errors
    ///
    /// A summary of something else, or of rows with no weight.
    pub fn mean(summary: &Summary) -> Result<Prior> {
        Ok(Prior::from_counts(summary.mean(FitId::NONE, summary.width())?)?)
    }

    /// `mix − base`, where each is a batch's estimate and the summary of its [`encode`](Self::encode).
    ///
    /// # Errors
    ///
    /// A level that is not between 0 and 1, or a summary or an estimate of something else.
    pub fn compare(
        &self,
        mix: (&Prior, &Summary),
        base: (&Prior, &Summary),
        level: f64,
    ) -> Result<Difference> {
        check_usable(
            "the mixes",
            [mix.0.len(), base.0.len()] == [self.n_classes; 2],
            "for the holdout's classes",
        )?;
        let z = deviations(level)?;
        let means =
            [mix.1.means(FitId::NONE, self.n_classes)?, base.1.means(FitId::NONE, self.n_classes)?];
        let batches = [(mix.0, &means[0]), (base.0, &means[1])];
        Ok(Difference::new(mix.0, base.0, level, true, |class| {
            self.readouts.difference(class, batches, z * z)
        }))
    }
}
