//! What a holdout's labels say about the order of its classes.

use std::collections::BTreeSet;

use ls_core::Posteriors;

use super::layout::{Form, Layout, Naming};
use crate::error::{ErrorKind, Result, listed, quoted};
use crate::options::Setting;
use crate::table::Table;

/// A difference in mean score that a useless classifier does not reach by chance.
const CLEAR_GAP: f64 = 0.05;

impl Layout {
    /// Refuses an order that the labels contradict, unless the user has stated it.
    pub(super) fn check_order(
        &self,
        table: &Table,
        posteriors: &Posteriors,
        labels: &[usize],
    ) -> Result<()> {
        let (input, classes) = (&table.input, &self.classes.names);
        let options = input.options();
        let message = match self.form {
            Form::Score { positive, .. }
                if options.positive.is_none() && gap(posteriors, labels, positive) < -CLEAR_GAP =>
            {
                let advice = match self.naming {
                    Naming::Classes => "name the column for its own class".to_owned(),
                    _ => format!(
                        "name its class with {}",
                        input.advice(&[(Setting::Positive, &classes[1 - positive])])
                    ),
                };
                format!(
                    "the score was taken for that of {}, but is lower on its rows; {advice}",
                    quoted(&classes[positive])
                )
            }
            Form::Columns(_) | Form::Vector { .. } if options.classes.is_empty() => {
                let Some(order) = posteriors.better_order(labels) else { return Ok(()) };
                let all = Vec::from_iter(0..classes.len());
                format!(
                    "the columns seem to be in another order: they were taken for {}, but the labels fit {} far better; \
                     pass {} to read them so, or {} to keep them",
                    listed(classes),
                    listed(order.iter().map(|&class| &classes[class])),
                    self.choice(table, table.has_header, &all, &order),
                    self.choice(table, table.has_header, &all, &all)
                )
            }
            _ => return Ok(()),
        };
        Err(input.error(ErrorKind::Ambiguous, message))
    }

    pub(super) fn unseen_advice(&self, table: &Table, labels: &[usize]) -> Option<String> {
        let seen = Vec::from_iter(BTreeSet::from_iter(labels.iter().copied()));
        let can_choose = match self.form {
            Form::Columns(_) => true,
            Form::Vector { .. } => self.classes.is_numeric(),
            _ => false,
        };
        (can_choose && (2..self.classes.len()).contains(&seen.len())).then(|| {
            format!(
                "if only the labelled classes occur, pass {}",
                self.choice(table, true, &seen, &seen)
            )
        })
    }

    /// The settings that read the columns of some classes as those of others.
    fn choice(
        &self,
        table: &Table,
        names_columns: bool,
        columns_of: &[usize],
        classes: &[usize],
    ) -> String {
        let classes =
            Vec::from_iter(classes.iter().map(|&class| &*self.classes.names[class])).join(",");
        match &self.form {
            Form::Columns(all) if names_columns && !all.iter().any(|&i| table.is_unnamed(i)) => {
                let columns =
                    table.joined(&Vec::from_iter(columns_of.iter().map(|&class| all[class])));
                table.input.advice(&[(Setting::ScoreColumns, columns), (Setting::Classes, classes)])
            }
            _ => table.input.advice(&[(Setting::Classes, classes)]),
        }
    }
}

/// How much higher one class's score is on its own rows than on those of the other.
fn gap(posteriors: &Posteriors, labels: &[usize], positive: usize) -> f64 {
    let mut sums = [0.0; 2];
    let mut counts = [0.0; 2];
    for (row, &label) in posteriors.rows().zip(labels) {
        sums[label] += row[positive];
        counts[label] += 1.0;
    }
    sums[positive] / counts[positive] - sums[1 - positive] / counts[1 - positive]
}
