use std::io::{BufWriter, Write};
use std::path::Path;

use super::delimited;
use super::destination::{Destination, WrittenFile};
use crate::error::{Error, Result};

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
    /// Nothing can be written there, or the file there is a monitor's state or has labels that someone typed.
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self { name: path.display().to_string(), destination: Destination::open(path)? })
    }

    /// Lets only its owner read the file if `is_private`, as one that holds rows should be.
    ///
    /// # Errors
    ///
    /// The operating system refused.
    pub fn private(self, is_private: bool) -> Result<Self> {
        if is_private {
            self.destination.make_private().map_err(Error::io(&self.name))?;
        }
        Ok(self)
    }

    /// Writes all of its bytes, and puts the file in its place.
    ///
    /// # Errors
    ///
    /// The operating system refused, as on a full disk.
    pub fn write(self, bytes: &[u8]) -> Result<()> {
        self.fill(bytes)?.commit()
    }

    /// Writes all of its bytes, and leaves the file to be put in its place.
    ///
    /// # Errors
    ///
    /// Those of [`write`](Self::write).
    pub fn fill(mut self, bytes: &[u8]) -> Result<WrittenFile> {
        self.destination.write_all(bytes).map_err(Error::io(&self.name))?;
        self.destination.close(self.name)
    }

    /// As [`fill`](Self::fill), with the CSV that [`write_table`] writes.
    ///
    /// # Errors
    ///
    /// Those of [`write`](Self::write).
    pub fn fill_table(
        mut self,
        mut rows: impl Iterator<Item = Vec<String>>,
    ) -> Result<WrittenFile> {
        let mut writer = BufWriter::with_capacity(1 << 16, &mut self.destination);
        let written = rows.try_for_each(|row| writer.write_all(&delimited::line(&row, b',')));
        written.and_then(|()| writer.flush()).map_err(Error::io(&self.name))?;
        drop(writer);
        self.destination.close(self.name)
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
    PendingFile::create(path)?.fill_table(rows)?.commit()
}
