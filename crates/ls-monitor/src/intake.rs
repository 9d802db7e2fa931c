//! The second pass over a delivery, which adds its new rows and labels to their periods' sums.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::clock::{Clock, Stamp, ordered};
use crate::entry::NO_LABEL;
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::ledger::Ledger;
use crate::rows::Rows;
use crate::survey::{Fate, Settled};
use crate::tally::{Labels, Tally};

/// Gives each row of a pass its period and its fate. A fresh copy serves another pass.
#[derive(Clone, Debug)]
pub(crate) struct Sorter {
    fates: Arc<BTreeMap<i64, Vec<Fate>>>,
    /// How many rows of each sheet have passed.
    passed: HashMap<i64, usize>,
    /// Where periods are of so many rows, those of a migrated state come before the sheet's.
    unlisted_rows: u64,
}

impl Sorter {
    /// The position of a row's period, and its fate unless it is left off the sheets.
    pub(crate) fn place(&mut self, clock: &Clock, stamp: Stamp) -> Result<(f64, Option<Fate>)> {
        if self.fates.is_empty() {
            return Ok((stamp.position, None));
        }
        let sheet = clock.sheet(stamp);
        let passed = self.passed.entry(sheet).or_default();
        let fate = *self
            .fates
            .get(&sheet)
            .and_then(|fates| fates.get(*passed))
            .ok_or(Error::RowsChanged)?;
        *passed += 1;
        let number = match fate {
            Fate::New(place) | Fate::Repeat(place) => self.unlisted_rows + u64::from(place),
            Fate::Unlisted(place) => u64::from(place),
        };
        Ok((
            clock.rows_per_period().map_or(stamp.position, |rows| (number / rows) as f64),
            Some(fate),
        ))
    }

    fn is_finished(&self) -> bool {
        self.fates.iter().all(|(sheet, fates)| self.passed.get(sheet) == Some(&fates.len()))
    }
}

/// Periods are by their [`ordered`] positions.
pub(crate) struct Intake<'a> {
    fit: &'a Fit,
    sorter: Sorter,
    id_column: Option<String>,
    pub(crate) ledger: Ledger,
    pub(crate) tallies: BTreeMap<i64, Tally>,
    /// The number of new rows in each period that has any row in the delivery.
    pub(crate) new_rows: BTreeMap<i64, u64>,
    pub(crate) repeated_rows: u64,
    pub(crate) equal_by_chance: usize,
    pub(crate) relabelled: BTreeSet<i64>,
    /// The labels that came for the rows of a migrated state.
    pub(crate) unlisted_labels: BTreeMap<i64, Labels>,
}

impl<'a> Intake<'a> {
    pub(crate) fn new(fit: &'a Fit, settled: Settled, tallies: &[Tally]) -> Self {
        let Settled { ledger, fates, equal_by_chance, id_column } = settled;
        let unlisted_rows = ledger.unlisted.values().map(|unlisted| unlisted.n_rows()).sum();
        Self {
            fit,
            sorter: Sorter { fates: Arc::new(fates), passed: HashMap::new(), unlisted_rows },
            id_column,
            ledger,
            tallies: tallies.iter().map(|tally| (ordered(tally.position), tally.clone())).collect(),
            new_rows: BTreeMap::new(),
            repeated_rows: 0,
            equal_by_chance,
            relabelled: BTreeSet::new(),
            unlisted_labels: BTreeMap::new(),
        }
    }

    /// The sorter for another pass, once this one has had all the rows of the first.
    pub(crate) fn finish(&self) -> Result<Sorter> {
        let fresh = Sorter { passed: HashMap::new(), ..self.sorter.clone() };
        self.sorter.is_finished().then_some(fresh).ok_or(Error::RowsChanged)
    }

    pub(crate) fn add(&mut self, clock: &mut Clock, rows: &Rows<'_>) -> Result<()> {
        let (fit, target) = (self.fit, rows.target);
        let mut needed = Vec::new();
        let mut places = Vec::new();
        for (row, stamp) in clock.stamps(rows.times)?.into_iter().enumerate() {
            let (position, fate) = self.sorter.place(clock, stamp)?;
            let is_new = matches!(fate, None | Some(Fate::New(_)));
            *self.new_rows.entry(ordered(position)).or_default() += u64::from(is_new);
            self.repeated_rows += u64::from(!is_new);
            let label = fit.label(target, row);
            if label.is_some() && target.pick_weight(row).is_some() {
                return Err(Error::PickedRows);
            }
            let change = label.and_then(|label| self.relabel(clock.sheet(stamp), fate, label));
            if is_new || change.is_some() {
                needed.push(row);
                places.push((position, fate, is_new, change));
            }
        }
        if needed.is_empty() {
            return Ok(());
        }

        let clusters =
            target.cluster_ids().filter(|(name, _)| self.id_column != Some(name.to_lowercase()));
        let scores = target.posteriors().select(&needed)?;
        let cells = fit.analyzer.tests().cells(&scores)?;
        let predicted = scores.predicted();
        let scaled = fit.for_model(&scores)?;
        let mut scaled = scaled.iter().flat_map(|rows| rows.rows());
        let calibrated = fit.analyzer.quantifier().source_posteriors(&scores)?;
        for (index, (own, calibrated)) in scores.rows().zip(calibrated.rows()).enumerate() {
            let (position, fate, is_new, change) = places[index];
            let (count, weight) = target.count_and_weight(needed[index]);
            let for_model = fit.model.as_ref().zip(scaled.next());
            let period = ordered(position);
            let labels = if let Some(Fate::Unlisted(_)) = fate {
                self.unlisted_labels.entry(period).or_default()
            } else {
                let tally = self.tallies.entry(period).or_insert_with(|| Tally::new(fit, position));
                if is_new && target.is_unscored(needed[index]) {
                    tally.cells.rows += count;
                    tally.unscored += count * weight;
                } else if is_new {
                    let mass = count * weight;
                    tally.cells.rows += count;
                    tally.cells.by_mass[cells[index]] += mass;
                    tally.cells.by_squares[cells[index]] += mass * weight;
                    if let Some((name, ids)) = clusters {
                        tally.add_to_cluster(name, ids[needed[index]], own, count, weight);
                    }
                    let decision = target.decision(needed[index]);
                    tally.predicted[decision.unwrap_or(predicted[index])] += mass;
                    if let Some(decision) = decision {
                        tally.decisions.add(own, decision, mass);
                    }
                    let (of_estimator, of_model) =
                        tally.features.split_at_mut(fit.estimator.resting().len());
                    fit.estimator.add(calibrated, mass, of_estimator);
                    if let Some((model, row)) = for_model {
                        model.add_features(row, mass, of_model);
                    }
                }
                if let Some(balance) = &mut tally.balance {
                    if is_new {
                        balance.add(own, count, weight);
                    }
                    if let Some((None, _)) = change {
                        balance.add_label(own, count, weight);
                    }
                }
                self.relabelled.extend(change.map(|_| period));
                &mut tally.labels
            };
            if let Some((old, new)) = change.filter(|_| count * weight > 0.0) {
                if let Some(old) = old {
                    labels.add(calibrated, old, -count, weight);
                }
                labels.add(calibrated, new, count, weight);
            }
        }
        Ok(())
    }

    /// Notes a row's label. If that is news, it gives any label that the row had, and the new one.
    fn relabel(
        &mut self,
        sheet: i64,
        fate: Option<Fate>,
        label: usize,
    ) -> Option<(Option<usize>, usize)> {
        let Some(Fate::New(place) | Fate::Repeat(place)) = fate else { return Some((None, label)) };
        let entries = Arc::make_mut(&mut self.ledger.sheets.get_mut(&sheet)?.entries);
        let old = std::mem::replace(&mut entries[place as usize].label, label as u16);
        (usize::from(old) != label).then(|| ((old != NO_LABEL).then_some(usize::from(old)), label))
    }
}
