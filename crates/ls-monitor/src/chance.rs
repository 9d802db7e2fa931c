//! Whether rows are equal by chance.
//!
//! Two rows that agree in all but their scores may be different rows. They then have equal scores with the
//! frequency of those scores among all rows. Rows are repeats if they are equal far more often than that.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use ls_core::Posteriors;

use crate::entry::{Entry, MOST_DECIMALS, hash_of_scores};

/// Chance is ruled out at this many nats, which is about 1 in 100,000.
const DECISIVE: f64 = 11.5;

/// If fewer rows than this are expected to be equal by chance, none is taken to be.
pub(crate) const NEGLIGIBLE_ROWS: f64 = 0.02;

/// The frequency of a score that is not rounded, given that it is hashed at single precision.
const UNROUNDED: f64 = 1e-8;

/// Scores are rounded to the fewest decimals that this share of the rows have. Rows of several classes
/// lose their round values if they do not sum to 1.
const ROUND_SHARE: f64 = 0.2;

/// How often each row of scores comes, in a period's counted rows and a delivery's together.
pub(crate) struct Frequencies {
    counts: HashMap<u32, [u32; 2]>,
    rows: f64,
    /// The frequency of one that has come only once.
    of_single: f64,
}

/// What the delivered rows that have a counterpart in all but their scores show.
#[derive(Default)]
pub(crate) struct Agreement {
    pub(crate) candidates: usize,
    /// How many of them have a counterpart's scores too, and how many chance would give.
    pub(crate) equal: usize,
    pub(crate) expected: f64,
    /// Whether chance is ruled out, and whether at least a repeat is far likelier.
    pub(crate) is_decisive: bool,
    pub(crate) has_repeats: bool,
}

/// The frequency of each score of a classifier that gives few different ones, and otherwise 0.
pub(crate) fn frequency_of_coarse(holdout: &Posteriors) -> f64 {
    let different = holdout.rows().map(hash_of_scores).collect::<HashSet<_>>().len();
    if 2 * different <= holdout.n_rows() { 1.0 / different as f64 } else { 0.0 }
}

impl Frequencies {
    pub(crate) fn new(sides: [&[Entry]; 2], of_coarse: f64) -> Self {
        let mut counts: HashMap<u32, [u32; 2]> = HashMap::new();
        for (side, entries) in sides.into_iter().enumerate() {
            for entry in entries {
                counts.entry(entry.scores).or_default()[side] += 1;
            }
        }
        let with_count =
            |count: u32| counts.values().flatten().filter(|&&found| found == count).count() as f64;
        let sizes = sides.map(|entries| entries.len() as f64);
        let pairs: f64 = sizes.iter().map(|rows| rows * (rows - 1.0) / 2.0).sum();
        // Good and Turing's estimate, from each side alone, since a repeat is no twin.
        let seen = (with_count(2) + 1.0) / pairs * (sizes[0] + sizes[1]) / with_count(1);
        let of_grid = match grid(sides[0]).max(grid(sides[1])) {
            decimals @ ..=MOST_DECIMALS => 2.0 / 10f64.powi(i32::from(decimals)),
            _ => UNROUNDED,
        };
        let of_single = if with_count(2) > 0.0 { seen } else { seen.min(of_grid.max(of_coarse)) };
        let rows = counts.values().map(|[a, b]| f64::from(*a.max(b))).sum();
        // It is doubled, since it may rest on a few twins.
        Self { counts, rows, of_single: (2.0 * of_single).min(1.0) }
    }

    /// That of a row's scores among the other rows, if any has them.
    fn of_common(&self, entry: &Entry) -> Option<f64> {
        let [a, b] = self.counts[&entry.scores];
        (a.max(b) > 1).then(|| f64::from(a.max(b) - 1) / (self.rows - 1.0))
    }

    fn of(&self, entry: &Entry) -> f64 {
        self.of_common(entry).unwrap_or(self.of_single)
    }

    /// `group` gives all of a row but its scores.
    pub(crate) fn agreement<G: Eq + Hash>(
        &self,
        known: &[Entry],
        new: &[Entry],
        group: impl Fn(&Entry) -> G,
    ) -> Agreement {
        let mut sizes: HashMap<G, i32> = HashMap::new();
        for entry in known {
            *sizes.entry(group(entry)).or_default() += 1;
        }
        let whole: HashSet<_> = known.iter().map(|entry| (group(entry), entry.scores)).collect();
        let (mut all, mut singles) = (Agreement::default(), Agreement::default());
        // The surprise of the latest run of equal rows, and the most of any run.
        let (mut run, mut longest) = (0.0, 0.0f64);
        for entry in new {
            let Some(&size) = sizes.get(&group(entry)) else { continue };
            let chance = 1.0 - (1.0 - self.of(entry)).powi(size);
            let is_equal = whole.contains(&(group(entry), entry.scores));
            all.add(chance, is_equal);
            if self.of_common(entry).is_none() {
                singles.add(chance, is_equal);
            }
            run = if is_equal { run - chance.ln() } else { 0.0 };
            longest = longest.max(run);
        }
        let has_run = longest > DECISIVE + (1.0 + all.candidates as f64).ln();
        let is_decisive = has_run || all.surprise().max(singles.surprise()) > DECISIVE;
        let is_unlikely = |found: &Agreement| found.equal > 0 && found.expected < NEGLIGIBLE_ROWS;
        Agreement {
            is_decisive,
            has_repeats: is_decisive || is_unlikely(&all) || is_unlikely(&singles),
            ..all
        }
    }

    /// Whether rows would seldom come in this order by chance, at any of so many places. Only changes of
    /// score count, since a file may be sorted.
    pub(crate) fn is_rare_order(&self, rows: &[Entry], places: usize) -> bool {
        let changes = rows.windows(2).filter(|pair| pair[0].scores != pair[1].scores);
        let surprise: f64 = changes.map(|pair| -self.of(&pair[1]).ln()).sum();
        surprise > DECISIVE + (places as f64).ln()
    }
}

impl Agreement {
    fn add(&mut self, chance: f64, is_equal: bool) {
        self.candidates += 1;
        self.equal += usize::from(is_equal);
        self.expected += chance;
    }

    /// Of so many equal rows, in nats, by Chernoff's bound on a binomial tail.
    fn surprise(&self) -> f64 {
        let (rows, equal) = (self.candidates as f64, self.equal as f64);
        let term =
            |seen: f64, expected: f64| if seen > 0.0 { seen * (seen / expected).ln() } else { 0.0 };
        let surprise = term(equal, self.expected) + term(rows - equal, rows - self.expected);
        if equal > self.expected { surprise } else { 0.0 }
    }
}

/// The number of rows with at most so many decimals, and of all rows. Scores of 0 and 1 show nothing.
fn round_rows(entries: &[Entry], decimals: u8) -> [f64; 2] {
    [decimals, u8::MAX].map(|most| {
        entries.iter().filter(|entry| (1..=most).contains(&entry.decimals)).count() as f64
    })
}

/// The decimals that these rows are rounded to.
pub(crate) fn grid(entries: &[Entry]) -> u8 {
    let is_round = |decimals: &u8| {
        let [round, rows] = round_rows(entries, *decimals);
        round > ROUND_SHARE * rows
    };
    (1..=MOST_DECIMALS).find(is_round).unwrap_or(MOST_DECIMALS + 1)
}

/// Whether one side is clearly rounded to fewer decimals than the other.
pub(crate) fn are_rounded_differently(known: &[Entry], new: &[Entry]) -> bool {
    let decimals = grid(known).min(grid(new)).min(MOST_DECIMALS);
    let [[a, of_a], [b, of_b]] = [known, new].map(|entries| round_rows(entries, decimals));
    let (fewer, more) = ((a / of_a).min(b / of_b), (a / of_a).max(b / of_b));
    let share = (a + b) / (of_a + of_b);
    let variance = share * (1.0 - share) * (1.0 / of_a + 1.0 / of_b);
    4.0 * fewer < more && (more - fewer).powi(2) > 2.0 * DECISIVE * variance
}
