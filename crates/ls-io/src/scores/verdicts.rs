//! A column of a judge's verdicts, which need not be the classes.

use std::collections::BTreeSet;

use ls_core::{Classes, Verdicts};

use super::binder::Binder;
use super::form::Form;
use super::names::PREDICTED_NAMES;
use crate::block::Row;
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::options::Setting;
use crate::table::Table;

/// Names that show a column to hold verdicts.
const VERDICT_NAMES: [&str; 6] = ["verdict", "judge", "judgement", "judgment", "grade", "rating"];

impl Binder<'_> {
    /// As `for_labels`, for a file that may have verdicts in place of scores.
    pub(super) fn for_labels_or_verdicts(&self, labels: &ClassIndex) -> Result<(Form, ClassIndex)> {
        let input = &self.table.input;
        let stated = &input.options().classes;
        let names = if stated.is_empty() { labels.sorted_names() } else { stated.clone() };
        let classes = ClassIndex::new(input, &names);
        if let Some(column) = self.stated()? {
            return Ok((Form::Predicted(column), classes));
        }
        let bound = self.for_labels(labels);
        if input.options().logits || !self.table.has_header {
            return bound;
        }
        if self.has_scores() {
            return self.beside_verdicts(bound);
        }
        let column = match bound {
            // Grades in half steps have fractions, but are no probabilities.
            Ok((Form::Score { column, .. }, _)) if self.is_named(column, &VERDICT_NAMES) => column,
            Err(error)
                if error.kind() == ErrorKind::Columns
                    || self.free.iter().any(|&i| self.is_named(i, &VERDICT_NAMES)) =>
            {
                match self.likeliest(self.few_valued(&classes), &classes)[..] {
                    [] => return Err(error),
                    [column] => column,
                    ref columns => return Err(self.ambiguous_verdicts(columns)),
                }
            }
            bound => return bound,
        };
        Ok((Form::Predicted(column), classes))
    }

    /// One column of shares is taken for a score, but beside verdicts it may be a cost or a confidence.
    fn beside_verdicts(&self, bound: Result<(Form, ClassIndex)>) -> Result<(Form, ClassIndex)> {
        let Some(&verdict) = self.free.iter().find(|&&i| self.is_named(i, &VERDICT_NAMES)) else {
            return bound;
        };
        let input = &self.table.input;
        let name = quoted(&self.table.names[verdict]);
        let advice = format!(
            "to use the verdicts in {name} instead, pass {}",
            input.advice(&[(Setting::Verdict, &self.table.names[verdict])])
        );
        if let Ok((ref form @ (Form::Score { .. } | Form::Paired { .. }), _)) = bound
            && let [column] = form.columns()[..]
            && column != verdict
            && input.options().positive.is_none()
        {
            input.warn(format_args!(
                "column {} was read as the score; {advice}",
                quoted(&self.table.names[column])
            ));
        }
        bound.map_err(|error| error.with_advice(&advice))
    }

    /// For a target whose holdout had these verdicts.
    pub(super) fn for_verdicts(&self, known: &ClassIndex) -> Result<Form> {
        if let Some(column) = self.stated()? {
            return Ok(Form::Predicted(column));
        }
        let is_mostly_known = |&column: &usize| {
            let rows = self.table.sample();
            2 * rows.clone().filter(|row| known.find(&row.text(column)).is_some()).count()
                > rows.count()
        };
        match self.likeliest(self.free.iter().copied().filter(is_mostly_known).collect(), known)[..]
        {
            [column] => Ok(Form::Predicted(column)),
            [] => {
                let message = format_args!(
                    "no column holds the verdicts {}; name it with {}",
                    listed(&known.names),
                    self.table.input.setting(Setting::Verdict)
                );
                Err(self.table.input.error(ErrorKind::Columns, message))
            }
            ref columns => Err(self.ambiguous_verdicts(columns)),
        }
    }

    fn stated(&self) -> Result<Option<usize>> {
        let input = &self.table.input;
        let column = self.table.require(input.options().verdict.as_deref(), Setting::Verdict)?;
        match column.filter(|column| !self.free.contains(column)) {
            Some(column) => {
                let message = format_args!(
                    "it has another use, so it cannot be {}",
                    input.setting(Setting::Verdict)
                );
                Err(input.error(ErrorKind::Columns, message).in_column(&self.table.names[column]))
            }
            None => Ok(column),
        }
    }

    /// The columns whose few values each come up again and again.
    fn few_valued(&self, classes: &ClassIndex) -> Vec<usize> {
        let most = (classes.len() + Verdicts::MOST_EXTRA).min(self.table.sample().count() / 2);
        let is_few = |&column: &usize| {
            let values: BTreeSet<_> = self.table.sample().map(|row| row.word(column)).collect();
            (2..=most).contains(&values.len())
        };
        self.free.iter().copied().filter(is_few).collect()
    }

    /// Those of some columns that have a telling name and a word that is known, or else one of the two.
    fn likeliest(&self, columns: Vec<usize>, known: &ClassIndex) -> Vec<usize> {
        let by_name =
            |&i: &usize| self.is_named(i, &VERDICT_NAMES) || self.is_named(i, &PREDICTED_NAMES);
        let by_word = |&i: &usize| {
            !known.is_numeric() && self.table.sample().any(|row| known.find(&row.text(i)).is_some())
        };
        let keep = |test: &dyn Fn(&usize) -> bool| {
            columns.iter().copied().filter(test).collect::<Vec<_>>()
        };
        [keep(&|i| by_name(i) && by_word(i)), keep(&|i| by_name(i) || by_word(i))]
            .into_iter()
            .find(|kept| !kept.is_empty())
            .unwrap_or(columns)
    }

    fn is_named(&self, column: usize, names: &[&str]) -> bool {
        names.iter().any(|name| self.table.named(name) == Some(column))
    }

    fn ambiguous_verdicts(&self, columns: &[usize]) -> Error {
        let names: Vec<String> = columns.iter().map(|&i| self.table.names[i].clone()).collect();
        let message = format_args!(
            "there are no probabilities, and each of the columns {} could hold a judge's verdicts; name one with {}",
            listed(&names),
            self.table.input.choices(Setting::Verdict, &names)
        );
        self.table.input.error(ErrorKind::Ambiguous, message)
    }
}

/// The verdict in a cell, which must have one.
pub(super) fn verdict(
    table: &Table,
    row: Row<'_>,
    column: usize,
    classes: &ClassIndex,
) -> Result<String> {
    if row.is_empty(column) {
        let message =
            "the verdict is missing; fill in a word of its own, such as unsure, in each file";
        return Err(table.cell_error(ErrorKind::Value, row, column, message));
    }
    let word = row.word(column);
    Ok(classes.find(&word).map_or_else(|| word.into_owned(), |class| classes.names[class].clone()))
}

/// What the verdicts in a column say about the classes.
pub(super) fn fit(
    table: &Table,
    column: usize,
    classes: &Classes<String>,
    said: &[String],
    labels: &[Option<usize>],
) -> Result<Verdicts> {
    let input = &table.input;
    let name = &table.names[column];
    let verdicts = Verdicts::fit(classes, said, labels)
        .map_err(|error| input.error(ErrorKind::Value, error).in_column(name))?;
    let is_meant =
        input.options().verdict.is_some() || VERDICT_NAMES.contains(&&*name.to_lowercase());
    if !verdicts.are_classes() && !is_meant {
        input.warn(format_args!(
            "column {} has {}, which are not just the classes, so it was read as a judge's verdicts; if that is \
             right, pass it to {}",
            quoted(name),
            listed(verdicts.names()),
            input.setting(Setting::Verdict)
        ));
    }
    Ok(verdicts)
}
