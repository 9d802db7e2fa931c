use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use ls_analyze::{Analysis, Analyzer, LabelStream, Plan, Shares};
use ls_io::{PendingFile, PickedRows, Samples, ScoreForm, ScoreReader};

use crate::exports::ExportFlags;
use crate::failure::{Failure, Result, about};
use crate::fit::FitFlags;
use crate::flags::{ScoreFlags, TimeFlags, WeightFlags, level, time_advice};
use crate::help;
use crate::inputs::Inputs;
use crate::outputs::{CorrectedOutput, WrittenRows, is_stdout, save_after};
use crate::periods::Batches;
use crate::plan::{NO_PROBABILITIES, PlanFlags, planned};
use crate::report::{self, Format, Question, Style, file_warnings};
use crate::scored_target::ScoredTarget;
use crate::terminal;

/// Estimate the class mix of a target from a classifier's probabilities
#[derive(Args)]
#[command(
    group(ArgGroup::new("source").required(true).multiple(true).args(["holdout", "quantifier", "use_labels", "picked"])),
    after_help = "Examples:
  labelshift estimate --holdout validation.csv --target production.csv --out corrected.csv
  labelshift estimate --holdout val.npy --holdout-labels y.npy --target prod.npy --json
  labelshift estimate --holdout validation.csv --target production.csv --by day
  labelshift estimate --target posts.csv --use-labels --by month --table shares.tex --report shares.svg
  labelshift estimate --holdout validation.csv --holdout-by month --target production.csv
  labelshift estimate --holdout validation.csv --target survey.csv --weight w
  labelshift estimate --holdout validation.csv --target partly-labelled.csv --use-labels
  labelshift estimate --holdout judged.csv --target runs.csv --by system --compare
  labelshift estimate --target answers.csv --use-labels --by system --cluster question --compare --reference baseline
  labelshift estimate --holdout study.csv --holdout-count n --target screened.csv
  labelshift estimate --holdout cards.csv --target payments.csv --positive fraud --cost fraud=20 --sets 0.9 --out decided.csv
  labelshift estimate --holdout validation.csv --save fitted.quantifier
  labelshift estimate --quantifier fitted.quantifier --target production.csv --save today.quantifier"
)]
pub struct Estimate {
    #[command(flatten)]
    fit: FitFlags,

    /// Probabilities for the rows whose mix is wanted, or a folder with a file of them for each sample
    #[arg(long, value_name = "FILE", required_unless_present = "save")]
    target: Option<PathBuf>,

    /// Write the target's corrected probabilities
    #[arg(long, value_name = "FILE", requires = "target")]
    out: Option<PathBuf>,

    /// Give one estimate for each value of this column of the target
    #[arg(long, value_name = "COLUMN", requires = "target", help_heading = help::ROWS)]
    by: Option<String>,

    /// Give each group's difference from a reference, with an interval, and say which could be highest
    #[arg(long, requires = "target", conflicts_with = "point_only", help_heading = help::ROWS)]
    compare: bool,

    /// The group that --compare subtracts [default: the first]
    #[arg(long, value_name = "GROUP", requires = "compare", allow_hyphen_values = true, help_heading = help::ROWS)]
    reference: Option<String>,

    #[command(flatten)]
    weights: WeightFlags,

    /// Let the target's labels enter the estimate. They must be those of a random sample of its rows
    #[arg(long, requires = "target", conflicts_with = "point_only", help_heading = help::LABELS)]
    use_labels: bool,

    /// Use the labels in a file that `pick` wrote for this target
    #[arg(long, value_name = "FILE", requires = "target", conflicts_with_all = ["point_only", "count"], help_heading = help::LABELS)]
    picked: Option<PathBuf>,

    #[command(flatten)]
    plan: PlanFlags,

    /// Save the fitted quantifier and, with a target, that target's correction for `correct`
    #[arg(long, value_name = "FILE", help_heading = help::SAVING)]
    save: Option<PathBuf>,

    #[command(flatten)]
    exports: ExportFlags,

    /// Keep the target's own scores in the file of --out, beside the corrected ones
    #[arg(long, requires = "out", help_heading = help::SAVING)]
    keep_scores: bool,

    /// Leave a row empty if it is impossible under the estimated prior, and go on
    #[arg(long, help_heading = help::SAVING)]
    allow_undefined: bool,

    /// Print JSON
    #[arg(long, help_heading = help::REPORTING)]
    json: bool,

    /// The confidence level of the intervals
    #[arg(long, default_value_t = Analyzer::DEFAULT_LEVEL, value_parser = level, requires = "target", help_heading = help::REPORTING)]
    level: f64,

    /// Skip the intervals and the tests
    #[arg(long, conflicts_with = "performance", help_heading = help::REPORTING)]
    point_only: bool,

    /// Print every group's whole report and every class, however many there are
    #[arg(long, help_heading = help::REPORTING)]
    full: bool,

    #[command(flatten)]
    reading: ScoreFlags,

    #[command(flatten)]
    times: TimeFlags,
}

impl Estimate {
    pub fn run(&self) -> Result<()> {
        let mut options = self.reading.options();
        self.weights.add_to(&mut options);
        options.use_labels = self.uses_labels();
        options.keep_scores = self.keep_scores;
        let outputs = self.exports.beside(&self.out, &self.save)?;
        let mut inputs = Inputs::new(options, &outputs);
        let save = self.save.as_deref().map(PendingFile::create).transpose()?;
        let exports = self.exports.prepare()?;
        let batches = self.by.as_deref().map(|column| Batches { column, clock: None });
        let source = self.fit.open(&mut inputs, batches)?;
        let Some(input) = inputs.open_optional(self.target.as_deref())? else {
            let source = source.expect("labels need a target");
            inputs.check_cluster()?;
            let positive = source.form.positive_class(self.reading.positive.as_deref());
            let plan = self.plan.read(&mut inputs, &source.form.classes, source.plan.clone())?;
            return self.save_fit(&planned(&source.fit(positive)?, plan)?, &inputs, save);
        };
        let samples = self.exports.samples(&input, self.by.as_deref())?;
        let by = self.by.as_deref().or(samples.as_ref().map(|_| Samples::COLUMN));
        if self.compare && by.is_none() {
            return Err(Failure::Usage(
                "--compare needs groups; name their column with --by".to_owned(),
            ));
        }
        let input = samples.map_or(input, |samples| samples.table());
        let picked = inputs.open_optional(self.picked.as_deref())?;
        let form = match &source {
            Some(source) => source.form.clone(),
            None => match &picked {
                // The picked rows need not have the column of groups.
                Some(file) => ScoreForm::of_partly_labelled(file, by)
                    .or_else(|_| ScoreForm::of_partly_labelled(file, None))?,
                None => ScoreForm::of_partly_labelled(&input, by)?,
            },
        };
        let saved = source.as_ref().map(|source| source.plan.clone());
        let plan = self.plan.read(&mut inputs, &form.classes, saved.unwrap_or_default())?;
        if source.is_none() && (self.save.is_some() || self.plan.performance || plan != Plan::new())
        {
            let message =
                "--save, --performance, decisions and sets need --holdout or --quantifier";
            return Err(Failure::Usage(message.to_owned()));
        }
        let picked = picked.map(|file| PickedRows::read(&file, &form)).transpose()?;
        let target = ScoredTarget { input, form, by, picked };
        let mut reader = target.reader()?;
        inputs.check_cluster()?;
        let has_labels = reader.side_columns().has_labels() || target.picked.is_some();
        let output = self.output(reader.side_columns().names(), &target.form, &plan)?;

        let analyzer =
            source.map(|source| planned(&source.fit(reader.positive())?, plan)).transpose()?;
        let analyzer = analyzer
            .map(|fit| if self.point_only { fit.point_only() } else { fit.at_level(self.level) });
        if output.is_some() {
            check_correctable(analyzer.as_ref(), &target.form)?;
        }
        let mut analysis = self.analyze(analyzer.as_ref(), &target, &mut reader)?;

        let mut written = Ok(None);
        if output.is_some() || has_labels {
            written = target.correct(&mut analysis, output);
        }
        let undefined = written.iter().flatten().find_map(WrittenRows::warning);
        let files = save_after(written, save, || {
            let analyzer = analyzer.as_ref().expect("saving needs a fit");
            let mut layout = analyzer.layout().clone();
            layout.group_column = by.map(str::to_owned);
            if self.reading.positive.is_none() && analyzer.plan().goal().is_none() {
                layout.positive = reader.form().positive.or(layout.positive);
            }
            let serving =
                analyzer.with_layout(layout).with_corrections(analysis.corrections().clone());
            Ok((serving.to_bytes()?, serving.saves_rows()))
        })?;

        let side = reader.side_columns();
        let picks_alone = side.is_picks_alone().then(|| {
            format!(
                "{}: these are only the picked rows, so each stands for as many as its pick_weight; for a closer \
                 estimate and a narrower interval, give the whole target as --target, and this file as --picked",
                target.input.name()
            )
        });
        let no_column = (self.use_labels && !has_labels).then(|| {
            format!("{}: there is no label column; name it with --label", target.input.name())
        });
        analysis.warn(file_warnings(
            inputs.warnings().into_iter().chain(picks_alone).chain(no_column).chain(undefined),
        ));

        let reports = analysis.reports();
        let mut shares = Shares::of(&reports);
        shares.by = by.map(str::to_owned);
        shares.positive = reader.positive();
        shares.times = self.times.reader();
        exports.write(&shares, &report::warnings(&reports), files)?;
        report::print(
            &reports,
            Format::new(self.json, is_stdout(self.out.as_deref())),
            Style {
                positive: shares.positive,
                ..self.style(analyzer.as_ref(), &target, &analysis)
            },
            &(inputs.readings()
                + &self.reading_of_groups(&analysis)
                + &self.use_of_saved(analyzer.as_ref())),
        )
    }

    /// A judge's verdicts, labels and groups are for measuring rates, unless a flag asks for a correction.
    fn style<'a>(
        &self,
        analyzer: Option<&Analyzer>,
        ScoredTarget { form, by, .. }: &ScoredTarget<'a>,
        analysis: &Analysis,
    ) -> Style<'a> {
        let correctable = analyzer.filter(|fit| fit.check_correctable().is_ok());
        let is_written = self.out.is_some() || (self.save.is_some() && correctable.is_some());
        let is_asked = is_written
            || self.plan.performance
            || analyzer.is_some_and(|fit| *fit.plan() != Plan::new());
        let is_usual =
            correctable.is_some() && !(form.has_verdicts() || self.uses_labels() || by.is_some());
        let question = if analyzer.is_some() && (is_asked || is_usual) {
            Question::Correction { is_written }
        } else {
            Question::Rate
        };
        Style {
            by: by.map_or("", |by| if by == Samples::COLUMN { "sample" } else { by }),
            is_exported: self.exports.has_shares(),
            has_dates: self
                .times
                .reader()
                .elapsed(analysis.corrections().groups())
                .is_ok_and(|times| times.is_some()),
            has_holdout: analyzer.is_some(),
            by_class: self.plan.performance,
            is_picked: self.picked.is_some(),
            in_full: self.full,
            is_logits: analyzer.is_some_and(|analyzer| analyzer.layout().is_logits),
            ..Style::new(question, form)
        }
    }

    /// A line on how the groups were put in order, if they are times or numbers.
    fn reading_of_groups(&self, analysis: &Analysis) -> String {
        let (reader, groups) = (self.times.reader(), analysis.corrections().groups());
        let line = match (reader.order(groups), reader.describe(groups)) {
            (Err(error), _) => {
                format!("The groups are in the file's order, since {}.", time_advice(&error))
            }
            (_, Some(form)) => format!("Read the groups {form}, and put them in order."),
            _ => return String::new(),
        };
        format!("\n{}", terminal::printable(&line))
    }

    fn uses_labels(&self) -> bool {
        self.use_labels || self.picked.is_some()
    }

    fn output(
        &self,
        carried: &[String],
        form: &ScoreForm,
        plan: &Plan,
    ) -> Result<Option<CorrectedOutput>> {
        let Some(out) = &self.out else { return Ok(None) };
        Ok(Some(
            CorrectedOutput::create(out, carried, &form.classes, plan.into())?
                .allowing_undefined(self.allow_undefined),
        ))
    }

    fn analyze(
        &self,
        analyzer: Option<&Analyzer>,
        target: &ScoredTarget<'_>,
        reader: &mut ScoreReader,
    ) -> Result<Analysis> {
        let form = &target.form;
        let mut analysis = match analyzer {
            Some(analyzer) if self.uses_labels() => {
                target.use_labels(target.estimate(analyzer, reader)?.label_stream()?)?
            }
            Some(analyzer) => target.estimate(analyzer, reader)?,
            None => target.use_labels(LabelStream::without_holdout(
                &form.classes,
                form.verdicts.as_ref(),
                self.level,
            )?)?,
        };
        if self.times.time_format.is_some() || self.times.date_order.is_some() {
            analysis.order_groups(&self.times.reader()).map_err(about(target.input.name()))?;
        }
        match &self.reference {
            Some(group) => analysis.compare_with(group).map_err(about("--reference"))?,
            None if self.compare => analysis.compare().map_err(about("--compare"))?,
            None => {}
        }
        Ok(analysis)
    }

    /// A line on how to apply a saved correction.
    fn use_of_saved(&self, analyzer: Option<&Analyzer>) -> String {
        let file = self
            .save
            .as_ref()
            .filter(|_| analyzer.is_some_and(|fit| fit.check_correctable().is_ok()));
        let line = file.map(|file| {
            format!(
                "\nlabelshift correct --quantifier {} corrects other rows in the same way.",
                file.display()
            )
        });
        terminal::printable(&line.unwrap_or_default())
    }

    fn save_fit(
        &self,
        analyzer: &Analyzer,
        inputs: &Inputs,
        save: Option<PendingFile>,
    ) -> Result<()> {
        if let Some(file) = save {
            file.private(analyzer.saves_rows())?.write(&analyzer.to_bytes()?)?;
        }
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

fn check_correctable(analyzer: Option<&Analyzer>, form: &ScoreForm) -> Result<()> {
    match analyzer {
        Some(analyzer) => {
            analyzer.check_correctable().map_err(|_| about("--out")(NO_PROBABILITIES))
        }
        None if form.is_hard => Err(about("--out")(
            "there are only predicted labels; their probabilities need --holdout and --method auto",
        )),
        None => Ok(()),
    }
}
