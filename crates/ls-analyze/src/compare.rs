//! Each group against the first.

use ls_survey::{Comparer, Difference};

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::report::{Report, Verdict};

/// Drift that is less probable than this does not show in an interval at the usual level.
const UNLIKELY: f64 = 0.05;

impl Analysis {
    /// Gives each group after the first its [difference](Report::difference) from the first. The
    /// intervals' level holds for all of these comparisons together, by Bonferroni's bound.
    ///
    /// The holdout's noise largely cancels, if the classifier errs alike in both groups. Where labels
    /// were used or drift is plausible, that is not assumed, and the groups' own intervals are combined.
    ///
    /// # Errors
    ///
    /// [`Error::OneGroup`] or [`Error::NeedsIntervals`].
    pub fn compare(&mut self) -> Result<()> {
        let [base, others @ ..] = self.reports.as_mut_slice() else { return Err(Error::OneGroup) };
        if others.is_empty() {
            return Err(Error::OneGroup);
        }
        let no_interval = || Error::NeedsIntervals { what: "a comparison" };
        let base_interval = base.interval.as_ref().ok_or_else(no_interval)?;
        let base_mix = base.estimate.target_prior();
        let level = 1.0 - (1.0 - base_interval.level()) / others.len() as f64;
        let comparer = self.analyzer.as_ref().map(|analyzer| Comparer::fit(&analyzer.holdout));
        for report in others {
            let mix = report.estimate.target_prior();
            let difference = match (&comparer, &report.sums, &base.sums) {
                (Some(comparer), Some(sums), Some(base_sums))
                    if rests_on_holdout(report) && rests_on_holdout(base) =>
                {
                    comparer.compare((mix, sums), (base_mix, base_sums), level)?
                }
                _ => {
                    let interval = report.interval.as_ref().ok_or_else(no_interval)?;
                    Difference::of_independent((mix, interval), (base_mix, base_interval), level)?
                }
            };
            report.difference = Some(difference);
        }
        Ok(())
    }
}

fn rests_on_holdout(report: &Report) -> bool {
    report.labels.is_none()
        && report.verdict() != Some(Verdict::AssumptionRejected)
        && report.probabilities().is_none_or(|found| found.drift < UNLIKELY)
}
