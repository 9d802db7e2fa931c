//! Labels, and when two of them are one class.

use std::collections::HashMap;

use ls_core::Classes;

use crate::error::{ErrorKind, Place, Result, listed, quoted};
use crate::input::Input;
use crate::limits::MAX_CLASSES;
use crate::number;
use crate::options::Decimal;
use crate::row::{Row, canonical};
use crate::table::Table;

/// A float holds this many digits exactly. A longer number is compared as text.
const EXACT_DIGITS: usize = 15;

/// Class names, found by any spelling: `1`, `1.0` and `+1`, or `Cat` and `cat`.
#[derive(Clone, Debug)]
pub(crate) struct ClassIndex {
    pub(crate) names: Vec<String>,
    by_key: HashMap<String, usize>,
    case_sensitive: bool,
}

impl ClassIndex {
    pub(crate) fn new(input: &Input, names: &[String]) -> Self {
        let case_sensitive = input.options().case_sensitive;
        let mut index = Self { names: names.to_vec(), by_key: HashMap::new(), case_sensitive };
        // Names that are given are different classes, even if only their case differs.
        for case_sensitive in [case_sensitive, true] {
            if index.by_key.len() < names.len() {
                index.case_sensitive = case_sensitive;
                index.by_key = names.iter().map(|name| index.key(name)).zip(0..).collect();
            }
        }
        index
    }

    pub(crate) fn key(&self, text: &str) -> String {
        let text = &*canonical(text.into());
        match value(text) {
            Some(value) => (value + 0.0).to_string(),
            None if self.case_sensitive => text.to_owned(),
            None => text.to_lowercase(),
        }
    }

    pub(crate) fn find(&self, text: &str) -> Option<usize> {
        self.by_key.get(text).or_else(|| self.by_key.get(&self.key(text))).copied()
    }

    pub(crate) fn len(&self) -> usize {
        self.names.len()
    }

    /// The names in ascending order: by value if all are numbers, and otherwise as text.
    pub(crate) fn sorted_names(&self) -> Vec<String> {
        let mut names = self.names.clone();
        if self.is_numeric() {
            names.sort_by(|a, b| value(a).unwrap_or(0.0).total_cmp(&value(b).unwrap_or(0.0)));
        } else {
            names.sort();
        }
        names
    }

    pub(crate) fn is_numeric(&self) -> bool {
        self.names.iter().all(|name| value(name).is_some())
    }

    pub(crate) fn to_classes(&self, input: &Input) -> Result<Classes<String>> {
        if self.len() > MAX_CLASSES {
            return Err(too_many_classes(input));
        }
        Classes::new(self.names.iter().cloned()).map_err(|error| {
            input.error(ErrorKind::Columns, format_args!("{error}: {}", listed(&self.names)))
        })
    }
}

fn value(text: &str) -> Option<f64> {
    let value = number::parse(text, Some(Decimal::Point))
        .or_else(|| number::parse(text, Some(Decimal::Comma)))?;
    (value.abs() < 10f64.powi(EXACT_DIGITS as i32)).then_some(value)
}

fn too_many_classes(input: &Input) -> crate::Error {
    let message = format_args!(
        "there are more classes than the limit of {MAX_CLASSES}; is --label the right column?"
    );
    input.error(ErrorKind::Limit, message)
}

/// The labels of a file, collected row by row.
pub(crate) struct Labels {
    input: Input,
    column_name: String,
    /// The distinct labels, in order of first appearance.
    pub(crate) seen: ClassIndex,
    first_places: Vec<Place>,
    indices: Vec<usize>,
}

impl Labels {
    pub(crate) fn new(table: &Table, column: usize) -> Self {
        let input = table.input.clone();
        let column_name = table.names[column].clone();
        let seen = ClassIndex::new(&input, &[]);
        Self { input, column_name, seen, first_places: Vec::new(), indices: Vec::new() }
    }

    /// All the labels in one column of a table.
    pub(crate) fn read(mut table: Table, column: usize) -> Result<Self> {
        let mut labels = Self::new(&table, column);
        let mut row = Row::default();
        while table.read(&mut row)? {
            labels.push(&table, &row, column)?;
        }
        Ok(labels)
    }

    /// The labels in a file of their own.
    pub(crate) fn read_file(input: &Input) -> Result<Self> {
        let table = Table::open(input)?;
        let column = match (label_column(&table), table.columns_besides(&[]).as_slice()) {
            (Some(column), _) | (None, &[column]) => column,
            _ => return Err(missing_label_column(&table)),
        };
        Self::read(table, column)
    }

    pub(crate) fn push(&mut self, table: &Table, row: &Row, column: usize) -> Result<()> {
        let text = row.word(column);
        let refuse =
            |kind, message: String| Err(table.cell_error(kind, row.place, column, message));
        let is_named =
            || self.input.options().classes.iter().chain(&table.names).any(|name| *name == text);
        if row.is_missing(column) && (text.is_empty() || !is_named()) {
            let message = format!(
                "the label is missing; remove the row, or list {} in --classes",
                quoted(&text)
            );
            return refuse(
                ErrorKind::Value,
                if text.is_empty() { "the label is missing".into() } else { message },
            );
        }
        let index = self.seen.find(&text).unwrap_or(self.seen.len());
        match self.seen.names.get_mut(index) {
            None if index == MAX_CLASSES => return Err(too_many_classes(&self.input)),
            None => {
                self.seen.by_key.insert(self.seen.key(&text), index);
                self.seen.names.push(text.into_owned());
                self.first_places.push(row.place);
            }
            Some(name) if *name == text => {}
            Some(name) if value(&text).is_none() => {
                let message = format!(
                    "the labels {} and {} differ only in letter case; spell them alike, or pass \
                     --case-sensitive if they are two classes",
                    quoted(name),
                    quoted(&text)
                );
                return refuse(ErrorKind::Ambiguous, message);
            }
            // A number keeps its shortest spelling, whatever the order of the rows.
            Some(name) if (text.len(), &*text) < (name.len(), name) => *name = text.into_owned(),
            Some(_) => {}
        }
        self.indices.push(index);
        Ok(())
    }

    /// Each row's position in `classes`.
    pub(crate) fn encode(
        &self,
        classes: &ClassIndex,
        n_rows: usize,
        rows_of: &Input,
    ) -> Result<Vec<usize>> {
        if self.indices.len() != n_rows {
            let message = format_args!(
                "there are {} labels, but {} has {n_rows} rows",
                self.indices.len(),
                rows_of.name()
            );
            return Err(self.input.error(ErrorKind::Columns, message));
        }
        let position = |(name, place): (&String, &Place)| {
            classes.find(name).ok_or_else(|| {
                let message = format_args!(
                    "the label {} is none of the classes {}",
                    quoted(name),
                    listed(&classes.names)
                );
                self.input.error(ErrorKind::Value, message).at(*place).in_column(&self.column_name)
            })
        };
        let positions: Vec<usize> =
            self.seen.names.iter().zip(&self.first_places).map(position).collect::<Result<_>>()?;
        Ok(self.indices.iter().map(|&index| positions[index]).collect())
    }
}

/// The column that `--label` names, or else the one called `label`.
pub(crate) fn label_column(table: &Table) -> Option<usize> {
    table.find(table.input.options().label.as_deref().unwrap_or("label"))
}

pub(crate) fn missing_label_column(table: &Table) -> crate::Error {
    match &table.input.options().label {
        Some(name) => table.no_such_column(name, " for --label"),
        None => table.no_such_column("label", " (name the label column with --label)"),
    }
}
