/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why rows cannot be calibrated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] ls_core::Error),

    #[error("there are {rows} rows but {labels} labels")]
    #[non_exhaustive]
    LabelCount { rows: usize, labels: usize },

    #[error("the rows have {found} classes, but the calibration has {expected}")]
    #[non_exhaustive]
    ClassCount { expected: usize, found: usize },
}
