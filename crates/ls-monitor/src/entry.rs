//! What is kept of one row, to know it if it comes again.

/// Scores with more decimals than this are taken as not rounded.
pub(crate) const MOST_DECIMALS: u8 = 7;

/// The label of a row that has none.
pub(crate) const NO_LABEL: u16 = u16::MAX;

/// The key of a row whose id is blank.
pub(crate) const NO_ID: u64 = 0;

/// The microseconds of a millisecond, a second, a minute, an hour and a day.
const UNITS: [i64; 5] = [1_000, 1_000_000, 60_000_000, 3_600_000_000, 86_400_000_000];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry {
    /// Hashes of its id or its other columns, of its time, and of its scores.
    pub(crate) key: u64,
    pub(crate) time: u32,
    pub(crate) scores: u32,
    /// Its mean of a number from 0 to 1 that each class has, which rounding hardly changes.
    level: u16,
    /// The label that has been counted for it.
    pub(crate) label: u16,
    /// The most decimals of any of its scores.
    pub(crate) decimals: u8,
    /// How many of the [`UNITS`] its time is a whole number of.
    pub(crate) roundness: u8,
    /// A hash of the number of rows that it stands for.
    pub(crate) count: u16,
}

impl Entry {
    pub(crate) const BYTES: usize = 24;

    pub(crate) fn new(
        key: u64,
        instant: i64,
        scores: &[f64],
        label: Option<usize>,
        count: f64,
    ) -> Self {
        // Steps of the golden ratio keep the classes' numbers apart.
        let term =
            |(class, score): (usize, &f64)| score * f64::from((class as u16).wrapping_mul(40_503));
        Self {
            key,
            time: hash([instant as u64].into_iter()) as u32,
            scores: hash_of_scores(scores),
            level: scores.iter().enumerate().map(term).sum::<f64>() as u16,
            label: label.map_or(NO_LABEL, |label| label as u16),
            decimals: scores.iter().fold(0, |most, &score| decimals(score, most)),
            roundness: UNITS.iter().take_while(|&unit| instant % unit == 0).count() as u8,
            count: hash([count.to_bits()].into_iter()) as u16,
        }
    }

    /// Whether the two could be one row, if rounding may have moved a probability so far.
    pub(crate) fn is_like(&self, other: &Self, rounding: f64) -> bool {
        let gap = f64::from(self.level.abs_diff(other.level)) / f64::from(u16::MAX);
        gap <= rounding && self.count == other.count
    }

    /// The same row with scores that are equal to about four decimals.
    pub(crate) fn coarse(&self) -> Self {
        Self { scores: u32::from(self.level), decimals: 4, ..*self }
    }

    pub(crate) fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.key.to_le_bytes());
        bytes.extend(self.time.to_le_bytes());
        bytes.extend(self.scores.to_le_bytes());
        bytes.extend(self.level.to_le_bytes());
        bytes.extend(self.label.to_le_bytes());
        bytes.extend([self.decimals, self.roundness]);
        bytes.extend(self.count.to_le_bytes());
    }

    pub(crate) fn read(bytes: &[u8; Self::BYTES]) -> Self {
        let number = |start: usize, end: usize| {
            bytes[start..end].iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
        };
        Self {
            key: number(0, 8),
            time: number(8, 12) as u32,
            scores: number(12, 16) as u32,
            level: number(16, 18) as u16,
            label: number(18, 20) as u16,
            decimals: bytes[20],
            roundness: bytes[21],
            count: number(22, 24) as u16,
        }
    }
}

/// At single precision, since a file that is written again may have fewer digits.
pub(crate) fn hash_of_scores(scores: &[f64]) -> u32 {
    hash(scores.iter().map(|&score| u64::from((score as f32).to_bits()))) as u32
}

/// The two further words spread the last one over all the bits.
pub(crate) fn hash(words: impl Iterator<Item = u64>) -> u64 {
    ls_kernels::mix(0, words.chain([0, 0]))
}

/// The decimals of a score, or `least` if that is more.
fn decimals(score: f64, least: u8) -> u8 {
    let is_whole = |decimals: &u8| {
        let scale = 10f64.powi(i32::from(*decimals));
        let scaled = score * scale;
        (scaled - (scaled + 0.5) as u64 as f64).abs() < 1e-11 * scale
    };
    (least..=MOST_DECIMALS).find(is_whole).unwrap_or(MOST_DECIMALS + 1)
}
