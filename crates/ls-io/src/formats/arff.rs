//! Weka's ARFF, in its dense form.

use super::opened::{Names, Opened, gathered};
use super::text::{LineReader, Text};
use crate::cell::Cell;
use crate::error::{Place, Result};
use crate::limits::MAX_COLUMNS;

pub(super) fn is_arff(head: &str) -> bool {
    head.lines()
        .map(str::trim)
        .find(|line| is_content(line))
        .is_some_and(|line| after("@relation", line).is_some())
}

fn is_content(line: &str) -> bool {
    !line.is_empty() && !line.starts_with('%')
}

fn after<'a>(keyword: &str, line: &'a str) -> Option<&'a str> {
    line.split_at_checked(keyword.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(keyword))
        .map(|(_, rest)| rest.trim())
}

pub(super) fn open(text: Text) -> Result<Opened> {
    let input = text.input.clone();
    let mut lines = LineReader::new(text);
    let mut names = Vec::new();
    let mut categorical = Vec::new();
    while lines.advance()? && names.len() <= MAX_COLUMNS {
        let line = lines.text.trim();
        if after("@data", line).is_some() {
            break;
        }
        if let Some(declaration) = after("@attribute", line) {
            let (name, kind) = token(declaration, |c| c.is_whitespace() || c == '{')
                .ok_or_else(|| lines.error("a quote is left open"))?;
            if kind.trim_start().starts_with('{') || after("string", kind.trim()).is_some() {
                categorical.push(names.len());
            }
            names.push(name);
        } else if is_content(line) && after("@relation", line).is_none() {
            return Err(lines.error("expected @attribute or @data"));
        }
    }
    let records = std::iter::from_fn(move || record(&mut lines).transpose());
    let mut opened = Opened::new("ARFF", gathered(&input, records), Names::Given(names));
    opened.traits.categorical = categorical;
    Ok(opened)
}

/// A quoted or bare value, and what follows it.
fn token(text: &str, ends: impl Fn(char) -> bool) -> Option<(String, &str)> {
    let Some(quote) = text.chars().next().filter(|c| ['\'', '"'].contains(c)) else {
        let (value, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
        return Some((value.trim_end().to_owned(), rest));
    };
    let mut value = String::new();
    let mut chars = text[1..].chars();
    loop {
        match chars.next()? {
            '\\' => value.push(chars.next()?),
            c if c == quote => return Some((value, chars.as_str())),
            c => value.push(c),
        }
    }
}

fn record(lines: &mut LineReader) -> Result<Option<(Place, Vec<Cell<'static>>)>> {
    while lines.advance()? {
        let mut rest = lines.text.trim();
        if rest.starts_with('{') {
            return Err(lines.error("sparse ARFF is not read; save it in the dense form"));
        }
        let mut cells = Vec::new();
        while is_content(rest) {
            let (value, tail) = token(rest, |c| [',', '\t', '%'].contains(&c))
                .ok_or_else(|| lines.error("a quote is left open"))?;
            cells.push(Cell::Text(value.into()));
            rest = tail.trim_start().strip_prefix(',').unwrap_or(tail).trim_start();
        }
        if !cells.is_empty() {
            return Ok(Some((lines.place(), cells)));
        }
    }
    Ok(None)
}
