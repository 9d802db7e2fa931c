//! The shift test and the assumption test, where the features are at hand.

use std::sync::Arc;

use ls_core::Posteriors;
use ls_core::ndarray::{Array2, Axis};
use ls_diagnose::{Diagnosis, Diagnostics, FeatureDiagnostics};
use ls_quantify::{Encoded, Holdout, RowWeights, Summary};

use crate::error::Result;
use crate::features::Features;
use crate::folds::Folds;

/// Tests a target's features and scores against those of a holdout, from
/// [`Validation::with_tests`](crate::Validation::with_tests).
#[derive(Debug)]
pub struct TargetTests {
    folds: Arc<Folds>,
    n_classes: usize,
    of_scores: Diagnostics,
    of_features: FeatureDiagnostics,
}

impl TargetTests {
    pub(crate) fn fit(
        folds: Arc<Folds>,
        holdout: &Holdout,
        features: &Features<'_>,
    ) -> Result<Self> {
        Ok(Self {
            folds,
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
        stream.add(x, &self.folds.scorer().score(x)?, None)?;
        Ok(stream.diagnosis(1.0)?)
    }

    /// Starts on a target that comes in blocks.
    pub fn stream(&self) -> TestStream<'_> {
        TestStream { tests: self, totals: None }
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
    /// Takes the next block, with its scores from the [`Folds`], and any counts and sampling weights of its rows.
    ///
    /// # Errors
    ///
    /// Scores or weights for another number of rows.
    pub fn add(
        &mut self,
        x: &Features<'_>,
        posteriors: &Posteriors,
        weights: Option<&RowWeights>,
    ) -> Result<()> {
        let ones = RowWeights::counts(vec![1.0; x.n_rows()])?;
        let weights = weights.unwrap_or(&ones);
        weights.check_rows(x.n_rows())?;
        let tests = self.tests;
        let all = Vec::from_iter(0..x.n_rows());
        let summarize = |encoded: Encoded| encoded.summarize_weighted(&all, weights);
        let scores = summarize(tests.of_scores.encode(posteriors)?)?;
        let features =
            summarize(tests.of_features.encode(posteriors, &tested(x, tests.n_classes))?)?;
        match &mut self.totals {
            Some(totals) => {
                totals.0.merge(scores)?;
                totals.1.merge(features)?;
            }
            None => self.totals = Some((scores, features)),
        }
        Ok(())
    }

    /// Runs the tests, on rows whose clusters have this design effect. It is 1 for independent rows.
    ///
    /// # Errors
    ///
    /// No rows, or none with any weight.
    pub fn diagnosis(&self, design_effect: f64) -> ls_quantify::Result<Diagnosis> {
        let (mut scores, mut features) = self.totals.clone().ok_or(ls_core::Error::NoRows)?;
        scores.apply_design_effect(design_effect);
        features.apply_design_effect(design_effect);
        self.tests.of_features.solve(&features, self.tests.of_scores.solve(&scores)?)
    }
}
