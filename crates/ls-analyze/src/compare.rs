//! Each group against a reference, and against all the others.

use ls_survey::{Comparer, Group};

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::report::{Report, Verdict};

/// Drift that is less probable than this does not show in an interval at the usual level.
const UNLIKELY: f64 = 0.05;

/// An error lists at most so many groups.
const LISTED: usize = 10;

impl Analysis {
    /// As [`compare_with`](Self::compare_with), with the first group as the reference.
    ///
    /// # Errors
    ///
    /// [`Error::OneGroup`] or [`Error::NeedsIntervals`].
    pub fn compare(&mut self) -> Result<()> {
        self.compare_to(0)
    }

    /// Gives each other group its [difference](Report::difference) from this one, and says of every group whether it
    /// [could be highest](Report::could_be_highest). The intervals' level holds for all of the differences together,
    /// by Bonferroni's bound.
    ///
    /// The holdout's noise largely cancels, if the classifier errs alike in both groups. Where labels
    /// were used or drift is plausible, that is not assumed, and the groups' own intervals are combined.
    /// Groups that share [clusters](crate::Target::clusters) are paired by them.
    ///
    /// # Errors
    ///
    /// [`Error::OneGroup`], [`Error::NoReference`] or [`Error::NeedsIntervals`].
    pub fn compare_with(&mut self, reference: &str) -> Result<()> {
        let groups = &self.corrections.groups;
        let unknown = |_| match groups.names() {
            [] | [_] => Error::OneGroup,
            names => Error::NoReference {
                group: reference.to_owned(),
                groups: names.iter().take(LISTED).cloned().collect(),
            },
        };
        self.compare_to(groups.find(0, reference).map_err(unknown)?)
    }

    fn compare_to(&mut self, reference: usize) -> Result<()> {
        if self.reports.len() < 2 {
            return Err(Error::OneGroup);
        }
        let no_interval = || Error::NeedsIntervals { what: "a comparison" };
        let level = self.reports[0].interval.as_ref().ok_or_else(no_interval)?.level();
        let level = 1.0 - (1.0 - level) / (self.reports.len() - 1) as f64;
        let groups: Option<Vec<Group<'_>>> = self.reports.iter().map(group).collect();
        let groups = groups.ok_or_else(no_interval)?;

        let comparer = Comparer::new(self.analyzer.as_ref().map(|analyzer| &analyzer.holdout));
        let highest = comparer.could_be_highest(&groups, level)?;
        let mut differences = Vec::new();
        for (index, group) in groups.iter().enumerate() {
            let difference = || comparer.difference(group, &groups[reference], level);
            differences.push((index != reference).then(difference).transpose()?);
        }
        for ((report, difference), highest) in self.reports.iter_mut().zip(differences).zip(highest)
        {
            report.difference = difference;
            report.could_be_highest = Some(highest);
        }
        Ok(())
    }
}

fn group(report: &Report) -> Option<Group<'_>> {
    let mut group = Group::new(report.estimate.target_prior(), report.interval.as_ref()?);
    let sums = report.sums.as_ref().filter(|_| rests_on_holdout(report));
    if let Some(sums) = sums {
        group = group.assuming_label_shift(sums);
    }
    // An allowance for drift is in no cluster, so such an interval is not narrowed by pairing.
    let can_be_paired = sums.is_some() || report.labels.is_some();
    Some(match report.influence.as_deref().filter(|_| can_be_paired) {
        Some(influence) => group.paired(influence),
        None => group,
    })
}

fn rests_on_holdout(report: &Report) -> bool {
    report.labels.is_none()
        && report.unknown.is_none()
        && report.verdict() != Some(Verdict::AssumptionRejected)
        && report.probabilities().is_none_or(|found| found.drift < UNLIKELY)
}
