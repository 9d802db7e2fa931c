//! A predicted class beside its own score, and how that differs from the score of one class.

use std::collections::BTreeSet;

use ls_core::conventional_positive;

use super::binder::{Binder, preferred};
use super::form::Form;
use super::names::Wrapping;
use crate::classes::ClassIndex;
use crate::error::{ErrorKind, Result, quoted};
use crate::options::Setting;
use crate::table::Table;

/// How far rounding to two decimals may take the largest score below an even share.
const ROUNDING: f64 = 0.005;

impl Binder<'_> {
    /// The predicted class with its own score.
    pub(super) fn top_pair(
        &self,
        classes: &ClassIndex,
        single: Option<usize>,
    ) -> Result<Option<Form>> {
        let shares = self.shares();
        let is_named = |&column: &usize| {
            Wrapping::usual().any(|usual| {
                usual.strip(self.name(column)).and_then(|name| classes.find(name)).is_some()
            }) || classes.find(self.name(column)).is_some()
        };
        if self.table.input.options().logits
            || (self.is_stated && classes.len() == 2)
            || shares.iter().any(is_named)
            || (shares.len() > 1 && self.sum_to_one(&shares))
        {
            return Ok(None);
        }
        let scores = preferred(shares, |column| self.is_score(column));
        let mut columns =
            preferred(self.class_columns(classes), |column| Some(column) != self.spare);
        columns = preferred(columns, |column| self.is_prediction(column));
        columns = preferred(columns, |column| self.table.name_has(column, &["pred"]));
        let pairs =
            columns.iter().flat_map(|&class| scores.iter().map(move |&score| (class, score)));
        let found: Vec<(usize, usize)> = pairs
            .filter(|&(class, score)| {
                self.table.sample().all(|row| !row.is_empty(class))
                    && (self.is_top(score, classes.len())
                        || (self.expects_pairs && self.has_few_rows() && self.is_prediction(class))
                        || self.follows_threshold(class, score, classes))
            })
            .collect();
        let Some(&(class, score)) = found.first() else { return Ok(None) };
        if classes.len() == 2 && !self.is_confidence(class, score, classes, single)? {
            return Ok(None);
        }
        if found.iter().any(|pair| pair.0 != class) {
            let columns = BTreeSet::from_iter(found.iter().map(|pair| pair.0));
            return Err(self.ambiguous(
                Setting::ClassColumn,
                columns.into_iter(),
                "predicted class",
            ));
        }
        if found.len() > 1 {
            let choice = |&(_, score): &(usize, usize)| {
                self.table.input.advice(&[
                    (Setting::ScoreColumns, self.name(score)),
                    (Setting::ClassColumn, self.name(class)),
                ])
            };
            let choices: Vec<String> = found.iter().take(4).map(choice).collect();
            let message = format_args!(
                "several columns could hold this class's score; pass {}",
                choices.join(" or ")
            );
            return Err(self.table.column_error(ErrorKind::Ambiguous, class, message));
        }
        let floor = if self.is_top(score, classes.len()) { floor(classes.len()) } else { 0.0 };
        Ok(Some(Form::Paired { columns: vec![(class, score)], floor }))
    }

    /// Whether no score is below an even share, as the largest of a row's cannot be.
    pub(super) fn is_top(&self, score: usize, n_classes: usize) -> bool {
        self.table.sample_numbers(score).all(|value| value >= floor(n_classes))
    }

    /// The least and the most score beside one class.
    fn range(&self, class: usize, score: usize, classes: &ClassIndex, wanted: usize) -> (f64, f64) {
        let rows = self
            .table
            .sample()
            .filter(|row| classes.find_mangled(&row.text(class)) == Some(wanted));
        let scores = rows.filter_map(|row| row.number(score, self.table.decimal));
        scores.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), x| {
            (least.min(x), most.max(x))
        })
    }

    /// Whether one threshold gives the two classes if each score is of its row's class, and none does if
    /// all are of one class.
    fn follows_threshold(&self, class: usize, score: usize, classes: &ClassIndex) -> bool {
        if classes.len() > 2
            || self.has_few_rows()
            || !self.is_prediction(class)
            || Some(class) == self.spare
        {
            return false;
        }
        let [a, b] = [0, 1].map(|wanted| self.range(class, score, classes, wanted));
        a.0 + b.0 >= 1.0 - ROUNDING && a.1 > b.0 && b.1 > a.0
    }

    /// Of two classes, scores that are all high may also be those of one class, in a file that was
    /// sorted or filtered by them.
    fn is_confidence(
        &self,
        class: usize,
        score: usize,
        classes: &ClassIndex,
        single: Option<usize>,
    ) -> Result<bool> {
        if !self.table.is_all_sampled
            && self.table.words(class).len() == 1
            && self.has_low_score_next(class, score)?
        {
            return Ok(false);
        }
        if self.expects_pairs {
            return Ok(true);
        }
        let positive = single.or_else(|| conventional_positive(&classes.names)).unwrap_or(1);
        let [ones, others] =
            [positive, 1 - positive].map(|wanted| self.range(class, score, classes, wanted));
        let is_few = self.has_few_rows();
        let may_be_other =
            Some(class) == self.spare || (classes.is_numeric() && !self.is_prediction(class));
        let is_doubtful = match single {
            Some(_) => may_be_other || others.1 < ones.0,
            None => may_be_other && is_few && classes.is_numeric(),
        };
        let input = &self.table.input;
        // Where no row is of the other class, both readings agree.
        if others.1.is_finite() && is_doubtful {
            input.warn(format_args!(
                "{} was read as the score of one class; if it is that of the class in {}, pass {}",
                quoted(self.name(score)),
                quoted(self.name(class)),
                input.advice(&[(Setting::ClassColumn, self.name(class))])
            ));
        } else if others.1.is_finite() && may_be_other {
            input.warn(format_args!(
                "no score is below 0.5, so each was read as that of the class in {}; if all are of one class, pass {}",
                quoted(self.name(class)),
                input.advice(&[(Setting::ScoreColumns, self.name(score))])
            ));
        }
        Ok(!is_doubtful)
    }

    /// Whether a score below one half comes no later than the first change of class.
    fn has_low_score_next(&self, class: usize, score: usize) -> Result<bool> {
        let table = Table::open(&self.table.input)?;
        let first = self.table.sample().next().map(|row| row.text(class));
        while let Some(block) = table.next_block()? {
            for row in block.rows() {
                let is_low = row.number(score, table.decimal).is_some_and(|value| value < floor(2));
                if is_low || Some(row.text(class)) != first {
                    return Ok(is_low);
                }
            }
        }
        Ok(false)
    }
}

fn floor(n_classes: usize) -> f64 {
    1.0 / n_classes as f64 - ROUNDING
}
