//! A judge's verdicts, as probabilities of the classes.

use ndarray::Array2;

use crate::classes::{Classes, Label};
use crate::error::{Error, Result};
use crate::matching::LabelMatcher;
use crate::posteriors::Posteriors;
use crate::prior::Prior;

/// What each output of a judge says about the classes. The outputs need not be the classes: a judge
/// may say pass, fail or unsure, or grade from 1 to 5.
///
/// If every verdict names a class, it stands for that class with certainty. Otherwise it stands for
/// the class mix of the labelled rows that have it, with one more row of the mix of them all.
///
/// ```
/// use ls_core::{Classes, Verdicts};
///
/// let classes = Classes::new(["fail", "pass"])?;
/// let verdicts = Verdicts::fit(&classes, &["A", "A", "A", "B"], &[Some(1), Some(1), Some(0), Some(0)])?;
/// assert_eq!(verdicts.posteriors(&["A", "B"])?.as_slice(), [0.375, 0.625, 0.75, 0.25]);
/// # Ok::<(), ls_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Verdicts {
    names: Vec<String>,
    /// A row for each name.
    meanings: Posteriors,
}

/// Probabilities are never NaN.
impl Eq for Verdicts {}

impl Verdicts {
    /// There may be this many more different verdicts than classes.
    pub const MOST_EXTRA: usize = 20;

    /// Learns from each row's verdict and, where it is known, its class.
    ///
    /// # Errors
    ///
    /// [`Error::TooManyVerdicts`], [`Error::VerdictCount`], no label, or one that is no class.
    pub fn fit<L: Label>(
        classes: &Classes<L>,
        verdicts: &[impl AsRef<str>],
        labels: &[Option<usize>],
    ) -> Result<Self> {
        Self::fit_weighted(classes, verdicts, labels, &vec![1.0; labels.len()])
    }

    /// As [`fit`](Self::fit), where each row counts as so many.
    ///
    /// # Errors
    ///
    /// Those of `fit`, and masses that are negative or all 0.
    pub fn fit_weighted<L: Label>(
        classes: &Classes<L>,
        verdicts: &[impl AsRef<str>],
        labels: &[Option<usize>],
        masses: &[f64],
    ) -> Result<Self> {
        if let Some(found) =
            [labels.len(), masses.len()].into_iter().find(|&len| len != verdicts.len())
        {
            return Err(Error::VerdictCount { verdicts: verdicts.len(), labels: found });
        }
        let n_classes = classes.n_classes();
        Prior::from_labels(&Vec::from_iter(labels.iter().flatten().copied()), n_classes)?;
        let mut totals = vec![0.0; n_classes];
        for (label, mass) in labels.iter().zip(masses) {
            if let &Some(label) = label {
                totals[label] += mass;
            }
        }
        let prior = Prior::from_counts(totals)?;
        let certain = Self::certain(classes)?;
        let matcher = LabelMatcher::ignoring_case(&certain.names);
        if verdicts.iter().all(|verdict| matcher.find(verdict.as_ref()).is_some()) {
            return Ok(certain);
        }

        let mut matcher = LabelMatcher::ignoring_case([""; 0]);
        let mut names = Vec::new();
        let mut counts: Vec<Vec<f64>> = Vec::new();
        for ((verdict, label), mass) in verdicts.iter().map(AsRef::as_ref).zip(labels).zip(masses) {
            let position = matcher.find_same(verdict).unwrap_or(names.len());
            if position == n_classes + Self::MOST_EXTRA {
                return Err(Error::TooManyVerdicts { limit: position });
            }
            if position == names.len() {
                matcher.push(verdict);
                names.push(verdict.to_owned());
                counts.push(prior.to_vec());
            }
            if let &Some(label) = label {
                counts[position][label] += mass;
            }
        }
        Self::new(names, shares(counts)?)
    }

    /// What predicted labels say about the classes, learnt as for any other verdict.
    ///
    /// # Errors
    ///
    /// [`Error::VerdictCount`], no rows, or a prediction or a label that is no class.
    pub fn of_predictions<L: Label>(
        classes: &Classes<L>,
        predicted: &[usize],
        labels: &[usize],
    ) -> Result<Self> {
        if predicted.len() != labels.len() {
            return Err(Error::VerdictCount { verdicts: predicted.len(), labels: labels.len() });
        }
        let n_classes = classes.n_classes();
        Prior::from_labels(predicted, n_classes)?;
        let mut counts = vec![Prior::from_labels(labels, n_classes)?.to_vec(); n_classes];
        for (&predicted, &label) in predicted.iter().zip(labels) {
            counts[predicted][label] += 1.0;
        }
        Self::new(classes.labels().iter().map(ToString::to_string).collect(), shares(counts)?)
    }

    /// Verdicts that are the classes themselves: predicted labels.
    ///
    /// # Errors
    ///
    /// None is known.
    pub fn certain<L: Label>(classes: &Classes<L>) -> Result<Self> {
        let names = classes.labels().iter().map(ToString::to_string).collect();
        Self::new(names, Posteriors::new(Array2::eye(classes.n_classes()))?)
    }

    /// Verdicts whose meanings you know, a row for each.
    ///
    /// # Errors
    ///
    /// [`Error::VerdictCount`] unless each has a row.
    pub fn new(names: Vec<String>, meanings: Posteriors) -> Result<Self> {
        if names.len() != meanings.n_rows() {
            return Err(Error::VerdictCount { verdicts: names.len(), labels: meanings.n_rows() });
        }
        Ok(Self { names, meanings })
    }

    /// The different verdicts.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The probabilities that each stands for.
    pub fn meanings(&self) -> &Posteriors {
        &self.meanings
    }

    /// Whether they are the classes themselves.
    pub fn are_classes(&self) -> bool {
        self.meanings.view() == Array2::<f64>::eye(self.meanings.n_classes())
    }

    /// A row of probabilities for each verdict, in any letter case.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownVerdict`] or [`Error::NoRows`].
    pub fn posteriors(&self, verdicts: &[impl AsRef<str>]) -> Result<Posteriors> {
        let matcher = LabelMatcher::ignoring_case(&self.names);
        let mut positions = Vec::with_capacity(verdicts.len());
        for (row, verdict) in verdicts.iter().map(AsRef::as_ref).enumerate() {
            let unknown = || Error::UnknownVerdict { row, verdict: verdict.to_owned() };
            positions.push(matcher.find(verdict).ok_or_else(unknown)?);
        }
        self.meanings.select(&positions)
    }
}

fn shares(mut counts: Vec<Vec<f64>>) -> Result<Posteriors> {
    for row in &mut counts {
        let sum: f64 = row.iter().sum();
        for count in row {
            *count /= sum;
        }
    }
    Posteriors::from_rows(&counts)
}
