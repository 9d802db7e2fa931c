//! The values of one feature.

use std::collections::{BTreeSet, HashMap};

use crate::block::{Block, Row};
use crate::error::{ErrorKind, Result, quoted};
use crate::formats::{Extent, pairs};
use crate::input::Input;
use crate::options::Setting;
use crate::table::Table;

/// One feature's values. `None` is a missing value.
#[derive(Clone, Debug, PartialEq)]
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

    /// Adds more values of its own kind.
    pub(super) fn append(&mut self, more: Self) {
        match (self, more) {
            (Self::Numbers(values), Self::Numbers(more)) => values.extend(more),
            (Self::Text(values), Self::Text(more)) => values.extend(more),
            (Self::Sparse { rows, .. }, Self::Sparse { rows: more, .. }) => rows.extend(more),
            _ => {}
        }
    }

    /// `numbers` are the column's values as far as they were plain, and NaN elsewhere.
    fn extend(
        &mut self,
        table: &Table,
        block: &Block,
        column: usize,
        numbers: impl Iterator<Item = f64>,
    ) -> Result<()> {
        match self {
            Self::Sparse { .. } => {}
            Self::Text(values) => {
                let word = |row: Row<'_>| {
                    (!row.has_no_word(column)).then(|| row.word(column).into_owned())
                };
                values.extend(block.rows().map(word));
            }
            Self::Numbers(values) => {
                let start = values.len();
                values.extend(numbers.map(Some));
                for (row, value) in values[start..].iter_mut().enumerate() {
                    if !value.is_some_and(f64::is_finite) {
                        *value = feature(table, block.row(row), column)?;
                    }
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

    /// Warns if two of its categories differ only in letter case.
    pub(super) fn warn_of_twins(&self, input: &Input, name: &str) {
        let Self::Text(values) = self else { return };
        let mut first = HashMap::new();
        let twins = BTreeSet::from_iter(values.iter().flatten())
            .into_iter()
            .find_map(|value| Some((first.insert(value.to_lowercase(), value)?, value)));
        if let Some((one, other)) = twins.filter(|_| !input.options().case_sensitive) {
            input.warn(format_args!(
                "in column {}, {} and {} were taken for two categories; if they are one, spell them alike",
                quoted(name), quoted(one), quoted(other)
            ));
        }
    }
}

/// Where a feature is in a table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub(super) column: usize,
    /// In a column of vectors, its position and their length.
    pub(super) element: Option<(usize, usize)>,
}

impl Source {
    pub(super) fn whole(column: usize) -> Self {
        Self { column, element: None }
    }
}

/// The features in a column, with their names. One of vectors has `x[0]`, `x[1]` and so on.
pub(super) fn sources(table: &Table, column: usize) -> Vec<(String, Source)> {
    let name = &table.names[column];
    let first = table
        .sample()
        .find(|row| !row.is_missing(column))
        .filter(|row| row.text(column).starts_with(['[', '{']));
    match first.and_then(|row| row.numbers(column)).map(|numbers| numbers.len()) {
        Some(len @ 2..) => (0..len)
            .map(|index| {
                (format!("{name}[{index}]"), Source { column, element: Some((index, len)) })
            })
            .collect(),
        _ => vec![(name.clone(), Source::whole(column))],
    }
}

/// Adds a block's values to each feature.
pub(super) fn extend_each(
    features: &mut [Column],
    sources: &[Source],
    table: &Table,
    block: &Block,
) -> Result<()> {
    // Text is read fastest row by row, so all the plain numbers are read together.
    let is_plain = |(feature, source): &(&Column, &Source)| {
        matches!(feature, Column::Numbers(_)) && source.element.is_none()
    };
    let plain = Vec::from_iter(
        features.iter().zip(sources).filter(is_plain).map(|(_, source)| source.column),
    );
    let numbers = if plain.is_empty() {
        Vec::new()
    } else {
        block.cells.numbers(block.range.clone(), &plain, table.mark)
    };
    let mut position = 0;
    let mut matrix = (usize::MAX, Vec::new());
    for (feature, &Source { column, element }) in features.iter_mut().zip(sources) {
        let (Some((index, len)), Column::Numbers(values)) = (element, &mut *feature) else {
            let own = (0..block.n_rows()).map(|row| numbers[row * plain.len() + position]);
            feature.extend(table, block, column, own)?;
            position += usize::from(matches!(feature, Column::Numbers(_)));
            continue;
        };
        if matrix.0 != column {
            let vector = |row: Row<'_>| match row.numbers(column) {
                Some(numbers)
                    if numbers.len() == len && !numbers.iter().any(|value| value.is_infinite()) =>
                {
                    Ok(numbers)
                }
                None if row.is_missing(column) => Ok(vec![f64::NAN; len]),
                _ => Err(table.cell_error(
                    ErrorKind::Value,
                    row,
                    column,
                    format_args!("this is not a vector of {len} finite numbers"),
                )),
            };
            matrix = (column, block.rows().map(vector).collect::<Result<_>>()?);
        }
        values.extend(
            matrix.1.iter().map(|vector| Some(vector[index]).filter(|value| !value.is_nan())),
        );
    }
    Ok(())
}

fn feature(table: &Table, row: Row<'_>, column: usize) -> Result<Option<f64>> {
    let value = match row.number(column, table.mark) {
        Some(value) => value,
        None if row.is_missing(column) => return Ok(None),
        None if row.text(column).eq_ignore_ascii_case("true") => 1.0,
        None if row.text(column).eq_ignore_ascii_case("false") => 0.0,
        None => {
            let flag = |setting| table.input.advice(&[(setting, &table.names[column])]);
            // As categories, a measurement's values would not come again.
            let advice = match table.has_fractions(column) {
                true => format!(
                    "{}; codes need {}",
                    flag(Setting::Ignore),
                    table.input.setting(Setting::Categorical)
                ),
                false => format!("{} or {}", flag(Setting::Categorical), flag(Setting::Ignore)),
            };
            table.number(
                row,
                column,
                &format_args!(", as the column's other values are; mend it, or pass {advice}"),
            )?
        }
    };
    if value.is_infinite() {
        return Err(table.cell_error(ErrorKind::Value, row, column, "the value is infinite"));
    }
    Ok(Some(value))
}
