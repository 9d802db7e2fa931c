//! Which of a delivery's rows for one period have been counted before.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::chance::{Frequencies, NEGLIGIBLE_ROWS, are_rounded_differently, grid};
use crate::entry::{Entry, NO_ID, NO_LABEL};
use crate::error::Overlap;

/// Rows are taken as new only if at most this share of those that could be repeats equal a counted row.
const MOST_EQUAL: f64 = 0.75;

/// For each delivered row, the counted row that it repeats.
pub(crate) type Partners = Vec<Option<usize>>;

/// Whether no two rows with one key differ, so that the keys can be ids.
pub(crate) fn are_ids(entries: &[Entry]) -> bool {
    let mut firsts = HashMap::with_capacity(entries.len());
    entries.iter().filter(|entry| entry.key != NO_ID).all(|entry| {
        let row = (entry.scores, entry.count);
        *firsts.entry(entry.key).or_insert(row) == row
    })
}

/// For each row, the first that has its id.
pub(crate) fn firsts_by_id(entries: &[Entry]) -> Vec<usize> {
    let mut firsts = HashMap::with_capacity(entries.len());
    let first = |(row, entry): (usize, &Entry)| {
        if entry.key == NO_ID { row } else { *firsts.entry(entry.key).or_insert(row) }
    };
    entries.iter().enumerate().map(first).collect()
}

/// As [`WholeRows::find`], which is left the rows whose id is blank. A row with a known id must have that row's
/// scores, but for rounding.
pub(crate) fn by_id(
    known: &[Entry],
    new: &[Entry],
    whole_rows: WholeRows,
) -> Result<(Partners, usize), Overlap> {
    let blanks = |entries: &[Entry]| -> (Vec<Entry>, Vec<usize>) {
        entries.iter().copied().zip(0..).filter(|(entry, _)| entry.key == NO_ID).unzip()
    };
    let (known_blanks, places) = blanks(known);
    let (of_blanks, equal) = whole_rows.find(&known_blanks, &blanks(new).0)?;
    let mut of_blanks = of_blanks.into_iter();

    let decimals = grid(known).min(grid(new));
    let rounding = (5.0 / 10f64.powi(i32::from(decimals))).clamp(0.001, 0.1);
    let of_id: HashMap<u64, usize> = known.iter().map(|entry| entry.key).zip(0..).collect();
    let partner = |entry: &Entry| match of_id.get(&entry.key) {
        _ if entry.key == NO_ID => Ok(of_blanks.next().flatten().map(|blank| places[blank])),
        Some(&index) if !known[index].is_like(entry, rounding) => Err(Overlap::ReusedIds),
        found => Ok(found.copied()),
    };
    Ok((new.iter().map(partner).collect::<Result<_, _>>()?, equal))
}

/// How to compare rows that have no ids.
#[derive(Clone, Copy)]
pub(crate) struct WholeRows {
    /// Whether both sides have the same other columns. If not, only times and scores are compared.
    pub(crate) has_keys: bool,
    /// See [`frequency_of_coarse`](crate::chance::frequency_of_coarse).
    pub(crate) of_coarse: f64,
}

impl WholeRows {
    fn group(self, entry: &Entry) -> (u64, u32) {
        (if self.has_keys { entry.key } else { 0 }, entry.time)
    }

    fn row(self, entry: &Entry) -> ((u64, u32), u32) {
        (self.group(entry), entry.scores)
    }

    /// Pairs equal rows as far as they go. A label keeps its row, and a new one takes a row that has none.
    pub(crate) fn pair(self, known: &[Entry], new: &[Entry]) -> Partners {
        let mut partners = vec![None; new.len()];
        let with_label =
            |entry: &Entry| (entry.label != NO_LABEL).then(|| (self.row(entry), entry.label));
        let if_labelled = |is_wanted: bool| {
            move |entry: &Entry| ((entry.label != NO_LABEL) == is_wanted).then(|| self.row(entry))
        };
        let any = |entry: &Entry| Some(self.row(entry));
        pair_by(&mut partners, known, with_label, new, with_label);
        pair_by(&mut partners, known, if_labelled(false), new, if_labelled(true));
        pair_by(&mut partners, known, any, new, any);
        partners
    }

    /// The repeats, and how many other rows equal a counted one by chance.
    pub(crate) fn find(self, known: &[Entry], new: &[Entry]) -> Result<(Partners, usize), Overlap> {
        let frequencies = Frequencies::new([known, new], self.of_coarse);
        let in_order = self.longest_overlap(known, new).filter(|&(start, length)| {
            frequencies.is_rare_order(&new[..length], if start == 0 { 1 } else { known.len() })
        });
        let (end, length) = in_order.unwrap_or((known.len(), 0));
        let mut partners = Vec::from_iter((end..end + length).map(Some));
        let (known, new) = (&known[..end], &new[length..]);

        let agreement = frequencies.agreement(known, new, |entry| self.group(entry));
        let mut paired = self.pair(known, new);
        if !agreement.has_repeats {
            let has_all_known = paired.iter().flatten().count() == known.len();
            // Sharing a time with a counted row is ordinary. Sharing a key that no two of those share is not.
            let keys: HashSet<u64> = known.iter().map(|entry| self.group(entry).0).collect();
            let rows = if keys.len() == known.len() { agreement.candidates } else { new.len() };
            let is_clearly_new =
                !has_all_known && agreement.equal as f64 <= MOST_EQUAL * rows as f64;
            if !(agreement.equal == 0 || is_clearly_new || in_order.is_some()) {
                return Err(Overlap::Coarse);
            }
            paired.fill(None);
        }

        let (known, new) = unpaired(known, new, &paired);
        let left = frequencies.agreement(&known, &new, |entry| self.group(entry));
        if agreement.has_repeats && left.expected >= NEGLIGIBLE_ROWS {
            return Err(Overlap::Coarse);
        }
        self.check_changed(
            &frequencies,
            &known,
            &new,
            agreement.has_repeats || in_order.is_some(),
        )?;
        partners.extend(paired);
        Ok((partners, left.equal))
    }

    /// Refuses rows that seem new only because their scores, times or other columns were written differently.
    fn check_changed(
        self,
        frequencies: &Frequencies,
        known: &[Entry],
        new: &[Entry],
        are_among_repeats: bool,
    ) -> Result<(), Overlap> {
        let [coarse_known, coarse_new] =
            [known, new].map(|entries| Vec::from_iter(entries.iter().map(Entry::coarse)));
        let coarse = Frequencies::new([&coarse_known, &coarse_new], self.of_coarse).agreement(
            &coarse_known,
            &coarse_new,
            |entry| self.group(entry),
        );
        let is_near = coarse.is_decisive || (are_among_repeats && coarse.has_repeats);
        let roundness = |entries: &[Entry]| entries.iter().map(|entry| entry.roundness).min();
        let has_other_times = roundness(known) != roundness(new)
            && frequencies.agreement(known, new, |_| ()).is_decisive;
        if is_near
            || has_other_times
            || (coarse.candidates > 0 && are_rounded_differently(known, new))
        {
            return Err(Overlap::Rounded);
        }
        if self.has_keys && frequencies.agreement(known, new, |entry| entry.time).is_decisive {
            return Err(Overlap::OtherColumns);
        }
        Ok(())
    }

    /// The start and length of the longest run of counted rows with which the new ones begin, and that goes
    /// to the end of either. It is the search of Knuth, Morris and Pratt.
    fn longest_overlap(self, known: &[Entry], new: &[Entry]) -> Option<(usize, usize)> {
        let extended = |borders: &[usize], mut length: usize, entry: &Entry| {
            while length > 0 && self.row(&new[length]) != self.row(entry) {
                length = borders[length - 1];
            }
            length + usize::from(self.row(&new[length]) == self.row(entry))
        };
        let mut borders = vec![0];
        for entry in new.get(1..)? {
            borders.push(extended(&borders, borders[borders.len() - 1], entry));
        }
        let mut length = 0;
        for (index, entry) in known.iter().enumerate() {
            length = extended(&borders, length, entry);
            if length == new.len() {
                return Some((index + 1 - length, length));
            }
        }
        Some((known.len() - length, length))
    }
}

/// Gives each row that has no partner yet a free one with its key.
fn pair_by<K: Eq + Hash>(
    partners: &mut Partners,
    known: &[Entry],
    of_known: impl Fn(&Entry) -> Option<K>,
    new: &[Entry],
    of_new: impl Fn(&Entry) -> Option<K>,
) {
    let is_taken = taken(known, partners);
    let mut free: HashMap<K, Vec<usize>> = HashMap::new();
    for index in (0..known.len()).rev().filter(|&index| !is_taken[index]) {
        if let Some(key) = of_known(&known[index]) {
            free.entry(key).or_default().push(index);
        }
    }
    for (partner, entry) in partners.iter_mut().zip(new) {
        *partner = partner.or_else(|| free.get_mut(&of_new(entry)?)?.pop());
    }
}

fn taken(known: &[Entry], partners: &Partners) -> Vec<bool> {
    let mut is_taken = vec![false; known.len()];
    for &index in partners.iter().flatten() {
        is_taken[index] = true;
    }
    is_taken
}

fn unpaired(known: &[Entry], new: &[Entry], partners: &Partners) -> (Vec<Entry>, Vec<Entry>) {
    let known = known.iter().zip(taken(known, partners)).filter(|(_, is_taken)| !is_taken);
    let new = new.iter().zip(partners).filter(|(_, partner)| partner.is_none());
    (known.map(|(entry, _)| *entry).collect(), new.map(|(entry, _)| *entry).collect())
}
