//! The decisions that a deployed model made, where they are not simply its most probable classes.
//!
//! The target shows how often the model takes its first choice, its second and so on, at each margin between
//! the first two. The holdout's rows are decided on at those rates, and their labels give the performance.

use std::collections::BTreeMap;

use ls_core::Posteriors;

/// The margin is the log ratio of the two largest probabilities, in so many bins of this width.
const BINS: u64 = 32;
const BIN_WIDTH: f64 = 0.2;

/// With more classes than this, rows are told apart by their first choice and not by their second.
const FEW_CLASSES: usize = 4;

/// A key has the cell, and then so many bits for the rank of the decided class.
const RANK_BITS: u32 = 16;

/// The weight of the rows in each cell that were decided for the class of each rank.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize, serde::Serialize))]
pub struct OwnDecisions(BTreeMap<u64, f64>);

impl OwnDecisions {
    /// Adds a row with these probabilities, which was decided for this class.
    pub fn add(&mut self, scores: &[f64], decision: usize, mass: f64) {
        let is_before = |class: &usize| by_rank(scores, *class, decision).is_lt();
        let rank = (0..scores.len()).filter(is_before).count() as u64;
        if mass > 0.0 {
            *self.0.entry(cell(scores) << RANK_BITS | rank).or_default() += mass;
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        for (&key, mass) in &other.0 {
            *self.0.entry(key).or_default() += mass;
        }
    }

    /// Whether any row was decided for another class than its most probable.
    pub(crate) fn differ(&self) -> bool {
        self.0.keys().any(|&key| rank(key) > 0)
    }

    /// For these rows, each one's number with a class and the chance of that decision.
    pub(crate) fn chances(&self, rows: &Posteriors) -> Vec<(usize, usize, f64)> {
        let mut chances = Vec::new();
        for (row, scores) in rows.rows().enumerate() {
            let masses = self.nearest(cell(scores)).unwrap_or_else(|| vec![(0, 1.0)]);
            let total: f64 = masses.iter().map(|(_, mass)| mass).sum();
            let mut classes = Vec::from_iter(0..scores.len());
            for (rank, mass) in masses.into_iter().filter(|(rank, _)| *rank < scores.len()) {
                let (_, class, _) =
                    classes.select_nth_unstable_by(rank, |&a, &b| by_rank(scores, a, b));
                chances.push((row, *class, mass / total));
            }
        }
        chances
    }

    /// The ranks and their weights in the cell with the same choices and the nearest margin that has any row.
    fn nearest(&self, cell: u64) -> Option<Vec<(usize, f64)>> {
        let cells = |start: u64, end: u64| self.0.range(start << RANK_BITS..end << RANK_BITS);
        let first = cell - cell % BINS;
        let sides = [cells(cell, first + BINS).next(), cells(first, cell).next_back()];
        let found = sides
            .into_iter()
            .flatten()
            .map(|(key, _)| key >> RANK_BITS)
            .min_by_key(|found| found.abs_diff(cell))?;
        Some(cells(found, found + 1).map(|(&key, &mass)| (rank(key), mass)).collect())
    }

    /// Little-endian words: each key, and then its weight.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .flat_map(|(key, mass)| [key.to_le_bytes(), mass.to_le_bytes()])
            .flatten()
            .collect()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let entry = |pair: &[[u8; 8]]| {
            let mass = f64::from_le_bytes(*pair.get(1)?);
            (mass > 0.0 && mass.is_finite()).then(|| (u64::from_le_bytes(pair[0]), mass))
        };
        bytes.as_chunks().0.chunks(2).map(entry).collect::<Option<_>>().map(Self)
    }
}

fn rank(key: u64) -> usize {
    (key % (1 << RANK_BITS)) as usize
}

/// The more probable class first, or of equal ones the earlier.
fn by_rank(scores: &[f64], a: usize, b: usize) -> std::cmp::Ordering {
    scores[b].total_cmp(&scores[a]).then(a.cmp(&b))
}

fn cell(scores: &[f64]) -> u64 {
    let best = |besides: Option<usize>| {
        let classes = (0..scores.len()).filter(|&class| Some(class) != besides);
        classes.min_by(|&a, &b| by_rank(scores, a, b)).unwrap_or(0)
    };
    let first = best(None);
    let second = best(Some(first));
    let bin = ((scores[first] / scores[second]).ln() / BIN_WIDTH) as u64;
    let choices = first * FEW_CLASSES + if scores.len() <= FEW_CLASSES { second } else { 0 };
    choices as u64 * BINS + bin.min(BINS - 1)
}
