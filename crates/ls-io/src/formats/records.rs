//! The records of delimited text. csv-core reads any that has a quote; a line with none only needs
//! splitting, which is several times faster.

use std::io::{BufRead, BufReader, Read};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::text::{line_too_long, not_utf8};
use crate::error::{Error, Place, Result};
use crate::input::Input;
use crate::limits::{MAX_COLUMNS, MAX_LINE};
use crate::row::{Row, Source};

pub(super) struct Records<R> {
    input: Input,
    text: BufReader<R>,
    parser: Reader,
    separator: u8,
    lines: LineCount,
    /// The parser's output: a record's bytes, and where each cell ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

struct LineCount {
    line: u64,
    previous: u8,
}

impl LineCount {
    fn pass(&mut self, byte: u8) {
        self.line += u64::from(byte == b'\r' || (byte == b'\n' && self.previous != b'\r'));
        self.previous = byte;
    }
}

impl<R: Read> Records<R> {
    /// `separator` is an ASCII character.
    pub(super) fn new(input: Input, text: R, separator: u8) -> Self {
        let (parser, lines) =
            (ReaderBuilder::new().delimiter(separator).build(), LineCount { line: 1, previous: 0 });
        Self {
            input,
            text: BufReader::with_capacity(1 << 16, text),
            parser,
            separator,
            lines,
            bytes: vec![0; 256],
            ends: vec![0; 16],
        }
    }

    fn read_quoted(&mut self, row: &mut Row) -> Result<()> {
        let (line, mut n_bytes, mut n_cells) = (self.lines.line, 0, 0);
        loop {
            let text = self.text.fill_buf().map_err(Error::io(self.input.name()))?;
            let (result, read, bytes, cells) = self.parser.read_record(
                text,
                &mut self.bytes[n_bytes..],
                &mut self.ends[n_cells..],
            );
            text[..read].iter().for_each(|&byte| self.lines.pass(byte));
            self.text.consume(read);
            (n_bytes, n_cells) = (n_bytes + bytes, n_cells + cells);
            match result {
                _ if n_bytes as u64 >= MAX_LINE => return Err(line_too_long(&self.input, line)),
                // Runs of spaces make cells that are dropped later, so this leaves room for them.
                _ if n_cells > 10 * MAX_COLUMNS => return Err(self.input.too_many_columns()),
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        let mut start = 0;
        for &end in &self.ends[..n_cells] {
            row.texts.push_field(
                str::from_utf8(&self.bytes[start..end]).map_err(|_| not_utf8(&self.input, line))?,
            );
            start = end;
        }
        Ok(())
    }
}

impl<R: Read> Source for Records<R> {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        row.texts.clear();
        while row.texts.is_empty() {
            row.place = Place::Line(self.lines.line);
            let text = self.text.fill_buf().map_err(Error::io(self.input.name()))?;
            match memchr::memchr3(b'\n', b'\r', b'"', text).filter(|&end| text[end] != b'"') {
                None if text.is_empty() => return Ok(false),
                None => self.read_quoted(row)?,
                Some(end) => {
                    if end > 0 {
                        let line = str::from_utf8(&text[..end])
                            .map_err(|_| not_utf8(&self.input, self.lines.line))?;
                        row.texts.split(line, self.separator);
                        self.lines.previous = 0;
                    }
                    self.lines.pass(text[end]);
                    self.text.consume(end + 1);
                }
            }
        }
        if self.separator == b' ' {
            row.texts = (0..row.texts.len())
                .map(|cell| row.texts.get(cell))
                .filter(|cell| !cell.is_empty())
                .collect();
        }
        Ok(true)
    }
}
