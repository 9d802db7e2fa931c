use std::collections::HashMap;
use std::collections::hash_map::Entry;

use ls_core::{PartialCorrection, Posteriors};
use ls_decide::{Costs, Decider};
use ls_quantify::Corrector;

use crate::error::{Error, Result};
use crate::groups::{Groups, Part};
use crate::target::Target;

/// The correction of a target or, if it has groups, of each one.
#[derive(Clone, Debug)]
pub struct Corrections {
    pub(crate) groups: Groups,
    /// Never empty. All are of one fit.
    pub(crate) correctors: Vec<Corrector>,
    /// One for each corrector.
    pub(crate) deciders: Vec<Decider>,
}

impl From<Corrector> for Corrections {
    fn from(corrector: Corrector) -> Self {
        Self {
            groups: Groups::default(),
            correctors: vec![corrector],
            deciders: vec![Decider::default()],
        }
    }
}

impl Corrections {
    /// The groups, in the order of their reports. There are none if one correction serves all rows.
    pub fn groups(&self) -> &[String] {
        self.groups.names()
    }

    /// The correction of one group or, for `None`, of a target with no groups.
    ///
    /// # Errors
    ///
    /// A group that is unknown, or not given where there are groups, or given where there are none.
    pub fn of_group(&self, group: Option<&str>) -> Result<&Corrector> {
        self.groups.check(group.is_some())?;
        let index = group.map_or(Ok(0), |name| self.groups.find(0, name))?;
        Ok(&self.correctors[index])
    }

    /// What decides on each group's corrected rows, in the order of the groups.
    pub fn deciders(&self) -> &[Decider] {
        &self.deciders
    }

    /// The same corrections, with a decider for each group, or for the target if it has none.
    ///
    /// # Errors
    ///
    /// Another number of them, or of classes.
    pub fn with_deciders(self, deciders: Vec<Decider>) -> Result<Self> {
        if deciders.len() != self.correctors.len() {
            return Err(Error::RowCount {
                what: "deciders",
                rows: self.correctors.len(),
                found: deciders.len(),
            });
        }
        for decider in &deciders {
            decider.check(self.correctors[0].classes().n_classes())?;
        }
        Ok(Self { deciders, ..self })
    }

    /// The same corrections and sets, with every row decided by these costs.
    ///
    /// # Errors
    ///
    /// Costs for another number of classes.
    pub fn with_costs(self, costs: &Costs) -> Result<Self> {
        let mut deciders = self.deciders.clone();
        for decider in &mut deciders {
            decider.costs = Some(costs.clone());
        }
        self.with_deciders(deciders)
    }

    /// Corrects each row for its group's estimate.
    ///
    /// # Errors
    ///
    /// Those of [`of_group`](Self::of_group), and posteriors with another number of classes.
    pub fn correct(&self, target: &Target<'_>) -> Result<CorrectedRows> {
        let parts = self.groups.split(target)?;
        let corrector = |part: &Part| &self.correctors[part.group];
        let mut corrected = Vec::new();
        if let [part] = &parts[..] {
            corrected.push(corrector(part).correct_partial(target.posteriors)?);
        } else {
            // Groups can be tiny, so each calibration that any of them needs is applied to the whole block.
            let mut calibrated = HashMap::new();
            for part in &parts {
                let rows = match calibrated.entry(corrector(part).calibrated_by()) {
                    Entry::Occupied(rows) => rows.into_mut(),
                    Entry::Vacant(slot) => {
                        slot.insert(corrector(part).calibrate(target.posteriors)?)
                    }
                };
                corrected
                    .push(rows.select(&part.rows)?.reweight_partial(corrector(part).weights())?);
            }
        }
        let deciders = parts.iter().map(|part| self.deciders[part.group].clone()).collect();
        let rows = parts.into_iter().map(|Part { rows, .. }| rows);
        Ok(CorrectedRows {
            n_rows: target.posteriors.n_rows(),
            parts: rows.zip(corrected).collect(),
            deciders,
        })
    }
}

/// Corrected rows. One has no posterior if all of its probability is on classes whose weight is 0.
#[derive(Clone, Debug)]
pub struct CorrectedRows {
    n_rows: usize,
    /// Each group's row numbers, with those rows corrected.
    parts: Vec<(Vec<usize>, PartialCorrection)>,
    /// One for each part.
    deciders: Vec<Decider>,
}

impl CorrectedRows {
    /// Each row's posterior, or `None` where it is undefined.
    pub fn rows(&self) -> Vec<Option<&[f64]>> {
        self.in_order(PartialCorrection::rows)
    }

    /// Each row's most probable class, or `None` where its posterior is undefined.
    pub fn predicted(&self) -> Vec<Option<usize>> {
        self.in_order(PartialCorrection::predicted)
    }

    /// Each row's cheapest action, or `None` where there are no costs or its posterior is undefined.
    pub fn decisions(&self) -> Vec<Option<&str>> {
        self.rows()
            .into_iter()
            .zip(self.deciders())
            .map(|(row, decider)| decider.decision(row?))
            .collect()
    }

    /// Each row's set of classes, or `None` where none were planned or its posterior is undefined.
    pub fn sets(&self) -> Vec<Option<Vec<usize>>> {
        let set = |(row, decider): (Option<&[f64]>, &Decider)| {
            Some(decider.sets.as_ref()?.members(row?).collect())
        };
        self.rows().into_iter().zip(self.deciders()).map(set).collect()
    }

    /// What decides on each row.
    pub fn deciders(&self) -> Vec<&Decider> {
        let mut deciders = vec![&self.deciders[0]; self.n_rows];
        for ((rows, _), decider) in self.parts.iter().zip(&self.deciders).skip(1) {
            for &row in rows {
                deciders[row] = decider;
            }
        }
        deciders
    }

    /// All the rows as one matrix.
    ///
    /// # Errors
    ///
    /// [`Error::UndefinedRow`] for the first that has no posterior.
    pub fn to_posteriors(&self) -> Result<Posteriors> {
        let mut rows = Vec::with_capacity(self.n_rows);
        for (row, posterior) in self.rows().into_iter().enumerate() {
            rows.push(posterior.ok_or(Error::UndefinedRow { row })?);
        }
        Ok(Posteriors::from_rows(&rows)?)
    }

    fn in_order<'a, T: Clone, I: IntoIterator<Item = Option<T>>>(
        &'a self,
        read: impl Fn(&'a PartialCorrection) -> I,
    ) -> Vec<Option<T>> {
        let mut values = vec![None; self.n_rows];
        for (rows, corrected) in &self.parts {
            for (&row, value) in rows.iter().zip(read(corrected)) {
                values[row] = value;
            }
        }
        values
    }
}
