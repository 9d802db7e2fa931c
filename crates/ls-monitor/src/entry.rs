//! What is kept of one row, to know it if it comes again.

/// Scores with more decimals than this are taken as not rounded.
pub(crate) const MOST_DECIMALS: u8 = 7;

/// The label of a row that has none.
pub(crate) const NO_LABEL: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry {
    /// Hashes of its id or its other columns, of its time, and of its scores.
    pub(crate) key: u64,
    pub(crate) time: u32,
    pub(crate) scores: u32,
    /// The summed probability of every second class, which rounding hardly changes.
    level: u16,
    /// The label that has been counted for it.
    pub(crate) label: u16,
    /// The most decimals of any of its scores.
    pub(crate) decimals: u8,
    /// The last byte of the number of rows that it stands for.
    pub(crate) count: u8,
}

impl Entry {
    pub(crate) const BYTES: usize = 22;

    pub(crate) fn new(
        key: u64,
        instant: i64,
        scores: &[f64],
        label: Option<usize>,
        count: f64,
    ) -> Self {
        Self {
            key,
            time: hash([instant as u64].into_iter()) as u32,
            scores: hash_of_scores(scores),
            level: (scores.iter().step_by(2).sum::<f64>() * f64::from(u16::MAX)) as u16,
            label: label.map_or(NO_LABEL, |label| label as u16),
            decimals: scores.iter().fold(0, |most, &score| decimals(score, most)),
            count: count as u64 as u8,
        }
    }

    /// Whether the two could be one row, if rounding may have moved a probability so far.
    pub(crate) fn is_like(&self, other: &Self, rounding: f64) -> bool {
        let gap = f64::from(self.level.abs_diff(other.level)) / f64::from(u16::MAX);
        gap <= rounding && self.count == other.count
    }

    pub(crate) fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.key.to_le_bytes());
        bytes.extend(self.time.to_le_bytes());
        bytes.extend(self.scores.to_le_bytes());
        bytes.extend(self.level.to_le_bytes());
        bytes.extend(self.label.to_le_bytes());
        bytes.extend([self.decimals, self.count]);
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
            count: bytes[21],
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
