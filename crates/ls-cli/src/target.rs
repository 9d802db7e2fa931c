//! A chunk of a file as a target of the library, and the library's errors as places in that file.

use ls_analyze::{Error, Target};
use ls_convert::LeftOut;
use ls_core::Posteriors;
use ls_io::{Input, Side};

use crate::failure::{Failure, Result, about};

/// The scores of a chunk, with whatever groups, clusters, weights and labels came beside them.
pub fn target<'a>(posteriors: &'a Posteriors, side: &'a Side) -> Result<Target<'a>> {
    ls_convert::target(posteriors, side, LeftOut::default()).map_err(located(side))
}

/// Restates an error about a row of a chunk with its file and line.
pub fn located(side: &Side) -> impl Fn(Error) -> Failure {
    move |error| {
        let (row, message) = match &error {
            Error::Quantify(ls_quantify::Error::RowWeight {
                row, what, value, expected, ..
            }) => {
                let is_fraction = *what == "count" && *value > 0.0 && value.fract() > 0.0;
                let advice = if is_fraction { "; for sampling weights, use --weight" } else { "" };
                (*row, format!("the {what} is {value}; it must be {expected}{advice}"))
            }
            Error::TooManyGroups { row, limit, .. } => {
                (*row, format!("--by gives more than {limit} groups"))
            }
            Error::UnknownGroup { row, group, .. } => (
                *row,
                format!(
                    "there is no estimate for the group '{group}'; estimate it from a batch of its rows"
                ),
            ),
            _ => (usize::MAX, error.to_string()),
        };
        side.error_at(row, message).into()
    }
}

/// Restates an error about the whole target. One that names a row costs a further pass to find its
/// line, which `next_side` makes.
pub fn located_in_file(
    error: Error,
    input: &Input,
    mut next_side: impl FnMut() -> Result<Option<Side>>,
) -> Failure {
    if let Error::TrainedOnHoldout { .. } = error {
        return trained_on_holdout(error);
    }
    if let Error::NoWeight { first_row, group, .. } = &error {
        let others = group.as_ref().map_or_else(
            || "all others".to_owned(),
            |group| format!("all others of the group '{group}'"),
        );
        let message = format!(
            "this row and {others} have a count or a weight of 0, so there is nothing to estimate from"
        );
        let mut row = *first_row;
        while let Ok(Some(side)) = next_side() {
            if row < side.n_rows() {
                return side.error_at(row, message).into();
            }
            row -= side.n_rows();
        }
    }
    about(input.name())(error)
}

/// That refusal, with the flag that overrides it.
pub fn trained_on_holdout(error: Error) -> Failure {
    Failure::Data(format!("{error}. If it has not seen them, add --trust-holdout"))
}
