use ls_core::{Classes, Label, LabelMatcher, Posteriors, Prior, Weights};
use ls_quantify::Holdout;

use crate::error::{Error, Result, check_count};
use crate::features::Features;
use crate::units::Units;

/// Labelled rows, as learners receive them. Every class has at least one row.
#[derive(Clone, Debug)]
pub struct Dataset {
    features: Features<'static>,
    labels: Vec<usize>,
    classes: Classes<String>,
    prior: Prior,
    periods: Option<Vec<usize>>,
    clusters: Option<Vec<usize>>,
}

impl Dataset {
    /// A data set whose classes are the distinct labels, in ascending order.
    ///
    /// # Errors
    ///
    /// Fewer than two classes, or [`Error::Count`] unless each row has a label.
    pub fn new<L: Label>(features: Features<'_>, labels: &[L]) -> Result<Self> {
        check_count("labels, one for each row", features.n_rows(), labels.len())?;
        let classes = Classes::from_labels(labels)?;
        Self::from_indices(features, &classes, &classes.encode(labels)?)
    }

    /// A data set with classes in a stated order, and labels that are positions in that order.
    ///
    /// # Errors
    ///
    /// [`Error::Count`], [`Error::EmptyClass`], or a label that is not a position.
    pub fn from_indices<L: Label>(
        features: Features<'_>,
        classes: &Classes<L>,
        labels: &[usize],
    ) -> Result<Self> {
        check_count("labels, one for each row", features.n_rows(), labels.len())?;
        let prior = Prior::from_labels(labels, classes.n_classes())?;
        if let Some(class) = prior.iter().position(|&share| share == 0.0) {
            return Err(Error::EmptyClass { class: classes.ids().swap_remove(class) });
        }
        let classes = Classes::new(classes.labels().iter().map(ToString::to_string))?;
        Ok(Self {
            features: features.into_owned(),
            labels: labels.to_vec(),
            classes,
            prior,
            periods: None,
            clusters: None,
        })
    }

    /// States each row's period, such as its month or site, for the holdout that these rows give:
    /// see [`Holdout::holdout_by`].
    ///
    /// # Errors
    ///
    /// [`Error::Count`] unless each row has one.
    pub fn holdout_by(self, periods: &[impl ToString]) -> Result<Self> {
        check_count("periods, one for each row", self.n_rows(), periods.len())?;
        Ok(Self {
            periods: Some(LabelMatcher::number(periods.iter().map(ToString::to_string))),
            ..self
        })
    }

    /// States each row's cluster, such as its patient. Folds and splits keep a cluster whole, and the holdout that
    /// these rows give allows for it.
    ///
    /// # Errors
    ///
    /// [`Error::Count`] unless each row has one.
    pub fn clusters(self, clusters: &[impl ToString]) -> Result<Self> {
        check_count("clusters, one for each row", self.n_rows(), clusters.len())?;
        let clusters = Some(LabelMatcher::number(clusters.iter().map(ToString::to_string)));
        Ok(Self { clusters, ..self })
    }

    pub(crate) fn units(&self) -> Option<Units> {
        Units::find(Some(&self.features), &self.labels, self.clusters.as_deref())
    }

    /// The features.
    pub fn features(&self) -> &Features<'static> {
        &self.features
    }

    /// The class index of each row.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// The classes, as text.
    pub fn classes(&self) -> &Classes<String> {
        &self.classes
    }

    /// The frequency of each label.
    pub fn prior(&self) -> &Prior {
        &self.prior
    }

    /// The number of classes.
    pub fn n_classes(&self) -> usize {
        self.classes.n_classes()
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.labels.len()
    }

    /// The given rows, which must include every class.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchRow`] or [`Error::EmptyClass`].
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        let features = self.features.select(rows)?;
        let labels: Vec<usize> = rows.iter().map(|&row| self.labels[row]).collect();
        let of_rows = |all: &Vec<usize>| rows.iter().map(|&row| all[row]).collect();
        let periods = self.periods.as_ref().map(of_rows);
        let clusters = self.clusters.as_ref().map(of_rows);
        Ok(Self { periods, clusters, ..Self::from_indices(features, &self.classes, &labels)? })
    }

    /// These rows as a holdout, with their out-of-sample posteriors.
    pub(crate) fn holdout(&self, posteriors: Posteriors) -> Result<Holdout> {
        let mut holdout = Holdout::from_indices(posteriors, &self.classes, &self.labels)?;
        if let Some(periods) = &self.periods {
            holdout = holdout.holdout_by(periods)?;
        }
        Ok(holdout.sampled(None, self.clusters.as_deref())?)
    }

    /// The row numbers of each class.
    pub(crate) fn rows_by_class(&self) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.n_classes()];
        for (row, &label) in self.labels.iter().enumerate() {
            rows[label].push(row);
        }
        rows
    }

    /// Checks that there is one weight per class, and that none is 0.
    pub(crate) fn check_weights(&self, weights: &Weights) -> Result<()> {
        check_count("class weights", self.n_classes(), weights.len())?;
        match weights.iter().position(|&weight| weight == 0.0) {
            Some(class) => Err(Error::ZeroWeight { class: self.classes.ids().swap_remove(class) }),
            None => Ok(()),
        }
    }

    /// Fits a method that needs no classifier on these rows.
    ///
    /// # Errors
    ///
    /// The method's own, and [`Error::NeedsDense`](crate::Error::NeedsDense).
    pub fn fit_on_features(
        &self,
        method: &dyn ls_quantify::OnFeatures,
    ) -> Result<ls_quantify::FittedOnFeatures> {
        Ok(method.fit(&self.features().dense()?, self.labels(), self.n_classes())?)
    }

    /// Each row's class weight, relative to the largest.
    pub(crate) fn row_weights(&self, weights: &Weights) -> Result<Vec<f64>> {
        self.check_weights(weights)?;
        let largest = weights.iter().copied().fold(0.0, f64::max);
        Ok(self
            .labels
            .iter()
            .map(|&label| (weights[label] / largest).max(f64::MIN_POSITIVE))
            .collect())
    }

    /// Checks that `what` has the same classes in the same order.
    pub(crate) fn check_classes(
        &self,
        what: &'static str,
        classes: &Classes<String>,
    ) -> Result<()> {
        if *classes == self.classes {
            return Ok(());
        }
        let expected = self.classes.labels().join(", ");
        let found = classes.labels().join(", ");
        Err(Error::DifferentClasses { what, expected, found })
    }
}
