//! Scores that are not in a column per class: vectors, and classes beside their scores.

use std::collections::BTreeSet;

use super::binder::{Binder, FEW_ROWS};
use super::form::{Form, SUM_TOLERANCE};
use crate::block::Row;
use crate::classes::ClassIndex;
use crate::error::{ErrorKind, Result};
use crate::lists::List;
use crate::options::Setting;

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

        self.pairs_of_columns(classes).map(|columns| Form::Paired { columns, floor: 0.0 })
    }

    fn pairs_of_columns(&self, classes: &ClassIndex) -> Option<Vec<(usize, usize)>> {
        let mut scores = self.shares();
        let mut columns = Some(self.class_columns(classes)).filter(|_| scores.len() > 1)?;
        columns.retain(|&column| Some(column) != self.spare);
        if scores.len() > columns.len() {
            scores.retain(|score| columns.iter().any(|class| class + 1 == *score));
        }
        let fits = |columns: &&[usize]| {
            let fits =
                |row| is_distinct(row, columns) && self.sum(row, &scores) <= 1.0 + SUM_TOLERANCE;
            self.table.sample().all(fits)
                && (self.expects_pairs || !classes.is_numeric() || !self.has_few_rows())
        };
        let columns =
            columns.windows(scores.len().max(2)).find(fits).filter(|_| scores.len() > 1)?;
        Some(columns.iter().copied().zip(scores.iter().copied()).collect())
    }

    /// Whether the numbers in names such as `top1, prob1, top2, prob2` are ranks, and not classes.
    pub(super) fn is_ranking(&self, classes: &ClassIndex) -> bool {
        let has_predictions = || {
            self.free
                .iter()
                .filter(|&&i| self.is_prediction(i) && !self.table.has_fractions(i))
                .count()
                > 1
        };
        let pairs =
            (classes.is_numeric() && has_predictions()).then(|| self.pairs_of_columns(classes));
        pairs.flatten().is_some_and(|pairs| {
            let falls = |row: Row<'_>| {
                pairs.is_sorted_by(|a, b| self.sum(row, &[a.1]) >= self.sum(row, &[b.1]))
            };
            pairs.iter().all(|pair| self.is_prediction(pair.0))
                && !self.name(pairs[0].1).contains('0')
                && self.table.sample().all(falls)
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
}

fn is_distinct(row: Row<'_>, columns: &[usize]) -> bool {
    let all: Vec<String> = columns.iter().flat_map(|&column| names(row, column)).collect();
    BTreeSet::from_iter(&all).len() == all.len()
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
