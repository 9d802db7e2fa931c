//! Which of the periods' own warnings a user should see.

use ls_analyze::distinct_warnings;
use ls_quantify::Warning;
use ls_quantify::WarningKind::{AssumptionRejected, GoalNotReached, TrainedOnHoldout};

use crate::update::Period;

/// Each different warning once.
pub(crate) fn of_periods(periods: &[Period]) -> Vec<Warning> {
    let mut warnings = Vec::from_iter(periods.iter().map(|period| period.report.warnings()));
    let on_holdout =
        warnings.iter().flatten().filter(|warning| warning.kind() == TrainedOnHoldout).count();
    for (index, own) in warnings.iter_mut().enumerate() {
        own.retain(|warning| match warning.kind() {
            // A period's own test is wrong one time in twenty, so the alarm speaks for it.
            AssumptionRejected => false,
            GoalNotReached => index + 1 == periods.len(),
            TrainedOnHoldout => 2 * on_holdout > periods.len(),
            _ => true,
        });
    }
    distinct_warnings("period", periods.iter().map(Period::name).zip(warnings))
}
