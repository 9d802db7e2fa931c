//! A folder of Parquet parts as one table. A subfolder such as `day=3` adds a column.

use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray, new_null_array};
use arrow_schema::{DataType, Field};

use super::file::File;
use crate::block::{Block, Cells};
use crate::error::{ErrorKind, Result};
use crate::formats::opened::{Names, Opened};
use crate::input::Input;
use crate::listing::files_under;

/// The folder of the rows that have no value for a key.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

pub(crate) fn open_folder(input: &Input, folder: &Path) -> Result<Opened> {
    let paths = files_under(input, folder, |_| true)?;
    let Some(first) = paths.first() else {
        return Err(input.error(ErrorKind::Format, "the folder has no Parquet files"));
    };
    let (mut file, mut partitions) = open_part(input, folder, first)?;
    let names = columns(&file, &partitions);
    let (index, n_own) = (file.index.clone(), file.names().len());
    let (input, folder, all) = (input.clone(), folder.to_owned(), names.clone());
    let mut order = Vec::from_iter((0..names.len()).map(Some));
    let mut done = 0;
    let source = move || loop {
        if let Some(mut batch) = file.next()? {
            let n_rows = batch.n_rows();
            batch.columns.extend(partitions.iter().map(|(key, value)| {
                let values: ArrayRef = Arc::new(StringArray::from(vec![value.as_deref(); n_rows]));
                (Arc::new(Field::new(key, DataType::Utf8, true)), values)
            }));
            let no_index = || {
                let field = Arc::new(Field::new("", DataType::Int64, true));
                (field, new_null_array(&DataType::Int64, n_rows))
            };
            let column =
                |own: Option<usize>| own.map_or_else(no_index, |i| batch.columns[i].clone());
            batch.columns = order.iter().copied().map(column).collect();
            return Ok(Some(Block::new(file.input.name(), batch).into_pending()));
        }
        done += 1;
        let Some(path) = paths.get(done) else { return Ok(None) };
        input.set_progress(done as u64, paths.len() as u64);
        (file, partitions) = open_part(&input, &folder, path)?;
        let own = columns(&file, &partitions);
        order = all.iter().map(|name| own.iter().position(|other| other == name)).collect();
        // pandas stores its index only in those parts in which it is no plain range.
        let lacks = |one: &[String], other: &[String]| {
            other.iter().any(|name| !name.is_empty() && !one.contains(name))
        };
        if lacks(&own, &all) || lacks(&all, &own) {
            let message = format_args!("its columns are not those of {}", paths[0].display());
            return Err(file.input.error(ErrorKind::Columns, message));
        }
    };
    let n_partitions = names.len() - n_own;
    let mut opened = Opened::new("Parquet parts", Box::new(source), Names::Given(names));
    opened.traits.index = index;
    opened.traits.n_partitions = n_partitions;
    Ok(opened)
}

/// The keys in a part's path that are not columns of its own, each with its value.
type Partitions = Vec<(String, Option<String>)>;

fn columns(file: &File, partitions: &Partitions) -> Vec<String> {
    file.names().into_iter().chain(partitions.iter().map(|(key, _)| key.clone())).collect()
}

fn open_part(input: &Input, folder: &Path, path: &Path) -> Result<(File, Partitions)> {
    let part = input.part(&path.display().to_string(), std::fs::File::open(path))?;
    if !part.magic(part.reader()?)?.starts_with(b"PAR1") {
        let message =
            "this folder is read as Parquet parts, and this is none; move it out, or name one file";
        return Err(part.error(ErrorKind::Format, message));
    }
    let file = File::open(&part)?;
    let decoded =
        |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let inside = path.parent().and_then(|parent| parent.strip_prefix(folder).ok());
    let partition = |name: &std::ffi::OsStr| {
        let (key, value) = name.to_str()?.split_once('=')?;
        (!file.names().contains(&decoded(key)))
            .then(|| (decoded(key), (value != NO_VALUE).then(|| decoded(value))))
    };
    let partitions = inside.into_iter().flatten().filter_map(partition).collect();
    Ok((file, partitions))
}
