//! The columns of a file among which its scores are looked for.

use super::form::SUM_TOLERANCE;
use super::names::{is_prediction_name, is_score_name};
use crate::block::Row;
use crate::error::{Error, ErrorKind, listed};
use crate::options::Setting;
use crate::table::Table;

/// Fewer rows than this show no class mix, so they are there to be corrected and not counted.
pub(super) const FEW_ROWS: usize = 20;

pub(super) struct Binder<'a> {
    pub(super) table: &'a Table,
    /// The columns that have no other use.
    pub(super) free: Vec<usize>,
    /// Those that may hold scores, and those of them that hold numbers.
    pub(super) candidates: Vec<usize>,
    pub(super) numeric: Vec<usize>,
    /// Whether the options name the candidates.
    pub(super) is_stated: bool,
    /// The label column, if its labels could instead be predictions.
    pub(super) spare: Option<usize>,
    /// Whether the holdout had a class with each score.
    pub(super) expects_pairs: bool,
}

impl<'a> Binder<'a> {
    pub(super) fn new(table: &'a Table, taken: &[Option<usize>]) -> Self {
        let mut free = table.columns_besides(taken);
        // One name may head several columns of scores.
        for column in (1..table.width()).filter(|&i| table.is_unnamed(i) && table.has_fractions(i))
        {
            if let Ok(before) = free.binary_search(&(column - 1)) {
                free.insert(before + 1, column);
            }
        }
        // A folder may be parted by the predicted class.
        let ignored: Vec<_> =
            table.input.options().ignore.iter().map(|name| table.find_own(name)).collect();
        free.extend(table.traits.index.iter().filter(|&&i| {
            is_prediction_name(&table.names[i])
                && !taken.contains(&Some(i))
                && !ignored.contains(&Some(i))
        }));
        let stated = &table.input.options().score_columns;
        let found: Vec<usize> = stated.iter().filter_map(|name| table.find_own(name)).collect();
        if found.is_empty() && !stated.is_empty() {
            table.input.warn(format_args!(
                "it has none of the columns {} of {}, so its scores were looked for",
                listed(stated),
                table.input.setting(Setting::ScoreColumns)
            ));
        }
        let usable: Vec<usize> =
            found.into_iter().filter(|column| !taken.contains(&Some(*column))).collect();
        let is_stated = !usable.is_empty();
        let candidates = if is_stated { usable } else { free.clone() };
        let numeric = candidates.iter().copied().filter(|&i| table.is_numeric(i)).collect();
        Self { table, free, candidates, numeric, is_stated, spare: None, expects_pairs: false }
    }

    /// The columns that hold probabilities, and not just 0 and 1.
    pub(super) fn shares(&self) -> Vec<usize> {
        let holds_shares = |&i: &usize| self.table.is_share(i) && self.table.has_fractions(i);
        self.numeric.iter().copied().filter(holds_shares).collect()
    }

    pub(super) fn sum(&self, row: Row<'_>, columns: &[usize]) -> f64 {
        columns.iter().filter_map(|&i| row.number(i, self.table.decimal)).sum()
    }

    /// Whether most rows do. One that does not is an error when it is read.
    pub(super) fn sum_to_one(&self, columns: &[usize]) -> bool {
        let rows = self.table.sample();
        let fits = |row: &Row<'_>| (self.sum(*row, columns) - 1.0).abs() <= SUM_TOLERANCE;
        10 * rows.clone().filter(fits).count() > 9 * rows.count()
    }

    pub(super) fn is_prediction(&self, column: usize) -> bool {
        is_prediction_name(self.name(column))
    }

    pub(super) fn is_score(&self, column: usize) -> bool {
        is_score_name(self.name(column))
    }

    pub(super) fn has_few_rows(&self) -> bool {
        self.table.sample().count() < FEW_ROWS
    }

    pub(super) fn name(&self, column: usize) -> &'a String {
        &self.table.names[column]
    }

    pub(super) fn ambiguous(
        &self,
        setting: Setting,
        columns: impl Iterator<Item = usize>,
        what: &str,
    ) -> Error {
        let choices = self.table.input.choices(setting, columns.map(|i| self.name(i)));
        let message = format_args!("several columns could hold the {what}; pass {choices}");
        self.table.input.error(ErrorKind::Ambiguous, message)
    }

    /// Some columns as the value of a setting.
    pub(super) fn joined(&self, columns: &[usize]) -> String {
        columns.iter().map(|&i| self.name(i).as_str()).collect::<Vec<_>>().join(",")
    }
}

/// The columns that pass a test or, if none does, all.
pub(super) fn preferred(columns: Vec<usize>, test: impl Fn(usize) -> bool) -> Vec<usize> {
    let passed: Vec<usize> = columns.iter().copied().filter(|&column| test(column)).collect();
    if passed.is_empty() { columns } else { passed }
}
