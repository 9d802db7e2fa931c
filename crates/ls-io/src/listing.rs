//! The files of a folder, in their order.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;

/// Partitions are seldom more than a few deep, and a link could lead round in a circle.
const MAX_DEPTH: usize = 16;

/// The files under a folder, with `part-2` before `part-10`. Hidden ones are left out, and so are a writer's notes,
/// whose names start with `_` and pass `is_note`.
pub(crate) fn files_under(
    input: &Input,
    folder: &Path,
    is_note: fn(&str) -> bool,
) -> Result<Vec<PathBuf>> {
    if ["_delta_log", ".hoodie", "_spark_metadata"].iter().any(|log| folder.join(log).exists()) {
        let message = "this table has a log, so some of its parts may be out of date; export it as plain Parquet";
        return Err(input.error(ErrorKind::Format, message));
    }
    let mut paths = Vec::new();
    list(folder, 0, is_note, &mut paths).map_err(Error::io(input.name()))?;
    Ok(paths)
}

fn list(
    folder: &Path,
    depth: usize,
    is_note: fn(&str) -> bool,
    paths: &mut Vec<PathBuf>,
) -> io::Result<()> {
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
        let is_left_out = name.starts_with('.') || (name.starts_with('_') && is_note(&name));
        match entry.path() {
            path if is_left_out && !(name.contains('=') && path.is_dir()) => {}
            path if path.is_dir() => list(&path, depth + 1, is_note, paths)?,
            path => paths.push(path),
        }
    }
    Ok(())
}
