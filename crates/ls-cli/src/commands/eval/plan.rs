//! An experiment's settings, from a TOML file and from flags, and the experiment that they make.

use std::path::Path;

use clap::Args;
use ls_eval::{Experiment, Metric, Protocol};
use serde::Deserialize;
use toml::Spanned;

use super::source::Source;
use crate::failure::{Failure, Result};
use crate::help;

/// Each field is both a flag and a key of the TOML file. A flag wins.
#[derive(Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    #[arg(skip)]
    pub data: Vec<Source>,

    /// The methods. `kdey:bandwidth=0.05|0.1` selects between settings [default: cc,pacc,rlls,em-bcts,kdey,auto]
    #[arg(long, value_delimiter = ',', value_parser = typed)]
    methods: Vec<Spanned<String>>,

    /// uniform, natural, grid:points=N, dirichlet:alpha=A, knock-out:fraction=F, tweak-one:share=S,
    /// minority:classes=N:share=S, 'fixed:priors=0.1 0.9/0.5 0.5' or periods:source=S:rows=N
    /// [default: uniform, or periods with --by]
    #[arg(long, value_parser = typed, help_heading = "Batches")]
    protocol: Option<Spanned<String>>,

    /// The column of each row's period or site: the early ones are the source, and each later one is a batch
    #[arg(long, value_name = "COLUMN", help_heading = "Batches")]
    pub by: Option<String>,

    /// Rows with one value in this column stay on one side of each split and fold [default: an id that repeats]
    #[arg(long, value_name = "COLUMN", help_heading = "Batches")]
    pub cluster: Option<String>,

    /// A protocol that shifts the source rows too
    #[arg(long, value_name = "PROTOCOL", value_parser = typed, help_heading = "Batches")]
    source_shift: Option<Spanned<String>>,

    /// Batches per split or, for grid and fixed, per prior [default: 100, or 1 per prior]
    #[arg(long, help_heading = "Batches")]
    batches: Option<usize>,

    /// Rows per batch [default: 500]
    #[arg(long, help_heading = "Batches")]
    batch_size: Option<usize>,

    /// Splits of each data set [default: 5, or 1 with --samples]
    #[arg(long, help_heading = "Batches")]
    splits: Option<usize>,

    /// The share of rows that batches are drawn from [default: 0.3]
    #[arg(long, help_heading = "Batches")]
    test_fraction: Option<f64>,

    /// The learners to select among, with settings as for methods [default: logistic]
    #[arg(long,  value_delimiter = ',', value_parser = typed, help_heading = help::FITTING)]
    classifiers: Vec<Spanned<String>>,

    /// The column of periods or sites from which auto learns how the source rows drift
    #[arg(long, value_name = "COLUMN", help_heading = help::FITTING)]
    pub holdout_by: Option<String>,

    /// The error that selects and ranks: ae, nae, rae, nrae, se, nse, kld, nkld, md, nmd or weight_error [default: ae]
    #[arg(long, value_parser = typed, help_heading = "Scoring")]
    metric: Option<Spanned<String>>,

    /// The method that is tested against each other one [default: auto, or else the first]
    #[arg(long, value_name = "METHOD", help_heading = "Scoring")]
    reference: Option<String>,

    /// The folds of the cross-validation that gives the holdout [default: 5]
    #[arg(long, help_heading = help::FITTING)]
    folds: Option<usize>,

    /// Drop smaller classes from feature tables of more than two classes
    #[arg(long, value_name = "ROWS", help_heading = help::FITTING)]
    min_class_rows: Option<usize>,

    /// Leave the features in their own units
    #[arg(long, help_heading = help::FITTING)]
    no_standardize: bool,

    /// Also score retraining, which trains once per method and batch
    #[arg(long, help_heading = "Scoring")]
    retrain: bool,

    /// Score the 95% intervals of every batch, and not of 20 a split, on batches drawn at random
    #[arg(long, help_heading = "Scoring")]
    intervals: bool,

    #[arg(skip)]
    seed: Option<u64>,

    /// The file's name and text, for errors.
    #[arg(skip)]
    #[serde(skip)]
    origin: (String, String),
}

/// A flag's value, which has no place in a file.
fn typed(text: &str) -> Result<Spanned<String>, std::convert::Infallible> {
    Ok(Spanned::new(0..0, text.trim().to_owned()))
}

impl Plan {
    /// Reads a TOML file, whose paths are relative to `folder`.
    pub fn read(name: &str, text: String, folder: &Path) -> Result<Self> {
        let mut plan: Self = toml::from_str(&text).map_err(|error| {
            Failure::Usage(format!(
                "{name}, line {}: {}",
                line_at(&text, error.span().map_or(0, |span| span.start)),
                error.message()
            ))
        })?;
        for source in &mut plan.data {
            source.start_paths_at(folder);
        }
        plan.origin = (name.to_owned(), text);
        Ok(plan)
    }

    pub fn overridden_by(self, flags: &Self, seed: Option<u64>) -> Self {
        let list =
            |flag: &Vec<Spanned<String>>, file| if flag.is_empty() { file } else { flag.clone() };
        Self {
            methods: list(&flags.methods, self.methods),
            classifiers: list(&flags.classifiers, self.classifiers),
            protocol: flags.protocol.clone().or(self.protocol),
            by: flags.by.clone().or(self.by),
            cluster: flags.cluster.clone().or(self.cluster),
            holdout_by: flags.holdout_by.clone().or(self.holdout_by),
            source_shift: flags.source_shift.clone().or(self.source_shift),
            metric: flags.metric.clone().or(self.metric),
            reference: flags.reference.clone().or(self.reference),
            batches: flags.batches.or(self.batches),
            batch_size: flags.batch_size.or(self.batch_size),
            splits: flags.splits.or(self.splits),
            test_fraction: flags.test_fraction.or(self.test_fraction),
            folds: flags.folds.or(self.folds),
            min_class_rows: flags.min_class_rows.or(self.min_class_rows),
            no_standardize: flags.no_standardize || self.no_standardize,
            retrain: flags.retrain || self.retrain,
            intervals: flags.intervals || self.intervals,
            seed: seed.or(self.seed),
            ..self
        }
    }

    /// The experiment, as yet without its data.
    pub fn experiment(&self) -> Result<Experiment> {
        fn set<B, T>(builder: B, value: Option<T>, set: fn(B, T) -> B) -> B {
            if let Some(value) = value { set(builder, value) } else { builder }
        }
        let protocol = match self.parsed(&self.protocol)? {
            Some(protocol) => protocol,
            None if self.data.iter().any(|source| source.by.is_some()) => "periods".parse()?,
            None => Protocol::uniform(),
        };
        let protocol = set(
            set(protocol, self.batches, Protocol::batches),
            self.batch_size,
            Protocol::batch_size,
        );
        let seed = self.seed.unwrap_or(0);

        let mut experiment =
            Experiment::new(protocol).seed(seed).retrain(self.retrain).intervals(self.intervals);
        experiment = experiment.standardize(!self.no_standardize);
        experiment = set(experiment, self.parsed(&self.source_shift)?, Experiment::source_shift);
        experiment = set(experiment, self.parsed::<Metric>(&self.metric)?, Experiment::metric);
        experiment = set(experiment, self.reference.as_deref(), Experiment::reference);
        experiment = set(experiment, self.splits, Experiment::splits);
        experiment = set(experiment, self.test_fraction, Experiment::test_fraction);
        experiment = set(experiment, self.folds, Experiment::folds);
        experiment = set(experiment, self.min_class_rows, Experiment::min_class_rows);

        let usual = Experiment::USUAL_METHODS.map(|name| Spanned::new(0..0, name.to_owned()));
        for spec in if self.methods.is_empty() { &usual } else { self.methods.as_slice() } {
            experiment = experiment
                .method_from(spec.get_ref(), spec.get_ref())
                .map_err(|error| self.refuse(spec, error))?;
        }
        for spec in &self.classifiers {
            experiment = experiment
                .learner_from(spec.get_ref())
                .map_err(|error| self.refuse(spec, error))?;
        }
        Ok(experiment)
    }

    /// A warning for each setting that is given, and that has no effect on this experiment.
    pub fn unused(&self) -> Vec<String> {
        let has_periods = self.data.iter().any(|source| source.by.is_some());
        let is_by_period = self
            .protocol
            .as_ref()
            .map_or(has_periods, |name| name.get_ref().starts_with("periods"));
        let of_training = [
            ("--classifiers", !self.classifiers.is_empty()),
            ("--retrain", self.retrain),
            ("--folds", self.folds.is_some()),
            ("--no-standardize", self.no_standardize),
        ];
        let of_drawing = [
            ("--batches", self.batches.is_some()),
            ("--batch-size", self.batch_size.is_some()),
            ("--test-fraction", self.test_fraction.is_some()),
        ];
        let of_pools =
            [("--retrain", self.retrain), ("--min-class-rows", self.min_class_rows.is_some())];
        let are_fixed = self.data.iter().all(|source| source.samples.is_some());
        let cases: [(&[_], _, _); 5] = [
            (&of_drawing, are_fixed, "each sample is one batch"),
            (&of_pools, are_fixed, "the samples' rows have no labels"),
            (&of_training, self.data.iter().all(Source::has_scores), "scores need no training"),
            (&of_drawing, is_by_period, "each later period is one batch"),
            (
                &[("--by", has_periods)],
                !is_by_period,
                "this protocol draws its batches from all periods",
            ),
        ];
        let mut warnings = Vec::new();
        for (flags, applies, reason) in cases {
            let given = flags.iter().filter(|&&(_, is_given)| is_given && applies);
            warnings.extend(given.map(|(flag, _)| format!("{flag} is not used: {reason}")));
        }
        warnings
    }

    fn parsed<T: std::str::FromStr<Err: std::fmt::Display>>(
        &self,
        text: &Option<Spanned<String>>,
    ) -> Result<Option<T>> {
        text.as_ref()
            .map(|text| text.get_ref().parse().map_err(|error| self.refuse(text, error)))
            .transpose()
    }

    fn refuse(&self, value: &Spanned<String>, problem: impl std::fmt::Display) -> Failure {
        let (file, text) = &self.origin;
        let place = (!value.span().is_empty())
            .then(|| format!("{file}, line {}: ", line_at(text, value.span().start)));
        Failure::Usage(format!("{}{problem}", place.unwrap_or_default()))
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
