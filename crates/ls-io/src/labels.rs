//! The labels of a file.

use crate::block::Row;
use crate::classes::{ClassIndex, too_many_classes};
use crate::error::{Error, ErrorKind, Place, Result, listed, quoted};
use crate::input::Input;
use crate::limits::MAX_CLASSES;
use crate::options::Setting;
use crate::table::Table;

/// The labels of a file, collected row by row.
pub(crate) struct Labels {
    input: Input,
    column_name: String,
    /// The distinct labels, in order of first appearance.
    pub(crate) seen: ClassIndex,
    first_places: Vec<Place>,
    indices: Vec<usize>,
}

impl Labels {
    pub(crate) fn new(table: &Table, column: usize) -> Self {
        let input = table.input.clone();
        let column_name = table.names[column].clone();
        let seen = ClassIndex::new(&input, &[]);
        Self { input, column_name, seen, first_places: Vec::new(), indices: Vec::new() }
    }

    /// All the labels in one column of a table.
    pub(crate) fn read(table: &Table, column: usize) -> Result<Self> {
        let mut labels = Self::new(table, column);
        table.each_row(|row| labels.push(table, row, column))?;
        Ok(labels)
    }

    /// The labels in a column in which only some rows have one.
    pub(crate) fn read_some(table: &Table, column: usize) -> Result<Self> {
        let mut labels = Self::new(table, column);
        table.each_row(|row| {
            if row.has_no_word(column) { Ok(()) } else { labels.push(table, row, column) }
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
        Self::read(&table, column)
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
        self.indices.push(index);
        Ok(())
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
        let position = |(name, place): (&String, &Place)| {
            classes.find(name).ok_or_else(|| {
                let message = format_args!(
                    "the label {} is none of the classes {}",
                    quoted(name),
                    listed(&classes.names)
                );
                self.input.error(ErrorKind::Value, message).at(*place).in_column(&self.column_name)
            })
        };
        let positions: Vec<usize> =
            self.seen.names.iter().zip(&self.first_places).map(position).collect::<Result<_>>()?;
        Ok(self.indices.iter().map(|&index| positions[index]).collect())
    }
}

/// The class of a target's row, if it has one.
pub(crate) fn target_label(
    classes: &ClassIndex,
    table: &Table,
    row: Row<'_>,
    column: usize,
) -> Result<Option<usize>> {
    if row.is_empty(column) {
        return Ok(None);
    }
    let label = classes.find(&row.text(column));
    if label.is_none() && table.input.options().use_labels && !row.has_no_word(column) {
        let message = format_args!(
            "the label {} is none of the classes {}; correct it, or leave the cell empty",
            quoted(&row.text(column)),
            listed(&classes.names)
        );
        return Err(table.cell_error(ErrorKind::Value, row, column, message));
    }
    Ok(label)
}

/// The column that the options name, or else the one called `label`. Where two files have labels, the
/// name need be that of only one.
pub(crate) fn label_column(table: &Table) -> Option<usize> {
    let options = table.input.options();
    let usual = || table.named("label").filter(|_| options.use_labels);
    table.find(options.label.as_deref().unwrap_or("label")).or_else(usual)
}

pub(crate) fn missing_label_column(table: &Table) -> Error {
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
    if columns.first().is_some_and(|&column| is_named_as_truth(table, column)) {
        columns.retain(|&column| is_named_as_truth(table, column));
    }
    let advice = match input.choices(Setting::Label, columns.iter().map(|&i| &table.names[i])) {
        none if none.is_empty() => input.setting(Setting::Label).to_owned(),
        choices => choices,
    };
    let file = input.setting(Setting::LabelFile);
    table.no_such_column(
        "label",
        &format!(" (name the true labels' column with {advice}, or their file with {file})"),
    )
}

/// Whether a column is called a prediction, or changes just once as some score rises.
fn is_predicted(table: &Table, column: usize) -> bool {
    let follows = |score: usize| {
        let mut rows: Vec<_> = table
            .sample()
            .filter_map(|row| Some((row.number(score, table.decimal)?, row.text(column))))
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
