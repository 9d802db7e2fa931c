use ls_core::Posteriors;
use ls_quantify::{Encoded, RowWeights, Summary};
use ls_survey::TargetRow;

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
        let width = self.posteriors.n_classes();
        for &row in rows {
            if let Some(decision) = self.decision(row) {
                let (count, weight) = self.count_and_weight(row);
                table.add(
                    &self.posteriors.as_slice()[row * width..][..width],
                    decision,
                    count * weight,
                );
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
        let label = self.label(row);
        let weighted = TargetRow::new(probabilities, label).weighted(count, weight);
        self.pick_weight(row).map_or(weighted, |pick_weight| weighted.picked(pick_weight))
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
