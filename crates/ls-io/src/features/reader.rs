//! A table of the features that a model was trained on.

use std::collections::{HashMap, HashSet};

use ls_core::Classes;

use super::column::{Column, Source, extend_each, sources};
use crate::block::Block;
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Result, listed};
use crate::formats::Extent;
use crate::input::Input;
use crate::limits::block_rows;
use crate::options::Setting;
use crate::parallel::pipeline;
use crate::samples::Samples;
use crate::side::{Roles, Side, SideColumns};
use crate::table::Table;

/// A feature that is expected so many times is absent about once in a thousand.
const EXPECTED_VALUES: u64 = 7;

/// A table of the features that a model was trained on, in chunks.
pub struct FeatureReader {
    table: Table,
    /// Where each feature is in this file, and whether it is text.
    sources: Vec<Source>,
    are_text: Vec<bool>,
    /// If they were trained on as one sparse column, its indices.
    packed: Option<Extent>,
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
        let packed = if let [(name, false)] = features { Extent::named(name) } else { None };
        let mut table = Table::open_packed(input, |_| packed.is_some())?;
        let spread: Vec<(String, bool)>;
        let mut features = features;
        if let Some((trained, own)) = packed.zip(table.traits.sparse) {
            check_base(input, trained.first, trained.width(), own)?;
            table.names[1] = trained.name();
        } else if let Some(trained) = packed {
            spread = trained.names(input)?.into_iter().map(|name| (name, false)).collect();
            features = &spread;
        } else if let Some(own) = table.traits.sparse {
            let has_zero = features.first().is_some_and(|feature| feature.0 == "feature_0");
            check_base(input, usize::from(!has_zero), features.len(), own)?;
            let present: HashSet<String> = table.names.iter().cloned().collect();
            let names = features.iter().map(|(name, _)| name);
            table.names.extend(
                names
                    .filter(|name| name.starts_with("feature_") && !present.contains(*name))
                    .cloned(),
            );
        }
        let mut roles = Roles::find(&table, input.joined().map(|_| Samples::COLUMN))?;
        let mut label = roles.label.take().or_else(|| table.named(label_name?));
        let whole = table.names.iter().cloned().zip((0..).map(Source::whole));
        let by_name: HashMap<String, Source> =
            whole.chain((0..table.width()).flat_map(|column| sources(&table, column))).collect();
        let named = Vec::from_iter(features.iter().map(|(name, _)| {
            by_name.get(name).copied().or_else(|| table.named(name).map(Source::whole))
        }));
        let found = Vec::from_iter(named.iter().map(|source| source.map(|source| source.column)));
        for (source, len) in named
            .iter()
            .flatten()
            .filter_map(|source| Some((source, source.element.filter(|(index, _)| *index == 0)?.1)))
        {
            if found.iter().filter(|&&column| column == Some(source.column)).count() != len {
                let message =
                    format_args!("its vectors have {len} values, which is more than in training");
                return Err(table.column_error(ErrorKind::Columns, source.column, message));
            }
        }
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
            check_first_row(&table, features)?;
            let (weights, stated_label) = (roles.columns(), label);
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
            if let Some(column) = label.filter(|_| label != stated_label) {
                check_labels(&table, column, classes)?;
            }
            free
        };
        roles.label = label.filter(|label| !columns.contains(label));
        let side = SideColumns::new(
            &table,
            &columns,
            roles,
            ClassIndex::new(input, classes.labels()),
            true,
        );
        Ok(Self {
            sources: columns
                .iter()
                .zip(named)
                .map(|(&column, named)| {
                    named.filter(|source| source.column == column).unwrap_or(Source::whole(column))
                })
                .collect(),
            are_text: features.iter().map(|feature| feature.1).collect(),
            packed,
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
        if let Some(extent) = self.packed {
            let mut values = Column::Sparse { width: extent.width(), rows: Vec::new() };
            let columns: Vec<usize> = self.sources.iter().map(|source| source.column).collect();
            values.extend_sparse(&self.table, &block, &columns, extent)?;
            return Ok(Some((vec![values], side)));
        }
        let mut columns = Vec::from_iter(self.are_text.iter().copied().map(Column::empty));
        extend_each(&mut columns, &self.sources, &self.table, &block)?;
        Ok(Some((columns, side)))
    }

    /// All the rows that are left, of each feature.
    ///
    /// # Errors
    ///
    /// Those of [`next_chunk`](Self::next_chunk).
    pub fn into_columns(mut self) -> Result<Vec<Column>> {
        let mut all: Vec<Column> = Vec::new();
        while let Some((columns, _)) = self.next_chunk(1)? {
            if all.is_empty() {
                all = columns;
            } else {
                all.iter_mut().zip(columns).for_each(|(column, more)| column.append(more));
            }
        }
        Ok(all)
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

/// Features that are named by numbers, in another order, make a header that looks like data.
fn check_first_row(table: &Table, features: &[(String, bool)]) -> Result<()> {
    let is_in_doubt =
        !table.has_header && table.input.options().header.is_none() && features.len() > 2;
    // A training file with no header has no column 0.
    let Some(first) = table
        .sample()
        .next()
        .filter(|_| is_in_doubt && features.iter().any(|(name, _)| name == "0"))
    else {
        return Ok(());
    };
    let cells: HashSet<_> = (0..table.width()).map(|column| first.text(column)).collect();
    if !features.iter().all(|(name, _)| cells.contains(name.as_str())) {
        return Ok(());
    }
    let [header, data] =
        [Setting::Header, Setting::NoHeader].map(|setting| table.input.advice(&[(setting, "")]));
    let message = format_args!(
        "this row has the features' names; pass {header} if it is the header, or {data} if it is data"
    );
    Err(first.error(ErrorKind::Ambiguous, message))
}

/// A column that is left over is taken for the labels, so it must look like them. Otherwise the features may all be one place out.
fn check_labels(table: &Table, column: usize, classes: &Classes<String>) -> Result<()> {
    let index = ClassIndex::new(&table.input, classes.labels());
    let known = Vec::from_iter(table.sample().filter(|row| !row.has_no_word(column)));
    if 2 * known.iter().filter(|row| index.find(&row.word(column)).is_some()).count() >= known.len()
    {
        return Ok(());
    }
    let message = "it has one column more than there are features, and its last does not hold labels, so the columns cannot be \
                   lined up; remove the one that is no feature, or give both files a header";
    Err(table.input.error(ErrorKind::Columns, message))
}

/// An index means the same in every LIBSVM file, so both must count from 0 or both from 1. A file with no index 0
/// counts from 1 if it has an index past training's last, or so many values that a usual feature would be among them.
fn check_base(input: &Input, first: usize, width: usize, own: Extent) -> Result<()> {
    let may_lack_zero =
        first == 0 && own.last < width && own.entries < EXPECTED_VALUES * width as u64;
    if own.first == first || may_lack_zero {
        return Ok(());
    }
    let message = format_args!(
        "its features are counted from {}, and those in training from {first}; save both files with one base or, if both count from 0, write 0:0 after one label of the file that has no index 0",
        own.first
    );
    Err(input.error(ErrorKind::Ambiguous, message))
}

impl std::fmt::Debug for FeatureReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FeatureReader")
            .field("sources", &self.sources)
            .field("side", &self.side)
            .finish_non_exhaustive()
    }
}
