/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a monitor cannot go on. After any of them it is as it was. Rows count from 0, within their block.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Analyze(#[from] ls_analyze::Error),

    #[error("row {row}: the time '{text}' {problem}")]
    #[non_exhaustive]
    Time { row: usize, text: String, problem: &'static str },

    #[error(
        "the date '{text}' could have the day or the month first, and no other date shows which"
    )]
    #[non_exhaustive]
    DateOrder { text: String },

    #[error("there are {rows} rows but {times} times")]
    #[non_exhaustive]
    TimeCount { rows: usize, times: usize },

    #[error("'{text}' is no {what}; give {expected}")]
    #[non_exhaustive]
    Setting { what: &'static str, text: String, expected: String },

    #[error("there are more periods than the limit of {limit}; make them longer")]
    #[non_exhaustive]
    TooManyPeriods { limit: usize },

    #[error("every row of period {period} has a count or a weight of 0; remove them")]
    #[non_exhaustive]
    NoWeight { period: String },

    #[error(
        "period {period} has very few rows, and is far later than all the others; correct its rows' time or, if \
         that is right, wait for more of them"
    )]
    #[non_exhaustive]
    StrayPeriod { period: String },

    #[error(
        "the rows repeat earlier periods, but those of the latest time are not the counted ones from the top, so \
         it is not known which are new; keep the rows' order, or give only new rows"
    )]
    Overlap,

    #[error(
        "the labelled rows were picked, and a monitor needs the labels of all of a period's rows, or of a random \
         sample; give it those, or estimate each period on its own"
    )]
    PickedRows,

    #[error("the rows changed between two passes over them; run again when they are whole")]
    RowsChanged,

    #[error("the state was made with another {what}; use the same as then, or start a new state")]
    #[non_exhaustive]
    OtherSettings { what: String },

    #[error("{0}")]
    Stored(String),

    #[error("another run is using the state; try again when it has finished")]
    Locked,

    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<ls_core::Error> for Error {
    fn from(error: ls_core::Error) -> Self {
        Self::Analyze(error.into())
    }
}

impl From<ls_quantify::Error> for Error {
    fn from(error: ls_quantify::Error) -> Self {
        Self::Analyze(error.into())
    }
}
