//! A folder of samples, as an experiment reads it.

use std::path::Path;

use ls_core::Classes;
use ls_eval::{Data, Rows, SampleReader};
use ls_io::{Samples, ScoreForm};

use crate::failure::Result;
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

impl SampleReader for Folder {
    fn read(&self, index: usize, columns: &[(String, bool)]) -> ls_eval::Result<Rows> {
        let input = self.0.open(index).map_err(|error| ls_eval::Error::Other(error.into()))?;
        let rows = match &self.1 {
            Form::Scores(form) => ls_convert::sample_scores(&input, form),
            Form::Features(classes, label) => {
                ls_convert::sample_features(&input, columns, classes, label.as_deref())
            }
        };
        rows.map_err(ls_eval::Error::Other)
    }

    fn definition(&self) -> String {
        self.0.stamp().to_string()
    }
}
