use ls_core::ClassId;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why training or predicting failed. Rows and columns count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] ls_core::Error),

    #[error(transparent)]
    Quantify(#[from] ls_quantify::Error),

    #[error("the features have {rows} rows and {columns} columns; at least one of each is needed")]
    #[non_exhaustive]
    NoFeatures { rows: usize, columns: usize },

    #[error("row {row}, column {column}: the feature is {value}; it must be {expected}")]
    #[non_exhaustive]
    FeatureValue { row: usize, column: usize, value: f64, expected: &'static str },

    #[error("expected {expected} {what}, found {found}")]
    #[non_exhaustive]
    Count { what: &'static str, expected: usize, found: usize },

    #[error("row {row} was asked for, but there are only {n_rows} rows")]
    #[non_exhaustive]
    NoSuchRow { row: usize, n_rows: usize },

    #[error("column '{name}' {problem}")]
    #[non_exhaustive]
    Column { name: String, problem: &'static str },

    #[error(
        "column '{name}' looks like an identifier, and there is no other feature; give columns that describe each row"
    )]
    #[non_exhaustive]
    OnlyIdentifiers { name: String },

    #[error(
        "column '{name}' has {found} different texts, and the limit is {limit}; if it is an identifier, leave it out"
    )]
    #[non_exhaustive]
    TooManyCategories { name: String, found: usize, limit: usize },

    #[error(
        "the encoded table would have {rows} rows × {columns} columns, and the limit is {limit} values"
    )]
    #[non_exhaustive]
    TooManyValues { rows: usize, columns: usize, limit: usize },

    #[error(
        "this classifier or method needs dense features, and {rows} rows × {columns} columns are past the limit of {limit} values; use another, or fewer features"
    )]
    #[non_exhaustive]
    NeedsDense { rows: usize, columns: usize, limit: usize },

    #[error("class {class} has no labelled rows")]
    #[non_exhaustive]
    EmptyClass { class: ClassId },

    #[error("class {class} has the weight 0, which would drop it from training; floor the weights")]
    #[non_exhaustive]
    ZeroWeight { class: ClassId },

    #[error("{what} has the classes [{found}], but the training data has [{expected}]")]
    #[non_exhaustive]
    DifferentClasses { what: &'static str, expected: String, found: String },

    #[error("{name} is {value}; it must be {expected}")]
    #[non_exhaustive]
    Setting { name: &'static str, value: f64, expected: &'static str },

    #[error("a classifier that is already trained cannot be retrained; use the rescale strategy")]
    CannotRetrain,

    #[error("'{spec}': {problem}")]
    #[non_exhaustive]
    Spec { spec: String, problem: String },

    #[error("only the built-in classifiers can be saved")]
    CannotSave,

    /// Saved bytes that are damaged, of a newer format, or of something else.
    #[error("{0}")]
    Stored(String),

    /// The failure of smartcore, or of a user's own learner or quantifier.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// For an error about a selection of rows, the same with the row's number in the whole.
    pub(crate) fn among(mut self, rows: &[usize]) -> Self {
        if let Self::FeatureValue { row, .. } = &mut self {
            *row = rows.get(*row).copied().unwrap_or(*row);
        }
        self
    }
}

pub(crate) fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Other(error.into())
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

impl From<ls_store::Error> for Error {
    fn from(error: ls_store::Error) -> Self {
        Self::Stored(error.to_string())
    }
}
