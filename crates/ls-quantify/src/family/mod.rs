//! The two families of which every built-in method is a preset.

mod mixture;
mod moments;

pub use mixture::FittedMixture;
pub(crate) use mixture::{Likelihoods, bayes_rule};
pub(crate) use moments::Matching;
pub use moments::{FittedMoments, FittedWeights};

use crate::warning::{Warning, WarningKind};

/// A batch needs this many rows, and at least one per class, to show a class mix.
const FEWEST_TARGET_ROWS: usize = 20;

fn few_rows_warning(n_rows: usize, n_classes: usize) -> Option<Warning> {
    (n_rows < FEWEST_TARGET_ROWS.max(n_classes)).then(|| {
        let rows = if n_rows == 1 { "row is" } else { "rows are" };
        let message = format_args!(
            "{n_rows} target {rows} too few to show the mix of {n_classes} classes; \
             estimate from the whole batch at once"
        );
        Warning::new(WarningKind::TooFewRows, message)
    })
}
