//! The files that commands write.

use std::path::{Path, PathBuf};

use ls_analyze::decide::Decider;
use ls_analyze::{CorrectedRows, Plan};
use ls_core::{Classes, Posteriors};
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
pub fn resolved(path: &Path) -> PathBuf {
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

/// Whether the output has the columns `decision` and `set`.
#[derive(Clone, Copy)]
pub struct Added {
    decision: bool,
    set: bool,
}

impl From<&Plan> for Added {
    fn from(plan: &Plan) -> Self {
        Self {
            decision: plan.costs().is_some() || plan.goal().is_some(),
            set: plan.sets().is_some(),
        }
    }
}

impl From<&Decider> for Added {
    fn from(decider: &Decider) -> Self {
        Self { decision: decider.costs.is_some(), set: decider.sets.is_some() }
    }
}

/// Writes corrected rows with their decisions and sets, and deals with those that have no posterior.
pub struct CorrectedOutput {
    writer: PredictionWriter,
    /// The classes as a set has them: with a backslash before each bar or backslash.
    members: Vec<String>,
    allow_undefined: bool,
    undefined: usize,
}

impl CorrectedOutput {
    pub fn create(
        path: &Path,
        carried: &[String],
        classes: &Classes<String>,
        added: Added,
    ) -> Result<Self> {
        let added = [added.decision.then_some("decision"), added.set.then_some("set")];
        let writer = PredictionWriter::create_with(
            path,
            carried,
            classes,
            &Vec::from_iter(added.into_iter().flatten()),
        )?;
        let members = classes
            .labels()
            .iter()
            .map(|name| name.replace('\\', "\\\\").replace('|', "\\|"))
            .collect();
        Ok(Self { writer, members, allow_undefined: false, undefined: 0 })
    }

    pub fn allowing_undefined(self, allow_undefined: bool) -> Self {
        Self { allow_undefined, ..self }
    }

    /// Writes rows that all have a posterior.
    pub fn write_rows(&mut self, side: &Side, rows: &Posteriors, decider: &Decider) -> Result<()> {
        let fill =
            |_, row: &[f64], cells: &mut [String]| decide(decider, &self.members, row, cells);
        Ok(self.writer.write_with(side, rows.rows().map(Some), fill)?)
    }

    pub fn write(&mut self, side: &Side, corrected: &CorrectedRows) -> Result<()> {
        let rows = corrected.rows();
        if let Some(row) = rows.iter().position(Option::is_none).filter(|_| !self.allow_undefined) {
            let message = "the row is impossible under the target prior, so its posterior is undefined: all of its \
                           probability is on classes whose weight is 0; pass --allow-undefined to leave such rows empty";
            return Err(side.error_at(row, message).into());
        }
        self.undefined += rows.iter().filter(|row| row.is_none()).count();
        let deciders = corrected.deciders();
        let fill = |index: usize, row: &[f64], cells: &mut [String]| {
            decide(deciders[index], &self.members, row, cells)
        };
        Ok(self.writer.write_with(side, rows.into_iter(), fill)?)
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

fn decide(decider: &Decider, members: &[String], row: &[f64], cells: &mut [String]) {
    if let (Some(action), Some(cell)) = (decider.decision(row), cells.first_mut()) {
        cell.push_str(action);
    }
    if let (Some(sets), Some(cell)) = (&decider.sets, cells.last_mut()) {
        for class in sets.members(row) {
            cell.push_str(&members[class]);
            cell.push('|');
        }
        cell.pop();
    }
}
