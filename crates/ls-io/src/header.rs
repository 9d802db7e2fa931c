//! Finding the header among the first rows of a sheet or a text file.

use std::collections::BTreeMap;

use crate::block::Row;
use crate::error::Place;
use crate::input::Input;
use crate::number::Mark;
use crate::options::Setting;

/// No row of data counts from 0 to so many.
const SURE_COUNT: usize = 8;

/// The most common number of cells in a row. Of equals, the largest.
pub(crate) fn usual_width<'a>(rows: impl Iterator<Item = Row<'a>>) -> usize {
    let mut counts = BTreeMap::new();
    for row in rows {
        *counts.entry(row.len()).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(width, _)| width)
}

pub(crate) struct Header {
    /// The titles and the header, which come before the data.
    pub(crate) n_rows: usize,
    pub(crate) width: usize,
    pub(crate) names: Option<Vec<String>>,
}

pub(crate) fn find_header(input: &Input, rows: &[Row<'_>]) -> Header {
    let used =
        |row: Row<'_>| (0..row.len()).rposition(|i| !row.is_empty(i)).map_or(0, |last| last + 1);
    // Spreadsheets pad rows with empty cells.
    let width =
        usual_width(rows.iter().copied()).min(rows.iter().copied().map(used).max().unwrap_or(0));

    let is_title = |&i: &usize| is_title(rows[i], width) || is_above_header(&rows[i..], width);
    let titles =
        Some((0..rows.len()).take_while(is_title).count()).filter(|&n| n < rows.len()).unwrap_or(0);
    if titles > 0 {
        input.warn(format_args!(
            "the table starts at {}; what is above it was skipped",
            rows[titles].place()
        ));
    }
    let none = Header { n_rows: titles, width, names: None };
    let Some((&first, body)) = rows[titles..].split_first() else { return none };
    if !input.options().header.unwrap_or_else(|| is_header(input, first, body, width)) {
        return none;
    }
    let mut names: Vec<String> =
        (0..used(first).max(first.len().min(width))).map(|i| first.text(i).into()).collect();
    if let Some(name) = names.first_mut() {
        // NumPy's savetxt writes the header as a comment.
        *name = name.strip_prefix("# ").unwrap_or(name).to_owned();
    }
    if names.len() == width + 1 && names[0] == "#" {
        names.remove(0);
    } else if names.len() + 1 == width && body.iter().all(|row| !row.is_empty(width - 1)) {
        // R's write.table gives the row names no header.
        names.insert(0, String::new());
    }
    Header { n_rows: titles + 1, width: names.len(), names: Some(names) }
}

/// A title with a separator in it is short of the header below, or set off from it by a blank line.
fn is_above_header(rows: &[Row<'_>], width: usize) -> bool {
    let &[title, header, data, ..] = rows else { return false };
    let is_apart = match (title.place(), header.place()) {
        (Place::Line(above), Place::Line(below)) | (Place::Row(above), Place::Row(below)) => {
            below > above + 1
        }
        _ => false,
    };
    let mut numeric = (0..width).filter(|&i| is_value(data, i)).peekable();
    (title.len() != width || is_apart)
        && is_text(title, 0)
        && header.len() >= width
        && numeric.peek().is_some()
        && numeric.all(|i| is_text(header, i) || (i == 0 && width > 2 && header.is_empty(0)))
}

/// Whether a cell holds a number, or a list of scores.
fn is_value(row: Row<'_>, column: usize) -> bool {
    row.looks_numeric(column) || has_scores(row, column)
}

fn has_scores(row: Row<'_>, column: usize) -> bool {
    let has_fraction = || row.text(column).contains('.');
    has_fraction()
        && !row.looks_numeric(column)
        && row.list(column).is_some_and(|list| list.has_scores())
}

fn is_text(row: Row<'_>, column: usize) -> bool {
    !row.is_missing(column) && !is_value(row, column)
}

/// A title has text in only a few cells at the left, or is not split as the table is.
fn is_title(row: Row<'_>, width: usize) -> bool {
    let filled = (0..row.len()).filter(|&i| !row.is_empty(i)).count();
    let is_short = row.len() + 1 < width || row.len() == 1;
    width > 1 && is_text(row, 0) && (is_short || 2 * filled <= width)
}

fn is_header(input: &Input, first: Row<'_>, body: &[Row<'_>], width: usize) -> bool {
    let is_numeric = |i| 2 * body.iter().filter(|&&row| is_value(row, i)).count() > body.len();
    let is_label = |i| {
        let name = input.options().label.as_deref().filter(|name| name.parse::<usize>().is_err());
        first.text(i).eq_ignore_ascii_case(name.unwrap_or("label"))
    };
    if first.len() + 1 == width
        || (0..width).any(|i| is_label(i) || (is_text(first, i) && is_numeric(i)))
    {
        return true;
    }
    if (0..width).any(|i| has_scores(first, i) && (body.is_empty() || is_numeric(i))) {
        return false;
    }
    if (0..width).all(|i| !first.looks_numeric(i)) {
        // All is text, so only a value that comes again shows that the row is data.
        return !(0..width).all(|i| body.iter().any(|row| row.text(i) == first.text(i)));
    }
    has_numbers_for_names(input, first, body, width)
}

/// pandas names columns 0, 1, 2, and probability columns are often named for numeric classes.
fn has_numbers_for_names(input: &Input, first: Row<'_>, body: &[Row<'_>], width: usize) -> bool {
    let is_whole = |i: usize| !first.text(i).contains(['.', ',', 'e', 'E']);
    let columns: Vec<usize> = (0..width).filter(|&i| first.looks_numeric(i)).collect();
    let names: Vec<f64> = columns
        .iter()
        .filter_map(|&i| first.number(i, Mark::Unknown).filter(|_| is_whole(i)))
        .collect();
    let is_repeat = |(i, name): (usize, &f64)| names[..i].contains(name);
    if names.len() < columns.len() || names.iter().enumerate().any(is_repeat) {
        return false;
    }
    let is_share = |row: &Row<'_>, i| {
        let reads_as_share = |mark| row.number(i, mark).is_some_and(|x| (0.0..=1.001).contains(&x));
        row.is_missing(i) || reads_as_share(Mark::Point) || reads_as_share(Mark::Comma)
    };
    let has_fractions = |&i: &usize| body.iter().any(|row| row.text(i).contains(['.', ',']));
    let counts_from_zero = names.iter().zip(0..).all(|(&name, i)| name == f64::from(i));
    let tops_shares =
        columns.iter().all(|&i| has_fractions(&i) && body.iter().all(|row| is_share(row, i)));
    let is_shuffled_count = names.iter().all(|name| (0.0..names.len() as f64).contains(name))
        && columns.iter().all(has_fractions);
    let has_index = first.is_empty(0) && body.iter().all(|row| !row.is_empty(0));
    let is_header = match names.len() {
        1 => counts_from_zero && (has_index || (width == 1 && tops_shares)),
        2 => tops_shares || (counts_from_zero && (has_index || columns.iter().all(has_fractions))),
        _ => tops_shares || counts_from_zero || is_shuffled_count,
    };
    let is_count = (counts_from_zero || is_shuffled_count) && names.len() >= SURE_COUNT;
    let may_be_data =
        !is_count && (!tops_shares || names.iter().all(|name| (0.0..=1.0).contains(name)));
    if is_header && may_be_data && !has_index {
        input.warn(format_args!(
            "{} was taken for the header; if it is data, pass {}",
            first.place(),
            input.advice(&[(Setting::NoHeader, "")])
        ));
    }
    is_header
}

/// The words of a column's name in lower case. A capital after a small letter starts one.
pub(crate) fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Whether a word is in a list of words that spaces part.
pub(crate) fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}
