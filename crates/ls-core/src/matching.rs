//! The one rule for when two labels name the same class.

use std::collections::HashMap;
use std::hash::Hash;

/// A float holds every whole number below this. A larger one may be an identifier, and is text.
const LARGEST_EXACT: f64 = 1e15;

/// Class names, to be found by the other spellings that files and programs give them.
///
/// | two labels | example | in one list | across two lists |
/// | --- | --- | --- | --- |
/// | one whole number, written plainly | `1`, `1.0`, `+1` | the same | the same |
/// | equal as numbers in any other way | `1.1`, `1.10`; `7`, `007` | different codes | the same, if only one name has that value |
/// | a truth value and its number | `True`, `true`, `1` | different | the same, if only one name has that value |
///
/// ```
/// use ls_core::LabelMatcher;
///
/// let classes = LabelMatcher::new(["1.1", "1.10", "2", "2.5"]);
/// assert_eq!(classes.find("1.10"), Some(1));
/// assert_eq!(classes.find("2.0"), Some(2));
/// assert_eq!(classes.find("2.50"), Some(3));
/// assert_eq!(classes.find("1.100"), None); // it could be either code
/// ```
#[derive(Clone, Debug, Default)]
pub struct LabelMatcher {
    ignores_case: bool,
    len: usize,
    by_name: Lookup<String>,
    by_key: Lookup<String>,
    by_value: Lookup<u64>,
}

impl LabelMatcher {
    /// A matcher for which letter case matters.
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::default().with(names)
    }

    /// A matcher for which `Cat` or `cat.` finds `cat`, unless both are among the names.
    pub fn ignoring_case(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { ignores_case: true, ..Self::default() }.with(names)
    }

    fn with(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        for name in names {
            self.push(name.as_ref());
        }
        self
    }

    /// Numbers the labels of one list in order of first appearance.
    pub fn number(labels: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<usize> {
        let mut matcher = Self::default();
        let mut numbers = Vec::new();
        for label in labels {
            let number = matcher.find_same(label.as_ref()).unwrap_or(matcher.len);
            if number == matcher.len {
                matcher.push(label.as_ref());
            }
            numbers.push(number);
        }
        numbers
    }

    /// Adds a name at the next position.
    pub fn push(&mut self, name: &str) {
        self.by_name.insert(name.to_owned(), self.len);
        self.by_key.insert(self.key(name), self.len);
        if let Some(value) = value(name).or_else(|| truth(name)) {
            self.by_value.insert(value.to_bits(), self.len);
        }
        self.len += 1;
    }

    /// The position of the class that a label from the same list as the names stands for.
    pub fn find_same(&self, label: &str) -> Option<usize> {
        self.by_name.get(label).or_else(|| self.by_key.get(&self.key(label)))
    }

    /// The position of the class that a label from elsewhere stands for.
    pub fn find(&self, label: &str) -> Option<usize> {
        self.find_same(label)
            .or_else(|| self.by_value.get(&value(label).or_else(|| truth(label))?.to_bits()))
    }

    fn key(&self, label: &str) -> String {
        match whole_number(label) {
            Some(digits) => digits,
            None if self.ignores_case => {
                let word =
                    label.strip_suffix('.').filter(|word| word.ends_with(char::is_alphabetic));
                word.unwrap_or(label).to_lowercase()
            }
            None => label.to_owned(),
        }
    }
}

/// Positions by key. A key that two positions share finds neither.
#[derive(Clone, Debug, Default)]
struct Lookup<K>(HashMap<K, Option<usize>>);

impl<K: Eq + Hash> Lookup<K> {
    fn insert(&mut self, key: K, position: usize) {
        self.0.entry(key).and_modify(|known| *known = None).or_insert(Some(position));
    }

    fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<usize>
    where
        K: std::borrow::Borrow<Q>,
    {
        *self.0.get(key)?
    }
}

/// The shortest spelling of a whole number that has no leading zero.
fn whole_number(label: &str) -> Option<String> {
    let number = plain_number(label);
    let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
    let digits = whole.strip_prefix(['+', '-']).unwrap_or(whole);
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    if !is_number || fraction.bytes().any(|byte| byte != b'0') {
        return None;
    }
    match digits {
        "0" => Some(digits.to_owned()),
        _ if digits.starts_with('0') => None,
        _ => Some(whole.trim_start_matches('+').to_owned()),
    }
}

pub(crate) fn value(label: &str) -> Option<f64> {
    let value: f64 = plain_number(label).parse().ok()?;
    // Adding 0 turns -0 into 0.
    (value.abs() < LARGEST_EXACT).then_some(value + 0.0)
}

fn truth(label: &str) -> Option<f64> {
    ["false", "true"].iter().position(|word| label.eq_ignore_ascii_case(word)).map(|bit| bit as f64)
}

/// The label with an ASCII minus and no commas: they group thousands, or are the decimal mark.
fn plain_number(label: &str) -> String {
    let label = label.replace('\u{2212}', "-");
    let whole = label.split('.').next().unwrap_or_default().trim_start_matches(['+', '-']);
    let has_groups =
        !whole.starts_with('0') && whole.split(',').skip(1).all(|group| group.len() == 3);
    label.replace(',', if has_groups { "" } else { "." })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_are_one_class_and_codes_are_not() {
        for (a, b) in
            [("1", "1.0"), ("+1", "1,00"), ("-0.0", "0"), ("\u{2212}2", "-2.0"), ("1,000", "1000")]
        {
            assert_eq!(LabelMatcher::new([a]).find_same(b), Some(0), "{a} {b}");
        }
        for (a, b) in [
            ("1.1", "1.10"),
            ("7", "007"),
            ("1e3", "1000"),
            ("0.5", "0,5"),
            ("True", "1"),
            ("0.0", "FALSE"),
            ("TRUE", "true"),
        ] {
            assert_eq!(LabelMatcher::new([a]).find_same(b), None, "{a} {b}");
            assert_eq!(LabelMatcher::new([a]).find(b), Some(0), "{a} {b}");
            assert_eq!(LabelMatcher::new([a, b]).find(b), Some(1), "{a} {b}");
        }
        for (a, b) in
            [("9007199254740992", "9007199254740993"), ("1", "-1"), ("inf", "infinity"), ("a", "A")]
        {
            assert_eq!(LabelMatcher::new([a]).find(b), None, "{a} {b}");
        }
    }

    #[test]
    fn case_is_ignored_only_where_one_name_fits() {
        let classes = LabelMatcher::ignoring_case(["Cat", "cat", "dog"]);
        assert_eq!(
            ["cat", "CAT", "DOG"].map(|label| classes.find(label)),
            [Some(1), None, Some(2)]
        );
    }
}
