use ls_core::Posteriors;
use ls_quantify::{Encoded, RowWeights, Summary};
use ls_survey::{ClusterId, Clusters, TargetRow};

use crate::error::{Error, Result};
use crate::own_decisions::OwnDecisions;

/// Rows of a target: all of them, or one block of many.
#[derive(Clone, Debug)]
pub struct Target<'a> {
    pub(crate) posteriors: &'a Posteriors,
    pub(crate) groups: Option<Vec<&'a str>>,
    pub(crate) weights: Option<RowWeights>,
    pub(crate) labels: Option<&'a [Option<usize>]>,
    pick_weights: Option<&'a [Option<f64>]>,
    decisions: Option<&'a [Option<usize>]>,
    unscored: Option<&'a [bool]>,
    unknown: Option<&'a [bool]>,
    clusters: Option<(&'a str, Vec<ClusterId>)>,
}

impl<'a> Target<'a> {
    /// Rows with a classifier's probabilities, in the holdout's class order.
    pub fn new(posteriors: &'a Posteriors) -> Self {
        Self {
            posteriors,
            groups: None,
            weights: None,
            labels: None,
            pick_weights: None,
            decisions: None,
            unscored: None,
            unknown: None,
            clusters: None,
        }
    }

    /// Gives each row a group. Each group gets a report and a correction of its own.
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] unless there is one for each row.
    pub fn groups(self, groups: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let groups: Vec<&str> = groups.into_iter().collect();
        self.check_rows("groups", groups.len())?;
        Ok(Self { groups: Some(groups), ..self })
    }

    /// Gives each row a count, a sampling weight or both.
    ///
    /// # Errors
    ///
    /// [`Error::Quantify`] unless there is one for each row.
    pub fn weights(self, weights: RowWeights) -> Result<Self> {
        weights.check_rows(self.posteriors.n_rows())?;
        Ok(Self { weights: Some(weights), ..self })
    }

    /// Gives each row a cluster, such as its question or its patient, which reports call `name`. The rows of one
    /// need not be independent, and groups that share clusters are paired. A row with a blank one is by itself.
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] unless there is one for each row.
    pub fn clusters(self, name: &'a str, ids: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let ids = Vec::from_iter(ids.into_iter().map(|id| ClusterId::of(id.as_ref())));
        self.check_rows("clusters", ids.len())?;
        Ok(Self { clusters: Some((name, ids)), ..self })
    }

    /// What its clusters are called, and each row's, if it has any.
    pub fn cluster_ids(&self) -> Option<(&'a str, &[ClusterId])> {
        self.clusters.as_ref().map(|(name, ids)| (*name, ids.as_slice()))
    }

    /// The sums of the probabilities in each cluster of some of these rows.
    pub(crate) fn sum_clusters(&self, rows: &[usize]) -> Option<(String, Clusters)> {
        let (name, ids) = self.cluster_ids()?;
        let mut clusters = Clusters::new(self.posteriors.n_classes());
        for &row in rows {
            let (count, weight) = self.count_and_weight(row);
            clusters.add(ids[row], self.probabilities(row), count, weight);
        }
        Some((name.to_owned(), clusters))
    }

    pub(crate) fn probabilities(&self, row: usize) -> &'a [f64] {
        let width = self.posteriors.n_classes();
        &self.posteriors.as_slice()[row * width..][..width]
    }

    /// Marks the rows whose true class is known, and is none of the classes. They measure the
    /// [unknown share](crate::Report::unknown), and count as the classifier's errors.
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] unless there is one mark for each row.
    pub fn unknown(self, marks: &'a [bool]) -> Result<Self> {
        self.check_rows("marks of unknown classes", marks.len())?;
        Ok(Self { unknown: Some(marks), ..self })
    }

    /// Whether a row's label is of [no known class](Self::unknown).
    pub fn is_unknown(&self, row: usize) -> bool {
        self.unknown.is_some_and(|marks| marks.get(row) == Some(&true))
    }

    /// Gives each row its true class, or `None`. Labels only score a result, unless they are
    /// [asked for](crate::Analyzer::analyze_with_labels).
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] unless there is one for each row, and [`Error::Core`] for one that is
    /// not a column of the posteriors.
    pub fn labels(self, labels: &'a [Option<usize>]) -> Result<Self> {
        self.check_classes("labels", labels)?;
        Ok(Self { labels: Some(labels), ..self })
    }

    /// Gives each row the class that the deployed model decided on, or `None` if that is not known. The
    /// performance before the correction is then of those decisions, and not of the most probable classes.
    ///
    /// # Errors
    ///
    /// Those of [`labels`](Self::labels).
    pub fn decisions(self, decisions: &'a [Option<usize>]) -> Result<Self> {
        self.check_classes("decisions", decisions)?;
        Ok(Self { decisions: Some(decisions), ..self })
    }

    /// Marks the rows whose probabilities only stand in for a score, such as those with a verdict that the holdout
    /// never had. They are left out of the estimate, and its interval allows for their being of any class.
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] unless there is one mark for each row.
    pub fn unscored(self, marks: &'a [bool]) -> Result<Self> {
        self.check_rows("marks of unscored rows", marks.len())?;
        Ok(Self { unscored: Some(marks), ..self })
    }

    /// Whether a row is [unscored](Self::unscored).
    pub fn is_unscored(&self, row: usize) -> bool {
        self.unscored.is_some_and(|marks| marks.get(row) == Some(&true))
    }

    /// The same rows with no weight on the unscored ones, if there are any.
    pub(crate) fn scored(&self) -> Result<Option<Self>> {
        let Some(marks) = self.unscored.filter(|marks| marks.contains(&true)) else {
            return Ok(None);
        };
        let of_row = |(row, &is_unscored): (usize, &bool)| {
            let (count, weight) = self.count_and_weight(row);
            (count, if is_unscored { 0.0 } else { weight })
        };
        let (counts, weights) = marks.iter().enumerate().map(of_row).unzip();
        Ok(Some(Self { weights: RowWeights::new(Some(counts), Some(weights))?, ..self.clone() }))
    }

    /// The mass of some rows, and of those among them that are unscored.
    pub(crate) fn masses(&self, rows: &[usize]) -> [f64; 2] {
        if self.weights.is_none() && self.unscored.is_none() {
            return [rows.len() as f64, 0.0];
        }
        let mut masses = [0.0; 2];
        for &row in rows {
            let (count, weight) = self.count_and_weight(row);
            masses[0] += count * weight;
            masses[1] += if self.is_unscored(row) { count * weight } else { 0.0 };
        }
        masses
    }

    fn check_classes(&self, what: &'static str, classes: &[Option<usize>]) -> Result<()> {
        self.check_rows(what, classes.len())?;
        let n_classes = self.posteriors.n_classes();
        if classes.iter().flatten().any(|&class| class >= n_classes) {
            let known: Vec<usize> = classes.iter().map(|class| class.unwrap_or(0)).collect();
            ls_core::Prior::from_labels(&known, n_classes)?;
        }
        Ok(())
    }

    /// Gives each row that was [picked](crate::Analysis::picker) its pick weight, and the others `None`.
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] unless there is one for each row, and [`Error::PickWeight`].
    pub fn picked(self, weights: &'a [Option<f64>]) -> Result<Self> {
        self.check_rows("pick weights", weights.len())?;
        for (row, weight) in weights.iter().enumerate() {
            if let Some(value) = weight.filter(|weight| !(1.0..=1e15).contains(weight)) {
                return Err(Error::PickWeight { row, value });
            }
        }
        Ok(Self { pick_weights: Some(weights), ..self })
    }

    pub(crate) fn check_rows(&self, what: &'static str, found: usize) -> Result<()> {
        let rows = self.posteriors.n_rows();
        if found == rows { Ok(()) } else { Err(Error::RowCount { what, rows, found }) }
    }

    /// The rows' probabilities.
    pub fn posteriors(&self) -> &'a Posteriors {
        self.posteriors
    }

    /// A row's true class, if it has one.
    pub fn label(&self, row: usize) -> Option<usize> {
        *self.labels?.get(row)?
    }

    /// The class that the deployed model decided on for a row, if that is known.
    pub fn decision(&self, row: usize) -> Option<usize> {
        *self.decisions?.get(row)?
    }

    /// The table of the model's decisions on some of these rows.
    pub(crate) fn own_decisions(&self, rows: &[usize]) -> OwnDecisions {
        let mut table = OwnDecisions::default();
        for &row in rows {
            if let Some(decision) = self.decision(row) {
                let (count, weight) = self.count_and_weight(row);
                table.add(self.probabilities(row), decision, count * weight);
            }
        }
        table
    }

    /// A row's count and sampling weight.
    pub fn count_and_weight(&self, row: usize) -> (f64, f64) {
        self.weights.as_ref().map_or((1.0, 1.0), |weights| {
            (weights.row_counts()[row], weights.sampling_weights()[row])
        })
    }

    /// A row's pick weight, if it was picked for labelling.
    pub fn pick_weight(&self, row: usize) -> Option<f64> {
        self.pick_weights.and_then(|weights| weights[row])
    }

    /// One row with all that it has, and with these probabilities.
    pub(crate) fn row<'p>(&self, row: usize, probabilities: &'p [f64]) -> TargetRow<'p> {
        let (count, weight) = self.count_and_weight(row);
        let mut found = TargetRow::new(probabilities, self.label(row)).weighted(count, weight);
        if self.is_unknown(row) {
            found = found.of_unknown_class();
        }
        if let Some((_, ids)) = &self.clusters {
            found = found.in_cluster(ids[row]);
        }
        self.pick_weight(row).map_or(found, |pick_weight| found.picked(pick_weight))
    }

    /// The sums of its probabilities. Those of several blocks can be merged, and give the mean probability.
    ///
    /// # Errors
    ///
    /// Weights for another number of rows.
    pub fn probability_sums(&self) -> Result<Summary> {
        let all = Vec::from_iter(0..self.posteriors.n_rows());
        self.summarize(&Encoded::of_probabilities(self.posteriors), &all)
    }

    /// The summary of some of these rows, as encoded.
    pub(crate) fn summarize(&self, encoded: &Encoded, rows: &[usize]) -> Result<Summary> {
        Ok(match &self.weights {
            Some(weights) => encoded.summarize_weighted(rows, weights)?,
            None if rows.len() == encoded.n_rows() => encoded.summarize_all(),
            None => encoded.summarize(rows)?,
        })
    }
}
