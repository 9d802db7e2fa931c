//! A file of any format as named columns and rows.

use std::collections::{HashSet, VecDeque};
use std::fmt::Display;

use crate::error::{Error, ErrorKind, Place, Result, listed, quoted};
use crate::formats::{self, Names};
use crate::header::take_header;
use crate::input::Input;
use crate::limits::{CHUNK_CELLS, MAX_COLUMNS, SAMPLE_CELLS};
use crate::number;
use crate::options::{Decimal, Setting};
use crate::row::{Row, Source, canonical};

/// The sample has at least this many rows, however wide they are, and at most this many.
const SAMPLE_ROWS: std::ops::Range<usize> = 20..2_000;

/// A chunk has enough rows to be worth spreading across threads, however wide they are.
const FEWEST_CHUNK_ROWS: usize = 128;

pub(crate) struct Table {
    pub(crate) input: Input,
    /// Without a header, the positions from 1.
    pub(crate) names: Vec<String>,
    pub(crate) has_header: bool,
    pub(crate) decimal: Option<Decimal>,
    pub(crate) is_sparse: bool,
    /// The columns that the file declares to hold categories.
    pub(crate) categorical: Vec<usize>,
    /// The first rows, until `read` has handed them out.
    sample: VecDeque<Row>,
    source: Box<dyn Source>,
    /// Whether a row of empty cells is a gap in a sheet, and not a row of missing values.
    has_gaps: bool,
}

impl Table {
    pub(crate) fn open(input: &Input) -> Result<Self> {
        let formats::Opened { source, names, expects_point, is_sparse, categorical } =
            formats::open(input)?;
        let mut table = Self {
            input: input.clone(),
            names: Vec::new(),
            has_header: false,
            decimal: None,
            is_sparse,
            categorical,
            sample: VecDeque::new(),
            source,
            has_gaps: matches!(names, Names::InRows),
        };
        let (rows, width, names) = match names {
            Names::Given(names) => (
                table.check_width(names.len()).and_then(|()| table.read_sample())?,
                names.len(),
                Some(names),
            ),
            Names::Absent(width) => {
                (table.check_width(width).and_then(|()| table.read_sample())?, width, None)
            }
            Names::InRows => {
                let mut rows = table.read_sample()?;
                let (width, names) = take_header(input, &mut rows);
                (rows, width, names)
            }
        };
        if rows.is_empty() {
            return Err(input.error(ErrorKind::Format, "there are no rows of data"));
        }
        table.has_header = names.is_some();
        table.names =
            names.unwrap_or_else(|| (1..=width).map(|position| position.to_string()).collect());
        table.names = table.names.iter().map(|name| canonical(name.into()).into_owned()).collect();
        table.check_names()?;
        table.decimal = input.options().decimal.or_else(|| find_decimal(&rows, expects_point));
        table.sample = rows.into();
        Ok(table)
    }

    fn check_width(&self, width: usize) -> Result<()> {
        match width {
            0 => Err(self.input.error(ErrorKind::Format, "there are no columns")),
            1..=MAX_COLUMNS => Ok(()),
            _ => Err(self.input.too_many_columns()),
        }
    }

    fn check_names(&self) -> Result<()> {
        let mut seen = HashSet::new();
        match self.names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            Some(name) => {
                let message = format!(
                    "two columns have this name; rename one, or pass {} if the row is data",
                    self.input.setting(Setting::NoHeader)
                );
                Err(self.input.error(ErrorKind::Ambiguous, message).in_column(name))
            }
            None => Ok(()),
        }
    }

    fn read_sample(&mut self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        let mut cells = 0;
        let mut row = Row::default();
        while (rows.len() < SAMPLE_ROWS.start
            || (rows.len() < SAMPLE_ROWS.end && cells < SAMPLE_CELLS))
            && self.read_source(&mut row)?
        {
            self.check_width(row.len())?;
            cells += row.len();
            rows.push(std::mem::take(&mut row));
        }
        Ok(rows)
    }

    fn read_source(&mut self, row: &mut Row) -> Result<bool> {
        while self.source.read(row)? {
            if !self.has_gaps || (0..row.len()).any(|column| !row.is_empty(column)) {
                return Ok(true);
            }
            if row.len() > 1 {
                self.input.warn("rows in which every cell is empty were skipped");
            }
        }
        Ok(false)
    }

    /// Overwrites `row` with the next one, or returns `false` at the end.
    pub(crate) fn read(&mut self, row: &mut Row) -> Result<bool> {
        match self.sample.pop_front() {
            Some(next) => *row = next,
            None if self.read_source(row)? => {}
            None => return Ok(false),
        }
        let width = self.width();
        if self.is_sparse {
            row.numbers.resize(width, 0.0);
        }
        if row.len() < width || (width..row.len()).any(|column| !row.is_empty(column)) {
            let message = format_args!(
                "expected {width} cells, found {}; is the file cut short, or is the {} another?",
                row.len(),
                self.input.setting(Setting::Separator)
            );
            return Err(self.input.error(ErrorKind::Format, message).at(row.place));
        }
        Ok(true)
    }

    pub(crate) fn width(&self) -> usize {
        self.names.len()
    }

    /// The rows in a chunk whose rows each take this many values.
    pub(crate) fn chunk_rows(&self, values_per_row: usize) -> usize {
        CHUNK_CELLS.div_ceil(self.width().max(values_per_row)).max(FEWEST_CHUNK_ROWS)
    }

    pub(crate) fn sample(&self) -> impl Iterator<Item = &Row> + Clone {
        self.sample.iter()
    }

    /// The numbers in the sample of a column.
    pub(crate) fn sample_numbers(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.sample().filter_map(move |row| row.number(column, self.decimal))
    }

    /// Whether at least half of the known values in the sample of a column are numbers.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        let known = self.sample().filter(|row| !row.is_missing(column));
        2 * known.clone().filter(|row| row.looks_numeric(column)).count() >= known.count()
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

    /// The columns with the names that the options give to a target's counts and weights.
    pub(crate) fn named_weight_columns(&self) -> impl Iterator<Item = usize> {
        let options = self.input.options();
        let names = options.count.iter().chain(&options.weight).filter(|_| self.has_header);
        names.filter_map(|name| self.named(name))
    }

    /// Labelled rows all count alike, so a file of them is told that its weights are not used.
    pub(crate) fn warn_of_weight_columns(&self) {
        for column in self.named_weight_columns() {
            self.input.warn(format_args!(
                "column {} was left out: counts and weights apply to the target's rows only",
                quoted(&self.names[column])
            ));
        }
    }

    /// Whether a column is the row names that pandas and R write, or has no name for another reason.
    pub(crate) fn is_unnamed(&self, column: usize) -> bool {
        self.names[column].is_empty() || self.names[column].starts_with("Unnamed: ")
    }

    /// The columns that are left after the ignored ones, the unnamed ones, the given ones and any
    /// of counts or weights.
    pub(crate) fn columns_besides(&self, taken: &[Option<usize>]) -> Vec<usize> {
        // In a second file a position would mean another column, so it counts only without names.
        let find = |name: &String| if self.has_header { self.named(name) } else { self.find(name) };
        let mut ignored: Vec<_> = self.input.options().ignore.iter().map(find).collect();
        ignored.extend(self.named_weight_columns().map(Some));
        let is_free = |&i: &usize| {
            !self.is_unnamed(i) && !ignored.contains(&Some(i)) && !taken.contains(&Some(i))
        };
        (0..self.width()).filter(is_free).collect()
    }

    /// The number in a cell, or an error that says what is there instead and ends with `advice`.
    #[inline]
    pub(crate) fn number(&self, row: &Row, column: usize, advice: &dyn Display) -> Result<f64> {
        row.number(column, self.decimal).ok_or_else(|| self.not_a_number(row, column, advice))
    }

    #[cold]
    fn not_a_number(&self, row: &Row, column: usize, advice: &dyn Display) -> Error {
        let text = row.text(column);
        let (kind, message) = if row.is_missing(column) {
            (ErrorKind::Value, "the value is missing or NaN".to_owned())
        } else if row.looks_numeric(column) {
            let problem = if number::is_ambiguous(&text) {
                "can be read in two ways"
            } else {
                "has another decimal mark than the rows above"
            };
            (
                ErrorKind::Ambiguous,
                format!(
                    "{} {problem}; pass {1} point or {1} comma",
                    quoted(&text),
                    self.input.setting(Setting::Decimal)
                ),
            )
        } else {
            (ErrorKind::Value, format!("{} is not a number{advice}", quoted(&text)))
        };
        self.cell_error(kind, row.place, column, message)
    }

    pub(crate) fn cell_error(
        &self,
        kind: ErrorKind,
        place: Place,
        column: usize,
        message: impl Display,
    ) -> Error {
        self.input.error(kind, message).at(place).in_column(&self.names[column])
    }
}

/// The decimal mark that most cells prove, or that the format implies.
fn find_decimal(rows: &[Row], expects_point: bool) -> Option<Decimal> {
    let mut points = 0;
    let mut commas = 0;
    let mut has_unclear_comma = false;
    for text in
        rows.iter().flat_map(|row| (0..row.texts.len()).map(|column| row.stored_text(column)))
    {
        match number::proven_decimal(text) {
            Some(Decimal::Point) => points += 1,
            Some(Decimal::Comma) => commas += 1,
            None => has_unclear_comma |= text.contains(',') && number::is_ambiguous(text),
        }
    }
    if commas > points {
        Some(Decimal::Comma)
    } else {
        (points > 0 || (expects_point && !has_unclear_comma)).then_some(Decimal::Point)
    }
}
