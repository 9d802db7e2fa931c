//! The records of delimited text. csv-core reads any that has a quote; lines with none only need
//! splitting, which is several times faster.

use std::io::{BufRead, BufReader, Read};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::text::{is_line_end, line_too_long, not_utf8};
use crate::error::{Error, Place, Result};
use crate::input::Input;
use crate::limits::{MAX_COLUMNS, MAX_LINE};
use crate::row::{Row, Source, Texts};

pub(super) struct Records<R> {
    input: Input,
    text: BufReader<R>,
    parser: Reader,
    separator: u8,
    lines: LineCount,
    plain: PlainLines,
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

/// A run of whole lines with no quote, checked and searched at once.
#[derive(Default)]
struct PlainLines {
    text: String,
    /// The position of each separator and line end.
    marks: Vec<usize>,
    /// How much of each has been handed out.
    used_bytes: usize,
    used_marks: usize,
}

impl PlainLines {
    /// Takes the lines of `text` that come before any quote or bad UTF-8, and returns their size.
    fn fill(&mut self, text: &[u8], separator: u8) -> usize {
        let text = &text[..memchr::memchr(b'"', text).unwrap_or(text.len())];
        let valid = str::from_utf8(text).or_else(|bad| str::from_utf8(&text[..bad.valid_up_to()]));
        let size = |text: &str| text.rfind(['\n', '\r']).map_or(0, |end| end + 1);
        self.text.clear();
        self.text.push_str(valid.map_or("", |text| &text[..size(text)]));
        (self.used_bytes, self.used_marks) = (0, 0);
        self.marks.clear();
        for (index, block) in self.text.as_bytes().chunks(64).enumerate() {
            let mut bits = mark_bits(block, separator);
            self.marks.extend((0..bits.count_ones()).map(|_| {
                let position = 64 * index + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                position
            }));
        }
        self.text.len()
    }

    /// Puts the next line's cells in `cells`, unless it is empty, and returns the byte that ends it.
    fn read(&mut self, cells: &mut Texts) -> Option<u8> {
        let start = self.used_bytes;
        let bytes = self.text.as_bytes();
        bytes.get(start)?;
        let marks = &self.marks[self.used_marks..];
        let last = marks.iter().position(|&mark| is_line_end(bytes[mark]))?;
        let end = marks[last];
        if end > start {
            cells.set(&self.text[start..=end], marks[..=last].iter().map(|mark| mark - start));
        }
        (self.used_bytes, self.used_marks) = (end + 1, self.used_marks + last + 1);
        Some(bytes[end])
    }
}

/// A bit for each separator or line end among up to 64 bytes. Cells are too short to repay a
/// search for each, and these loops vectorise.
#[inline]
fn mark_bits(block: &[u8], separator: u8) -> u64 {
    /// A product with this has the lowest bits of all eight bytes in its top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [[0; 8]; 8];
    for (flag, &byte) in flags.as_flattened_mut().iter_mut().zip(block) {
        *flag = u8::from((byte == separator) | is_line_end(byte));
    }
    let gather = |&word| u64::from_le_bytes(word).wrapping_mul(GATHER) >> 56;
    flags.iter().rev().fold(0, |bits, word| bits << 8 | gather(word))
}

impl<R: Read> Records<R> {
    /// `separator` is an ASCII character.
    pub(super) fn new(input: Input, text: R, separator: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(separator).build();
        let lines = LineCount { line: 1, previous: 0 };
        Self {
            input,
            text: BufReader::with_capacity(1 << 16, text),
            parser,
            separator,
            lines,
            plain: PlainLines::default(),
            bytes: vec![0; 256],
            ends: vec![0; 16],
        }
    }

    fn read_quoted(&mut self, row: &mut Row) -> Result<()> {
        let line = self.lines.line;
        let mut n_bytes = 0;
        let mut n_cells = 0;
        loop {
            let text = self.text.fill_buf().map_err(Error::io(self.input.name()))?;
            let (result, read, bytes, cells) = self.parser.read_record(
                text,
                &mut self.bytes[n_bytes..],
                &mut self.ends[n_cells..],
            );
            for &byte in &text[..read] {
                self.lines.pass(byte);
            }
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
            if let Some(end) = self.plain.read(&mut row.texts) {
                if !row.texts.is_empty() {
                    self.lines.previous = 0;
                }
                self.lines.pass(end);
                continue;
            }
            let text = self.text.fill_buf().map_err(Error::io(self.input.name()))?;
            if text.is_empty() {
                return Ok(false);
            }
            match self.plain.fill(text, self.separator) {
                0 => self.read_quoted(row)?,
                size => self.text.consume(size),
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
