//! A folder in which each file is one sample.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{ErrorKind, Result, quoted};
use crate::input::Input;
use crate::listing::files_under;

/// Files of the same columns, each of which is a sample that is named for it: `7.txt` is the sample `7`.
#[derive(Clone, Debug)]
pub struct Samples {
    folder: Input,
    files: Arc<[(String, PathBuf)]>,
}

impl Samples {
    /// The column of each row's sample, in the [`table`](Self::table).
    pub const COLUMN: &str = "sample_file";

    /// Those of an input that is a folder, unless it has Parquet files, which are then the parts of one table.
    ///
    /// # Errors
    ///
    /// Those of [`of`](Self::of).
    pub fn find(input: &Input) -> Result<Option<Self>> {
        if input.folder().is_none() {
            return Ok(None);
        }
        let samples = Self::listed(input)?;
        let is_parquet =
            |(_, path): &(String, PathBuf)| path.extension().is_some_and(|own| own == "parquet");
        let first = samples.open(0)?;
        if samples.files.iter().any(is_parquet)
            || first.magic(first.reader()?)?.starts_with(b"PAR1")
        {
            return Ok(None);
        }
        samples.checked().map(Some)
    }

    /// Those of a folder of files of any format.
    ///
    /// # Errors
    ///
    /// It is no folder, or an empty one, or two files differ only in their extensions.
    pub fn of(input: &Input) -> Result<Self> {
        Self::listed(input)?.checked()
    }

    fn listed(input: &Input) -> Result<Self> {
        let Some(folder) = input.folder() else {
            return Err(
                input.error(ErrorKind::Format, "samples are a folder, with a file for each")
            );
        };
        let paths = files_under(input, folder, |name| !name.contains('.'))?;
        if paths.is_empty() {
            return Err(input.error(ErrorKind::Format, "the folder has no files"));
        }
        let named = |path: PathBuf| (name_of(path.strip_prefix(folder).unwrap_or(&path)), path);
        Ok(Self { folder: input.clone(), files: paths.into_iter().map(named).collect() })
    }

    fn checked(self) -> Result<Self> {
        let mut seen = HashSet::new();
        if let Some(name) = self.names().find(|&name| !seen.insert(name)) {
            let message = format_args!("two files are the sample {}; move one out", quoted(name));
            return Err(self.folder.error(ErrorKind::Ambiguous, message));
        }
        Ok(self)
    }

    /// The samples' names, with `2` before `10`. There is at least one.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    /// The file of the sample at this position among the names. Its warnings are the folder's.
    ///
    /// # Errors
    ///
    /// There is no such sample, or the operating system refused.
    pub fn open(&self, index: usize) -> Result<Input> {
        let missing =
            || self.folder.error(ErrorKind::Format, format_args!("there is no sample {index}"));
        let (_, path) = self.files.get(index).ok_or_else(missing)?;
        self.folder.part(&path.display().to_string(), File::open(path))
    }

    /// All their rows as one table, with each row's sample in a last column.
    pub fn table(&self) -> Input {
        self.folder.joining(self.clone())
    }

    /// A number that changes when a file is written to.
    pub fn stamp(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (name, path) in self.files.iter() {
            (name, path.metadata().map(|file| (file.len(), file.modified().ok())).ok())
                .hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// A file's path without its extension, and without that of any compression.
pub(crate) fn name_of(path: &Path) -> String {
    let is_packed = path
        .extension()
        .is_some_and(|own| ["gz", "bz2", "xz", "zst", "zip"].iter().any(|known| own == *known));
    let path = if is_packed { path.with_extension("") } else { path.to_owned() };
    // In `2026.01`, the last part is no extension.
    let has_extension = path
        .extension()
        .is_some_and(|own| own.as_encoded_bytes().iter().any(u8::is_ascii_alphabetic));
    let path = if has_extension { path.with_extension("") } else { path };
    Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/")
}
