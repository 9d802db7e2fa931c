use std::sync::{Arc, OnceLock};

use ls_core::{ClassId, Classes, Label, Posteriors, Prior, Weights};

use crate::calibration::Calibration;
use crate::confusion::{Confusion, Prediction};
use crate::error::{Error, Result};
use crate::estimate::Estimate;
use crate::interval::Readouts;
use crate::summary::FitId;

/// Out-of-sample posteriors with their true labels: all that a method is fitted on.
///
/// The classifier must not have been trained on these rows. The columns of the posteriors say
/// how many classes there are, and each class needs at least one row. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Holdout {
    rows: Arc<Rows>,
    train_prior: Prior,
    calibration: Option<FitId>,
}

#[derive(Debug)]
struct Rows {
    posteriors: Posteriors,
    labels: Vec<usize>,
    classes: Vec<ClassId>,
    counts: Vec<usize>,
    label_prior: Prior,
    hash: FitId,
    /// Worked out on first use, and then shared by every method.
    confusions: [OnceLock<Confusion>; 2],
    readouts: [OnceLock<Readouts>; 2],
}

impl Holdout {
    /// The most classes. The solvers hold matrices of classes × classes.
    pub const MAX_CLASSES: usize = 5_000;

    /// A holdout whose labels are column numbers, from 0.
    pub fn new(posteriors: Posteriors, labels: &[usize]) -> Result<Self> {
        let classes = Classes::new(0..posteriors.n_classes())?;
        Self::from_indices(posteriors, &classes, labels)
    }

    /// A holdout with labels of any type. `classes` names the columns, in order; warnings and
    /// errors use these names.
    pub fn with_classes<L: Label>(
        posteriors: Posteriors,
        classes: &Classes<L>,
        labels: &[L],
    ) -> Result<Self> {
        Self::from_indices(posteriors, classes, &classes.encode(labels)?)
    }

    /// As [`with_classes`](Self::with_classes), with labels that are already column numbers.
    pub fn from_indices<L: Label>(
        posteriors: Posteriors,
        classes: &Classes<L>,
        labels: &[usize],
    ) -> Result<Self> {
        Self::with_ids(posteriors, classes.ids(), labels.to_vec())
    }

    fn with_ids(posteriors: Posteriors, classes: Vec<ClassId>, labels: Vec<usize>) -> Result<Self> {
        let n_classes = posteriors.n_classes();
        if n_classes > Self::MAX_CLASSES {
            return Err(Error::TooManyClasses { found: n_classes, limit: Self::MAX_CLASSES });
        }
        if classes.len() != n_classes {
            let what = "the list of classes";
            return Err(Error::ClassCount { what, expected: n_classes, found: classes.len() });
        }
        if labels.len() != posteriors.n_rows() {
            return Err(Error::LabelCount { rows: posteriors.n_rows(), labels: labels.len() });
        }
        let label_prior = Prior::from_labels(&labels, n_classes)?;
        let mut counts = vec![0; n_classes];
        for &label in &labels {
            counts[label] += 1;
        }
        if let Some(class) = counts.iter().position(|&count| count == 0) {
            return Err(Error::EmptyClass { class: classes[class].clone() });
        }
        let hash = FitId::default()
            .mix(posteriors.as_slice().iter().map(|value| value.to_bits()))
            .mix(labels.iter().map(|&label| label as u64));
        let train_prior = label_prior.clone();
        let (confusions, readouts) = Default::default();
        let rows =
            Rows { posteriors, labels, classes, counts, label_prior, hash, confusions, readouts };
        Ok(Self { rows: Arc::new(rows), train_prior, calibration: None })
    }

    /// States the prior that the classifier was trained under, where that is not the holdout's
    /// label frequency: after rebalancing, say, or for a model that was trained elsewhere.
    pub fn with_train_prior(self, train_prior: Prior) -> Result<Self> {
        self.check_classes("the training prior", train_prior.len())?;
        if let Some(class) = train_prior.iter().position(|&share| share == 0.0) {
            return Err(Error::UntrainedClass { class: self.classes()[class].clone() });
        }
        Ok(Self { train_prior, ..self })
    }

    /// The classifier's probabilities.
    pub fn posteriors(&self) -> &Posteriors {
        &self.rows.posteriors
    }

    /// The true class of each row, as a column number.
    pub fn labels(&self) -> &[usize] {
        &self.rows.labels
    }

    /// The classes, in column order.
    pub fn classes(&self) -> &[ClassId] {
        &self.rows.classes
    }

    /// The number of classes.
    pub fn n_classes(&self) -> usize {
        self.rows.classes.len()
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.rows.labels.len()
    }

    /// The frequency of each label.
    pub fn label_prior(&self) -> &Prior {
        &self.rows.label_prior
    }

    /// The prior that the classifier was trained under. Unless stated, the label frequency.
    pub fn train_prior(&self) -> &Prior {
        &self.train_prior
    }

    pub(crate) fn counts(&self) -> &[usize] {
        &self.rows.counts
    }

    pub(crate) fn confusion(&self, prediction: Prediction) -> &Confusion {
        self.rows.confusions[prediction as usize].get_or_init(|| Confusion::new(self, prediction))
    }

    pub(crate) fn readouts(&self, prediction: Prediction) -> &Readouts {
        self.rows.readouts[prediction as usize]
            .get_or_init(|| Readouts::new(self, &prediction.per_row(self.posteriors())))
    }

    /// The same rows, with posteriors that were calibrated on them.
    pub(crate) fn calibrated(&self, kind: Calibration, posteriors: Posteriors) -> Result<Self> {
        let holdout = Self::with_ids(posteriors, self.classes().to_vec(), self.labels().to_vec())?;
        // Named for its origin, since the last bits of a calibration differ between processors.
        Ok(Self { calibration: Some(self.fit_id("calibration", &[kind as u64])), ..holdout })
    }

    pub(crate) fn is_calibrated(&self) -> bool {
        self.calibration.is_some()
    }

    /// The row numbers of each class: all, or `most` that are evenly spaced.
    pub(crate) fn spread_rows(&self, most: usize) -> Vec<Vec<usize>> {
        let mut classes = vec![Vec::new(); self.n_classes()];
        for (row, &label) in self.labels().iter().enumerate() {
            classes[label].push(row);
        }
        for rows in classes.iter_mut().filter(|rows| rows.len() > most) {
            *rows = (0..most).map(|index| rows[index * rows.len() / most]).collect();
        }
        classes
    }

    /// A holdout with at most this many rows of each class.
    pub(crate) fn thinned(&self, most: usize) -> Result<Self> {
        if self.counts().iter().all(|&count| count <= most) {
            return Ok(self.clone());
        }
        let rows = self.spread_rows(most).concat();
        let labels = rows.iter().map(|&row| self.labels()[row]).collect();
        Self::with_ids(self.posteriors().select(&rows)?, self.classes().to_vec(), labels)
    }

    pub(crate) fn classes_where(&self, keep: impl Fn(usize) -> bool) -> Vec<ClassId> {
        self.classes().iter().filter(|class| keep(class.index())).cloned().collect()
    }

    /// Moves posteriors from the training prior to the label frequency.
    pub(crate) fn to_label_prior(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.check_target(posteriors)?;
        if self.train_prior() == self.label_prior() {
            return Ok(posteriors.clone());
        }
        Ok(posteriors.reweight(&Weights::from_priors(self.train_prior(), self.label_prior())?)?)
    }

    /// Identifies the fit of a method with these settings to this holdout.
    pub(crate) fn fit_id(&self, method: &str, settings: &[u64]) -> FitId {
        let train_prior = self.train_prior.iter().map(|share| share.to_bits());
        self.calibration
            .unwrap_or(self.rows.hash)
            .mix(train_prior)
            .mix(method.bytes().map(u64::from))
            .mix(settings.iter().copied())
    }

    pub(crate) fn check_target(&self, target: &Posteriors) -> Result<()> {
        self.check_classes("the target", target.n_classes())
    }

    pub(crate) fn checked_prior<'a>(&self, estimate: &'a Estimate) -> Result<&'a Prior> {
        self.check_classes("the estimate", estimate.target_prior().len())?;
        Ok(estimate.target_prior())
    }

    fn check_classes(&self, what: &'static str, found: usize) -> Result<()> {
        let expected = self.n_classes();
        if found == expected { Ok(()) } else { Err(Error::ClassCount { what, expected, found }) }
    }
}
