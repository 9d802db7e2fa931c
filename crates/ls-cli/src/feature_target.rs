//! The passes of `adapt` and `predict` over a file of target features.

use ls_adapt::{Features, Frame, Preprocessor, Repairs};
use ls_io::{Column, FeatureReader, Input, Side};

use crate::failure::{Failure, Result, about};
use crate::terminal::Progress;

/// Reads a table of features chunk by chunk, and returns what had to be made up in it.
pub fn for_each_chunk(
    input: &Input,
    mut reader: FeatureReader,
    preprocessor: &Preprocessor,
    n_classes: usize,
    mut visit: impl FnMut(&Features<'_>, &Side) -> Result<()> + Send,
) -> Result<Repairs> {
    let mut repairs = Repairs::default();
    let names: Vec<String> = preprocessor.columns().into_iter().map(|(name, _)| name).collect();
    let progress = Progress::new("predicting");
    reader.for_each_chunk(preprocessor.n_features().max(n_classes), |columns, side| {
        progress.set(input.progress());
        let x = preprocessor.transform(&frame(names.iter().cloned().zip(columns))?, &mut repairs);
        let located = |error: ls_adapt::Error| match error {
            ls_adapt::Error::FeatureValue { row, value, expected, .. } => side
                .error_at(row, format_args!("a feature is {value}; it must be {expected}"))
                .into(),
            _ => about(input.name())(error),
        };
        visit(&x.map_err(located)?, &side)
    })?;
    Ok(repairs)
}

pub fn frame(columns: impl IntoIterator<Item = (String, Column)>) -> Result<Frame> {
    let add = |frame: Frame, (name, column): (String, Column)| match column {
        Column::Numbers(values) => Ok(frame.numbers(&name, values)?),
        Column::Text(values) => Ok(frame.text(&name, values)?),
        _ => Err(Failure::Data(format!("column '{name}' holds neither numbers nor text"))),
    };
    columns.into_iter().try_fold(Frame::new(), add)
}
