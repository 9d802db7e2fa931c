//! What every format gives.

use crate::row::Source;

/// How a format names its columns.
pub(crate) enum Names {
    Given(Vec<String>),
    /// The file has this many columns and no names.
    Absent(usize),
    /// One of the first rows may be a header.
    InRows,
}

pub(crate) struct Opened {
    pub(crate) source: Box<dyn Source>,
    pub(crate) names: Names,
    /// Whether a number such as `1.234` surely has a decimal point.
    pub(crate) expects_point: bool,
    /// Whether a column that the file never mentions is all 0.
    pub(crate) is_sparse: bool,
    /// The columns that the file declares to hold categories.
    pub(crate) categorical: Vec<usize>,
}

impl Opened {
    pub(super) fn new(source: Box<dyn Source>, names: Names) -> Self {
        Self { source, names, expects_point: true, is_sparse: false, categorical: Vec::new() }
    }
}
