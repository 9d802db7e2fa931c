//! CSV and its relatives.

use super::opened::{Names, Opened};
use super::records::Records;
use super::text::Text;
use crate::error::Result;
use crate::header::usual_width;
use crate::input::Input;

use crate::number;
use crate::options::Decimal;
use crate::row::{Row, Source};

/// Stands in for the separator of a file with one column. Text with this byte is refused earlier.
const NO_SEPARATOR: u8 = 0;

/// Of those that fit equally well, the last wins. Commas come first, since they also occur in numbers.
const SEPARATORS: [u8; 4] = *b",|;\t";

/// The rows that the separator is judged on.
const JUDGED_ROWS: usize = 100;

pub(super) fn open(text: Text) -> Result<Opened> {
    let input = text.input.clone();
    let separator = input
        .options()
        .separator
        .filter(u8::is_ascii)
        .unwrap_or_else(|| find_separator(&input, text.head()));
    let source = Records::new(input, text.into_reader(), separator);
    // Semicolons are how spreadsheets save where the decimal mark is a comma.
    Ok(Opened { expects_point: separator != b';', ..Opened::new(Box::new(source), Names::InRows) })
}

/// The separator that splits the most rows into the same number of cells.
fn find_separator(input: &Input, head: &[u8]) -> u8 {
    let split = |separator| {
        let mut source = Records::new(input.clone(), head, separator);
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

    let best = SEPARATORS.into_iter().max_by_key(|&separator| regular_rows(separator));
    match best.filter(|&separator| regular_rows(separator) > 0) {
        Some(b',') if is_column_of_decimals(&split(NO_SEPARATOR)) => NO_SEPARATOR,
        // Bars that set no number apart are in the names of classes.
        Some(b'|') if regular_rows(b',') == regular_rows(b'|') && !has_numbers(&split(b'|')) => {
            b','
        }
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

fn has_numbers(rows: &[Row]) -> bool {
    rows.iter().any(|row| (0..row.len()).any(|column| row.looks_numeric(column)))
}

fn is_mostly_numbers(rows: &[Row]) -> bool {
    rows.last()
        .is_some_and(|row| 2 * (0..row.len()).filter(|&i| row.looks_numeric(i)).count() > row.len())
}
