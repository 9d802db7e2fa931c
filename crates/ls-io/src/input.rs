use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flate2::read::MultiGzDecoder;

use crate::error::{Error, ErrorKind, Place, Result};
use crate::limits::MAX_COLUMNS;
use crate::options::{Options, Setting};
use crate::samples::Samples;

/// A file to read, any number of times. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Input {
    name: Arc<str>,
    content: Arc<Content>,
    shared: Arc<Shared>,
}

#[derive(Debug)]
enum Content {
    File(Mutex<File>),
    Folder(PathBuf),
    Joined(Samples),
    #[cfg(feature = "arrow")]
    Table(arrow_array::RecordBatch),
}

/// What an input shares with the files inside it.
#[derive(Debug)]
struct Shared {
    options: Options,
    warnings: Mutex<Vec<String>>,
    reading: Mutex<Option<String>>,
    cluster: Mutex<Option<String>>,
    /// The first few, in alphabetical order, of a target's labels that are no class.
    new_classes: Mutex<BTreeSet<String>>,
    progress: Mutex<f64>,
}

impl Input {
    /// Opens a file, a folder of Parquet parts, or standard input for the path `-`. A pipe is copied
    /// to a temporary file.
    ///
    /// # Errors
    ///
    /// The operating system refused.
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
        let content = if !is_stdin && path.is_dir() {
            Content::Folder(path.to_owned())
        } else {
            let file = if is_stdin { spool(io::stdin().lock()) } else { open_seekable(path) };
            Content::File(file.map_err(|error| Error::new(ErrorKind::Io, &name, error))?.into())
        };
        Ok(Self::new(&name, content, options))
    }

    /// A table that is in memory, and that messages call `name`. They count its rows from 0.
    #[cfg(feature = "arrow")]
    pub fn of_table(name: &str, table: arrow_array::RecordBatch, options: &Options) -> Self {
        Self::new(name, Content::Table(table), options)
    }

    fn new(name: &str, content: Content, options: &Options) -> Self {
        let shared = Shared {
            options: options.clone(),
            warnings: Mutex::default(),
            reading: Mutex::default(),
            cluster: Mutex::default(),
            new_classes: Mutex::default(),
            progress: Mutex::default(),
        };
        Self { name: name.into(), content: content.into(), shared: shared.into() }
    }

    /// A file that was unpacked from this one, or found in this folder.
    pub(crate) fn part(&self, name: &str, file: io::Result<File>) -> Result<Self> {
        let content = Content::File(file.map_err(Error::io(name))?.into());
        Ok(Self { name: name.into(), content: content.into(), shared: Arc::clone(&self.shared) })
    }

    /// This folder as the table of its samples.
    pub(crate) fn joining(&self, samples: Samples) -> Self {
        Self { content: Content::Joined(samples).into(), ..self.clone() }
    }

    /// Whether it is the [table](Samples::table) of a folder's samples.
    pub fn is_of_samples(&self) -> bool {
        self.joined().is_some()
    }

    pub(crate) fn joined(&self) -> Option<&Samples> {
        if let Content::Joined(samples) = &*self.content { Some(samples) } else { None }
    }

    /// The file as messages name it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The share of the file that the latest reader has passed, from 0 to 1.
    pub fn progress(&self) -> f64 {
        *locked(&self.shared.progress)
    }

    pub(crate) fn set_progress(&self, done: u64, total: u64) {
        *locked(&self.shared.progress) = done as f64 / total.max(1) as f64;
    }

    /// What readers have assumed or skipped so far, each once.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = locked(&self.shared.warnings).clone();
        let labels = locked(&self.shared.new_classes);
        warnings.extend((!labels.is_empty()).then(|| {
            format!(
                "{}: some labels are none of the classes: {}; correct any that is not of a new class",
                self.name,
                crate::error::listed(labels.iter())
            )
        }));
        warnings
    }

    pub(crate) fn note_new_class(&self, label: &str) {
        const LISTED: usize = 8;
        let mut labels = locked(&self.shared.new_classes);
        if !labels.contains(label) && labels.insert(label.to_owned()) && labels.len() > LISTED {
            labels.pop_last();
        }
    }

    /// The column that a reader has taken for its clusters, if that was stated or has been seen to repeat.
    pub fn cluster(&self) -> Option<String> {
        locked(&self.shared.cluster).clone()
    }

    pub(crate) fn set_cluster(&self, column: &str) {
        *locked(&self.shared.cluster) = Some(column.to_owned());
    }

    /// In one line, the format that was found and what its columns were taken for.
    pub fn reading(&self) -> Option<String> {
        let clusters = self.cluster().map(|column| {
            format!(" Its rows with one {} are a cluster.", crate::error::quoted(&column))
        });
        Some(locked(&self.shared.reading).clone()? + &clusters.unwrap_or_default())
    }

    pub(crate) fn set_reading(&self, reading: impl std::fmt::Display) {
        *locked(&self.shared.reading) = Some(format!("Read {} as {reading}.", self.name));
    }

    /// The file's bytes from the start, unpacked if they are compressed.
    ///
    /// # Errors
    ///
    /// The operating system refused.
    pub fn bytes(&self) -> Result<Box<dyn Read + Send>> {
        self.unpacked().map(|(bytes, _)| bytes)
    }

    /// As `bytes`, and whether they were compressed.
    pub(crate) fn unpacked(&self) -> Result<(Box<dyn Read + Send>, bool)> {
        let file = BufReader::new(Reader { shows_progress: true, ..self.reader()? });
        let unpacked: Box<dyn Read + Send> = match self.magic(self.reader()?)?[..] {
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
            #[cfg(feature = "archives")]
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..] => {
                Box::new(bzip2::read::MultiBzDecoder::new(file))
            }
            #[cfg(feature = "archives")]
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Box::new(lzma_rust2::XzReader::new(file, true)),
            #[cfg(feature = "archives")]
            [0x28, 0xb5, 0x2f, 0xfd, ..] => {
                Box::new(zstd::Decoder::new(file).map_err(Error::io(self.name()))?)
            }
            _ => return Ok((Box::new(file), false)),
        };
        Ok((unpacked, true))
    }

    /// The first few of some bytes, by which a format is known.
    pub(crate) fn magic(&self, bytes: impl Read) -> Result<Vec<u8>> {
        let mut magic = Vec::new();
        bytes.take(8).read_to_end(&mut magic).map_err(Error::io(self.name()))?;
        Ok(magic)
    }

    /// The file as it is stored, at its start.
    pub(crate) fn reader(&self) -> Result<Reader> {
        let len =
            self.file().and_then(|file| file.metadata()).map_err(Error::io(self.name()))?.len();
        Ok(Reader { input: self.clone(), position: 0, len, shows_progress: false })
    }

    fn file(&self) -> io::Result<MutexGuard<'_, File>> {
        match &*self.content {
            Content::File(file) => Ok(locked(file)),
            _ => Err(io::ErrorKind::IsADirectory.into()),
        }
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn table(&self) -> Option<&arrow_array::RecordBatch> {
        if let Content::Table(table) = &*self.content { Some(table) } else { None }
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        !matches!(*self.content, Content::File(_) | Content::Folder(_) | Content::Joined(_))
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        if let Content::Folder(path) = &*self.content { Some(path) } else { None }
    }

    pub(crate) fn options(&self) -> &Options {
        &self.shared.options
    }

    /// What the caller's users call a setting.
    pub(crate) fn setting(&self, setting: Setting) -> &'static str {
        self.options().setting_names.unwrap_or(Setting::name)(setting)
    }

    /// Settings with their values, as a user would type them. Lists are joined by commas.
    pub(crate) fn advice(&self, settings: &[(Setting, impl AsRef<str>)]) -> String {
        if settings.iter().any(|(setting, _)| self.setting(*setting).is_empty()) {
            return "a table that you have parsed yourself".to_owned();
        }
        let typed = |(setting, value): &(Setting, _)| {
            let (name, value): (_, &str) = (self.setting(*setting), AsRef::as_ref(value));
            let is_plain = value.chars().all(|c| c.is_alphanumeric() || "_-+.,:=/".contains(c));
            let is_list = matches!(
                setting,
                Setting::Classes
                    | Setting::ScoreColumns
                    | Setting::ClassColumn
                    | Setting::ItemColumn
                    | Setting::Ignore
            );
            match (name.ends_with('='), value) {
                (true, "") => format!("{name}True"),
                (true, _) if is_list => format!("{name}{:?}", Vec::from_iter(value.split(','))),
                (true, _) => format!("{name}{value:?}"),
                (false, "") => name.to_owned(),
                (false, _) if is_plain => format!("{name} {value}"),
                (false, _) => format!("{name} '{}'", value.replace('\'', r"'\''")),
            }
        };
        let separator = if self.setting(Setting::Classes).ends_with('=') { ", " } else { " " };
        format!("`{}`", settings.iter().map(typed).collect::<Vec<_>>().join(separator))
    }

    /// The first few values that a setting could have.
    pub(crate) fn choices(
        &self,
        setting: Setting,
        values: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> String {
        let advice = |value| self.advice(&[(setting, value)]);
        let mut choices = Vec::from_iter(values.into_iter().take(4).map(advice));
        choices.dedup();
        choices.join(" or ")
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

    /// Warns of something that may come up again and again, with the place where it first did.
    pub(crate) fn warn_once(&self, message: &str, place: Place) {
        let mut warnings = locked(&self.shared.warnings);
        if !warnings.iter().any(|known| known.ends_with(message)) {
            warnings.push(format!("{}, {place}: {message}", self.name()));
        }
    }

    pub(crate) fn warn(&self, message: impl std::fmt::Display) {
        let message = format!(": {message}");
        let mut warnings = locked(&self.shared.warnings);
        // What holds for many files of a folder is said of the first.
        if !warnings.iter().any(|known| known.ends_with(&message)) {
            warnings.push(format!("{}{message}", self.name()));
        }
    }
}

/// A position of its own in an input, so that readers and threads can share one.
#[derive(Clone)]
pub(crate) struct Reader {
    input: Input,
    position: u64,
    pub(crate) len: u64,
    shows_progress: bool,
}

impl Reader {
    pub(crate) fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }
}

impl Read for Reader {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let mut file = self.input.file()?;
        file.seek(SeekFrom::Start(self.position))?;
        let read = file.read(bytes)?;
        self.position += read as u64;
        if self.shows_progress {
            self.input.set_progress(self.position, self.len);
        }
        Ok(read)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn open_seekable(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { spool(file) }
}

pub(crate) fn spool(mut pipe: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut pipe, &mut file)?;
    Ok(file)
}
