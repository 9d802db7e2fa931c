//! What every format gives.

use crate::block::{Block, Records, Source};
use crate::error::Result;
use crate::input::Input;
use crate::limits::block_rows;

/// The column of scores that came with no name, as a list or an array does.
pub(crate) const UNNAMED_SCORES: &str = "scores";

/// How a format names its columns.
pub(crate) enum Names {
    Given(Vec<String>),
    /// The file has this many columns and no names.
    Absent(usize),
    /// One of the first rows may be a header.
    InRows,
}

pub(crate) struct Opened {
    pub(crate) source: Source,
    pub(crate) names: Names,
    pub(crate) traits: Traits,
}

/// What a file says about itself.
#[derive(Clone, Default)]
pub(crate) struct Traits {
    /// What users call its format.
    pub(crate) format: String,
    /// Whether a number such as `1.234` may have a mark of thousands.
    pub(crate) doubts_point: bool,
    /// The indices of a file in which a feature that is not mentioned is 0.
    pub(crate) sparse: Option<super::extent::Extent>,
    /// The columns that hold categories.
    pub(crate) categorical: Vec<usize>,
    /// The columns that name or place the rows, and so are neither labels nor features.
    pub(crate) index: Vec<usize>,
    /// So many of the last columns come from the names of folders.
    pub(crate) n_partitions: usize,
    /// Whether each row was gathered from several, and whether the file gives them no clear order.
    pub(crate) is_gathered: bool,
    pub(crate) is_unordered: bool,
}

impl Opened {
    pub(crate) fn new(format: &str, source: Source, names: Names) -> Self {
        Self { source, names, traits: Traits { format: format.to_owned(), ..Traits::default() } }
    }
}

/// The source of a format that gives one record at a time.
pub(crate) fn gathered(
    input: &Input,
    mut records: impl Iterator<Item = Result<<Records as IntoIterator>::Item>> + Send + 'static,
) -> Source {
    let input = input.clone();
    Box::new(move || {
        let Some(first) = records.next().transpose()? else { return Ok(None) };
        let n_rows = if input.is_in_memory() { usize::MAX } else { block_rows(first.1.len()) };
        let others = records.by_ref().take(n_rows - 1);
        let block: Records = std::iter::once(Ok(first)).chain(others).collect::<Result<_>>()?;
        Ok(Some(Block::new(input.name(), block).into_pending()))
    })
}
