//! A target that is read in blocks.

use ls_quantify::Error::{NoInterval, NoWeight};
use ls_quantify::{Diagnosis, Estimate};

use crate::analysis::Analysis;
use crate::analyzer::Analyzer;
use crate::error::{Error, Result};
use crate::groups::{Groups, split};
use crate::report::Report;
use crate::shard::Shard;
use crate::target::Target;

impl Analyzer {
    /// The whole job on a target that is in memory, scored against any labels that it has.
    ///
    /// # Errors
    ///
    /// Those of [`Stream::add`] and [`Stream::finish`].
    pub fn analyze(&self, target: &Target<'_>) -> Result<Analysis> {
        let mut stream = self.stream();
        stream.add(target)?;
        let mut analysis = stream.finish()?;
        if target.labels.is_some() {
            analysis.correct(target)?;
        }
        Ok(analysis)
    }

    /// Starts the first pass over a target that comes in blocks.
    ///
    /// ```
    /// use ls_analyze::{Holdout, Posteriors, Target, Workflow};
    ///
    /// let holdout = Holdout::new(Posteriors::binary(&[0.25, 0.75])?, &[0, 1])?;
    /// let analyzer = Workflow::new().method("pacc")?.fit(&holdout)?;
    /// let mut stream = analyzer.stream();
    /// for block in [[0.25, 0.75], [0.75, 0.75]] {
    ///     stream.add(&Target::new(&Posteriors::binary(&block)?))?;
    /// }
    /// let report = &stream.finish()?.reports()[0];
    /// assert!((report.estimate().target_prior()[1] - 0.75).abs() < 1e-12);
    /// # Ok::<(), ls_analyze::Error>(())
    /// ```
    pub fn stream(&self) -> Stream<'_> {
        // The tests are fitted here, since threads that wait for them could not help.
        if self.level.is_some() {
            self.diagnostics();
        }
        Stream { analyzer: self, groups: Groups::default(), totals: Vec::new(), n_rows: 0 }
    }

    /// Does the per-row work of [`Stream::add`], which any thread can do, for [`Stream::add_summary`].
    ///
    /// # Errors
    ///
    /// Another number of classes, or too many groups.
    pub fn summarize(&self, target: &Target<'_>) -> Result<BlockSummary> {
        let mut groups = Groups::default();
        let parts = split(target, |row, name| groups.insert(row, name))?;
        let shards = self.shards(target, &parts)?;
        let totals =
            parts.iter().zip(shards).map(|(part, shard)| Total { first_row: part.rows[0], shard });
        Ok(BlockSummary { groups, totals: totals.collect(), n_rows: target.posteriors.n_rows() })
    }
}

/// What a [`Stream`] keeps of one block.
#[derive(Debug)]
pub struct BlockSummary {
    groups: Groups,
    totals: Vec<Total>,
    n_rows: usize,
}

/// The first pass over a target. With a moment method, its memory does not grow with the rows.
#[derive(Debug)]
pub struct Stream<'a> {
    analyzer: &'a Analyzer,
    groups: Groups,
    totals: Vec<Total>,
    n_rows: usize,
}

/// One group's rows so far.
#[derive(Debug)]
struct Total {
    first_row: usize,
    shard: Shard,
}

impl Stream<'_> {
    /// Takes the next block. Either all blocks have groups, or none has.
    ///
    /// # Errors
    ///
    /// Another number of classes, too many groups, or groups in only some blocks. None of the
    /// block has then been taken.
    pub fn add(&mut self, target: &Target<'_>) -> Result<()> {
        self.add_summary(self.analyzer.summarize(target)?)
    }

    /// As [`add`](Self::add), for a block that the same analyzer has [summarized](Analyzer::summarize).
    ///
    /// # Errors
    ///
    /// Those of `add`, and a summary from another fit.
    pub fn add_summary(&mut self, block: BlockSummary) -> Result<()> {
        let names = block.groups.names();
        if !self.totals.is_empty() {
            self.groups.check(!names.is_empty())?;
        }
        let groups = block.totals.iter().enumerate().map(|(index, total)| {
            names.get(index).map_or(Ok(0), |name| self.groups.insert(total.first_row, name))
        });
        let groups: Result<Vec<usize>> = groups.collect();
        // A block that is refused must leave no group without rows.
        let groups = groups.inspect_err(|_| self.groups.truncate(self.totals.len()))?;
        for (group, Total { first_row, shard }) in groups.into_iter().zip(block.totals) {
            match self.totals.get_mut(group) {
                Some(total) => total.shard.merge(shard)?,
                None => self.totals.push(Total { first_row: self.n_rows + first_row, shard }),
            }
        }
        self.n_rows += block.n_rows;
        Ok(())
    }

    /// Estimates and tests each group.
    ///
    /// # Errors
    ///
    /// No rows, [`Error::NoWeight`], or the failure of the method on a group.
    pub fn finish(self) -> Result<Analysis> {
        self.finish_each(|shard| {
            self.report(
                shard,
                self.analyzer.quantifier.solve(&shard.summary)?,
                self.analyzer.diagnose(shard)?,
            )
        })
    }

    /// As [`finish`](Self::finish) for a target with no groups, whose rows were tested elsewhere
    /// against a holdout that is known to be out of sample. `features` names the features that the
    /// tests saw.
    ///
    /// # Errors
    ///
    /// Those of `finish` and of `diagnose`, and [`Error::GroupsNotTaken`].
    pub fn finish_with(
        self,
        diagnose: impl Fn() -> ls_quantify::Result<Diagnosis>,
        features: &[&str],
    ) -> Result<Analysis> {
        Groups::default().check(!self.groups.names().is_empty())?;
        self.finish_each(|shard| {
            let diagnosis = diagnose()?;
            let column = diagnosis.misfit().and_then(|misfit| misfit.feature());
            let name = column.and_then(|column| features.get(column));
            let estimate = self.analyzer.quantifier.solve(&shard.summary)?.heeding(&diagnosis)?;
            let report = self.report(shard, estimate, self.analyzer.level.map(|_| diagnosis))?;
            Ok(Report {
                misfit_feature: name.map(ToString::to_string),
                holdout_warning: None,
                ..report
            })
        })
    }

    fn finish_each(
        &self,
        report: impl Fn(&Shard) -> ls_quantify::Result<Report>,
    ) -> Result<Analysis> {
        if self.totals.is_empty() {
            return Err(ls_core::Error::NoRows.into());
        }
        let mut reports = Vec::new();
        for (index, total) in self.totals.iter().enumerate() {
            let group = self.groups.name(index).map(str::to_owned);
            match (report(&total.shard), group) {
                (Ok(report), group) => reports.push(Report { group, ..report }),
                (Err(NoWeight), group) => {
                    return Err(Error::NoWeight { first_row: total.first_row, group });
                }
                (Err(source), Some(group)) => return Err(Error::InGroup { group, source }),
                (Err(error), None) => return Err(error.into()),
            }
        }
        Analysis::new(self.analyzer, reports)
    }

    fn report(
        &self,
        shard: &Shard,
        estimate: Estimate,
        diagnosis: Option<Diagnosis>,
    ) -> ls_quantify::Result<Report> {
        let analyzer = self.analyzer;
        let interval = match analyzer
            .level
            .map(|level| analyzer.quantifier.interval(&shard.summary, &estimate, level))
        {
            None | Some(Err(NoInterval)) => None,
            Some(interval) => Some(interval?),
        };
        analyzer.report(shard, estimate, interval, diagnosis)
    }
}
