//! The scores of a coarse classifier, such as a small tree or any model of a few categories.
//!
//! Its rows lie in lumps. A refit moves each lump a little, and so whole lumps cross the edges of the
//! tests' cells. That says nothing about the classes, and it shows in scores that the holdout never has.

use ls_quantify::Holdout;

/// Surer rows than this are often equal by rounding alone, whatever the classifier.
const SATURATED: f64 = 0.999;

/// The same classifier gives a new score about as often as a holdout row has a score of its own
/// (Good 1953). A coarse one does so for at most this share of the rows.
const MOST_SINGLE: f64 = 0.1;

/// A batch with this share of new scores, and so many rows of them, has come from another classifier.
const NEW_SHARE: f64 = 0.25;
const NEW_ROWS: f64 = 10.0;

/// The confidences that the holdout has, in order.
#[derive(Debug)]
pub(crate) struct CoarseScores(Vec<f64>);

impl CoarseScores {
    /// `None` unless nearly all of the holdout's confidences repeat, in rows that are no copies.
    pub(crate) fn find(holdout: &Holdout, confidences: impl Iterator<Item = f64>) -> Option<Self> {
        let mut values = Vec::from_iter(confidences.filter(|&value| value < SATURATED));
        values.sort_unstable_by(f64::total_cmp);
        let single = values.chunk_by(|a, b| a == b).filter(|equal| equal.len() == 1).count();
        let is_coarse = (single as f64) < MOST_SINGLE * values.len() as f64;
        values.dedup();
        (is_coarse && !holdout.has_duplicates()).then_some(Self(values))
    }

    pub(crate) fn is_new(&self, confidence: f64) -> bool {
        confidence < SATURATED
            && self.0.binary_search_by(|value| value.total_cmp(&confidence)).is_err()
    }
}

/// Whether a batch of so many rows, with this share of new scores, has come from another classifier.
pub(crate) fn is_rescored(new_share: f64, rows: f64) -> bool {
    new_share >= NEW_SHARE && new_share * rows >= NEW_ROWS
}
