//! A target that is read in blocks.

use ls_core::Posteriors;
use ls_kernels::{join, map_indices};
use ls_quantify::Error::{NoInterval, NoWeight};
use ls_quantify::{Diagnosis, Estimate, RowWeights, Thinned};

use crate::analysis::Analysis;
use crate::analyzer::Analyzer;
use crate::error::{Error, Result};
use crate::groups::{Groups, Part, split};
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
        // The tests are fitted once here, and not by each thread that meets its first block.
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
    #[doc(hidden)]
    pub fn summarize(&self, target: &Target<'_>) -> Result<BlockSummary> {
        let mut groups = Groups::default();
        let parts = split(target, |row, name| groups.insert(row, name))?;
        let shards = self.shards(target, &parts)?;
        let rows =
            self.quantifier.thins().map(|_| (target.posteriors.clone(), target.weights.clone()));
        Ok(BlockSummary { groups, parts, shards, rows, n_rows: target.posteriors.n_rows() })
    }
}

/// What a [`Stream`] keeps of one block.
#[derive(Debug)]
pub struct BlockSummary {
    groups: Groups,
    parts: Vec<Part>,
    shards: Vec<Shard>,
    /// For the default method, which thins them in their order.
    rows: Option<(Posteriors, Option<RowWeights>)>,
    n_rows: usize,
}

/// The first pass over a target. With a moment method, its memory does not grow with the rows. The
/// default keeps a group's first 200,000 rows, and of `n` times as many about `1 + ln n` times that.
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
    thinned: Option<Thinned>,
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
    #[doc(hidden)]
    pub fn add_summary(&mut self, block: BlockSummary) -> Result<()> {
        let names = block.groups.names();
        if let Some((rows, _)) = &block.rows
            && rows.n_classes() != self.analyzer.holdout.n_classes()
        {
            return Err(ls_quantify::Error::DifferentFit.into());
        }
        if !self.totals.is_empty() {
            self.groups.check(!names.is_empty())?;
        }
        let groups = block.parts.iter().enumerate().map(|(index, part)| {
            names.get(index).map_or(Ok(0), |name| self.groups.insert(part.rows[0], name))
        });
        let groups: Result<Vec<usize>> = groups.collect();
        // A block that is refused must leave no group without rows.
        let groups = groups.inspect_err(|_| self.groups.truncate(self.totals.len()))?;
        for ((group, part), shard) in groups.into_iter().zip(&block.parts).zip(block.shards) {
            match self.totals.get_mut(group) {
                Some(total) => total.shard.merge(shard)?,
                None => self.totals.push(Total {
                    first_row: self.n_rows + part.rows[0],
                    shard,
                    thinned: self.analyzer.thinned(None),
                }),
            }
            if let Some((thinned, (rows, weights))) =
                self.totals[group].thinned.as_mut().zip(block.rows.as_ref())
            {
                thinned.add(rows, &part.rows, weights.as_ref());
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
        let analyzer = self.analyzer;
        self.finish_each(|shard| {
            // Whatever stops the sample is met again when the reports need it.
            let prepare = || analyzer.level.map(|_| analyzer.sample().is_ok());
            let (estimate, (diagnosis, _)) = join(
                || analyzer.quantifier.solve(&shard.summary),
                || (analyzer.diagnose(shard), prepare()),
            );
            self.report(shard, estimate?, diagnosis?)
        })
    }

    /// As [`finish`](Self::finish) for a target with no groups, whose rows were tested elsewhere
    /// against a holdout that is known to be out of sample. `feature_name` names the features that the
    /// tests saw.
    ///
    /// # Errors
    ///
    /// Those of `finish` and of `diagnose`, and [`Error::GroupsNotTaken`].
    #[doc(hidden)]
    pub fn finish_with(
        self,
        diagnose: impl Fn() -> ls_quantify::Result<Diagnosis>,
        feature_name: impl Fn(usize) -> Option<String> + Sync,
    ) -> Result<Analysis> {
        Groups::default().check(!self.groups.names().is_empty())?;
        self.totals.first().ok_or(ls_core::Error::NoRows)?;
        let diagnosis = match diagnose() {
            Err(NoWeight) => return Err(Error::NoWeight { first_row: 0, group: None }),
            diagnosis => diagnosis?,
        };
        self.finish_each(|shard| {
            let column = diagnosis.misfit().and_then(|misfit| misfit.feature());

            let estimate = self.analyzer.quantifier.solve(&shard.summary)?.heeding(&diagnosis)?;
            let report = self.report(shard, estimate, self.analyzer.level.map(|_| diagnosis))?;
            Ok(Report {
                misfit_feature: column.and_then(&feature_name),
                holdout_warning: None,
                ..report
            })
        })
    }

    fn finish_each(
        &self,
        report: impl Fn(&Shard) -> ls_quantify::Result<Report> + Sync,
    ) -> Result<Analysis> {
        if self.totals.is_empty() {
            return Err(ls_core::Error::NoRows.into());
        }
        let mut reports = Vec::new();
        let report = |total: &Total| {
            report(&*self.analyzer.completed(&total.shard, total.thinned.as_ref())?)
        };
        // The first group alone fills the fit's caches.
        let first = report(&self.totals[0]);
        let others = map_indices(self.totals.len() - 1, |index| report(&self.totals[index + 1]));
        for ((index, total), result) in
            self.totals.iter().enumerate().zip([first].into_iter().chain(others))
        {
            let group = self.groups.name(index).map(str::to_owned);
            match (result, group) {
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
