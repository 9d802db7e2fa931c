//! Which character parts the cells of delimited text.

use super::grid::{Grid, NO_SEPARATOR};
use super::text::is_line_end;
use crate::block::{Block, Row};
use crate::header::usual_width;
use crate::lists::List;
use crate::number::{self, Mark};

/// Of those that fit equally well, the last wins. Commas come first, since they also occur in numbers.
const SEPARATORS: [u8; 4] = *b",|;\t";

/// The rows that the separator is judged on.
const JUDGED_ROWS: usize = 100;

/// The separator that splits the largest share of the rows into the same number of cells. Under a wrong one, the lines
/// of a quoted cell pass for rows.
pub(super) fn find_separator(head: &[u8]) -> u8 {
    let lines = head.split_inclusive(|&byte| is_line_end(byte)).take(2 * JUDGED_ROWS);
    let head = String::from_utf8_lossy(&head[..lines.map(<[u8]>::len).sum()]) + "\n";
    if is_list_of_lists(&head) {
        return NO_SEPARATOR;
    }
    let split =
        |separator| Block::new("", Grid::split(head.to_string(), separator, 1)).take(JUDGED_ROWS);
    let regular_rows = |separator| {
        let rows = split(separator);
        let width = usual_width(rows.rows());
        if width < 2 {
            0
        } else {
            JUDGED_ROWS * JUDGED_ROWS * rows.rows().filter(|row| row.len() == width).count()
                / rows.n_rows()
        }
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

/// Whether each line is a list in brackets, or classes each followed by its score.
fn is_list_of_lists(head: &str) -> bool {
    let mut has_several = false;
    let mut is_list = |line: &str| match List::parse(line) {
        Some(List::Pairs(pairs)) => {
            has_several |= pairs.len() > 1;
            pairs.iter().all(|pair| pair.1 >= 0.0)
                && pairs.iter().map(|pair| pair.1).sum::<f64>() < 1.1
        }
        Some(list) => {
            has_several |= list.has_scores();
            line.ends_with([']', ')', '}']) && line.starts_with(['[', '(', '{'])
        }
        None => false,
    };
    head.lines().map(str::trim).filter(|line| !line.is_empty()).all(&mut is_list) && has_several
}

/// Whether unsplit lines are a column of numbers with decimal commas, and not two columns.
fn is_column_of_decimals(lines: &Block) -> bool {
    let is_number = |line: Row<'_>| number::parse(&line.text(0), Mark::Comma).is_some();
    let is_fraction =
        |line: Row<'_>| line.text(0).strip_prefix("0,").is_some_and(|rest| rest.len() > 1);
    let mut lines = lines.rows().filter(|line| !line.is_empty(0));
    let Some(first) = lines.next() else { return false };
    let has_one_name = !first.text(0).contains(',');
    lines.clone().all(is_number)
        && (has_one_name || (is_number(first) && is_fraction(first) && lines.all(is_fraction)))
}

fn has_numbers(rows: &Block) -> bool {
    rows.rows().any(|row| (0..row.len()).any(|column| row.looks_numeric(column)))
}

fn is_mostly_numbers(rows: &Block) -> bool {
    let numbers = |row: Row<'_>| (0..row.len()).filter(|&i| row.looks_numeric(i)).count();
    rows.rows().last().is_some_and(|row| 2 * numbers(row) > row.len())
}
