use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use flate2::read::MultiGzDecoder;

use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_COLUMNS;
use crate::options::{Options, Setting};

/// A file to read, any number of times, one reader after another. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Input(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    name: String,
    file: File,
    options: Options,
    warnings: Mutex<Vec<String>>,
}

impl Input {
    /// Opens a file, or standard input for the path `-`. A pipe is copied to a temporary file.
    ///
    /// # Errors
    ///
    /// The operating system refused.
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
        let file = if is_stdin { spool(io::stdin().lock()) } else { open_seekable(path) };
        let file = file.map_err(|error| Error::new(ErrorKind::Io, &name, error))?;
        Ok(Self(Arc::new(Shared {
            name,
            file,
            options: options.clone(),
            warnings: Mutex::default(),
        })))
    }

    /// The file as messages name it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The share of the file that the current reader has passed, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let position = (&self.0.file).stream_position();
        let len = self.len();
        position
            .ok()
            .zip(len.ok())
            .map_or(0.0, |(position, len)| position as f64 / len.max(1) as f64)
    }

    /// What readers have assumed or skipped so far, each once.
    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The file's bytes from the start, unpacked if they are gzip.
    ///
    /// # Errors
    ///
    /// The operating system refused.
    pub fn bytes(&self) -> Result<Box<dyn Read + Send>> {
        let mut magic = Vec::new();
        self.file()?.take(2).read_to_end(&mut magic).map_err(Error::io(self.name()))?;
        let file = self.file()?;
        Ok(if magic == [0x1f, 0x8b] { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
    }

    /// The file, at its start.
    pub(crate) fn file(&self) -> Result<File> {
        (&self.0.file)
            .rewind()
            .and_then(|()| self.0.file.try_clone())
            .map_err(Error::io(self.name()))
    }

    pub(crate) fn len(&self) -> Result<u64> {
        Ok(self.0.file.metadata().map_err(Error::io(self.name()))?.len())
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0.options
    }

    /// What the caller's users call a setting.
    pub(crate) fn setting(&self, setting: Setting) -> &'static str {
        self.options().setting_names.unwrap_or(Setting::name)(setting)
    }

    pub(crate) fn error(&self, kind: ErrorKind, message: impl std::fmt::Display) -> Error {
        Error::new(kind, self.name(), message)
    }

    pub(crate) fn too_many_columns(&self) -> Error {
        self.error(
            ErrorKind::Limit,
            format_args!("there are more columns than the limit of {}", MAX_COLUMNS),
        )
    }

    pub(crate) fn warn(&self, message: impl std::fmt::Display) {
        let message = format!("{}: {message}", self.name());
        let mut warnings = self.0.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&message) {
            warnings.push(message);
        }
    }
}

fn open_seekable(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { spool(file) }
}

fn spool(mut pipe: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut pipe, &mut file)?;
    Ok(file)
}
