//! Columns beside a target's scores, on which a share may depend.

use super::column::{Column, Source, extend_each};
use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::limits::MAX_CELLS;
use crate::options::Setting;
use crate::scores::{ScoreForm, open_items};

/// Some columns of a file of scores, whole, as features are read. A column whose first values each pass `is_time` is
/// text, even if they are numbers. List the columns in [`Options::ignore`](crate::Options::ignore) too, so that they are no scores.
/// `form` says how the rows of a file of scores make items.
///
/// # Errors
///
/// The file cannot be read, lacks a column, has a word among a column's numbers, or is past a limit.
pub fn read_covariates(
    input: &Input,
    names: &[String],
    form: Option<&ScoreForm>,
    is_time: impl Fn(&str) -> bool,
) -> Result<Vec<(String, Column)>> {
    let table = open_items(input, None, form.and_then(ScoreForm::stacking))?;
    let find = |names: &[String], setting: Setting| -> Result<Vec<usize>> {
        let absent = |name| table.no_such_column(name, &format!(" for {}", input.setting(setting)));
        names.iter().map(|name| table.find_own(name).ok_or_else(|| absent(name))).collect()
    };
    let positions = find(names, Setting::Covariates)?;
    let categorical = find(&input.options().categorical, Setting::Categorical)?;
    let is_text = |&column: &usize| {
        !table.is_numeric(column)
            || categorical.contains(&column)
            || table.traits.categorical.contains(&column)
            || table.words(column).iter().all(|word| is_time(word))
    };
    let mut columns = Vec::from_iter(positions.iter().map(is_text).map(Column::empty));
    let sources = Vec::from_iter(positions.iter().copied().map(Source::whole));
    let mut n_cells = 0;
    while let Some(block) = table.next_block()? {
        n_cells += (block.n_rows() * columns.len()) as u64;
        if n_cells > MAX_CELLS {
            let message =
                format_args!("the covariates have more cells than the limit of {MAX_CELLS}");
            return Err(input.error(ErrorKind::Limit, message));
        }
        extend_each(&mut columns, &sources, &table, &block)?;
    }
    let named = |(position, column): (usize, Column)| {
        let name = table.joined(&[position]);
        column.warn_of_twins(input, &name);
        (name, column)
    };
    Ok(positions.into_iter().zip(columns).map(named).collect())
}
