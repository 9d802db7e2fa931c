use std::io::{self, BufWriter, Seek, Write};

use super::destination::Destination;
use super::sink::Sink;

/// The header's length, which has room for any row count and is a multiple of 64.
const HEADER_LEN: usize = 128;

/// npyz needs the rows of a matrix in advance, so the header is written here, last.
struct Npy {
    writer: BufWriter<Destination>,
    n_rows: u64,
    n_classes: usize,
}

pub(super) fn create(destination: Destination, n_classes: usize) -> io::Result<Box<dyn Sink>> {
    let mut writer = BufWriter::with_capacity(1 << 16, destination);
    writer.write_all(&[0; HEADER_LEN])?;
    Ok(Box::new(Npy { writer, n_rows: 0, n_classes }))
}

impl Sink for Npy {
    fn write(
        &mut self,
        _: &mut dyn Iterator<Item = &str>,
        scores: Option<(&[f64], usize)>,
        _: &[String],
    ) -> io::Result<()> {
        let undefined = || {
            io::Error::other(
                "a .npy file has no empty cells for an undefined row; write .csv instead",
            )
        };
        self.n_rows += 1;
        scores
            .ok_or_else(undefined)?
            .0
            .iter()
            .try_for_each(|score| self.writer.write_all(&score.to_le_bytes()))
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let Destination::File(mut file) = self.writer.into_inner()? else {
            return Err(io::Error::other("a .npy file cannot be written to a stream"));
        };
        let fields = format!(
            "{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}",
            self.n_rows, self.n_classes
        );
        file.rewind()?;
        file.write_all(b"\x93NUMPY\x01\x00")?;
        file.write_all(&(HEADER_LEN as u16 - 10).to_le_bytes())?;
        writeln!(file, "{fields:<0$}", HEADER_LEN - 11)?;
        file.commit()
    }
}
