//! The files that no output may replace, since they cannot be made again.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::input::Input;
use crate::options::Options;
use crate::side::PICK_WEIGHT;
use crate::table::Table;

/// A header is within so many bytes of the start.
const START: u64 = 1 << 16;

/// The last column of corrected rows, which may carry a target's pick weights.
const LAST_OF_OUTPUT: [&str; 3] = ["predicted", "decision", "set"];

/// What would be lost with the file at a path, if anything.
pub(super) fn precious(path: &Path) -> Option<&'static str> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(START).read_to_end(&mut start).ok()?;
    if let Some(kind) = start.strip_prefix(b"labelshift ") {
        return kind.starts_with(b"monitor ").then_some("a monitor's state");
    }
    let has_labels =
        match Input::open(path, &Options::default()).and_then(|input| Table::open(&input)) {
            Ok(table) => has_typed_labels(&table),
            // A spreadsheet may have saved it in a form that cannot be read.
            Err(_) => memchr::memmem::find(&start, PICK_WEIGHT.as_bytes()).is_some(),
        };
    has_labels.then_some("picked rows with labels")
}

fn has_typed_labels(table: &Table) -> bool {
    let is_empty = |column: usize| table.sample().all(|row| row.is_empty(column));
    let is_output = table.names.last().is_some_and(|name| LAST_OF_OUTPUT.contains(&name.as_str()));
    // Under another name, the labels' column is known only by being empty at first.
    let is_unlabelled =
        table.named("label").map_or_else(|| (0..table.width()).any(is_empty), is_empty);
    table.named(PICK_WEIGHT).is_some() && !is_output && !is_unlabelled
}
