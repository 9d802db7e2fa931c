//! The columns of a table among which its scores are looked for.

use super::layout::{Form, Layout, Naming, SUM_TOLERANCE, Scaling};
use super::names::{Wrapping, is_series};
use crate::block::Row;
use crate::classes::ClassIndex;
use crate::error::listed;
use crate::lists::List;
use crate::table::Table;

/// A class's column exceeds what the others leave by rounding alone, and so by less than this share
/// of its own total. An unrelated column exceeds it by nearly all.
const LARGEST_EXCESS: f64 = 0.25;
const ROUNDING: f64 = 1e-9;

pub(super) struct Binder<'a> {
    pub(super) table: &'a Table,
    /// The columns that have no other use.
    pub(super) free: Vec<usize>,
    /// Those that may hold scores: the ones that the options name, or else all.
    pub(super) scores: Vec<usize>,
    pub(super) is_stated: bool,
    /// The label column, if its labels could instead be predictions.
    pub(super) spare: Option<usize>,
}

impl<'a> Binder<'a> {
    pub(super) fn new(table: &'a Table, taken: &[Option<usize>], spare: Option<usize>) -> Self {
        let mut free = table.columns_besides(&[taken, &[crate::clusters::stated(table)]].concat());
        // One name may head several columns of scores.
        for column in (1..table.width()).filter(|&i| table.is_unnamed(i) && table.has_fractions(i))
        {
            if let Ok(before) = free.binary_search(&(column - 1)) {
                free.insert(before + 1, column);
            }
        }
        let mut stated = table.find_each(&table.input.options().score_columns);
        stated.retain(|&column| !taken.contains(&Some(column)));
        let is_stated = !stated.is_empty();
        Self {
            table,
            scores: if is_stated { stated } else { free.clone() },
            free,
            is_stated,
            spare,
        }
    }

    /// The column of verdicts and those of classes that the options name, if this table has them.
    pub(super) fn stated_verdict(&self) -> Option<usize> {
        let column = self.table.find_own(self.table.input.options().verdict.as_ref()?)?;
        (self.free.contains(&column) || self.spare == Some(column)).then_some(column)
    }

    pub(super) fn stated_classes(&self) -> Vec<usize> {
        self.table.find_each(&self.table.input.options().class_columns)
    }

    /// Each file uses the named columns that it has. Having none may be a slip.
    pub(super) fn warn_of_absent_columns(&self) {
        let options = self.table.input.options();
        let names = Vec::from_iter(options.score_columns.iter().chain(&options.verdict));
        if !(names.is_empty()
            || self.is_stated
            || self.stated_verdict().is_some()
            || self.free.len() == 1)
        {
            let names = listed(names);
            self.table
                .input
                .warn(format_args!("it has no free column {names}, so its scores were looked for"));
        }
    }

    pub(super) fn layout(&self, form: Form, classes: &ClassIndex, naming: Naming) -> Layout {
        let options = self.table.input.options();
        let scaling = match &form {
            _ if options.normalize => Scaling::All,
            Form::Columns(_) if self.is_stated => Scaling::Up,
            Form::Vector { len, positions, .. }
                if positions.len() < *len && !options.classes.is_empty() =>
            {
                Scaling::Up
            }
            _ => Scaling::None,
        };
        let is_pointed_at = self.is_stated || form.columns().len() == self.free.len();
        // Under other names than the classes', all the columns of a table may still be in any order.
        let naming = match form {
            Form::Columns(_) | Form::Paired(_) if !self.is_stated => naming,
            _ if is_pointed_at => naming.max(Naming::Scores),
            _ => naming,
        };
        Layout {
            is_positional: matches!(form, Form::Vector { .. }),
            form,
            classes: classes.clone(),
            naming,
            scaling,
            is_class_open: false,
            verdicts: None,
        }
    }

    pub(super) fn name(&self, column: usize) -> &'a str {
        &self.table.names[column]
    }

    pub(super) fn is_series(&self, columns: &[usize]) -> bool {
        self.table.has_header && is_series(&Vec::from_iter(columns.iter().map(|&i| self.name(i))))
    }

    /// The columns of numbers that are not all whole.
    pub(super) fn fractions(&self) -> Vec<usize> {
        let has_fractions = |&i: &usize| self.table.has_fractions(i) && self.table.is_numeric(i);
        self.scores.iter().copied().filter(has_fractions).collect()
    }

    /// Whether a column could hold scores, for all that its values show.
    pub(super) fn is_in_range(&self, column: usize) -> bool {
        self.table.input.options().logits || self.table.is_share(column)
    }

    pub(super) fn sum(&self, row: Row<'_>, columns: &[usize]) -> f64 {
        columns.iter().filter_map(|&i| row.number(i, self.table.mark)).sum()
    }

    /// Whether most rows do. One that does not is an error when it is read.
    pub(super) fn sum_to_one(&self, columns: &[usize]) -> bool {
        let rows = self.table.sample();
        let fits = |row: &Row<'_>| (self.sum(*row, columns) - 1.0).abs() <= SUM_TOLERANCE;
        10 * rows.clone().filter(fits).count() > 9 * rows.count()
    }

    pub(super) fn first_list(&self, column: usize) -> Option<List> {
        let row = self.table.sample().find(|row| !row.is_missing(column))?;
        row.list(column).filter(|_| !row.looks_numeric(column))
    }

    /// The columns in which every cell names a class or, with `in_lists`, a list of them.
    pub(super) fn class_columns(&self, classes: &ClassIndex, in_lists: bool) -> Vec<usize> {
        let holds_classes = |&column: &usize| {
            let is_class = |name: &str| classes.find_mangled(name).is_some();
            let mut known = self.table.sample().filter(|row| !row.is_missing(column)).peekable();
            known.peek().is_some()
                && known.all(|row| match is_class(&row.text(column)) {
                    true => !in_lists,
                    false => in_lists && row.names(column).iter().all(|name| is_class(name)),
                })
        };
        self.free.iter().copied().chain(self.spare).filter(holds_classes).collect()
    }

    /// The columns in the wrapping of some classes' columns that hold the scores of other classes.
    pub(super) fn strays(&self, wrapping: &Wrapping, columns: &[usize]) -> Vec<usize> {
        let table = self.table;
        // A class takes no more probability than the known classes leave.
        let fits = |column: usize| {
            let (mut excess, mut total) = (0.0, 0.0);
            for row in table.sample() {
                let score = self.sum(row, &[column]);
                excess += (score - (1.0 - self.sum(row, columns))).max(0.0);
                total += score;
            }
            table.is_share(column) && excess <= LARGEST_EXCESS * total + ROUNDING
        };
        let is_stray = |&column: &usize| {
            !columns.contains(&column)
                && wrapping.strip(self.name(column)).is_some()
                && table.is_numeric(column)
                && if table.input.options().logits {
                    table.has_fractions(column)
                } else {
                    fits(column)
                }
        };
        self.scores.iter().copied().filter(is_stray).collect()
    }
}
