use std::fmt;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an input was refused. Rows, columns and classes count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("at least 2 classes are needed, found {found}")]
    #[non_exhaustive]
    TooFewClasses { found: usize },

    #[error("expected {expected} classes, found {found}")]
    #[non_exhaustive]
    ClassCount { expected: usize, found: usize },

    #[error("class '{name}' is listed twice")]
    #[non_exhaustive]
    DuplicateClass { name: String },

    #[error("row {row} has the label '{label}', which is not one of the classes")]
    #[non_exhaustive]
    UnknownLabel { row: usize, label: String },

    #[error("there are no rows")]
    NoRows,

    #[error("row {row} was asked for, but there are only {n_rows} rows")]
    #[non_exhaustive]
    NoSuchRow { row: usize, n_rows: usize },

    #[error("row {row} has {found} values, but the first row has {expected}")]
    #[non_exhaustive]
    RaggedRow { row: usize, expected: usize, found: usize },

    #[error("row {row}, column {column}: {value} is not a probability{}", hint(.looks_like))]
    #[non_exhaustive]
    NotProbability { row: usize, column: usize, value: f64, looks_like: Option<Lookalike> },

    #[error("row {row}: the probabilities sum to {sum}, not 1")]
    #[non_exhaustive]
    RowSum { row: usize, sum: f64 },

    #[error("row {row}, column {column}: {value} is not a usable logit")]
    #[non_exhaustive]
    NotLogit { row: usize, column: usize, value: f64 },

    #[error("the prior of class {class} is {value}, which is not between 0 and 1")]
    #[non_exhaustive]
    PriorValue { class: usize, value: f64 },

    #[error("the prior sums to {sum}, not 1")]
    #[non_exhaustive]
    PriorSum { sum: f64 },

    #[error("the {what} of class {class} is {value}; it must be {expected}")]
    #[non_exhaustive]
    ClassValue { what: &'static str, class: usize, value: f64, expected: &'static str },

    #[error("the {what} of every class is 0")]
    #[non_exhaustive]
    AllZero { what: &'static str },

    #[error(
        "class {class} has a target prior of {target} but a source prior of 0, and no weight \
         can restore a class that the classifier never saw"
    )]
    #[non_exhaustive]
    UnseenClass { class: usize, target: f64 },

    #[error(
        "row {row} is impossible under the target prior, so its posterior is undefined: all of \
         its probability is on classes whose weight is 0"
    )]
    #[non_exhaustive]
    UndefinedPosterior { row: usize },

    #[error("there are {verdicts} verdicts but {labels} labels")]
    #[non_exhaustive]
    VerdictCount { verdicts: usize, labels: usize },

    #[error("there are over {limit} different verdicts; group them, or give them as probabilities")]
    #[non_exhaustive]
    TooManyVerdicts { limit: usize },

    #[error(
        "row {row} has the verdict '{verdict}', which no holdout row has; label some rows that have \
         it, or merge it with another verdict"
    )]
    #[non_exhaustive]
    UnknownVerdict { row: usize, verdict: String },
}

/// What a row that is not made of probabilities seems to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lookalike {
    /// Values whose exponentials sum to 1.
    LogProbabilities,
    /// Values that sum to 100.
    Percentages,
    /// Other finite values, some of them negative.
    Logits,
}

impl fmt::Display for Lookalike {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LogProbabilities => "the values look like log-probabilities: pass them as logits",
            Self::Percentages => "the values look like percentages: divide them by 100",
            Self::Logits => "the values look like raw scores: pass them as logits",
        })
    }
}

fn hint(looks_like: &Option<Lookalike>) -> String {
    looks_like.map(|lookalike| format!("; {lookalike}")).unwrap_or_default()
}

pub(crate) fn check_enough_classes(found: usize) -> Result<()> {
    if found >= 2 { Ok(()) } else { Err(Error::TooFewClasses { found }) }
}

pub(crate) fn check_same_classes(expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::ClassCount { expected, found }) }
}

/// Checks one amount per class: each finite and not negative, and not all 0.
pub(crate) fn check_amounts(what: &'static str, values: &[f64]) -> Result<()> {
    check_enough_classes(values.len())?;
    if let Some(class) = values.iter().position(|value| !(value.is_finite() && *value >= 0.0)) {
        let expected = "finite and not negative";
        return Err(Error::ClassValue { what, class, value: values[class], expected });
    }
    if values.iter().all(|&value| value == 0.0) {
        return Err(Error::AllZero { what });
    }
    Ok(())
}
