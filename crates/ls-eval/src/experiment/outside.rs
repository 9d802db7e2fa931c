//! Methods that keep their own copy of the data, as Python's do, and are told only
//! which rows to use.

use ls_core::{Classes, Prior};

use crate::error::Result;

/// Estimates the mix of some rows of a data set or, if the position of one of its samples is given, of that sample.
pub type OutsideQuantifier = Box<dyn Fn(Option<usize>, Vec<usize>) -> Result<Prior> + Send + Sync>;

/// A method with a classifier of its own, or none. It gets one batch at a time, in order.
pub trait OutsideMethod: Send + Sync + std::fmt::Debug {
    /// Fits on some rows of the data set with this name. Its estimates have a share for each class.
    ///
    /// # Errors
    ///
    /// Its own, which fail only this cell.
    fn fit(
        &self,
        dataset: &str,
        rows: &[usize],
        classes: &Classes<String>,
    ) -> Result<OutsideQuantifier>;
}
