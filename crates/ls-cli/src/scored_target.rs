//! A target file of scores, and the passes over it.

use ls_analyze::{Analysis, Analyzer, LabelStream, Target};
use ls_io::{Input, PickedRows, ScoreForm, ScoreReader, Side};

use crate::chunks::stream;
use crate::failure::{Result, about};
use crate::outputs::CorrectedOutput;
use crate::target::{located, located_in_file, target};

pub struct ScoredTarget<'a> {
    pub input: Input,
    pub form: ScoreForm,
    pub by: Option<&'a str>,
    pub picked: Option<PickedRows>,
}

impl ScoredTarget<'_> {
    pub fn reader(&self) -> Result<ScoreReader> {
        Ok(ScoreReader::in_form(&self.input, &self.form, self.by)?)
    }

    /// Visits each chunk, with the labels of any picked rows in it.
    pub fn pass(
        &self,
        task: &'static str,
        mut reader: ScoreReader,
        mut visit: impl FnMut(&Target<'_>, &Side) -> Result<()> + Send,
    ) -> Result<()> {
        let mut n_rows = 0;
        stream(
            &self.input,
            task,
            || Ok(reader.next_chunk()?),
            |(posteriors, mut side)| {
                if let Some(picked) = &self.picked {
                    picked.fill(n_rows, &posteriors, &mut side)?;
                }
                n_rows += side.n_rows();
                visit(&target(&posteriors, &side)?, &side)
            },
        )?;
        Ok(self.picked.as_ref().map_or(Ok(()), |picked| picked.check_rows(n_rows))?)
    }

    /// The first pass, which takes no notice of labels.
    pub fn estimate(&self, analyzer: &Analyzer) -> Result<Analysis> {
        let mut first_pass = analyzer.stream();
        self.pass("estimating", self.reader()?, |target, side| {
            first_pass.add(target).map_err(located(side))
        })?;
        first_pass.finish().or_else(|error| {
            let mut reader = self.reader()?;
            Err(located_in_file(error, &self.input, || {
                Ok(reader.next_chunk()?.map(|(_, side)| side))
            }))
        })
    }

    pub fn use_labels(&self, mut labels: LabelStream) -> Result<Analysis> {
        self.pass("using the labels", self.reader()?, |target, side| {
            labels.add(target).map_err(located(side))
        })?;
        labels.finish().map_err(about(self.input.name()))
    }

    /// The last pass: scores each row that has a label, and writes each corrected if there is an
    /// output. It returns a warning if rows were left empty.
    pub fn correct(
        &self,
        analysis: &mut Analysis,
        mut output: Option<CorrectedOutput>,
    ) -> Result<Option<String>> {
        let mut reader = self.reader()?;
        if output.is_some() {
            reader.side_columns().carry();
        }
        self.pass("correcting", reader, |target, side| {
            let corrected = analysis.correct(target).map_err(located(side))?;
            output.as_mut().map_or(Ok(()), |output| output.write(side, &corrected))
        })?;
        output.map_or(Ok(None), CorrectedOutput::finish)
    }
}
