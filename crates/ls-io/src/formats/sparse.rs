//! LIBSVM text: on each line a label, then `index:value` for each feature that is not 0.

use super::opened::{Names, Opened};
use super::text::{LineReader, Text};
use crate::error::{ErrorKind, Result, quoted};
use crate::input::Input;
use crate::limits::{MAX_CELLS, MAX_COLUMNS};
use crate::row::{Row, Source};

pub(super) fn is_sparse(head: &str) -> bool {
    let mut lines = head
        .lines()
        .map(content)
        .filter(|line| line.split_whitespace().nth(1).is_some())
        .take(5)
        .peekable();
    let is_row = |line: &str| {
        let mut cells = line.split_whitespace();
        cells.next().is_some_and(|label| label.parse::<f64>().is_ok())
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
    let start = || {
        Ok(Sparse {
            lines: LineReader::new(Text::open(input)?),
            pairs: Vec::new(),
            first: 1,
            last: 0,
        })
    };
    let mut scan: Sparse = start()?;
    let mut rows: u64 = 0;
    let mut row = Row::default();
    while scan.read_pairs(&mut row)? {
        rows += 1;
        scan.first = scan.pairs.iter().fold(scan.first, |first, pair| first.min(pair.0));
        scan.last = scan.pairs.iter().fold(scan.last, |last, pair| last.max(pair.0));
    }
    if scan.last >= MAX_COLUMNS || rows * scan.last as u64 > MAX_CELLS {
        let message = format_args!(
            "{rows} rows of {} features are past the limits of {MAX_COLUMNS} columns and {MAX_CELLS} cells, zeros included",
            scan.last
        );
        return Err(input.error(ErrorKind::Limit, message));
    }
    let names = ["label".to_owned()]
        .into_iter()
        .chain((scan.first..=scan.last).map(|index| format!("feature_{index}")))
        .collect();
    let source = Box::new(Sparse { first: scan.first, last: scan.last, ..start()? });
    Ok(Opened { is_sparse: true, ..Opened::new(source, Names::Given(names)) })
}

struct Sparse {
    lines: LineReader,
    pairs: Vec<(usize, f64)>,
    /// The lowest index, which is 0 or 1, and the highest.
    first: usize,
    last: usize,
}

impl Sparse {
    /// Puts the label in `row`, and the features in `self.pairs`.
    fn read_pairs(&mut self, row: &mut Row) -> Result<bool> {
        while self.lines.advance()? {
            let mut cells = content(&self.lines.text)
                .split_whitespace()
                .filter(|cell| !cell.starts_with("qid:"));
            let Some(label) = cells.next() else { continue };
            row.place = self.lines.place();
            row.texts.clear();
            row.texts.push_field(label);
            self.pairs.clear();
            for cell in cells {
                let next =
                    pair(cell).filter(|next| self.pairs.last().is_none_or(|last| last.0 < next.0));
                let refuse = || {
                    self.lines.error(format_args!(
                        "{} is not index:value with a rising index",
                        quoted(cell)
                    ))
                };
                self.pairs.push(next.ok_or_else(refuse)?);
            }
            return if label.contains(':') {
                Err(self.lines.error("the line has no label"))
            } else {
                Ok(true)
            };
        }
        Ok(false)
    }
}

impl Source for Sparse {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let is_read = self.read_pairs(row)?;
        row.numbers.clear();
        row.numbers.resize(self.last + 2 - self.first, 0.0);
        for &(index, value) in &self.pairs {
            if let Some(cell) = row.numbers.get_mut(index + 1 - self.first) {
                *cell = value;
            }
        }
        row.numbers[0] = f64::NAN;
        Ok(is_read)
    }
}
