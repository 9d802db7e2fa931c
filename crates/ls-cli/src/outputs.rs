//! The files that commands write.

use std::path::{Path, PathBuf};

use ls_analyze::CorrectedRows;
use ls_io::{PendingFile, PredictionWriter, Side};

use crate::failure::{Failure, Result};

/// Whether `--out` is standard output, which then has no room for a report.
pub fn is_stdout(out: Option<&Path>) -> bool {
    out == Some(Path::new("-"))
}

/// Opens `--save` before the work, so that a bad path is refused while every old file is whole.
pub fn prepare_save(save: Option<&Path>, out: Option<&Path>) -> Result<Option<PendingFile>> {
    let Some(save) = save else { return Ok(None) };
    if is_stdout(Some(save)) || out.is_some_and(|out| resolved(out) == resolved(save)) {
        return Err(Failure::Usage(
            "--save needs a file of its own: neither standard output nor that of --out".to_owned(),
        ));
    }
    Ok(Some(PendingFile::create(save)?))
}

/// One name for a file, whether or not it exists yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || {
        let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
        Some(folder.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

/// Saves unless writing the rows has failed. A reader that has had enough of them is no failure.
pub fn save_after<T>(
    written: Result<T>,
    file: Option<PendingFile>,
    bytes: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<T> {
    if let Some(file) = file
        && matches!(written, Ok(_) | Err(Failure::ClosedPipe))
    {
        file.write(&bytes()?)?;
    }
    written
}

/// Writes corrected rows, and deals with those that have no posterior.
pub struct CorrectedOutput {
    writer: PredictionWriter,
    allow_undefined: bool,
    undefined: usize,
}

impl CorrectedOutput {
    pub fn new(writer: PredictionWriter, allow_undefined: bool) -> Self {
        Self { writer, allow_undefined, undefined: 0 }
    }

    pub fn write(&mut self, side: &Side, corrected: &CorrectedRows) -> Result<()> {
        let rows = corrected.rows();
        if let Some(row) = rows.iter().position(Option::is_none).filter(|_| !self.allow_undefined) {
            let message = "the row is impossible under the target prior, so its posterior is undefined: all of its \
                           probability is on classes whose weight is 0; pass --allow-undefined to leave such rows empty";
            return Err(side.error_at(row, message).into());
        }
        self.undefined += rows.iter().filter(|row| row.is_none()).count();
        Ok(self.writer.write(side, rows.into_iter())?)
    }

    /// Puts the file in its place, and gives a warning if it has empty rows.
    pub fn finish(self) -> Result<Option<String>> {
        self.writer.finish()?;
        let undefined = self.undefined;
        Ok((undefined > 0).then(|| {
            format!("{undefined} rows are impossible under the target prior, and were left empty")
        }))
    }
}
