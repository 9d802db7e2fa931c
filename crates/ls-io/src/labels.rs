//! The labels of a file.

use std::sync::atomic::{AtomicU8, Ordering};

use crate::block::Row;
use crate::classes::{ClassIndex, numeric_value, too_many_classes};
use crate::error::{Error, ErrorKind, Place, Result, quoted};
use crate::input::Input;
use crate::limits::MAX_CLASSES;
use crate::new_classes::{no_class, problem};
use crate::options::Setting;
use crate::table::Table;

/// The labels of a file, collected row by row.
pub(crate) struct Labels {
    input: Input,
    column_name: String,
    /// The distinct labels, in order of first appearance.
    pub(crate) seen: ClassIndex,
    first_places: Vec<Place>,
    /// Each row's position among those, if it has a label.
    pub(crate) indices: Vec<Option<usize>>,
}

impl Labels {
    pub(crate) fn new(table: &Table, column: usize) -> Self {
        let input = table.input.clone();
        let column_name = table.names[column].clone();
        let seen = ClassIndex::new(&input, &[]);
        Self { input, column_name, seen, first_places: Vec::new(), indices: Vec::new() }
    }

    /// The labels in one column of a table. Unless they `are_needed`, a row may have none.
    pub(crate) fn read(table: &Table, column: usize, are_needed: bool) -> Result<Self> {
        let mut labels = Self::new(table, column);
        table.each_row(|row| {
            if are_needed || !row.has_no_word(column) {
                return labels.push(table, row, column);
            }
            labels.indices.push(None);
            Ok(())
        })?;
        Ok(labels)
    }

    /// The labels in a file of their own.
    pub(crate) fn read_file(input: &Input) -> Result<Self> {
        let table = Table::open(input)?;
        let column = match (label_column(&table), table.columns_besides(&[]).as_slice()) {
            (Some(column), _) | (None, &[column]) => column,
            _ => return Err(missing_label_column(&table)),
        };
        Self::read(&table, column, true)
    }

    pub(crate) fn push(&mut self, table: &Table, row: Row<'_>, column: usize) -> Result<()> {
        let text = row.word(column);
        let refuse = |kind, message: String| Err(table.cell_error(kind, row, column, message));
        let is_named =
            || self.input.options().classes.iter().chain(&table.names).any(|name| *name == text);
        if row.has_no_word(column) && (text.is_empty() || !is_named()) {
            let message = format!(
                "the label is missing; remove the row, or list {} in {}",
                quoted(&text),
                self.input.setting(Setting::Classes)
            );
            return refuse(
                ErrorKind::Value,
                if text.is_empty() { "the label is missing".into() } else { message },
            );
        }
        let index = self.seen.find_same(&text).unwrap_or(self.seen.len());
        match self.seen.names.get_mut(index) {
            None if index == MAX_CLASSES => return Err(too_many_classes(&self.input)),
            None => {
                self.seen.push(&text);
                self.first_places.push(row.place());
            }
            Some(name) if *name == text => {}
            Some(name) if name.to_lowercase() == text.to_lowercase() => {
                let message = format!(
                    "the labels {} and {} differ only in letter case; spell them alike, or pass \
                     {} if they are two classes",
                    quoted(name),
                    quoted(&text),
                    self.input.advice(&[(Setting::CaseSensitive, "")])
                );
                return refuse(ErrorKind::Ambiguous, message);
            }
            // A number keeps its shortest spelling, whatever the order of the rows.
            Some(name) if (text.len(), &*text) < (name.len(), name) => *name = text.into_owned(),
            Some(_) => {}
        }
        self.indices.push(Some(index));
        Ok(())
    }

    /// Leaves out the labels that are none of these classes, unless most are. It returns whether it left out any.
    pub(crate) fn keep_only(&mut self, classes: &ClassIndex) -> bool {
        let is_known =
            Vec::from_iter(self.seen.names.iter().map(|name| classes.find(name).is_some()));
        let labelled = || self.indices.iter().flatten();
        let n_known = labelled().filter(|&&index| is_known[index]).count();
        if 2 * n_known < labelled().count() || !is_known.contains(&false) {
            return false;
        }
        let kept = Vec::from_iter((0..is_known.len()).filter(|&index| is_known[index]));
        for index in &mut self.indices {
            *index = index.and_then(|index| kept.binary_search(&index).ok());
        }
        self.first_places = kept.iter().map(|&index| self.first_places[index]).collect();
        let names = Vec::from_iter(kept.iter().map(|&index| self.seen.names[index].clone()));
        self.seen = ClassIndex::new(&self.input, &names);
        true
    }

    /// Each row's position in `classes`.
    pub(crate) fn encode(
        &self,
        classes: &ClassIndex,
        n_rows: usize,
        rows_of: &Input,
    ) -> Result<Vec<usize>> {
        if self.indices.len() != n_rows {
            let message = format_args!(
                "there are {} labels, but {} has {n_rows} rows",
                self.indices.len(),
                rows_of.name()
            );
            return Err(self.input.error(ErrorKind::Columns, message));
        }
        let positions = self.positions(classes)?;
        Ok(self.indices.iter().flatten().map(|&index| positions[index]).collect())
    }

    /// The position in `classes` of each different label.
    pub(crate) fn positions(&self, classes: &ClassIndex) -> Result<Vec<usize>> {
        let mut positions = Vec::new();
        for (name, place) in self.seen.names.iter().zip(&self.first_places) {
            let message = match classes
                .find(name)
                .map(|class| (class, positions.iter().position(|&known| known == class)))
            {
                Some((class, None)) => {
                    positions.push(class);
                    continue;
                }
                Some((_, Some(other))) => two_spellings(&self.seen.names[other], name),
                None => no_class(name, classes),
            };
            return Err(self
                .input
                .error(ErrorKind::Value, message)
                .at(*place)
                .in_column(&self.column_name));
        }
        Ok(positions)
    }
}

fn two_spellings(one: &str, other: &str) -> String {
    format!(
        "the labels {} and {} are different codes, and only one is a class; if they are the same, spell them alike",
        quoted(one),
        quoted(other)
    )
}

/// Finds the classes of a target's labels.
#[derive(Debug)]
pub(crate) struct TargetLabels {
    pub(crate) classes: ClassIndex,
    /// For each class, a bit for having been found by its own spelling, and one for another of the same value.
    spellings: Vec<AtomicU8>,
}

impl TargetLabels {
    pub(crate) fn new(classes: ClassIndex) -> Self {
        Self { spellings: classes.names.iter().map(|_| AtomicU8::new(0)).collect(), classes }
    }

    /// The class of a row, if it has one. That of a new class is the number of classes.
    pub(crate) fn find(&self, table: &Table, row: Row<'_>, column: usize) -> Result<Option<usize>> {
        let text = row.text(column);
        let same = self.classes.find_same(&text);
        let message = match same.or_else(|| self.classes.find(&text)) {
            Some(class) => {
                let (bit, seen) = (if same.is_some() { 1 } else { 2 }, &self.spellings[class]);
                let is_new = seen.load(Ordering::Relaxed) & bit == 0;
                if !is_new
                    || seen.fetch_or(bit, Ordering::Relaxed) & !bit == 0
                    || numeric_value(&text).is_none()
                {
                    return Ok(Some(class));
                }
                let name = quoted(&self.classes.names[class]);
                format!(
                    "the labels have both {name} and another code of that value, which is no class; if they are the same, spell them alike"
                )
            }
            None if row.has_no_word(column) || table.input.options().row_by_row => return Ok(None),
            None => match problem(&text, &self.classes) {
                Some(problem) if table.input.options().use_labels => problem,
                Some(_) => return Ok(None),
                None => {
                    table.input.note_new_class(&text);
                    return Ok(Some(self.classes.len()));
                }
            },
        };
        Err(table.cell_error(ErrorKind::Value, row, column, message))
    }
}

/// The column that the options name, or else the one called `label`. Where two files have labels, the
/// name need be that of only one.
pub(crate) fn label_column(table: &Table) -> Option<usize> {
    let options = table.input.options();
    let usual = || table.named("label").filter(|_| options.use_labels);
    table.find(options.label.as_deref().unwrap_or("label")).or_else(usual)
}

/// Some tools call the predicted class `label`. That is likely if every row has one, and a column that is named for
/// the truth has the same classes for only some rows.
pub(crate) fn check_not_predicted(table: &Table, label: usize) -> Result<()> {
    let options = table.input.options();
    let is_full = |column: usize| table.sample().all(|row| !row.has_no_word(column));
    if !options.use_labels || options.label.is_some() || options.is_part || !is_full(label) {
        return Ok(());
    }
    let classes = ClassIndex::ignoring_case(&Vec::from_iter(table.words(label)));
    let has_classes = |column: usize| {
        let words = table.words(column);
        !words.is_empty() && words.iter().all(|word| classes.find(word).is_some())
    };
    let is_rival = |&column: &usize| {
        let is_named =
            is_named_as_truth(table, column) || table.name_has(column, &["human", "manual"]);
        is_named && !table.name_has(column, &["pred"]) && !is_full(column) && has_classes(column)
    };
    let Some(rival) = table.columns_besides(&[Some(label)]).into_iter().find(is_rival) else {
        return Ok(());
    };
    let choices = table.input.choices(Setting::Label, [&table.names[rival], &table.names[label]]);
    let message = format_args!(
        "this may be the predicted class, since every row has one and {} has classes too; name the true labels with {choices}",
        quoted(&table.names[rival])
    );
    Err(table.column_error(ErrorKind::Ambiguous, label, message))
}

pub(crate) fn missing_label_column(table: &Table) -> Error {
    no_label_column(
        table,
        &format!("their file with {}", table.input.setting(Setting::LabelFile)),
        true,
    )
}

/// The same for a target, which may have no labels yet.
pub(crate) fn missing_target_labels(table: &Table) -> Error {
    no_label_column(table, "label the rows that pick chooses", false)
}

/// Unless the table `must_have` labels, only a column that is named for them is suggested.
fn no_label_column(table: &Table, otherwise: &str, must_have: bool) -> Error {
    let input = &table.input;
    if let Some(name) = &input.options().label {
        return table.no_such_column(name, &format!(" for {}", input.setting(Setting::Label)));
    }
    let mut columns = table.columns_besides(&[]);
    columns.retain(|&column| {
        may_hold_labels(table, column)
            && (is_named_as_truth(table, column) || !is_predicted(table, column))
    });
    columns.sort_by_key(|&column| !is_named_as_truth(table, column));
    if !must_have || columns.first().is_some_and(|&column| is_named_as_truth(table, column)) {
        columns.retain(|&column| is_named_as_truth(table, column));
    }
    let advice = match input.choices(Setting::Label, columns.iter().map(|&i| &table.names[i])) {
        none if none.is_empty() => input.setting(Setting::Label).to_owned(),
        choices => choices,
    };
    table.no_such_column(
        "label",
        &format!(" (name the true labels' column with {advice}, or {otherwise})"),
    )
}

/// Whether a column is called a prediction, or changes just once as some score rises.
fn is_predicted(table: &Table, column: usize) -> bool {
    let follows = |score: usize| {
        let mut rows: Vec<_> = table
            .sample()
            .filter_map(|row| Some((row.number(score, table.mark)?, row.text(column))))
            .collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        rows.len() >= 100 && rows.chunk_by(|a, b| a.1 == b.1).count() == 2
    };
    table.name_has(column, &["pred"])
        || (0..table.width()).filter(|&i| table.has_fractions(i)).take(2).any(follows)
}

/// Whether a column has a few whole values that come again and again.
pub(crate) fn may_hold_labels(table: &Table, column: usize) -> bool {
    let most = table.sample().count().div_ceil(2).max(2);
    !table.has_fractions(column) && (2..=most).contains(&table.words(column).len())
}

/// Whether a column is called what true labels often are.
pub(crate) fn is_named_as_truth(table: &Table, column: usize) -> bool {
    let name = table.names[column].to_lowercase();
    ["y", "obs", "labels", "outcome"].contains(&name.as_str())
        || table.name_has(
            column,
            &["true", "truth", "gold", "actual", "observed", "expected", "target"],
        )
}
