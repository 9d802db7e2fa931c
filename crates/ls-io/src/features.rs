//! Tables of features.

use std::collections::HashMap;

use ls_core::Classes;

use crate::classes::ClassIndex;
use crate::error::{ErrorKind, Result, listed, quoted};
use crate::input::Input;
use crate::labels::{Labels, label_column, missing_label_column};
use crate::limits::MAX_CELLS;
use crate::options::Setting;
use crate::row::Row;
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

    fn push(&mut self, table: &Table, row: &Row, column: usize) -> Result<()> {
        let is_known = !row.is_missing(column);
        match self {
            Self::Text(values) => values.push(is_known.then(|| row.word(column).into_owned())),
            Self::Numbers(values) if is_known => {
                let categorical = table.input.setting(Setting::Categorical);
                let ignore = table.input.setting(Setting::Ignore);
                let advice = format_args!(
                    ", as the column's other values are; mend it, or pass the column to {categorical} or {ignore}"
                );
                let value = table.number(row, column, &advice)?;
                if value.is_infinite() {
                    return Err(table.cell_error(
                        ErrorKind::Value,
                        row.place,
                        column,
                        "the value is infinite",
                    ));
                }
                values.push(Some(value));
            }
            Self::Numbers(values) => values.push(None),
        }
        Ok(())
    }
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
        let mut table = Table::open(input)?;
        let options = input.options();
        let named =
            |name: &String| if table.has_header { table.named(name) } else { table.find(name) };
        if let Some(name) = options.categorical.iter().find(|name| named(name).is_none()) {
            return Err(table
                .no_such_column(name, &format!(" for {}", input.setting(Setting::Categorical))));
        }
        for name in options.ignore.iter().filter(|name| named(name).is_none()) {
            input.warn(format_args!("there is no column {} to ignore", quoted(name)));
        }
        table.warn_of_weight_columns();
        let last = table.columns_besides(&[]).pop().filter(|_| options.label.is_none());
        let (mut labels, label) = match (labels, label_column(&table).or(last)) {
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
            !table.is_numeric(i) || categorical.contains(&Some(i)) || table.categorical.contains(&i)
        };
        let mut columns: Vec<Column> = features.iter().map(is_text).map(Column::empty).collect();

        let mut row = Row::default();
        let mut n_rows = 0;
        while table.read(&mut row)? {
            n_rows += 1;
            if (n_rows * features.len()) as u64 > MAX_CELLS {
                return Err(input.error(
                    ErrorKind::Limit,
                    format_args!("there are more cells than the limit of {MAX_CELLS}"),
                ));
            }
            columns
                .iter_mut()
                .zip(&features)
                .try_for_each(|(values, &i)| values.push(&table, &row, i))?;
            label.map_or(Ok(()), |column| labels.push(&table, &row, column))?;
        }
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
        if table.is_sparse {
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
                    table.no_such_column(
                        name,
                        &format!(
                            ", which the training data has (pass it to {} to train without it)",
                            input.setting(Setting::Ignore)
                        ),
                    )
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
        let mut columns: Vec<Column> =
            self.features.iter().map(|&(_, is_text)| Column::empty(is_text)).collect();
        let mut side = self.side.start(&self.table);
        let mut row = Row::default();
        while side.n_rows() < self.table.chunk_rows(values_per_row) && self.table.read(&mut row)? {
            self.side.push(&self.table, &row, &mut side)?;
            for (values, &(column, _)) in columns.iter_mut().zip(&self.features) {
                values.push(&self.table, &row, column)?;
            }
        }
        side.into_chunk(|_| Ok(columns))
    }
}

impl std::fmt::Debug for FeatureReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FeatureReader")
            .field("features", &self.features)
            .field("side", &self.side)
            .finish_non_exhaustive()
    }
}
