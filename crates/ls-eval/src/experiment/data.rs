//! A data set of an experiment.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use ls_adapt::{Frame, Preprocessing, Repairs, Units};
use ls_analyze::time::TimeReader;
use ls_core::{Classes, Label, LabelMatcher, Posteriors, Prior};
use sha2::{Digest, Sha256};

use super::periods::Periods;
use crate::error::{Result, check_count};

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
    units: OnceLock<Option<Units>>,
}

#[derive(Clone, Debug)]
pub(super) enum Rows {
    Features(Frame),
    Posteriors(Posteriors),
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
        match &self.rows {
            Rows::Features(frame) => frame.hash(&mut sha),
            Rows::Posteriors(posteriors) => {
                for value in posteriors.as_slice() {
                    value.to_bits().hash(&mut sha);
                }
            }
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
