mod folder;
mod plan;
mod samples;
mod source;

use std::path::{Path, PathBuf};

use clap::Args;
use ls_eval::{Experiment, Results};
use ls_io::{PendingFile, Setting, WrittenFile};

use crate::failure::{Failure, Result};
use crate::flags::{ScoreFlags, TimeFlags, flag_for};
use crate::inputs::Inputs;
use crate::terminal::{self, Progress};
use folder::{REPORTS, RunFolder};
use plan::Plan;
use source::Source;

/// Compare methods over data sets, and write tables and a report
#[derive(Args)]
#[command(after_help = "Examples:
  labelshift eval --data builtin:digits --methods acc,rlls,em --out results
  labelshift eval --data train.csv --data builtin:iris --protocol dirichlet:alpha=0.1 --out sparse
  labelshift eval --data train.csv --by port --holdout-by port --out by-port
  labelshift eval --data train.csv --samples catches --prevalences prevalences.csv --out fixed
  labelshift eval experiment.toml --out from-file

Run the same command again to resume a run that was stopped.")]
pub struct Eval {
    /// A TOML file of settings, whose keys are these flags with _ for -
    experiment: Option<PathBuf>,

    /// A table of labelled features, or builtin:digits, builtin:breast-cancer or builtin:iris
    #[arg(long = "data", value_name = "FILE")]
    features: Vec<PathBuf>,

    /// A file of labelled, out-of-sample probabilities
    #[arg(long, value_name = "FILE")]
    scores: Vec<PathBuf>,

    /// The labels of each --scores in turn, if they are not a column of it
    #[arg(long, value_name = "FILE")]
    scores_labels: Vec<PathBuf>,

    /// A folder with a file for each fixed sample. They are the batches, and all of --data or --scores is the source
    #[arg(long, value_name = "FOLDER", requires = "prevalences")]
    samples: Option<PathBuf>,

    /// Their true mixes: a column of their names, and one for each class
    #[arg(long, value_name = "FILE", requires = "samples")]
    prevalences: Option<PathBuf>,

    /// The folder that the TOML file's paths start from [default: its own]
    #[arg(long, value_name = "FOLDER", requires = "experiment")]
    data_dir: Option<PathBuf>,

    /// The folder for results.csv, summary.md, tables.tex, report.html and figures/
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,

    /// Also write batches.csv: the source rows and each batch's rows, to score another tool on
    #[arg(long)]
    export_batches: bool,

    #[command(flatten)]
    plan: Plan,

    #[command(flatten)]
    reading: ScoreFlags,

    #[command(flatten)]
    times: TimeFlags,
}

impl Eval {
    pub fn run(&self, seed: Option<u64>) -> Result<()> {
        let outputs = REPORTS.map(|file| self.out.join(file));
        let mut inputs = Inputs::new(
            self.reading.options(),
            &outputs.each_ref().map(|path| Some(path.as_path())),
        );
        let experiment = self.experiment(&mut inputs, seed)?;
        experiment.check().map_err(|error| match error {
            ls_eval::Error::NoPeriods => {
                Failure::Usage(format!("{error}; name their column with --by"))
            }
            _ => Failure::Usage(error.to_string()),
        })?;

        let folder = RunFolder::open(&self.out, experiment.record())?;
        let [table, summary, tables, report, batches] = &outputs;
        let table = PendingFile::create(table)?;
        let page_files = [summary, tables, report].map(|path| PendingFile::create(path));
        let page_files = page_files.into_iter().collect::<Result<Vec<_>, _>>()?;
        let batches = self.export_batches.then(|| PendingFile::create(batches)).transpose()?;
        let n_cells = experiment.n_cells();
        let finished = folder.finished_cells(experiment.n_cells())?;
        if !finished.is_empty() {
            terminal::note(
                "note",
                format_args!("resuming: {} of {n_cells} cells are done", finished.len()),
            );
        }
        let progress = Progress::new("evaluating");
        let results = experiment.resume(finished, |cell| {
            progress.set((cell.index() + 1) as f64 / n_cells as f64);
            folder.store(cell)
        })?;
        drop(progress);

        let (table, pages) = rayon::join(
            || table.fill_table(results.table()),
            || [results.markdown(), results.latex(), results.html()],
        );
        let mut written = vec![table?];
        for (file, page) in page_files.into_iter().zip(pages) {
            written.push(file.fill(page.as_bytes())?);
        }
        written.extend(batches.map(|file| file.fill_table(batch_table(&experiment))).transpose()?);
        written.into_iter().try_for_each(WrittenFile::commit)?;
        folder.store_figures(&results.figures())?;
        for warning in inputs.warnings().into_iter().chain(results.warnings()) {
            terminal::note("warning", warning);
        }
        self.print(&results, &inputs.notes)
    }

    fn experiment(&self, inputs: &mut Inputs, seed: Option<u64>) -> Result<Experiment> {
        let plan = match &self.experiment {
            Some(path) => {
                let input = inputs.open(path)?;
                let folder = self.data_dir.as_deref().or(path.parent());
                Plan::read(input.name(), input.text()?, folder.unwrap_or(Path::new("")))?
            }
            None => Plan::default(),
        };
        let mut plan = plan.overridden_by(&self.plan, seed);
        if !self.scores_labels.is_empty() && self.scores_labels.len() != self.scores.len() {
            return Err(Failure::Usage(
                "give one --scores-labels for each --scores, or none".to_owned(),
            ));
        }
        plan.data.extend(self.features.iter().map(|path| Source::of_features(path)));
        plan.data.extend(
            self.scores
                .iter()
                .enumerate()
                .map(|(index, path)| Source::of_scores(path, self.scores_labels.get(index))),
        );
        if plan.data.is_empty() {
            return Err(Failure::Usage(
                "there is no data; give --data, --scores or a TOML file with [[data]] tables"
                    .to_owned(),
            ));
        }
        match &mut plan.data[..] {
            _ if self.samples.is_none() => {}
            [only] => {
                (only.samples, only.prevalences) = (self.samples.clone(), self.prevalences.clone())
            }
            _ => {
                let message = "--samples is for one data set; for several, give each [[data]] table its `samples` and `prevalences`";
                return Err(Failure::Usage(message.to_owned()));
            }
        }
        for source in &mut plan.data {
            source.by = source.by.take().or_else(|| plan.by.clone());
            source.cluster = source.cluster.take().or_else(|| plan.cluster.clone());
            source.holdout_by = source.holdout_by.take().or_else(|| plan.holdout_by.clone());
        }
        for warning in plan.unused() {
            terminal::note("warning", warning);
        }
        let mut options = self.reading.options();
        options.setting_names = Some(|setting| match setting {
            Setting::LabelFile => "--scores-labels",
            Setting::Periods => "--by or --holdout-by",
            Setting::Count | Setting::Weight | Setting::HoldoutCount | Setting::HoldoutWeight => "",
            _ => flag_for(setting),
        });
        plan.data.iter().try_fold(plan.experiment()?, |experiment, source| {
            Ok(experiment.data(source.read(inputs, &options, &self.times)?))
        })
    }

    fn print(&self, results: &Results, notes: &[String]) -> Result<()> {
        let mut rows = results.summary_table().into_iter();
        let header = rows.next().unwrap_or_default();
        let table = terminal::table(&header.iter().map(String::as_str).collect::<Vec<_>>(), rows);
        terminal::print(format_args!(
            "{table}\n\n{}The full report is {}.",
            String::from_iter(
                results
                    .summary_note()
                    .iter()
                    .chain(notes)
                    .map(|note| terminal::printable(note) + "\n")
            ),
            terminal::printable(&self.out.join("report.html").display().to_string())
        ))?;
        match results.cells().iter().all(|cell| cell.failure().is_some()) {
            true => Err(Failure::Data("every cell failed".to_owned())),
            false => Ok(()),
        }
    }
}

/// A split that failed has no batches, and its cells say why.
fn batch_table(experiment: &Experiment) -> impl Iterator<Item = Vec<String>> {
    let rows = experiment.each_split().flatten().flat_map(|split| {
        let row = |batch: String, rows: &[usize]| {
            let rows = rows.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
            vec![split.dataset().to_owned(), split.index().to_string(), batch, rows]
        };
        let batches =
            split.batch_rows().enumerate().map(|(index, rows)| row(index.to_string(), &rows));
        [row("source".to_owned(), split.source_rows())]
            .into_iter()
            .chain(batches)
            .collect::<Vec<_>>()
    });
    [["dataset", "split", "batch", "rows"].map(String::from).to_vec()].into_iter().chain(rows)
}
