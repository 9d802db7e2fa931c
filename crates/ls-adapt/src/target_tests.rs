//! The shift test and the assumption test, where the features are at hand.

use std::sync::Arc;

use ls_core::Posteriors;
use ls_core::ndarray::{Array2, Axis};
use ls_kernels::{matrix, mix, try_map_indices};
use ls_quantify::{
    Diagnosis, Diagnostics, Encoded, FeatureDiagnostics, Holdout, RowWeights, Summary,
};

use crate::error::Result;
use crate::features::Features;
use crate::learner::{Classifier, predict};

/// Tests a target's features and scores against those of a holdout, from
/// [`Validation::with_tests`](crate::Validation::with_tests).
///
/// A classifier that is refitted on all rows is surer than those of the folds, and the tests would
/// take that for drift. So each target row is scored as a holdout row was, by one fold's classifier.
#[derive(Debug)]
pub struct TargetTests {
    scorers: Vec<Arc<dyn Classifier>>,
    n_classes: usize,
    of_scores: Diagnostics,
    of_features: FeatureDiagnostics,
}

impl TargetTests {
    pub(crate) fn fit(
        scorers: Vec<Arc<dyn Classifier>>,
        holdout: &Holdout,
        features: &Features<'_>,
    ) -> Result<Self> {
        Ok(Self {
            scorers,
            n_classes: holdout.n_classes(),
            of_scores: Diagnostics::fit(holdout),
            of_features: FeatureDiagnostics::fit(holdout, &tested(features, holdout.n_classes()))?
                .out_of(features.n_features()),
        })
    }

    /// Tests one batch.
    ///
    /// # Errors
    ///
    /// Features that the classifier cannot take.
    pub fn test(&self, x: &Features<'_>) -> Result<Diagnosis> {
        let mut stream = self.stream();
        stream.add(x, None)?;
        Ok(stream.diagnosis()?)
    }

    /// Starts on a target that comes in blocks.
    pub fn stream(&self) -> TestStream<'_> {
        TestStream { tests: self, totals: None }
    }

    /// A row's own values choose its classifier, so its place in the target does not matter.
    fn score(&self, x: &Features<'_>) -> Result<Posteriors> {
        let mut shares = vec![Vec::new(); self.scorers.len()];
        for row in 0..x.n_rows() {
            let hash = mix(
                0,
                x.nonzeros(row).flat_map(|(column, value)| [column as u64, value.to_bits()]),
            );
            shares[(hash % self.scorers.len() as u64) as usize].push(row);
        }
        let shares: Vec<_> =
            self.scorers.iter().zip(shares).filter(|(_, rows)| !rows.is_empty()).collect();
        let scored = try_map_indices(shares.len(), |index| {
            let (scorer, rows) = &shares[index];
            predict(*scorer, &x.select(rows)?, self.n_classes).map_err(|error| error.among(rows))
        })?;
        let mut values = vec![0.0; x.n_rows() * self.n_classes];
        for ((_, rows), posteriors) in shares.iter().zip(scored) {
            for (row, posterior) in rows.iter().zip(posteriors.rows()) {
                values[row * self.n_classes..][..self.n_classes].copy_from_slice(posterior);
            }
        }
        Ok(Posteriors::new(matrix(values, self.n_classes))?)
    }
}

fn tested(x: &Features<'_>, n_classes: usize) -> Array2<f64> {
    let columns = FeatureDiagnostics::columns(x.n_features(), n_classes);
    match x.as_sparse() {
        Some(sparse) => sparse.columns(&columns),
        None => x.view().select(Axis(1), &columns),
    }
}

/// The counts of [`TargetTests`] over the blocks so far.
#[derive(Debug)]
pub struct TestStream<'a> {
    tests: &'a TargetTests,
    /// Those of the scores and of the features.
    totals: Option<(Summary, Summary)>,
}

impl TestStream<'_> {
    /// Takes the next block, with any counts and sampling weights of its rows.
    ///
    /// # Errors
    ///
    /// Features that the classifier cannot take, or weights for another number of rows.
    pub fn add(&mut self, x: &Features<'_>, weights: Option<&RowWeights>) -> Result<()> {
        let summarize = |encoded: Encoded| match weights {
            Some(weights) => encoded.summarize_weighted(&Vec::from_iter(0..x.n_rows()), weights),
            None => Ok(encoded.summarize_all()),
        };
        let posteriors = self.tests.score(x)?;
        let scores = summarize(self.tests.of_scores.encode(&posteriors)?)?;
        let features = summarize(
            self.tests.of_features.encode(&posteriors, &tested(x, self.tests.n_classes))?,
        )?;
        match &mut self.totals {
            Some(totals) => {
                totals.0.merge(scores)?;
                totals.1.merge(features)?;
            }
            None => self.totals = Some((scores, features)),
        }
        Ok(())
    }

    /// Runs the tests.
    ///
    /// # Errors
    ///
    /// No rows, or none with any weight.
    pub fn diagnosis(&self) -> ls_quantify::Result<Diagnosis> {
        let (scores, features) = self.totals.as_ref().ok_or(ls_core::Error::NoRows)?;
        self.tests.of_features.solve(features, self.tests.of_scores.solve(scores)?)
    }
}
