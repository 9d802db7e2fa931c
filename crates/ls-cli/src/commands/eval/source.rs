//! Where one data set of an experiment comes from.

use std::path::{Path, PathBuf};

use ls_analyze::time::TimeReader;
use ls_core::Classes;
use ls_eval::Data;
use ls_io::{LabelledFeatures, LabelledScores, Options};
use serde::Deserialize;

use super::samples::{self, Form};
use crate::builtin;
use crate::failure::{Failure, Result, about};
use crate::flags::{TimeFlags, time_advice};
use crate::inputs::Inputs;
use crate::{periods, terminal};

/// One `[[data]]` table.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    /// A table of features, or `builtin:NAME`.
    features: Option<PathBuf>,
    scores: Option<PathBuf>,
    labels: Option<PathBuf>,
    /// A folder of fixed samples, and the file of their true mixes.
    pub samples: Option<PathBuf>,
    pub prevalences: Option<PathBuf>,
    name: Option<String>,
    label: Option<String>,
    /// The column of periods.
    pub by: Option<String>,
    pub holdout_by: Option<String>,
    pub cluster: Option<String>,
    ignore: Vec<String>,
    categorical: Vec<String>,
    classes: Vec<String>,
    positive: Option<String>,
    encoding: Option<String>,
    sheet: Option<String>,
    logits: bool,
    score_columns: Vec<String>,
    class_column: Option<String>,
    item_column: Option<String>,
    normalize: bool,
    time_format: Option<String>,
    date_order: Option<String>,
}

impl Source {
    pub fn of_features(path: &Path) -> Self {
        Self { features: Some(path.to_owned()), ..Self::default() }
    }

    pub fn of_scores(path: &Path, labels: Option<&PathBuf>) -> Self {
        Self { scores: Some(path.to_owned()), labels: labels.cloned(), ..Self::default() }
    }

    pub fn has_scores(&self) -> bool {
        self.scores.is_some()
    }

    pub fn start_paths_at(&mut self, folder: &Path) {
        let paths = [
            &mut self.features,
            &mut self.scores,
            &mut self.labels,
            &mut self.samples,
            &mut self.prevalences,
        ]
        .into_iter()
        .flatten();
        for path in paths.filter(|path| builtin::name_in(path).is_none()) {
            *path = folder.join(&path);
        }
    }

    /// Reads the data set, with `options` for whatever its own table does not say.
    pub fn read(&self, inputs: &mut Inputs, options: &Options, times: &TimeFlags) -> Result<Data> {
        let ((Some(path), None) | (None, Some(path))) = (&self.features, &self.scores) else {
            return Err(Failure::Usage(
                "each [[data]] table needs either `features` or `scores`".to_owned(),
            ));
        };
        let fixed = self.samples.as_deref().zip(self.prevalences.as_deref());
        let is_alone = self.by.is_none() && builtin::name_in(path).is_none();
        if (self.samples.is_some() || self.prevalences.is_some()) && !(fixed.is_some() && is_alone)
        {
            let message =
                "`samples` and `prevalences` go together, with a file to train on and with no `by`";
            return Err(Failure::Usage(message.to_owned()));
        }
        if let Some(name) = builtin::name_in(path) {
            let (x, labels) = builtin::load(name)?;
            let frame = ls_adapt::Frame::from_features(&x);
            return Ok(Data::features(
                self.name.as_deref().unwrap_or(name),
                frame,
                &Classes::from_labels(&labels)?,
                &labels,
            )?);
        }
        let name = self.name.clone().unwrap_or_else(|| short_name(path));
        inputs.options = self.options(options.clone());
        let input = inputs.open(path)?;
        let labels = inputs.open_optional(self.labels.as_deref())?;
        let mut form = None;
        let (data, clusters, of_samples) = if self.scores.is_some() {
            let scores = LabelledScores::read(&input, labels.as_ref())?;
            if form.insert(scores.form()).is_hard {
                let message = format!(
                    "{} has only predicted labels; all methods but {} take them for probabilities of 0 and 1",
                    input.name(),
                    ls_analyze::registry::hard_names().join(", ")
                );
                terminal::note("warning", message);
            }
            if scores.weights.is_some() {
                let message = "these rows were picked by their scores, so they are no pool to draw batches from";
                return Err(about(input.name())(message));
            }
            let of_samples = Form::Scores(scores.form().into());
            (
                Data::posteriors(&name, scores.posteriors, &scores.classes, &scores.labels),
                scores.clusters,
                of_samples,
            )
        } else {
            let LabelledFeatures { columns, classes, labels, clusters, label_name, .. } =
                LabelledFeatures::read(&input, labels.as_ref())?;
            (
                Data::features(&name, ls_convert::frame(columns)?, &classes, &labels),
                clusters,
                Form::Features(classes, label_name),
            )
        };
        let mut data = data.map_err(about(input.name()))?;
        ls_io::check_cluster(std::slice::from_ref(&input))?;
        if let Some((clusters, column)) = clusters.zip(input.cluster()) {
            data = data.clusters(&clusters)?;
            inputs.notes.push(format!(
                "Rows of {} with one '{column}' stayed together in each split.",
                input.name()
            ));
        }
        if let Some(column) = &self.by {
            let periods = periods::read(column, &input, form.as_ref(), labels.as_ref())?;
            let reader = self.time_reader(times)?;
            data = data.periods_read_by(&periods, &reader).map_err(|error| match error {
                ls_eval::Error::Time(cause) => about(input.name())(time_advice(&cause)),
                _ => about(input.name())(error),
            })?;
            let names = Vec::from_iter(std::collections::BTreeSet::from_iter(&periods));
            let order = reader.describe(&names).map_or_else(
                || "as names, in order of first appearance".to_owned(),
                |form| form + ", in their order",
            );
            inputs
                .notes
                .push(format!("Read the periods in '{column}' of {} {order}.", input.name()));
        }
        if let Some(column) = &self.holdout_by {
            data = data
                .holdout_by(&periods::read(column, &input, form.as_ref(), labels.as_ref())?)
                .map_err(about(input.name()))?;
        }
        match fixed {
            Some(paths) => samples::add(data, of_samples, paths.into(), inputs),
            None => Ok(data),
        }
    }

    fn time_reader(&self, flags: &TimeFlags) -> Result<TimeReader> {
        let order =
            self.date_order.as_deref().map(str::parse).transpose().map_err(about("date_order"))?;
        let format = self.time_format.as_ref().or(flags.time_format.as_ref());
        Ok(TimeReader::new()
            .with_format(format.map(String::as_str))
            .with_order(order.or(flags.date_order)))
    }

    fn options(&self, mut options: Options) -> Options {
        for (option, own) in [
            (&mut options.label, &self.label),
            (&mut options.positive, &self.positive),
            (&mut options.encoding, &self.encoding),
            (&mut options.sheet, &self.sheet),
            (&mut options.cluster, &self.cluster),
        ] {
            *option = own.clone().or(option.take());
        }
        options.ignore.extend(self.ignore.iter().chain(&self.by).chain(&self.holdout_by).cloned());
        options.categorical.extend(self.categorical.iter().cloned());
        if !self.classes.is_empty() {
            options.classes.clone_from(&self.classes);
        }
        options.score_columns.extend(self.score_columns.iter().cloned());
        for (columns, own) in [
            (&mut options.class_columns, &self.class_column),
            (&mut options.item_columns, &self.item_column),
        ] {
            if let Some(own) = own {
                *columns = own.split(',').map(str::to_owned).collect();
            }
        }
        options.normalize |= self.normalize;
        options.logits |= self.logits;
        options
    }
}

/// A file's name without its folder and extensions.
fn short_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(".gz");
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).trim_end_matches(".probs").to_owned()
}
