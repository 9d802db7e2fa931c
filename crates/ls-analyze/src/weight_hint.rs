/// Words that name a column of counts or weights, alone or as the last word of its name.
const WORDS: [&str; 8] = ["w", "wt", "n", "cnt", "count", "counts", "freq", "frequency"];

/// Those that do so anywhere in a name, as in `pweight` or `WGT_FINAL`.
const STEMS: [&str; 2] = ["weight", "wgt"];

/// Whether a column that came beside a target's scores looks like counts or sampling weights: a
/// telling name, over numbers that are not negative and not all 1. Leaving such a column unused
/// deserves a warning.
///
/// ```
/// use ls_analyze::looks_like_weights;
///
/// assert!(looks_like_weights("sample_weight", &[0.5, 2.0]));
/// assert!(!looks_like_weights("age", &[31.0, 64.0]));
/// ```
pub fn looks_like_weights(name: &str, values: &[f64]) -> bool {
    let name = name.to_lowercase();
    let last_word = name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let is_named = WORDS.contains(&last_word) || STEMS.iter().any(|stem| name.contains(stem));
    is_named && values.iter().all(|&value| value >= 0.0) && values.iter().any(|&value| value != 1.0)
}
