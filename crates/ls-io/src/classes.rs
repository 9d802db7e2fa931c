//! Class names as files spell them. `ls-core` has the rule for when two are the same.

use ls_core::{Classes, LabelMatcher};

use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::input::Input;
use crate::limits::MAX_CLASSES;
use crate::number;
use crate::options::{Decimal, Setting};
use crate::row::canonical;

/// A float holds every whole number below this. A larger one sorts as text.
const LARGEST_EXACT: f64 = 1e15;

/// Class names, found by any spelling: `1`, `1.0` and `+1`, or `Cat` and `cat`.
#[derive(Clone, Debug)]
pub(crate) struct ClassIndex {
    pub(crate) names: Vec<String>,
    matcher: LabelMatcher,
}

impl ClassIndex {
    pub(crate) fn new(input: &Input, names: &[String]) -> Self {
        if !input.options().case_sensitive {
            return Self::ignoring_case(names);
        }
        let matcher = LabelMatcher::new(names.iter().map(|name| canonical(name.into())));
        Self { names: names.to_vec(), matcher }
    }

    pub(crate) fn ignoring_case(names: &[String]) -> Self {
        let matcher = LabelMatcher::ignoring_case(names.iter().map(|name| canonical(name.into())));
        Self { names: names.to_vec(), matcher }
    }

    pub(crate) fn push(&mut self, name: &str) {
        self.matcher.push(&canonical(name.into()));
        self.names.push(name.to_owned());
    }

    /// The class of a label from another file or column.
    pub(crate) fn find(&self, text: &str) -> Option<usize> {
        self.matcher.find(&canonical(text.into()))
    }

    /// The class of a label from the column that the names came from.
    pub(crate) fn find_same(&self, text: &str) -> Option<usize> {
        self.matcher.find_same(&canonical(text.into()))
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

pub(crate) fn numeric_value(text: &str) -> Option<f64> {
    let value = number::parse(text, Some(Decimal::Point))
        .or_else(|| number::parse(text, Some(Decimal::Comma)))?;
    (value.abs() < LARGEST_EXACT).then_some(value)
}

pub(crate) fn too_many_classes(input: &Input) -> Error {
    let label = input.setting(Setting::Label);
    let message = format_args!(
        "there are more classes than the limit of {MAX_CLASSES}; is {label} the right column?"
    );
    input.error(ErrorKind::Limit, message)
}
