use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use ls_analyze::{Analyzer, Corrections, Corrector};
use ls_core::ndarray::{Axis, arr1, arr2};
use ls_core::{Classes, Posteriors, Weights};
use ls_io::{Input, Samples, ScoreForm, ScoreReader};
use serde::Serialize;

use super::steps::{Steps, short};
use crate::chunks::map_chunks;
use crate::failure::{Failure, Result, about};
use crate::flags::{ScoreFlags, shell_word, stated_positive};
use crate::help;
use crate::inputs::{Inputs, samples_of};
use crate::outputs::{CorrectedOutput, is_stdout};
use crate::plan::CostFlags;
use crate::saved::{open_quantifier, score_form};
use crate::shares::Shares;
use crate::target::{located, target};
use crate::terminal;

/// Correct probabilities for a target prior that you know, or that `estimate` saved
#[derive(Args)]
#[command(
    group(ArgGroup::new("input").required(true).args(["posterior", "probs"])),
    after_help = "Examples:
  labelshift correct --train-prior 0.5 --target-prior 0.25 --posterior 0.75
  labelshift correct --train-prior cat=0.5,dog=0.5 --target-prior cat=0.75,dog=0.25 \\
      --probs production.csv --out corrected.csv
  labelshift estimate --holdout validation.csv --target production.csv --save today.quantifier
  labelshift correct --quantifier today.quantifier --probs request.csv --out corrected.csv"
)]
pub struct Correct {
    /// A file of probabilities, one column per class; of logits, if the quantifier was fitted on them
    #[arg(long, value_name = "FILE")]
    probs: Option<PathBuf>,

    /// One posterior, in the same form as a prior. It is probabilities, unless --logits is given
    #[arg(long, value_name = "SHARES", allow_hyphen_values = true, conflicts_with = "out")]
    posterior: Option<Shares>,

    /// The prior in training: a share per class, or one number for the positive class of two
    #[arg(
        long,
        value_name = "SHARES",
        allow_hyphen_values = true,
        required_unless_present = "quantifier"
    )]
    train_prior: Option<Shares>,

    /// The prior in the target, in the same form
    #[arg(
        long,
        value_name = "SHARES",
        allow_hyphen_values = true,
        required_unless_present = "quantifier"
    )]
    target_prior: Option<Shares>,

    /// A file from `estimate --target --save`, in place of both priors. It calibrates as `estimate --out` does
    #[arg(long, value_name = "FILE", conflicts_with_all = ["train_prior", "target_prior"])]
    quantifier: Option<PathBuf>,

    /// Where to write the corrected file [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// The column of groups, if the quantifier was saved with --by [default: the one named then]
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["train_prior", "target_prior", "posterior"], help_heading = help::ROWS)]
    by: Option<String>,

    #[command(flatten)]
    costs: CostFlags,

    /// Keep the file's own scores, beside the corrected ones
    #[arg(long, requires = "probs", help_heading = help::SAVING)]
    keep_scores: bool,

    /// Leave a row empty if it is impossible under the target prior, and go on
    #[arg(long, help_heading = help::SAVING)]
    allow_undefined: bool,

    /// Print JSON
    #[arg(long, help_heading = help::REPORTING)]
    json: bool,

    #[command(flatten)]
    reading: ScoreFlags,
}

#[derive(Serialize)]
struct Written<'a> {
    classes: &'a [String],
    /// Absent where each group has its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<&'a [f64]>,
    rows: usize,
    #[serde(skip)]
    readings: String,
}

/// Where the correction comes from.
enum Source<'a> {
    Priors { train: &'a Shares, target: &'a Shares },
    Saved(Box<Analyzer>, Box<Corrections>),
}

impl Correct {
    pub fn run(&self) -> Result<()> {
        let out = self.out.as_deref().unwrap_or(Path::new("-"));
        let mut inputs = Inputs::new(self.reading.options(), &[Some(out)]);
        inputs.options.keep_scores = self.keep_scores;
        inputs.options.row_by_row = true;
        let source = self.source(&mut inputs)?;
        match (&self.posterior, &self.probs) {
            (Some(posterior), _) => self.correct_one(&source, &mut inputs, posterior),
            (None, Some(path)) => self.correct_file(source, &mut inputs, path, out),
            (None, None) => Err(Failure::Usage("give --posterior or --probs".to_owned())),
        }
    }

    fn source(&self, inputs: &mut Inputs) -> Result<Source<'_>> {
        match (&self.quantifier, &self.train_prior, &self.target_prior) {
            (Some(path), _, _) => {
                let analyzer = open_quantifier(inputs, path)?;
                let name = path.display().to_string();
                let corrections = analyzer.corrections().map_err(|error| match error {
                    ls_analyze::Error::NoCorrection => Failure::Data(format!(
                        "{name}: {error}; first run labelshift estimate --quantifier {name} --target FILE --save FILE"
                    )),
                    _ => about(&name)(error),
                })?;
                Ok(Source::Saved(Box::new(analyzer.clone()), Box::new(corrections.clone())))
            }
            (None, Some(train), Some(target)) => Ok(Source::Priors { train, target }),
            _ => Err(Failure::Usage(
                "give --train-prior and --target-prior, or --quantifier".to_owned(),
            )),
        }
    }

    /// The class names that the flags give, if any.
    fn names(&self) -> Option<&Vec<String>> {
        let shares = [&self.train_prior, &self.target_prior, &self.posterior].into_iter().flatten();
        let mut names =
            std::iter::once(&self.reading.file.classes).chain(shares.map(|shares| &shares.names));
        names.find(|names| !names.is_empty())
    }

    fn correct_one(
        &self,
        source: &Source<'_>,
        inputs: &mut Inputs,
        posterior: &Shares,
    ) -> Result<()> {
        let (corrector, positive) = match source {
            Source::Saved(analyzer, corrections) => {
                let grouped = |_| {
                    Failure::Usage("the quantifier has a correction for each group, so give rows with their groups in --probs".to_owned())
                };
                let corrector = corrections.of_group(None).map_err(grouped)?.clone();
                (corrector, self.positive(&score_form(analyzer)?)?)
            }
            Source::Priors { train, target } => {
                let numbered = || (0..train.n_classes()).map(|class| class.to_string()).collect();
                let classes = Classes::new(self.names().cloned().unwrap_or_else(numbered))?;
                let mut positive = self.positive(&ScoreForm::new(classes.clone()))?;
                // If all three are single numbers, they are of one class, whichever it is.
                let are_single =
                    [*train, *target, posterior].iter().all(|shares| shares.values.len() == 1);
                if positive.is_none() && are_single && classes.n_classes() == 2 {
                    let second = &classes.labels()[1];
                    terminal::note(
                        "warning",
                        format_args!(
                            "the numbers were taken for class '{second}'; --positive names the class"
                        ),
                    );
                    positive = Some(1);
                }
                (from_priors(train, target, &classes, positive)?, positive)
            }
        };
        let classes = corrector.classes();
        let is_logits = self.reading.logits;
        let row = match (&posterior.ordered(classes, "--posterior")?[..], positive) {
            (&[logit], Some(class)) if is_logits => {
                let logits = if class == 1 { [0.0, logit] } else { [logit, 0.0] };
                Posteriors::from_logits(arr2(&[logits]))
            }
            (&[share], Some(1)) => Posteriors::binary(&[share]),
            (&[share], Some(_)) => Posteriors::binary(&[share])
                .and_then(|row| Posteriors::from_rows(&[[row.as_slice()[1], row.as_slice()[0]]])),
            ([_], None) => {
                let choice = |class: &String| format!("`--positive {}`", shell_word(class));
                let choices = Vec::from_iter(classes.labels().iter().map(choice)).join(" or ");
                return Err(Failure::Data(format!(
                    "--posterior: say which class it is the probability of, with {choices}"
                )));
            }
            (row, _) if is_logits => Posteriors::from_logits(arr1(row).insert_axis(Axis(0))),
            (row, _) => Posteriors::from_rows(&[row]),
        };
        let is_named =
            self.names().is_some() || self.quantifier.is_some() || self.reading.positive.is_some();
        let named_positive = positive.filter(|_| is_named && classes.n_classes() == 2);
        let mut decider = match source {
            Source::Saved(_, corrections) => corrections.deciders()[0].clone(),
            Source::Priors { .. } => Default::default(),
        };
        decider.costs = self.costs.read(inputs, classes)?.or(decider.costs);
        let origin = match source {
            Source::Saved(..) => "as saved with the quantifier's estimate",
            Source::Priors { .. } => "target prior / train prior",
        };
        Steps::new(&corrector, &decider, row, named_positive)?.print(origin, self.json)
    }

    /// The positive class of two, by the rule that files use.
    fn positive(&self, form: &ScoreForm) -> Result<Option<usize>> {
        Ok(stated_positive(form, self.reading.positive.as_deref())?
            .or_else(|| form.positive_class(None)))
    }

    fn correct_file(
        &self,
        source: Source<'_>,
        inputs: &mut Inputs,
        path: &Path,
        out: &Path,
    ) -> Result<()> {
        if self.json && is_stdout(Some(out)) {
            return Err(Failure::Usage(
                "--json needs --out FILE, since the corrected rows go to standard output"
                    .to_owned(),
            ));
        }
        let is_by_sample = self.by.is_none()
            && matches!(&source, Source::Saved(fit, _) if fit.layout().group_column.as_deref() == Some(Samples::COLUMN));
        let input = inputs.open(path)?;
        let input = samples_of(&input, is_by_sample)?.map_or(input, |samples| samples.table());
        let (mut reader, mut corrections) = self.reader(source, &input).map_err(|failure| match failure {
            Failure::Data(message) if is_by_sample && !input.is_of_samples() => Failure::Data(format!(
                "{message}. The quantifier has a correction for each sample, so give --probs a folder of files with those names"
            )),
            failure => failure,
        })?;
        let classes = reader.classes().clone();
        if let Some(costs) = self.costs.read(inputs, &classes)? {
            corrections = corrections.with_costs(&costs)?;
        }
        let added = (&corrections.deciders()[0]).into();
        let mut output =
            CorrectedOutput::create(out, reader.side_columns().carry(), &classes, added)?
                .allowing_undefined(self.allow_undefined);
        let mut rows = 0;
        let encoder = output.encoder();
        let work = |posteriors, side| {
            let corrected = corrections.correct(&target(&posteriors, &side)?);
            Ok((encoder.encode(&side, &corrected.map_err(located(&side))?)?, side.n_rows()))
        };
        map_chunks(&input, "correcting", &mut reader, work, |(encoded, n_rows)| {
            rows += n_rows;
            output.append(encoded)
        })?;
        for message in inputs.warnings().into_iter().chain(output.close()?.commit()?) {
            terminal::note("warning", message);
        }
        if is_stdout(Some(out)) {
            return Ok(());
        }
        let weights =
            corrections.of_group(None).ok().map(|corrector| corrector.weights().as_slice());
        self.print(
            &Written { classes: classes.labels(), weights, rows, readings: inputs.readings() },
            out,
        )
    }

    fn reader(&self, source: Source<'_>, input: &Input) -> Result<(ScoreReader, Corrections)> {
        match source {
            Source::Saved(analyzer, corrections) => {
                let by = self.by.as_ref().or(analyzer.layout().group_column.as_ref());
                match (by, corrections.groups().is_empty()) {
                    (Some(_), true) => Err(Failure::Usage("--by: the quantifier was saved with one correction for all rows".to_owned())),
                    (None, false) => Err(Failure::Usage("the quantifier has a correction for each group; name their column with --by".to_owned())),
                    _ => Ok((ScoreReader::in_form(input, &score_form(&analyzer)?, by.map(String::as_str))?, *corrections)),
                }
            }
            Source::Priors { train, target } => {
                let reader = match self.names() {
                    Some(names) => ScoreReader::with_classes(input, names)?,
                    None => ScoreReader::with_n_classes(input, train.n_classes())?,
                };
                let corrector = from_priors(train, target, reader.classes(), reader.positive())?;
                Ok((reader, corrector.into()))
            }
        }
    }

    fn print(&self, written: &Written<'_>, out: &Path) -> Result<()> {
        if self.json {
            return terminal::print_json(written);
        }
        if let Some(weights) = written.weights {
            let row = |(class, &weight): (&String, &f64)| vec![class.clone(), short(weight)];
            let table =
                terminal::table(&["class", "weight"], written.classes.iter().zip(weights).map(row));
            terminal::print(format_args!("{table}\n"))?;
        }
        let file = terminal::printable(&out.display().to_string());
        terminal::print(&written.readings)?;
        terminal::print(format_args!("Wrote {} corrected rows to {file}.", written.rows))
    }
}

fn from_priors(
    train: &Shares,
    target: &Shares,
    classes: &Classes<String>,
    positive: Option<usize>,
) -> Result<Corrector> {
    let source_prior = train.prior(classes, positive, "--train-prior")?;
    let target_prior = target.prior(classes, positive, "--target-prior")?;
    let weights =
        Weights::from_priors(&source_prior, &target_prior).map_err(|error| match error {
            ls_core::Error::UnseenClass { class, .. } => {
                let name = format!("class '{}'", classes.labels()[class]);
                Failure::Data(error.to_string().replace(&format!("class {class}"), &name))
            }
            _ => error.into(),
        })?;
    Ok(Corrector::from_weights(classes, weights)?)
}
