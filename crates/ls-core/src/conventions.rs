//! What scores and class names mean when nobody says.

use ndarray::ArrayRef2;

use crate::matching::value;
use crate::posteriors::Posteriors;

const NEGATIVE_AND_POSITIVE: [[&str; 2]; 7] = [
    ["false", "true"],
    ["no", "yes"],
    ["n", "y"],
    ["f", "t"],
    ["neg", "pos"],
    ["negative", "positive"],
    ["fail", "pass"],
];

/// A few lone logits may all lie between 0 and 1 by chance. This many do not.
const FEWEST_TELLING_ROWS: usize = 10;

/// Of two classes, the one that convention calls positive: the greater number, true, yes, or pass.
///
/// ```
/// assert_eq!(ls_core::conventional_positive(&["Yes", "No"]), Some(0));
/// assert_eq!(ls_core::conventional_positive(&["-1", "+1"]), Some(1));
/// assert_eq!(ls_core::conventional_positive(&["cat", "dog"]), None);
/// ```
pub fn conventional_positive(names: &[impl AsRef<str>]) -> Option<usize> {
    let numbers: Option<Vec<f64>> = names.iter().map(|name| value(name.as_ref())).collect();
    if let Some(numbers) = numbers {
        return (0..numbers.len()).max_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
    }
    let position =
        |word: &str| names.iter().position(|name| name.as_ref().eq_ignore_ascii_case(word));
    NEGATIVE_AND_POSITIVE
        .iter()
        .find_map(|[negative, positive]| position(negative).and(position(positive)))
}

/// Whether scores that are said to be logits are more likely probabilities. They have a column
/// for each class, or one for two classes.
///
/// ```
/// use ls_core::ndarray::array;
///
/// assert!(ls_core::look_like_probabilities(&array![[0.25, 0.75]]));
/// assert!(!ls_core::look_like_probabilities(&array![[0.25, 0.5]]));
/// ```
pub fn look_like_probabilities(scores: &ArrayRef2<f64>) -> bool {
    if scores.ncols() == 1 {
        return scores.nrows() >= FEWEST_TELLING_ROWS
            && scores.iter().all(|score| (0.0..=1.0).contains(score));
    }
    Posteriors::new(scores.to_owned()).is_ok()
}
