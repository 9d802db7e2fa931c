use ls_core::ClassId;

use crate::warning::list;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a fit or an estimate failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] ls_core::Error),

    #[error("there are {rows} rows but {labels} labels")]
    #[non_exhaustive]
    LabelCount { rows: usize, labels: usize },

    #[error("row {row} was asked for, but there are only {n_rows} rows")]
    #[non_exhaustive]
    NoSuchRow { row: usize, n_rows: usize },

    #[error("{what} has {found} classes, but the holdout has {expected}")]
    #[non_exhaustive]
    ClassCount { what: &'static str, expected: usize, found: usize },

    #[error("there are {found} classes, and the limit is {limit}")]
    #[non_exhaustive]
    TooManyClasses { found: usize, limit: usize },

    #[error("class {class} has no holdout rows, so nothing shows what it looks like")]
    #[non_exhaustive]
    EmptyClass { class: ClassId },

    #[error("class {class} has holdout rows, but a training prior of 0")]
    #[non_exhaustive]
    UntrainedClass { class: ClassId },

    #[error(
        "the confusion matrix has no inverse, because the classifier cannot tell apart {}; \
         use the constrained solver, or merge these classes",
        list(.classes)
    )]
    #[non_exhaustive]
    Singular { classes: Vec<ClassId> },

    #[error("no mix of the holdout's classes explains the target")]
    Unexplained,

    #[error("{name} is {value}; it must be {expected}")]
    #[non_exhaustive]
    Setting { name: &'static str, value: f64, expected: &'static str },

    #[error("'{spec}': {problem}")]
    #[non_exhaustive]
    Spec { spec: String, problem: String },

    #[error("{method} is for two classes, and there are {found}")]
    #[non_exhaustive]
    NotBinary { method: &'static str, found: usize },

    #[error("row {row}: the {what} is {value:?}; it must be {expected}")]
    #[non_exhaustive]
    RowWeight { row: usize, what: &'static str, value: f64, expected: &'static str },

    #[error("there are {rows} rows but {found} {what}")]
    #[non_exhaustive]
    RowCount { what: &'static str, rows: usize, found: usize },

    #[error("every row has a count or a weight of 0, so there is nothing to estimate from")]
    NoWeight,

    #[error("the counts add up to more than the limit of 2⁵³ rows")]
    TooManyRows,

    #[error("this quantifier takes no counts or weights; a method of either family does")]
    WeightsNotTaken,

    #[error("only the built-in methods can be saved")]
    CannotSave,

    /// What a method of your own gave to a family or a solver cannot be used.
    #[error("{what} must be {expected}")]
    #[non_exhaustive]
    Unusable { what: &'static str, expected: &'static str },

    #[error(
        "{method} needs all of a batch's rows in one place; gather them, or use another method, such as em"
    )]
    #[non_exhaustive]
    NeedsWholeBatch { method: &'static str },

    #[error("this quantifier gives no interval")]
    NoInterval,

    #[error(
        "the summary comes from a different fit: another method, other settings or another holdout"
    )]
    DifferentFit,

    /// Saved bytes that are damaged, of a newer format, or of something else.
    #[error("{0}")]
    Stored(String),

    /// The failure of a user's own method.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// The error for a method's name and settings, as a user wrote them.
    pub fn spec(spec: &str, problem: String) -> Self {
        Self::Spec { spec: spec.to_owned(), problem }
    }
}

/// Checks a setting of a method.
///
/// # Errors
///
/// [`Error::Setting`] unless it `is_valid` and finite.
pub fn check_setting(
    name: &'static str,
    value: f64,
    is_valid: bool,
    expected: &'static str,
) -> Result<()> {
    if is_valid && value.is_finite() {
        Ok(())
    } else {
        Err(Error::Setting { name, value, expected })
    }
}

/// Checks an argument.
///
/// # Errors
///
/// [`Error::Unusable`] unless it `is_usable`.
pub fn check_usable(what: &'static str, is_usable: bool, expected: &'static str) -> Result<()> {
    if is_usable { Ok(()) } else { Err(Error::Unusable { what, expected }) }
}

impl From<ls_store::Error> for Error {
    fn from(error: ls_store::Error) -> Self {
        Self::Stored(error.to_string())
    }
}
