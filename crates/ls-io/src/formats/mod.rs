//! Each file format as a source of rows.

mod arff;
mod delimited;
mod npy;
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
use crate::limits::MAX_LINE;
use crate::row::Source;

/// How a format names its columns.
pub(crate) enum Names {
    Given(Vec<String>),
    /// The file has this many columns and no names.
    Absent(usize),
    /// One of the first rows may be a header.
    InRows,
}

pub(crate) struct Opened {
    pub(crate) source: Box<dyn Source>,
    pub(crate) names: Names,
    /// Whether a number such as `1.234` surely has a decimal point.
    pub(crate) expects_point: bool,
    /// Whether a column that the file never mentions is all 0.
    pub(crate) is_sparse: bool,
    /// The columns that the file declares to hold categories.
    pub(crate) categorical: Vec<usize>,
}

impl Opened {
    fn new(source: Box<dyn Source>, names: Names) -> Self {
        Self { source, names, expects_point: true, is_sparse: false, categorical: Vec::new() }
    }
}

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

pub(crate) fn short_text(input: &Input) -> Result<String> {
    let mut reader = text::Text::open(input)?.into_reader().take(MAX_LINE);
    let mut text = String::new();
    reader.read_to_string(&mut text).map_err(Error::io(input.name()))?;
    if reader.limit() == 0 {
        Err(input.error(ErrorKind::Limit, "the file is too long to be one of settings"))
    } else {
        Ok(text)
    }
}

/// Calls a library that reads a binary format. On some damaged files these panic.
#[cfg(any(feature = "parquet", feature = "xlsx"))]
fn guarded<T, E: std::fmt::Display>(
    input: &Input,
    format: &str,
    read: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    let cause = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(read)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its parts contradict each other".to_owned(),
    };
    Err(input.error(
        ErrorKind::Format,
        format_args!("this {format} file is damaged or cut short: {cause}"),
    ))
}
