//! The rows that a regression uses, and how many each labelled one stands for.

use std::collections::BTreeSet;

use ls_quantify::{Warning, WarningKind};

use super::design::{Covariate, Design, add_row};
use super::error::Error;
use crate::balance::Balance;
use crate::clusters::ClusterId;
use crate::sample::{TargetRow, not_picked};

#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    /// The probability of the class.
    pub(super) score: f64,
    /// Whether it is of the class, if it has a label.
    pub(super) outcome: Option<bool>,
    is_unknown: bool,
    pub(super) count: f64,
    pub(super) weight: f64,
    is_picked: bool,
    /// For a labelled row, one over the chance that it had of a label.
    pub(super) expansion: f64,
    cluster: ClusterId,
}

impl Row {
    pub(super) fn of(row: &TargetRow<'_>, class: usize) -> Self {
        Self {
            score: row.probabilities[class],
            outcome: row.label.map(|label| label == class).or(row.is_unknown.then_some(false)),
            is_unknown: row.is_unknown,
            count: row.count,
            weight: row.weight,
            is_picked: row.pick_weight.is_some(),
            expansion: row.pick_weight.unwrap_or(1.0),
            cluster: row.cluster.unwrap_or(ClusterId::BLANK),
        }
    }

    pub(super) fn mass(&self) -> f64 {
        self.count * self.weight
    }
}

/// Rows that are independent of all others: a cluster, or a line that stands for so many `copies` of itself.
pub(super) struct Unit {
    pub(super) rows: std::ops::Range<usize>,
    pub(super) copies: f64,
}

pub(super) struct Sample {
    /// Those of one cluster are together.
    pub(super) rows: Vec<Row>,
    pub(super) design: Design,
    /// If there are several, and some have several rows.
    pub(super) n_clusters: Option<usize>,
}

impl Sample {
    /// The rows that have a weight and all covariates, and warnings of what was left out.
    pub(super) fn new(
        all: &[Row],
        covariates: &[Covariate],
    ) -> Result<(Self, Vec<Warning>), Error> {
        check_labels(all)?;
        let mut kept = Vec::from_iter((0..all.len()).filter(|&row| all[row].mass() > 0.0));
        let mut warnings = Vec::new();
        for covariate in covariates {
            covariate.check(all.len())?;
            let missing: f64 = kept
                .extract_if(.., |row| !covariate.has_value(*row))
                .map(|row| all[row].count)
                .sum();
            if missing > 0.0 {
                let message = format_args!(
                    "{missing} rows have no value for '{}', and were left out",
                    covariate.name
                );
                warnings.push(Warning::new(WarningKind::MissingValues, message));
            }
        }
        if kept.iter().all(|&row| all[row].outcome.is_none()) {
            return Err(Error::NoCompleteRows);
        }
        kept.sort_by_key(|&row| all[row].cluster);
        let mut rows = Vec::from_iter(kept.iter().map(|&row| all[row]));
        // No result depends on the scale of the weights, and their squares must stay finite.
        let largest = rows.iter().map(|row| row.weight).fold(0.0, f64::max);
        for row in &mut rows {
            row.weight /= largest;
        }
        warnings.extend(keep_picks_only(&mut rows));
        let n_clusters = rows.chunk_by(are_together).count();
        let has_several = |rows: &[Row]| {
            rows[0].cluster != ClusterId::BLANK && (rows.len() > 1 || rows[0].count > 1.0)
        };
        let n_clusters =
            (n_clusters > 1 && rows.chunk_by(are_together).any(has_several)).then_some(n_clusters);
        if rows.iter().all(|row| row.outcome == rows[0].outcome) {
            return Err(Error::ConstantOutcome);
        }
        let mut sample = Self { rows, design: Design::new(covariates, &kept)?, n_clusters };
        sample.check_units(covariates, &kept)?;
        // A model of one set of categories compares their shares, so each may have been sampled at its own rate.
        let stratum =
            |row: usize| if let [only] = covariates { only.category(kept[row]) } else { 0 };
        sample.expand(&Vec::from_iter((0..kept.len()).map(stratum)));
        sample.check_balance()?;
        Ok((sample, warnings))
    }

    /// Each labelled row's position, the row, and its outcome as 0 or 1.
    pub(super) fn labelled(&self) -> impl Iterator<Item = (usize, &Row, f64)> {
        self.rows
            .iter()
            .enumerate()
            .filter_map(|(index, row)| Some((index, row, f64::from(row.outcome?))))
    }

    pub(super) fn n_labels(&self) -> f64 {
        self.labelled().map(|(_, row, _)| row.count).sum()
    }

    pub(super) fn units(&self) -> impl Iterator<Item = Unit> {
        let is_clustered = self.n_clusters.is_some();
        let mut end = 0;
        self.rows.chunk_by(move |a, b| is_clustered && are_together(a, b)).map(move |rows| {
            end += rows.len();
            let is_cluster = is_clustered && rows[0].cluster != ClusterId::BLANK;
            Unit {
                rows: end - rows.len()..end,
                copies: if is_cluster { 1.0 } else { rows[0].count },
            }
        })
    }

    fn labelled_in(&self, unit: &Unit) -> impl Iterator<Item = usize> {
        unit.rows.clone().filter(|&row| self.rows[row].outcome.is_some())
    }

    /// A variance needs more labelled units than there are terms, and two in each category.
    fn check_units(&self, covariates: &[Covariate], kept: &[usize]) -> Result<(), Error> {
        let units =
            if self.n_clusters.is_some() { "clusters with labels" } else { "labelled rows" };
        let labelled =
            Vec::from_iter(self.units().filter(|unit| self.labelled_in(unit).next().is_some()));
        let (found, terms) =
            (labelled.iter().map(|unit| unit.copies).sum::<f64>() as usize, self.design.n_terms());
        if found <= terms {
            return Err(Error::TooFewLabels { terms, units, found });
        }
        for covariate in covariates {
            let Some(names) = covariate.category_names() else { continue };
            let mut counts = vec![0.0; names.len()];
            for unit in &labelled {
                for category in BTreeSet::from_iter(
                    self.labelled_in(unit).map(|row| covariate.category(kept[row])),
                ) {
                    counts[category] += unit.copies;
                }
            }
            if let Some(rare) = kept
                .iter()
                .map(|&row| covariate.category(row))
                .find(|&category| counts[category] < 2.0)
            {
                return Err(Error::RareCategory {
                    category: format!("{}={}", covariate.name, names[rare]),
                    units,
                });
            }
        }
        Ok(())
    }

    /// Scales the expansions, so that each stratum's labelled rows stand for all of its rows.
    fn expand(&mut self, strata: &[usize]) {
        let is_census = self.rows.iter().all(|row| row.outcome.is_some());
        let mut masses = vec![[0.0; 2]; strata.iter().max().map_or(0, |last| last + 1)];
        for (row, &stratum) in self.rows.iter().zip(strata) {
            masses[stratum][0] += row.mass();
            masses[stratum][1] += row.outcome.map_or(0.0, |_| row.mass() * row.expansion);
        }
        for (row, &stratum) in self.rows.iter_mut().zip(strata) {
            let [all, labelled] = masses[stratum];
            row.expansion = if is_census { 1.0 } else { row.expansion * all / labelled };
        }
    }

    /// Sets the labelled rows' scores and terms against those of all rows.
    fn check_balance(&self) -> Result<(), Error> {
        let mut values = vec![0.0; self.design.n_terms()];
        let mut balance = Balance::new(values.len());
        for (index, row) in self.rows.iter().enumerate() {
            values.fill(0.0);
            add_row(&mut values, 1.0, self.design.row(index));
            values[0] = row.score;
            balance.add(&values, row.count, row.weight);
            if row.outcome.is_some() {
                balance.add_label(&values, row.count, row.weight * row.expansion);
            }
        }
        // A covariate may be the same throughout a cluster, whose labels then count as one.
        let square = |unit: Unit| {
            let labels: f64 = self.labelled_in(&unit).map(|row| self.rows[row].count).sum();
            labels * labels / unit.copies
        };
        let design_effect = self.units().map(square).sum::<f64>() / self.n_labels();
        if balance.imbalance(design_effect).is_significant() {
            Err(Error::LabelsNotRandom)
        } else {
            Ok(())
        }
    }
}

fn are_together(one: &Row, other: &Row) -> bool {
    one.cluster == other.cluster && one.cluster != ClusterId::BLANK
}

fn check_labels(rows: &[Row]) -> Result<(), Error> {
    let labelled = || rows.iter().filter(|row| row.outcome.is_some() && row.mass() > 0.0);
    let weight = |row: &Row| row.mass() * row.expansion;
    let all: f64 = labelled().map(weight).sum();
    let unknown: f64 = labelled().filter(|row| row.is_unknown).map(weight).sum();
    if all == 0.0 {
        return Err(Error::NoLabels);
    }
    if 2.0 * unknown > all { Err(Error::MostlyUnknown) } else { Ok(()) }
}

/// Beside picked rows, drops the labels of rows that were not picked, whose chance is unknown.
fn keep_picks_only(rows: &mut [Row]) -> Option<Warning> {
    let has_picks = rows.iter().any(|row| row.is_picked && row.outcome.is_some());
    if !has_picks || rows.iter().all(|row| row.outcome.is_some()) {
        return None;
    }
    let dropped =
        rows.iter_mut().filter(|row| !row.is_picked).filter_map(|row| row.outcome.take()).count();
    (dropped > 0).then(not_picked)
}
