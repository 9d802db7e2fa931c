//! The rows of a migrated state. Of each period's there is only a count and a hash, by which they are known if
//! they all come again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::clock::ordered;
use crate::fit::Fit;
use crate::record::Record;
use crate::tally::{Labels, Tally};

/// A number of rows, and the sum of their hashes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Lines {
    count: u64,
    hash: u64,
}

impl Lines {
    pub(crate) fn of_row(instant: i64, scores: &[f64]) -> Self {
        let words = scores.iter().map(|&score| u64::from((score as f32).to_bits()));
        Self { count: 1, hash: ls_kernels::mix(instant as u64, words) }
    }

    fn add(&mut self, more: Self) {
        self.count += more.count;
        self.hash = self.hash.wrapping_add(more.hash);
    }
}

/// The rows of one sheet that release 0.2 counted.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Unlisted {
    rows: Lines,
    /// The time of the latest.
    last: i64,
    /// Some of the parts in which they came.
    deliveries: Vec<Lines>,
    had_labels: bool,
}

impl Unlisted {
    pub(crate) fn n_rows(&self) -> u64 {
        self.rows.count
    }
}

/// Those of each sheet, in a state of version 1.
pub(crate) fn unlisted(state: &Value, records: &[Value]) -> Option<BTreeMap<i64, Unlisted>> {
    let by_rows = state.pointer("/habits/every/rows").is_some();
    let lines = |value: Option<&Value>| Lines::deserialize(value?).ok();
    let mut sheets: BTreeMap<i64, Unlisted> = BTreeMap::new();
    for record in records {
        let sheet = if by_rows { 0 } else { ordered(record.get("position")?.as_f64()?) };
        let unlisted = sheets.entry(sheet).or_default();
        unlisted.rows.add(lines(record.get("lines"))?);
        unlisted.had_labels = record.pointer("/labels/rows")?.as_f64()? > 0.0;
        unlisted.last = record.get("last")?.as_i64()?;
    }
    if let Some(open) = sheets.values_mut().next_back() {
        open.deliveries = Vec::deserialize(state.pointer("/ledger/deliveries")?).ok()?;
        open.deliveries.push(lines(state.pointer("/ledger/last_delivery"))?);
    }
    Some(sheets)
}

/// For each delivered row of a sheet, about its place among the unlisted rows if it is one of them. It is `None`
/// if that cannot be told. `follows_others` says that the delivery has rows of an earlier period.
pub(crate) fn find_unlisted(
    fit: &Fit,
    sheets: &BTreeMap<i64, Unlisted>,
    sheet: i64,
    rows: &[(i64, Lines)],
    are_labels: bool,
    follows_others: bool,
) -> Option<Vec<Option<u32>>> {
    let open = *sheets.keys().next_back()?;
    let Some(unlisted) = sheets.get(&sheet) else { return (sheet > open).then(Vec::new) };
    let (mut so_far, mut known) = (Lines::default(), 0);
    for (_, row) in rows.iter().filter(|(instant, _)| *instant <= unlisted.last) {
        so_far.add(*row);
        if so_far == unlisted.rows || unlisted.deliveries.contains(&so_far) {
            known = so_far.count;
        }
    }
    if known == 0
        && are_labels
        && !(sheet == open && unlisted.had_labels)
        && so_far.count <= unlisted.rows.count
    {
        known = so_far.count;
    } else if sheet == open && so_far.count > 0 {
        // The log again must have the counted rows first. A file of its own may have the same verdicts by chance.
        let has_earlier =
            follows_others || rows.iter().any(|(instant, _)| *instant < unlisted.last);
        let is_doubtful =
            if has_earlier { known == 0 } else { known > 0 && fit.frequency_of_coarse > 0.0 };
        if is_doubtful {
            return None;
        }
    }
    let mut places = unlisted.rows.count.saturating_sub(known)..unlisted.rows.count;
    let place = |(instant, _): &(i64, Lines)| match (*instant <= unlisted.last)
        .then(|| places.next())
        .flatten()
    {
        Some(place) => Some(Some(place as u32)),
        None => (sheet == open && *instant >= unlisted.last).then_some(None),
    };
    rows.iter().map(place).collect()
}

/// Labels of unlisted rows replace those that came before, if there are more. It gives the periods that changed.
pub(crate) fn relabel(
    frozen: &mut [Record],
    tallies: &mut [Tally],
    labels: BTreeMap<i64, Labels>,
) -> Vec<i64> {
    let of_records = frozen.iter_mut().map(|record| (record.position, &mut record.labels));
    let of_tallies = tallies.iter_mut().map(|tally| (tally.position, &mut tally.unlisted_labels));
    let mut changed = Vec::new();
    for (position, old) in of_records.chain(of_tallies) {
        if let Some(new) = labels.get(&ordered(position)).filter(|new| new.rows > old.rows) {
            *old = new.clone();
            changed.push(ordered(position));
        }
    }
    changed
}
