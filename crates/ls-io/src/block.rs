//! Some thousands of rows of any format.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use crate::cell::{Cell, canonical};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::lists::List;
use crate::number::{self, Mark};

/// A format's blocks, one after another. It leaves what work it can for any thread to do.
pub(crate) type Source = Box<dyn FnMut() -> Result<Option<Pending>> + Send>;

/// A block that has been read and is still to be decoded. It may turn out to have no rows.
pub(crate) type Pending = Box<dyn FnOnce() -> Result<Block> + Send>;

/// The cells of a block, as its format holds them.
pub(crate) trait Cells: Any + Send + Sync {
    fn n_rows(&self) -> usize;

    fn place(&self, row: usize) -> Place;

    /// How many cells a row has, if the format lets that vary.
    fn len(&self, _row: usize) -> Option<usize> {
        None
    }

    /// Whether every row is known to have so many cells.
    fn is_regular(&self, _width: usize) -> bool {
        self.n_rows() == 0 || self.len(0).is_none()
    }

    /// A cell, which is empty past the end of its row.
    fn cell(&self, row: usize, column: usize) -> Cell<'_>;

    /// A cell as it goes to an output of text.
    fn raw(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.cell(row, column).raw()
    }

    /// The rows of only empty cells that were passed over, each as the number of rows before it.
    fn gaps(&self) -> &[usize] {
        &[]
    }

    /// A column of vectors as a matrix, if each has this length and they are at hand as numbers.
    fn vectors(&self, _rows: Range<usize>, _column: usize, _len: usize) -> Option<Vec<f64>> {
        None
    }

    /// A column with its type, if the format gives it one.
    #[cfg(feature = "arrow")]
    #[cfg_attr(
        not(feature = "parquet"),
        allow(dead_code, reason = "only Parquet output keeps types")
    )]
    fn array(
        &self,
        _rows: Range<usize>,
        _column: usize,
    ) -> Option<(arrow_schema::FieldRef, arrow_array::ArrayRef)> {
        None
    }

    /// Some columns as a matrix, row by row. NaN stands for any cell that needs a closer look.
    fn numbers(&self, rows: Range<usize>, columns: &[usize], _: Mark) -> Vec<f64> {
        vec![f64::NAN; rows.len() * columns.len()]
    }
}

/// Cells that are held one by one, for the formats that are seldom large.
pub(crate) type Records = Vec<(Place, Vec<Cell<'static>>)>;

impl Cells for Records {
    fn n_rows(&self) -> usize {
        self.as_slice().len()
    }

    fn place(&self, row: usize) -> Place {
        self[row].0
    }

    fn len(&self, row: usize) -> Option<usize> {
        Some(self[row].1.len())
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self[row].1.get(column).map_or(Cell::EMPTY, Cell::borrowed)
    }
}

/// Cloning and slicing copy no cell.
#[derive(Clone)]
pub(crate) struct Block {
    file: Arc<str>,
    pub(crate) cells: Arc<dyn Cells>,
    pub(crate) range: Range<usize>,
    /// Whether no row of data comes before it among its cells.
    pub(crate) is_first: bool,
}

impl Block {
    pub(crate) fn new(file: &str, cells: impl Cells) -> Self {
        Self { file: file.into(), range: 0..cells.n_rows(), cells: Arc::new(cells), is_first: true }
    }

    pub(crate) fn into_pending(self) -> Pending {
        Box::new(|| Ok(self))
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.range.len()
    }

    /// Takes up to so many rows off its start.
    pub(crate) fn take(&mut self, rows: usize) -> Self {
        let start = self.range.start;
        self.range.start += rows.min(self.n_rows());
        let taken = Self { range: start..self.range.start, ..self.clone() };
        self.is_first &= rows == 0;
        taken
    }

    pub(crate) fn row(&self, row: usize) -> Row<'_> {
        Row { block: self, index: self.range.start + row }
    }

    pub(crate) fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.range.clone().map(|index| Row { block: self, index })
    }

    /// Its rows as an output has them. One of only empty cells is `None`, and goes with the row before it.
    pub(crate) fn lines(&self) -> Vec<Option<usize>> {
        let gaps = self
            .cells
            .gaps()
            .iter()
            .filter(|&&gap| gap >= self.range.start + usize::from(!self.is_first));
        let mut gaps = gaps.map(|gap| gap - self.range.start).peekable();
        let mut lines = Vec::with_capacity(self.n_rows());
        for row in 0..=self.n_rows() {
            while gaps.next_if_eq(&row).is_some() {
                lines.push(None);
            }
            lines.extend((row < self.n_rows()).then_some(Some(row)));
        }
        lines
    }

    pub(crate) fn error(&self, kind: ErrorKind, message: impl Display) -> Error {
        Error::new(kind, &self.file, message)
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows of {}", self.n_rows(), self.file)
    }
}

/// One row of a block.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    block: &'a Block,
    index: usize,
}

impl<'a> Row<'a> {
    pub(crate) fn place(self) -> Place {
        self.block.cells.place(self.index)
    }

    pub(crate) fn error(self, kind: ErrorKind, message: impl Display) -> Error {
        self.block.error(kind, message).at(self.place())
    }

    /// Its number of cells, in a format that lets that vary.
    pub(crate) fn len(self) -> usize {
        self.block.cells.len(self.index).unwrap_or(0)
    }

    #[inline]
    pub(crate) fn cell(self, column: usize) -> Cell<'a> {
        self.block.cells.cell(self.index, column)
    }

    pub(crate) fn raw(self, column: usize) -> Cow<'a, str> {
        self.block.cells.raw(self.index, column)
    }

    /// The cell without stray spaces.
    pub(crate) fn text(self, column: usize) -> Cow<'a, str> {
        self.cell(column).text()
    }

    /// The cell as a name, a label or a category.
    pub(crate) fn word(self, column: usize) -> Cow<'a, str> {
        canonical(self.text(column))
    }

    pub(crate) fn number(self, column: usize, mark: Mark) -> Option<f64> {
        self.cell(column).number(mark)
    }

    pub(crate) fn list(self, column: usize) -> Option<List> {
        match self.cell(column) {
            Cell::Numbers(numbers) => Some(List::Numbers(numbers.into_owned())),
            Cell::Number(_) => None,
            cell => List::parse(&cell.text()),
        }
    }

    pub(crate) fn numbers(self, column: usize) -> Option<Vec<f64>> {
        if let List::Numbers(numbers) = self.list(column)? { Some(numbers) } else { None }
    }

    /// The classes that a cell names.
    pub(crate) fn names(self, column: usize) -> Vec<String> {
        let text = self.text(column);
        let is_bracketed = text.starts_with(['[', '(', '{']);
        let may_be_list = is_bracketed || text.contains(char::is_whitespace);
        match self.list(column).filter(|_| may_be_list) {
            Some(List::Names(names)) => names,
            Some(List::Numbers(numbers)) => numbers.iter().map(f64::to_string).collect(),
            Some(ref list @ List::Pairs(ref pairs)) if is_bracketed || list.has_scores() => {
                pairs.iter().map(|pair| pair.0.clone()).collect()
            }
            _ if text.is_empty() => Vec::new(),
            _ => vec![text.into_owned()],
        }
    }

    pub(crate) fn is_empty(self, column: usize) -> bool {
        match self.cell(column) {
            Cell::Number(number) => number.is_nan(),
            cell => cell.text().is_empty(),
        }
    }

    /// Whether the cell has no number, by being empty or by a mark such as `NA`.
    pub(crate) fn is_missing(self, column: usize) -> bool {
        match self.cell(column) {
            Cell::Number(number) => number.is_nan(),
            cell => number::is_missing(&cell.text()),
        }
    }

    /// Whether the cell has no label or category. A string is one, whatever it says.
    pub(crate) fn has_no_word(self, column: usize) -> bool {
        match self.cell(column) {
            Cell::String(text) => text.trim().is_empty(),
            _ => self.is_missing(column),
        }
    }

    /// Whether the cell is a number under either decimal mark.
    pub(crate) fn looks_numeric(self, column: usize) -> bool {
        let cell = self.cell(column);
        [Mark::Point, Mark::Comma].into_iter().any(|mark| cell.number(mark).is_some())
    }
}
