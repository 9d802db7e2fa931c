//! The largest inputs that are read. Past these, a file is refused at once.

/// As many as `ls-quantify` takes.
pub(crate) const MAX_CLASSES: usize = 5_000;

pub(crate) const MAX_COLUMNS: usize = 100_000;

/// The cells of a table that is held whole, such as the training features.
pub(crate) const MAX_CELLS: u64 = 200_000_000;

/// The bytes in one line of text, or in one quoted record that spans lines.
pub(crate) const MAX_LINE: u64 = 16 << 20;

/// The cells that are looked at to work out a file's form.
pub(crate) const SAMPLE_CELLS: usize = 200_000;

/// The cells in one chunk of a file that is streamed.
pub(crate) const CHUNK_CELLS: usize = 1 << 15;
