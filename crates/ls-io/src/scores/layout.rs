//! The ways in which a row holds its scores.

use ls_core::Verdicts;
use serde::{Deserialize, Serialize};

use crate::classes::ClassIndex;
use crate::error::{listed, quoted};
use crate::options::Setting;
use crate::table::Table;

/// As `ls-core` allows a row's sum to be off.
pub(super) const SUM_TOLERANCE: f64 = 0.02;

/// Where the scores are. A column is its position in one table, or its name for another.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Form<C = usize> {
    /// The column of each class.
    Columns(Vec<C>),
    /// One column, for one class of two.
    Score { column: C, positive: usize },
    /// One column of predicted labels, or of other verdicts.
    Verdicts(C),
    /// A vector of `len` scores in one cell, and the position of each class in it.
    Vector { column: C, len: usize, positions: Vec<usize> },
    /// Classes with their scores, in one cell.
    Listed(C),
    /// Columns of classes, each with the column of their scores. A cell may hold a list.
    Paired(Vec<(C, C)>),
}

impl<C: Clone> Form<C> {
    /// The columns that the output's scores replace.
    pub(super) fn columns(&self) -> Vec<C> {
        match self {
            Self::Columns(columns) => columns.clone(),
            Self::Paired(pairs) => pairs.iter().map(|pair| pair.1.clone()).collect(),
            Self::Score { column, .. }
            | Self::Verdicts(column)
            | Self::Vector { column, .. }
            | Self::Listed(column) => vec![column.clone()],
        }
    }

    /// The columns that say which class a score is of.
    pub(super) fn class_columns(&self) -> Vec<C> {
        let Self::Paired(pairs) = self else { return Vec::new() };
        pairs.iter().map(|pair| pair.0.clone()).collect()
    }

    pub(super) fn positive(&self) -> Option<usize> {
        if let Self::Score { positive, .. } = self { Some(*positive) } else { None }
    }

    /// The same form in other columns, if each has a counterpart.
    pub(super) fn map<D>(&self, to: impl Fn(&C) -> Option<D>) -> Option<Form<D>> {
        Some(match self {
            Self::Columns(columns) => Form::Columns(columns.iter().map(to).collect::<Option<_>>()?),
            &Self::Score { ref column, positive } => Form::Score { column: to(column)?, positive },
            Self::Verdicts(column) => Form::Verdicts(to(column)?),
            Self::Vector { column, len, positions } => {
                Form::Vector { column: to(column)?, len: *len, positions: positions.clone() }
            }
            Self::Listed(column) => Form::Listed(to(column)?),
            Self::Paired(pairs) => Form::Paired(
                pairs
                    .iter()
                    .map(|(class, score)| to(class).zip(to(score)))
                    .collect::<Option<_>>()?,
            ),
        })
    }
}

/// What names, flags and types say of some columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Naming {
    Nothing,
    /// That they hold scores or verdicts.
    Scores,
    /// Also the class of each.
    Classes,
}

/// Which rows are scaled to sum to 1.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Scaling {
    None,
    /// Those that fall short, since the user has chosen some of a classifier's classes.
    Up,
    All,
}

/// One way to read a table.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub(super) form: Form,
    pub(super) classes: ClassIndex,
    pub(super) naming: Naming,
    pub(super) scaling: Scaling,
    /// Whether the class of each score is known only by its position.
    pub(super) is_positional: bool,
    /// Whether nothing says which class a single score is of.
    pub(super) is_class_open: bool,
    /// What the verdicts stand for and their names, once that is known, and what stands in for any other.
    pub(super) verdicts: Option<(Verdicts, ClassIndex, Vec<f64>)>,
}

impl Layout {
    pub(super) fn has_verdicts(&self) -> bool {
        matches!(self.form, Form::Verdicts(_))
    }

    /// Whether both are readings of some of the same cells.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let others = other.form.columns();
        self.form.columns().iter().any(|column| others.contains(column))
    }

    /// The settings that state it, as a user would type them. If its class is open, there are two choices.
    pub(super) fn choices(&self, table: &Table) -> Vec<String> {
        let scores = (Setting::ScoreColumns, table.joined(&self.form.columns()));
        let classes = &self.classes.names;
        let choices = match &self.form {
            Form::Verdicts(_) => vec![vec![(Setting::Verdict, scores.1)]],
            Form::Score { .. } if self.is_class_open => {
                let with =
                    |class: &String| vec![scores.clone(), (Setting::Positive, class.clone())];
                classes.iter().rev().map(with).collect()
            }
            Form::Paired(_) => {
                vec![vec![scores, (Setting::ClassColumn, table.joined(&self.form.class_columns()))]]
            }
            Form::Columns(_) if self.is_positional => {
                vec![vec![scores, (Setting::Classes, classes.join(","))]]
            }
            _ => vec![vec![scores]],
        };
        choices.iter().map(|settings| table.input.advice(settings)).collect()
    }

    pub(super) fn describe(&self, table: &Table) -> String {
        let name = |column: usize| match table.has_header {
            true => quoted(&table.names[column]),
            false => format!("column {}", column + 1),
        };
        let classes = &self.classes.names;
        match self.form {
            Form::Columns(ref columns) if self.is_positional => {
                format!(
                    "{} for {}",
                    listed(columns.iter().map(|&i| &table.names[i])),
                    listed(classes)
                )
            }
            Form::Columns(ref columns) => {
                format!("a column for each class, such as {}", name(columns[0]))
            }
            Form::Score { column, .. } if self.is_class_open => {
                format!("a score in {}", name(column))
            }
            Form::Score { column, positive } => {
                format!("the score of {} in {}", quoted(&classes[positive]), name(column))
            }
            Form::Verdicts(column) => format!("verdicts in {}", name(column)),
            Form::Vector { column, .. } => {
                format!("a vector for {} in {}", listed(classes), name(column))
            }
            Form::Listed(column) => format!("classes with their scores in {}", name(column)),
            Form::Paired(ref pairs) => {
                let more = if pairs.len() > 1 { ", and more such pairs" } else { "" };
                format!(
                    "a class in {} and its score in {}{more}",
                    name(pairs[0].0),
                    name(pairs[0].1)
                )
            }
        }
    }
}
