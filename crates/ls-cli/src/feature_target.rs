//! The passes of `adapt` and `predict` over a file of target features.

use ls_adapt::{Error, Features, Preprocessor, Repairs};
use ls_convert::frame;
use ls_io::{FeatureReader, Input, Side};

use crate::failure::{Failure, Result, about};
use crate::flags::shell_word;
use crate::terminal::Progress;

/// Reads a table of features chunk by chunk, and returns what had to be made up in it. `remedy` says how to do without a
/// column that cannot mean what it did in training.
pub fn for_each_chunk(
    input: &Input,
    reader: FeatureReader,
    preprocessor: &Preprocessor,
    n_classes: usize,
    remedy: &str,
    mut visit: impl FnMut(&Features<'_>, &Side) -> Result<()> + Send,
) -> Result<Repairs> {
    let progress = Progress::new("predicting");
    let repairs = visit_chunks(input, reader, preprocessor, n_classes, |x, side| {
        progress.set(input.progress());
        visit(x, side)
    })?;
    check_repairs(input, preprocessor, &repairs, remedy)?;
    Ok(repairs)
}

/// The pass of `for_each_chunk` alone, with no progress and no check.
pub fn visit_chunks(
    input: &Input,
    mut reader: FeatureReader,
    preprocessor: &Preprocessor,
    n_classes: usize,
    mut visit: impl FnMut(&Features<'_>, &Side) -> Result<()> + Send,
) -> Result<Repairs> {
    let mut repairs = Repairs::default();
    let names: Vec<String> = preprocessor.columns().into_iter().map(|(name, _)| name).collect();
    let held = if preprocessor.is_sparse() { names.len() } else { preprocessor.n_features() };
    reader.for_each_chunk(held.max(n_classes), |columns, side| {
        let x = preprocessor.transform(&frame(names.iter().cloned().zip(columns))?, &mut repairs);
        visit(&x.map_err(in_target(input, preprocessor, &side))?, &side)
    })?;
    Ok(repairs)
}

pub fn check_repairs(
    input: &Input,
    preprocessor: &Preprocessor,
    repairs: &Repairs,
    remedy: &str,
) -> Result<()> {
    preprocessor.check(repairs).map_err(|error| match &error {
        Error::Column { name, .. } => {
            let column = name.split('[').next().filter(|_| name.ends_with(']')).unwrap_or(name);
            about(input.name())(format!(
                "{error}; mend it, or {remedy} `--ignore {}`",
                shell_word(column)
            ))
        }
        _ => about(input.name())(error),
    })
}

/// Restates an error about a feature's value with its line and its column's name.
pub fn in_target<'a>(
    input: &'a Input,
    preprocessor: &'a Preprocessor,
    side: &'a Side,
) -> impl Fn(Error) -> Failure + 'a {
    move |error| match bad_value(&error, preprocessor) {
        Some((row, message)) => side.error_at(row, message).into(),
        None => about(input.name())(error),
    }
}

/// The row and the problem, if the error is about a feature's value.
pub fn bad_value(error: &Error, preprocessor: &Preprocessor) -> Option<(usize, String)> {
    let &Error::FeatureValue { row, column, value, expected, .. } = error else { return None };
    Some((
        row,
        format!("'{}' is {value}; it must be {expected}", preprocessor.feature_name(column)?),
    ))
}
