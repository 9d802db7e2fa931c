use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use ls_analyze::{Analyzer, Target};
use ls_io::{PendingFile, ScoreForm, Setting, Side, WrittenFile};
use ls_monitor::{Error, Every, Period, Rows, Settings, StateFile, Update};

use crate::failure::{Failure, Result, about};
use crate::fit::FitFlags;
use crate::flags::{
    ScoreFlags, TimeFlags, WeightFlags, flag_for, level, named_number, time_advice,
};
use crate::help;
use crate::inputs::Inputs;
use crate::outputs::{CorrectedOutput, WrittenRows, distinct, is_stdout};
use crate::periods::Batches;
use crate::plan::{NO_PROBABILITIES, PlanFlags, planned};
use crate::report::{self, Format, Question, Style};
use crate::scored_target::ScoredTarget;
use crate::target::trained_on_holdout;
use crate::terminal;

/// Follow the class mix over time, and raise alarms
#[derive(Args)]
#[command(
    group(ArgGroup::new("source").required(true).args(["holdout", "quantifier"])),
    after_help = "Examples:
  labelshift monitor --holdout validation.csv --target log.csv --time day --report log.html
  labelshift monitor --holdout validation.csv --target log.csv --time day --above dog=0.5 --state log.state"
)]
pub struct Monitor {
    #[command(flatten)]
    fit: FitFlags,

    /// Probabilities or verdicts, with each row's time
    #[arg(long, value_name = "FILE")]
    target: PathBuf,

    /// The column of dates, timestamps or numbers. The rows may be in any order
    #[arg(long, value_name = "COLUMN")]
    time: String,

    /// The column that tells rows apart, so that each counts once [default: one called id, request_id or the
    /// like, or else the whole row]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,

    /// The length of a period: hour, day, week, month, quarter, year, or a number of rows [default: day, or what each time names]
    #[arg(long, value_name = "PERIOD", help_heading = "Periods")]
    every: Option<Every>,

    /// The zone whose days these are, such as Europe/Paris [default: each time's own]
    #[arg(long, value_name = "ZONE", help_heading = "Periods")]
    time_zone: Option<String>,

    /// Raise an alarm when this class rises above this share. Repeatable
    #[arg(long, value_name = "CLASS=SHARE", value_parser = named_number, allow_hyphen_values = true, help_heading = "Alarms")]
    above: Vec<(String, f64)>,

    /// The same, when it falls below
    #[arg(long, value_name = "CLASS=SHARE", value_parser = named_number, allow_hyphen_values = true, help_heading = "Alarms")]
    below: Vec<(String, f64)>,

    /// Raise an alarm when the deployed model's accuracy falls below this
    #[arg(long, value_name = "RATE", help_heading = "Alarms")]
    min_accuracy: Option<f64>,

    /// End with exit status 3 if there is a new alarm
    #[arg(long, help_heading = "Alarms")]
    fail_on_alarm: bool,

    /// Go on from this file, if it is there, and save to it. Rows that it has counted are skipped
    #[arg(long, value_name = "FILE", help_heading = help::SAVING)]
    state: Option<PathBuf>,

    /// Write an HTML page of all the periods so far
    #[arg(long, value_name = "FILE", help_heading = help::SAVING)]
    report: Option<PathBuf>,

    /// Write the rows, each corrected for its period
    #[arg(long, value_name = "FILE", help_heading = help::SAVING)]
    out: Option<PathBuf>,

    /// Keep the target's own scores in that file
    #[arg(long, requires = "out", help_heading = help::SAVING)]
    keep_scores: bool,

    #[command(flatten)]
    weights: WeightFlags,

    /// Let each period's labels inform the estimates of later periods
    #[arg(long, help_heading = help::LABELS)]
    use_labels: bool,

    #[command(flatten)]
    plan: PlanFlags,

    /// Print JSON, a line for each period
    #[arg(long, help_heading = help::REPORTING)]
    json: bool,

    /// The confidence level of the intervals
    #[arg(long, default_value_t = Analyzer::DEFAULT_LEVEL, value_parser = level, help_heading = help::REPORTING)]
    level: f64,

    #[command(flatten)]
    reading: ScoreFlags,

    #[command(flatten)]
    times: TimeFlags,
}

/// Why an update failed: in a pass, which has named the line, or after it.
enum Stop {
    Pass(Failure),
    Monitor(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Monitor(error)
    }
}

impl Monitor {
    pub fn run(&self) -> Result<()> {
        let mut inputs = self.inputs()?;
        let state = self
            .state
            .as_deref()
            .map(|path| StateFile::lock(path).map_err(self.about_state()))
            .transpose()?;
        let page = self.report.as_deref().map(PendingFile::create).transpose()?;
        let settings = self.settings();
        let batches = Batches { column: &self.time, clock: Some(&settings) };
        let fit = self.fit.or_method(state.as_ref().and_then(StateFile::method));
        let source = fit.open(&mut inputs, Some(batches))?.expect("one is required");
        let plan = self.plan.read(&mut inputs, &source.form.classes, source.plan.clone())?;
        inputs.options.id.clone_from(&self.id);
        let input = inputs.open_target(&self.target)?;
        let target =
            ScoredTarget { input, form: source.form.clone(), by: Some(&self.time), picked: None };
        let mut reader = target.reader()?;
        inputs.check_cluster()?;
        let carried = reader.side_columns().names();
        let output = self
            .out
            .as_ref()
            .map(|out| CorrectedOutput::create(out, carried, &target.form.classes, (&plan).into()))
            .transpose()?;

        let analyzer = planned(&source.fit(reader.positive())?, plan)?.at_level(self.level);
        if output.is_some() {
            analyzer.check_correctable().map_err(|_| about("--out")(NO_PROBABILITIES))?;
        }
        analyzer.check_holdout(&[]).map_err(trained_on_holdout)?;
        let mut monitor = ls_monitor::Monitor::new(&analyzer, settings.clone())
            .map_err(|error| Failure::Usage(error.to_string()))?;
        monitor = match &state {
            Some(state) => state.resume(monitor).map_err(self.about_state())?,
            None => monitor.for_one_update(),
        };
        let update = monitor.update_in_passes(|visit| {
            let mut block = |rows: &Target<'_>, side: &Side| {
                let times = Vec::from_iter(side.groups());
                let mut rows = Rows::new(rows, &times)?;
                for (name, cell) in side.other_columns() {
                    rows = rows.with_column(name, cell);
                }
                visit(&rows).map_err(located(side))
            };
            target
                .reader()
                .and_then(|reader| target.pass("reading", reader, &mut block))
                .map_err(Stop::Pass)
        });
        let update = update.map_err(|stop| match stop {
            Stop::Pass(failure) => failure,
            Stop::Monitor(Error::UnreadTime { cause, .. }) => {
                about(target.input.name())(time_advice(&cause))
            }
            Stop::Monitor(error @ Error::Overlap { .. }) => {
                let advice = "--id COLUMN names the ids, and --ignore COLUMN leaves a column out";
                about(target.input.name())(format!("{error}. Nothing was counted. {advice}"))
            }
            Stop::Monitor(Error::Analyze(error @ ls_analyze::Error::TrainedOnHoldout { .. })) => {
                trained_on_holdout(error)
            }
            Stop::Monitor(error) => about(target.input.name())(error),
        })?;
        let rows = match output.map(|output| write(&target, &update, output)).transpose() {
            Err(Failure::ClosedPipe) => None,
            rows => rows?,
        };
        let page = page.map(|file| file.fill(monitor.report().as_bytes())).transpose()?;

        for warning in update.warnings().iter().map(ToString::to_string).chain(inputs.warnings()) {
            terminal::note("warning", warning);
        }
        let printed =
            self.print(&monitor, &update, self.style(&analyzer, &target.form), &inputs.readings());
        if matches!(printed, Err(Failure::Data(_) | Failure::Usage(_))) {
            return printed;
        }
        rows.map(WrittenRows::commit).transpose()?;
        page.map(WrittenFile::commit).transpose()?;
        // The state goes last, so that a run that is cut short raises its alarms again. If the reader left early,
        // an alarm may not have been seen.
        if let Some(state) =
            state.filter(|_| printed.is_ok() || self.fail_on_alarm || update.new_alarms() == 0)
        {
            state.save(&monitor).map_err(self.about_state())?;
        }
        if self.fail_on_alarm && update.new_alarms() > 0 { Err(Failure::Alarm) } else { printed }
    }

    fn inputs(&self) -> Result<Inputs> {
        let outputs =
            distinct([("--out", &self.out), ("--report", &self.report), ("--state", &self.state)])?;
        if self
            .report
            .as_deref()
            .and_then(Path::extension)
            .is_some_and(|own| own.eq_ignore_ascii_case("svg"))
        {
            return Err(Failure::Usage(
                "--report: a monitor writes a page, so name it .html; estimate --by draws a figure"
                    .to_owned(),
            ));
        }
        let mut options = self.reading.options();
        self.weights.add_to(&mut options);
        options.use_labels = self.use_labels;
        options.keep_scores = self.keep_scores;
        options.setting_names =
            Some(|setting| if setting == Setting::Group { "--time" } else { flag_for(setting) });
        Ok(Inputs::new(options, &outputs))
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings::new();
        settings.every = self.every;
        settings.time_zone.clone_from(&self.time_zone);
        settings.date_order = self.times.date_order;
        settings.time_format.clone_from(&self.times.time_format);
        settings.use_labels = self.use_labels;
        settings.id.clone_from(&self.id);
        settings.min_accuracy = self.min_accuracy;
        settings.above.clone_from(&self.above);
        settings.below.clone_from(&self.below);
        self.weights.add_to_monitor(&mut settings);
        settings
    }

    fn about_state(&self) -> impl Fn(Error) -> Failure {
        |error| about(&self.state.as_deref().unwrap_or(Path::new("")).display().to_string())(error)
    }

    fn print(
        &self,
        monitor: &ls_monitor::Monitor,
        update: &Update,
        style: Style<'_>,
        readings: &str,
    ) -> Result<()> {
        let periods = update.periods();
        match Format::new(self.json, is_stdout(self.out.as_deref())) {
            Format::Json => {
                return periods.iter().try_for_each(|period| terminal::print(period.to_json()));
            }
            Format::Silent => {
                for alarm in periods.iter().flat_map(Period::alarms) {
                    terminal::note("alarm", alarm);
                }
                return Ok(());
            }
            Format::Text => {}
        }
        let watched =
            Vec::from_iter(self.above.iter().chain(&self.below).map(|(class, _)| class.as_str()));
        let times = terminal::printable(&format!(
            "Read the times in '{}' {}.",
            self.time,
            update.reading()
        ));
        terminal::print(format_args!(
            "{}\n\n{readings}\n{times}",
            report::periods::text(monitor, update, style, &watched, self.use_labels)
        ))
    }

    /// The accuracy of a judge's verdicts is shown only if a flag asks about it.
    fn style(&self, analyzer: &Analyzer, form: &ScoreForm) -> Style<'_> {
        let is_rate = form.has_verdicts() && self.min_accuracy.is_none() && !self.plan.performance;
        let question = if is_rate {
            Question::Rate
        } else {
            Question::Correction { is_written: self.out.is_some() }
        };
        Style {
            by: "period",
            positive: analyzer.positive(),
            by_class: self.plan.performance,
            is_logits: analyzer.layout().is_logits,
            ..Style::new(question, form)
        }
    }
}

fn write(
    target: &ScoredTarget<'_>,
    update: &Update,
    mut output: CorrectedOutput,
) -> Result<WrittenRows> {
    let mut reader = target.reader()?;
    reader.side_columns().carry();
    let mut correcting = update.correcting();
    target.pass("correcting", reader, |rows, side| {
        output.write(
            side,
            &correcting.correct(rows, &Vec::from_iter(side.groups())).map_err(located(side))?,
        )
    })?;
    output.close()
}

fn located(side: &Side) -> impl Fn(Error) -> Failure {
    move |error| match error {
        Error::Time { row, text, problem, .. } => {
            side.error_at(row, format_args!("the time '{text}' {problem}")).into()
        }
        Error::UnreadTime { row, cause, .. } => side.error_at(row, time_advice(&cause)).into(),
        Error::NoId { row, .. } => side.error_at(row, "the id is missing; fill it in").into(),
        error => side.error_at(usize::MAX, error).into(),
    }
}
