//! The first pass over a delivery, which settles for each row whether it is new.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::clock::Clock;
use crate::entry::{Entry, NO_LABEL};
use crate::error::{Error, Overlap, Result};
use crate::fit::Fit;
use crate::ledger::{Ledger, Sheet};
use crate::repeats::{Partners, WholeRows, are_ids, by_id, firsts_by_id};
use crate::rows::{Identity, Rows};
use crate::unlisted::{Lines, find_unlisted};

/// Eleven years of hours. More means that each row has a period of its own.
const MAX_PERIODS: usize = 100_000;

/// What becomes of a delivered row. The number is its place on its sheet.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fate {
    New(u32),
    Repeat(u32),
    /// One of the rows of a migrated state, at about this place among them.
    Unlisted(u32),
}

/// The ledger with the new rows on it, though not yet their labels.
pub(crate) struct Settled {
    pub(crate) ledger: Ledger,
    /// For each sheet, in the delivery's order. There are none for rows that are left off the sheets.
    pub(crate) fates: BTreeMap<i64, Vec<Fate>>,
    /// The rows that were taken as new, though they equal a counted one.
    pub(crate) equal_by_chance: usize,
    /// The column that has proved to be the rows' own ids, in lower case.
    pub(crate) id_column: Option<String>,
}

/// A delivery's rows for one sheet.
#[derive(Default)]
struct Delivered {
    position: f64,
    entries: Vec<Entry>,
    /// Only where periods are of so many rows, or the sheet has unlisted rows.
    lines: Vec<(i64, Lines)>,
}

pub(crate) struct Survey<'a> {
    fit: &'a Fit,
    ledger: &'a Ledger,
    identity: Identity,
    columns: Vec<String>,
    delivered: BTreeMap<i64, Delivered>,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(fit: &'a Fit, ledger: &'a Ledger) -> Self {
        Self {
            fit,
            ledger,
            identity: Identity::default(),
            columns: Vec::new(),
            delivered: BTreeMap::new(),
        }
    }

    pub(crate) fn add(&mut self, clock: &mut Clock, rows: &Rows<'_>) -> Result<()> {
        let stamps = clock.stamps(rows.times)?;
        let id = self.fit.id.as_deref();
        let by_rows = clock.rows_per_period().is_some();
        let mut keys = Vec::new();
        if !self.ledger.is_for_one_update || by_rows || rows.has_ids(id)? {
            let found = rows.keys(id)?;
            (self.identity, self.columns, keys) = (found.identity, found.columns, found.hashes);
        }
        for (row, (stamp, scores)) in
            stamps.into_iter().zip(rows.target.posteriors().rows()).enumerate()
        {
            let sheet = clock.sheet(stamp);
            let delivered = self.delivered.entry(sheet).or_default();
            delivered.position = stamp.position;
            if let Some(&key) = keys.get(row) {
                let (count, _) = rows.target.count_and_weight(row);
                let label = self.fit.label(rows.target, row);
                delivered.entries.push(Entry::new(key, stamp.instant, scores, label, count));
            }
            if by_rows || self.ledger.unlisted.contains_key(&sheet) {
                delivered.lines.push((stamp.instant, Lines::of_row(stamp.instant, scores)));
            }
        }
        let longest = self.delivered.values().next().map_or(0, |first| first.entries.len());
        let blocks = clock.rows_per_period().map_or(0, |rows| longest.div_ceil(rows as usize));
        if self.delivered.len().max(blocks) > MAX_PERIODS {
            return Err(Error::TooManyPeriods { limit: MAX_PERIODS });
        }
        Ok(())
    }

    pub(crate) fn finish(mut self, clock: &Clock) -> Result<Settled> {
        let is_log = self.is_the_log_again();
        let first = self.delivered.keys().next().copied();
        let has_ids = self.identity != Identity::WholeRow
            && self.delivered.values().all(|delivered| are_ids(&delivered.entries));
        let id_column = self.columns.first().filter(|_| has_ids).cloned();
        let mut settled = Settled {
            ledger: self.ledger.clone(),
            fates: BTreeMap::new(),
            equal_by_chance: 0,
            id_column,
        };
        for (sheet, delivered) in std::mem::take(&mut self.delivered) {
            let refusal = |cause| {
                let mut place = match clock.rows_per_period() {
                    Some(_) => "the log".to_owned(),
                    None => format!("period {}", clock.name(delivered.position)),
                };
                if !self.columns.is_empty() {
                    place += &format!(", going by '{}'", self.columns.join("', '"));
                }
                Error::Overlap { place, cause }
            };
            let mut order = Vec::from_iter(0..delivered.entries.len());
            if clock.rows_per_period().is_some() {
                order.sort_by_key(|&row| delivered.lines[row].0);
            }
            let mut fates = vec![Fate::Unlisted(0); order.len()];
            if !self.ledger.unlisted.is_empty() {
                let lines = Vec::from_iter(
                    order.iter().filter_map(|&row| delivered.lines.get(row).copied()),
                );
                let are_labels = delivered.entries.iter().all(|entry| entry.label != NO_LABEL);
                let places = find_unlisted(
                    self.fit,
                    &self.ledger.unlisted,
                    sheet,
                    &lines,
                    are_labels,
                    first < Some(sheet),
                );
                let mut places = places.ok_or_else(|| refusal(Overlap::Unlisted))?.into_iter();
                order.retain(|&row| {
                    places
                        .next()
                        .flatten()
                        .inspect(|&place| fates[row] = Fate::Unlisted(place))
                        .is_none()
                });
            }
            if !order.is_empty() {
                let entries = Vec::from_iter(order.iter().map(|&row| delivered.entries[row]));
                let known = settled.ledger.sheets.entry(sheet).or_default();
                let (found, equal) = self.enter(known, &entries, is_log).map_err(refusal)?;
                settled.equal_by_chance += equal;
                for (row, fate) in order.into_iter().zip(found) {
                    fates[row] = fate;
                }
            }
            if !fates.is_empty() {
                settled.fates.insert(sheet, fates);
            }
        }
        Ok(settled)
    }

    /// Puts the new ones of these rows on their sheet.
    fn enter(
        &self,
        sheet: &mut Sheet,
        rows: &[Entry],
        is_log: bool,
    ) -> Result<(Vec<Fate>, usize), Overlap> {
        let has_ids = self.identity != Identity::WholeRow && are_ids(rows);
        if self.identity == Identity::StatedId && !has_ids {
            return Err(Overlap::SharedIds);
        }
        let firsts = if has_ids { firsts_by_id(rows) } else { Vec::from_iter(0..rows.len()) };
        let is_first = |row: &usize| firsts[*row] == *row;
        let different = Vec::from_iter((0..rows.len()).filter(is_first).map(|row| rows[row]));
        let (partners, equal) = self.partners(sheet, &different, has_ids, is_log)?;

        let has_all = partners.iter().flatten().count() == sheet.entries.len();
        sheet.columns = (has_all || self.has_keys(sheet)).then(|| self.columns.clone());
        let entries = Arc::make_mut(&mut sheet.entries);
        entries.reserve_exact(partners.iter().filter(|partner| partner.is_none()).count());
        let mut partners = partners.into_iter();
        let mut fates: Vec<Fate> = Vec::with_capacity(rows.len());
        for (row, entry) in rows.iter().enumerate() {
            let fate = match fates.get(firsts[row]) {
                Some(&(Fate::New(place) | Fate::Repeat(place) | Fate::Unlisted(place))) => {
                    Fate::Repeat(place)
                }
                None => match partners.next().flatten() {
                    Some(place) if entries[place].count != entry.count => {
                        return Err(Overlap::OtherCounts);
                    }
                    Some(place) => {
                        entries[place].key = entry.key;
                        Fate::Repeat(place as u32)
                    }
                    None => {
                        entries.push(*entry);
                        let place = entries.len() - 1;
                        entries[place].label = NO_LABEL;
                        Fate::New(place as u32)
                    }
                },
            };
            fates.push(fate);
        }
        Ok((fates, equal))
    }

    fn partners(
        &self,
        sheet: &Sheet,
        rows: &[Entry],
        has_ids: bool,
        is_log: bool,
    ) -> Result<(Partners, usize), Overlap> {
        let known = &sheet.entries;
        if known.is_empty() {
            return Ok((vec![None; rows.len()], 0));
        }
        let whole_rows = self.whole_rows(sheet);
        if has_ids && self.has_keys(sheet) && are_ids(known) {
            return by_id(known, rows, whole_rows);
        }
        // As many rows as came with no labels, which all have one, are those rows again if they are equal.
        let are_labels = rows.len() == known.len()
            && rows.iter().all(|entry| entry.label != NO_LABEL)
            && known.iter().all(|entry| entry.label == NO_LABEL);
        if is_log || are_labels {
            let partners = whole_rows.pair(known, rows);
            if is_log || partners.iter().all(Option::is_some) {
                return Ok((partners, 0));
            }
        }
        whole_rows.find(known, rows)
    }

    /// Whether the delivery has all the counted rows of its periods, and nothing more for one before its last.
    fn is_the_log_again(&self) -> bool {
        let overlapping = || {
            self.delivered
                .iter()
                .filter_map(|(sheet, delivered)| Some((self.ledger.sheets.get(sheet)?, delivered)))
        };
        let last = self.delivered.values().next_back().map(|last| last.position);
        overlapping().any(|(sheet, delivered)| {
            sheet.entries.len() == delivered.entries.len() && Some(delivered.position) != last
        }) && overlapping().all(|(sheet, delivered)| {
            let partners = self.whole_rows(sheet).pair(&sheet.entries, &delivered.entries);
            partners.iter().flatten().count() == sheet.entries.len()
        })
    }

    fn has_keys(&self, sheet: &Sheet) -> bool {
        sheet.columns.as_ref() == Some(&self.columns)
    }

    fn whole_rows(&self, sheet: &Sheet) -> WholeRows {
        WholeRows { has_keys: self.has_keys(sheet), of_coarse: self.fit.frequency_of_coarse }
    }
}
