//! Where one data set of an experiment comes from.

use std::path::{Path, PathBuf};

use ls_core::Classes;
use ls_eval::Data;
use ls_io::{LabelledFeatures, LabelledScores, Options};
use serde::Deserialize;

use crate::builtin;
use crate::failure::{Failure, Result, about};
use crate::feature_target::frame;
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
    name: Option<String>,
    label: Option<String>,
    /// The column of periods.
    pub by: Option<String>,
    pub holdout_by: Option<String>,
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
        let paths = [&mut self.features, &mut self.scores, &mut self.labels].into_iter().flatten();
        for path in paths.filter(|path| builtin::name_in(path).is_none()) {
            *path = folder.join(&path);
        }
    }

    /// Reads the data set, with `options` for whatever its own table does not say.
    pub fn read(&self, inputs: &mut Inputs, options: &Options) -> Result<Data> {
        let ((Some(path), None) | (None, Some(path))) = (&self.features, &self.scores) else {
            return Err(Failure::Usage(
                "each [[data]] table needs either `features` or `scores`".to_owned(),
            ));
        };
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
        let data = if self.scores.is_some() {
            let LabelledScores { classes, posteriors, labels, is_hard, .. } =
                LabelledScores::read(&input, labels.as_ref())?;
            if is_hard {
                let message = format!(
                    "{} has only predicted labels; all methods but {} take them for probabilities of 0 and 1",
                    input.name(),
                    ls_analyze::registry::hard_names().join(", ")
                );
                terminal::note("warning", message);
            }
            Data::posteriors(&name, posteriors, &classes, &labels)
        } else {
            let LabelledFeatures { columns, classes, labels, .. } =
                LabelledFeatures::read(&input, labels.as_ref())?;
            Data::features(&name, frame(columns)?, &classes, &labels)
        };
        let mut data = data.map_err(about(input.name()))?;
        if let Some(column) = &self.by {
            data = data
                .periods(&periods::read(column, &input, labels.as_ref())?)
                .map_err(about(input.name()))?;
        }
        if let Some(column) = &self.holdout_by {
            data = data
                .holdout_by(&periods::read(column, &input, labels.as_ref())?)
                .map_err(about(input.name()))?;
        }
        Ok(data)
    }

    fn options(&self, mut options: Options) -> Options {
        for (option, own) in [
            (&mut options.label, &self.label),
            (&mut options.positive, &self.positive),
            (&mut options.encoding, &self.encoding),
            (&mut options.sheet, &self.sheet),
            (&mut options.class_column, &self.class_column),
            (&mut options.item_column, &self.item_column),
        ] {
            *option = own.clone().or(option.take());
        }
        options.ignore.extend(self.ignore.iter().chain(&self.by).chain(&self.holdout_by).cloned());
        options.categorical.extend(self.categorical.iter().cloned());
        if !self.classes.is_empty() {
            options.classes.clone_from(&self.classes);
        }
        options.score_columns.extend(self.score_columns.iter().cloned());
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
