//! Files in which an item takes several rows. They are gathered, whole, into a row for each item.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::names::Wrapping;
use crate::block::{Records, Row};
use crate::cell::Cell;
use crate::error::{ErrorKind, Result, quoted};
use crate::formats::{Names, Opened, UNNAMED_SCORES, gathered};
use crate::limits::MAX_STACKED_ROWS;
use crate::table::Table;

/// How an item's scores are spread over rows.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stacking {
    /// A matrix of so many columns, written row by row as one.
    Flat(usize),
    /// The same, in this column of a wider table.
    FlatColumn { len: usize, score: String },
    /// A row for each item and class. With no `key`, an item ends before a class comes again.
    Long { key: Vec<String>, class: String, score: String },
}

impl Stacking {
    /// The table with a row for each item, if it has the columns for that.
    pub(super) fn apply(stacking: Option<&Self>, table: Table) -> Result<Table> {
        match stacking {
            Some(&Self::Flat(len)) if table.width() == 1 && table.is_numeric(0) => {
                unflatten(&table, 0, len.max(1))
            }
            Some(Self::FlatColumn { len, score }) => match table.find_own(score) {
                Some(column) => unflatten(&table, column, (*len).max(1)),
                None => Ok(table),
            },
            Some(Self::Long { key: names, class, score }) => {
                let key = table.find_each(names);
                let Some((class, score)) = table.find_own(class).zip(table.find_own(score)) else {
                    return Ok(table);
                };
                if key.is_empty() && !names.is_empty() {
                    return Err(
                        table.no_such_column(&names[0], ", which names the holdout's items")
                    );
                }
                let words = table.words(class);
                let wrapping = Wrapping::usual()
                    .find(|usual| words.iter().all(|word| usual.strip(word).is_some()));
                Stack { key, class, score, wrapping: wrapping.unwrap_or_default(), label: None }
                    .gather(&table)
            }
            _ => Ok(table),
        }
    }
}

/// An item keeps the other cells of its last row.
fn unflatten(table: &Table, column: usize, len: usize) -> Result<Table> {
    let mut records = Records::new();
    let (mut n_rows, mut scores) = (0, Vec::new());
    table.each_row(|row| {
        check_size(row, &mut n_rows)?;
        scores.push(table.number(row, column, &"")?);
        if scores.len() == len {
            let mut cells = Vec::from_iter((0..table.width()).map(|i| row.cell(i).into_owned()));
            cells[column] = Cell::Numbers(std::mem::take(&mut scores).into());
            records.push((row.place(), cells));
        }
        Ok(())
    })?;
    if !scores.is_empty() {
        return Err(table.input.error(
            ErrorKind::Format,
            format_args!("its {n_rows} scores are not {len} for each item"),
        ));
    }
    let mut names = table.names.clone();
    names[column] = UNNAMED_SCORES.to_owned();
    regrouped(table, records, names, &format!("{len} rows for each item"))
}

fn check_size(row: Row<'_>, n_rows: &mut usize) -> Result<()> {
    *n_rows += 1;
    if *n_rows <= MAX_STACKED_ROWS {
        return Ok(());
    }
    let message = format_args!(
        "a file with several rows for each item is past the limit of {MAX_STACKED_ROWS} rows; save a column for each class"
    );
    Err(row.error(ErrorKind::Limit, message))
}

fn regrouped(table: &Table, records: Records, names: Vec<String>, layout: &str) -> Result<Table> {
    let format = format!("{} with {layout}", table.traits.format);
    let source = gathered(&table.input, records.into_iter().map(Ok));
    let mut regrouped =
        Table::new(&table.input, Opened::new(&format, source, Names::Given(names)))?;
    regrouped.mark = table.mark;
    regrouped.traits.is_gathered = true;
    Ok(regrouped)
}

/// The columns of a table with a row for each item and class.
pub(super) struct Stack {
    pub(super) key: Vec<usize>,
    pub(super) class: usize,
    pub(super) score: usize,
    pub(super) wrapping: Wrapping,
    pub(super) label: Option<usize>,
}

/// Numbers the items, in the order in which their rows come.
#[derive(Default)]
pub(super) struct Items {
    by_key: HashMap<Vec<String>, usize>,
    /// Each item's classes with their scores.
    pub(super) pairs: Vec<Vec<(String, f64)>>,
}

impl Items {
    /// The row's item, unless that has this class already.
    pub(super) fn add(&mut self, stack: &Stack, row: Row<'_>, score: f64) -> Option<usize> {
        let word = row.word(stack.class);
        let class = stack.wrapping.strip(&word).unwrap_or(&word).to_owned();
        let has_class = |pairs: &[(String, f64)]| pairs.iter().any(|pair| pair.0 == class);
        let next = self.pairs.len();
        let item = if stack.key.is_empty() {
            next - usize::from(self.pairs.last().is_some_and(|pairs| !has_class(pairs)))
        } else {
            *self
                .by_key
                .entry(stack.key.iter().map(|&i| row.text(i).into_owned()).collect())
                .or_insert(next)
        };
        if item == next {
            self.pairs.push(Vec::new());
        } else if has_class(&self.pairs[item]) {
            return None;
        }
        self.pairs[item].push((class, score));
        Some(item)
    }
}

impl Stack {
    /// The columns that are the same for all of an item's rows, and one with its classes and scores.
    fn gather(&self, table: &Table) -> Result<Table> {
        let mut items = Items::default();
        let mut records = Records::new();
        let mut is_kept =
            Vec::from_iter((0..table.width()).map(|i| i != self.class && i != self.score));
        let mut n_rows = 0;
        let (mut has_gone_back, mut is_unordered) = (false, false);
        table.each_row(|row| {
            check_size(row, &mut n_rows)?;
            let item =
                items.add(self, row, table.number(row, self.score, &"")?).ok_or_else(|| {
                    let message = format_args!(
                        "this row's item has the class {} twice",
                        quoted(&row.text(self.class))
                    );
                    table.cell_error(ErrorKind::Value, row, self.class, message)
                })?;
            has_gone_back |= item + 1 < records.len();
            is_unordered |= has_gone_back && item == records.len();
            let cells = (0..table.width()).map(|column| row.cell(column));
            match records.get(item) {
                None => records.push((row.place(), cells.map(Cell::into_owned).collect())),
                Some((_, first)) => {
                    for ((is_kept, first), cell) in is_kept.iter_mut().zip(first).zip(cells) {
                        *is_kept &= first.borrowed().text() == cell.text();
                    }
                }
            }
            Ok(())
        })?;
        is_kept[self.score] = true;
        for ((_, cells), pairs) in records.iter_mut().zip(items.pairs) {
            cells[self.score] = Cell::Text(serde_json::json!(pairs).to_string().into());
            let mut is_kept = is_kept.iter();
            cells.retain(|_| is_kept.next() == Some(&true));
        }
        let names =
            table.names.iter().zip(&is_kept).filter(|kept| *kept.1).map(|kept| kept.0.clone());
        let layout = format!("a row for each item and {}", quoted(&table.names[self.class]));
        let mut table = regrouped(table, records, names.collect(), &layout)?;
        table.traits.is_unordered = is_unordered;
        Ok(table)
    }
}
