//! Each file format as a source of rows.

mod delimited;
mod npy;
mod text;

use std::io::Read;

use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
use crate::limits::MAX_LINE;
use crate::row::Source;

/// How a format names its columns.
pub(crate) enum Names {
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
}

/// Opens a file by its first bytes, so that its name does not matter.
pub(crate) fn open(input: &Input) -> Result<Opened> {
    let mut magic = Vec::new();
    input.file()?.take(8).read_to_end(&mut magic).map_err(Error::io(input.name()))?;
    match magic.as_slice() {
        [] => Err(input.error(ErrorKind::Format, "the file is empty")),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::open(input),
        _ => delimited::open(text::Text::open(input)?),
    }
}

pub(crate) fn short_text(input: &Input) -> Result<String> {
    let (mut reader, mut text) =
        (text::Text::open(input)?.into_reader().take(MAX_LINE), String::new());
    reader.read_to_string(&mut text).map_err(Error::io(input.name()))?;
    if reader.limit() == 0 {
        Err(input.error(ErrorKind::Limit, "the file is too long to be one of settings"))
    } else {
        Ok(text)
    }
}
