//! Columns of features and of covariates.

use ls_adapt::{Features, Frame};
use ls_analyze::Covariates;
use ls_core::Classes;
use ls_io::{Column, FeatureReader, Input};

use crate::Failure;

/// Named columns as a frame.
///
/// # Errors
///
/// Columns of different lengths, or two of one name.
pub fn frame(columns: impl IntoIterator<Item = (String, Column)>) -> ls_adapt::Result<Frame> {
    let add = |frame: Frame, (name, column): (String, Column)| match column {
        Column::Numbers(values) => frame.numbers(&name, values),
        Column::Text(values) => frame.text(&name, values),
        Column::Sparse { width, rows, .. } => frame.sparse(&name, Features::sparse(width, rows)?),
    };
    columns.into_iter().try_fold(Frame::new(), add)
}

/// An experiment's sample of features. `columns` has each one's name and whether it is text, and `label` names any
/// column of labels.
///
/// # Errors
///
/// It cannot be read, or lacks a column.
pub fn sample_features(
    input: &Input,
    columns: &[(String, bool)],
    classes: &Classes<String>,
    label: Option<&str>,
) -> Result<ls_eval::Rows, Failure> {
    let values = FeatureReader::new(input, columns, classes, label)?.into_columns()?;
    Ok(ls_eval::Rows::Features(frame(columns.iter().map(|(name, _)| name.clone()).zip(values))?))
}

/// Adds the columns from [`ls_io::read_covariates`].
///
/// # Errors
///
/// Those of [`Covariates::add_words`], or a sparse column.
pub fn add_covariates(
    covariates: &mut Covariates,
    columns: Vec<(String, Column)>,
) -> ls_analyze::Result<()> {
    for (name, column) in columns {
        match column {
            Column::Numbers(values) => covariates.add_numbers(&name, values),
            Column::Text(values) => covariates.add_words(&name, &values)?,
            Column::Sparse { .. } => {
                let message = format!("the covariate '{name}' is sparse; give it as numbers");
                return Err(ls_analyze::quantify::Error::Other(message.into()).into());
            }
        }
    }
    Ok(())
}
