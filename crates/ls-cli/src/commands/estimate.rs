use std::collections::HashMap;
use std::path::PathBuf;

use clap::Args;
use ls_core::Posteriors;
use ls_io::{Input, LabelledScores, PredictionWriter, ScoreReader, Side};
use ls_quantify::{Holdout, Quantifier, Summary, registry};

use crate::failure::{Failure, Result, about, usage};
use crate::files::{CorrectedOutput, Inputs, is_stdout};
use crate::flags::{ScoreFlags, Shares};
use crate::report::Report;
use crate::scoring::Tally;
use crate::terminal::Progress;

/// Each group has a report of its own; more than this many means that `--by` is an identifier.
const MAX_GROUPS: usize = 100_000;

/// The methods that use nothing but each row's predicted class.
const HARD_METHODS: [&str; 4] = ["acc", "cc", "bbse-hard", "rlls-hard"];

/// Estimate the class mix of a target from a classifier's probabilities
#[derive(Args)]
#[command(after_help = "Examples:
  labelshift estimate --holdout validation.csv --target production.csv --out corrected.csv
  labelshift estimate --holdout val.npy --holdout-labels y.npy --target prod.npy --json
  labelshift estimate --holdout validation.csv --target production.csv --by day")]
pub struct Estimate {
    /// Probabilities for labelled rows that the classifier was not trained on
    #[arg(long, value_name = "FILE")]
    holdout: PathBuf,

    /// The holdout's labels, if they are not a column of it
    #[arg(long, value_name = "FILE")]
    holdout_labels: Option<PathBuf>,

    /// Probabilities for the rows whose mix is wanted
    #[arg(long, value_name = "FILE")]
    target: PathBuf,

    #[arg(long, help = super::methods_help() + " [default: pacc]")]
    method: Option<String>,

    /// The prior that the classifier was trained under [default: the holdout's label frequency]
    #[arg(long, value_name = "SHARES", allow_hyphen_values = true)]
    train_prior: Option<Shares>,

    /// Give one estimate for each value of this column of the target
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,

    /// Write the target's corrected probabilities
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Leave a row empty if it is impossible under the estimated prior, and go on
    #[arg(long)]
    allow_undefined: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: ScoreFlags,
}

/// The values of `--by`, in order of first appearance. Without it, there is one group.
#[derive(Default)]
struct Groups {
    names: Vec<String>,
    indices: HashMap<String, usize>,
}

impl Groups {
    /// The groups in a chunk, each with its rows.
    fn split(&mut self, side: &Side) -> Result<Vec<(usize, Vec<usize>)>> {
        let (mut parts, mut positions) = (Vec::<(usize, Vec<usize>)>::new(), HashMap::new());
        let mut position = 0;
        for row in 0..side.n_rows() {
            let name = side.group(row);
            if row == 0 || name != side.group(row - 1) {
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
struct Target<'a> {
    input: Input,
    holdout: &'a LabelledScores,
    by: Option<&'a str>,
    groups: Groups,
}

impl Target<'_> {
    fn reader(&self) -> Result<ScoreReader> {
        Ok(ScoreReader::like(&self.input, self.holdout, self.by)?)
    }

    fn for_each_chunk(
        &mut self,
        mut reader: ScoreReader,
        task: &'static str,
        mut visit: impl FnMut(&Posteriors, &Side, Vec<(usize, Vec<usize>)>) -> Result<()>,
    ) -> Result<()> {
        let progress = Progress::new(task);
        while let Some((posteriors, side)) = reader.next_chunk()? {
            visit(&posteriors, &side, self.groups.split(&side)?)?;
            progress.set(self.input.progress());
        }
        Ok(())
    }
}

impl Estimate {
    pub fn run(&self) -> Result<()> {
        self.method.as_deref().map(registry::method).transpose().map_err(usage("--method"))?;
        let mut inputs = Inputs::new(self.reading.options(), &[self.out.as_deref()]);
        let holdout_input = inputs.open(&self.holdout)?;
        let scores = LabelledScores::read(
            &holdout_input,
            inputs.open_optional(self.holdout_labels.as_deref())?.as_ref(),
        )?;
        let method = self.method_for(&scores)?;
        let mut target = Target {
            input: inputs.open(&self.target)?,
            holdout: &scores,
            by: self.by.as_deref(),
            groups: Groups::default(),
        };
        let mut reader = target.reader()?;
        let is_labelled = reader.side_columns().has_labels();
        let writer = self.out.as_ref().map(|out| {
            PredictionWriter::create(out, reader.side_columns().names(), &scores.classes)
        });
        let mut output =
            writer.transpose()?.map(|writer| CorrectedOutput::new(writer, self.allow_undefined));

        let mut holdout =
            Holdout::from_indices(scores.posteriors.clone(), &scores.classes, &scores.labels)
                .map_err(about(holdout_input.name()))?;
        if let Some(shares) = &self.train_prior {
            let prior = shares.prior(&scores.classes, reader.positive(), "--train-prior")?;
            holdout = holdout.with_training_prior(prior).map_err(about("--train-prior"))?;
        }
        let quantifier =
            registry::method(method)?.fit(&holdout).map_err(about(holdout_input.name()))?;

        let mut summaries: Vec<Summary> = Vec::new();
        target.for_each_chunk(reader, "estimating", |posteriors, _, groups| {
            let encoded = quantifier.encode(posteriors)?;
            for (group, rows) in groups {
                match (encoded.summarize(&rows)?, summaries.get_mut(group)) {
                    (summary, Some(total)) => total.merge(summary)?,
                    (summary, None) => summaries.push(summary),
                }
            }
            Ok(())
        })?;
        let estimates: Vec<_> = summaries
            .iter()
            .map(|summary| quantifier.solve(summary))
            .collect::<Result<_, _>>()
            .map_err(about(target.input.name()))?;

        let mut tallies = vec![Tally::new(holdout.n_classes()); estimates.len()];
        if is_labelled || output.is_some() {
            let mut reader = target.reader()?;
            if output.is_some() {
                reader.side_columns().carry();
            }
            target.for_each_chunk(reader, "correcting", |posteriors, side, groups| {
                let source = quantifier.source_posteriors(posteriors)?;
                let correct = |(group, rows): &(usize, Vec<usize>)| {
                    source.select(rows)?.reweight_partial(estimates[*group].weights())
                };
                let parts = groups.iter().map(correct).collect::<Result<Vec<_>, _>>()?;
                let (mut corrected, before) = (vec![None; side.n_rows()], posteriors.predicted());
                for ((group, rows), part) in groups.iter().zip(&parts) {
                    for ((&row, after), predicted) in
                        rows.iter().zip(part.rows()).zip(part.predicted())
                    {
                        corrected[row] = after;
                        side.labels()
                            .get(row)
                            .into_iter()
                            .for_each(|&label| tallies[*group].add(label, before[row], predicted));
                    }
                }
                output.as_mut().map_or(Ok(()), |output| output.write(side, corrected.into_iter()))
            })?;
        }
        let mut file_warnings = inputs.warnings();
        file_warnings.extend(output.map(CorrectedOutput::finish).transpose()?.flatten());

        let mut reports = Vec::new();
        for (group, estimate) in estimates.iter().enumerate() {
            let mut report =
                Report::new(method, summaries[group].n_rows(), &scores.classes, estimate);
            report.group = self.by.as_ref().map(|_| target.groups.names[group].clone());
            report.score(&tallies[group], estimate)?;
            report.warn_of_files(file_warnings.iter().cloned());
            reports.push(report);
        }
        Report::print_all(&reports, self.json, is_stdout(self.out.as_deref()))
    }

    fn method_for(&self, scores: &LabelledScores) -> Result<&str> {
        let method =
            self.method.as_deref().unwrap_or(if scores.is_hard { HARD_METHODS[0] } else { "pacc" });
        let refuse = |what: String| {
            Err(Failure::Data(format!(
                "{} has only predicted labels, and {what}",
                self.holdout.display()
            )))
        };
        if scores.is_hard && self.out.is_some() {
            return refuse("--out needs probabilities to correct".to_owned());
        }
        if scores.is_hard && !HARD_METHODS.iter().any(|hard| method.split(':').next() == Some(hard))
        {
            return refuse(format!(
                "{method} needs probabilities; use {}",
                HARD_METHODS.join(", ")
            ));
        }
        Ok(method)
    }
}
