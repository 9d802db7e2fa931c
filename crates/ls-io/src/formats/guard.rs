use crate::error::{ErrorKind, Result};
use crate::input::Input;

/// Calls a library that reads a binary format. On some damaged files these panic.
pub(super) fn guarded<T, E: std::fmt::Display>(
    input: &Input,
    format: &str,
    read: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    let cause = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(read)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its parts contradict each other".to_owned(),
    };
    Err(input.error(
        ErrorKind::Format,
        format_args!("this {format} file is damaged or cut short: {cause}"),
    ))
}
