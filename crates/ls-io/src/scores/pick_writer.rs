//! Writing the rows that were picked for labelling.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::layout::{Form, Layout};
use super::reader::ScoreReader;
use crate::block::Row;
use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
use crate::limits::MAX_LINE;
use crate::number::Mark;
use crate::options::{Options, Setting};
use crate::output::{PendingFile, write_table};
use crate::side::{PICK_ROW, PICK_SIZE, PICK_WEIGHT};
use crate::table::Table;

/// Writes rows of a target as CSV for someone to label: each with all its columns, an empty label,
/// `pick_row`, `pick_weight` and `pick_size`. [`PickedRows`](crate::PickedRows) reads them back.
#[derive(Debug)]
pub struct PickWriter {
    path: PathBuf,
    /// The target's columns, among which is the label.
    names: Vec<String>,
    label: usize,
}

impl PickWriter {
    /// Checks the path and the target, and writes nothing yet.
    ///
    /// # Errors
    ///
    /// The extension of another format, a path where nothing can be written, a file of picked rows that
    /// someone has worked on, or a target that has picked rows itself.
    pub fn create(path: &Path, target: &ScoreReader) -> Result<Self> {
        let name = path.display().to_string();
        if path.extension().is_some_and(|end| !end.eq_ignore_ascii_case("csv")) {
            return Err(Error::new(
                ErrorKind::Format,
                &name,
                "the rows are written as CSV; name the file .csv",
            ));
        }
        let ScoreReader { table, layout: Layout { form, .. }, side, .. } = target;
        if let Some(column) = side.roles.pick_weight.or(side.roles.pick_row) {
            let message = "rows were picked here before; pick from the target as it was";
            return Err(table
                .input
                .error(ErrorKind::Columns, message)
                .in_column(&table.names[column]));
        }
        let label_name = table.input.options().label.as_deref().unwrap_or("label");
        if let Some(column) = table
            .named(label_name)
            .filter(|&i| form.class_columns().contains(&i) || form.columns().contains(&i))
        {
            let message = format_args!(
                "it holds predictions, so the labels need another column, as with {}",
                table.input.advice(&[(Setting::Label, "truth")])
            );
            return Err(table.column_error(ErrorKind::Columns, column, message));
        }
        let mut names = header(target);
        let label = side.roles.label.unwrap_or(names.len());
        names.resize(names.len().max(label + 1), String::new());
        if !table.has_header || side.roles.label.is_none() {
            names[label] = label_name.to_owned();
        }
        let writer = Self { path: path.to_owned(), names, label };
        if path.is_file() && writer.would_lose_work()? {
            let message = "it has picked rows with labels or other columns, which would be lost; write to another file";
            return Err(Error::new(ErrorKind::Io, &name, message));
        }
        PendingFile::create(path)?;
        Ok(writer)
    }

    fn would_lose_work(&self) -> Result<bool> {
        let mut start = Vec::new();
        let input = Input::open(&self.path, &Options::default())?;
        input.bytes()?.take(MAX_LINE).read_to_end(&mut start).map_err(Error::io(input.name()))?;
        if memchr::memmem::find(&start, PICK_WEIGHT.as_bytes()).is_none() {
            return Ok(false);
        }
        // A spreadsheet may have saved it in a form that cannot be read.
        let Ok(table) = Table::open(&input) else { return Ok(true) };
        Ok(table.names != self.header() || table.sample().any(|row| !row.is_empty(self.label)))
    }

    fn header(&self) -> Vec<String> {
        self.names
            .iter()
            .cloned()
            .chain([PICK_ROW, PICK_WEIGHT, PICK_SIZE].map(str::to_owned))
            .collect()
    }

    /// Writes, in this order, the rows with these numbers from 0 and these pick weights. `target` must
    /// have just been opened again.
    ///
    /// # Errors
    ///
    /// A row that the target lacks, a target that cannot be read, or a refusal by the operating system.
    pub fn write(self, target: ScoreReader, picks: &[(usize, f64)]) -> Result<()> {
        let table = target.table;
        let mut found: HashMap<usize, Vec<String>> =
            picks.iter().map(|&(row, _)| (row, Vec::new())).collect();
        let mut n_rows = 0;
        table.each_row(|row| {
            if let Some(cells) = found.get_mut(&n_rows) {
                let cell = |column| {
                    if column == self.label { String::new() } else { cell(&table, row, column) }
                };
                *cells = (0..self.names.len()).map(cell).collect();
            }
            n_rows += 1;
            Ok(())
        })?;
        if found.values().any(Vec::is_empty) {
            return Err(table
                .input
                .error(ErrorKind::Format, "it has fewer rows than were picked from"));
        }
        let line = |(row, weight): &(usize, f64)| {
            let added = [
                (row + 1).to_string(),
                format!("{weight:.4}"),
                format!("{} of {n_rows}", picks.len()),
            ];
            found[row].iter().cloned().chain(added).collect()
        };
        write_table(&self.path, std::iter::once(self.header()).chain(picks.iter().map(line)))
    }
}

/// The target's own names or, if it has none, names by which its scores are found again.
fn header(target: &ScoreReader) -> Vec<String> {
    if target.table.has_header {
        return target.table.names.clone();
    }
    let mut names: Vec<String> =
        (1..=target.table.width()).map(|i| format!("column_{i}")).collect();
    let classes = target.classes().labels();
    match &target.layout.form {
        Form::Columns(columns) => {
            for (&column, class) in columns.iter().zip(classes) {
                names[column] = format!("p_{class}");
            }
        }
        &Form::Score { column, positive } => names[column] = format!("p_{}", classes[positive]),
        &Form::Verdicts(column) => names[column] = "predicted".to_owned(),
        Form::Paired(pairs) => names[pairs[0].0] = "predicted".to_owned(),
        Form::Vector { .. } | Form::Listed(_) => {}
    }
    names
}

/// A cell as it was, but with the decimal mark of the pick weights.
fn cell(table: &Table, row: Row<'_>, column: usize) -> String {
    let text = row.text(column);
    match row.number(column, table.mark) {
        Some(number) if table.mark == Mark::Comma && text.contains([',', '.']) => {
            number.to_string()
        }
        _ => row.raw(column).into_owned(),
    }
}
