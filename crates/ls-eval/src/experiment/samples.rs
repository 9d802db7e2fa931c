//! Fixed samples, of which only the true mixes are known.

use std::fmt::Debug;
use std::sync::Arc;

use ls_core::Prior;

use super::data::Rows;
use crate::error::Result;

/// Gives the rows of a data set's [samples](crate::Data::samples), one sample at a time and on any thread.
pub trait SampleReader: Debug + Send + Sync {
    /// The sample at this position: posteriors if the data set has those, and otherwise the features in
    /// `columns`, each a name and whether it is text.
    ///
    /// # Errors
    ///
    /// Its own, which fail the data set.
    fn read(&self, index: usize, columns: &[(String, bool)]) -> Result<Rows>;

    /// What tells these samples from others, for the experiment's record.
    fn definition(&self) -> String;
}

/// Samples that are in memory.
impl SampleReader for Vec<Rows> {
    fn read(&self, index: usize, _: &[(String, bool)]) -> Result<Rows> {
        self.get(index).cloned().ok_or(crate::Error::Count {
            what: "samples",
            expected: index + 1,
            found: self.len(),
        })
    }

    fn definition(&self) -> String {
        let mut sha = super::data::Sha::default();
        for rows in self {
            rows.hash_into(&mut sha);
        }
        sha.hex()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Samples {
    /// Each one's name and true mix.
    pub(super) truths: Vec<(String, Prior)>,
    pub(super) reader: Arc<dyn SampleReader>,
}
