/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a decision cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] ls_core::Error),

    #[error("expected {expected} {what}, found {found}")]
    #[non_exhaustive]
    Count { what: &'static str, expected: usize, found: usize },

    #[error("{what} is {value}; it must be {expected}")]
    #[non_exhaustive]
    Setting { what: &'static str, value: f64, expected: &'static str },

    #[error("'{name}' is none of the classes {}", .classes.join(", "))]
    #[non_exhaustive]
    UnknownClass { name: String, classes: Vec<String> },

    #[error("the {what} '{name}' is given twice")]
    #[non_exhaustive]
    Repeated { what: &'static str, name: String },

    #[error("there are no costs for class '{class}'; give a row for each class")]
    #[non_exhaustive]
    MissingCosts { class: String },

    #[error("there must be at least two actions, each with a name")]
    Actions,

    #[error("the cost of {of} is {value}; it must be from 0 to 1e100")]
    #[non_exhaustive]
    Cost { of: String, value: f64 },

    /// `class` is `None` if all the rows together are too few.
    #[error(
        "{what} of {level} needs at least {needed} holdout rows{}, and there are {found}; lower it, or label more rows",
        .class.as_ref().map(|class| format!(" of class {class}")).unwrap_or_default()
    )]
    #[non_exhaustive]
    TooFewRows {
        what: &'static str,
        level: f64,
        class: Option<String>,
        needed: usize,
        found: usize,
    },

    #[error("class {class} has no holdout row")]
    #[non_exhaustive]
    EmptyClass { class: usize },

    #[error("a threshold is for two classes, and there are {found}")]
    #[non_exhaustive]
    NotBinary { found: usize },
}

impl Error {
    /// Calls a class by its name, where the error has only its number.
    #[must_use]
    pub fn named(mut self, classes: &[String]) -> Self {
        if let Self::TooFewRows { class: Some(class), .. } = &mut self
            && let Some(name) = class.parse().ok().and_then(|index: usize| classes.get(index))
        {
            *class = format!("'{name}'");
        }
        self
    }
}

pub(crate) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Count { what, expected, found }) }
}

pub(crate) fn check_setting(
    what: &'static str,
    value: f64,
    is_valid: bool,
    expected: &'static str,
) -> Result<()> {
    if is_valid { Ok(()) } else { Err(Error::Setting { what, value, expected }) }
}

pub(crate) fn check_level(what: &'static str, level: f64) -> Result<()> {
    check_setting(what, level, level > 0.0 && level < 1.0, "between 0 and 1")
}

/// A new row falls below all of `n` others once in `n + 1` times, so no higher level can be promised.
pub(crate) fn check_support(
    what: &'static str,
    level: f64,
    class: Option<usize>,
    found: usize,
) -> Result<()> {
    const ROUNDING: f64 = 1e-9;
    let needed = (level / (1.0 - level) * (1.0 - ROUNDING)).ceil() as usize;
    if found >= needed {
        return Ok(());
    }
    Err(Error::TooFewRows {
        what,
        level,
        class: class.map(|class| class.to_string()),
        needed,
        found,
    })
}

/// The rows of each class, of which there must be some.
pub(crate) fn class_counts(labels: &[usize], n_classes: usize) -> Result<Vec<usize>> {
    ls_core::Prior::from_labels(labels, n_classes)?;
    let mut counts = vec![0; n_classes];
    for &label in labels {
        counts[label] += 1;
    }
    counts
        .iter()
        .position(|&count| count == 0)
        .map_or(Ok(counts), |class| Err(Error::EmptyClass { class }))
}
