//! A target whose parts stay on other machines.

use ls_quantify::{Encoded, Summary};

use crate::analysis::Analysis;
use crate::analyzer::Analyzer;
use crate::error::{Error, Result};
use crate::groups::{Groups, Part};
use crate::target::Target;

/// What an [`Analyzer`] keeps of some rows: a summary for the estimate, and counts for the tests.
#[derive(Clone, Debug)]
pub struct Shard {
    pub(crate) summary: Summary,
    pub(crate) tests: Option<Summary>,
}

impl Shard {
    /// Its answer in one pass of [`Analyzer::analyze_shards`]: sums alone, however many rows it has.
    ///
    /// # Errors
    ///
    /// [`Error::Quantify`] if `point` is not one that its analyzer asks about.
    pub fn reduce(&self, point: &[f64]) -> Result<Self> {
        // Only the first pass, which has no point, brings the counts for the tests.
        let tests = self.tests.clone().filter(|_| point.is_empty());
        Ok(Self { summary: self.summary.reduce(point)?, tests })
    }

    /// The bytes to send: a summary's length as a little-endian word, then one or two summaries.
    pub fn to_bytes(&self) -> Vec<u8> {
        let summary = self.summary.to_bytes();
        let tests = self.tests.as_ref().map(Summary::to_bytes).unwrap_or_default();
        [&(summary.len() as u64).to_le_bytes(), summary.as_slice(), &tests].concat()
    }

    /// Loads bytes that were sent.
    ///
    /// # Errors
    ///
    /// [`Error::Quantify`] if they are damaged.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let split = || {
            let (len, rest) = bytes.split_first_chunk()?;
            rest.split_at_checked(usize::try_from(u64::from_le_bytes(*len)).ok()?)
        };
        let damaged = || ls_quantify::Error::Stored("the shard is damaged or cut short".to_owned());
        let (summary, tests) = split().ok_or_else(damaged)?;
        let tests = (!tests.is_empty()).then(|| Summary::from_bytes(tests)).transpose()?;
        Ok(Self { summary: Summary::from_bytes(summary)?, tests })
    }

    pub(crate) fn merge(&mut self, other: Self) -> ls_quantify::Result<()> {
        self.summary.merge(other.summary)?;
        match (&mut self.tests, other.tests) {
            (Some(tests), Some(more)) => tests.merge(more),
            (None, None) => Ok(()),
            _ => Err(ls_quantify::Error::DifferentFit),
        }
    }
}

impl Analyzer {
    /// Does the per-row work on one part of a target with no groups.
    ///
    /// # Errors
    ///
    /// Posteriors with another number of classes, and [`Error::GroupsNotTaken`].
    pub fn shard(&self, target: &Target<'_>) -> Result<Shard> {
        let parts = Groups::default().split(target)?;
        Ok(self.shards(target, &parts)?.swap_remove(0))
    }

    /// Analyses a target whose rows are never gathered. `pass` gets a point, and returns
    /// [`Shard::reduce`] of every shard at it. Moment matching makes one pass, and a likelihood
    /// method a few.
    ///
    /// # Errors
    ///
    /// Those of `pass` and of the method, or shards of another analyzer.
    pub fn analyze_shards(
        &self,
        mut pass: impl FnMut(&[f64]) -> ls_quantify::Result<Vec<Shard>>,
    ) -> Result<Analysis> {
        let mut first = None;
        let mut merged_pass = |point: &[f64]| {
            let mut shards = pass(point)?.into_iter();
            let mut total = shards.next().ok_or(ls_core::Error::NoRows)?;
            for shard in shards {
                total.merge(shard)?;
            }
            first.get_or_insert_with(|| total.clone());
            Ok(total.summary)
        };
        let (estimate, interval) = self.quantifier.solve_in_passes(&mut merged_pass, self.level)?;
        let first = first.ok_or(Error::Core(ls_core::Error::NoRows))?;
        let tests = first.tests.filter(|_| self.level.is_some());
        let diagnosis = tests.map(|tests| self.diagnostics().solve(&tests)).transpose()?;
        Analysis::new(self, vec![self.report(&first.summary, estimate, interval, diagnosis)])
    }

    /// The shard of each part of a block.
    pub(crate) fn shards(&self, target: &Target<'_>, parts: &[Part]) -> Result<Vec<Shard>> {
        let encoded = self.quantifier.encode(target.posteriors)?;
        let cells: Option<Encoded> =
            self.level.map(|_| self.diagnostics().encode(target.posteriors)).transpose()?;
        let mut shards = Vec::new();
        for Part { rows, .. } in parts {
            let tests = cells.as_ref().map(|cells| target.summarize(cells, rows)).transpose()?;
            shards.push(Shard { summary: target.summarize(&encoded, rows)?, tests });
        }
        Ok(shards)
    }
}
