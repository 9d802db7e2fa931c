//! The passes of `estimate` over a file of target scores.

use std::collections::HashMap;

use ls_core::Posteriors;
use ls_io::{Input, LabelledScores, ScoreReader, Side};
use ls_quantify::Quantifier;

use crate::analysis::Finding;
use crate::failure::Result;
use crate::files::{CorrectedOutput, stream};
use crate::scoring::Tally;

/// Each group has a report of its own; more than this many means that `--by` is an identifier.
const MAX_GROUPS: usize = 100_000;

/// The values of `--by`, in order of first appearance. Without it, there is one group.
#[derive(Default)]
pub struct Groups {
    pub names: Vec<String>,
    indices: HashMap<String, usize>,
}

impl Groups {
    /// The groups in a chunk, each with its rows.
    fn split(&mut self, side: &Side) -> Result<Vec<(usize, Vec<usize>)>> {
        if side.groups().len() == 0 {
            self.index("");
            return Ok(vec![(0, (0..side.n_rows()).collect())]);
        }
        let mut parts = Vec::<(usize, Vec<usize>)>::new();
        let mut positions = HashMap::new();
        let mut position = 0;
        let mut previous = None;
        for (row, name) in side.groups().enumerate() {
            if previous.replace(name) != Some(name) {
                let group = self.index(name).ok_or_else(|| {
                    side.error_at(row, format_args!("--by gives more than {MAX_GROUPS} groups"))
                })?;
                position = *positions.entry(group).or_insert(parts.len());
                parts.extend((position == parts.len()).then(|| (group, Vec::new())));
            }
            parts[position].1.push(row);
        }
        Ok(parts)
    }

    fn index(&mut self, name: &str) -> Option<usize> {
        if !self.indices.contains_key(name) && self.names.len() < MAX_GROUPS {
            self.indices.insert(name.to_owned(), self.names.len());
            self.names.push(name.to_owned());
        }
        self.indices.get(name).copied()
    }
}

/// The target file, which is read once to estimate and once more to correct or to score.
pub struct Target<'a> {
    pub input: Input,
    pub holdout: &'a LabelledScores,
    pub by: Option<&'a str>,
    pub groups: Groups,
}

impl Target<'_> {
    pub fn reader(&self) -> Result<ScoreReader> {
        Ok(ScoreReader::like(&self.input, self.holdout, self.by)?)
    }

    /// Writes each row corrected for its group's estimate, and scores it if it has a label.
    pub fn correct(
        &mut self,
        quantifier: &dyn Quantifier,
        findings: &[Finding],
        mut output: Option<&mut CorrectedOutput>,
    ) -> Result<Vec<Tally>> {
        let mut reader = self.reader()?;
        let mut tallies = vec![Tally::new(self.holdout.classes.n_classes()); findings.len()];
        if output.is_some() {
            reader.side_columns().carry();
        } else if !reader.side_columns().has_labels() {
            return Ok(tallies);
        }
        self.for_each_chunk(reader, "correcting", |posteriors, side, groups| {
            let source = quantifier.source_posteriors(posteriors)?;
            let before = posteriors.predicted();
            let mut parts = Vec::new();
            for (group, rows) in &groups {
                let finding = findings
                    .get(*group)
                    .ok_or_else(|| side.error_at(rows[0], "the file changed while it was read"))?;
                parts.push(source.select(rows)?.reweight_partial(finding.estimate.weights())?);
            }
            let mut corrected = vec![None; side.n_rows()];
            for ((group, rows), part) in groups.iter().zip(&parts) {
                for ((&row, after), predicted) in rows.iter().zip(part.rows()).zip(part.predicted())
                {
                    corrected[row] = after;
                    if let Some(&label) = side.labels().get(row) {
                        tallies[*group].add(label, before[row], predicted);
                    }
                }
            }
            output.as_mut().map_or(Ok(()), |output| output.write(side, corrected.into_iter()))
        })?;
        Ok(tallies)
    }

    pub fn for_each_chunk(
        &mut self,
        mut reader: ScoreReader,
        task: &'static str,
        mut visit: impl FnMut(&Posteriors, &Side, Vec<(usize, Vec<usize>)>) -> Result<()> + Send,
    ) -> Result<()> {
        let next = || Ok(reader.next_chunk()?);
        stream(&self.input, task, next, |(posteriors, side)| {
            visit(&posteriors, &side, self.groups.split(&side)?)
        })
    }
}
