use std::collections::BTreeSet;

use ls_core::{Classes, Posteriors, Verdicts};

use super::binder::Binder;
use super::decoder::Decoder;
use super::doubts;
use super::form::Form;
use super::reader::{ScoreForm, ScoreReader};
use super::stacked::open_scores;
use super::verdicts;
use crate::classes::ClassIndex;
use crate::error::{ErrorKind, Result, listed};
use crate::input::Input;
use crate::labels::{Labels, label_column, missing_label_column};
use crate::limits::MAX_CLASSES;
use crate::options::Setting;
use crate::side::{PICK_WEIGHT, Roles};
use crate::table::Table;

/// A whole file of scores with their true labels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LabelledScores {
    /// The classes, in the order of the file's columns.
    pub classes: Classes<String>,
    /// The scores as probabilities.
    pub posteriors: Posteriors,
    /// The class index of each row.
    pub labels: Vec<usize>,
    /// Whether the file has only predicted labels, which became probabilities of 0 and 1.
    pub is_hard: bool,
    /// The class that a single score column stands for.
    positive: Option<usize>,
    /// A judge's verdicts, if they are not the classes.
    verdicts: Option<Verdicts>,
    is_paired: bool,
    unseen_advice: Option<String>,
}

impl LabelledScores {
    /// Reads scores whose labels are in a column beside them, or in the file `labels`.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, labels that are missing or unknown, or columns that do not
    /// clearly give a score for each class.
    pub fn read(input: &Input, labels: Option<&Input>) -> Result<Self> {
        let (labels, label) = match labels {
            Some(file) => (Labels::read_file(file)?, None),
            None => {
                let table = open_scores(input, None)?;
                let last = (!table.has_header && input.options().label.is_none())
                    .then_some(table.width() - 1);
                let column =
                    label_column(&table).or(last).ok_or_else(|| missing_label_column(&table))?;
                (Labels::read(&table, column)?, Some(column))
            }
        };
        let table = open_scores(input, label.is_none().then_some(&labels.seen))?;
        if label.is_none() && table.traits.is_unordered {
            let message = "its items' rows are scattered, so labels cannot be matched to them by order; sort it by item, or put the labels in a column";
            return Err(input.error(ErrorKind::Ambiguous, message));
        }
        let options = input.options();
        for (name, setting) in
            [(&options.count, Setting::Count), (&options.weight, Setting::Weight)]
        {
            let is_class =
                |name: &&String| table.names.contains(name) && labels.seen.find(name).is_some();
            if let Some(name) = name.as_ref().filter(is_class) {
                let message = format_args!(
                    "it holds the scores of a class, so it cannot be {}",
                    input.setting(setting)
                );
                return Err(input.error(ErrorKind::Columns, message).in_column(name));
            }
        }
        table.warn_of_weight_columns();
        if table.named(PICK_WEIGHT).is_some() {
            input.warn(format_args!(
                "these rows were picked by their scores, so as a holdout they bias the estimate; give them with {}",
                input.setting(Setting::Picked)
            ));
        }
        let spare = label_column(&table).filter(|_| label.is_none());
        let binder = Binder { spare, ..Binder::new(&table, &[label, spare]) };
        let (form, classes) =
            binder.for_labels_or_verdicts(&labels.seen).map_err(|error| match label {
                Some(_)
                    if !table.has_header
                        && labels.seen.is_numeric()
                        && labels.seen.len() > table.width() =>
                {
                    input.error(
                        ErrorKind::Columns,
                        format_args!(
                            "the last column does not hold labels; give them with {}",
                            input.setting(Setting::LabelFile)
                        ),
                    )
                }
                _ => error,
            })?;
        if let Form::Predicted(column) = form {
            doubts::warn_of_unused_scores(&binder, column);
            input.set_reading(form.describe(&table, &classes));
            return Self::of_verdicts(&table, column, &classes, &labels);
        }
        doubts::check_single(&binder, &form)?;
        label.map_or(Ok(()), |label| doubts::check_truth(&binder, &form, label))?;

        classes.warn_of_equal_numbers(input);
        let mut reader =
            ScoreReader::new(Decoder { table, form, classes, verdicts: None }, Roles::NONE)?;
        let posteriors = reader.read_all()?;
        let decoder = &reader.decoder;
        let labels = labels.encode(&decoder.classes, posteriors.n_rows(), input)?;
        doubts::check_order(decoder, &posteriors, &labels)?;
        let ScoreForm { classes, positive, is_paired, .. } = reader.form();
        let unseen_advice = doubts::unseen_advice(decoder, &labels);
        Ok(Self {
            classes,
            posteriors,
            labels,
            is_hard: false,
            positive,
            verdicts: None,
            is_paired,
            unseen_advice,
        })
    }

    /// If some classes have scores and no labelled row, how to leave them out.
    pub fn unseen_advice(&self) -> Option<&str> {
        self.unseen_advice.as_deref()
    }

    fn of_verdicts(
        table: &Table,
        column: usize,
        index: &ClassIndex,
        labels: &Labels,
    ) -> Result<Self> {
        let classes = index.to_classes(&table.input)?;
        index.warn_of_equal_numbers(&table.input);
        let mut said = Vec::new();
        table.each_row(|row| {
            verdicts::verdict(table, row, column, index).map(|verdict| said.push(verdict))
        })?;
        let labels = labels.encode(index, said.len(), &table.input)?;
        let known: Vec<_> = labels.iter().copied().map(Some).collect();
        let verdicts = verdicts::fit(table, column, &classes, &said, &known)?;
        let posteriors = verdicts
            .posteriors(&said)
            .map_err(|error| table.input.error(ErrorKind::Value, error))?;
        let is_hard = verdicts.are_classes();
        Ok(Self {
            classes,
            posteriors,
            labels,
            is_hard,
            positive: None,
            verdicts: (!is_hard).then_some(verdicts),
            is_paired: false,
            unseen_advice: None,
        })
    }

    /// The form of its scores.
    pub fn form(&self) -> ScoreForm {
        ScoreForm {
            classes: self.classes.clone(),
            is_hard: self.is_hard,
            positive: self.positive,
            verdicts: self.verdicts.clone(),
            is_paired: self.is_paired,
        }
    }
}

impl ScoreForm {
    /// The form of a target for which there is no holdout, from its columns and the labels that some
    /// of its rows have. `group` names its column of groups.
    ///
    /// # Errors
    ///
    /// Those of [`LabelledScores::read`], except that labels may be missing.
    pub fn of_partly_labelled(input: &Input, group: Option<&str>) -> Result<Self> {
        let table = open_scores(input, None)?;
        let roles = Roles::with_picks(&table, group)?;
        let label = roles.label.ok_or_else(|| missing_label_column(&table))?;
        let seen = Labels::read_some(&table, label)?.seen;
        let table = open_scores(input, None)?;
        let bound = Binder::new(&table, &roles.columns()).for_labels_or_verdicts(&seen);
        if seen.len() < 2 && !bound.as_ref().is_ok_and(|(_, classes)| classes.len() > 1) {
            let message = match seen.len() {
                0 => "no row has a label; label some, or give a holdout".to_owned(),
                _ => format!(
                    "every label is {}; name all the classes with {}",
                    listed(&seen.names),
                    input.setting(Setting::Classes)
                ),
            };
            return Err(input.error(ErrorKind::Columns, message));
        }
        let (form, index) = bound?;
        let classes = index.to_classes(input)?;
        let Form::Predicted(column) = form else {
            return Ok(Self {
                positive: form.positive(),
                is_paired: form.is_paired(),
                ..Self::new(classes)
            });
        };

        if index.len() > 2 && input.options().classes.is_empty() {
            input.warn(format_args!(
                "the classes were taken to be the labels {}; clear any that is a slip or a note, or name the classes with {}",
                listed(&index.names),
                input.setting(Setting::Classes)
            ));
        }
        // An unlabelled row matters only if its verdict is new.
        let mut distinct = BTreeSet::new();
        let mut said = Vec::new();
        let mut labels = Vec::new();
        table.each_row(|row| {
            let verdict = verdicts::verdict(&table, row, column, &index)?;
            let class = index.find(&row.text(label));
            if distinct.len() <= MAX_CLASSES
                && (distinct.insert(verdict.clone()) || class.is_some())
            {
                said.push(verdict);
                labels.push(class);
            }
            Ok(())
        })?;
        let verdicts = verdicts::fit(&table, column, &classes, &said, &labels)?;
        let is_hard = verdicts.are_classes();
        Ok(Self { is_hard, verdicts: (!is_hard).then_some(verdicts), ..Self::new(classes) })
    }
}

impl ScoreReader {
    /// Reads scores for the classes of a holdout. `group` names a column that is kept for
    /// [`Side::groups`](crate::Side::groups).
    ///
    /// # Errors
    ///
    /// Those of [`in_form`](Self::in_form).
    pub fn like(input: &Input, holdout: &LabelledScores, group: Option<&str>) -> Result<Self> {
        Self::in_form(input, &holdout.form(), group)
    }
}
