//! CSV and its relatives.

use std::io::{self, Read};

use csv::{Reader, ReaderBuilder};

use super::text::{Text, line_too_long, not_utf8};
use super::{Names, Opened};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::header::usual_width;
use crate::input::Input;
use crate::limits::MAX_LINE;
use crate::number;
use crate::options::Decimal;
use crate::row::{Row, Source};

/// Stands in for the separator of a file with one column. Text with this byte is refused earlier.
const NO_SEPARATOR: u8 = 0;

/// The rows that the separator is judged on.
const JUDGED_ROWS: usize = 100;

pub(super) fn open(text: Text) -> Result<Opened> {
    let input = text.input.clone();
    let separator =
        input.options().separator.unwrap_or_else(|| find_separator(&input, text.head()));
    let source = Delimited::new(input, text.into_reader(), separator);
    // Semicolons are how spreadsheets save where the decimal mark is a comma.
    Ok(Opened { expects_point: separator != b';', ..Opened::new(Box::new(source), Names::InRows) })
}

/// The separator that splits the most rows into the same number of cells.
fn find_separator(input: &Input, head: &[u8]) -> u8 {
    let split = |separator| {
        let mut source = Delimited::new(input.clone(), head, separator);
        let next = || {
            let mut row = Row::default();
            source.read(&mut row).is_ok_and(|more| more).then_some(row)
        };
        std::iter::from_fn(next).take(JUDGED_ROWS).collect::<Vec<Row>>()
    };
    let regular_rows = |separator| {
        let rows = split(separator);
        let width = usual_width(&rows);
        if width < 2 { 0 } else { rows.iter().filter(|row| row.len() == width).count() }
    };
    // Of equals the last wins. Commas come first, since they also occur inside numbers.
    let best =
        [b',', b'|', b';', b'\t'].into_iter().max_by_key(|&separator| regular_rows(separator));
    match best.filter(|&separator| regular_rows(separator) > 0) {
        Some(b',') if is_column_of_decimals(&split(NO_SEPARATOR)) => NO_SEPARATOR,
        Some(separator) => separator,
        None if regular_rows(b' ') > 0 && is_mostly_numbers(&split(b' ')) => b' ',
        None => NO_SEPARATOR,
    }
}

/// Whether unsplit lines are a column of numbers with decimal commas, and not two columns.
fn is_column_of_decimals(lines: &[Row]) -> bool {
    let is_number = |line: &Row| number::parse(line.stored_text(0), Some(Decimal::Comma)).is_some();
    let is_fraction =
        |line: &Row| line.stored_text(0).strip_prefix("0,").is_some_and(|rest| rest.len() > 1);
    let Some((first, rest)) = lines.split_first() else { return false };
    let has_one_name = !first.stored_text(0).contains(',');
    rest.iter().all(is_number)
        && (has_one_name || (is_number(first) && lines.iter().all(is_fraction)))
}

fn is_mostly_numbers(rows: &[Row]) -> bool {
    rows.last()
        .is_some_and(|row| 2 * (0..row.len()).filter(|&i| row.looks_numeric(i)).count() > row.len())
}

struct Delimited<R> {
    input: Input,
    reader: Reader<Lines<R>>,
    separator: u8,
}

impl<R: Read> Delimited<R> {
    fn new(input: Input, text: R, separator: u8) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(Lines { text, block: Vec::new(), offset: 0, budget: MAX_LINE });
        Self { input, reader, separator }
    }
}

impl<R: Read> Source for Delimited<R> {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        self.reader.get_mut().budget = MAX_LINE;
        let result = self.reader.read_record(&mut row.texts);
        // The parser has counted the record's own line end only if that was a bare line feed.
        let (end, lines) = (self.reader.position(), self.reader.get_ref());
        let line = end.line() - u64::from(lines.byte_before(end.byte()) == Some(b'\n'));
        if lines.budget == 0 {
            return Err(line_too_long(&self.input, line));
        }
        let is_read = result.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => Error::io(self.input.name())(error),
            csv::ErrorKind::Utf8 { .. } => not_utf8(&self.input, line),
            kind => self.input.error(ErrorKind::Format, format_args!("{kind:?}")),
        })?;
        row.place = Place::Line(line.max(self.reader.position().record()));
        if self.separator == b' ' {
            row.texts = row.texts.iter().filter(|cell| !cell.is_empty()).collect();
        }
        Ok(is_read)
    }
}

/// Text that ends when its budget does, and remembers the last block that it gave.
struct Lines<R> {
    text: R,
    block: Vec<u8>,
    /// Where `block` starts in the text.
    offset: u64,
    budget: u64,
}

impl<R> Lines<R> {
    fn byte_before(&self, position: u64) -> Option<u8> {
        self.block.get(position.checked_sub(self.offset + 1)? as usize).copied()
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.text.by_ref().take(self.budget).read(buffer)?;
        self.budget -= len as u64;
        self.offset += self.block.len() as u64;
        buffer[..len].clone_into(&mut self.block);
        Ok(len)
    }
}
