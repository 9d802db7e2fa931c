//! A file of any format as named columns and rows.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::fmt::Display;
use std::sync::Mutex;

use crate::block::{Block, Pending, Row, Source};
use crate::cell::{Cell, canonical};
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::formats::{self, Extent, Names, Opened, Traits};
use crate::header::{Header, find_header};
use crate::input::{Input, locked};
use crate::joined;
use crate::limits::{FIRST_ROWS, MAX_COLUMNS, SAMPLE_CELLS};
use crate::number::{self, Mark};
use crate::options::{Decimal, Setting};

/// The sample has at least this many rows, however wide they are, and at most this many.
const SAMPLE_ROWS: std::ops::Range<usize> = 20..FIRST_ROWS;

/// So many numbers settle the decimal mark.
const DECIMAL_WITNESSES: usize = 10_000;

pub(crate) struct Table {
    pub(crate) input: Input,
    /// Without a header, the positions from 1.
    pub(crate) names: Vec<String>,
    pub(crate) has_header: bool,
    pub(crate) mark: Mark,
    pub(crate) traits: Traits,
    /// The first rows, by which the file's form is judged.
    sample: Vec<Block>,
    /// Whether those are all the rows.
    pub(crate) is_all_sampled: bool,
    /// The blocks that were read for the sample and are still to be handed out, and the others.
    unread: Mutex<(VecDeque<Block>, Source)>,
}

impl Table {
    pub(crate) fn open(input: &Input) -> Result<Self> {
        Self::open_packed(input, |_| false)
    }

    /// The features of a LIBSVM file stay one column, after the label, if `packs` says so.
    pub(crate) fn open_packed(input: &Input, packs: impl Fn(Extent) -> bool) -> Result<Self> {
        if let Some(samples) = input.joined() {
            return joined::open(input, samples);
        }
        let mut opened = formats::open(input)?;
        if let Some(extent) = opened.traits.sparse.filter(|&extent| !packs(extent)) {
            opened.names = Names::Given([vec!["label".to_owned()], extent.names(input)?].concat());
        }
        Self::new(input, opened)
    }

    pub(crate) fn new(input: &Input, opened: Opened) -> Result<Self> {
        let Opened { mut source, names, traits } = opened;
        let width = match &names {
            Names::Given(names) => Some(names.len()),
            Names::Absent(width) => Some(*width),
            Names::InRows => None,
        };
        width.map_or(Ok(()), |width| check_width(input, width))?;
        let mut blocks = Vec::new();
        let mut n_rows = 0;
        let mut n_cells = 0;
        let is_full = |n_rows, n_cells| {
            n_rows >= SAMPLE_ROWS.end || (n_rows >= SAMPLE_ROWS.start && n_cells >= SAMPLE_CELLS)
        };
        while !is_full(n_rows, n_cells)
            && let Some(pending) = source()?
        {
            let block = pending()?;
            for row in block.rows() {
                if is_full(n_rows, n_cells) {
                    break;
                }
                let len = width.unwrap_or_else(|| row.len());
                check_width(input, len)?;
                n_rows += 1;
                n_cells += len;
            }
            blocks.push(block);
        }
        let Header { n_rows: above, width, names } = match names {
            Names::Given(names) => Header { n_rows: 0, width: names.len(), names: Some(names) },
            Names::Absent(width) => Header { n_rows: 0, width, names: None },
            Names::InRows => find_header(
                input,
                &Vec::from_iter(blocks.iter().flat_map(Block::rows).take(n_rows)),
            ),
        };
        if n_rows == above || width == 0 {
            return Err(input.error(ErrorKind::Format, "there are no rows of data"));
        }
        take_rows(&mut blocks, above);
        for block in &mut blocks {
            block.is_first = true;
        }
        let has_header = names.is_some();
        let names =
            names.unwrap_or_else(|| (1..=width).map(|position| position.to_string()).collect());
        let mut table = Self {
            input: input.clone(),
            names: names.iter().map(|name| canonical(name.into()).into_owned()).collect(),
            has_header,
            mark: Mark::Unknown,
            traits,
            sample: take_rows(&mut blocks.clone(), n_rows - above),
            is_all_sampled: !is_full(n_rows, n_cells),
            unread: Mutex::new((blocks.into(), source)),
        };
        table.check_names()?;
        table.mark = input.options().decimal.map_or_else(|| table.find_mark(), Mark::from);
        Ok(table)
    }

    fn check_names(&self) -> Result<()> {
        let mut seen = HashSet::new();
        match self.names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            Some(name) => {
                let message = format!(
                    "two columns have this name; rename one, or pass {} if the row is data",
                    self.input.advice(&[(Setting::NoHeader, "")])
                );
                Err(self.input.error(ErrorKind::Ambiguous, message).in_column(name))
            }
            None => Ok(()),
        }
    }

    /// The next block, to be decoded on any thread by [`decode`](Self::decode).
    pub(crate) fn next_pending(&self) -> Result<Option<Pending>> {
        let (blocks, source) = &mut *locked(&self.unread);
        blocks.pop_front().map_or_else(source, |block| Ok(Some(block.into_pending())))
    }

    /// A block in which no row is short of a cell, unless it has no rows.
    pub(crate) fn decode(&self, pending: Pending) -> Result<Option<Block>> {
        let block = pending()?;
        let width = self.width();
        let is_regular = block.cells.is_regular(width);
        for row in block.rows().take_while(|_| !is_regular) {
            let len = row.len();
            if len < width || (width..len).any(|column| !row.is_empty(column)) {
                let message = format_args!(
                    "expected {width} cells, found {len}; is the file cut short, or is the {} another?",
                    self.input.setting(Setting::Separator)
                );
                return Err(row.error(ErrorKind::Format, message));
            }
        }
        Ok((block.n_rows() > 0).then_some(block))
    }

    pub(crate) fn next_block(&self) -> Result<Option<Block>> {
        while let Some(pending) = self.next_pending()? {
            if let Some(block) = self.decode(pending)? {
                return Ok(Some(block));
            }
        }
        Ok(None)
    }

    /// Visits all the rows that are left.
    pub(crate) fn each_row(&self, mut visit: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        while let Some(block) = self.next_block()? {
            block.rows().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    pub(crate) fn width(&self) -> usize {
        self.names.len()
    }

    pub(crate) fn sample(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.sample.iter().flat_map(Block::rows)
    }

    pub(crate) fn sample_blocks(&self) -> &[Block] {
        &self.sample
    }

    /// The numbers in the sample of a column.
    pub(crate) fn sample_numbers(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.sample().filter_map(move |row| row.number(column, self.mark))
    }

    /// Whether at least half of the known values in the sample of a column are numbers.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        let numbers = self.sample().filter(|row| row.looks_numeric(column)).count();
        2 * numbers >= self.sample().count()
            || 2 * numbers >= self.sample().filter(|row| !row.is_missing(column)).count()
    }

    /// Whether no number in the sample of a column is outside [0, 1] by more than `ls-core` allows.
    pub(crate) fn is_share(&self, column: usize) -> bool {
        self.sample_numbers(column).all(|value| (-0.001..=1.001).contains(&value))
    }

    pub(crate) fn has_fractions(&self, column: usize) -> bool {
        self.sample_numbers(column).any(|value| value.fract() != 0.0)
    }

    /// The different words in the sample of a column.
    pub(crate) fn words(&self, column: usize) -> BTreeSet<String> {
        let known = self.sample().filter(|row| !row.has_no_word(column));
        known.map(|row| row.word(column).into_owned()).collect()
    }

    /// Whether a column's name has one of these parts, in any letter case.
    pub(crate) fn name_has(&self, column: usize, parts: &[&str]) -> bool {
        let name = self.names[column].to_lowercase();
        parts.iter().any(|part| name.contains(part))
    }

    /// The column of this name: exactly, or else in another letter case.
    pub(crate) fn named(&self, name: &str) -> Option<usize> {
        let name = &*canonical(name.into());
        let exact = self.names.iter().position(|known| known == name);
        exact.or_else(|| {
            self.names.iter().position(|known| known.to_lowercase() == name.to_lowercase())
        })
    }

    /// The column that a user means by a name or a position from 1.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let position =
            || name.parse::<usize>().ok()?.checked_sub(1).filter(|&column| column < self.width());
        self.named(name).or_else(position)
    }

    /// As `find`, for a setting that serves several files. In a second file a position would mean
    /// another column, so it counts only without names.
    pub(crate) fn find_own(&self, name: &str) -> Option<usize> {
        self.named(name)
            .or_else(|| self.find(name).filter(|&i| !self.has_header || self.names[i].is_empty()))
    }

    /// Those that it has of some columns, as `find_own` finds them.
    pub(crate) fn find_each(&self, names: &[String]) -> Vec<usize> {
        names.iter().filter_map(|name| self.find_own(name)).collect()
    }

    /// Some columns as the value of a setting. One with no name is given by its position.
    pub(crate) fn joined(&self, columns: &[usize]) -> String {
        let name = |&i: &usize| {
            if self.names[i].is_empty() { (i + 1).to_string() } else { self.names[i].clone() }
        };
        Vec::from_iter(columns.iter().map(name)).join(",")
    }

    pub(crate) fn no_such_column(&self, name: &str, advice: &str) -> Error {
        let message = format_args!(
            "there is no column {}{advice}; the columns are {}",
            quoted(name),
            listed(&self.names)
        );
        self.input.error(ErrorKind::Columns, message)
    }

    /// The column that a setting names, which must be there.
    pub(crate) fn require(&self, name: Option<&str>, setting: Setting) -> Result<Option<usize>> {
        let absent =
            |name| self.no_such_column(name, &format!(" for {}", self.input.setting(setting)));
        name.map(|name| self.find(name).ok_or_else(|| absent(name))).transpose()
    }

    /// The columns with the names that the options give to counts and weights.
    pub(crate) fn named_weight_columns(&self) -> impl Iterator<Item = usize> {
        let options = self.input.options();
        let names =
            [&options.count, &options.weight, &options.holdout_count, &options.holdout_weight];
        names.into_iter().flatten().filter(|_| self.has_header).filter_map(|name| self.named(name))
    }

    pub(crate) fn is_ignored(&self, column: usize) -> bool {
        self.input.options().ignore.iter().any(|name| self.find_own(name) == Some(column))
    }

    /// Whether a column is the row names that pandas and R write, or has no name for another reason.
    pub(crate) fn is_unnamed(&self, column: usize) -> bool {
        self.names[column].is_empty() || self.names[column].starts_with("Unnamed: ")
    }

    /// The columns that are left after the ignored ones, the unnamed ones, those of an index, the
    /// given ones and any of counts or weights.
    pub(crate) fn columns_besides(&self, taken: &[Option<usize>]) -> Vec<usize> {
        let mut ignored: Vec<_> =
            self.input.options().ignore.iter().map(|name| self.find_own(name)).collect();
        ignored.extend(self.named_weight_columns().map(Some));
        ignored.extend(self.traits.index.iter().copied().map(Some));
        let is_free = |&i: &usize| {
            !self.is_unnamed(i) && !ignored.contains(&Some(i)) && !taken.contains(&Some(i))
        };
        (0..self.width()).filter(is_free).collect()
    }

    /// Some columns of a block as a matrix, row by row.
    pub(crate) fn numbers(&self, block: &Block, columns: &[usize]) -> Result<Vec<f64>> {
        let mut values = block.cells.numbers(block.range.clone(), columns, self.mark);
        if values.iter().fold(false, |found, value| found | value.is_nan()) {
            for (index, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_nan())
            {
                *value = self.number(
                    block.row(index / columns.len()),
                    columns[index % columns.len()],
                    &"",
                )?;
            }
        }
        Ok(values)
    }

    /// The number in a cell, or an error that says what is there instead and ends with `advice`.
    pub(crate) fn number(&self, row: Row<'_>, column: usize, advice: &dyn Display) -> Result<f64> {
        row.number(column, self.mark).ok_or_else(|| self.not_a_number(row, column, advice))
    }

    #[cold]
    fn not_a_number(&self, row: Row<'_>, column: usize, advice: &dyn Display) -> Error {
        let text = row.text(column);
        let (kind, message) = if row.is_missing(column) {
            (
                ErrorKind::Value,
                "the value is missing or NaN; fill it in, or remove the row".to_owned(),
            )
        } else if row.looks_numeric(column) {
            let problem = if number::is_ambiguous(&text) {
                "can be read in two ways"
            } else {
                "has another decimal mark than the rows above"
            };
            (
                ErrorKind::Ambiguous,
                format!(
                    "{} {problem}; pass {}",
                    quoted(&text),
                    self.input.choices(Setting::Decimal, ["point", "comma"])
                ),
            )
        } else {
            (ErrorKind::Value, format!("{} is not a number{advice}", quoted(&text)))
        };
        self.cell_error(kind, row, column, message)
    }

    pub(crate) fn cell_error(
        &self,
        kind: ErrorKind,
        row: Row<'_>,
        column: usize,
        message: impl Display,
    ) -> Error {
        match self.input.is_in_memory() && self.names[column] == formats::UNNAMED_SCORES {
            true => row.error(kind, message),
            false => row.error(kind, message).in_column(&self.names[column]),
        }
    }

    pub(crate) fn column_error(
        &self,
        kind: ErrorKind,
        column: usize,
        message: impl Display,
    ) -> Error {
        self.input.error(kind, message).in_column(&self.names[column])
    }

    /// The decimal mark that most cells prove, or that the format implies.
    fn find_mark(&self) -> Mark {
        let mut points = 0;
        let mut commas = 0;
        let texts = Vec::from_iter((0..self.width()).filter(|&i| {
            self.sample()
                .take(SAMPLE_ROWS.start)
                .any(|row| !matches!(row.cell(i), Cell::Number(_) | Cell::Numbers(_)))
        }));
        let cells = self.sample().flat_map(|row| texts.iter().map(move |&i| row.cell(i)));
        for cell in cells {
            if points + commas >= DECIMAL_WITNESSES {
                break;
            }
            if matches!(cell, Cell::Text(_) | Cell::String(_)) {
                let text = cell.text();
                match number::proven_decimal(&text) {
                    Some(Decimal::Point) => points += 1,
                    Some(Decimal::Comma) => commas += 1,
                    None => {}
                }
            }
        }
        match (points, commas) {
            (0, 0) if self.traits.doubts_point => Mark::Unknown,
            (0, 0) => Mark::Unproven,
            _ if commas > points => Mark::Comma,
            _ => Mark::Point,
        }
    }
}

fn check_width(input: &Input, width: usize) -> Result<()> {
    match width {
        0 => Err(input.error(ErrorKind::Format, "there are no columns")),
        1..=MAX_COLUMNS => Ok(()),
        _ => Err(input.too_many_columns()),
    }
}

/// Takes so many rows off the start of some blocks.
fn take_rows(blocks: &mut [Block], mut n_rows: usize) -> Vec<Block> {
    let mut taken = Vec::new();
    for block in blocks {
        let start = block.take(n_rows);
        n_rows -= start.n_rows();
        taken.push(start);
    }
    taken
}
