use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use ls_analyze::survey::Picked;
use ls_analyze::{Analyzer, PickStream, Plan, Report};
use ls_io::{PickWriter, ScoreForm, ScoreReader, Setting};
use ls_quantify::{Prior, Summary};

use crate::failure::{Result, about};
use crate::fit::FitFlags;
use crate::flags::{ScoreFlags, flag_for, level};
use crate::help;
use crate::inputs::Inputs;
use crate::outputs::is_stdout;
use crate::report::Format;
use crate::scored_target::ScoredTarget;
use crate::target::located;
use crate::terminal;

const HAS_LABELS: &str = "the target has labels already, and those are left out beside picked ones; to add to a random \
                          sample, label more rows at random instead";

/// Choose the rows of a target that are most worth labelling
#[derive(Args)]
#[command(after_help = "Examples:
  labelshift pick --holdout judged.csv --target runs.csv --budget 200 --out to-label.csv
  (fill in its label column, and save it as labelled.csv)
  labelshift estimate --holdout judged.csv --target runs.csv --picked labelled.csv

  labelshift pick --target runs.csv --budget 200 --out to-label.csv
  labelshift estimate --target runs.csv --picked labelled.csv --by system --compare")]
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

    /// Pick all the rows that have one value in this column together [default: an id that repeats]
    #[arg(long, value_name = "COLUMN", help_heading = help::ROWS)]
    cluster: Option<String>,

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
    classes: Vec<String>,
    /// The mix so far. With no holdout, it is the mean probability.
    mix: Prior,
    rows: usize,
    /// With no holdout, verdicts say nothing of their own errors.
    has_widths: bool,
    has_holdout: bool,
    warnings: Vec<String>,
    readings: String,
}

impl Pick {
    pub fn write(&self, seed: u64) -> Result<Written> {
        let mut options = self.reading.options();
        options.weight.clone_from(&self.weight);
        options.cluster.clone_from(&self.cluster);
        // An empty name keeps a flag that this command lacks out of the reader's advice.
        options.setting_names =
            Some(|setting| if setting == Setting::Count { "" } else { flag_for(setting) });
        let mut inputs = Inputs::new(options, &[Some(&self.out)]);
        let source = self.fit.open(&mut inputs, None)?;
        let input = inputs.open_target(&self.target)?;
        let form = match &source {
            Some(source) => source.form.clone(),
            None => ScoreForm::of_unlabelled(&input)?,
        };
        let target = ScoredTarget { input, form, by: None, picked: None };
        let mut reader = target.reader()?;
        inputs.check_cluster()?;
        let writer = PickWriter::create(&self.out, &reader)?;

        let has_holdout = source.is_some();
        let (picker, mix, rows, warnings) = match source {
            Some(source) => {
                // The picks' weights are right whatever the holdout is worth.
                let analyzer = source.fit(reader.positive())?.trusting_holdout();
                let analysis =
                    target.estimate(&analyzer.with_plan(Plan::new())?.point_only(), &mut reader)?;
                let report: &Report = &analysis.reports()[0];
                (
                    analysis.picker()?,
                    report.estimate().target_prior().clone(),
                    report.rows(),
                    report.warnings(),
                )
            }
            None => {
                let sums = probability_sums(&target, reader)?;
                let mix = sums.mean_probability().map_err(about(target.input.name()))?;
                (PickStream::without_holdout(&mix), mix, sums.n_rows(), Vec::new())
            }
        };
        let mut picker = picker.with_stated_clusters(self.cluster.is_some());
        let mut has_labels = false;
        target.pass("picking", target.reader()?, |rows, side| {
            has_labels |= side.labels().iter().any(Option::is_some);
            picker.add(rows).map_err(located(side))
        })?;
        let picked = picker.pick(self.budget.get(), self.level, seed)?;
        writer.write(target.reader()?, picked.rows())?;
        Ok(Written {
            picked,
            classes: target.form.classes.labels().to_vec(),
            mix,
            rows,
            has_widths: has_holdout || !target.form.is_hard,
            has_holdout,
            warnings: warnings
                .iter()
                .map(ToString::to_string)
                .chain(inputs.warnings())
                .chain(has_labels.then(|| HAS_LABELS.to_owned()))
                .collect(),
            readings: inputs.readings(),
        })
    }

    pub fn run(&self, seed: u64) -> Result<()> {
        let written = self.write(seed)?;
        for warning in &written.warnings {
            terminal::note("warning", warning);
        }
        match Format::new(self.json, is_stdout(Some(&self.out))) {
            Format::Text => {
                terminal::print(format_args!("{}\n{}", written.readings, self.text(&written)))
            }
            Format::Json => terminal::print_json(&serde_json::json!({
                "classes": written.classes,
                "rows": written.rows,
                "picked": written.picked.rows().len(),
                "clusters": written.picked.clusters(),
                "level": self.level,
                "expected_width": written.has_widths.then(|| written.picked.expected_width()),
            })),
            Format::Silent => Ok(()),
        }
    }

    fn text(&self, written: &Written) -> String {
        let Written { picked, classes, mix, rows, .. } = written;
        let out = terminal::printable(&self.out.display().to_string());
        let clusters = picked
            .clusters()
            .map(|count| format!(", as {count} whole clusters,"))
            .unwrap_or_default();
        let mut parts =
            vec![format!("Wrote {} of {rows} rows{clusters} to {out}.", picked.rows().len())];
        if written.has_widths {
            let row = |(class, name): (usize, &String)| {
                vec![
                    name.clone(),
                    format!("{:.4}", mix[class]),
                    format!("{:.4}", picked.expected_width()[class]),
                ]
            };
            let width = format!("expected width of the {} interval", terminal::level(self.level));
            parts.push(terminal::table(
                &["class", "share so far", &width],
                classes.iter().enumerate().map(row),
            ));
        }
        let (proviso, stop) = match picked.clusters() {
            Some(_) => (
                ", and are wider if a cluster's rows err together",
                "clusters are in random order, so you may stop after any",
            ),
            None => ("", "rows are in random order, so you may stop at any point"),
        };
        let widths = written
            .has_widths
            .then(|| format!("The widths hold if the probabilities are about right{proviso}. "));
        let advice = terminal::wrapped(&format!(
            "{}Fill in the labels from the top: the {stop}, but skip none for being hard.",
            widths.unwrap_or_default()
        ));
        let files = if written.has_holdout { "holdout and target" } else { "target" };
        parts.push(format!(
            "{advice}\nThen run labelshift estimate on the same {files}, with --picked {out}."
        ));
        parts.join("\n\n")
    }
}

fn probability_sums(target: &ScoredTarget<'_>, reader: ScoreReader) -> Result<Summary> {
    let mut total: Option<Summary> = None;
    target.pass("reading", reader, |rows, side| {
        let sums = rows.probability_sums().map_err(located(side))?;
        match &mut total {
            Some(total) => total.merge(sums)?,
            None => total = Some(sums),
        }
        Ok(())
    })?;
    total.ok_or_else(|| about(target.input.name())("there are no rows"))
}
