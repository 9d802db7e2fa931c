//! The column that says which period or site each labelled row is from.

use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::options::Setting;
use crate::scores::{ScoreForm, open_items};

/// The text of one column, for each row. List the column in
/// [`Options::ignore`](crate::Options::ignore) too, so that it is no feature or score. For a file of scores,
/// `form` says how its rows make items.
///
/// # Errors
///
/// The file cannot be read, lacks the column, or has a row with nothing in it.
pub fn read_periods(input: &Input, column: &str, form: Option<&ScoreForm>) -> Result<Vec<String>> {
    let table = open_items(input, None, form.and_then(ScoreForm::stacking))?;
    let column = table.require(Some(column), Setting::Periods)?.expect("a name was given");
    let mut periods = Vec::new();
    table.each_row(|row| {
        if row.is_empty(column) {
            let message = "the period is missing; fill it in, or remove the row";
            return Err(table.cell_error(ErrorKind::Value, row, column, message));
        }
        periods.push(row.word(column).into_owned());
        Ok(())
    })?;
    Ok(periods)
}

/// As [`read_periods`], for a column that the file need not have or fill in. It is `None` if there is no
/// such column, if it is empty, or if it is to be ignored.
///
/// # Errors
///
/// The file cannot be read.
pub fn find_periods(
    input: &Input,
    column: &str,
    form: Option<&ScoreForm>,
) -> Result<Option<Vec<String>>> {
    let table = open_items(input, None, form.and_then(ScoreForm::stacking))?;
    let is_kept = |column: &usize| table.columns_besides(&[]).contains(column);
    let Some(column) = table.named(column).filter(is_kept) else { return Ok(None) };
    let mut periods = Vec::new();
    table.each_row(|row| {
        periods.push(row.word(column).into_owned());
        Ok(())
    })?;
    Ok(periods.iter().any(|period| !period.is_empty()).then_some(periods))
}
