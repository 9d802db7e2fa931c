//! A target that is read in blocks.

use std::ops::Range;

use ls_auto::Solved;
use ls_diagnose::Diagnosis;
use ls_kernels::{join, try_map_indices};
use ls_quantify::Error::NoWeight;

use crate::analysis::Analysis;
use crate::analyzer::Analyzer;
use crate::error::{Error, Result};
use crate::groups::Groups;
use crate::report::Report;
use crate::shard::{Piece, Shard};
use crate::sums::Sums;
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
        if self.counts_cells() {
            self.diagnostics();
        }
        Stream {
            analyzer: self,
            groups: Groups::default(),
            totals: Vec::new(),
            solved: Vec::new(),
            n_rows: 0,
        }
    }
}

/// The first pass over a target. With a moment method, its memory does not grow with the rows. The
/// default keeps up to 64 MiB of a group's likelihoods, and past that a stratified sample of them.
#[derive(Debug)]
pub struct Stream<'a> {
    analyzer: &'a Analyzer,
    pub(crate) groups: Groups,
    pub(crate) totals: Vec<Total>,
    /// The first groups, which take no more rows.
    pub(crate) solved: Vec<Solved>,
    n_rows: usize,
}

/// One group's rows so far.
#[derive(Debug)]
pub(crate) struct Total {
    first_row: usize,
    pub(crate) sums: Sums,
}

impl Stream<'_> {
    /// Takes the next block. Either all blocks have groups, or none has.
    ///
    /// # Errors
    ///
    /// Another number of classes, too many groups, or groups in only some blocks. None of the
    /// block has then been taken. After clusters in only some blocks, the stream is of no further use.
    pub fn add(&mut self, target: &Target<'_>) -> Result<()> {
        self.add_shard(self.analyzer.shard(target)?)
    }

    /// As [`add`](Self::add), for a block of which the same analyzer has made a [shard](Analyzer::shard).
    ///
    /// # Errors
    ///
    /// Those of `add`, and a shard of another fit.
    pub fn add_shard(&mut self, shard: Shard) -> Result<()> {
        let mut place = |piece: &Piece| {
            if !self.totals.is_empty() {
                self.groups.check(piece.group.is_some())?;
            }
            let name = piece.group.as_deref();
            let group = name.map_or(Ok(0), |name| self.groups.insert(piece.first_row, name))?;
            let is_open = group >= self.solved.len();
            ls_quantify::check_usable("a group's rows", is_open, "added before it is closed")?;
            Ok(group)
        };
        let groups: Result<Vec<usize>> = shard.pieces.iter().map(&mut place).collect();
        // A block that is refused must leave no group without rows.
        let groups = groups.inspect_err(|_| self.groups.truncate(self.totals.len()))?;
        for (group, Piece { first_row, sums, .. }) in groups.into_iter().zip(shard.pieces) {
            match self.totals.get_mut(group) {
                Some(total) => total.sums.merge(sums)?,
                None => self.totals.push(Total { first_row: self.n_rows + first_row, sums }),
            }
        }
        self.n_rows += shard.n_rows;
        Ok(())
    }

    /// The number of groups that still take rows.
    pub fn n_open_groups(&self) -> usize {
        self.totals.len() - self.solved.len()
    }

    /// Solves all but the last `kept` groups, which then take no more rows, and frees what was held of theirs. Where the
    /// rows come group by group, this bounds the memory. It changes no result.
    ///
    /// # Errors
    ///
    /// [`Error::NoWeight`], or the failure of the method on a group. The stream is then of no further use.
    pub fn close_groups(&mut self, kept: usize) -> Result<()> {
        let groups =
            self.solved.len()..self.totals.len().saturating_sub(kept).max(self.solved.len());
        for total in &mut self.totals[groups.clone()] {
            total.sums.allow_for_clusters();
        }
        let Analyzer { quantifier, level, .. } = self.analyzer;
        let solved = self.each_group(groups.clone(), |_, Sums { summary, .. }| {
            Solved::new(&**quantifier, summary, quantifier.solve(summary)?, *level)
        })?;
        self.solved.extend(solved);
        for Total { sums, .. } in &mut self.totals[groups] {
            sums.summary = sums.summary.size_only();
        }
        Ok(())
    }

    /// Closes its groups, and takes those of another stream of the same analyzer after them.
    ///
    /// # Errors
    ///
    /// Those of [`close_groups`](Self::close_groups), too many groups, rows with no group, or a group that both have.
    pub fn append(&mut self, mut other: Self) -> Result<()> {
        self.close_groups(0)?;
        other.close_groups(0)?;
        other.groups.check(true)?;
        for ((name, total), solved) in
            other.groups.names().iter().zip(other.totals).zip(other.solved)
        {
            let first_row = self.n_rows + total.first_row;
            let is_new = self.groups.insert(first_row, name)? == self.totals.len();
            ls_quantify::check_usable("a group's rows", is_new, "in one stream")?;
            self.totals.push(Total { first_row, ..total });
            self.solved.push(solved);
        }
        self.n_rows += other.n_rows;
        Ok(())
    }

    /// Estimates and tests each group. For `auto`, the groups share their evidence of drift.
    ///
    /// # Errors
    ///
    /// No rows, [`Error::NoWeight`], [`Error::TrainedOnHoldout`], or the failure of the method on a group.
    pub fn finish(mut self) -> Result<Analysis> {
        let analyzer = self.analyzer;
        let reports =
            self.reports(|sums| analyzer.level.map_or(Ok(None), |_| analyzer.diagnose(sums)))?;
        if analyzer.level.is_some() {
            analyzer.check_holdout(&reports)?;
        } else {
            let diagnoses = self.each_group(0..reports.len(), |_, sums| analyzer.diagnose(sums))?;
            analyzer.check_holdout_beside(&Vec::from_iter(diagnoses.into_iter().flatten()))?;
        }
        Ok(Analysis::new(self.analyzer, reports)?.in_order())
    }

    /// As [`finish`](Self::finish) for a target with no groups, whose rows were tested elsewhere
    /// against a holdout that is known to be out of sample. `diagnose` is given the design effect of any clusters, and
    /// `feature_name` names the features that the tests saw.
    ///
    /// # Errors
    ///
    /// Those of `finish` and of `diagnose`, and [`Error::GroupsNotTaken`].
    pub fn finish_with_tests(
        mut self,
        diagnose: impl Fn(f64) -> ls_quantify::Result<Diagnosis>,
        feature_name: impl Fn(usize) -> Option<String> + Sync,
    ) -> Result<Analysis> {
        Groups::default().check(!self.groups.names().is_empty())?;
        let total = self.totals.first().ok_or(ls_core::Error::NoRows)?;
        let diagnosis = match diagnose(total.sums.design_effect()) {
            Err(NoWeight) => return Err(Error::NoWeight { first_row: 0, group: None }),
            diagnosis => diagnosis?,
        };
        let column = diagnosis.misfit().and_then(|misfit| misfit.feature());
        let level = self.analyzer.level;
        let mut reports = self.reports(|_| Ok(level.map(|_| diagnosis)))?;
        reports[0].misfit_feature = column.and_then(feature_name);
        reports[0].holdout_warning = None;
        Analysis::new(self.analyzer, reports)
    }

    fn reports(
        &mut self,
        diagnose: impl Fn(&Sums) -> ls_quantify::Result<Option<Diagnosis>> + Sync,
    ) -> Result<Vec<Report>> {
        if self.totals.is_empty() {
            return Err(ls_core::Error::NoRows.into());
        }
        let analyzer = self.analyzer;
        // Whatever stops the sample is met again when the reports need it.
        let prepare = || analyzer.level.map(|_| analyzer.sample().is_ok());
        join(|| self.close_groups(0), prepare).0?;
        let pooled = Solved::pool(std::mem::take(&mut self.solved))?;
        self.each_group(0..pooled.len(), |group, sums| {
            let (estimate, interval) = pooled[group].clone();
            let group = self.groups.name(group).map(str::to_owned);
            Ok(Report { group, ..analyzer.report(sums, estimate, interval, diagnose(sums)?)? })
        })
    }

    /// The result of `work` on each group, or an error that names the first group on which it fails.
    pub(crate) fn each_group<T: Send>(
        &self,
        mut groups: Range<usize>,
        work: impl Fn(usize, &Sums) -> ls_quantify::Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let work = |group: usize| {
            let Total { first_row, sums } = &self.totals[group];
            work(group, sums).map_err(|error| {
                match (error, self.groups.name(group).map(str::to_owned)) {
                    (NoWeight, group) => Error::NoWeight { first_row: *first_row, group },
                    (source, Some(group)) => Error::InGroup { group, source },
                    (error, None) => error.into(),
                }
            })
        };
        // The first group alone fills the fit's caches.
        let mut results = Vec::from_iter(groups.next().map(work).transpose()?);
        results.extend(try_map_indices(groups.len(), |index| work(groups.start + index))?);
        Ok(results)
    }
}
