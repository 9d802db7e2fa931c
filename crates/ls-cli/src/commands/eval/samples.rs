//! A folder of samples, as an experiment reads it.

use std::path::Path;

use ls_core::Classes;
use ls_eval::{Data, Rows, SampleReader};
use ls_io::{FeatureReader, Samples, ScoreForm, ScoreReader};

use crate::failure::{Failure, Result};
use crate::feature_target::frame;
use crate::inputs::Inputs;

/// What a data set's file says of its samples' columns.
#[derive(Debug)]
pub enum Form {
    Scores(Box<ScoreForm>),
    /// The classes, and the name of any column of labels.
    Features(Classes<String>, Option<String>),
}

#[derive(Debug)]
struct Folder(Samples, Form);

/// The data set, with the samples in `folder` and their mixes in `prevalences`.
pub fn add(
    data: Data,
    form: Form,
    [folder, prevalences]: [&Path; 2],
    inputs: &mut Inputs,
) -> Result<Data> {
    let samples = Samples::of(&inputs.open(folder)?)?;
    let names = Vec::from_iter(samples.names().map(str::to_owned));
    let classes = match &form {
        Form::Scores(form) => &form.classes,
        Form::Features(classes, _) => classes,
    };
    let priors = ls_io::read_prevalences(&inputs.open_table(prevalences)?, &names, classes)?;
    Ok(data.samples(names.into_iter().zip(priors).collect(), Folder(samples, form))?)
}

impl Folder {
    fn rows(&self, index: usize, columns: &[(String, bool)]) -> Result<Rows> {
        let input = self.0.open(index)?;
        Ok(match &self.1 {
            Form::Scores(form) => {
                Rows::Posteriors(ScoreReader::in_form(&input, form, None)?.into_posteriors()?)
            }
            Form::Features(classes, label) => {
                let values = FeatureReader::new(&input, columns, classes, label.as_deref())?
                    .into_columns()?;
                Rows::Features(frame(columns.iter().map(|(name, _)| name.clone()).zip(values))?)
            }
        })
    }
}

impl SampleReader for Folder {
    fn read(&self, index: usize, columns: &[(String, bool)]) -> ls_eval::Result<Rows> {
        self.rows(index, columns).map_err(|failure| match failure {
            Failure::Data(message) | Failure::Usage(message) => {
                ls_eval::Error::Other(message.into())
            }
            Failure::ClosedPipe | Failure::Alarm => ls_eval::Error::Stopped,
        })
    }

    fn definition(&self) -> String {
        self.0.stamp().to_string()
    }
}
