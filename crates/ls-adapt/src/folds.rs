//! Scoring a target as the holdout was scored.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ls_core::Posteriors;
use ls_kernels::{matrix, mix, try_map_indices};
use ls_quantify::RowWeights;

use crate::error::Result;
use crate::features::Features;
use crate::learner::{Classifier, predict};

/// The classifiers that scored a holdout, from [`Validated::folds`](crate::Validated::folds).
///
/// A classifier that is refitted on all rows is surer than those of the folds, and a method would take
/// that for a change in the data. So each target row is scored by one fold's classifier. The row's own
/// values choose which, so its place in the target does not matter.
#[derive(Debug)]
pub struct Folds {
    classifiers: Vec<Arc<dyn Classifier>>,
    /// The hashes of the rows that the holdout has more than once.
    repeated: HashSet<u64>,
    n_classes: usize,
}

impl Folds {
    /// `features` are those of the holdout.
    pub(crate) fn new(
        classifiers: Vec<Arc<dyn Classifier>>,
        features: &Features<'_>,
        n_classes: usize,
    ) -> Self {
        let mut seen = HashSet::new();
        let hashes = (0..features.n_rows()).map(|row| hash(features, row));
        Self {
            classifiers,
            repeated: hashes.filter(|&hash| !seen.insert(hash)).collect(),
            n_classes,
        }
    }

    /// Starts on one target, which may come in blocks.
    pub fn scorer(&self) -> Scorer<'_> {
        Scorer { folds: self, turns: HashMap::new() }
    }
}

/// A pass of [`Folds`] over one target.
#[derive(Debug)]
pub struct Scorer<'a> {
    folds: &'a Folds,
    /// The copies of a common row, as of categorical features, were spread over the folds. So a target's
    /// copies of it take the folds in turn.
    turns: HashMap<u64, u64>,
}

impl Scorer<'_> {
    /// Scores the next rows as if each were repeated by its count. A common row is split into a part for
    /// each fold, so this gives the parts' features, probabilities and weights, and the row that each is of.
    ///
    /// # Errors
    ///
    /// Features that the classifiers cannot take, or weights for another number of rows.
    pub fn score_counted(
        &mut self,
        x: &Features<'_>,
        weights: &RowWeights,
    ) -> Result<(Features<'static>, Posteriors, RowWeights, Vec<usize>)> {
        weights.check_rows(x.n_rows())?;
        let n_folds = self.folds.classifiers.len();
        let mut rows = Vec::new();
        let mut counts = Vec::new();
        for (row, &count) in weights.row_counts().iter().enumerate() {
            if count != 1.0 && self.folds.repeated.contains(&hash(x, row)) {
                counts.extend(vec![(count / n_folds as f64).floor(); n_folds]);
                counts.extend(vec![1.0; (count % n_folds as f64) as usize]);
            } else {
                counts.push(count);
            }
            rows.resize(counts.len(), row);
        }
        let sampling = rows.iter().map(|&row| weights.sampling_weights()[row]).collect();
        let weights = RowWeights::new(Some(counts), Some(sampling))?.expect("both are given");
        let parts = x.select(&rows)?;
        let posteriors = self.score(&parts).map_err(|error| error.among(&rows))?;
        Ok((parts, posteriors, weights, rows))
    }

    /// The probabilities of the next rows.
    ///
    /// # Errors
    ///
    /// Features that the classifiers cannot take.
    pub fn score(&mut self, x: &Features<'_>) -> Result<Posteriors> {
        let Folds { classifiers, repeated, n_classes } = self.folds;
        if let [only] = &classifiers[..] {
            return predict(only, x, *n_classes);
        }
        let mut dealt = vec![Vec::new(); classifiers.len()];
        for row in 0..x.n_rows() {
            let mut turn = hash(x, row);
            if repeated.contains(&turn) {
                let next = self.turns.entry(turn).or_insert(turn);
                *next = next.wrapping_add(1);
                turn = *next;
            }
            dealt[(turn % classifiers.len() as u64) as usize].push(row);
        }
        let dealt =
            Vec::from_iter(classifiers.iter().zip(dealt).filter(|(_, rows)| !rows.is_empty()));
        let scored = try_map_indices(dealt.len(), |fold| {
            let (classifier, rows) = &dealt[fold];
            predict(*classifier, &x.select(rows)?, *n_classes).map_err(|error| error.among(rows))
        })?;
        in_order(dealt.iter().map(|(_, rows)| &rows[..]).zip(&scored), x.n_rows(), *n_classes)
    }
}

/// The probabilities of so many rows, from those of each fold's rows.
pub(crate) fn in_order<'a>(
    folds: impl Iterator<Item = (&'a [usize], &'a Posteriors)>,
    n_rows: usize,
    n_classes: usize,
) -> Result<Posteriors> {
    let mut values = vec![0.0; n_rows * n_classes];
    for (rows, posteriors) in folds {
        for (row, posterior) in rows.iter().zip(posteriors.rows()) {
            values[row * n_classes..][..n_classes].copy_from_slice(posterior);
        }
    }
    Ok(Posteriors::new(matrix(values, n_classes))?)
}

pub(crate) fn hash(x: &Features<'_>, row: usize) -> u64 {
    mix(0, x.nonzeros(row).flat_map(|(column, value)| [column as u64, value.to_bits()]))
}
