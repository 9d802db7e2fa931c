//! The values of one feature.

use std::collections::{BTreeSet, HashMap};

use crate::block::{Block, Row};
use crate::error::{ErrorKind, Result};
use crate::formats::{Extent, pairs};
use crate::options::Setting;
use crate::table::Table;

/// One feature's values. `None` is a missing value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Column {
    /// Finite numbers.
    Numbers(Vec<Option<f64>>),
    /// Categories.
    Text(Vec<Option<String>>),
    /// All the features of a LIBSVM file, from [`read`](crate::LabelledFeatures::read).
    #[non_exhaustive]
    Sparse {
        /// Their number.
        width: usize,
        /// Each row's finite values, with their positions from 0.
        rows: Vec<Vec<(usize, f64)>>,
    },
}

impl Column {
    pub(super) fn empty(is_text: bool) -> Self {
        if is_text { Self::Text(Vec::new()) } else { Self::Numbers(Vec::new()) }
    }

    pub(super) fn extend(&mut self, table: &Table, block: &Block, column: usize) -> Result<()> {
        match self {
            Self::Sparse { .. } => {}
            Self::Text(values) => {
                let word = |row: Row<'_>| {
                    (!row.has_no_word(column)).then(|| row.word(column).into_owned())
                };
                values.extend(block.rows().map(word));
            }
            Self::Numbers(values) => {
                let numbers = block.cells.numbers(block.range.clone(), &[column], table.decimal);
                for (row, number) in block.rows().zip(numbers) {
                    values.push(if number.is_finite() {
                        Some(number)
                    } else {
                        feature(table, row, column)?
                    });
                }
            }
        }
        Ok(())
    }

    /// Adds the values of a LIBSVM block, or of these columns of another, that are within an extent.
    pub(super) fn extend_sparse(
        &mut self,
        table: &Table,
        block: &Block,
        columns: &[usize],
        extent: Extent,
    ) -> Result<()> {
        let Self::Sparse { rows, width } = self else { return Ok(()) };
        let start = rows.len();
        if table.traits.sparse.is_some() {
            let within = |&(index, value): &(usize, f64)| {
                (extent.first..=extent.last).contains(&index).then(|| (index - extent.first, value))
            };
            rows.extend(pairs(block).map(|pairs| pairs.iter().filter_map(within).collect()));
        } else {
            let nonzeros = |row: &[f64]| {
                row.iter().copied().enumerate().filter(|cell| cell.1 != 0.0).collect()
            };
            rows.extend(table.numbers(block, columns)?.chunks_exact(*width).map(nonzeros));
        }
        match rows[start..].iter().position(|row| row.iter().any(|cell| !cell.1.is_finite())) {
            Some(row) => Err(block.row(row).error(ErrorKind::Value, "a value is NaN or infinite")),
            None => Ok(()),
        }
    }

    /// Two categories that differ only in letter case.
    pub(super) fn twins(&self) -> Option<(&String, &String)> {
        let Self::Text(values) = self else { return None };
        let mut first = HashMap::new();
        let distinct = BTreeSet::from_iter(values.iter().flatten());
        distinct
            .into_iter()
            .find_map(|value| Some((first.insert(value.to_lowercase(), value)?, value)))
    }
}

fn feature(table: &Table, row: Row<'_>, column: usize) -> Result<Option<f64>> {
    let value = match row.number(column, table.decimal) {
        Some(value) => value,
        None if row.is_missing(column) => return Ok(None),
        None => {
            let [as_text, without] = [Setting::Categorical, Setting::Ignore]
                .map(|setting| table.input.advice(&[(setting, &table.names[column])]));
            table.number(
                row,
                column,
                &format_args!(
                    ", as the column's other values are; mend it, or pass {as_text} or {without}"
                ),
            )?
        }
    };
    if value.is_infinite() {
        return Err(table.cell_error(ErrorKind::Value, row, column, "the value is infinite"));
    }
    Ok(Some(value))
}
