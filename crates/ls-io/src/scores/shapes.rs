//! Scores that are not in a column per class: vectors, and classes beside their scores.

use std::collections::BTreeSet;

use ls_core::conventional_positive;

use super::binder::{Binder, FEW_ROWS};
use super::form::{Form, SUM_TOLERANCE};
use super::names::{PREDICTION_PARTS, SCORE_PARTS, Wrapping};
use crate::block::Row;
use crate::classes::ClassIndex;
use crate::error::{ErrorKind, Result, quoted};
use crate::lists::List;
use crate::options::Setting;
use crate::table::Table;

/// How far rounding to two decimals may take the largest score below an even share.
const ROUNDING: f64 = 0.005;

impl Binder<'_> {
    /// The layout, if it is one of these. `single` is the class of the holdout's single score.
    pub(super) fn shape(
        &self,
        classes: &ClassIndex,
        single: Option<usize>,
    ) -> Result<Option<Form>> {
        if let Some(form) = self.pairs(classes)? {
            return Ok(Some(form));
        }
        match self.vector_column(Some(classes.len()))? {
            Some((column, len)) => self.vector(column, len, classes).map(Some),
            None => self.top_pair(classes, single),
        }
    }

    /// As `shape`, where only the number of classes is known.
    pub(super) fn shape_for_count(&self, n_classes: usize) -> Result<Option<(Form, ClassIndex)>> {
        let input = &self.table.input;
        let mut guesses = vec![ClassIndex::numbered(n_classes)];
        let mut short = None;
        for column in
            self.free.iter().copied().chain(self.spare).filter(|&i| !self.table.is_numeric(i))
        {
            let names: BTreeSet<String> = match self.first_list(column) {
                Some(List::Pairs(_) | List::Names(_)) => {
                    self.table.sample().flat_map(|row| names(row, column)).collect()
                }
                _ => self.table.words(column),
            };
            let seen = ClassIndex::new(input, &Vec::from_iter(names));
            if seen.len() == n_classes {
                guesses.insert(0, ClassIndex::new(input, &seen.usual_order().0));
            } else if seen.len() < n_classes && self.is_prediction(column) {
                short = Some(column);
            }
        }
        for classes in guesses {
            if let Some(form) = self.shape(&classes, None)? {
                let is_vector = matches!(form, Form::Vector { .. });
                return Ok(Some((
                    form,
                    if is_vector { ClassIndex::numbered(n_classes) } else { classes },
                )));
            }
        }
        match (short, &self.shares()[..]) {
            (Some(class), &[score])
                if !self.is_stated
                    && self.is_top(score, n_classes)
                    && Some(class) != self.spare =>
            {
                let message = format_args!(
                    "the scores seem to be those of the classes here, which are not all {n_classes}; name the classes in the priors"
                );
                Err(self.table.column_error(ErrorKind::Ambiguous, class, message))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn first_list(&self, column: usize) -> Option<List> {
        let row = self.table.sample().find(|row| !row.is_missing(column))?;
        if row.looks_numeric(column) && !row.text(column).starts_with('[') {
            None
        } else {
            row.list(column)
        }
    }

    /// Any layout in which the scores come with their classes, except that of the top class alone.
    pub(super) fn pairs(&self, classes: &ClassIndex) -> Result<Option<Form>> {
        let listed = || self.listed_column(classes).map(Form::Listed);
        Ok(self.stated_pair()?.or_else(listed).or_else(|| self.several_pairs(classes)))
    }

    fn stated_pair(&self) -> Result<Option<Form>> {
        let stated = self.table.input.options().class_column.as_ref();
        let Some(class) = stated.and_then(|name| self.table.find_own(name)) else {
            return Ok(None);
        };
        let scores = if self.is_stated { self.candidates.clone() } else { self.shares() };
        let [score] = scores[..] else {
            let choices = self
                .table
                .input
                .choices(Setting::ScoreColumns, scores.iter().map(|&i| self.name(i)));
            let message = match scores.is_empty() {
                true => "no column holds the scores of these classes".to_owned(),
                false => format!("name the one column with the scores of these classes: {choices}"),
            };
            return Err(self.table.column_error(ErrorKind::Ambiguous, class, message));
        };
        Ok(Some(Form::Paired { columns: vec![(class, score)], floor: 0.0 }))
    }

    /// The columns in which every word is a class.
    pub(super) fn class_columns(&self, classes: &ClassIndex) -> Vec<usize> {
        let holds_classes = |&column: &usize| {
            let mut known = self.table.sample().filter(|row| !row.is_missing(column)).peekable();
            known.peek().is_some()
                && known.all(|row| classes.find_mangled(&row.text(column)).is_some())
        };
        self.free.iter().copied().chain(self.spare).filter(holds_classes).collect()
    }

    /// A list of classes beside a list of scores, or several columns of each.
    fn several_pairs(&self, classes: &ClassIndex) -> Option<Form> {
        let are_classes = |row: Row<'_>, column| {
            names(row, column).iter().all(|name| classes.find_mangled(name).is_some())
        };
        let len = |column: usize| match self.first_list(column)? {
            List::Numbers(numbers) => {
                Some((numbers.len(), numbers.iter().any(|number| number.fract() != 0.0)))
            }
            List::Names(names) => Some((names.len(), false)),
            List::Pairs(_) => None,
        };
        let lists: Vec<_> = self
            .free
            .iter()
            .copied()
            .chain(self.spare)
            .filter_map(|i| Some((i, len(i)?)))
            .collect();
        let is_distinct = |row: Row<'_>, columns: &[usize]| {
            let all: Vec<String> = columns.iter().flat_map(|&column| names(row, column)).collect();
            BTreeSet::from_iter(&all).len() == all.len()
        };
        for &(class, (len, _)) in lists.iter().filter(|list| !list.1.1) {
            let mut scores = lists
                .iter()
                .filter(|list| list.1 == (len, true) && self.candidates.contains(&list.0));
            // Two zeros and ones are the one-hot truth, and not a ranking.
            let may_be_one_hot = classes.is_numeric() && len == 2 && !self.is_prediction(class);
            if let Some(&(score, _)) = scores.next()
                && !may_be_one_hot
                && self
                    .table
                    .sample()
                    .all(|row| are_classes(row, class) && is_distinct(row, &[class]))
            {
                return Some(Form::Paired { columns: vec![(class, score)], floor: 0.0 });
            }
        }

        let scores = self.shares();
        let mut columns = Some(self.class_columns(classes)).filter(|_| scores.len() > 1)?;
        columns.retain(|&column| Some(column) != self.spare);
        let fits = |columns: &&[usize]| {
            let fits =
                |row| is_distinct(row, columns) && self.sum(row, &scores) <= 1.0 + SUM_TOLERANCE;
            self.table.sample().all(fits)
                && !(classes.is_numeric() && self.table.sample().count() < FEW_ROWS)
        };
        let columns = columns.windows(scores.len()).find(fits)?;
        Some(Form::Paired {
            columns: columns.iter().copied().zip(scores.iter().copied()).collect(),
            floor: 0.0,
        })
    }

    fn listed_column(&self, classes: &ClassIndex) -> Option<usize> {
        let names_class = |column: usize| match self.first_list(column) {
            Some(List::Pairs(pairs)) => {
                pairs.iter().any(|pair| classes.find_mangled(&pair.0).is_some())
            }
            _ => false,
        };
        let has_scores = |column: usize| {
            let fits = |list: List| {
                list.is_of_shares() || (self.table.input.options().logits && list.has_scores())
            };
            self.table.sample().filter_map(|row| row.list(column)).any(fits)
                || self.candidates.len() == 1
        };
        self.candidates.iter().copied().find(|&column| names_class(column) && has_scores(column))
    }

    /// The length of the vectors that hold the scores, if there are any.
    pub(super) fn vector_len(&self) -> Result<Option<usize>> {
        Ok(self.vector_column(None)?.map(|(_, len)| len))
    }

    /// The column of vectors of probabilities or, failing that, of one number for each class.
    fn vector_column(&self, n_classes: Option<usize>) -> Result<Option<(usize, usize)>> {
        let is_logits = self.table.input.options().logits;
        let mut vectors = Vec::new();
        for &column in &self.candidates {
            if let Some(List::Numbers(first)) =
                self.first_list(column).filter(|_| !self.numeric.contains(&column))
            {
                let lists =
                    || self.table.sample().take(FEW_ROWS).filter_map(|row| row.list(column));
                let is_of_shares = lists().all(|list| list.is_of_shares() || !list.has_scores());
                if lists().any(|list| list.has_scores()) || self.candidates.len() == 1 {
                    vectors.push((column, first.len(), is_of_shares));
                }
            }
        }
        let fits = |len: usize| n_classes.is_none_or(|n_classes| len == n_classes);
        let has_others = !self.shares().is_empty();
        let tests: [&dyn Fn(usize, bool) -> bool; 3] = [
            &|len, is_of_shares| {
                fits(len) && is_of_shares != is_logits && (is_of_shares || !has_others)
            },
            &|_, is_of_shares| is_of_shares && !has_others,
            &|len, _| !has_others && (n_classes == Some(len) || self.candidates.len() == 1),
        ];
        for test in tests {
            let found: Vec<_> = vectors.iter().filter(|vector| test(vector.1, vector.2)).collect();
            match found[..] {
                [] => {}
                [&(column, len, _)] => return Ok(Some((column, len))),
                _ => {
                    return Err(self.ambiguous(
                        Setting::ScoreColumns,
                        found.iter().map(|vector| vector.0),
                        "scores",
                    ));
                }
            }
        }
        Ok(None)
    }

    /// Of a longer vector, the classes may be some positions.
    fn vector(&self, column: usize, len: usize, classes: &ClassIndex) -> Result<Form> {
        let all = ClassIndex::numbered(len);
        let positions = match len == classes.len() {
            true => Some((0..len).collect()),
            false => classes.names.iter().map(|name| all.find(name)).collect(),
        };
        positions.map(|positions| Form::Vector { column, len, positions }).ok_or_else(|| {
            let message = format_args!(
                "its vectors have {len} scores, and there are {} classes; give the labels as positions in them, from 0",
                classes.len()
            );
            self.table.column_error(ErrorKind::Ambiguous, column, message)
        })
    }

    /// The predicted class with its own score.
    fn top_pair(&self, classes: &ClassIndex, single: Option<usize>) -> Result<Option<Form>> {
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
        let scores = preferred(shares, |column| self.table.name_has(column, &SCORE_PARTS));
        let mut columns =
            preferred(self.class_columns(classes), |column| Some(column) != self.spare);
        for parts in [&PREDICTION_PARTS[..], &["pred"]] {
            columns = preferred(columns, |column| self.table.name_has(column, parts));
        }
        let pairs =
            columns.iter().flat_map(|&class| scores.iter().map(move |&score| (class, score)));
        let found: Vec<(usize, usize)> = pairs
            .filter(|&(class, score)| {
                self.table.sample().all(|row| !row.is_empty(class))
                    && (self.is_top(score, classes.len())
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
    fn is_top(&self, score: usize, n_classes: usize) -> bool {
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
            || self.table.sample().count() < FEW_ROWS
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
        let is_few = self.table.sample().count() < FEW_ROWS;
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

    pub(super) fn is_prediction(&self, column: usize) -> bool {
        self.table.name_has(column, &PREDICTION_PARTS)
    }

    fn ambiguous(
        &self,
        setting: Setting,
        columns: impl Iterator<Item = usize>,
        what: &str,
    ) -> crate::error::Error {
        let choices = self.table.input.choices(setting, columns.map(|i| self.name(i)));
        let message = format_args!("several columns could hold the {what}; pass {choices}");
        self.table.input.error(ErrorKind::Ambiguous, message)
    }
}

fn floor(n_classes: usize) -> f64 {
    1.0 / n_classes as f64 - ROUNDING
}

/// The columns that pass a test or, if none does, all.
fn preferred(columns: Vec<usize>, test: impl Fn(usize) -> bool) -> Vec<usize> {
    let passed: Vec<usize> = columns.iter().copied().filter(|&column| test(column)).collect();
    if passed.is_empty() { columns } else { passed }
}

/// The classes that a cell names.
pub(super) fn names(row: Row<'_>, column: usize) -> Vec<String> {
    let text = row.text(column);
    match row
        .list(column)
        .filter(|_| text.starts_with(['[', '(', '{']) || text.contains(char::is_whitespace))
    {
        Some(List::Names(names)) => names,
        Some(List::Numbers(numbers)) => numbers.iter().map(f64::to_string).collect(),
        Some(list @ List::Pairs(_)) if !list.has_scores() => vec![text.into_owned()],
        Some(List::Pairs(pairs)) => pairs.into_iter().map(|pair| pair.0).collect(),
        None if text.is_empty() => Vec::new(),
        None => vec![text.into_owned()],
    }
}
