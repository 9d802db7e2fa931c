//! The layout of a table that has no labels to confirm one.

use std::collections::BTreeSet;

use ls_core::Verdicts;

use super::binder::Binder;
use super::candidates::Known;
use super::layout::{Form, Layout, Naming, Scaling};
use super::names::{Wrapping, is_class_name, is_score_name, negates};
use super::recorded::{Key, ScoreForm};
use crate::classes::ClassIndex;
use crate::error::{ErrorKind, Result, listed, quoted};
use crate::formats::UNNAMED_SCORES;
use crate::lists::List;
use crate::options::Setting;

/// So many scores that are all 0 or 1 are predicted labels.
const FEWEST_LABELS: usize = 20;

impl Binder<'_> {
    /// The holdout's own columns or, failing those, ones whose names say what they are.
    pub(super) fn like(&self, holdout: &ScoreForm, classes: &ClassIndex) -> Result<Layout> {
        let stated = ClassIndex::new(&self.table.input, &self.table.input.options().classes);
        let is_reordered =
            stated.names.iter().zip(0..).any(|(name, class)| classes.find(name) != Some(class));
        let recorded =
            holdout.recorded.as_ref().filter(|recorded| recorded.is_named || !is_reordered);
        let mut layout =
            match recorded.and_then(|recorded| Some((self.recall(recorded, classes)?, recorded))) {
                Some((form, recorded)) => {
                    let naming = if recorded.is_named { Naming::Classes } else { Naming::Scores };
                    let is_positional = !recorded.is_named
                        && matches!(form, Form::Columns(_) | Form::Vector { .. });
                    Layout {
                        scaling: if self.table.input.options().normalize {
                            Scaling::All
                        } else {
                            recorded.scaling
                        },
                        is_positional,
                        ..self.layout(form, classes, naming)
                    }
                }
                None => self.unlike(holdout, classes)?,
            };
        match layout.form {
            Form::Verdicts(column) => self.learn_verdicts(&mut layout, column, holdout)?,
            Form::Score { column, .. }
                if !self.table.has_fractions(column)
                    && self.table.sample().count() >= FEWEST_LABELS =>
            {
                return Err(self.other_kind("predicted labels", "probabilities"));
            }
            _ => self.check_strays(&layout)?,
        }
        Ok(layout)
    }

    fn unlike(&self, holdout: &ScoreForm, classes: &ClassIndex) -> Result<Layout> {
        self.warn_of_absent_columns();
        let has_verdicts = holdout.is_hard || holdout.verdicts.is_some();
        let mut all = self.shortlist(Known::Classes(classes));
        let is_alike = |layout: &Layout| match layout.form {
            Form::Verdicts(_) => has_verdicts,
            // A fit of release 0.2 knows that it had one score, but not in which column.
            Form::Paired(_) if holdout.recorded.is_none() => {
                holdout.is_paired || holdout.positive.is_none()
            }
            Form::Paired(_) => !has_verdicts,
            Form::Score { .. } => !has_verdicts && !holdout.is_paired,
            _ => !has_verdicts,
        };
        if all.iter().any(is_alike) {
            all.retain(is_alike);
        }
        // An error names first what is most like the holdout's.
        all.sort_by_key(|layout| layout.form.positive().is_some() != holdout.positive.is_some());
        if let ([], &[column], false) = (&all[..], &self.free[..], has_verdicts) {
            // A score that is 0 or 1 in each of a few rows.
            all.extend(
                (classes.len() == 2 && self.table.is_numeric(column))
                    .then(|| self.single(column, classes, true)),
            );
        }
        let mut layout = self.by_names(all, classes)?;
        if let (Form::Verdicts(column), false) = (&layout.form, has_verdicts) {
            let is_sure = classes.len() == 2
                && self.table.is_numeric(*column)
                && self.table.is_share(*column);
            match is_sure && self.name(*column) == UNNAMED_SCORES {
                true => layout = self.single(*column, classes, true),
                false => return Err(self.other_kind("predicted labels", "probabilities")),
            }
        } else if has_verdicts && !layout.has_verdicts() {
            return Err(self.other_kind("probabilities", "verdicts"));
        }
        let Some(recorded) = &holdout.recorded else {
            return self.with_its_class(self.with_class(layout, holdout.positive));
        };
        let is_top = |form: &Form<Key>| matches!(form, Form::Paired(pairs) if pairs.len() == 1);
        let has_top = layout.form.class_columns().len() == 1
            && self.first_list(layout.form.columns()[0]).is_none();
        if classes.len() > 2 && has_top && !is_top(&recorded.form) {
            return Err(self.other_kind("the score of one class in each row", "more"));
        }
        let column = layout.form.columns()[0];
        let is_unnamed = !self.table.has_header || self.name(column) == UNNAMED_SCORES;
        // The column of the holdout's labels is where a submission has its predictions.
        let is_plain = is_unnamed
            || self.is_stated
            || is_score_name(self.name(column))
            || self.is_label(column);
        let is_doubtful = match layout.form {
            Form::Score { .. } => layout.naming < Naming::Classes && !is_plain,
            _ => layout.naming == Naming::Nothing,
        };
        if is_doubtful {
            layout.is_class_open = layout.form.positive().is_some();
            return Err(self
                .undecided(&[layout], "it lacks the holdout's columns of scores; its own could be")
                .of_kind(ErrorKind::Columns));
        }
        self.check_order(&layout, recorded.is_ordered)?;
        // After a score that was named for its class, one under a plain name is of that class only if that is the usual one.
        let was_named = recorded.is_named && recorded.form.positive().is_some() && !is_unnamed;
        if was_named && layout.naming < Naming::Classes && layout.form.positive().is_some() {
            layout.is_class_open |= self.table.input.options().positive.is_none()
                && layout.form.positive() != holdout.positive;
        }
        self.with_its_class(self.with_class(layout, holdout.positive.filter(|_| !was_named)))
    }

    pub(super) fn is_label(&self, column: usize) -> bool {
        self.table.input.options().label.as_ref().and_then(|name| self.table.named(name))
            == Some(column)
    }

    /// A single score that neither its name nor the options give a class is of the holdout's.
    fn with_class(&self, mut layout: Layout, class: Option<usize>) -> Layout {
        let is_told =
            layout.naming == Naming::Classes || self.table.input.options().positive.is_some();
        if let (Form::Score { positive, column }, Some(class), false) =
            (&mut layout.form, class, is_told)
            && !negates(self.name(*column))
        {
            *positive = class;
            layout.is_class_open = false;
        }
        layout
    }

    /// The layout of a table that is to be corrected for known priors. `are_named` says that those gave the classes.
    pub(super) fn alone(&self, classes: &ClassIndex, are_named: bool) -> Result<Layout> {
        self.warn_of_absent_columns();
        let mut all = self.shortlist(Known::Classes(classes));
        // A number of classes does not say which positions of a longer vector they have.
        all.retain(|layout| {
            are_named || !matches!(layout.form, Form::Vector { len, .. } if len != classes.len())
        });
        all.sort_by_key(|layout| layout.form.positive().is_some());
        let mut layout = self.by_names(all, classes)?;
        if let Form::Verdicts(column) = layout.form {
            let is_sure =
                classes.len() == 2 && self.table.is_share(column) && self.table.is_numeric(column);
            if !is_sure || self.holds_decisions(&layout) || layout.naming == Naming::Nothing {
                return Err(self.table.input.error(
                    ErrorKind::Columns,
                    "it has predicted labels, but probabilities are needed",
                ));
            }
            layout = self.single(column, classes, true);
        }
        if layout.is_positional && layout.naming == Naming::Nothing {
            return Err(self.undecided(
                &[layout],
                "no columns are named for the classes; the scores could be",
            ));
        }
        self.check_order(&layout, !are_named)?;
        self.check_strays(&layout)?;
        self.with_its_class(layout)
    }

    /// Scores with no names could be in the order of the classes, or in the sorted order that classifiers use.
    fn check_order(&self, layout: &Layout, is_ordered: bool) -> Result<()> {
        let input = &self.table.input;
        let (names, sorted) = (&layout.classes.names, layout.classes.sorted_names());
        if !layout.is_positional
            || is_ordered
            || !input.options().classes.is_empty()
            || *names == sorted
        {
            return Ok(());
        }
        let choices = input.choices(Setting::Classes, &[sorted.join(","), names.join(",")]);
        let message = format_args!(
            "its scores are not named for their classes, and could be in either order; pass {choices}"
        );
        Err(input.error(ErrorKind::Ambiguous, message))
    }

    fn check_strays(&self, layout: &Layout) -> Result<()> {
        let (Form::Columns(columns), false) =
            (&layout.form, layout.is_positional || self.is_stated)
        else {
            return Ok(());
        };
        let names = || columns.iter().map(|&column| (column, self.name(column)));
        let wrappings =
            Wrapping::candidates(names().take(1).map(|(_, name)| name), &layout.classes);
        let wrappings = wrappings
            .iter()
            .filter(|wrapping| wrapping.matches(names(), &layout.classes).len() == columns.len());
        let mut strays = wrappings.flat_map(|wrapping| self.strays(wrapping, columns));
        match strays.find(|&column| self.table.sample_numbers(column).any(|score| score != 0.0)) {
            Some(stray) if layout.scaling == Scaling::None => {
                let message = format!(
                    "this looks like the column of a class that the holdout lacks; to leave it out, pass {}",
                    layout.choices(self.table)[0]
                );
                Err(self.table.column_error(ErrorKind::Columns, stray, message))
            }
            _ => Ok(()),
        }
    }

    fn other_kind(&self, own: &str, holdouts: &str) -> crate::Error {
        let message =
            format_args!("it has {own}, but the holdout has {holdouts}; give both in one form");
        self.table.input.error(ErrorKind::Columns, message)
    }

    /// Gives a layout the holdout's verdicts, which most of the first rows must have.
    fn learn_verdicts(
        &self,
        layout: &mut Layout,
        column: usize,
        holdout: &ScoreForm,
    ) -> Result<()> {
        let table = self.table;
        let certain = || {
            Verdicts::certain(&holdout.classes)
                .map_err(|error| table.input.error(ErrorKind::Value, error))
        };
        let verdicts = holdout.verdicts.clone().map_or_else(certain, Ok)?;
        let names = if holdout.is_hard {
            layout.classes.clone()
        } else {
            ClassIndex::ignoring_case(verdicts.names())
        };
        let unknown = Vec::from_iter(
            table
                .sample()
                .filter(|row| !row.is_empty(column) && names.find(&row.text(column)).is_none()),
        );
        let are_most = 2 * unknown.len() >= table.sample().count();
        if let Some(&row) = unknown.first().filter(|_| are_most && !table.input.options().is_part) {
            let message = format_args!(
                "{} is none of the holdout's verdicts {}; spell them alike, or label some rows that have it",
                quoted(&row.text(column)),
                listed(&names.names)
            );
            return Err(table.cell_error(ErrorKind::Value, row, column, message));
        }
        let n_classes = layout.classes.len();
        let mix = holdout
            .recorded
            .as_ref()
            .map(|recorded| recorded.mix.clone())
            .filter(|mix| mix.len() == n_classes);
        layout.verdicts =
            Some((verdicts, names, mix.unwrap_or_else(|| vec![1.0 / n_classes as f64; n_classes])));
        Ok(())
    }

    /// The classes that a table names, if it names so many. Otherwise they are 0, 1, 2 and so on.
    pub(super) fn classes_for(&self, n_classes: usize) -> ClassIndex {
        let (table, fractions) = (self.table, self.fractions());
        let index = |names: Vec<String>| ClassIndex::new(&table.input, &names);
        let numeric = Vec::from_iter(self.scores.iter().copied().filter(|&i| table.is_numeric(i)));
        let shares = Vec::from_iter(fractions.iter().copied().filter(|&i| self.is_in_range(i)));
        let wrapped = Wrapping::usual().map(|wrapping| {
            Vec::from_iter(
                numeric.iter().filter_map(|&i| Some(wrapping.strip(self.name(i))?.to_owned())),
            )
        });
        let options = table.input.options();
        let are_told = options.logits || options.normalize || self.is_stated;
        // Other numbers, such as a second one beside a single score, do not sum to 1 with them.
        let are_classes = |columns: &&Vec<usize>| {
            let has = |test: &dyn Fn(usize) -> bool| columns.iter().any(|&i| test(i));
            let has_score = n_classes == 2 && has(&|i| is_score_name(self.name(i)));
            let are_scores = are_told || self.sum_to_one(columns);
            !has(&|i| table.is_unnamed(i))
                && (self.is_series(columns) || (are_scores && !has_score))
        };
        let bare = [&shares, &fractions, &numeric].into_iter().filter(are_classes);
        let bare =
            bare.map(|columns| Vec::from_iter(columns.iter().map(|&i| self.name(i).to_owned())));
        if let Some(names) =
            wrapped.chain(bare).find(|names| table.has_header && names.len() == n_classes)
        {
            return index(names);
        }
        let in_cells = |column: usize| match self.first_list(column) {
            Some(List::Pairs(_) | List::Names(_)) => {
                table.sample().flat_map(|row| row.names(column)).collect()
            }
            None if is_class_name(self.name(column)) || !table.has_header => table.words(column),
            _ => BTreeSet::new(),
        };
        let has_vectors =
            self.scores.iter().any(|&i| matches!(self.first_list(i), Some(List::Numbers(_))));
        let columns = self.free.iter().copied().chain(self.spare).filter(|&i| !table.is_numeric(i));
        let columns = columns.filter(|&i| !has_vectors || self.first_list(i).is_some());
        let found = columns
            .map(|column| index(Vec::from_iter(in_cells(column))))
            .find(|seen| seen.len() == n_classes);
        found.map_or_else(|| ClassIndex::numbered(n_classes), |seen| index(seen.usual_order()))
    }
}
