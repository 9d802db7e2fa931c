use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use ls_core::{Classes, Weights};
use ls_io::{PredictionWriter, ScoreReader};
use serde::Serialize;

use crate::failure::{Failure, Result, about};
use crate::files::{CorrectedOutput, Inputs, is_stdout, stream};
use crate::flags::{ScoreFlags, Shares};
use crate::terminal;

/// Correct probabilities for a target prior that you know
#[derive(Args)]
#[command(
    group(ArgGroup::new("input").required(true).args(["posterior", "probs"])),
    after_help = "Examples:
  labelshift correct --train-prior 0.5 --target-prior 0.25 --posterior 0.75
  labelshift correct --train-prior cat=0.5,dog=0.5 --target-prior cat=0.75,dog=0.25 \\
      --probs scores.csv --out corrected.csv"
)]
pub struct Correct {
    /// The prior in training: a share per class, or one number for the positive class of two
    #[arg(long, value_name = "SHARES", allow_hyphen_values = true)]
    train_prior: Shares,

    /// The prior in the target, in the same form
    #[arg(long, value_name = "SHARES", allow_hyphen_values = true)]
    target_prior: Shares,

    /// One posterior, in the same form
    #[arg(long, value_name = "SHARES", allow_hyphen_values = true, conflicts_with_all = ["out", "logits", "positive"])]
    posterior: Option<Shares>,

    /// A file of probabilities, one column per class
    #[arg(long, value_name = "FILE")]
    probs: Option<PathBuf>,

    /// Where to write the corrected file [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Leave a row empty if it is impossible under the target prior, and go on
    #[arg(long)]
    allow_undefined: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: ScoreFlags,
}

#[derive(Serialize)]
struct Steps<'a> {
    classes: &'a [String],
    weights: &'a [f64],
    normalizer: f64,
    posterior: &'a [f64],
}

#[derive(Serialize)]
struct Written<'a> {
    classes: &'a [String],
    weights: &'a [f64],
    rows: usize,
}

impl Correct {
    pub fn run(&self) -> Result<()> {
        match (&self.posterior, &self.probs) {
            (Some(posterior), _) => self.correct_one(posterior),
            (None, Some(path)) => self.correct_file(path),
            (None, None) => Err(Failure::Usage("give --posterior or --probs".to_owned())),
        }
    }

    /// The class names that the flags give, if any.
    fn names(&self) -> Option<&Vec<String>> {
        [&self.reading.file.classes, &self.train_prior.names, &self.target_prior.names]
            .into_iter()
            .find(|names| !names.is_empty())
    }

    fn weights(&self, classes: &Classes<String>, positive: Option<usize>) -> Result<Weights> {
        let source_prior = self.train_prior.prior(classes, positive, "--train-prior")?;
        let target_prior = self.target_prior.prior(classes, positive, "--target-prior")?;
        Weights::from_priors(&source_prior, &target_prior).map_err(|error| match error {
            ls_core::Error::UnseenClass { class, .. } => {
                let name = format!("class '{}'", classes.labels()[class]);
                Failure::Data(error.to_string().replace(&format!("class {class}"), &name))
            }
            _ => error.into(),
        })
    }

    fn correct_one(&self, posterior: &Shares) -> Result<()> {
        let numbered =
            || (0..self.train_prior.n_classes()).map(|class| class.to_string()).collect();
        let named = self.names().or(Some(&posterior.names).filter(|names| !names.is_empty()));
        let classes = Classes::new(named.cloned().unwrap_or_else(numbered))?;
        let weights = self.weights(&classes, Some(1))?;
        let (before, correction) = match posterior.ordered(&classes, "--posterior")?[..] {
            [positive] => (vec![1.0 - positive, positive], weights.correct_binary(positive)),
            ref row => (row.to_vec(), weights.correct_row(row)),
        };
        let correction = correction.map_err(|error| about("--posterior")(without_place(&error)))?;
        let normalizer = correction.normalizer();
        let after = correction.posterior();
        if self.json {
            return terminal::print_json(&Steps {
                classes: classes.labels(),
                weights: &weights,
                normalizer,
                posterior: after,
            });
        }
        let row = |k: usize| {
            let steps = [before[k], weights[k], before[k] * weights[k], after[k]];
            [classes.labels()[k].clone()].into_iter().chain(steps.map(short)).collect()
        };
        let header = ["class", "posterior", "weight", "product", "corrected"];
        terminal::print(format_args!(
            "{}\n\nweight     = target prior / train prior\nnormalizer = sum of the products = {}\ncorrected  = product / normalizer",
            terminal::table(&header, (0..weights.len()).map(row)),
            short(normalizer)
        ))
    }

    fn correct_file(&self, path: &Path) -> Result<()> {
        let out = self.out.as_deref().unwrap_or(Path::new("-"));
        if self.json && is_stdout(Some(out)) {
            return Err(Failure::Usage(
                "--json needs --out FILE, since the corrected rows go to standard output"
                    .to_owned(),
            ));
        }
        let mut inputs = Inputs::new(self.reading.options(), &[Some(out)]);
        let input = inputs.open(path)?;
        let mut reader = match self.names() {
            Some(names) => ScoreReader::with_classes(&input, names)?,
            None => ScoreReader::with_n_classes(&input, self.train_prior.n_classes())?,
        };
        let classes = reader.classes().clone();
        let weights = self.weights(&classes, reader.positive())?;
        let writer = PredictionWriter::create(out, reader.side_columns().carry(), &classes)?;
        let mut output = CorrectedOutput::new(writer, self.allow_undefined);
        let mut rows = 0;
        stream(
            &input,
            "correcting",
            || Ok(reader.next_chunk()?),
            |(posteriors, side)| {
                rows += side.n_rows();
                output.write_reweighted(&side, &posteriors, &weights)
            },
        )?;
        for message in inputs.warnings().into_iter().chain(output.finish()?) {
            terminal::note("warning", message);
        }
        if is_stdout(Some(out)) {
            Ok(())
        } else if self.json {
            terminal::print_json(&Written { classes: classes.labels(), weights: &weights, rows })
        } else {
            let row = |(class, &weight): (&String, &f64)| vec![class.clone(), short(weight)];
            let table = terminal::table(
                &["class", "weight"],
                classes.labels().iter().zip(weights.iter()).map(row),
            );
            terminal::print(format_args!(
                "{table}\n\nWrote {rows} corrected rows to {}.",
                out.display()
            ))
        }
    }
}

/// A single posterior has no row or column to name.
fn without_place(error: &ls_core::Error) -> String {
    let message = error.to_string().replace("row 0 is", "it is");
    match message.split_once(": ").filter(|_| message.starts_with("row 0")) {
        Some((_, rest)) => rest.to_owned(),
        None => message,
    }
}

/// Six significant digits, with no trailing zeros.
fn short(number: f64) -> String {
    format!("{number:.5e}").parse::<f64>().unwrap_or(number).to_string()
}
