//! The column of `--holdout-by`.

use ls_io::{ErrorKind, Input, read_periods};

use crate::failure::Result;

/// Each labelled row's period. A file of labels may have the column, as it must beside an array.
pub fn read(column: &str, rows: &Input, labels: Option<&Input>) -> Result<Vec<String>> {
    match (read_periods(rows, column), labels) {
        (Err(error), Some(labels)) if error.kind() == ErrorKind::Columns => {
            Ok(read_periods(labels, column)?)
        }
        (periods, _) => Ok(periods?),
    }
}
