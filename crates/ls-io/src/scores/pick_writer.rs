//! Writing the rows that were picked for labelling.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::binding::Form;
use super::names::PREDICTED_NAMES;
use super::reader::ScoreReader;
use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
use crate::labels::label_column;
use crate::options::{Decimal, Options};
use crate::output::{PendingFile, write_table};
use crate::row::Row;
use crate::side::{PICK_ROW, PICK_WEIGHT};
use crate::table::Table;

/// Writes rows of a target as CSV for someone to label: each with all its columns, an empty label,
/// `pick_row` and `pick_weight`. [`PickedRows`](crate::PickedRows) reads them back.
#[derive(Debug)]
pub struct PickWriter {
    path: PathBuf,
}

impl PickWriter {
    /// Checks the path, and writes nothing yet.
    ///
    /// # Errors
    ///
    /// The extension of another format, a path where nothing can be written, or a file of picked rows
    /// that someone has begun to label.
    pub fn create(path: &Path, options: &Options) -> Result<Self> {
        let name = path.display().to_string();
        if path.extension().is_some_and(|end| !end.eq_ignore_ascii_case("csv")) {
            return Err(Error::new(
                ErrorKind::Format,
                &name,
                "the rows are written as CSV; name the file .csv",
            ));
        }
        if path.is_file() && has_labelled_picks(path, options).unwrap_or(false) {
            let message =
                "it has picked rows with labels, which would be lost; write to another file";
            return Err(Error::new(ErrorKind::Io, &name, message));
        }
        PendingFile::create(path)?;
        Ok(Self { path: path.to_owned() })
    }

    /// Writes, in this order, the rows with these numbers from 0 and these pick weights. `target` must
    /// have just been opened.
    ///
    /// # Errors
    ///
    /// A row that the target lacks, a target that cannot be read or has picked rows itself, or a
    /// refusal by the operating system.
    pub fn write(self, target: ScoreReader, picks: &[(usize, f64)]) -> Result<()> {
        let mut header = header(&target);
        let ScoreReader { mut table, side, .. } = target;
        if let Some(column) = side.roles.pick_weight.or(side.roles.pick_row) {
            let message = "rows were picked here before; pick from the target as it was";
            return Err(table
                .input
                .error(ErrorKind::Columns, message)
                .in_column(&table.names[column]));
        }
        let label = side.roles.label.unwrap_or(header.len());
        header.resize(header.len().max(label + 1), String::new());
        if !table.has_header || side.roles.label.is_none() {
            header[label] =
                table.input.options().label.clone().unwrap_or_else(|| "label".to_owned());
        }

        let mut found: HashMap<usize, Vec<String>> =
            picks.iter().map(|&(row, _)| (row, Vec::new())).collect();
        let mut row = Row::default();
        for position in 0..picks.iter().map(|(row, _)| row + 1).max().unwrap_or(0) {
            if !table.read(&mut row)? {
                return Err(table
                    .input
                    .error(ErrorKind::Format, "it has fewer rows than were picked from"));
            }
            if let Some(cells) = found.get_mut(&position) {
                let cell = |column| {
                    if column == label { String::new() } else { cell(&table, &row, column) }
                };
                *cells = (0..header.len()).map(cell).collect();
            }
        }
        header.extend([PICK_ROW, PICK_WEIGHT].map(str::to_owned));
        let line = |(row, weight): &(usize, f64)| {
            [found[row].clone(), vec![(row + 1).to_string(), format!("{weight:.4}")]].concat()
        };
        write_table(&self.path, std::iter::once(header).chain(picks.iter().map(line)))
    }
}

fn has_labelled_picks(path: &Path, options: &Options) -> Result<bool> {
    let table = Table::open(&Input::open(path, options)?)?;
    let has_labels =
        label_column(&table).is_some_and(|i| table.sample().any(|row| !row.is_empty(i)));
    Ok(has_labels && table.named(PICK_WEIGHT).is_some())
}

/// The target's own names or, if it has none, names by which its scores are found again.
fn header(target: &ScoreReader) -> Vec<String> {
    if target.table.has_header {
        return target.table.names.clone();
    }
    let mut names: Vec<String> =
        (1..=target.table.width()).map(|i| format!("column_{i}")).collect();
    let classes = target.classes().labels();
    match &target.form {
        Form::Columns(columns) => {
            for (&column, class) in columns.iter().zip(classes) {
                names[column] = format!("p_{class}");
            }
        }
        &Form::Score { column, positive } => names[column] = format!("p_{}", classes[positive]),
        &Form::Predicted(column) => names[column] = PREDICTED_NAMES[0].to_owned(),
    }
    names
}

/// A cell as it was, but with the decimal mark of the pick weights.
fn cell(table: &Table, row: &Row, column: usize) -> String {
    let text = row.text(column);
    match row.number(column, table.decimal) {
        Some(number) if table.decimal == Some(Decimal::Comma) && text.contains([',', '.']) => {
            number.to_string()
        }
        _ => text.into_owned(),
    }
}
