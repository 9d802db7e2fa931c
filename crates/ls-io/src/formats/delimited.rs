//! CSV and its relatives, cut into pieces that each end with a record.

use std::io::Read;

use super::grid::Grid;
use super::opened::{Names, Opened};
use super::separator::find_separator;
use super::text::{Text, count_lines, is_line_end, line_too_long, not_utf8};
use crate::block::{Block, Cells, Pending};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::input::Input;
use crate::limits::{FEWEST_BLOCK_ROWS, MAX_LINE};

/// The bytes of a piece, unless its rows are so long that it would have few.
const PIECE_BYTES: usize = 1 << 18;

const EMPTY_ROWS: &str = "rows in which every cell is empty were not counted";

pub(super) fn open(text: Text) -> Opened {
    let input = text.input.clone();
    let stated = input.options().separator.filter(u8::is_ascii);
    let separator = stated.unwrap_or_else(|| find_separator(text.head()));
    let line_bytes = text.head().len() / count_lines(text.head()).max(1) as usize;
    let size = (FEWEST_BLOCK_ROWS * line_bytes).clamp(PIECE_BYTES, 16 * PIECE_BYTES);
    let mut pieces =
        Pieces { input, text: text.into_reader(), separator, size, line: 1, rest: Vec::new() };
    let format = if separator == b',' { "CSV" } else { "delimited text" };
    let mut opened = Opened::new(format, Box::new(move || pieces.next()), Names::InRows);
    // Semicolons are how spreadsheets save where the decimal mark is a comma.
    opened.traits.doubts_point = separator == b';';
    opened
}

struct Pieces {
    input: Input,
    text: Box<dyn Read + Send>,
    separator: u8,
    size: usize,
    /// The line that `rest` starts at.
    line: u64,
    /// What was read past the end of the last piece.
    rest: Vec<u8>,
}

impl Pieces {
    fn next(&mut self) -> Result<Option<Pending>> {
        let mut bytes = std::mem::take(&mut self.rest);
        let end = loop {
            let wanted = self
                .size
                .max(bytes.len())
                .min((MAX_LINE as usize).saturating_sub(bytes.len()).max(1));
            bytes.reserve_exact(wanted + 1);
            let read = self.text.by_ref().take(wanted as u64).read_to_end(&mut bytes);
            let is_last = read.map_err(Error::io(self.input.name()))? < wanted;
            if bytes.is_empty() {
                return Ok(None);
            }
            if is_last {
                // Spreadsheets pad their end with empty rows.
                let is_filled = |byte: &u8| !byte.is_ascii_whitespace() && *byte != self.separator;
                let end = bytes.iter().rposition(is_filled).map_or(0, |last| last + 1);
                let end = bytes[end..]
                    .iter()
                    .position(|&byte| is_line_end(byte))
                    .map_or(bytes.len(), |line| end + line);
                if bytes.drain(end..).any(|byte| byte == self.separator && byte != b' ') {
                    self.input.warn(EMPTY_ROWS);
                }
                if end == 0 {
                    return Ok(None);
                }
                bytes.push(b'\n');
            }
            match self.records_end(&bytes, is_last)? {
                0 if bytes.len() as u64 >= MAX_LINE => {
                    return Err(line_too_long(&self.input, self.line));
                }
                0 => {}
                end => break end,
            }
        };
        self.rest = bytes.split_off(end);
        if self.line == 1 {
            let blanks = bytes.iter().take_while(|&&byte| is_line_end(byte)).count();
            self.line += count_lines(bytes.drain(..blanks).as_slice());
        }
        let (input, separator, line) = (self.input.clone(), self.separator, self.line);
        self.line += count_lines(&bytes);
        Ok(Some(Box::new(move || {
            let text = String::from_utf8(bytes).map_err(|bad| {
                let valid = &bad.as_bytes()[..bad.utf8_error().valid_up_to()];
                not_utf8(&input, line + count_lines(valid))
            })?;
            let grid = Grid::split(text, separator, line);
            if !grid.gaps().is_empty() {
                input.warn(EMPTY_ROWS);
            }
            Ok(Block::new(input.name(), grid))
        })))
    }

    /// Where the last whole record ends. A quote that would swallow rows is an error.
    fn records_end(&self, bytes: &[u8], is_last: bool) -> Result<usize> {
        // A final carriage return may be half of a line end.
        let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        let is_border = |byte: u8| byte == self.separator || is_line_end(byte);
        let last_line_end = |from: usize, to: usize| {
            memchr::memrchr2(b'\n', b'\r', &bytes[from..to]).map(|end| from + end + 1)
        };
        let mut end = 0;
        let mut outside = 0;
        let mut quotes = memchr::memchr_iter(b'"', bytes);
        while let Some(open) = quotes.find(|&at| at == 0 || is_border(bytes[at - 1])) {
            end = last_line_end(outside, open).unwrap_or(end);
            let mut close = quotes.next();
            while close.is_some_and(|at| bytes.get(at + 1) == Some(&b'"')) {
                close = quotes.nth(1);
            }
            let Some(close) = close else {
                return if is_last { Err(self.open_quote(&bytes[..open])) } else { Ok(end) };
            };
            outside = close + 1;
            if let Some(last_line) = last_line_end(open, close) {
                let after = bytes[outside..].iter().find(|&&byte| byte != b' ' || is_border(byte));
                if after.is_some_and(|&byte| !is_border(byte)) {
                    return Err(self.open_quote(&bytes[..open]));
                }
                self.doubt_cell(bytes, end, open, last_line);
            }
        }
        Ok(last_line_end(outside, bytes.len()).unwrap_or(end))
    }

    /// Warns of a quoted cell whose last line looks like the row in which it starts.
    fn doubt_cell(&self, bytes: &[u8], record: usize, open: usize, last_line: usize) {
        let shape = |start: usize| {
            let line = bytes[start..].split(|&byte| is_line_end(byte)).next().unwrap_or_default();
            let cells = line.split(|&byte| byte == self.separator);
            cells.map(|cell| cell.contains(&b'.') && cell[0].is_ascii_digit()).collect::<Vec<_>>()
        };
        if shape(record).contains(&true) && shape(record) == shape(last_line) {
            self.input.warn_once(
                "a quoted cell holds lines that look like rows, and they were not read as rows",
                Place::Line(self.line + count_lines(&bytes[..open])),
            );
        }
    }

    fn open_quote(&self, before: &[u8]) -> Error {
        let message = "a quote opens here and is not closed, so the rows below would be lost; \
                       close it or remove it";
        self.input
            .error(ErrorKind::Format, message)
            .at(Place::Line(self.line + count_lines(before)))
    }
}
