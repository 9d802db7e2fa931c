use std::path::Path;

use ls_io::{Input, Options, Samples};

use crate::failure::{Failure, Result};
use crate::outputs::resolved;
use crate::terminal;

/// The inputs of one command.
pub struct Inputs {
    /// How the files that are opened next are read.
    pub options: Options,
    /// Sentences on how their times and clusters were read.
    pub notes: Vec<String>,
    outputs: Vec<std::path::PathBuf>,
    opened: Vec<Input>,
    has_read_stdin: bool,
}

impl Inputs {
    /// `outputs` are the files that the command will write, none of which may be an input.
    pub fn new(options: Options, outputs: &[Option<&Path>]) -> Self {
        let outputs = outputs.iter().flatten().map(|path| path.to_path_buf()).collect();
        Self { options, notes: Vec::new(), outputs, opened: Vec::new(), has_read_stdin: false }
    }

    pub fn open(&mut self, path: &Path) -> Result<Input> {
        let is_stdin = path == Path::new("-");
        if is_stdin && std::mem::replace(&mut self.has_read_stdin, true) {
            return Err(Failure::Usage("only one file can come from standard input".to_owned()));
        }
        let input = if is_stdin { same_file::Handle::stdin().ok() } else { handle(path) };
        for output in &self.outputs {
            let is_stdout = output == Path::new("-");
            let written = if is_stdout { same_file::Handle::stdout().ok() } else { handle(output) };
            // A terminal is both read and written, and loses nothing by it.
            let is_file = |handle: &same_file::Handle| {
                handle.as_file().metadata().is_ok_and(|file| file.is_file())
            };
            let problem = if input.is_some() && written.filter(is_file) == input {
                "is an input, and would be changed"
            } else if !is_stdout && path.is_dir() && resolved(output).starts_with(resolved(path)) {
                "would become a part of an input"
            } else {
                continue;
            };
            let name =
                if is_stdout { "standard output".to_owned() } else { output.display().to_string() };
            return Err(Failure::Usage(format!("{name} {problem}; write to another file")));
        }
        let input = Input::open(path, &self.options)?;
        self.opened.push(input.clone());
        Ok(input)
    }

    /// Opens a target as one table, even if it is a folder of samples.
    pub fn open_target(&mut self, path: &Path) -> Result<Input> {
        let input = self.open(path)?;
        Ok(Samples::find(&input)?.map_or(input, |samples| samples.table()))
    }

    /// Opens a small table with a header. Of how the other files are read, only the encoding holds for it.
    pub fn open_table(&mut self, path: &Path) -> Result<Input> {
        let mut options = Options::default();
        options.header = Some(true);
        options.encoding.clone_from(&self.options.encoding);
        options.setting_names = self.options.setting_names;
        let others = std::mem::replace(&mut self.options, options);
        let opened = self.open(path);
        self.options = others;
        opened
    }

    pub fn open_optional(&mut self, path: Option<&Path>) -> Result<Option<Input>> {
        path.map(|path| self.open(path)).transpose()
    }

    /// Checks, once each file has a reader, that one of them has the column of `--cluster`.
    pub fn check_cluster(&self) -> Result<()> {
        Ok(ls_io::check_cluster(&self.opened)?)
    }

    /// How each file of scores or of training rows was read, in a line for each.
    pub fn readings(&self) -> String {
        let lines: Vec<String> = self.opened.iter().filter_map(Input::reading).collect();
        terminal::printable(&lines.join("\n"))
    }

    /// What the readers assumed or skipped.
    pub fn warnings(&self) -> Vec<String> {
        self.opened.iter().flat_map(Input::warnings).collect()
    }
}

/// Those of an input that is a folder. Parquet files are samples only if that `is_stated`.
pub fn samples_of(input: &Input, is_stated: bool) -> Result<Option<Samples>> {
    let is_stated = is_stated && Path::new(input.name()).is_dir();
    Ok(if is_stated { Some(Samples::of(input)?) } else { Samples::find(input)? })
}

/// The identity of a regular file. Opening a pipe to ask would block, or use it up.
fn handle(path: &Path) -> Option<same_file::Handle> {
    path.is_file().then(|| same_file::Handle::from_path(path).ok()).flatten()
}
