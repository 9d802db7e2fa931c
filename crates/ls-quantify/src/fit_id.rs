use crate::holdout::Holdout;

/// An odd number near 2⁶⁴ / φ. Multiplying by it spreads each bit, and loses none.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A hash of a method, its settings and its holdout, which keeps apart the summaries of
/// different fits.
///
/// Stored summaries hold it, so what each method puts into it, the order of its enums' variants
/// included, is part of their format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FitId(pub(crate) u64);

impl FitId {
    /// Of rows that no fit has encoded.
    pub(crate) const NONE: Self = Self(0);

    /// Identifies a fit. Give a float among the `settings` as its bits.
    pub fn new(holdout: &Holdout, method: &str, settings: &[u64]) -> Self {
        // A calibrated holdout is known by its origin, since its last bits depend on the processor.
        let rows = holdout.calibration().map_or_else(|| Self::of_rows(holdout), Self);
        rows.mix(holdout.train_prior().iter().map(|share| share.to_bits()))
            .mix(method.bytes().map(u64::from))
            .mix(settings.iter().copied())
    }

    fn of_rows(holdout: &Holdout) -> Self {
        Self::NONE
            .mix(holdout.posteriors().as_slice().iter().map(|value| value.to_bits()))
            .mix(holdout.labels().iter().map(|&label| label as u64))
    }

    fn mix(self, words: impl Iterator<Item = u64>) -> Self {
        let mut hash = !self.0;
        for word in words {
            hash = (hash ^ word).wrapping_mul(MULTIPLIER).rotate_left(29);
        }
        Self(hash)
    }
}
