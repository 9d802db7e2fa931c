//! The holdout's periods: the column of `--holdout-by`, or else the one that divides the target.

use ls_io::{ErrorKind, Input, ScoreForm, find_periods, read_periods};
use ls_monitor::{Settings, periods_of};

use crate::failure::Result;

/// Each labelled row's period. A file of labels may have the column, as it must beside an array.
pub fn read(
    column: &str,
    rows: &Input,
    form: Option<&ScoreForm>,
    labels: Option<&Input>,
) -> Result<Vec<String>> {
    match (read_periods(rows, column, form), labels) {
        (Err(error), Some(labels)) if error.kind() == ErrorKind::Columns => {
            Ok(read_periods(labels, column, None)?)
        }
        (periods, _) => Ok(periods?),
    }
}

/// The column that divides a target into batches. A holdout that has it too is divided alike.
#[derive(Clone, Copy)]
pub struct Batches<'a> {
    pub column: &'a str,
    /// How a monitor turns its times into periods.
    pub clock: Option<&'a Settings>,
}

impl Batches<'_> {
    /// Each labelled row's period, if its file or that of its labels has the column.
    pub fn find(
        self,
        rows: &Input,
        form: &ScoreForm,
        labels: Option<&Input>,
    ) -> Result<Option<Vec<String>>> {
        let found = match (find_periods(rows, self.column, Some(form))?, labels) {
            (None, Some(labels)) => find_periods(labels, self.column, None)?,
            (found, _) => found,
        };
        match (found, self.clock) {
            (Some(times), Some(clock)) => Ok(Some(periods_of(&times, clock)?)),
            (found, _) => Ok(found),
        }
    }
}
