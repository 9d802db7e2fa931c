use std::fmt::{self, Display};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written, and where in it.
#[derive(Debug, thiserror::Error)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    file: String,
    place: Option<Place>,
    column: Option<String>,
    message: String,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused.
    Io,
    /// The reader of the output has gone.
    ClosedPipe,
    /// The file is damaged, cut short, or not of its format.
    Format,
    /// A column is missing, or the columns do not fit the classes or the training data.
    Columns,
    /// A cell does not hold what its column needs.
    Value,
    /// The file can be read in more than one way, and an option must settle which.
    Ambiguous,
    /// The file is past a stated limit.
    Limit,
}

/// Where a row is, as an editor, a spreadsheet or the caller's program counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Line(u64),
    Row(u64),
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
        }
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, file: &str, message: impl Display) -> Self {
        let file = file.to_owned();
        let message = message.to_string();
        Self(Box::new(Details { kind, file, place: None, column: None, message }))
    }

    pub(crate) fn io(file: &str) -> impl Fn(std::io::Error) -> Self {
        use std::io::ErrorKind::{BrokenPipe, InvalidData, InvalidInput, UnexpectedEof};
        move |error| match error.kind() {
            BrokenPipe => Self::new(ErrorKind::ClosedPipe, file, error),
            UnexpectedEof => Self::new(ErrorKind::Format, file, "the file is cut short"),
            InvalidData | InvalidInput => Self::new(ErrorKind::Format, file, error),
            _ => Self::new(ErrorKind::Io, file, error),
        }
    }

    pub(crate) fn at(mut self, place: Place) -> Self {
        self.0.place = Some(place);
        self
    }

    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn in_column(mut self, column: &str) -> Self {
        self.0.column = Some(column.to_owned());
        self
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.file)?;
        if let Some(place) = self.0.place {
            write!(f, ", {place}")?;
        }
        if let Some(column) = &self.0.column {
            write!(f, ", column {}", quoted(column))?;
        }
        write!(f, ": {}", self.0.message)
    }
}

/// A user's text for a message: quoted, short, and with no control characters.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let shown: String =
        text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("'{shown}{}'", if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}

/// Some names for a message.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| quoted(name)).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
