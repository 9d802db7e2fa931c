//! A whole table of features with their labels.

use ls_core::Classes;

use super::column::{Column, Source, extend_each, sources};
use super::ids::Ids;
use crate::classes::ClassIndex;
use crate::clusters;
use crate::error::{ErrorKind, Result, quoted};
use crate::formats::Extent;
use crate::input::Input;
use crate::labels::{
    Labels, is_named_as_truth, label_column, may_hold_labels, missing_label_column,
};
use crate::limits::MAX_CELLS;
use crate::options::Setting;
use crate::table::Table;
use crate::weights::is_called_sampling_weight;

/// A LIBSVM file with no more features than this is quicker with its zeros.
const MOST_DENSE_FEATURES: usize = 200;

/// Up to this many labels may be classes even if most have one row. More are a measurement.
const FEW_CLASSES: usize = 20;

/// The last column holds the labels, unless it looks like a feature or another looks more like them.
fn last_as_label(table: &Table) -> Result<Option<usize>> {
    let mut columns = table.columns_besides(&[]);
    columns.retain(|&column| {
        column < table.width() - table.traits.n_partitions
            && sources(table, column).len() == 1
            && clusters::stated(table) != Some(column)
    });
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

/// A learner counts each training row once, which must be what the user wants.
fn check_weights(table: &Table) -> Result<()> {
    let called =
        (0..table.width()).filter(|&column| is_called_sampling_weight(&table.names[column]));
    let matters = |&column: &usize| {
        !table.is_ignored(column) && table.sample_numbers(column).any(|value| value != 1.0)
    };
    let Some(column) = table.named_weight_columns().chain(called).find(matters) else {
        return Ok(());
    };
    let message = format_args!(
        "training rows take no counts or weights. Pass {} to count each once, which leaves a target's as they are, \
         or estimate from a classifier's scores, whose holdout can be weighted",
        table.input.advice(&[(Setting::Ignore, &table.names[column])])
    );
    Err(table.column_error(ErrorKind::Columns, column, message))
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
    /// Each row's cluster as a number, if some cluster has several rows. Its column is no feature.
    pub clusters: Option<Vec<usize>>,
}

impl LabelledFeatures {
    /// Reads features whose labels are in the file `labels`, or else in the column that the
    /// options name, or the one called `label`, or the last.
    ///
    /// A LIBSVM file of over 200 features gives one [`Column::Sparse`], unless the options name a feature to ignore
    /// or to make categorical.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, has no label or feature column, has a bad cell, or is past a limit.
    pub fn read(input: &Input, labels: Option<&Input>) -> Result<Self> {
        let options = input.options();
        let names_feature = options
            .ignore
            .iter()
            .chain(&options.categorical)
            .chain(&options.label)
            .any(|name| name.starts_with("feature_"));
        let packs = |extent: Extent| extent.width() > MOST_DENSE_FEATURES && !names_feature;
        let table = Table::open_packed(input, packs)?;
        let packed = table.traits.sparse.filter(|&extent| packs(extent));
        Self::of_table(input, table, labels, packed)
    }

    fn of_table(
        input: &Input,
        table: Table,
        labels: Option<&Input>,
        packed: Option<Extent>,
    ) -> Result<Self> {
        let options = input.options();
        let named = |name: &String| table.find_own(name);
        if let Some(name) = options.categorical.iter().find(|name| named(name).is_none()) {
            return Err(table
                .no_such_column(name, &format!(" for {}", input.setting(Setting::Categorical))));
        }
        for name in options.ignore.iter().filter(|name| named(name).is_none()) {
            input.warn(format_args!("there is no column {} to ignore", quoted(name)));
        }
        check_weights(&table)?;
        let column = match label_column(&table) {
            None if labels.is_none() => last_as_label(&table)?,
            named => named,
        };
        let (mut labels, label) = match (labels, column) {
            (Some(file), _) => (Labels::read_file(file)?, None),
            (None, Some(column)) => (Labels::new(&table, column), Some(column)),
            (None, None) => return Err(missing_label_column(&table)),
        };
        let features =
            table.columns_besides(&[label, label_column(&table), clusters::stated(&table)]);
        if features.is_empty() {
            let message = format!(
                "there is no column of features beside the label; is the {} another?",
                input.setting(Setting::Separator)
            );
            return Err(input.error(ErrorKind::Columns, message));
        }
        let categorical: Vec<_> = options.categorical.iter().map(named).collect();
        let is_text = |&Source { column, element }: &Source| {
            element.is_none()
                && (!table.is_numeric(column)
                    || categorical.contains(&Some(column))
                    || table.traits.categorical.contains(&column))
        };
        let (feature_names, features): (Vec<_>, Vec<_>) =
            features.into_iter().flat_map(|column| sources(&table, column)).unzip();
        let mut columns: Vec<Column> = features.iter().map(is_text).map(Column::empty).collect();

        if let Some(extent) = packed {
            columns = vec![Column::Sparse { width: extent.width(), rows: Vec::new() }];
        }

        let mut ids = Ids::new(&table, label, &categorical);
        let mut n_rows = 0;
        while let Some(block) = table.next_block()? {
            if let Some(extent) = packed {
                columns[0].extend_sparse(&table, &block, &[], extent)?;
            }
            n_rows += block.n_rows();
            if (n_rows * features.len()) as u64 > MAX_CELLS {
                return Err(input.error(
                    ErrorKind::Limit,
                    format_args!("there are more cells than the limit of {MAX_CELLS}"),
                ));
            }
            ids.add(&block);
            extend_each(&mut columns, &features, &table, &block)?;
            if let Some(column) = label {
                block.rows().try_for_each(|row| labels.push(&table, row, column))?;
            }
        }
        for (values, name) in columns.iter().zip(&feature_names) {
            values.warn_of_twins(input, name);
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
        let (cluster, clusters) = ids.finish(&table, n_rows, features.len())?.unzip();
        let has_values = |(name, column): &(String, Column)| {
            if cluster.is_some_and(|column| table.names[column] == *name) {
                input.warn(format_args!(
                    "column {} was taken for clusters, and is not a feature; if it is one, pass {}",
                    quoted(name),
                    input.advice(&[(Setting::Categorical, name)])
                ));
                return false;
            }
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
            columns: feature_names.into_iter().zip(columns).filter(has_values).collect(),
            classes: index.to_classes(input)?,
            labels: labels.encode(&index, n_rows, input)?,
            clusters,
            label_name: label.map(|column| table.names[column].clone()),
        })
    }
}
