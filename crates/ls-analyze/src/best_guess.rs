//! The probabilities that labels are set against, and that rows are picked by.

use ls_core::{Posteriors, Verdicts};

use crate::analysis::Analysis;
use crate::analyzer::Analyzer;
use crate::corrections::Corrections;
use crate::error::Result;
use crate::target::Target;

/// The corrected rows. Predicted labels claim a certainty that they lack so, where the method learns
/// no probabilities for them, they first become the class mix of the holdout's rows that have them.
#[derive(Debug)]
pub(crate) struct BestGuess {
    pub(crate) corrections: Corrections,
    meanings: Option<Verdicts>,
}

impl BestGuess {
    pub(crate) fn of(analysis: &Analysis) -> Result<Self> {
        Self::new(analysis.analyzer.as_ref(), analysis.corrections.clone())
    }

    pub(crate) fn new(analyzer: Option<&Analyzer>, corrections: Corrections) -> Result<Self> {
        let hard = analyzer.filter(|analyzer| analyzer.check_correctable().is_err());
        let meanings = hard.map(|analyzer| {
            let holdout = &analyzer.holdout;
            Verdicts::of_predictions(
                analyzer.classes(),
                &holdout.posteriors().predicted(),
                holdout.labels(),
            )
        });
        Ok(Self { corrections, meanings: meanings.transpose()? })
    }

    pub(crate) fn rows(&self, target: &Target<'_>) -> Result<Posteriors> {
        let Some(verdicts) = &self.meanings else {
            return self.corrections.correct(target)?.to_posteriors();
        };
        let posteriors = verdicts.meanings().select(&target.posteriors.predicted())?;
        let mut target = target.clone();
        target.posteriors = &posteriors;
        self.corrections.correct(&target)?.to_posteriors()
    }
}
