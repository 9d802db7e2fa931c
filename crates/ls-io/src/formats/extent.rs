use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::limits::{MAX_CELLS, MAX_COLUMNS};

/// The indices in a LIBSVM file, and its number of rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    /// The lowest index, which is 0 or 1.
    pub(crate) first: usize,
    pub(crate) last: usize,
    pub(super) rows: u64,
    /// The values that are written.
    pub(crate) entries: u64,
}

impl Extent {
    pub(crate) fn width(self) -> usize {
        self.last.saturating_add(1) - self.first
    }

    /// The name of all the features as one column.
    pub(crate) fn name(self) -> String {
        format!("feature_{}..feature_{}", self.first, self.last)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        let (first, last) = name.strip_prefix("feature_")?.split_once("..feature_")?;
        let extent =
            Self { first: first.parse().ok()?, last: last.parse().ok()?, rows: 0, entries: 0 };
        (extent.first <= extent.last).then_some(extent)
    }

    /// The name of each feature, unless they are too many to be held with their zeros.
    pub(crate) fn names(self, input: &Input) -> Result<Vec<String>> {
        let Self { first, last, rows, .. } = self;
        if last >= MAX_COLUMNS || rows * last as u64 > MAX_CELLS {
            let message = format_args!(
                "{rows} rows of {last} features are past the limits of {MAX_COLUMNS} columns and {MAX_CELLS} cells, zeros included; only LIBSVM features with none left out or made categorical are read without their zeros"
            );
            return Err(input.error(ErrorKind::Limit, message));
        }
        Ok((first..=last).map(|index| format!("feature_{index}")).collect())
    }
}
