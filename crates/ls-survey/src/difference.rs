//! The difference between the class mixes of two batches.

use ls_core::Prior;
use ls_quantify::Holdout;
use ls_quantify::Interval;
use ls_quantify::Summary;
use ls_quantify::intervals::{LinearEstimator, deviations};
use ls_quantify::{Result, check_usable};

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
pub struct Comparer(LinearEstimator);

impl Comparer {
    /// Learns how the mean probabilities follow the mix.
    pub fn fit(holdout: &Holdout) -> Self {
        Self(LinearEstimator::of_probabilities(holdout))
    }

    /// `mix − base`, where each is a batch's estimate and the summary of its
    /// [probabilities](ls_quantify::Encoded::of_probabilities).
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
        let ranges = self.0.differences(mix, base, level)?;
        Ok(Difference::new(mix.0, base.0, level, true, |class| ranges[class]))
    }
}
