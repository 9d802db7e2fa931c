//! Which rows are new, and which period each is of.
//!
//! Rows have no identity, so time decides: a row is new if it is later than all that were counted. Of the
//! rows at the very latest time, such as today's where there are only dates, those are old that repeat, from
//! the top, all that was counted or one earlier delivery of it.

use serde::{Deserialize, Serialize};

use crate::clock::Stamp;
use crate::record::Record;
use crate::tally::Lines;

/// This many deliveries of the latest time are known again.
const DELIVERIES: usize = 1000;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Ledger {
    pub(crate) latest: Option<i64>,
    /// The rows at that time: all of them, and each delivery.
    pub(crate) all: Lines,
    deliveries: Vec<Lines>,
    /// All the rows of the last delivery that had a new one.
    pub(crate) last_delivery: Lines,
}

impl Ledger {
    pub(crate) fn knows(&self, lines: Lines) -> bool {
        lines == self.all || self.deliveries.contains(&lines)
    }

    /// Notes the latest time among the new rows, and the rows that have it.
    pub(crate) fn note(&mut self, latest: i64, lines: Lines) {
        if self.latest != Some(latest) {
            *self =
                Self { latest: Some(latest), last_delivery: self.last_delivery, ..Self::default() };
        }
        self.all.add(lines);
        self.deliveries.insert(0, lines);
        self.deliveries.truncate(DELIVERIES);
    }
}

pub(crate) enum Place {
    /// In the period at this position.
    New(f64),
    /// In the period with this record or, if its own has none, the one before.
    Old(usize),
}

/// Places the rows of one pass, in their order. A fresh copy places them alike in another pass.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sorter {
    latest: Option<i64>,
    /// How many more of the rows at the latest time are old.
    pub(crate) repeated: u64,
    /// Whether there are rows at that time and none is known; or whether they replace the open period's.
    pub(crate) adds_to_latest: bool,
    pub(crate) recounts_open: bool,
    /// Each earlier period's position and last time.
    earlier: Vec<(f64, i64)>,
    blocks: Option<Blocks>,
}

/// Periods of so many rows.
#[derive(Clone, Debug)]
struct Blocks {
    rows: u64,
    counted: u64,
    /// The times of the new rows in order, and for the first of each time, how many have been placed.
    instants: Vec<i64>,
    placed: Vec<u32>,
}

impl Sorter {
    pub(crate) fn new(ledger: &Ledger, records: &[Record]) -> Self {
        Self {
            latest: ledger.latest,
            earlier: records.iter().map(|record| (record.position, record.last)).collect(),
            ..Self::default()
        }
    }

    /// For periods of so many rows. `instants` are of all rows that are not before the latest time.
    pub(crate) fn in_blocks(&mut self, rows: u64, counted: u64, mut instants: Vec<i64>) {
        instants.sort_unstable();
        instants.drain(..self.repeated as usize);
        self.blocks = Some(Blocks { rows, counted, placed: vec![0; instants.len()], instants });
    }

    /// It is `None` for a row that the first pass did not have.
    pub(crate) fn place(&mut self, stamp: Stamp) -> Option<Place> {
        let is_repeat = self.latest == Some(stamp.instant) && self.repeated > 0;
        self.repeated -= u64::from(is_repeat);
        if is_repeat || self.latest.is_some_and(|latest| stamp.instant < latest) {
            let index = match self.blocks {
                Some(_) => self.earlier.partition_point(|&(_, last)| last < stamp.instant),
                None => self
                    .earlier
                    .partition_point(|&(position, _)| position <= stamp.position)
                    .saturating_sub(1),
            };
            return Some(Place::Old(index.min(self.earlier.len().checked_sub(1)?)));
        }
        let Some(blocks) = &mut self.blocks else {
            // When clocks go back, a later time can be of an earlier hour.
            return Some(Place::New(
                self.earlier.last().map_or(stamp.position, |last| last.0.max(stamp.position)),
            ));
        };
        let first = blocks.instants.partition_point(|&instant| instant < stamp.instant);
        let placed = blocks.placed.get_mut(first)?;
        *placed += 1;
        Some(Place::New(
            ((blocks.counted + first as u64 + u64::from(*placed - 1)) / blocks.rows) as f64,
        ))
    }
}
