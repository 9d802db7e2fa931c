use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use ls_analyze::survey::Picked;
use ls_analyze::{Analyzer, Plan, Report};
use ls_io::PickWriter;

use crate::failure::Result;
use crate::fit::FitFlags;
use crate::flags::{ScoreFlags, level};
use crate::help;
use crate::inputs::Inputs;
use crate::outputs::is_stdout;
use crate::report::{self, Format, file_warnings};
use crate::scored_target::ScoredTarget;
use crate::target::located;
use crate::terminal;

/// Choose the rows of a target that are most worth labelling
#[derive(Args)]
#[command(
    group(ArgGroup::new("source").required(true).args(["holdout", "quantifier"])),
    after_help = "Example:
  labelshift pick --holdout judged.csv --target runs.csv --budget 200 --out to-label.csv
  (fill in its label column, and save it as labelled.csv)
  labelshift estimate --holdout judged.csv --target runs.csv --picked labelled.csv"
)]
pub struct Pick {
    #[command(flatten)]
    fit: FitFlags,

    /// Probabilities or verdicts for the rows to choose from
    #[arg(long, value_name = "FILE")]
    target: PathBuf,

    /// The number of rows to choose
    #[arg(long, value_name = "N")]
    budget: NonZeroUsize,

    /// The CSV file for them
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// A column of the target with sampling weights
    #[arg(long, value_name = "COLUMN", help_heading = help::ROWS)]
    weight: Option<String>,

    /// The confidence level of the intervals whose width is foretold
    #[arg(long, default_value_t = Analyzer::DEFAULT_LEVEL, value_parser = level, help_heading = help::REPORTING)]
    level: f64,

    /// Print JSON
    #[arg(long, help_heading = help::REPORTING)]
    json: bool,

    #[command(flatten)]
    reading: ScoreFlags,
}

pub struct Written {
    pub picked: Picked,
    reports: Vec<Report>,
    readings: String,
}

impl Pick {
    pub fn write(&self, seed: u64) -> Result<Written> {
        let mut options = self.reading.options();
        options.weight.clone_from(&self.weight);
        let mut inputs = Inputs::new(options, &[Some(&self.out)]);
        let source = self.fit.open(&mut inputs, None)?.expect("one is required");
        let input = inputs.open(&self.target)?;
        let target = ScoredTarget { input, form: source.form.clone(), by: None, picked: None };
        let mut reader = target.reader()?;
        let writer = PickWriter::create(&self.out, &reader)?;

        let mut analysis = target.estimate(
            &source.fit(reader.positive())?.with_plan(Plan::new())?.point_only(),
            &mut reader,
        )?;
        let mut picker = analysis.picker()?;
        target.pass("picking", target.reader()?, |rows, side| {
            picker.add(rows).map_err(located(side))
        })?;
        let picked = picker.pick(self.budget.get(), self.level, seed)?;

        writer.write(target.reader()?, picked.rows())?;

        analysis.warn(file_warnings(inputs.warnings()));
        Ok(Written { picked, reports: analysis.reports(), readings: inputs.readings() })
    }

    pub fn run(&self, seed: u64) -> Result<()> {
        let Written { picked, reports, readings } = self.write(seed)?;
        report::print(&reports, Format::Silent, Default::default(), "")?;
        match Format::new(self.json, is_stdout(Some(&self.out))) {
            Format::Text => {
                terminal::print(format_args!("{readings}\n{}", self.text(&reports[0], &picked)))
            }
            Format::Json => terminal::print_json(&serde_json::json!({
                "classes": reports[0].classes().labels(),
                "rows": reports[0].rows(),
                "picked": picked.rows().len(),
                "level": self.level,
                "expected_width": picked.expected_width(),
            })),
            Format::Silent => Ok(()),
        }
    }

    fn text(&self, report: &Report, picked: &Picked) -> String {
        let out = terminal::printable(&self.out.display().to_string());
        let row = |(class, name): (usize, &String)| {
            let share = report.estimate().target_prior()[class];
            vec![
                name.clone(),
                format!("{share:.4}"),
                format!("{:.4}", picked.expected_width()[class]),
            ]
        };
        let width = format!("expected width of the {} interval", terminal::level(self.level));
        let table = terminal::table(
            &["class", "share so far", &width],
            report.classes().labels().iter().enumerate().map(row),
        );
        let advice = terminal::wrapped(
            "The widths hold if the probabilities are about right. Fill in the labels from the top: the rows \
             are in random order, so you may stop at any point, but skip none for being hard.",
        );
        format!(
            "Wrote {} of {} rows to {out}.\n\n{table}\n\n{advice}\n\
             Then run labelshift estimate on the same holdout and target, with --picked {out}.",
            picked.rows().len(),
            report.rows()
        )
    }
}
