//! Tables of features.

use std::collections::{BTreeSet, HashMap};

use ls_core::Classes;

use crate::block::{Block, Row};
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::input::Input;
use crate::labels::{
    Labels, is_named_as_truth, label_column, may_hold_labels, missing_label_column,
};
use crate::limits::{MAX_CELLS, block_rows};
use crate::options::Setting;
use crate::parallel::pipeline;
use crate::side::{Roles, Side, SideColumns};
use crate::table::Table;

/// Up to this many labels may be classes even if most have one row. More are a measurement.
const FEW_CLASSES: usize = 20;

/// One feature's values. `None` is a missing value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Column {
    /// Finite numbers.
    Numbers(Vec<Option<f64>>),
    /// Categories.
    Text(Vec<Option<String>>),
}

impl Column {
    fn empty(is_text: bool) -> Self {
        if is_text { Self::Text(Vec::new()) } else { Self::Numbers(Vec::new()) }
    }

    fn extend(&mut self, table: &Table, block: &Block, column: usize) -> Result<()> {
        match self {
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

    /// Two categories that differ only in letter case.
    fn twins(&self) -> Option<(&String, &String)> {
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

/// The last column holds the labels, unless it looks like a feature or another looks more like them.
fn last_as_label(table: &Table) -> Result<Option<usize>> {
    let mut columns = table.columns_besides(&[]);
    let Some(last) = columns.pop().filter(|_| table.input.options().label.is_none()) else {
        return Ok(None);
    };
    let is_named = |i: usize| is_named_as_truth(table, i) || table.name_has(i, &["class", "label"]);
    let is_measure = table.has_fractions(last) && table.words(last).len() > FEW_CLASSES;
    let is_plainly_named = |i: usize| {
        ["target", "y", "class", "labels", "outcome"].contains(&&*table.names[i].to_lowercase())
    };
    columns.retain(|&i| {
        (is_measure || (is_plainly_named(i) && !is_named(last))) && may_hold_labels(table, i)
    });
    if columns.is_empty() {
        return Ok(Some(last));
    }
    columns.sort_by_key(|&i| !is_named(i));
    columns.extend((!is_measure).then_some(last));
    let choices = table.input.choices(Setting::Label, columns.iter().map(|&i| &table.names[i]));
    let message =
        format_args!("this last column may not be the labels; name theirs with {choices}");
    Err(table.column_error(ErrorKind::Ambiguous, last, message))
}

/// A whole table of features with their labels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LabelledFeatures {
    /// Each feature with its name. In a file with no header, that is its position from 1.
    pub columns: Vec<(String, Column)>,
    /// The classes, in ascending order.
    pub classes: Classes<String>,
    /// The class index of each row.
    pub labels: Vec<usize>,
    /// The name of the label column, unless the labels had a file of their own.
    pub label_name: Option<String>,
}

impl LabelledFeatures {
    /// Reads features whose labels are in the file `labels`, or else in the column that the
    /// options name, or the one called `label`, or the last.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, has no label or feature column, has a bad cell, or is past a
    /// limit.
    pub fn read(input: &Input, labels: Option<&Input>) -> Result<Self> {
        let table = Table::open(input)?;
        let options = input.options();
        let named = |name: &String| table.find_own(name);
        if let Some(name) = options.categorical.iter().find(|name| named(name).is_none()) {
            return Err(table
                .no_such_column(name, &format!(" for {}", input.setting(Setting::Categorical))));
        }
        for name in options.ignore.iter().filter(|name| named(name).is_none()) {
            input.warn(format_args!("there is no column {} to ignore", quoted(name)));
        }
        table.warn_of_weight_columns();
        let column = match label_column(&table) {
            None if labels.is_none() => last_as_label(&table)?,
            named => named,
        };
        let (mut labels, label) = match (labels, column) {
            (Some(file), _) => (Labels::read_file(file)?, None),
            (None, Some(column)) => (Labels::new(&table, column), Some(column)),
            (None, None) => return Err(missing_label_column(&table)),
        };
        let features = table.columns_besides(&[label, label_column(&table)]);
        if features.is_empty() {
            let message = format!(
                "there is no column of features beside the label; is the {} another?",
                input.setting(Setting::Separator)
            );
            return Err(input.error(ErrorKind::Columns, message));
        }
        let categorical: Vec<_> = options.categorical.iter().map(named).collect();
        let is_text = |&i: &usize| {
            !table.is_numeric(i)
                || categorical.contains(&Some(i))
                || table.traits.categorical.contains(&i)
        };
        let mut columns: Vec<Column> = features.iter().map(is_text).map(Column::empty).collect();

        let mut n_rows = 0;
        while let Some(block) = table.next_block()? {
            n_rows += block.n_rows();
            if (n_rows * features.len()) as u64 > MAX_CELLS {
                return Err(input.error(
                    ErrorKind::Limit,
                    format_args!("there are more cells than the limit of {MAX_CELLS}"),
                ));
            }
            columns
                .iter_mut()
                .zip(&features)
                .try_for_each(|(values, &i)| values.extend(&table, &block, i))?;
            if let Some(column) = label {
                block.rows().try_for_each(|row| labels.push(&table, row, column))?;
            }
        }
        for (values, &column) in columns.iter().zip(&features).filter(|_| !options.case_sensitive) {
            if let Some((one, other)) = values.twins() {
                input.warn(format_args!(
                    "in column {}, {} and {} were taken for two categories; if they are one, spell them alike",
                    quoted(&table.names[column]), quoted(one), quoted(other)
                ));
            }
        }
        let place = label.map_or("another file".to_owned(), |column| {
            format!("column {}", quoted(&table.names[column]))
        });
        input.set_reading(format_args!(
            "{}: features, and the labels in {place}",
            table.traits.format
        ));
        let names = if options.classes.is_empty() {
            labels.seen.sorted_names()
        } else {
            options.classes.clone()
        };
        let index = ClassIndex::new(input, &names);
        index.warn_of_equal_numbers(input);
        if index.len() > FEW_CLASSES && 2 * index.len() > n_rows {
            let message = format_args!(
                "{} different labels in {n_rows} rows are not classes; name the label column with {}",
                index.len(),
                input.setting(Setting::Label)
            );
            return Err(input.error(ErrorKind::Columns, message));
        }
        let has_values = |(name, column): &(String, Column)| {
            let is_blank =
                matches!(column, Column::Numbers(values) if values.iter().all(Option::is_none));
            if is_blank {
                input.warn(format_args!(
                    "column {} has no values, and is not a feature",
                    quoted(name)
                ));
            }
            !is_blank
        };
        Ok(Self {
            columns: features
                .iter()
                .map(|&i| table.names[i].clone())
                .zip(columns)
                .filter(has_values)
                .collect(),
            classes: index.to_classes(input)?,
            labels: labels.encode(&index, n_rows, input)?,
            label_name: label.map(|column| table.names[column].clone()),
        })
    }
}

/// A table of the features that a model was trained on, in chunks.
pub struct FeatureReader {
    table: Table,
    /// Each feature's column in this file, and whether it is text.
    features: Vec<(usize, bool)>,
    side: SideColumns,
    /// What is left of the latest block.
    block: Option<Block>,
}

impl FeatureReader {
    /// Finds the given features, each a name and whether it is text. They bind by name or, where
    /// this file or the training file had no header, by position.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, or that lacks a feature or a column that the options name.
    pub fn new(
        input: &Input,
        features: &[(String, bool)],
        classes: &Classes<String>,
        label_name: Option<&str>,
    ) -> Result<Self> {
        let mut table = Table::open(input)?;
        if table.traits.is_sparse {
            check_base(&table, features)?;
            let present: std::collections::HashSet<String> = table.names.iter().cloned().collect();
            let names = features.iter().map(|(name, _)| name);
            table.names.extend(
                names
                    .filter(|name| name.starts_with("feature_") && !present.contains(*name))
                    .cloned(),
            );
        }
        let mut roles = Roles::find(&table, None)?;
        let mut label = roles.label.take().or_else(|| table.named(label_name?));
        let by_name: HashMap<&String, usize> = table.names.iter().zip(0..).collect();
        let found: Vec<Option<usize>> = features
            .iter()
            .map(|(name, _)| by_name.get(name).copied().or_else(|| table.named(name)))
            .collect();
        let was_unnamed = features.iter().all(|(name, _)| name.parse::<usize>().is_ok());

        let columns: Vec<usize> = if table.has_header && (!was_unnamed || !found.contains(&None)) {
            let column = |(found, (name, _)): (&Option<usize>, &(String, bool))| {
                found.ok_or_else(|| {
                    let without = input.advice(&[(Setting::Ignore, name)]);
                    let as_label = input.advice(&[(Setting::Label, name)]);
                    table.no_such_column(name, &format!(
                        ", which the training data has (to train without it, pass {without}; if it holds the labels, {as_label})"
                    ))
                })
            };
            found.iter().zip(features).map(column).collect::<Result<_>>()?
        } else {
            let weights = roles.columns();
            let mut free = table.columns_besides(&[&weights[..], &[label]].concat());
            // The training file's own layout: its features, and at most a label after them.
            let last = found.iter().flatten().max().map_or(0, |last| last + 1);
            if !table.has_header
                && was_unnamed
                && !found.contains(&None)
                && table.width() <= last + 1
            {
                free = found.iter().flatten().copied().collect();
                let is_label = table.width() > last && !weights.contains(&Some(last));
                label = label.or(is_label.then_some(last));
            } else if label.is_none() && free.len() == features.len() + 1 {
                label = free.pop();
            } else if label.is_some() && free.len() + 1 == features.len() {
                free = table.columns_besides(&weights);
            }
            if free.len() != features.len() {
                let names = listed(features.iter().map(|(name, _)| name));
                let message = format_args!(
                    "its {} columns do not line up with the {} features {names}; give both files a header",
                    free.len(),
                    features.len()
                );
                return Err(input.error(ErrorKind::Columns, message));
            }
            free
        };
        roles.label = label.filter(|label| !columns.contains(label));
        let side =
            SideColumns::new(&table, &columns, roles, ClassIndex::new(input, classes.labels()));
        Ok(Self {
            features: columns.into_iter().zip(features.iter().map(|feature| feature.1)).collect(),
            table,
            side,
            block: None,
        })
    }

    /// The file's other columns.
    pub fn side_columns(&mut self) -> &mut SideColumns {
        &mut self.side
    }

    /// The next rows of each feature, or `None` at the end. The chunk stays small even when each
    /// row grows to `values_per_row` values.
    ///
    /// # Errors
    ///
    /// A row that is cut short, or a cell that is not of its column's kind.
    pub fn next_chunk(&mut self, values_per_row: usize) -> Result<Option<(Vec<Column>, Side)>> {
        if self.block.as_ref().is_none_or(|block| block.n_rows() == 0) {
            self.block = self.table.next_block()?;
        }
        let Some(rest) = &mut self.block else { return Ok(None) };
        let block = rest.take(block_rows(values_per_row));
        let side = self.side.read(&self.table, &block)?;
        let mut columns = Vec::new();
        for &(column, is_text) in &self.features {
            let mut values = Column::empty(is_text);
            values.extend(&self.table, &block, column)?;
            columns.push(values);
        }
        Ok(Some((columns, side)))
    }

    /// Visits each chunk that is left, while the next are read on another thread of rayon's pool.
    ///
    /// # Errors
    ///
    /// The first in the file's order, of [`next_chunk`](Self::next_chunk) and `visit`.
    pub fn for_each_chunk<E: From<Error> + Send>(
        &mut self,
        values_per_row: usize,
        mut visit: impl FnMut(Vec<Column>, Side) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        pipeline(
            || self.next_chunk(values_per_row),
            |chunk| Ok(Some(chunk)),
            |(columns, side)| visit(columns, side),
        )
    }
}

/// An index means the same in every LIBSVM file. One whose whole range is off by one counts otherwise.
fn check_base(table: &Table, features: &[(String, bool)]) -> Result<()> {
    let has_zero = |name: &String| name == "feature_0";
    let trained = features.first().is_some_and(|feature| has_zero(&feature.0));
    let own = table.names.iter().any(has_zero);
    if trained == own || features.len() + 1 != table.width() {
        return Ok(());
    }
    let message = format_args!(
        "its features are counted from {}, and those in training from {}; save both files with one base",
        u8::from(!own),
        u8::from(!trained)
    );
    Err(table.input.error(ErrorKind::Ambiguous, message))
}

impl std::fmt::Debug for FeatureReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FeatureReader")
            .field("features", &self.features)
            .field("side", &self.side)
            .finish_non_exhaustive()
    }
}
