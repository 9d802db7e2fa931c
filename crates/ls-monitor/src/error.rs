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

    #[error("row {row}: {cause}")]
    #[non_exhaustive]
    UnreadTime { row: usize, cause: ls_time::Error },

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
        "the few rows of {period} come long after those of {before}, and would stay the latest; mend their time or, \
         if it is right, run again when that period has more rows"
    )]
    #[non_exhaustive]
    FarAhead { period: String, before: String },

    #[error("row {row}: the id is missing; fill it in")]
    #[non_exhaustive]
    NoId { row: usize },

    #[error("in {place}, {cause}")]
    #[non_exhaustive]
    Overlap { place: String, cause: Overlap },

    #[error("this monitor was for one update, and has not kept its rows; start a new state")]
    OneUpdate,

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

/// Why it is not known which rows are new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Overlap {
    #[error(
        "rows equal counted ones, as new rows with such scores could by chance, so they cannot be told from a \
         repeat; give each row an id, and start a new state from the whole log"
    )]
    Coarse,

    #[error(
        "the scores or times have another precision than those that were counted, so new rows cannot be told from \
         a rounded repeat; write them as before, or give each row an id and start a new state from the whole log"
    )]
    Rounded,

    #[error(
        "rows have the times and scores of counted ones, but differ in another column; if they are repeats, \
         ignore the column that changes, and if not, give each row an id and start a new state from the whole log"
    )]
    OtherColumns,

    #[error(
        "rows that were counted have come with other counts; give each increase as a row with an id of its own, or \
         start a new state from the whole log"
    )]
    OtherCounts,

    #[error(
        "ids that were counted have come with other scores or counts; if these are new rows, name another column \
         as the id or ignore this one, and if they are corrections, start a new state from the whole log"
    )]
    ReusedIds,

    #[error(
        "different rows have the same id; name a column that has another value in each row, or none"
    )]
    SharedIds,

    #[error(
        "the rows are not those that release 0.2 counted, and it kept too little to tell which are new; leave \
         them out, or start a new state from the whole log"
    )]
    Unlisted,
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

impl From<ls_store::Error> for Error {
    fn from(error: ls_store::Error) -> Self {
        Self::Stored(error.to_string())
    }
}
