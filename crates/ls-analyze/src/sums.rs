//! What is kept of one group's rows, and the report on them.

use std::sync::Arc;

use ls_auto::ModelAverage;
use ls_diagnose::Diagnosis;
use ls_quantify::{Estimate, Interval, Summary};
use ls_store::{frame, split_frame};
use ls_survey::Clusters;

use crate::analyzer::Analyzer;
use crate::error::Result;
use crate::groups::Part;
use crate::own_decisions::OwnDecisions;
use crate::report::Report;
use crate::target::Target;

/// What an [`Analyzer`] keeps of some rows: a summary for the estimate, and sums for the tests.
#[derive(Clone, Debug)]
pub(crate) struct Sums {
    pub(crate) summary: Summary,
    pub(crate) checks: Option<Checks>,
    /// The mass of all its rows, and of the unscored ones.
    masses: [f64; 2],
    /// What its clusters are called, and their sums.
    clusters: Option<(String, Clusters)>,
}

/// What is summed for the tests.
#[derive(Clone, Debug)]
pub(crate) struct Checks {
    pub(crate) cells: Summary,
    pub(crate) probabilities: Summary,
    decisions: OwnDecisions,
}

pub(crate) fn damaged() -> ls_quantify::Error {
    ls_quantify::Error::Stored("the shard is damaged or cut short".to_owned())
}

impl Sums {
    /// Its answer in one pass over shards: sums alone, however many rows it has.
    pub(crate) fn reduce(&self, point: &[f64]) -> Result<Self> {
        // Only the first pass, which has no point, brings the sums for the tests.
        let checks = self.checks.clone().filter(|_| point.is_empty());
        let clusters = self.clusters.clone().filter(|_| point.is_empty());
        Ok(Self { summary: self.summary.reduce(point)?, checks, masses: self.masses, clusters })
    }

    /// The bytes to send: two parts, four or five, each after its length as a little-endian word.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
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

    pub(crate) fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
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

    /// Makes its sums as uncertain as its clusters do, once all rows are in.
    pub(crate) fn allow_for_clusters(&mut self) {
        let effect = self.design_effect();
        self.summary.apply_design_effect(effect);
        if let Some(Checks { cells, probabilities, .. }) = &mut self.checks {
            cells.apply_design_effect(effect);
            probabilities.apply_design_effect(effect);
        }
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
    pub(crate) fn diagnose(&self, sums: &Sums) -> ls_quantify::Result<Option<Diagnosis>> {
        sums.checks.as_ref().map(|checks| self.diagnostics().solve(&checks.cells)).transpose()
    }

    /// The report on one group's rows.
    pub(crate) fn report(
        &self,
        sums: &Sums,
        estimate: Estimate,
        interval: Option<Interval>,
        diagnosis: Option<Diagnosis>,
    ) -> ls_quantify::Result<Report> {
        let checks = sums.checks.as_ref().filter(|_| self.level.is_some());
        let probabilities = checks.map(|checks| checks.probabilities.clone());
        let mean = probabilities
            .as_ref()
            .filter(|_| !self.layout.is_hard)
            .map(Summary::mean_probability)
            .transpose()?;
        let other_warnings = Vec::from_iter(self.unused_periods(&estimate));
        let unscored = sums.masses[1] / sums.masses[0];
        Ok(Report {
            if_inputs_shifted: ModelAverage::of(&estimate)
                .map(|average| average.if_inputs_shifted().clone())
                .or(mean),
            interval: interval.map(|interval| interval.with_missing_share(unscored)),
            diagnosis,
            holdout_warning: self
                .heading
                .order_warning
                .clone()
                .or_else(|| self.holdout_warning(&diagnosis?)),
            // A comparison then takes the groups' own intervals, which allow for those rows.
            sums: probabilities.filter(|_| unscored == 0.0),
            cells: checks.map(|checks| checks.cells.clone()),
            own_decisions: checks
                .map(|checks| checks.decisions.clone())
                .filter(OwnDecisions::differ),
            other_warnings,
            unknown: self.unknown_share(&estimate)?,
            clusters: sums
                .clusters
                .as_ref()
                .map(|(name, clusters)| (name.clone(), clusters.design_effect())),
            influence: sums.clusters.as_ref().map(|(_, clusters)| Arc::new(clusters.influence())),
            ..Report::new(Arc::clone(&self.heading), &sums.summary, estimate)
        })
    }

    /// Those of each part of a block.
    pub(crate) fn sums(&self, all: &Target<'_>, parts: &[Part]) -> Result<Vec<Sums>> {
        let scored = all.scored()?;
        let target = scored.as_ref().unwrap_or(all);
        let rows = target.posteriors;
        let encoded = self.quantifier.encode(rows)?;
        let checks = match self.counts_cells() {
            true => Some((
                self.diagnostics().encode(rows)?,
                ls_quantify::Encoded::of_probabilities(rows),
            )),
            false => None,
        };
        let sums = |Part { rows, .. }: &Part| {
            let checks = match &checks {
                Some((cells, probabilities)) => Some(Checks {
                    cells: target.summarize(cells, rows)?,
                    probabilities: target.summarize(probabilities, rows)?,
                    decisions: target.own_decisions(rows),
                }),
                None => None,
            };
            Ok(Sums {
                summary: target.summarize(&encoded, rows)?,
                checks,
                masses: all.masses(rows),
                clusters: target.sum_clusters(rows),
            })
        };
        parts.iter().map(sums).collect()
    }
}
