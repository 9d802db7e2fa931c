//! Whole records of delimited text, split into cells. csv-core splits those that have quotes. The
//! others only need their separators found, which is several times faster.

use std::ops::Range;

use csv_core::{ReadRecordResult, ReaderBuilder};

use super::text::{count_lines, is_line_end};
use crate::block::Cells;
use crate::cell::Cell;
use crate::error::Place;
use crate::number::{self, Mark};
use crate::texts::Texts;

/// Stands in for the separator of a file with one column, where a blank line is a missing value. Text with this byte is
/// refused earlier.
pub(super) const NO_SEPARATOR: u8 = 0;

pub(super) struct Grid {
    cells: Texts,
    /// Each row's cells, and its line.
    rows: Vec<(Range<usize>, u64)>,
    /// For each row of several empty cells that was left out, the number of rows before it.
    gaps: Vec<usize>,
}

impl Grid {
    /// `text` starts at `line`, and ends with a line end. `separator` is an ASCII character.
    pub(super) fn split(text: String, separator: u8, line: u64) -> Self {
        let mut grid = Self { cells: Texts::default(), rows: Vec::new(), gaps: Vec::new() };
        if separator == b' ' || memchr::memchr(b'"', text.as_bytes()).is_some() {
            grid.split_quoted(text.as_bytes(), separator, line);
        } else {
            grid.split_plain(text, separator, line);
        }
        grid
    }

    fn split_plain(&mut self, text: String, separator: u8, mut line: u64) {
        let mut ends = Vec::with_capacity(text.len() / 6);
        for (index, bytes) in text.as_bytes().chunks(64).enumerate() {
            let mut bits = mark_bits(bytes, separator);
            ends.extend((0..bits.count_ones()).map(|_| {
                let position = 64 * index + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                position
            }));
        }
        let bytes = text.as_bytes();
        let (mut first, mut start) = (0, 0);
        for (cell, &end) in ends.iter().enumerate().filter(|&(_, &end)| bytes[end] != separator) {
            let is_counted =
                start == end && bytes[end] == b'\n' && end > 0 && bytes[end - 1] == b'\r';
            let starts_filled = bytes[start].is_ascii_alphanumeric();
            let is_row = separator == NO_SEPARATOR && !is_counted;
            if starts_filled
                || is_row
                || !text[start..end].split(char::from(separator)).all(is_blank)
            {
                self.rows.push((first..cell + 1, line));
            } else if cell > first {
                self.gaps.push(self.rows.len());
            }
            line += u64::from(!is_counted);
            (first, start) = (cell + 1, end + 1);
        }
        self.cells = Texts { joined: text, ends };
    }

    fn split_quoted(&mut self, text: &[u8], separator: u8, mut line: u64) {
        let mut parser = ReaderBuilder::new().delimiter(separator).build();
        let mut record = vec![0; text.len()];
        let mut ends = vec![0; memchr::memchr_iter(separator, text).count() + 2];
        let mut counted = 0;
        let mut position = 0;
        while let Some(blanks) = text[position..].iter().position(|&byte| !is_line_end(byte)) {
            position += blanks;
            let above = self
                .rows
                .last()
                .map_or(line, |_| line + count_lines(text[counted..position].trim_ascii_end()) + 1);
            line += count_lines(&text[counted..position]);
            for blank in (above..line).filter(|_| separator == NO_SEPARATOR) {
                self.cells.push("");
                self.rows.push((self.cells.len() - 1..self.cells.len(), blank));
            }
            counted = position;
            let (result, read, _, n_cells) =
                parser.read_record(&text[position..], &mut record, &mut ends);
            if result != ReadRecordResult::Record {
                return;
            }
            position += read;
            let first = self.cells.len();
            let mut start = 0;
            for &end in &ends[..n_cells] {
                if separator != b' ' || start < end {
                    self.cells.push(&String::from_utf8_lossy(&record[start..end]));
                }
                start = end;
            }
            let cells = first..self.cells.len();
            if separator != NO_SEPARATOR && cells.clone().all(|cell| is_blank(self.cells.get(cell)))
            {
                self.gaps.extend((cells.len() > 1).then_some(self.rows.len()));
            } else {
                self.rows.push((cells, line));
            }
        }
    }
}

fn is_blank(cell: &str) -> bool {
    Cell::Text(cell.into()).text().is_empty()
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

impl Cells for Grid {
    fn n_rows(&self) -> usize {
        self.rows.len()
    }

    fn place(&self, row: usize) -> Place {
        Place::Line(self.rows[row].1)
    }

    fn len(&self, row: usize) -> Option<usize> {
        Some(self.rows[row].0.len())
    }

    fn gaps(&self) -> &[usize] {
        &self.gaps
    }

    fn is_regular(&self, width: usize) -> bool {
        self.rows.iter().all(|(cells, _)| cells.len() == width)
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let cell = self.rows[row].0.clone().nth(column);
        cell.map_or(Cell::EMPTY, |cell| Cell::Text(self.cells.get(cell).into()))
    }

    fn numbers(&self, rows: Range<usize>, columns: &[usize], mark: Mark) -> Vec<f64> {
        let mut values = vec![f64::NAN; rows.len() * columns.len()];
        let text = &self.cells.joined;
        for ((cells, _), values) in
            self.rows[rows].iter().zip(values.chunks_exact_mut(columns.len()))
        {
            for (value, &column) in
                values.iter_mut().zip(columns).filter(|(_, column)| **column < cells.len())
            {
                let span = self.cells.span(cells.start + column);
                *value = number::parse_short(&text.as_bytes()[span.clone()], mark)
                    .or_else(|| number::parse(&text[span], mark))
                    .unwrap_or(f64::NAN);
            }
        }
        values
    }
}
