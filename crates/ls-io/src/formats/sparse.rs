//! LIBSVM text: on each line a label, then `index:value` for each feature that is not 0.

use std::any::Any;

use super::extent::Extent;
use super::opened::{Names, Opened};
use super::text::{LineReader, Text};
use crate::block::{Block, Cells};
use crate::cell::Cell;
use crate::error::{Place, Result, quoted};
use crate::input::Input;

/// The rows in a block.
const BLOCK_ROWS: usize = 1024;

pub(super) fn is_sparse(head: &str) -> bool {
    let mut lines = head
        .lines()
        .map(content)
        .filter(|line| line.split_whitespace().nth(1).is_some())
        .take(5)
        .peekable();
    let is_row = |line: &str| {
        let mut cells = line.split_whitespace();
        cells.next().is_some_and(|label| label.split(',').all(|one| one.parse::<f64>().is_ok()))
            && cells.all(|cell| pair(cell).is_some() || cell.starts_with("qid:"))
    };
    lines.peek().is_some() && lines.all(is_row)
}

fn content(line: &str) -> &str {
    line.split('#').next().unwrap_or_default()
}

fn pair(cell: &str) -> Option<(usize, f64)> {
    let (index, value) = cell.split_once(':')?;
    Some((index.parse().ok()?, value.parse().ok()?))
}

pub(super) fn open(input: &Input) -> Result<Opened> {
    // Only the whole file shows how many features there are.
    let mut lines = LineReader::new(Text::open(input)?);
    let (mut rows, mut entries, mut first, mut last) = (0, 0, 1, 0);
    while lines.advance()? {
        // Indices rise, or the line is an error when it is read.
        let mut cells = content(&lines.text).split_ascii_whitespace();
        rows += u64::from(cells.next().is_some());
        entries += memchr::memchr_iter(b':', lines.text.as_bytes()).count() as u64;
        let indices = cells.filter_map(|cell| cell.split_once(':')?.0.parse::<usize>().ok());
        first = indices.clone().next().map_or(first, |index| index.min(first));
        last = indices.clone().next_back().map_or(last, |index| index.max(last));
    }
    let extent = Extent { first, last, rows, entries };
    let names = Names::Given(vec!["label".to_owned(), extent.name()]);

    let mut lines = LineReader::new(Text::open(input)?);
    let input = input.clone();
    let source = move || {
        let block = std::iter::from_fn(|| read_line(&mut lines).transpose()).take(BLOCK_ROWS);
        let lines = block.collect::<Result<Vec<Line>>>()?;
        Ok((!lines.is_empty())
            .then(|| Block::new(input.name(), Lines { lines, first }).into_pending()))
    };
    let mut opened = Opened::new("LIBSVM", Box::new(source), names);
    opened.traits.sparse = Some(extent);
    Ok(opened)
}

/// Each row's indices with their values, if the block is of this format.
pub(crate) fn pairs(block: &Block) -> impl Iterator<Item = &[(usize, f64)]> {
    let lines = (&*block.cells as &dyn Any).downcast_ref::<Lines>();
    lines.into_iter().flat_map(|all| &all.lines[block.range.clone()]).map(|line| &line.pairs[..])
}

struct Line {
    place: Place,
    label: String,
    pairs: Vec<(usize, f64)>,
}

fn read_line(lines: &mut LineReader) -> Result<Option<Line>> {
    while lines.advance()? {
        let mut cells =
            content(&lines.text).split_ascii_whitespace().filter(|cell| !cell.starts_with("qid:"));
        let Some(label) = cells.next() else { continue };
        if label.contains(':') {
            return Err(lines.error("the line has no label"));
        }
        if label.contains(',') {
            return Err(lines.error("the line has several labels; each row must have one class"));
        }
        let mut pairs: Vec<(usize, f64)> = Vec::new();
        for cell in cells {
            let next = pair(cell).filter(|next| pairs.last().is_none_or(|last| last.0 < next.0));
            let refuse = || {
                lines.error(format_args!("{} is not index:value with a rising index", quoted(cell)))
            };
            pairs.push(next.ok_or_else(refuse)?);
        }
        return Ok(Some(Line { place: lines.place(), label: label.to_owned(), pairs }));
    }
    Ok(None)
}

struct Lines {
    lines: Vec<Line>,
    /// The lowest index, which is 0 or 1.
    first: usize,
}

impl Cells for Lines {
    fn n_rows(&self) -> usize {
        self.lines.len()
    }

    fn place(&self, row: usize) -> Place {
        self.lines[row].place
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let Line { label, pairs, .. } = &self.lines[row];
        let Some(feature) = column.checked_sub(1) else { return Cell::Text(label.into()) };
        let found = pairs.binary_search_by_key(&(feature + self.first), |pair| pair.0);
        Cell::Number(found.map_or(0.0, |position| pairs[position].1))
    }
}
