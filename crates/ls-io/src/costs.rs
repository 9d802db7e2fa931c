//! A table of what each action costs, for each true class.

use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::table::Table;

/// A file whose first column names the true classes, and whose other columns are actions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CostTable {
    /// The other columns' names.
    pub actions: Vec<String>,
    /// Each class, with the cost of each action.
    pub rows: Vec<(String, Vec<f64>)>,
}

impl CostTable {
    /// Reads it. Open it with [`Options::header`](crate::Options::header) set, since actions may be numbers.
    ///
    /// # Errors
    ///
    /// A file that cannot be read or has no header, or a cost that is missing or no number.
    pub fn read(input: &Input) -> Result<Self> {
        let table = Table::open(input)?;
        if !table.has_header {
            return Err(input.error(ErrorKind::Columns, "its first row must name the actions"));
        }
        let is_padding =
            |i: usize| table.is_unnamed(i) && table.sample().all(|row| row.is_empty(i));
        // pandas and R write row numbers before the classes, in a column with no name.
        let first = usize::from(table.width() > 1 && table.is_unnamed(0) && !table.is_numeric(1));
        let columns: Vec<usize> = (first + 1..table.width()).filter(|&i| !is_padding(i)).collect();
        let mut rows = Vec::new();
        table.each_row(|row| {
            let costs = columns.iter().map(|&column| table.number(row, column, &""));
            rows.push((row.word(first).into_owned(), costs.collect::<Result<_>>()?));
            Ok(())
        })?;
        Ok(Self { actions: columns.iter().map(|&i| table.names[i].clone()).collect(), rows })
    }
}
