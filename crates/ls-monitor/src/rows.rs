//! A block of rows as a monitor takes them, and the columns that tell them apart.

use std::borrow::Cow;
use std::fmt;

use ls_analyze::Target;

use crate::entry::{NO_ID, hash};
use crate::error::{Error, Result};
use crate::settings::unknown;

/// Names that mean a row's own id, in lower case and with no separators. Such a column is checked before
/// it is trusted.
const EVIDENT_IDS: [&str; 12] = [
    "id",
    "uuid",
    "guid",
    "rowid",
    "requestid",
    "eventid",
    "recordid",
    "predictionid",
    "transactionid",
    "messageid",
    "traceid",
    "sampleid",
];

type Cells<'a> = Box<dyn Fn(usize) -> Cow<'a, str> + 'a>;

/// Scores with their times, and any other columns that tell one row from another.
pub struct Rows<'a> {
    pub(crate) target: &'a Target<'a>,
    pub(crate) times: &'a [&'a str],
    columns: Vec<(String, Cells<'a>)>,
}

/// What tells rows apart, beside their times and scores.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Identity {
    #[default]
    WholeRow,
    EvidentId,
    StatedId,
}

/// Some columns of a block, as one hash for each row.
pub(crate) struct Keys {
    pub(crate) identity: Identity,
    pub(crate) columns: Vec<String>,
    pub(crate) hashes: Vec<u64>,
}

impl<'a> Rows<'a> {
    /// A time is a date, a timestamp or a number, as text.
    ///
    /// # Errors
    ///
    /// [`Error::TimeCount`] unless each row has one.
    pub fn new(target: &'a Target<'a>, times: &'a [&'a str]) -> Result<Self> {
        let rows = target.posteriors().n_rows();
        if times.len() != rows {
            return Err(Error::TimeCount { rows, times: times.len() });
        }
        Ok(Self { target, times, columns: Vec::new() })
    }

    /// Adds a column, whose text in each row `cell` gives. It should be neither the scores, nor the time,
    /// nor the label, which may come later.
    #[must_use]
    pub fn with_column(mut self, name: &str, cell: impl Fn(usize) -> Cow<'a, str> + 'a) -> Self {
        self.columns.push((name.to_lowercase(), Box::new(cell)));
        self.columns.sort_by(|a, b| a.0.cmp(&b.0));
        self
    }

    /// The keys by the stated id, or else by an evident one, or else by all the columns.
    pub(crate) fn keys(&self, id: Option<&str>) -> Result<Keys> {
        let (identity, columns) = self.identity(id)?;
        let mut hashes = vec![0; self.times.len()];
        for (_, cell) in columns {
            for (row, so_far) in hashes.iter_mut().enumerate() {
                let text = cell(row);
                // A frame writes whole numbers so once their column has a gap.
                let text = text.trim().trim_end_matches(".0");
                *so_far = match identity {
                    Identity::StatedId if text.is_empty() => return Err(Error::NoId { row }),
                    Identity::EvidentId if text.is_empty() => NO_ID,
                    _ => hash(text.bytes().map(u64::from).chain([*so_far])),
                };
            }
        }
        Ok(Keys {
            identity,
            columns: columns.iter().map(|(name, _)| name.clone()).collect(),
            hashes,
        })
    }

    pub(crate) fn has_ids(&self, id: Option<&str>) -> Result<bool> {
        Ok(self.identity(id)?.0 != Identity::WholeRow)
    }

    fn identity(&self, id: Option<&str>) -> Result<(Identity, &[(String, Cells<'a>)])> {
        let find = |is_wanted: &dyn Fn(&str) -> bool| {
            self.columns.iter().find(|(name, _)| is_wanted(name)).map(std::slice::from_ref)
        };
        if let Some(id) = id {
            let column = find(&|name| name == id.to_lowercase());
            let absent = || unknown("column", id, "that of the rows' ids");
            return Ok((Identity::StatedId, column.ok_or_else(absent)?));
        }
        let evident = EVIDENT_IDS
            .iter()
            .find_map(|id| find(&|name| name.replace(['_', '-', ' ', '.'], "") == *id));
        Ok(evident
            .map_or((Identity::WholeRow, &self.columns), |column| (Identity::EvidentId, column)))
    }
}

impl fmt::Debug for Rows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows").field("target", self.target).finish_non_exhaustive()
    }
}
