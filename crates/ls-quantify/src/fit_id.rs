use ls_kernels::mix;

use crate::holdout::Holdout;

/// A hash of a method, its settings and its holdout, which keeps apart the summaries of
/// different fits.
///
/// Stored summaries hold it, so what each method puts into it, the order of its enums' variants
/// included, is part of their format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FitId(pub u64);

impl FitId {
    /// Of rows that no fit has encoded.
    pub(crate) const NONE: Self = Self(0);

    /// Identifies a fit. Give a float among the `settings` as its bits.
    pub fn new(holdout: &Holdout, method: &str, settings: &[u64]) -> Self {
        let hash =
            mix(holdout.identity(), holdout.train_prior().iter().map(|share| share.to_bits()));
        let hash = mix(hash, method.bytes().map(u64::from));
        Self(mix(hash, settings.iter().copied()))
    }
}
