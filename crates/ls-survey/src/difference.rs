//! The differences between the class mixes of groups, and which of them could be highest.

use ls_core::Prior;
use ls_quantify::intervals::{LinearEstimator, critical_value};
use ls_quantify::{Holdout, Interval, Result, Summary, check_usable};

use crate::influence::Influence;

/// A group is set against at most so many others in each class: those with the highest lower bounds.
const MOST_RIVALS: usize = 12;

/// What is known of one group.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a> {
    mix: &'a Prior,
    interval: &'a Interval,
    sums: Option<&'a Summary>,
    influence: Option<&'a Influence>,
}

impl<'a> Group<'a> {
    /// A difference from it then assumes only what its interval does.
    pub fn new(mix: &'a Prior, interval: &'a Interval) -> Self {
        Self { mix, interval, sums: None, influence: None }
    }

    /// States that the classifier errs in it as in the holdout, whose noise then largely cancels. `sums` is the
    /// summary of its [probabilities](ls_quantify::Encoded::of_probabilities).
    #[must_use]
    pub fn assuming_label_shift(self, sums: &'a Summary) -> Self {
        Self { sums: Some(sums), ..self }
    }

    /// Pairs it with the groups that share its clusters. `influence` must be that of the sums, if it has any, and
    /// otherwise that of its whole interval.
    #[must_use]
    pub fn paired(self, influence: &'a Influence) -> Self {
        Self { influence: Some(influence), ..self }
    }
}

/// One group's mix less another's, with a range for each class that contains it.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    level: f64,
    value: Vec<f64>,
    lower: Vec<f64>,
    upper: Vec<f64>,
    assumes_label_shift: bool,
    is_paired: bool,
}

impl Difference {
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

    /// Whether it takes the classifier to err alike in both groups.
    pub fn assumes_label_shift(&self) -> bool {
        self.assumes_label_shift
    }

    /// Whether it allows for clusters that the two groups share.
    pub fn is_paired(&self) -> bool {
        self.is_paired
    }
}

/// Compares groups whose intervals came from one holdout, or from none.
#[derive(Debug)]
pub struct Comparer(Option<LinearEstimator>);

impl Comparer {
    /// Learns from the holdout how the mean probabilities follow the mix.
    pub fn new(holdout: Option<&Holdout>) -> Self {
        Self(holdout.map(LinearEstimator::of_probabilities))
    }

    /// `group − base`, with ranges at this level.
    ///
    /// # Errors
    ///
    /// A level that is not between 0 and 1, or groups of different classes.
    pub fn difference(
        &self,
        group: &Group<'_>,
        base: &Group<'_>,
        level: f64,
    ) -> Result<Difference> {
        check_classes(&[*group, *base])?;
        let classes = || 0..group.mix.len();
        let ranges = classes().map(|class| self.range(class, [group, base], level));
        let (lower, upper) = ranges.collect::<Result<_>>()?;
        Ok(Difference {
            level,
            value: classes().map(|class| group.mix[class] - base.mix[class]).collect(),
            lower,
            upper,
            assumes_label_shift: self.through_holdout([group, base]).is_some(),
            is_paired: classes().any(|class| self.correlation(class, [group, base]) != 0.0),
        })
    }

    /// For each group and class, whether no other group's share is evidently higher, in ranges at this level. With
    /// `G` groups and the level `1 − α / (G − 1)`, the truly highest is among those with a chance of `1 − α` or more.
    ///
    /// # Errors
    ///
    /// Those of [`difference`](Self::difference).
    pub fn could_be_highest(&self, groups: &[Group<'_>], level: f64) -> Result<Vec<Vec<bool>>> {
        check_classes(groups)?;
        let mut found = vec![Vec::new(); groups.len()];
        for class in 0..groups.first().map_or(0, |group| group.mix.len()) {
            let mut rivals = Vec::from_iter(groups);
            rivals.sort_by(|a, b| b.interval.lower()[class].total_cmp(&a.interval.lower()[class]));
            rivals.truncate(MOST_RIVALS);
            for (group, found) in groups.iter().zip(&mut found) {
                let mut is_beaten = false;
                for rival in rivals.iter().filter(|rival| rival.mix[class] > group.mix[class]) {
                    is_beaten = is_beaten || self.range(class, [rival, group], level)?.0 > 0.0;
                }
                found.push(!is_beaten);
            }
        }
        Ok(found)
    }

    fn through_holdout<'a>(
        &self,
        [group, base]: [&Group<'a>; 2],
    ) -> Option<(&LinearEstimator, [(&'a Prior, &'a Summary); 2])> {
        Some((self.0.as_ref()?, [(group.mix, group.sums?), (base.mix, base.sums?)]))
    }

    fn correlation(&self, class: usize, pair @ [group, base]: [&Group<'_>; 2]) -> f64 {
        let is_alike = self.through_holdout(pair).is_some() || group.sums.or(base.sums).is_none();
        let influences = group.influence.zip(base.influence).filter(|_| is_alike);
        influences.map_or(0.0, |(own, other)| own.correlation(other, class))
    }

    fn range(
        &self,
        class: usize,
        pair @ [group, base]: [&Group<'_>; 2],
        level: f64,
    ) -> Result<(f64, f64)> {
        let value = group.mix[class] - base.mix[class];
        let correlation = self.correlation(class, pair);
        let (lower, upper) = match self.through_holdout(pair) {
            Some((estimator, batches)) => {
                estimator.difference(class, batches, correlation, level)?
            }
            None => {
                // The variances are recovered from the groups' own intervals (Zou and Donner 2008).
                let margin = |Group { mix, interval, .. }: &Group<'_>| {
                    let scale = critical_value(level)? / critical_value(interval.level())?;
                    let ends = [interval.lower()[class], interval.upper()[class]];
                    Ok::<_, ls_quantify::Error>(ends.map(|end| scale * (end - mix[class]).abs()))
                };
                let ([down, up], [base_down, base_up]) = (margin(group)?, margin(base)?);
                let sum =
                    |a: f64, b: f64| (a * a + b * b - 2.0 * correlation * a * b).max(0.0).sqrt();
                (value - sum(down, base_up), value + sum(up, base_down))
            }
        };
        Ok((lower.max(-1.0).min(value), upper.min(1.0).max(value)))
    }
}

fn check_classes(groups: &[Group<'_>]) -> Result<()> {
    let fits = |group: &Group<'_>| {
        [group.mix.len(), group.interval.lower().len()] == [groups[0].mix.len(); 2]
    };
    check_usable("the mixes and intervals", groups.iter().all(fits), "for the same classes")
}
