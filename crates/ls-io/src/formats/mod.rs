//! Each file format as a source of rows.

mod arff;
mod delimited;
#[cfg(any(feature = "parquet", feature = "xlsx"))]
mod guard;
mod npy;
mod opened;
#[cfg(feature = "parquet")]
mod parquet;
mod records;
mod sparse;
mod text;
#[cfg(feature = "xlsx")]
mod workbook;

use std::io::Read;

use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
pub(crate) use opened::{Names, Opened};

/// Opens a file by its first bytes, so that its name does not matter.
pub(crate) fn open(input: &Input) -> Result<Opened> {
    let mut magic = Vec::new();
    input.file()?.take(8).read_to_end(&mut magic).map_err(Error::io(input.name()))?;
    match magic.as_slice() {
        [] => Err(input.error(ErrorKind::Format, "the file is empty")),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::open(input),
        // A page header follows the mark, where a column named PAR1 would be followed by text.
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1', 0x15, ..] => parquet::open(input),
        #[cfg(feature = "xlsx")]
        [b'P', b'K', 3, 4, ..] => workbook::open(input),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Err(input
            .error(ErrorKind::Format, "the old .xls format is not read; save it as .xlsx or .csv")),
        _ => {
            let text = text::Text::open(input)?;
            match String::from_utf8_lossy(text.head()) {
                head if arff::is_arff(&head) => arff::open(text),
                head if sparse::is_sparse(&head) && input.options().separator.is_none() => {
                    sparse::open(input)
                }
                _ => delimited::open(text),
            }
        }
    }
}
