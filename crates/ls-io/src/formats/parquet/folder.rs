//! A folder of Parquet parts as one table. A subfolder such as `day=3` adds a column.

use std::io;
use std::path::{Path, PathBuf};

use super::file::File;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::opened::{Names, Opened};
use crate::input::Input;

/// Partitions are seldom more than a few deep, and a link could lead round in a circle.
const MAX_DEPTH: usize = 16;

/// The folder of the rows that have no value for a key.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

pub(crate) fn open_folder(input: &Input, folder: &Path) -> Result<Opened> {
    if ["_delta_log", ".hoodie"].iter().any(|log| folder.join(log).exists()) {
        let message = "this table has a log, so some of its parts may be out of date; export it as plain Parquet";
        return Err(input.error(ErrorKind::Format, message));
    }
    let mut paths = Vec::new();
    list(folder, 0, &mut paths).map_err(Error::io(input.name()))?;
    let Some(first) = paths.first() else {
        return Err(input.error(ErrorKind::Format, "the folder has no Parquet files"));
    };
    let parts = Parts { input: input.clone(), folder: folder.to_owned() };
    let (mut file, keys) = parts.open(first)?;
    let fields = file.fields().to_vec();
    let (mut names, mut index) = file.names();
    index.extend(names.len()..names.len() + keys.len());
    names.extend(keys.iter().cloned());

    let mut done = 0;
    let source = move || loop {
        if let Some(block) = file.next()? {
            return Ok(Some(block));
        }
        let Some(path) = paths.get(done + 1) else { return Ok(None) };
        done += 1;
        parts.input.set_progress(done as u64, paths.len() as u64);
        let own_keys;
        (file, own_keys) = parts.open(path)?;
        let position = |field: &parquet::schema::types::TypePtr| {
            file.fields().iter().position(|own| own.name() == field.name())
        };
        match fields.iter().map(position).collect::<Option<Vec<_>>>() {
            Some(order) if order.len() == file.fields().len() && own_keys == keys => {
                file.order = order
            }
            _ => {
                let message = format_args!("its columns are not those of {}", paths[0].display());
                return Err(Error::new(ErrorKind::Columns, &path.display().to_string(), message));
            }
        }
    };
    let mut opened = Opened::new("Parquet parts", Box::new(source), Names::Given(names));
    opened.traits.index = index;
    Ok(opened)
}

struct Parts {
    input: Input,
    folder: PathBuf,
}

impl Parts {
    /// A part, and the keys in its path that are not columns of its own.
    fn open(&self, path: &Path) -> Result<(File, Vec<String>)> {
        let part = self.input.part(&path.display().to_string(), std::fs::File::open(path))?;
        if !part.magic(part.reader()?)?.starts_with(b"PAR1") {
            let message = "a folder is read as Parquet parts, and this is none; move it out, or name one file";
            return Err(part.error(ErrorKind::Format, message));
        }
        let mut file = File::open(&part)?;
        let mut keys = Vec::new();
        let inside = path.parent().and_then(|parent| parent.strip_prefix(&self.folder).ok());
        for name in inside.into_iter().flatten().map(|name| name.to_string_lossy()) {
            let decoded =
                |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
            if let Some((key, value)) = name.split_once('=')
                && file.fields().iter().all(|field| field.name() != decoded(key))
            {
                keys.push(decoded(key));
                file.partitions.push(decoded(if value == NO_VALUE { "" } else { value }));
            }
        }
        Ok((file, keys))
    }
}

/// Adds the files under a folder, with `part-2` before `part-10`. Those whose names start with `_`
/// or `.` are the writer's notes.
fn list(folder: &Path, depth: usize, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    if depth > MAX_DEPTH {
        return Err(io::Error::other(format!("the folders are more than {MAX_DEPTH} deep")));
    }
    let mut entries = folder.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_cached_key(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec()))
            .collect::<Vec<_>>()
    });
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        match entry.path() {
            _ if name.starts_with(['_', '.']) && !name.contains('=') => {}
            path if path.is_dir() => list(&path, depth + 1, paths)?,
            path => paths.push(path),
        }
    }
    Ok(())
}
