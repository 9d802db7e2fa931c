//! npyz needs the rows of a matrix in advance, so the header is written here, last.

use std::io::{self, Seek, Write};

use super::destination::Destination;

/// The header's length, which has room for any row count and is a multiple of 64.
const HEADER_LEN: usize = 128;

pub(super) fn write_header(
    destination: &mut Destination,
    n_rows: usize,
    n_classes: usize,
) -> io::Result<()> {
    let Destination::File(file) = destination else {
        return Err(io::Error::other("a .npy file cannot be written to a stream"));
    };
    let fields =
        format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({n_rows}, {n_classes}), }}");
    file.rewind()?;
    file.write_all(b"\x93NUMPY\x01\x00")?;
    file.write_all(&(HEADER_LEN as u16 - 10).to_le_bytes())?;
    writeln!(file, "{fields:<0$}", HEADER_LEN - 11)
}
