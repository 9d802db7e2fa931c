//! Each file format as a source of blocks.

#[cfg(feature = "archives")]
mod archive;
mod arff;
#[cfg(feature = "arrow")]
pub(crate) mod arrow;
#[cfg(feature = "arrow")]
mod arrow_times;
mod delimited;
mod extent;
mod grid;
#[cfg(any(feature = "parquet", feature = "archives"))]
mod guard;
mod json;
mod npy;
mod opened;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
mod separator;
mod sparse;
mod text;
#[cfg(feature = "xlsx")]
mod workbook;

use crate::error::{ErrorKind, Result};
use crate::input::{Input, spool};
pub(crate) use extent::Extent;
pub(crate) use opened::{Names, Opened, Traits, UNNAMED_SCORES, gathered};
pub(crate) use sparse::pairs;

/// The first bytes of formats that are not read, their names, and what to save instead.
const REFUSED: &[(&[u8], &str, &str)] = &[
    (b"\xd0\xcf\x11\xe0", "an old .xls workbook", ".xlsx or .csv"),
    (b"ARROW1", "a Feather or Arrow file", ".parquet"),
    (b"\x80\x04\x95", "a pickle", ".npy or .csv"),
    (b"\x80\x05\x95", "a pickle", ".npy or .csv"),
    (b"\x89HDF", "an HDF5 file", ".npy or .parquet"),
    (b"X\n\0\0", "an R object", ".csv"),
    (b"7z\xbc\xaf", "a 7z archive", ".zip or .gz"),
    (b"SQLite f", "an SQLite database", ".csv"),
    #[cfg(not(feature = "parquet"))]
    (b"PAR1\x15", "Parquet", ".csv"),
    #[cfg(not(feature = "archives"))]
    (b"PK\x03\x04", "a workbook or a zip archive", ".csv"),
    #[cfg(not(feature = "archives"))]
    (b"BZh91AY", "compressed by bzip2", ".gz"),
    #[cfg(not(feature = "archives"))]
    (b"\xfd7zXZ", "compressed by xz", ".gz"),
    #[cfg(not(feature = "archives"))]
    (b"\x28\xb5\x2f\xfd", "compressed by Zstandard", ".gz"),
];

/// Opens a file by its first bytes, so that its name does not matter.
pub(crate) fn open(input: &Input) -> Result<Opened> {
    #[cfg(feature = "arrow")]
    if let Some(table) = input.table() {
        return arrow::open(input, table);
    }
    #[cfg(feature = "parquet")]
    if let Some(folder) = input.folder() {
        return parquet::open_folder(input, folder);
    }
    #[cfg(feature = "archives")]
    if input.magic(input.reader()?)?.starts_with(b"PK\x03\x04") {
        return match archive::open(input)? {
            archive::Holds::Arrays(arrays) => npy::open_several(input, arrays),
            archive::Holds::File(file) => open_file(&file),
            #[cfg(feature = "xlsx")]
            archive::Holds::Workbook => workbook::open(input),
        };
    }
    open_file(input)
}

fn open_file(input: &Input) -> Result<Opened> {
    let (bytes, is_packed) = input.unpacked()?;
    let magic = input.magic(bytes)?;
    if let Some((_, format, other)) = REFUSED.iter().find(|known| magic.starts_with(known.0)) {
        let message = format_args!("this is {format}, which is not read; save it as {other}");
        return Err(input.error(ErrorKind::Format, message));
    }
    let seekable = || match is_packed {
        true => input.part(input.name(), spool(input.bytes()?)),
        false => Ok(input.clone()),
    };
    match magic.as_slice() {
        [] => Err(input.error(ErrorKind::Format, "the file is empty")),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::open(&seekable()?),
        // A page header follows the mark, where a column named PAR1 would be followed by text.
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1', 0x15, ..] => parquet::open(&seekable()?),
        _ => {
            let text = text::Text::open(input)?;
            let is_undivided = input.options().separator.is_none();
            match String::from_utf8_lossy(text.head()) {
                head if arff::is_arff(&head) => arff::open(text),
                head if is_undivided && json::is_json(&head) => json::open(input, &head),
                head if is_undivided && sparse::is_sparse(&head) => sparse::open(input),
                _ => Ok(delimited::open(text)),
            }
        }
    }
}
