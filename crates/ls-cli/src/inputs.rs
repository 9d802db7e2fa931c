use std::path::Path;

use ls_io::{Input, Options};

use crate::failure::{Failure, Result};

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
