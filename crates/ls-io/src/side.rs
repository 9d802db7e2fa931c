//! What travels beside a chunk's numbers: places, labels, groups, weights and carried columns.

use std::borrow::Cow;
use std::sync::Arc;

use crate::block::{Block, Row};
use crate::classes::ClassIndex;
use crate::clusters;
use crate::error::{Error, ErrorKind, Result};
use crate::labels::{TargetLabels, check_not_predicted, label_column};
use crate::options::Setting;
use crate::samples::Samples;
use crate::table::Table;
use crate::texts::Texts;
use crate::weights::Unused;

/// The columns that are added to picked rows: the row's number in the target, from 1; one over the
/// chance that it had; and how many rows were picked of how many, as in "100 of 5000".
pub(crate) const PICK_ROW: &str = "pick_row";
pub(crate) const PICK_WEIGHT: &str = "pick_weight";
pub(crate) const PICK_SIZE: &str = "pick_size";

/// The columns of a target that have a part to play beside its scores or features.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Roles {
    pub(crate) label: Option<usize>,
    pub(crate) group: Option<usize>,
    count: Option<usize>,
    weight: Option<usize>,
    id: Option<usize>,
    pub(crate) pick_row: Option<usize>,
    pub(crate) pick_weight: Option<usize>,
    /// The settings that name this table's counts and weights.
    settings: [Setting; 2],
}

impl Roles {
    pub(crate) fn find(table: &Table, group: Option<&str>) -> Result<Self> {
        let options = table.input.options();
        let roles = Self {
            label: label_column(table),
            group: table.require(group, Setting::Group)?,
            count: table.require(options.count.as_deref(), Setting::Count)?,
            weight: table.require(options.weight.as_deref(), Setting::Weight)?,
            id: table.require(options.id.as_deref(), Setting::Id)?,
            pick_row: None,
            pick_weight: None,
            settings: [Setting::Count, Setting::Weight],
        };
        roles.checked(table)
    }

    /// Those of a holdout. Failing counts and weights of its own, it has the target's if it has their columns.
    pub(crate) fn of_holdout(table: &Table, label: Option<usize>) -> Result<Self> {
        let options = table.input.options();
        let shared = |name: &Option<String>| {
            table
                .named(name.as_ref()?)
                .filter(|&column| table.has_header && !table.is_ignored(column))
        };
        let count = table.require(options.holdout_count.as_deref(), Setting::HoldoutCount)?;
        let weight = table.require(options.holdout_weight.as_deref(), Setting::HoldoutWeight)?;
        let roles = Self {
            label,
            group: None,
            count: count.or(shared(&options.count).filter(|&column| weight != Some(column))),
            weight: weight.or(shared(&options.weight).filter(|&column| count != Some(column))),
            id: None,
            pick_row: table.named(PICK_ROW),
            pick_weight: table
                .named(PICK_WEIGHT)
                .filter(|&column| weight != Some(column) && !table.is_ignored(column)),
            settings: [Setting::HoldoutCount, Setting::HoldoutWeight],
        };
        roles.checked(table)
    }

    fn checked(self, table: &Table) -> Result<Self> {
        if let Some(column) = self.count.filter(|_| self.count == self.weight) {
            let [count, weight] = self.settings.map(|setting| table.input.setting(setting));
            let message = format_args!("it cannot be both {count} and {weight}; pass one of them");
            return Err(table.column_error(ErrorKind::Columns, column, message));
        }
        Ok(self)
    }

    /// The columns of counts and of weights, each with the setting that names it.
    pub(crate) fn masses(self) -> impl Iterator<Item = (usize, Setting)> {
        [self.count, self.weight]
            .into_iter()
            .zip(self.settings)
            .filter_map(|(column, setting)| Some((column?, setting)))
    }

    /// A row's count, and its weight with any pick weight.
    pub(crate) fn count_and_weight(self, table: &Table, row: Row<'_>) -> Result<(f64, f64)> {
        let number = |column: Option<usize>| {
            let value = column.map_or(Ok(1.0), |column| table.number(row, column, &""))?;
            match column.filter(|_| !(0.0..=f64::MAX).contains(&value)) {
                Some(column) => {
                    let message = format_args!("it is {value}; it must be finite, and at least 0");
                    Err(table.cell_error(ErrorKind::Value, row, column, message))
                }
                None => Ok(value),
            }
        };
        Ok((number(self.count)?, number(self.weight)? * number(self.pick_weight)?))
    }

    /// As `find`, for scores, which may have been picked for labelling.
    pub(crate) fn with_picks(table: &Table, group: Option<&str>) -> Result<Self> {
        let roles = Self::find(table, group)?;
        let pick_weight = table.named(PICK_WEIGHT).filter(|&column| roles.weight != Some(column));
        if let (Some(label), None) = (roles.label, pick_weight) {
            check_not_predicted(table, label)?;
        }
        Ok(Self { pick_row: table.named(PICK_ROW), pick_weight, ..roles })
    }

    pub(crate) fn columns(self) -> [Option<usize>; 7] {
        [self.label, self.group, self.count, self.weight, self.id, self.pick_row, self.pick_weight]
    }
}

/// The columns of a target file that are not its scores or features.
#[derive(Debug)]
pub struct SideColumns {
    names: Vec<String>,
    others: Vec<usize>,
    is_carrying: bool,
    pub(crate) roles: Roles,
    /// Whether all rows were picked. They then stand for the target by their pick weights.
    is_picks_alone: bool,
    unused: Unused,
    cluster: Option<(Arc<str>, usize)>,
    /// The column of the deployed model's own decisions.
    pub(crate) decision: Option<usize>,
    /// The id, or else all that have no other part to play.
    telling: Arc<[(String, usize)]>,
    labels: TargetLabels,
}

impl SideColumns {
    pub(crate) fn new(
        table: &Table,
        used: &[usize],
        roles: Roles,
        classes: ClassIndex,
        are_features: bool,
    ) -> Self {
        let mut is_used = vec![false; table.width()];
        for &column in used {
            is_used[column] = true;
        }
        let is_padding =
            |i: usize| table.names[i].is_empty() && table.sample().all(|row| row.is_empty(i));
        let others: Vec<usize> = (0..table.width())
            .filter(|&i| (!is_used[i] || table.input.options().keep_scores) && !is_padding(i))
            .collect();
        let name = |&i: &usize| {
            if table.has_header || table.names[i] == Samples::COLUMN {
                table.names[i].clone()
            } else {
                format!("column_{}", i + 1)
            }
        };
        let options = table.input.options();
        let taken = roles.columns();
        let mut spare = Vec::from_iter(
            (0..table.width()).filter(|&i| !is_used[i] && !taken.contains(&Some(i))),
        );
        let is_heeded = |&i: &usize| !table.is_ignored(i) && !table.traits.index.contains(&i);
        let heeded = Vec::from_iter(spare.iter().copied().filter(is_heeded));
        // An id is ignored as a matter of course where it would otherwise be a feature.
        spare.retain(|&i| are_features || !table.is_ignored(i));
        let (mut unused, mut cluster) = (Unused::default(), None);
        if !options.row_by_row {
            unused = Unused::find(
                table,
                &heeded,
                [roles.count.is_some(), roles.weight.is_some()],
                roles.settings,
            );
            cluster = clusters::find(table, &spare, roles.count.is_some())
                .map(|column| (table.names[column].as_str().into(), column));
        }
        let telling = match roles.id.zip(table.input.options().id.clone()) {
            Some((column, name)) => vec![(name, column)],
            None => {
                let free =
                    table.columns_besides(&roles.columns()).into_iter().filter(|&i| !is_used[i]);
                free.map(|i| (name(&i), i)).collect()
            }
        };
        Self {
            decision: None,
            telling: telling.into(),
            names: others.iter().map(name).collect(),
            others,
            is_carrying: false,
            is_picks_alone: roles
                .pick_weight
                .is_some_and(|i| table.sample().all(|row| !row.is_missing(i))),
            roles,
            unused,
            cluster,
            labels: TargetLabels::new(classes),
        }
    }

    /// Their names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Keeps these columns' cells in each chunk, for the output, and returns their names.
    pub fn carry(&mut self) -> &[String] {
        self.is_carrying = true;
        &self.names
    }

    /// Whether one of them holds true labels.
    pub fn has_labels(&self) -> bool {
        self.roles.label.is_some()
    }

    /// Whether the file has only rows that were picked for labelling, out of a larger target.
    pub fn is_picks_alone(&self) -> bool {
        self.is_picks_alone
    }

    /// The name of the one that holds clusters, if there is one.
    pub fn cluster(&self) -> Option<&str> {
        self.cluster.as_ref().map(|(name, _)| &**name)
    }

    /// Their cells in a block.
    pub(crate) fn read(&self, table: &Table, block: &Block) -> Result<Side> {
        let numbers =
            |column: Option<usize>| column.map_or(Ok(Vec::new()), |i| table.numbers(block, &[i]));
        self.unused.check(table, block)?;
        let mut side = Side {
            cluster: self.cluster.clone(),
            unknown: Vec::new(),
            block: block.clone(),
            labels: Vec::new(),
            unscored: Vec::new(),
            decisions: self.decision.map_or_else(Vec::new, |i| {
                block.rows().map(|row| self.labels.classes.find(&row.text(i))).collect()
            }),
            telling: Arc::clone(&self.telling),
            groups: Texts::default(),
            counts: numbers(self.roles.count)?,
            weights: numbers(self.roles.weight)?,
            pick_weights: Vec::new(),
            carried: if self.is_carrying { self.others.clone() } else { Vec::new() },
        };
        if let Some(column) = self.roles.label {
            side.labels = vec![None; block.n_rows()];
            for (index, row) in block.rows().enumerate() {
                if let Some(label) = self.labels.find(table, row, column)? {
                    side.set_label(index, label, self.labels.classes.len());
                }
            }
        }
        if let Some(column) = self.roles.group {
            for row in block.rows() {
                side.groups.push(&row.word(column));
            }
        }
        match self.roles.pick_weight {
            Some(column) if self.is_picks_alone => {
                side.weights.resize(block.n_rows(), 1.0);
                for (weight, row) in side.weights.iter_mut().zip(block.rows()) {
                    *weight *= pick_weight(table, row, column)?;
                }
            }
            Some(column) => {
                for row in block.rows() {
                    let weight = (!row.is_missing(column)).then(|| pick_weight(table, row, column));
                    side.pick_weights.push(weight.transpose()?);
                }
            }
            None => {}
        }
        Ok(side)
    }
}

pub(crate) fn cluster_name(row: Row<'_>, column: usize) -> Cow<'_, str> {
    if row.has_no_word(column) { Cow::Borrowed("") } else { row.word(column) }
}

pub(crate) fn pick_weight(table: &Table, row: Row<'_>, column: usize) -> Result<f64> {
    let weight = table.number(row, column, &"")?;
    if (1.0..=1e15).contains(&weight) {
        return Ok(weight);
    }
    let message = format_args!("{weight} is no pick weight; leave this column as it was written");
    Err(table.cell_error(ErrorKind::Value, row, column, message))
}

/// The cells of [`SideColumns`] for one chunk of rows.
#[derive(Debug)]
pub struct Side {
    pub(crate) block: Block,
    pub(crate) labels: Vec<Option<usize>>,
    unknown: Vec<bool>,
    cluster: Option<(Arc<str>, usize)>,
    decisions: Vec<Option<usize>>,
    pub(crate) unscored: Vec<bool>,
    telling: Arc<[(String, usize)]>,
    groups: Texts,
    counts: Vec<f64>,
    weights: Vec<f64>,
    pub(crate) pick_weights: Vec<Option<f64>>,
    /// The block's columns that go to the output.
    pub(crate) carried: Vec<usize>,
}

impl Side {
    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.block.n_rows()
    }

    /// Each row's true class, or `None` if it is missing or no known class. Empty if the file has
    /// no label column.
    pub fn labels(&self) -> &[Option<usize>] {
        &self.labels
    }

    /// Whether each row's label is of a new class. Empty if none is.
    pub fn unknown(&self) -> &[bool] {
        &self.unknown
    }

    /// A label of a new class is the number of classes.
    pub(crate) fn set_label(&mut self, row: usize, label: usize, n_classes: usize) {
        self.labels[row] = Some(label).filter(|&label| label < n_classes);
        if label == n_classes || !self.unknown.is_empty() {
            self.unknown.resize(self.n_rows(), false);
            self.unknown[row] = label == n_classes;
        }
    }

    /// The name of the column of clusters, if there is one, and each row's cluster, which is empty if it is missing.
    pub fn clusters(&self) -> Option<(&str, impl Iterator<Item = Cow<'_, str>>)> {
        let (name, column) = self.cluster.as_ref()?;
        Some((&**name, self.block.rows().map(|row| cluster_name(row, *column))))
    }

    /// The class that the deployed model decided on for each row, or `None` if that is missing or no class.
    /// Empty if the file has no such column.
    pub fn decisions(&self) -> &[Option<usize>] {
        &self.decisions
    }

    /// Whether each row has a verdict that the holdout lacks, so that its probabilities only stand in. Empty unless
    /// the file has verdicts.
    pub fn unscored(&self) -> &[bool] {
        &self.unscored
    }

    /// The columns that can tell one row from another, each with its text in a given row. They are that of
    /// [`Options::id`](crate::Options::id), or else all that are not ignored and have no other part to play.
    pub fn other_columns<'a>(
        &'a self,
    ) -> impl Iterator<Item = (&'a str, impl Fn(usize) -> Cow<'a, str>)> {
        self.telling
            .iter()
            .map(|(name, column)| (name.as_str(), |row| self.block.row(row).word(*column)))
    }

    /// Each row's group. Empty if the reader has no group column.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.groups.len()).map(|row| self.groups.get(row))
    }

    /// Each row's count, if the options name a column of them. Only that it is a number is checked.
    pub fn counts(&self) -> Option<&[f64]> {
        (!self.counts.is_empty()).then_some(&self.counts)
    }

    /// Each row's sampling weight, in the same way. In a file of picked rows alone, it includes the
    /// pick weight.
    pub fn weights(&self) -> Option<&[f64]> {
        (!self.weights.is_empty()).then_some(&self.weights)
    }

    /// The pick weight of each row that was picked for labelling. Empty unless the file has picked
    /// rows among others.
    pub fn pick_weights(&self) -> &[Option<f64>] {
        &self.pick_weights
    }

    /// An error that names the file and the line of one of these rows.
    pub fn error_at(&self, row: usize, message: impl std::fmt::Display) -> Error {
        if row < self.n_rows() {
            self.block.row(row).error(ErrorKind::Value, message)
        } else {
            self.block.error(ErrorKind::Value, message)
        }
    }
}
