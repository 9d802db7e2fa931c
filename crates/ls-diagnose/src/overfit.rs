//! Signs that a classifier was trained on the rows of its holdout.

use ls_quantify::Holdout;

/// With this many narrow escapes from ruling out the label, a holdout should have some failures.
const NARROW_ESCAPES: usize = 30;

/// A full tree is certain of its training rows, but for a few with equal features and other labels.
const NEARLY_ALL: f64 = 0.99;

/// A classifier that errs once in 100 rows gets so many right once in 150 holdouts. Fewer may be luck.
const BEYOND_LUCK: f64 = 500.0;

/// A classifier is too right if its scores promise this many times its errors, and it has at most this share of them.
const TOO_RIGHT: f64 = 10.0;
const FEW_ERRORS: f64 = 0.02;

/// What a holdout shows by itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overfit {
    /// Trees and neighbours give a row that they have seen at least one vote for its own label. On new rows, no vote
    /// is about as common as the fewest votes.
    pub(crate) is_memorised: bool,
    /// Whether that holds in too many rows for luck.
    pub(crate) is_plain: bool,
    /// Boosted trees and networks err on few of their training rows, even those of which they are unsure. So does a
    /// good classifier that is timid, so this is no evidence by itself.
    pub(crate) is_too_right: bool,
}

impl Overfit {
    pub(crate) fn of(holdout: &Holdout) -> Self {
        let rows = || holdout.posteriors().rows().zip(holdout.labels());
        let of_labels = || rows().map(|(row, &label)| row[label]);
        let n_rows = holdout.n_rows() as f64;
        let values = holdout.posteriors().as_slice();

        let are_many =
            |count: f64| count * holdout.effective_rows() / n_rows >= NARROW_ESCAPES as f64;
        // A weighted holdout repeats its rows, which is no further evidence.
        let are_enough = |count: usize| match holdout.has_dependent_rows() {
            true => are_many(count as f64),
            false => count >= NARROW_ESCAPES,
        };

        let one_vote = values.iter().copied().filter(|&value| value > 0.0).fold(1.0, f64::min);
        let certain = of_labels().filter(|&value| value == 1.0).count();
        let is_full_tree = are_enough(certain) && certain as f64 >= NEARLY_ALL * n_rows;
        // Where neighbours tie, more of them vote, and one vote is worth less.
        let escapes = of_labels().filter(|&value| value < (2.0 * one_vote).min(1.0)).count();
        let is_memorised = values.contains(&0.0)
            && of_labels().all(|value| value > 0.0)
            && (is_full_tree || are_enough(escapes));

        let (mut errors, mut promised) = (0.0, 0.0);
        for (row, &label) in rows() {
            let largest = row.iter().copied().fold(0.0, f64::max);
            errors += f64::from(row[label] < largest);
            promised += 1.0 - largest;
        }
        // A score of a half between two certain ones is a judge's "unsure", and no single vote.
        let has_votes = one_vote < 0.5;
        Self {
            is_memorised,
            is_plain: is_memorised
                && match is_full_tree {
                    true => holdout.effective_rows() >= BEYOND_LUCK,
                    false => has_votes && are_many(escapes as f64),
                },
            is_too_right: TOO_RIGHT * errors <= promised
                && errors <= FEW_ERRORS * n_rows
                && are_many(promised),
        }
    }
}
