use std::io::Write;
use std::path::Path;

use ls_core::Classes;

use super::delimited;
use super::destination::{Destination, WrittenFile};
use super::encoder::{Content, EncodedRows, Format, RowEncoder};
use super::npy;
use crate::error::{Error, ErrorKind, Result};

/// Writes one row per input row: carried columns, a probability per class, and `predicted`.
///
/// The extension chooses the format; a .npy file gets the probabilities alone. The file appears
/// once it is [closed](Self::close) and committed, and not at all if the writer is dropped.
pub struct PredictionWriter {
    encoder: RowEncoder,
    sink: Sink,
    n_rows: usize,
}

enum Sink {
    /// The header waits for the first rows, so that a run that fails early prints nothing.
    Bytes { destination: Destination, header: Vec<u8> },
    #[cfg(feature = "parquet")]
    Parquet(Box<super::parquet::Writer>),
}

impl PredictionWriter {
    /// Starts a file, or CSV on standard output for the path `-`. `added` are columns of text after `predicted`.
    ///
    /// # Errors
    ///
    /// An extension that names no format, a path where nothing can be written, or added columns in a .npy file.
    pub fn create(
        path: &Path,
        carried: &[String],
        classes: &Classes<String>,
        added: &[&str],
    ) -> Result<Self> {
        let name = path.display().to_string();
        let columns = column_names(carried, classes.labels(), added);
        let extension =
            path.extension().map(|extension| extension.to_string_lossy().to_lowercase());
        let format = match extension.as_deref() {
            None | Some("csv" | "txt") => Format::Delimited(b','),
            Some("tsv") => Format::Delimited(b'\t'),
            Some("npy") if !added.is_empty() => {
                let message = format_args!(
                    "a .npy file has no room for the column '{}'; use .csv, .tsv or .parquet",
                    added[0]
                );
                return Err(Error::new(ErrorKind::Format, &name, message));
            }
            Some("npy") => Format::Npy,
            #[cfg(feature = "parquet")]
            Some("parquet") => Format::Parquet,
            Some(_) => {
                let message = "the extension names no format that is written; use .csv, .tsv, .npy or .parquet";
                return Err(Error::new(ErrorKind::Format, &name, message));
            }
        };
        let mut destination = Destination::open(path)?;
        let sink = match format {
            Format::Delimited(separator) => {
                Sink::Bytes { destination, header: delimited::line(&columns, separator) }
            }
            Format::Npy => {
                npy::write_header(&mut destination, 0, classes.n_classes())
                    .map_err(Error::io(&name))?;
                Sink::Bytes { destination, header: Vec::new() }
            }
            #[cfg(feature = "parquet")]
            Format::Parquet => {
                Sink::Parquet(Box::new(super::parquet::Writer::new(destination, columns)))
            }
        };
        let classes = classes.labels().to_vec();
        let encoder =
            RowEncoder { name, format, n_carried: carried.len(), classes, n_added: added.len() };
        Ok(Self { encoder, sink, n_rows: 0 })
    }

    /// What encodes chunks for [`append`](Self::append), on any thread.
    pub fn encoder(&self) -> RowEncoder {
        self.encoder.clone()
    }

    /// Writes a chunk that has been encoded.
    ///
    /// # Errors
    ///
    /// Rows from another writer's encoder, or a refusal by the operating system.
    pub fn append(&mut self, rows: EncodedRows) -> Result<()> {
        let name = &self.encoder.name;
        let written = match (&mut self.sink, rows.content) {
            (Sink::Bytes { destination, header }, Content::Bytes(bytes))
                if rows.encoder == self.encoder =>
            {
                destination
                    .write_all(&std::mem::take(header))
                    .and_then(|()| destination.write_all(&bytes))
            }
            #[cfg(feature = "parquet")]
            (Sink::Parquet(writer), Content::Parquet(part)) if rows.encoder == self.encoder => {
                writer.push(part).map_err(Into::into)
            }
            _ => {
                return Err(Error::new(
                    ErrorKind::Columns,
                    name,
                    "the rows were encoded for another file",
                ));
            }
        };
        self.n_rows += rows.n_rows;
        written.map_err(Error::io(name))
    }

    /// Writes all that is left, and leaves the file to be put in its place.
    ///
    /// # Errors
    ///
    /// The operating system refused, as on a full disk.
    pub fn close(self) -> Result<WrittenFile> {
        let RowEncoder { name, format, classes, .. } = self.encoder;
        let destination = match self.sink {
            Sink::Bytes { mut destination, .. } if format == Format::Npy => {
                npy::write_header(&mut destination, self.n_rows, classes.len())
                    .map(|()| destination)
            }
            Sink::Bytes { mut destination, header } => {
                destination.write_all(&header).map(|()| destination)
            }
            #[cfg(feature = "parquet")]
            Sink::Parquet(writer) => writer.finish().map_err(Into::into),
        };
        destination.map_err(Error::io(&name))?.close(name)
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
        f.debug_struct("PredictionWriter").field("name", &self.encoder.name).finish_non_exhaustive()
    }
}
