//! Class names as files spell them. `ls-core` has the rule for when two are the same.

use std::collections::HashMap;

use ls_core::{Classes, LabelMatcher};

use crate::cell::canonical;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::input::Input;
use crate::limits::MAX_CLASSES;
use crate::lists::LABEL_MARK;
use crate::number::{self, Mark};
use crate::options::Setting;

/// A float holds every whole number below this. A larger one sorts as text.
const LARGEST_EXACT: f64 = 1e15;

/// Class names, found by any spelling: `1`, `1.0` and `+1`, or `Cat` and `cat`.
#[derive(Clone, Debug)]
pub(crate) struct ClassIndex {
    pub(crate) names: Vec<String>,
    matcher: LabelMatcher,
    /// By the names as R writes them. One that two classes share finds neither.
    mangled: HashMap<String, Option<usize>>,
}

impl ClassIndex {
    pub(crate) fn new(input: &Input, names: &[String]) -> Self {
        if input.options().case_sensitive {
            Self::with(LabelMatcher::default(), names)
        } else {
            Self::ignoring_case(names)
        }
    }

    pub(crate) fn ignoring_case(names: &[String]) -> Self {
        Self::with(LabelMatcher::ignoring_case([""; 0]), names)
    }

    /// The classes 0, 1, 2 and so on.
    pub(crate) fn numbered(n_classes: usize) -> Self {
        Self::ignoring_case(&Vec::from_iter((0..n_classes).map(|class| class.to_string())))
    }

    fn with(matcher: LabelMatcher, names: &[String]) -> Self {
        let mut index = Self { names: Vec::new(), matcher, mangled: HashMap::new() };
        for name in names {
            index.push(name);
        }
        index
    }

    pub(crate) fn push(&mut self, name: &str) {
        let word = canonical(name.trim().into());
        self.matcher.push(&word);
        self.mangled
            .entry(mangled(&word))
            .and_modify(|class| *class = None)
            .or_insert(Some(self.names.len()));
        self.names.push(name.to_owned());
    }

    /// The class of a label from another file or column.
    pub(crate) fn find(&self, text: &str) -> Option<usize> {
        let word = canonical(text.into());
        self.matcher.find(&word).or_else(|| self.matcher.find(undecorated(&word)?.1))
    }

    /// The class of a name that a tool made from a label, such as `red.fox` or `X1st`.
    pub(crate) fn find_mangled(&self, text: &str) -> Option<usize> {
        let find = |text: &str| self.mangled.get(&mangled(text)).copied().flatten();
        let unmarked = text.strip_prefix(LABEL_MARK).unwrap_or(text);
        let unprefixed =
            || text.strip_prefix('X').filter(|rest| !rest.starts_with(char::is_alphabetic));
        self.find(text).or_else(|| find(unmarked)).or_else(|| find(unprefixed()?))
    }

    /// The class of a label from the column that the names came from.
    pub(crate) fn find_same(&self, text: &str) -> Option<usize> {
        self.matcher.find_same(&canonical(text.into()))
    }

    pub(crate) fn has_all(&self, labels: &Self) -> bool {
        labels.names.iter().all(|label| self.find(label).is_some())
    }

    /// Whether some labels are numbers, and all among these [`numbered`](Self::numbered) classes.
    pub(crate) fn are_positions(&self, labels: &Self) -> bool {
        self.len() > 1 && labels.is_numeric() && self.has_all(labels)
    }

    pub(crate) fn len(&self) -> usize {
        self.names.len()
    }

    /// The names in ascending order: by value if all are numbers, and otherwise as text.
    pub(crate) fn sorted_names(&self) -> Vec<String> {
        let mut names = self.names.clone();
        names.sort();
        if self.is_numeric() {
            let value = |name: &String| numeric_value(name).unwrap_or(0.0);
            names.sort_by(|a, b| value(a).total_cmp(&value(b)));
        }
        names
    }

    /// The names in the order in which a classifier would give their scores. Labels such as `1:cat` and `2:dog` say so themselves.
    pub(crate) fn usual_order(&self) -> Vec<String> {
        let parts = self.names.iter().map(|name| undecorated(name));
        let Some(mut parts) = parts.collect::<Option<Vec<_>>>() else {
            return self.sorted_names();
        };
        parts.sort_unstable();
        let bare = Self::ignoring_case(&Vec::from_iter(parts.iter().map(|part| part.1.to_owned())));
        if parts.iter().all(|part| part.0.is_some()) { bare.names } else { bare.sorted_names() }
    }

    pub(crate) fn is_numeric(&self) -> bool {
        self.names.iter().all(|name| numeric_value(name).is_some())
    }

    /// Codes such as `1.1` and `1.10` may instead be one number, spelt in two ways.
    pub(crate) fn warn_of_equal_numbers(&self, input: &Input) {
        let mut earlier = LabelMatcher::default();
        for name in &self.names {
            if let Some(other) = earlier.find(name) {
                input.warn(format_args!(
                    "the labels {} and {} were taken for two classes; if they are one, spell them alike",
                    quoted(&self.names[other]),
                    quoted(name)
                ));
                return;
            }
            earlier.push(name);
        }
    }

    pub(crate) fn to_classes(&self, input: &Input) -> Result<Classes<String>> {
        if self.len() > MAX_CLASSES {
            return Err(too_many_classes(input));
        }
        Classes::new(self.names.iter().cloned()).map_err(|error| {
            input.error(ErrorKind::Columns, format_args!("{error}: {}", listed(&self.names)))
        })
    }
}

/// The position and the name in a label such as `3:fox`, `__label__fox` or `LABEL_3`.
fn undecorated(label: &str) -> Option<(Option<usize>, &str)> {
    if let Some(name) = label.strip_prefix(LABEL_MARK).or_else(|| label.strip_prefix("LABEL_")) {
        return Some((None, name));
    }
    let (position, name) = label.split_once(':')?;
    Some((Some(position.parse().ok()?), name))
}

/// A name with a dot for all but letters and digits. Its length in bytes is the same.
pub(crate) fn mangled(name: &str) -> String {
    let mangle =
        |c: char| if c.is_ascii() && !c.is_alphanumeric() { '.' } else { c.to_ascii_lowercase() };
    name.chars().map(mangle).collect()
}

pub(crate) fn numeric_value(text: &str) -> Option<f64> {
    let value = number::parse(text, Mark::Point).or_else(|| number::parse(text, Mark::Comma))?;
    (value.abs() < LARGEST_EXACT).then_some(value)
}

pub(crate) fn too_many_classes(input: &Input) -> Error {
    let label = input.setting(Setting::Label);
    let message = format_args!(
        "there are more classes than the limit of {MAX_CLASSES}; is {label} the right column?"
    );
    input.error(ErrorKind::Limit, message)
}
