//! The steps between files and the libraries that several commands share.

use std::path::Path;

use ls_adapt::Frame;
use ls_core::{Posteriors, Weights};
use ls_io::{Column, Input, Options, PredictionWriter, Side};

use crate::failure::{Failure, Result};
use crate::terminal::Progress;

/// The inputs of one command.
pub struct Inputs {
    /// How the files that are opened next are read.
    pub options: Options,
    outputs: Vec<std::path::PathBuf>,
    opened: Vec<Input>,
    has_read_stdin: bool,
}

impl Inputs {
    /// `outputs` are the files that the command will write, none of which may be an input.
    pub fn new(options: Options, outputs: &[Option<&Path>]) -> Self {
        let outputs = outputs.iter().flatten().map(|path| path.to_path_buf()).collect();
        Self { options, outputs, opened: Vec::new(), has_read_stdin: false }
    }

    pub fn open(&mut self, path: &Path) -> Result<Input> {
        let is_stdin = path == Path::new("-");
        if is_stdin && std::mem::replace(&mut self.has_read_stdin, true) {
            return Err(Failure::Usage("only one file can come from standard input".to_owned()));
        }
        let handle = if is_stdin { same_file::Handle::stdin() } else { handle(path) };
        if let Some(output) = self.outputs.iter().find(|output| {
            handle
                .as_ref()
                .ok()
                .is_some_and(|input| self::handle(output).is_ok_and(|output| output == *input))
        }) {
            return Err(Failure::Usage(format!(
                "{} is an input, and would be replaced; write to another file",
                output.display()
            )));
        }
        let input = Input::open(path, &self.options)?;
        self.opened.push(input.clone());
        Ok(input)
    }

    pub fn open_optional(&mut self, path: Option<&Path>) -> Result<Option<Input>> {
        path.map(|path| self.open(path)).transpose()
    }

    /// What the readers assumed or skipped.
    pub fn warnings(&self) -> Vec<String> {
        self.opened.iter().flat_map(Input::warnings).collect()
    }
}

/// The identity of a regular file. Opening a pipe to ask would block, or use it up.
fn handle(path: &Path) -> std::io::Result<same_file::Handle> {
    if path.is_file() {
        same_file::Handle::from_path(path)
    } else {
        Err(std::io::ErrorKind::NotFound.into())
    }
}

/// Whether `--out` is standard output, which then has no room for a report.
pub fn is_stdout(out: Option<&Path>) -> bool {
    out == Some(Path::new("-"))
}

/// Visits each chunk of a file in order, while the next is read, and shows the progress.
pub fn stream<T: Send>(
    input: &Input,
    task: &'static str,
    mut next: impl FnMut() -> Result<Option<T>>,
    mut visit: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let progress = Progress::new(task);
    let mut chunks =
        std::iter::from_fn(|| next().transpose()).inspect(|_| progress.set(input.progress()));
    if rayon::current_num_threads() == 1 {
        return chunks.try_for_each(|chunk| visit(chunk?));
    }
    let (sender, receiver) = std::sync::mpsc::sync_channel::<Result<T>>(2);
    std::thread::scope(|scope| {
        let visitor = scope.spawn(move || receiver.into_iter().try_for_each(|chunk| visit(chunk?)));
        // Reading stops at its first error, or when the visitor has left with one.
        chunks.any(|chunk| chunk.is_err() | sender.send(chunk).is_err());
        drop(sender);
        visitor.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn frame(columns: impl IntoIterator<Item = (String, Column)>) -> Result<Frame> {
    let add = |frame: Frame, (name, column): (String, Column)| match column {
        Column::Numbers(values) => Ok(frame.numbers(&name, values)?),
        Column::Text(values) => Ok(frame.text(&name, values)?),
        _ => Err(Failure::Data(format!("column '{name}' holds neither numbers nor text"))),
    };
    columns.into_iter().try_fold(Frame::new(), add)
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

    pub fn write<'a>(
        &mut self,
        side: &Side,
        rows: impl Iterator<Item = Option<&'a [f64]>>,
    ) -> Result<()> {
        let rows: Vec<_> = rows.collect();
        if let Some(row) = rows.iter().position(Option::is_none).filter(|_| !self.allow_undefined) {
            let message = "the row is impossible under the target prior, so its posterior is undefined: all of its \
                           probability is on classes whose weight is 0; pass --allow-undefined to leave such rows empty";
            return Err(side.error_at(row, message).into());
        }
        self.undefined += rows.iter().filter(|row| row.is_none()).count();
        Ok(self.writer.write(side, rows.into_iter())?)
    }

    pub fn write_reweighted(
        &mut self,
        side: &Side,
        posteriors: &Posteriors,
        weights: &Weights,
    ) -> Result<()> {
        self.write(side, posteriors.reweight_partial(weights)?.rows())
    }

    /// Puts the file in its place, and gives a warning if it has empty rows.
    pub fn finish(self) -> Result<Option<String>> {
        self.writer.finish()?;
        Ok((self.undefined > 0).then(|| {
            format!(
                "{} rows are impossible under the target prior, and were left empty",
                self.undefined
            )
        }))
    }
}
