//! The files that commands write.

use std::path::{Path, PathBuf};

use ls_analyze::decide::Decider;
use ls_analyze::{CorrectedRows, Plan};
use ls_core::{Classes, Posteriors};
use ls_io::{EncodedRows, PendingFile, PredictionWriter, RowEncoder, Side, WrittenFile};

use crate::failure::{Failure, Result};

/// Whether `--out` is standard output, which then has no room for a report.
pub fn is_stdout(out: Option<&Path>) -> bool {
    out.is_some_and(|out| {
        ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| out == Path::new(name))
    })
}

/// The paths of some flags, once it is sure that no two are one file, and that only `--out` is standard output.
pub fn distinct<'a, const N: usize>(
    outputs: [(&str, &'a Option<PathBuf>); N],
) -> Result<[Option<&'a Path>; N]> {
    let given =
        Vec::from_iter(outputs.iter().filter_map(|(flag, path)| Some((*flag, path.as_deref()?))));
    for (index, &(flag, path)) in given.iter().enumerate() {
        let taken = given[..index].iter().find(|(_, other)| resolved(other) == resolved(path));
        let other = match taken {
            Some((other, _)) => format!("that of {other}"),
            None if flag != "--out" && is_stdout(Some(path)) => "standard output".to_owned(),
            None => continue,
        };
        return Err(Failure::Usage(format!("{flag} needs a file of its own, and not {other}")));
    }
    Ok(outputs.map(|(_, path)| path.as_deref()))
}

/// One name for a file, whether or not it exists yet.
pub fn resolved(path: &Path) -> PathBuf {
    let in_folder = || {
        let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
        Some(folder.join(path.read_link().ok().as_deref().unwrap_or(path.file_name()?.as_ref())))
    };
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

/// Writes the file of `--save` unless writing the rows has failed, and returns both files, to be put in their places.
/// `content` gives the bytes, and whether they hold rows. If a reader has had enough of the rows, the run ends, and
/// the saved file is put in its place at once.
pub fn save_after(
    written: Result<Option<WrittenRows>>,
    file: Option<PendingFile>,
    content: impl FnOnce() -> Result<(Vec<u8>, bool)>,
) -> Result<Vec<WrittenFile>> {
    let mut files = Vec::new();
    if let Some(file) = file
        && matches!(written, Ok(_) | Err(Failure::ClosedPipe))
    {
        let (bytes, holds_rows) = content()?;
        let saved = file.private(holds_rows)?.fill(&bytes)?;
        if written.is_ok() { files.push(saved) } else { saved.commit()? }
    }
    files.extend(written?.map(|rows| rows.file));
    Ok(files)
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

/// Writes corrected rows with their decisions and sets.
pub struct CorrectedOutput {
    writer: PredictionWriter,
    encoder: Encoder,
    undefined: usize,
}

/// The part of that work that any thread can do. It deals with the rows that have no posterior.
#[derive(Clone)]
pub struct Encoder {
    rows: RowEncoder,
    /// The classes as a set has them: with a backslash before each bar or backslash.
    members: Vec<String>,
    added: Added,
    allow_undefined: bool,
}

pub struct Encoded {
    rows: EncodedRows,
    undefined: usize,
}

/// A whole file of corrected rows, which is not yet in its place.
pub struct WrittenRows {
    pub file: WrittenFile,
    undefined: usize,
}

impl CorrectedOutput {
    pub fn create(
        path: &Path,
        carried: &[String],
        classes: &Classes<String>,
        added: Added,
    ) -> Result<Self> {
        let names = [added.decision.then_some("decision"), added.set.then_some("set")];
        let writer = PredictionWriter::create(
            path,
            carried,
            classes,
            &Vec::from_iter(names.into_iter().flatten()),
        )?;
        let members = classes
            .labels()
            .iter()
            .map(|name| name.replace('\\', "\\\\").replace('|', "\\|"))
            .collect();
        let encoder = Encoder { rows: writer.encoder(), members, added, allow_undefined: false };
        Ok(Self { writer, encoder, undefined: 0 })
    }

    pub fn allowing_undefined(mut self, allow_undefined: bool) -> Self {
        self.encoder.allow_undefined = allow_undefined;
        self
    }

    pub fn encoder(&self) -> Encoder {
        self.encoder.clone()
    }

    /// Writes rows that all have a posterior.
    pub fn write_rows(&mut self, side: &Side, rows: &Posteriors, decider: &Decider) -> Result<()> {
        let fill = |_, row: &[f64], cells: &mut [String]| {
            decide(decider, &self.encoder.members, row, cells)
        };
        let encoded =
            self.encoder.rows.encode(side, &Vec::from_iter(rows.rows().map(Some)), fill)?;
        Ok(self.writer.append(encoded)?)
    }

    pub fn write(&mut self, side: &Side, corrected: &CorrectedRows) -> Result<()> {
        self.append(self.encoder.encode(side, corrected)?)
    }

    pub fn append(&mut self, encoded: Encoded) -> Result<()> {
        self.undefined += encoded.undefined;
        Ok(self.writer.append(encoded.rows)?)
    }

    pub fn close(self) -> Result<WrittenRows> {
        Ok(WrittenRows { file: self.writer.close()?, undefined: self.undefined })
    }
}

impl Encoder {
    pub fn encode(&self, side: &Side, corrected: &CorrectedRows) -> Result<Encoded> {
        let rows = corrected.rows();
        if let Some(row) = rows.iter().position(Option::is_none).filter(|_| !self.allow_undefined) {
            let message = "the row is impossible under the target prior, so its posterior is undefined: all of its \
                           probability is on classes whose weight is 0; pass `--allow-undefined` to leave such rows empty";
            return Err(side.error_at(row, message).into());
        }
        let deciders =
            if self.added.decision || self.added.set { corrected.deciders() } else { Vec::new() };
        let fill = |index: usize, row: &[f64], cells: &mut [String]| {
            if let Some(decider) = deciders.get(index) {
                decide(decider, &self.members, row, cells);
            }
        };
        let undefined = rows.iter().filter(|row| row.is_none()).count();
        Ok(Encoded { rows: self.rows.encode(side, &rows, fill)?, undefined })
    }
}

impl WrittenRows {
    /// Puts the file in its place, and gives a warning if it has empty rows.
    pub fn commit(self) -> Result<Option<String>> {
        let warning = self.warning();
        self.file.commit()?;
        Ok(warning)
    }

    pub fn warning(&self) -> Option<String> {
        let undefined = self.undefined;
        (undefined > 0).then(|| {
            format!("{undefined} rows are impossible under the target prior, and were left empty")
        })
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
