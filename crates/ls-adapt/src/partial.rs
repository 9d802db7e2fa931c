//! Training on rows that may lack some classes.

use ls_core::{Classes, Posteriors};
use ls_kernels::matrix;
use ls_quantify::Warning;

use crate::dataset::Dataset;
use crate::error::Result;
use crate::features::Features;
use crate::learner::{Classifier, Learner, fit_unweighted, predict};

/// Trains on some rows. A class that they lack keeps its column, with a probability of 0.
pub(crate) fn fit_rows(
    learner: &dyn Learner,
    data: &Dataset,
    rows: &[usize],
) -> Result<Box<dyn Classifier>> {
    let features = data.features().select(rows)?;
    let n_classes = data.n_classes();
    let labels: Vec<usize> = rows.iter().map(|&row| data.labels()[row]).collect();
    if labels.iter().all(|&label| label == labels[0]) {
        return Ok(Box::new(Widened { inner: None, columns: vec![labels[0]], n_classes }));
    }
    let present = Classes::from_labels(&labels)?;
    let names =
        Classes::new(present.labels().iter().map(|&class| &data.classes().labels()[class]))?;
    let inner = fit_unweighted(
        learner,
        &Dataset::from_indices(features, &names, &present.encode(&labels)?)?,
    )
    .map_err(|error| error.among(rows))?;
    if present.n_classes() == n_classes {
        return Ok(inner);
    }
    Ok(Box::new(Widened { inner: Some(inner), columns: present.labels().to_vec(), n_classes }))
}

/// A classifier of some classes, with a column for each of all of them.
struct Widened {
    /// `None` where there was only one class to learn.
    inner: Option<Box<dyn Classifier>>,
    columns: Vec<usize>,
    n_classes: usize,
}

impl Classifier for Widened {
    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        let narrow = match &self.inner {
            Some(inner) => predict(inner, x, self.columns.len())?.as_slice().to_vec(),
            None => vec![1.0; x.n_rows()],
        };
        let mut wide = vec![0.0; x.n_rows() * self.n_classes];
        for (wide, narrow) in
            wide.chunks_exact_mut(self.n_classes).zip(narrow.chunks(self.columns.len()))
        {
            for (&column, &value) in self.columns.iter().zip(narrow) {
                wide[column] = value;
            }
        }
        Ok(Posteriors::new(matrix(wide, self.n_classes))?)
    }

    fn warnings(&self) -> Vec<Warning> {
        self.inner.iter().flat_map(Classifier::warnings).collect()
    }
}
