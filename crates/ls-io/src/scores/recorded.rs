//! What a holdout's layout tells about its targets.

use ls_core::{Classes, Verdicts, conventional_positive};
use serde::{Deserialize, Serialize};

use super::binder::Binder;
use super::layout::{Form, Layout, Naming, Scaling};
use super::stacked::Stacking;
use crate::classes::ClassIndex;

/// The form of a holdout's scores, in which a target's are then read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScoreForm {
    /// The classes, in the order of the posteriors' columns.
    pub classes: Classes<String>,
    /// Whether there are only predicted labels.
    pub is_hard: bool,
    /// The class that a single score column stands for.
    pub positive: Option<usize>,
    /// What a judge's verdicts stand for, if there are those and they are not the classes.
    pub verdicts: Option<Verdicts>,
    /// Whether each score comes with the name of its class.
    pub is_paired: bool,
    pub(super) recorded: Option<Recorded>,
}

/// A holdout's layout, by the names of its columns.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Recorded {
    pub(super) form: Form<Key>,
    pub(super) stacking: Option<Stacking>,
    pub(super) scaling: Scaling,
    /// Whether the order of the classes is one that scores came in, or that the user gave.
    pub(super) is_ordered: bool,
    /// Whether the columns were named for their classes.
    pub(super) is_named: bool,
    /// For verdicts, the mix of the labelled rows.
    pub(super) mix: Vec<f64>,
}

/// How a column is known in another file.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged)]
pub(super) enum Key {
    Name(String),
    /// Its place among the columns that have no other use, and their number.
    Place(usize, usize),
}

impl ScoreForm {
    /// A probability for each class.
    pub fn new(classes: Classes<String>) -> Self {
        Self {
            classes,
            is_hard: false,
            positive: None,
            verdicts: None,
            is_paired: false,
            recorded: None,
        }
    }

    /// Which columns had the scores, as text to save with a fit.
    pub fn columns(&self) -> Option<String> {
        serde_json::to_string(self.recorded.as_ref()?).ok()
    }

    /// The same form with the [`columns`](Self::columns) that were saved, or `None` if they are not those of its classes.
    pub fn with_columns(self, columns: Option<&str>) -> Option<Self> {
        let Some(columns) = columns else { return Some(self) };
        let recorded: Recorded = serde_json::from_str(columns).ok()?;
        let n_classes = self.classes.n_classes();
        let fits = match &recorded.form {
            Form::Columns(columns) => columns.len() == n_classes,
            Form::Score { positive, .. } => n_classes == 2 && *positive < 2,
            Form::Vector { len, positions, .. } => {
                positions.len() == n_classes && positions.iter().all(|position| position < len)
            }
            Form::Verdicts(_) => recorded.mix.len() == n_classes,
            Form::Paired(pairs) => !pairs.is_empty(),
            Form::Listed(_) => true,
        };
        fits.then_some(Self { recorded: Some(recorded), ..self })
    }

    /// Whether the rows have verdicts or predicted labels in place of scores.
    pub fn has_verdicts(&self) -> bool {
        self.is_hard || self.verdicts.is_some()
    }

    /// Of two classes, the positive one: the one called `stated`, or the class of a single score
    /// column, or the one by convention, such as 1 over 0 and yes over no.
    pub fn positive_class(&self, stated: Option<&str>) -> Option<usize> {
        let classes = ClassIndex::ignoring_case(self.classes.labels());
        match stated {
            Some(name) => classes.find(name),
            None => self.positive.or_else(|| conventional_positive(&classes.names)),
        }
    }

    pub(super) fn of(
        layout: &Layout,
        classes: Classes<String>,
        recorded: Option<Recorded>,
    ) -> Self {
        let verdicts = layout.verdicts.as_ref().map(|(verdicts, ..)| verdicts);
        Self {
            classes,
            is_hard: verdicts.is_some_and(Verdicts::are_classes),
            positive: layout.form.positive(),
            verdicts: verdicts.filter(|verdicts| !verdicts.are_classes()).cloned(),
            is_paired: matches!(layout.form, Form::Paired(_) | Form::Listed(_)),
            recorded,
        }
    }

    pub(crate) fn stacking(&self) -> Option<&Stacking> {
        self.recorded.as_ref()?.stacking.as_ref()
    }
}

impl Binder<'_> {
    pub(super) fn record(&self, layout: &Layout, stacking: Option<Stacking>) -> Option<Recorded> {
        let key = |&column: &usize| match self.table.has_header && !self.table.is_unnamed(column) {
            true => Some(Key::Name(self.name(column).to_owned())),
            false => {
                Some(Key::Place(self.free.iter().position(|&i| i == column)?, self.free.len()))
            }
        };
        Some(Recorded {
            form: layout.form.map(key)?,
            stacking,
            scaling: layout.scaling,
            is_ordered: layout.is_positional || !self.table.input.options().classes.is_empty(),
            is_named: match layout.form {
                Form::Columns(_) => !layout.is_positional,
                _ => layout.naming == Naming::Classes,
            },
            mix: layout.verdicts.as_ref().map(|(.., mix)| mix.clone()).unwrap_or_default(),
        })
    }

    /// The holdout's form in this table, if it has those columns and the options name no others.
    pub(super) fn recall(&self, recorded: &Recorded, classes: &ClassIndex) -> Option<Form> {
        let table = self.table;
        let column = |key: &Key| match *key {
            Key::Name(ref name) => table
                .named(name)
                .filter(|&i| table.has_header && (self.free.contains(&i) || self.spare == Some(i))),
            Key::Place(place, among) => self.free.get(place).copied().filter(|&i| {
                among == self.free.len() && (!table.has_header || table.is_unnamed(i))
            }),
        };
        let form = recorded.form.map(column)?;
        let stated = self.stated_classes();
        let positive = table.input.options().positive.as_ref().filter(|_| !recorded.is_named);
        let agrees = positive
            .zip(form.positive())
            .is_none_or(|(name, class)| classes.find(name) == Some(class))
            && (!self.is_stated
                || form.columns().iter().all(|column| self.scores.contains(column)))
            && (stated.is_empty() || stated == form.class_columns())
            && self.stated_verdict().is_none_or(|column| form == Form::Verdicts(column));
        // A cell with no name may hold anything.
        let holds_list = self.first_list(form.columns()[0]).is_some();
        let is_of_its_type = match form {
            Form::Vector { .. } | Form::Listed(_) => holds_list,
            Form::Columns(_) | Form::Score { .. } => !holds_list,
            _ => true,
        };
        // A submission has its scores where the holdout had its labels.
        let has_moved = self.free.iter().any(|&column| self.is_label(column))
            && table.sample().all(|row| row.is_missing(form.columns()[0]));
        (agrees && is_of_its_type && !has_moved).then_some(form)
    }
}
