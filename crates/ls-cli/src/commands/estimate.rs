use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use ls_analyze::{Analysis, Analyzer, Layout, Workflow};
use ls_io::{Input, LabelledScores, PendingFile, PredictionWriter, ScoreForm, ScoreReader};
use ls_quantify::{Calibration, Holdout};

use super::help::methods_help;
use crate::chunks::stream;
use crate::failure::{Failure, Result, about, usage};
use crate::flags::{ScoreFlags, WeightFlags};
use crate::inputs::Inputs;
use crate::outputs::{CorrectedOutput, is_stdout, prepare_save, save_after};
use crate::report::{self, Format, file_warnings};
use crate::saved::{open_quantifier, score_form};
use crate::shares::Shares;
use crate::target::{located, located_in_file, target, unused_weights};
use crate::{periods, terminal};

/// Estimate the class mix of a target from a classifier's probabilities
#[derive(Args)]
#[command(
    group(ArgGroup::new("source").required(true).args(["holdout", "quantifier"])),
    after_help = "Examples:
  labelshift estimate --holdout validation.csv --target production.csv --out corrected.csv
  labelshift estimate --holdout val.npy --holdout-labels y.npy --target prod.npy --json
  labelshift estimate --holdout validation.csv --target production.csv --by day
  labelshift estimate --holdout validation.csv --holdout-by month --target production.csv
  labelshift estimate --holdout validation.csv --target survey.csv --weight w
  labelshift estimate --holdout validation.csv --save fitted.quantifier
  labelshift estimate --quantifier fitted.quantifier --target today.csv --save today.quantifier"
)]
pub struct Estimate {
    /// Probabilities for labelled rows that the classifier was not trained on
    #[arg(long, value_name = "FILE")]
    holdout: Option<PathBuf>,

    /// The holdout's labels, if they are not a column of it
    #[arg(long, value_name = "FILE")]
    holdout_labels: Option<PathBuf>,

    /// The holdout's column of periods or sites, from which auto learns how this data drifts
    #[arg(long, value_name = "COLUMN")]
    holdout_by: Option<String>,

    /// A file from --save, in place of --holdout and --method
    #[arg(long, value_name = "FILE", conflicts_with_all = ["holdout_labels", "holdout_by", "method", "train_prior", "calibration"])]
    quantifier: Option<PathBuf>,

    /// Probabilities for the rows whose mix is wanted
    #[arg(long, value_name = "FILE", required_unless_present = "save")]
    target: Option<PathBuf>,

    #[arg(long, help = methods_help() + " [default: auto]")]
    method: Option<String>,

    /// The prior that the classifier was trained under [default: the holdout's label frequency]
    #[arg(long, value_name = "SHARES", allow_hyphen_values = true)]
    train_prior: Option<Shares>,

    /// Give one estimate for each value of this column of the target
    #[arg(long, value_name = "COLUMN", requires = "target")]
    by: Option<String>,

    #[command(flatten)]
    weights: WeightFlags,

    /// Write the target's corrected probabilities
    #[arg(long, value_name = "FILE", requires = "target")]
    out: Option<PathBuf>,

    /// Save the fitted quantifier and, with a target, that target's correction for `correct`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// Leave a row empty if it is impossible under the estimated prior, and go on
    #[arg(long)]
    allow_undefined: bool,

    /// Calibrate before the method: ts, bcts, nbvs or vs
    #[arg(long, value_name = "KIND")]
    calibration: Option<Calibration>,

    /// The confidence level of the intervals
    #[arg(long, default_value_t = Analyzer::DEFAULT_LEVEL, value_parser = level, requires = "target")]
    level: f64,

    /// Skip the intervals and the tests
    #[arg(long)]
    point_only: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: ScoreFlags,
}

fn level(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&level| level > 0.0 && level < 1.0)
        .ok_or("give a number between 0 and 1, such as 0.9")
}

/// The target, opened, with where its corrected rows go.
struct Job {
    input: Input,
    reader: ScoreReader,
    output: Option<CorrectedOutput>,
}

impl Estimate {
    pub fn run(&self) -> Result<()> {
        let workflow = self.workflow()?;
        let mut options = self.reading.options();
        self.weights.add_to(&mut options);
        options.ignore.extend(self.holdout_by.clone());
        let mut inputs = Inputs::new(options, &[self.out.as_deref(), self.save.as_deref()]);
        let save = prepare_save(self.save.as_deref(), self.out.as_deref())?;
        let (analyzer, job) = match (&self.quantifier, &self.holdout) {
            (Some(path), _) => {
                let analyzer = open_quantifier(&mut inputs, path)?;
                let job = self.open_target(&mut inputs, &score_form(&analyzer))?;
                (analyzer, job)
            }
            (None, Some(path)) => self.fit(workflow, &mut inputs, path)?,
            (None, None) => {
                return Err(Failure::Usage("give --holdout or --quantifier".to_owned()));
            }
        };
        match job {
            Some(job) => self.analyze(&analyzer, job, &inputs, save),
            None => self.save_fit(&analyzer, &inputs, save),
        }
    }

    fn workflow(&self) -> Result<Workflow> {
        let mut workflow = Workflow::new();
        if let Some(method) = &self.method {
            workflow = workflow.method(method).map_err(usage("--method"))?;
        }
        if let Some(calibration) = self.calibration {
            workflow = workflow.calibration(calibration);
        }
        Ok(workflow)
    }

    /// Opens the target before the fit, so that a bad file or path is refused before the work.
    fn fit(
        &self,
        workflow: Workflow,
        inputs: &mut Inputs,
        path: &Path,
    ) -> Result<(Analyzer, Option<Job>)> {
        let source = inputs.open(path)?;
        let labels = inputs.open_optional(self.holdout_labels.as_deref())?;
        let scores = LabelledScores::read(&source, labels.as_ref())?;
        let form = scores.form();
        let mut holdout = Holdout::from_indices(scores.posteriors, &scores.classes, &scores.labels)
            .map_err(about(source.name()))?;
        if let Some(column) = &self.holdout_by {
            let periods = periods::read(column, &source, labels.as_ref())?;
            holdout = holdout.holdout_by(&periods).map_err(about(source.name()))?;
        }
        let mut layout = Layout::default();
        layout.is_hard = form.is_hard;
        layout.is_logits = self.reading.logits;
        let stated = self.reading.positive.as_deref();
        layout.positive =
            if stated.is_some() { form.positive_class(stated) } else { form.positive };
        let workflow = workflow.layout(layout);
        workflow.check(holdout.n_classes()).map_err(about(source.name()))?;

        let job = self.open_target(inputs, &form)?;
        if let Some(shares) = &self.train_prior {
            let positive = job
                .as_ref()
                .map_or_else(|| form.positive_class(stated), |job| job.reader.positive());
            let prior = shares.prior(&form.classes, positive, "--train-prior")?;
            holdout = holdout.with_train_prior(prior).map_err(about("--train-prior"))?;
        }
        Ok((workflow.fit(&holdout).map_err(about(source.name()))?, job))
    }

    fn open_target(&self, inputs: &mut Inputs, form: &ScoreForm) -> Result<Option<Job>> {
        let Some(input) = inputs.open_optional(self.target.as_deref())? else { return Ok(None) };
        let mut reader = ScoreReader::in_form(&input, form, self.by.as_deref())?;
        let mut output = None;
        if let Some(out) = &self.out {
            let writer =
                PredictionWriter::create(out, reader.side_columns().names(), &form.classes)?;
            output = Some(CorrectedOutput::new(writer, self.allow_undefined));
        }
        Ok(Some(Job { input, reader, output }))
    }

    fn analyze(
        &self,
        analyzer: &Analyzer,
        job: Job,
        inputs: &Inputs,
        save: Option<PendingFile>,
    ) -> Result<()> {
        let Job { input, mut reader, output } = job;
        if output.is_some() {
            analyzer.check_correctable().map_err(about("--out"))?;
        }
        let analyzer =
            if self.point_only { analyzer.point_only() } else { analyzer.at_level(self.level) };
        let reopen = || {
            Ok::<_, Failure>(ScoreReader::in_form(
                &input,
                &score_form(&analyzer),
                self.by.as_deref(),
            )?)
        };

        let mut first_pass = analyzer.stream();
        stream(
            &input,
            "estimating",
            || Ok(reader.next_chunk()?),
            |(posteriors, side)| {
                first_pass.add(&target(&posteriors, &side)?).map_err(located(&side))
            },
        )?;
        let mut analysis = first_pass.finish().or_else(|error| {
            let mut reader = reopen()?;
            Err(located_in_file(error, &input, || Ok(reader.next_chunk()?.map(|(_, side)| side))))
        })?;

        let mut written = Ok(None);
        if output.is_some() || reader.side_columns().has_labels() {
            written = correct(&mut analysis, &input, reopen()?, output);
        }
        let undefined = save_after(written, save, || {
            let mut layout = analyzer.layout().clone();
            layout.group_column.clone_from(&self.by);
            layout.positive = reader.form().positive.or(layout.positive);
            let corrected =
                analyzer.with_layout(layout).with_corrections(analysis.corrections().clone());
            Ok(corrected.to_bytes()?)
        })?;

        analysis.warn(file_warnings(inputs.warnings().into_iter().chain(undefined)));
        analysis.warn(unused_weights(&input, reader.side_columns()));
        let format = Format::new(self.json, is_stdout(self.out.as_deref()));
        report::print(&analysis.reports(), format)?;
        if format == Format::Text && analyzer.check_correctable().is_ok() {
            terminal::print(self.next_step())?;
        }
        Ok(())
    }

    /// A method may calibrate, so the printed priors alone do not repeat its correction.
    fn next_step(&self) -> String {
        let file = self.save.as_ref().map(|path| terminal::printable(&path.display().to_string()));
        let first = if file.is_some() { "" } else { "add --save FILE, then " };
        let file = file.as_deref().unwrap_or("FILE");
        format!(
            "To correct other rows in the same way, {first}use labelshift correct --quantifier {file}."
        )
    }

    fn save_fit(
        &self,
        analyzer: &Analyzer,
        inputs: &Inputs,
        save: Option<PendingFile>,
    ) -> Result<()> {
        save_after(Ok(()), save, || Ok(analyzer.to_bytes()?))?;
        for warning in inputs.warnings() {
            terminal::note("warning", warning);
        }
        let classes = analyzer.classes().labels();
        if self.json {
            return terminal::print_json(
                &serde_json::json!({ "method": analyzer.method(), "classes": classes }),
            );
        }
        let file = self.save.as_deref().unwrap_or(Path::new("")).display();
        let message = format!(
            "Saved {}, fitted for {} classes, to {file}.\n\
             Use it with labelshift estimate --quantifier {file} --target FILE.",
            analyzer.method(),
            classes.len()
        );
        terminal::print(terminal::printable(&message))
    }
}

/// The second pass: scores each row that has a label, and writes each corrected if there is an
/// output. It returns a warning if rows were left empty.
fn correct(
    analysis: &mut Analysis,
    input: &Input,
    mut reader: ScoreReader,
    mut output: Option<CorrectedOutput>,
) -> Result<Option<String>> {
    if output.is_some() {
        reader.side_columns().carry();
    }
    stream(
        input,
        "correcting",
        || Ok(reader.next_chunk()?),
        |(posteriors, side)| {
            let corrected =
                analysis.correct(&target(&posteriors, &side)?).map_err(located(&side))?;
            output.as_mut().map_or(Ok(()), |output| output.write(&side, &corrected))
        },
    )?;
    output.map_or(Ok(None), CorrectedOutput::finish)
}
