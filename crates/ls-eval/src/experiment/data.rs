//! A data set of an experiment.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use ls_adapt::{Frame, Preprocessing, Repairs, Units};
use ls_analyze::time::TimeReader;
use ls_core::{Classes, Label, LabelMatcher, Posteriors, Prior};
use sha2::{Digest, Sha256};

use super::periods::Periods;
use super::samples::{SampleReader, Samples};
use crate::error::{Result, check_count, check_setting};

/// Labelled rows to experiment on: features, or the posteriors of a model that never saw them.
#[derive(Clone, Debug)]
pub struct Data {
    pub(super) name: String,
    pub(super) rows: Rows,
    pub(super) classes: Classes<String>,
    pub(super) labels: Vec<usize>,
    pub(super) periods: Option<Periods>,
    /// The periods that each holdout is given.
    pub(super) history: Option<Vec<usize>>,
    pub(super) clusters: Option<Vec<usize>>,
    pub(super) samples: Option<Samples>,
    units: OnceLock<Option<Units>>,
}

/// The rows of a data set, or of one of its samples.
#[derive(Clone, Debug)]
pub enum Rows {
    /// Features.
    Features(Frame),
    /// A model's probabilities.
    Posteriors(Posteriors),
}

impl Rows {
    pub(super) fn hash_into(&self, sha: &mut Sha) {
        match self {
            Self::Features(frame) => frame.hash(sha),
            Self::Posteriors(posteriors) => {
                posteriors.as_slice().iter().for_each(|value| value.to_bits().hash(sha));
            }
        }
    }
}

impl Data {
    /// Features, on which the experiment trains its learners. `labels` are positions in `classes`.
    ///
    /// # Errors
    ///
    /// Labels that are not one for each row, or are not positions in `classes`.
    pub fn features<L: Label>(
        name: &str,
        frame: Frame,
        classes: &Classes<L>,
        labels: &[usize],
    ) -> Result<Self> {
        check_count("labels, one for each row", frame.n_rows(), labels.len())?;
        Self::new(name, Rows::Features(frame), classes, labels)
    }

    /// Ready-made posteriors, of which each split takes some as its holdout.
    ///
    /// # Errors
    ///
    /// Labels that are not one for each row, or are not positions in `classes`.
    pub fn posteriors<L: Label>(
        name: &str,
        posteriors: Posteriors,
        classes: &Classes<L>,
        labels: &[usize],
    ) -> Result<Self> {
        check_count("labels, one for each row", posteriors.n_rows(), labels.len())?;
        check_count("classes", posteriors.n_classes(), classes.n_classes())?;
        Self::new(name, Rows::Posteriors(posteriors), classes, labels)
    }

    /// Gives each row a period or site, for [`Protocol::periods`](crate::Protocol::periods).
    /// Times and numbers are sorted, and other names keep the order of first appearance.
    ///
    /// # Errors
    ///
    /// [`Error::Count`](crate::Error::Count) unless there is one for each row, and [`Error::Time`](crate::Error::Time)
    /// for times whose order is in doubt.
    pub fn periods(self, periods: &[impl AsRef<str>]) -> Result<Self> {
        self.periods_read_by(periods, &TimeReader::new())
    }

    /// As [`periods`](Self::periods), for times that need a format or an order of day and month.
    ///
    /// # Errors
    ///
    /// Those of `periods`.
    pub fn periods_read_by(self, periods: &[impl AsRef<str>], reader: &TimeReader) -> Result<Self> {
        check_count("periods, one for each row", self.labels.len(), periods.len())?;
        Ok(Self { periods: Some(Periods::new(periods, reader)?), ..self })
    }

    /// Gives each row a period or site for the methods to learn from, under any protocol: see
    /// [`Holdout::holdout_by`](ls_quantify::Holdout::holdout_by).
    ///
    /// # Errors
    ///
    /// [`Error::Count`](crate::Error::Count) unless there is one for each row.
    pub fn holdout_by(self, periods: &[impl AsRef<str>]) -> Result<Self> {
        check_count("periods, one for each row", self.labels.len(), periods.len())?;
        Ok(Self { history: Some(LabelMatcher::number(periods)), ..self })
    }

    /// Gives each row a cluster, such as its patient. Random splits and folds keep a cluster whole, as they do the
    /// copies of a row.
    ///
    /// # Errors
    ///
    /// [`Error::Count`](crate::Error::Count) unless there is one for each row.
    pub fn clusters(self, clusters: &[impl ToString]) -> Result<Self> {
        check_count("clusters, one for each row", self.labels.len(), clusters.len())?;
        let clusters = Some(LabelMatcher::number(clusters.iter().map(ToString::to_string)));
        Ok(Self { clusters, units: OnceLock::new(), ..self })
    }

    /// Gives it fixed samples, each with a name and a true mix. All of its own rows are then the source, and the samples are
    /// the batches, whatever the protocol.
    ///
    /// # Errors
    ///
    /// No samples, or a mix of another number of classes.
    pub fn samples(
        self,
        truths: Vec<(String, Prior)>,
        reader: impl SampleReader + 'static,
    ) -> Result<Self> {
        check_setting("the number of samples", 0.0, !truths.is_empty(), "at least 1")?;
        for (_, truth) in &truths {
            check_count("shares in a sample's mix", self.classes.n_classes(), truth.len())?;
        }
        Ok(Self { samples: Some(Samples { truths, reader: Arc::new(reader) }), ..self })
    }

    /// Copies are looked for in the features that a learner gets, which leave out any identifier.
    pub(super) fn units(&self) -> Option<&Units> {
        let find = || {
            let features = match &self.rows {
                Rows::Features(frame) => Preprocessing::new()
                    .standardize(false)
                    .fit(frame)
                    .and_then(|fitted| fitted.transform(frame, &mut Repairs::default()))
                    .ok(),
                Rows::Posteriors(_) => None,
            };
            Units::find(features.as_ref(), &self.labels, self.clusters.as_deref())
        };
        ls_kernels::cached(&self.units, find).as_ref()
    }

    fn new<L: Label>(
        name: &str,
        rows: Rows,
        classes: &Classes<L>,
        labels: &[usize],
    ) -> Result<Self> {
        Prior::from_labels(labels, classes.n_classes())?;
        let classes = Classes::new(classes.labels().iter().map(ToString::to_string))?;
        Ok(Self {
            name: name.to_owned(),
            rows,
            classes,
            labels: labels.to_vec(),
            periods: None,
            history: None,
            clusters: None,
            samples: None,
            units: OnceLock::new(),
        })
    }

    /// The SHA-256 of the values, so the same data in another file format has the same hash.
    pub(super) fn hash(&self) -> String {
        let mut sha = Sha::default();
        (self.classes.labels(), &self.labels).hash(&mut sha);
        if let Some(periods) = &self.periods {
            periods.hash(&mut sha);
        }
        if let Some(history) = &self.history {
            ("history", history).hash(&mut sha);
        }
        if let Some(units) = self.units() {
            ("units", units.numbers()).hash(&mut sha);
        }
        self.rows.hash_into(&mut sha);
        if let Some(Samples { truths, reader }) = &self.samples {
            for (name, truth) in truths {
                (name, Vec::from_iter(truth.iter().map(|share| share.to_bits()))).hash(&mut sha);
            }
            reader.definition().hash(&mut sha);
        }
        sha.hex()
    }
}

#[derive(Default)]
pub(super) struct Sha(Sha256);

impl Sha {
    pub(super) fn hex(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Hasher for Sha {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
}
