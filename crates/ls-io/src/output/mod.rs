//! Writing results, whole or not at all.

mod delimited;
mod destination;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod sink;

use std::io::Write;
use std::path::Path;

use ls_core::Classes;

use crate::error::{Error, ErrorKind, Result};
use crate::side::Side;
use destination::Destination;
use sink::Sink;

/// Writes `bytes` so that the file has all of them or, after any failure, its old contents.
///
/// # Errors
///
/// The operating system refused, as on a full disk.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    PendingFile::create(path)?.write(bytes)
}

/// A file that will be written whole or not at all. Creating it before the work shows a bad path
/// early, and leaves any old file alone until [`write`](Self::write).
pub struct PendingFile {
    name: String,
    destination: Destination,
}

impl PendingFile {
    /// Prepares to write at a path.
    ///
    /// # Errors
    ///
    /// Nothing can be written there.
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self { name: path.display().to_string(), destination: Destination::open(path)? })
    }

    /// Writes all of its bytes, and puts the file in its place.
    ///
    /// # Errors
    ///
    /// The operating system refused, as on a full disk.
    pub fn write(mut self, bytes: &[u8]) -> Result<()> {
        let written = self.destination.write_all(bytes).and_then(|()| self.destination.commit());
        written.map_err(Error::io(&self.name))
    }
}

impl std::fmt::Debug for PendingFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PendingFile").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Writes rows of text as CSV, whole or not at all. No cell can act as a spreadsheet formula.
///
/// # Errors
///
/// The operating system refused, as on a full disk.
pub fn write_table(path: &Path, rows: impl Iterator<Item = Vec<String>>) -> Result<()> {
    delimited::write_all(Destination::open(path)?, rows)
        .map_err(Error::io(&path.display().to_string()))
}

/// Writes one row per input row: carried columns, a probability per class, and `predicted`.
///
/// The extension chooses the format; a .npy file gets the probabilities alone. The file appears
/// at [`finish`](Self::finish), and not at all if the writer is dropped.
pub struct PredictionWriter {
    name: String,
    n_carried: usize,
    n_classes: usize,
    /// One row's cells in the added columns.
    added: Vec<String>,
    sink: Box<dyn Sink>,
}

impl PredictionWriter {
    /// Starts a file, or CSV on standard output for the path `-`.
    ///
    /// # Errors
    ///
    /// An extension that names no format, or a path where nothing can be written.
    pub fn create(path: &Path, carried: &[String], classes: &Classes<String>) -> Result<Self> {
        Self::create_with(path, carried, classes, &[])
    }

    /// As [`create`](Self::create), with these columns of text after `predicted`.
    ///
    /// # Errors
    ///
    /// Those of `create`, and added columns in a .npy file.
    pub fn create_with(
        path: &Path,
        carried: &[String],
        classes: &Classes<String>,
        added: &[&str],
    ) -> Result<Self> {
        let name = path.display().to_string();
        let columns = column_names(carried, classes.labels(), added);
        let extension =
            path.extension().map(|extension| extension.to_string_lossy().to_lowercase());
        let sink = match extension.as_deref() {
            None | Some("csv" | "txt") => {
                delimited::create(Destination::open(path)?, b',', &columns, classes)
            }
            Some("tsv") => delimited::create(Destination::open(path)?, b'\t', &columns, classes),
            Some("npy") if !added.is_empty() => {
                let message = format_args!(
                    "a .npy file has no room for the column '{}'; use .csv, .tsv or .parquet",
                    added[0]
                );
                return Err(Error::new(ErrorKind::Format, &name, message));
            }
            Some("npy") => npy::create(Destination::open(path)?, classes.n_classes()),
            #[cfg(feature = "parquet")]
            Some("parquet") => {
                parquet::create(Destination::open(path)?, &columns, carried.len(), classes)
            }
            Some(_) => {
                let message = "the extension names no format that is written; use .csv, .tsv, .npy or .parquet";
                return Err(Error::new(ErrorKind::Format, &name, message));
            }
        };
        let sink = sink.map_err(Error::io(&name))?;
        Ok(Self {
            name,
            n_carried: carried.len(),
            n_classes: classes.n_classes(),
            added: vec![String::new(); added.len()],
            sink,
        })
    }

    /// Writes a chunk. A row that is `None` has no posterior, and gets empty cells.
    ///
    /// Rows that do not fit the chunk or the header are an error, and none of them is written.
    ///
    /// # Errors
    ///
    /// Rows that do not fit, an undefined row in a .npy file, or a refusal by the operating system.
    pub fn write<'a>(
        &mut self,
        side: &Side,
        rows: impl Iterator<Item = Option<&'a [f64]>>,
    ) -> Result<()> {
        self.write_with(side, rows, |_, _, _| ())
    }

    /// As [`write`](Self::write). For each row with a posterior, `fill` gets its number, that posterior,
    /// and an empty cell for each added column.
    ///
    /// # Errors
    ///
    /// Those of `write`.
    pub fn write_with<'a>(
        &mut self,
        side: &Side,
        rows: impl Iterator<Item = Option<&'a [f64]>>,
        mut fill: impl FnMut(usize, &[f64], &mut [String]),
    ) -> Result<()> {
        let rows: Vec<_> = rows.collect();
        self.check(side, &rows)?;
        for (index, row) in rows.into_iter().enumerate() {
            let largest = |row: &[f64]| {
                (0..row.len()).fold(0, |best, k| if row[k] > row[best] { k } else { best })
            };
            let scores = row.map(|row| (row, largest(row)));
            for cell in &mut self.added {
                cell.clear();
            }
            if let Some(row) = row {
                fill(index, row, &mut self.added);
            }
            self.sink
                .write(&mut side.carried(index), scores, &self.added)
                .map_err(Error::io(&self.name))?;
        }
        Ok(())
    }

    fn check(&self, side: &Side, rows: &[Option<&[f64]>]) -> Result<()> {
        let widths = rows.iter().flatten().map(|row| ("probabilities", row.len(), self.n_classes));
        let misfit = [
            ("rows", rows.len(), side.n_rows()),
            ("carried columns", side.n_carried(), self.n_carried),
        ]
        .into_iter()
        .chain(widths)
        .find(|(_, found, expected)| found != expected);
        misfit.map_or(Ok(()), |(what, found, expected)| {
            let message = format_args!("a chunk has {found} {what} in place of {expected}");
            Err(Error::new(ErrorKind::Columns, &self.name, message))
        })
    }

    /// Puts the file in its place.
    ///
    /// # Errors
    ///
    /// The operating system refused, as on a full disk.
    pub fn finish(self) -> Result<()> {
        self.sink.finish().map_err(Error::io(&self.name))
    }
}

/// The header. A carried column gives way to a column of ours with the same name.
fn column_names(carried: &[String], classes: &[String], added: &[&str]) -> Vec<String> {
    let mut ours = classes.to_vec();
    for name in std::iter::once("predicted").chain(added.iter().copied()) {
        let mut name = name.to_owned();
        while ours.contains(&name) {
            name += "_class";
        }
        ours.push(name);
    }
    let rename = |name: &String| {
        let mut new = name.clone();
        while ours.contains(&new) || (new != *name && carried.contains(&new)) {
            new += "_input";
        }
        new
    };
    carried.iter().map(rename).chain(ours.iter().cloned()).collect()
}

impl std::fmt::Debug for PredictionWriter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PredictionWriter").field("name", &self.name).finish_non_exhaustive()
    }
}
