/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a protocol, a metric or an experiment failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] ls_core::Error),

    #[error(transparent)]
    Quantify(#[from] ls_quantify::Error),

    #[cfg(feature = "experiments")]
    #[error(transparent)]
    Adapt(#[from] ls_adapt::Error),

    #[cfg(feature = "experiments")]
    #[error(transparent)]
    Time(#[from] ls_analyze::time::Error),

    #[error("expected {expected} {what}, found {found}")]
    #[non_exhaustive]
    Count { what: &'static str, expected: usize, found: usize },

    #[error("{name} is {value}; it must be {expected}")]
    #[non_exhaustive]
    Setting { name: &'static str, value: f64, expected: &'static str },

    #[error("class {class} has no rows to draw from")]
    #[non_exhaustive]
    EmptyClass { class: usize },

    #[error(
        "the protocol has {count:.0} batches, and the limit is {limit}; \
         draw priors uniformly on the simplex instead, or ask for fewer"
    )]
    #[non_exhaustive]
    TooManyBatches { count: f64, limit: usize },

    #[error(
        "class '{class}' has {found} rows, and a split needs 2; drop such classes with min_class_rows"
    )]
    #[non_exhaustive]
    TooFewRows { class: String, found: usize },

    #[error(
        "class '{class}' is in too few clusters to be on both sides of a split; leave the class out"
    )]
    #[non_exhaustive]
    TooFewClusters { class: String },

    #[error("the protocol `periods` needs the period of each row, in every data set")]
    NoPeriods,

    #[error("the rows have one period, and the protocol `periods` needs at least 2")]
    OnePeriod,

    #[error("class '{class}' has no source rows; give the protocol `periods` a larger source")]
    #[non_exhaustive]
    NoSourceRows { class: String },

    #[error("this method takes features, and the data set has only scores")]
    NeedsFeatures,

    #[error("a sample must have features if its data set has, and otherwise scores")]
    UnlikeSample,

    #[error("sample '{name}': {source}")]
    #[non_exhaustive]
    InSample { name: String, source: Box<Error> },

    #[error("two data sets are called '{name}'")]
    #[non_exhaustive]
    DuplicateName { name: String },

    #[error("'{spec}': {problem}")]
    #[non_exhaustive]
    Spec { spec: String, problem: String },

    #[error("a finished cell is damaged, or comes from other settings or data")]
    DifferentExperiment,

    #[error("the experiment was stopped")]
    Stopped,

    /// The failure of a callback.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

pub(crate) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Count { what, expected, found }) }
}

pub(crate) fn check_setting(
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
