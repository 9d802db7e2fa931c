//! Which of the periods' own warnings a user should see.

use std::collections::HashMap;

use ls_quantify::Warning;
use ls_quantify::WarningKind::{AssumptionRejected, GoalNotReached, TrainedOnHoldout};

use crate::update::Period;

/// Each different warning once, with the first period that has it unless all do.
pub(crate) fn of_periods(periods: &[Period]) -> Vec<Warning> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let mut firsts = Vec::new();
    let mut on_holdout = 0;
    for (index, period) in periods.iter().enumerate() {
        for warning in period.report.warnings() {
            on_holdout += usize::from(warning.kind() == TrainedOnHoldout);
            // A period's own test is wrong one time in twenty, so the alarm speaks for it. A goal matters
            // only for the latest period.
            let is_latest = index + 1 == periods.len();
            if warning.kind() == AssumptionRejected
                || (warning.kind() == GoalNotReached && !is_latest)
            {
                continue;
            }
            let count = counts.entry(warning.to_string()).or_default();
            *count += 1;
            if *count == 1 {
                firsts.push((period.name(), warning));
            }
        }
    }
    // What that test says of the holdout counts if most periods say it.
    firsts.retain(|(_, warning)| {
        warning.kind() != TrainedOnHoldout || 2 * on_holdout > periods.len()
    });
    let placed = |(name, warning): (&str, Warning)| {
        if counts[&warning.to_string()] == periods.len() {
            return warning;
        }
        Warning::new(warning.kind(), format_args!("first in period {name}: {warning}"))
    };
    firsts.into_iter().map(placed).collect()
}
