//! A target file of scores, and the passes over it.

use ls_analyze::{Analysis, Analyzer, LabelStream, Target};
use ls_io::{Input, PickedRows, Samples, ScoreForm, ScoreReader, Side};

use crate::chunks::map_chunks;
use crate::failure::{Result, about};
use crate::outputs::{CorrectedOutput, WrittenRows};
use crate::target::{located, located_in_file, target};

/// So many samples are held, and then solved side by side.
const OPEN_SAMPLES: usize = 32;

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
        self.pass_after(task, &mut reader, |_, _| Ok(()), |(), target, side| visit(target, side))
    }

    /// As `pass`, with the result of `work` on each chunk, which any thread does and which sees no picks.
    fn pass_after<T: Send>(
        &self,
        task: &'static str,
        reader: &mut ScoreReader,
        work: impl Fn(&Target<'_>, &Side) -> Result<T> + Sync,
        mut visit: impl FnMut(T, &Target<'_>, &Side) -> Result<()> + Send,
    ) -> Result<()> {
        let mut n_rows = 0;
        map_chunks(
            &self.input,
            task,
            reader,
            |posteriors, side| Ok((work(&target(&posteriors, &side)?, &side)?, posteriors, side)),
            |(result, posteriors, mut side)| {
                if let Some(picked) = &self.picked {
                    picked.fill(n_rows, &posteriors, &mut side)?;
                }
                n_rows += side.n_rows();
                visit(result, &target(&posteriors, &side)?, &side)
            },
        )?;
        Ok(self.picked.as_ref().map_or(Ok(()), |picked| picked.check_rows(n_rows))?)
    }

    /// The first pass, which takes no notice of labels.
    pub fn estimate(&self, analyzer: &Analyzer, reader: &mut ScoreReader) -> Result<Analysis> {
        let mut first_pass = analyzer.stream();
        self.pass_after(
            "estimating",
            reader,
            |target, side| analyzer.shard(target).map_err(located(side)),
            |shard, _, side| {
                first_pass.add_shard(shard).map_err(located(side))?;
                // A folder's samples come one after another, so only the last can have more rows.
                if self.by == Some(Samples::COLUMN)
                    && self.input.is_of_samples()
                    && first_pass.n_open_groups() > OPEN_SAMPLES
                {
                    first_pass.close_groups(1).map_err(about(self.input.name()))?;
                }
                Ok(())
            },
        )?;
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
    /// output.
    pub fn correct(
        &self,
        analysis: &mut Analysis,
        mut output: Option<CorrectedOutput>,
    ) -> Result<Option<WrittenRows>> {
        let mut reader = self.reader()?;
        if output.is_some() {
            reader.side_columns().carry();
        }
        let corrections = analysis.corrections().clone();
        let encoder = output.as_ref().map(CorrectedOutput::encoder);
        let has_labels = reader.side_columns().has_labels() || self.picked.is_some();
        let work = |target: &Target<'_>, side: &Side| {
            let corrected = corrections.correct(target).map_err(located(side))?;
            let encoded = encoder.as_ref().map(|encoder| encoder.encode(side, &corrected));
            Ok((encoded.transpose()?, has_labels.then(|| corrected.predicted())))
        };
        self.pass_after("correcting", &mut reader, work, |(encoded, predicted), target, side| {
            if let Some(predicted) = predicted {
                analysis.score(target, &predicted).map_err(located(side))?;
            }
            output.as_mut().zip(encoded).map_or(Ok(()), |(output, encoded)| output.append(encoded))
        })?;
        output.map(CorrectedOutput::close).transpose()
    }
}
