//! The layout of a table for which there is no label yet, so that only its names tell its classes.

use std::collections::BTreeSet;

use ls_core::Verdicts;

use super::binder::Binder;
use super::decoder::verdict;
use super::layout::{Form, Layout, Naming};
use super::names::{Wrapping, is_decision_name, is_verdict_name};
use super::recorded::ScoreForm;
use super::stack_search::open_items;
use crate::classes::ClassIndex;
use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::lists::List;
use crate::options::Setting;
use crate::side::Roles;

/// More different words than this are free text.
const MOST_VERDICTS: usize = 1000;

impl ScoreForm {
    /// The form of a target that rows are to be picked from, before any has a label. If it has verdicts, each different
    /// one is a class.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, or whose names and options do not say which columns have its scores.
    pub fn of_unlabelled(input: &Input) -> Result<Self> {
        let table =
            open_items(input, Some(&ClassIndex::new(input, &input.options().classes)), None)?;
        let binder = Binder::new(&table, &Roles::with_picks(&table, None)?.columns(), None);
        let layout = match binder.stated_verdict() {
            Some(column) => binder.of_verdicts(column),
            None => binder
                .of_probabilities()
                .or_else(|error| binder.of_verdicts(binder.verdict_column(error)?)),
        }?;
        Ok(Self::of(&layout, layout.classes.to_classes(input)?, binder.record(&layout, None)))
    }
}

impl Binder<'_> {
    /// The layout of the stated classes, or else of as many as its columns suggest.
    pub(super) fn of_probabilities(&self) -> Result<Layout> {
        let stated = ClassIndex::new(&self.table.input, &self.table.input.options().classes);
        if stated.len() > 0 {
            return self.alone(&stated, true);
        }
        let fractions = self.fractions();
        let wrapped = Wrapping::usual().map(|wrapping| {
            self.scores
                .iter()
                .filter(|&&i| self.table.is_numeric(i) && wrapping.strip(self.name(i)).is_some())
                .count()
        });
        let lengths = self.scores.iter().filter_map(|&i| match self.first_list(i)? {
            List::Numbers(scores) => Some(scores.len()),
            List::Pairs(pairs) => Some(pairs.len()),
            List::Names(_) => None,
        });
        let shares = fractions.iter().filter(|&&i| self.is_in_range(i)).count();
        let counts =
            wrapped.chain(lengths).chain([shares, fractions.len()]).filter(|&count| count > 2);
        let of_count = |count: usize| self.alone(&self.classes_for(count), false);
        counts.map(of_count).find(Result::is_ok).unwrap_or_else(|| of_count(2))
    }

    /// The one column that is named for verdicts, or the only one there is. `error` says why there are no probabilities.
    fn verdict_column(&self, error: crate::Error) -> Result<usize> {
        let mut columns = self.free.clone();
        columns.retain(|&i| !self.table.has_fractions(i));
        let is_named = |&i: &usize| is_verdict_name(self.name(i)) || is_decision_name(self.name(i));
        match (&Vec::from_iter(columns.iter().copied().filter(is_named))[..], &self.free[..]) {
            (&[column], _) | ([], &[column]) if columns.contains(&column) => Ok(column),
            ([], _) if !self.fractions().is_empty() => Err(error),
            (named, _) => {
                let names = if named.is_empty() { &columns } else { named }
                    .iter()
                    .map(|&i| &self.table.names[i]);
                let choices = self.table.input.choices(Setting::Verdict, names);
                let message = format_args!(
                    "with no labels, nothing shows which column has the verdicts; pass {choices}"
                );
                Err(self.table.input.error(ErrorKind::Ambiguous, message))
            }
        }
    }

    fn of_verdicts(&self, column: usize) -> Result<Layout> {
        let (table, input) = (self.table, &self.table.input);
        let mut words = BTreeSet::new();
        table.each_row(|row| {
            words.insert(verdict(table, row, column)?.into_owned());
            if words.len() > MOST_VERDICTS {
                let message =
                    format_args!("more than {MOST_VERDICTS} different values are no verdicts");
                return Err(table.column_error(ErrorKind::Limit, column, message));
            }
            Ok(())
        })?;
        let mut classes = ClassIndex::new(input, &[]);
        for word in words {
            if classes.find(&word).is_none() {
                classes.push(&word);
            }
        }
        let verdicts = Verdicts::certain(&classes.to_classes(input)?);
        let verdicts =
            verdicts.map_err(|error| table.column_error(ErrorKind::Value, column, error))?;
        let even = vec![1.0 / classes.len() as f64; classes.len()];
        let layout = self.layout(Form::Verdicts(column), &classes, Naming::Scores);
        Ok(Layout { verdicts: Some((verdicts, classes, even)), ..layout })
    }
}
