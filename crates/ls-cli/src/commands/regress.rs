use std::path::PathBuf;

use clap::Args;
use ls_analyze::survey::regression::Model;
use ls_analyze::{Analyzer, Covariates, Error, Regressor};
use ls_io::{PickedRows, ScoreForm, read_covariates};

use crate::exports::TableFile;
use crate::failure::{Failure, Result, about};
use crate::flags::{ScoreFlags, TimeFlags, WeightFlags, level, stated_positive, time_advice};
use crate::help;
use crate::inputs::Inputs;
use crate::report::{self, Question, Style, file_warnings};
use crate::scored_target::ScoredTarget;
use crate::target::located;
use crate::terminal;

/// Model one class's share on covariates, from scores for all rows and labels for a sample
#[derive(Args)]
#[command(after_help = "Examples:
  labelshift regress --target posts.csv --on month,likes --positive angry
  labelshift regress --target posts.csv --on month --positive angry --model logistic --table model.tex
  labelshift regress --target answers.csv --on system --reference baseline --cluster question
  labelshift regress --target runs.csv --picked labelled.csv --on system")]
pub struct Regress {
    /// Probabilities or verdicts for all rows, with the covariates, and a label for a random sample
    #[arg(long, value_name = "FILE")]
    target: PathBuf,

    /// The covariates: columns of numbers, dates or categories
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', required = true)]
    on: Vec<String>,

    /// linear, whose coefficients are differences in the share, or logistic
    #[arg(long, default_value = "linear")]
    model: Model,

    /// Take the labels from a file that `pick` wrote for this target
    #[arg(long, value_name = "FILE", conflicts_with = "count")]
    picked: Option<PathBuf>,

    /// Covariates that hold categories, though they look like numbers or dates
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', help_heading = help::FITTING)]
    categorical: Vec<String>,

    /// The category that a covariate's others are compared with. Repeatable [default: the first in sorted order]
    #[arg(long, value_name = "CATEGORY", allow_hyphen_values = true, help_heading = help::FITTING)]
    reference: Vec<String>,

    #[command(flatten)]
    weights: WeightFlags,

    /// Write the coefficients and their intervals as a table: .csv, .md or .tex
    #[arg(long, value_name = "FILE", help_heading = help::SAVING)]
    table: Option<PathBuf>,

    /// Print JSON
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

impl Regress {
    pub fn run(&self) -> Result<()> {
        let trimmed =
            |names: &[String]| Vec::from_iter(names.iter().map(|name| name.trim().to_owned()));
        let (on, categorical) = (trimmed(&self.on), trimmed(&self.categorical));
        let mut options = self.reading.options();
        self.weights.add_to(&mut options);
        options.use_labels = true;
        options.ignore.extend(on.clone());
        options.categorical.clone_from(&categorical);
        let mut inputs = Inputs::new(options, &[self.table.as_deref()]);
        let table = self.table.as_deref().map(TableFile::create).transpose()?;
        let input = inputs.open_target(&self.target)?;
        let picked = inputs.open_optional(self.picked.as_deref())?;
        let form = ScoreForm::of_partly_labelled(picked.as_ref().unwrap_or(&input), None)?;
        let picked = picked.map(|file| PickedRows::read(&file, &form)).transpose()?;
        let target = ScoredTarget { input, form, by: None, picked };
        let (input, form) = (&target.input, &target.form);
        let failure = |error: Error| match error {
            Error::NoOutcome { .. } => Failure::Usage(format!("{error}, with --positive")),
            Error::Time(error) => about(input.name())(time_advice(&error)),
            error => about(input.name())(error),
        };

        let mut covariates =
            Covariates::new(self.times.reader(), categorical, self.reference.clone());
        let columns = read_covariates(input, &on, Some(form), |text| covariates.is_time(text))?;
        ls_convert::add_covariates(&mut covariates, columns).map_err(failure)?;
        let reader = target.reader()?;
        inputs.check_cluster()?;
        let positive =
            stated_positive(form, self.reading.positive.as_deref())?.or(reader.positive());
        let mut regressor =
            Regressor::new(&form.classes, form.verdicts.as_ref(), positive).map_err(failure)?;
        target.pass("reading", reader, |rows, side| regressor.add(rows).map_err(located(side)))?;
        let mut found = regressor.fit(&covariates, self.model, self.level).map_err(failure)?;
        found.warn(file_warnings(inputs.warnings()));

        if let Some(file) = table {
            file.fill(found.records(), &found.table())?.commit()?;
        }
        for warning in found.warnings() {
            terminal::note("warning", warning);
        }
        if self.json {
            return terminal::print(found.to_json());
        }
        let text = report::regression::text(
            &found,
            Style { is_picked: self.picked.is_some(), ..Style::new(Question::Rate, form) },
        );
        terminal::print(format_args!("{text}\n{}", inputs.readings()))
    }
}
