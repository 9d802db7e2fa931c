//! The layouts in which a row holds its scores.

use crate::classes::ClassIndex;
use crate::error::{listed, quoted};
use crate::table::Table;

/// As `ls-core` allows a row's sum to be off.
pub(super) const SUM_TOLERANCE: f64 = 0.02;

#[derive(Debug)]
pub(super) enum Form {
    /// The column of each class.
    Columns(Vec<usize>),
    /// One column, for one class of two.
    Score { column: usize, positive: usize },
    /// One column of predicted labels, or of other verdicts.
    Predicted(usize),
    /// A vector of `len` scores in one cell, and the position of each class in it.
    Vector { column: usize, len: usize, positions: Vec<usize> },
    /// Classes with their scores, in one cell.
    Listed(usize),
    /// Columns of classes, each with the column of their scores. A cell may hold a list. No score
    /// is below `floor`, if that is what showed the layout.
    Paired { columns: Vec<(usize, usize)>, floor: f64 },
}

impl Form {
    /// The columns that the output's scores replace.
    pub(super) fn columns(&self) -> Vec<usize> {
        match self {
            Self::Columns(columns) => columns.clone(),
            Self::Paired { columns, .. } => columns.iter().map(|pair| pair.1).collect(),
            &(Self::Score { column, .. }
            | Self::Predicted(column)
            | Self::Vector { column, .. }
            | Self::Listed(column)) => vec![column],
        }
    }

    pub(super) fn positive(&self) -> Option<usize> {
        if let Self::Score { positive, .. } = self { Some(*positive) } else { None }
    }

    /// The first column that says which class a score is of.
    pub(super) fn class_column(&self) -> Option<usize> {
        if let Self::Paired { columns, .. } = self { Some(columns[0].0) } else { None }
    }

    pub(super) fn is_paired(&self) -> bool {
        matches!(self, Self::Paired { .. } | Self::Listed(_))
    }

    pub(super) fn describe(&self, table: &Table, classes: &ClassIndex) -> String {
        let name = |column: usize| match table.has_header {
            true => quoted(&table.names[column]),
            false => format!("column {}", column + 1),
        };
        let layout = match *self {
            Self::Columns(ref columns) => {
                let names = || columns.iter().map(|&column| &table.names[column]);
                match table.has_header
                    && names().zip(&classes.names).all(|(name, class)| name.contains(class))
                {
                    true => "a column for each class".to_owned(),
                    false => format!("columns for {}", listed(&classes.names)),
                }
            }
            Self::Score { column, positive } => {
                format!("the score of {} in {}", quoted(&classes.names[positive]), name(column))
            }
            Self::Predicted(column) => format!("verdicts in {}", name(column)),
            Self::Vector { column, .. } => {
                format!("a vector for {} in {}", listed(&classes.names), name(column))
            }
            Self::Listed(column) => format!("classes with their scores in {}", name(column)),
            Self::Paired { ref columns, .. } => {
                let more = if columns.len() > 1 { ", and more such pairs" } else { "" };
                format!(
                    "a class in {} and its score in {}{more}",
                    name(columns[0].0),
                    name(columns[0].1)
                )
            }
        };
        let logits = if table.input.options().logits { ", as logits" } else { "" };
        format!("{}: {layout}{logits}", table.traits.format)
    }
}
