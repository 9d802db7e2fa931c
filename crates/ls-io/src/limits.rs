//! The largest inputs that are read. Past these, a file is refused at once.

/// As many as `ls-quantify` takes.
pub(crate) const MAX_CLASSES: usize = 5_000;

pub(crate) const MAX_COLUMNS: usize = 100_000;

/// The cells of a table that is held whole, such as the training features.
pub(crate) const MAX_CELLS: u64 = 200_000_000;

/// The rows of a file in which an item takes several, which is held whole.
pub(crate) const MAX_STACKED_ROWS: usize = 50_000_000;

/// The bytes in one line of text, or in one quoted record that spans lines.
pub(crate) const MAX_LINE: u64 = 16 << 20;

/// The cells that are looked at to work out a file's form.
pub(crate) const SAMPLE_CELLS: usize = 200_000;

/// The cells in one block of a file that is streamed.
const BLOCK_CELLS: usize = 1 << 16;

/// A block has enough rows to repay what is done once for each, however wide they are.
pub(crate) const FEWEST_BLOCK_ROWS: usize = 128;

/// The rows in a block whose rows each take this many values.
pub(crate) fn block_rows(width: usize) -> usize {
    BLOCK_CELLS.div_ceil(width.max(1)).max(FEWEST_BLOCK_ROWS)
}

/// The most rows at the start of a table that decide how it is read.
pub const FIRST_ROWS: usize = 2_000;
