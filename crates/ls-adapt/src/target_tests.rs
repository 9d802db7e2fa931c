//! The shift test and the assumption test, where the features are at hand.

use std::collections::HashSet;
use std::sync::Arc;

use ls_core::ndarray::{Array2, Axis};
use ls_kernels::{mix, try_map_indices};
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
    /// The hashes of the rows that the holdout has more than once.
    repeated: HashSet<u64>,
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
        let mut seen = HashSet::new();
        let hashes = (0..features.n_rows()).map(|row| hash(features, row));
        Ok(Self {
            scorers,
            repeated: hashes.filter(|&hash| !seen.insert(hash)).collect(),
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
    #[doc(hidden)]
    pub fn stream(&self) -> TestStream<'_> {
        TestStream { tests: self, totals: None }
    }

    /// The rows that each classifier scores, and its share of each. A row's own values choose its
    /// classifier, so its place in the target does not matter. The copies of a common row, as of
    /// categorical features, were spread over the folds, so all the classifiers share such a row.
    fn deal(&self, x: &Features<'_>) -> Vec<Vec<(usize, f64)>> {
        let n_folds = self.scorers.len();
        let mut dealt = vec![Vec::new(); n_folds];
        for row in 0..x.n_rows() {
            let hash = hash(x, row);
            if self.repeated.contains(&hash) {
                for rows in &mut dealt {
                    rows.push((row, 1.0 / n_folds as f64));
                }
            } else {
                dealt[(hash % n_folds as u64) as usize].push((row, 1.0));
            }
        }
        dealt
    }

    /// The counts of the scores and of the features, for one classifier's rows.
    fn count(
        &self,
        scorer: &Arc<dyn Classifier>,
        x: &Features<'_>,
        shares: &[(usize, f64)],
        weights: &RowWeights,
    ) -> Result<(Summary, Summary)> {
        let rows = Vec::from_iter(shares.iter().map(|&(row, _)| row));
        let (x, weights) = (x.select(&rows)?, weights.shares(shares));
        let posteriors = predict(scorer, &x, self.n_classes).map_err(|error| error.among(&rows))?;
        let all = Vec::from_iter(0..rows.len());
        let summarize = |encoded: Encoded| encoded.summarize_weighted(&all, &weights);
        Ok((
            summarize(self.of_scores.encode(&posteriors)?)?,
            summarize(self.of_features.encode(&posteriors, &tested(&x, self.n_classes))?)?,
        ))
    }
}

fn hash(x: &Features<'_>, row: usize) -> u64 {
    mix(0, x.nonzeros(row).flat_map(|(column, value)| [column as u64, value.to_bits()]))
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
        let ones = RowWeights::counts(vec![1.0; x.n_rows()])?;
        let weights = weights.unwrap_or(&ones);
        weights.check_rows(x.n_rows())?;
        let tests = self.tests;
        let dealt = Vec::from_iter(
            tests.scorers.iter().zip(tests.deal(x)).filter(|(_, shares)| !shares.is_empty()),
        );
        let counted = try_map_indices(dealt.len(), |index| {
            let (scorer, shares) = &dealt[index];
            tests.count(scorer, x, shares, weights)
        })?;
        for (scores, features) in counted {
            match &mut self.totals {
                Some(totals) => {
                    totals.0.merge(scores)?;
                    totals.1.merge(features)?;
                }
                None => self.totals = Some((scores, features)),
            }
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
