//! A target whose parts stay on other machines.

use std::sync::Arc;

use ls_auto::ModelAverage;
use ls_diagnose::Diagnosis;
use ls_quantify::{Estimate, Interval, Summary};
use ls_store::{frame, split_frame};
use ls_survey::Clusters;

use crate::analysis::Analysis;
use crate::analyzer::Analyzer;
use crate::error::{Error, Result};
use crate::groups::{Groups, Part};
use crate::own_decisions::OwnDecisions;
use crate::report::Report;
use crate::target::Target;

/// What an [`Analyzer`] keeps of some rows: a summary for the estimate, and sums for the tests.
#[derive(Clone, Debug)]
pub struct Shard {
    pub(crate) summary: Summary,
    pub(crate) checks: Option<Checks>,
    /// The mass of all its rows, and of the unscored ones.
    masses: [f64; 2],
    /// What its clusters are called, and their sums.
    clusters: Option<(String, Clusters)>,
}

/// What is summed unless only the point is asked for.
#[derive(Clone, Debug)]
pub(crate) struct Checks {
    pub(crate) cells: Summary,
    pub(crate) probabilities: Summary,
    decisions: OwnDecisions,
}

impl Shard {
    /// Its answer in one pass of [`Analyzer::analyze_shards`]: sums alone, however many rows it has.
    ///
    /// # Errors
    ///
    /// [`Error::Quantify`] if `point` is not one that its analyzer asks about.
    pub fn reduce(&self, point: &[f64]) -> Result<Self> {
        // Only the first pass, which has no point, brings the sums for the tests.
        let checks = self.checks.clone().filter(|_| point.is_empty());
        let clusters = self.clusters.clone().filter(|_| point.is_empty());
        Ok(Self { summary: self.summary.reduce(point)?, checks, masses: self.masses, clusters })
    }

    /// The bytes to send: two parts, four or five, each after its length as a little-endian word.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut head = self.masses.map(f64::to_le_bytes).concat();
        if let Some((name, clusters)) = &self.clusters {
            head.extend(frame(vec![name.clone().into_bytes()]));
            head.extend(clusters.to_bytes());
        }
        let mut parts = vec![head, self.summary.to_bytes()];
        if let Some(Checks { cells, probabilities, decisions }) = &self.checks {
            parts.push(cells.to_bytes());
            parts.push(probabilities.to_bytes());
            parts.extend(Some(decisions.to_bytes()).filter(|bytes| !bytes.is_empty()));
        }
        frame(parts)
    }

    /// Loads bytes that were sent.
    ///
    /// # Errors
    ///
    /// [`Error::Quantify`] if they are damaged.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let damaged = || ls_quantify::Error::Stored("the shard is damaged or cut short".to_owned());
        let head;
        (head, bytes) = split_frame(bytes).ok_or_else(damaged)?;
        let (masses, named) = head.split_at_checked(16).ok_or_else(damaged)?;
        let clusters = |named| {
            let (name, sums) = split_frame(named)?;
            Some((String::from_utf8(name.to_vec()).ok()?, Clusters::from_bytes(sums)?))
        };
        let clusters =
            (!named.is_empty()).then(|| clusters(named).ok_or_else(damaged)).transpose()?;
        let (&[all, unscored], []) = masses.as_chunks() else { return Err(damaged().into()) };
        let masses = [all, unscored].map(f64::from_le_bytes);
        if !(0.0..=masses[0]).contains(&masses[1]) {
            return Err(damaged().into());
        }
        let mut parts = Vec::new();
        while !bytes.is_empty() && parts.len() <= 4 {
            let (part, rest) = split_frame(bytes).ok_or_else(damaged)?;
            parts.push(part);
            bytes = rest;
        }
        let checks = match parts[..] {
            [_] => None,
            [_, cells, sums] | [_, cells, sums, _] => Some(Checks {
                decisions: OwnDecisions::from_bytes(parts.get(3).unwrap_or(&&[][..]))
                    .ok_or_else(damaged)?,
                cells: Summary::from_bytes(cells)?,
                probabilities: Summary::from_bytes(sums)?,
            }),
            _ => return Err(damaged().into()),
        };
        Ok(Self { summary: Summary::from_bytes(parts[0])?, checks, masses, clusters })
    }

    pub(crate) fn design_effect(&self) -> f64 {
        self.clusters.as_ref().map_or(1.0, |(_, clusters)| clusters.design_effect())
    }

    /// Makes its sums as uncertain as its clusters do, once all rows are in. It returns the design effect.
    pub(crate) fn allow_for_clusters(&mut self) -> f64 {
        let effect = self.design_effect();
        self.summary.apply_design_effect(effect);
        if let Some(Checks { cells, probabilities, .. }) = &mut self.checks {
            cells.apply_design_effect(effect);
            probabilities.apply_design_effect(effect);
        }
        effect
    }

    pub(crate) fn merge(&mut self, other: Self) -> ls_quantify::Result<()> {
        let is_alike = self.clusters.is_some() == other.clusters.is_some();
        ls_quantify::check_usable("clusters", is_alike, "given for all rows, or for none")?;
        self.summary.merge(other.summary)?;
        if let Some(((_, clusters), (_, more))) = self.clusters.as_mut().zip(other.clusters) {
            clusters.merge(&more)?;
        }
        ls_kernels::add(&mut self.masses, &other.masses);
        match (&mut self.checks, other.checks) {
            (Some(checks), Some(more)) => {
                checks.probabilities.merge(more.probabilities)?;
                checks.decisions.merge(&more.decisions);
                checks.cells.merge(more.cells)
            }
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
        Ok(self.shards(target, &Groups::default().split(target)?)?.swap_remove(0))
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
        let mut first: Option<(Shard, f64)> = None;
        let mut merged_pass = |point: &[f64]| {
            let mut shards = pass(point)?.into_iter();
            let mut total = shards.next().ok_or(ls_core::Error::NoRows)?;
            for shard in shards {
                total.merge(shard)?;
            }
            match &first {
                Some((_, effect)) => total.summary.apply_design_effect(*effect),
                None => {
                    let effect = total.allow_for_clusters();
                    first = Some((total.clone(), effect));
                }
            }
            Ok(total.summary)
        };
        let (estimate, interval) = self.quantifier.solve_in_passes(&mut merged_pass, self.level)?;
        let (first, _) = first.ok_or(Error::Core(ls_core::Error::NoRows))?;
        let diagnosis = self.diagnose(&first)?;
        let reports = vec![self.report(&first, estimate, interval, diagnosis)?];
        self.check_holdout(&reports)?;
        Analysis::new(self, reports)
    }

    pub(crate) fn diagnose(&self, shard: &Shard) -> ls_quantify::Result<Option<Diagnosis>> {
        let checks = shard.checks.as_ref().filter(|_| self.level.is_some());
        checks.map(|checks| self.diagnostics().solve(&checks.cells)).transpose()
    }

    /// The report on the rows of a shard.
    pub(crate) fn report(
        &self,
        shard: &Shard,
        estimate: Estimate,
        interval: Option<Interval>,
        diagnosis: Option<Diagnosis>,
    ) -> ls_quantify::Result<Report> {
        let checks = shard.checks.as_ref().filter(|_| self.level.is_some());
        let sums = checks.map(|checks| checks.probabilities.clone());
        let mean = sums
            .as_ref()
            .filter(|_| !self.layout.is_hard)
            .map(Summary::mean_probability)
            .transpose()?;
        let other_warnings = Vec::from_iter(self.unused_periods(&estimate));
        let unscored = shard.masses[1] / shard.masses[0];
        Ok(Report {
            if_inputs_shifted: ModelAverage::of(&estimate)
                .map(|average| average.if_inputs_shifted().clone())
                .or(mean),
            interval: interval.map(|interval| interval.allowing_for(unscored)),
            diagnosis,
            holdout_warning: self
                .heading
                .order_warning
                .clone()
                .or_else(|| self.holdout_warning(&diagnosis?)),
            // A comparison then takes the groups' own intervals, which allow for those rows.
            sums: sums.filter(|_| unscored == 0.0),
            cells: checks.map(|checks| checks.cells.clone()),
            own_decisions: checks
                .map(|checks| checks.decisions.clone())
                .filter(OwnDecisions::differ),
            other_warnings,
            unknown: self.unknown_share(&estimate)?,
            clusters: shard
                .clusters
                .as_ref()
                .map(|(name, sums)| (name.clone(), sums.design_effect())),
            influence: shard.clusters.as_ref().map(|(_, sums)| Arc::new(sums.influence())),
            ..Report::new(Arc::clone(&self.heading), &shard.summary, estimate)
        })
    }

    /// The shard of each part of a block.
    pub(crate) fn shards(&self, all: &Target<'_>, parts: &[Part]) -> Result<Vec<Shard>> {
        let scored = all.scored()?;
        let target = scored.as_ref().unwrap_or(all);
        let rows = target.posteriors;
        let encoded = self.quantifier.encode(rows)?;
        let checks = match self.level {
            Some(_) => Some((
                self.diagnostics().encode(rows)?,
                ls_quantify::Encoded::of_probabilities(rows),
            )),
            None => None,
        };
        let shard = |Part { rows, .. }: &Part| {
            let checks = match &checks {
                Some((cells, probabilities)) => Some(Checks {
                    cells: target.summarize(cells, rows)?,
                    probabilities: target.summarize(probabilities, rows)?,
                    decisions: target.own_decisions(rows),
                }),
                None => None,
            };
            Ok(Shard {
                summary: target.summarize(&encoded, rows)?,
                checks,
                masses: all.masses(rows),
                clusters: target.sum_clusters(rows),
            })
        };
        parts.iter().map(shard).collect()
    }
}
