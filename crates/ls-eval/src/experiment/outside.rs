//! Learners and methods that keep their own copy of the data, as Python's do, and are told only
//! which rows to use.

use std::sync::Arc;

use ls_adapt::{Dataset, Features};
use ls_core::Prior;

use super::split::{Part, Split};
use crate::error::Result;

/// Estimates the mix of some rows of a data set.
pub type OutsideQuantifier = Box<dyn Fn(Vec<usize>) -> Result<Prior> + Send + Sync>;

/// A method with a classifier of its own, or none. It gets one batch at a time, in order.
pub trait OutsideMethod: Send + Sync + std::fmt::Debug {
    /// Fits on the split's source rows. Its estimates have a share for each of the split's classes.
    ///
    /// # Errors
    ///
    /// Its own, which fail only this cell.
    fn fit(&self, split: &Split) -> Result<OutsideQuantifier>;
}

/// The source rows and the pool for an outside learner. The two features are the position of the
/// data set, and the row's number in it.
pub(super) fn row_numbers(
    data: usize,
    split: &Split,
) -> Result<(Arc<Dataset>, Arc<Features<'static>>)> {
    let numbered = |part: &Part| {
        Features::from_rows(&Vec::from_iter(part.rows.iter().map(|&row| [data as f64, row as f64])))
    };
    let source =
        Dataset::from_indices(numbered(&split.source)?, &split.classes, &split.source.labels)?;
    Ok((Arc::new(source), Arc::new(numbered(&split.pool)?)))
}
