//! How a command ends when it cannot finish.

use std::fmt::Display;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// The data are at fault: exit status 1.
    Data(String),
    /// The flags are at fault: exit status 2, as for those that clap refuses.
    Usage(String),
    /// The reader of standard output has gone, which is no error.
    ClosedPipe,
    /// All went well, and there is an alarm that was to give exit status 3.
    Alarm,
}

impl<E: std::error::Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let any: &dyn std::error::Error = &error;
        match any.downcast_ref::<ls_io::Error>().map(ls_io::Error::kind) {
            Some(ls_io::ErrorKind::ClosedPipe) => Self::ClosedPipe,
            _ => Self::Data(error.to_string()),
        }
    }
}

/// Blames an error on a file or a flag.
pub fn about<E: Display>(subject: &str) -> impl Fn(E) -> Failure {
    move |error| Failure::Data(format!("{subject}: {error}"))
}

/// Blames an error on how a flag was used.
pub fn usage<E: Display>(flag: &str) -> impl Fn(E) -> Failure {
    move |error| Failure::Usage(format!("{flag}: {error}"))
}
