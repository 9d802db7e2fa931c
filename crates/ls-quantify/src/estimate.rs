use ls_core::{Prior, Weights};

use crate::diagnosis::Diagnosis;
use crate::error::Result;
use crate::history::History;
use crate::readings::Readings;
use crate::warning::Warning;

/// What a quantifier found in one target batch.
///
/// It is built from a target prior or from weights, and derives the other. Only
/// [`Auto`](crate::Auto) chooses them apart, where label shift does not explain the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    source_prior: Prior,
    target_prior: Prior,
    weights: Weights,
    warnings: Vec<Warning>,
    pub(crate) readings: Option<Box<Readings>>,
}

impl Estimate {
    /// An estimate whose weights are `target_prior / source_prior`.
    ///
    /// # Errors
    ///
    /// Priors of different lengths, or target mass on a class with a source prior of 0.
    pub fn from_prior(source_prior: Prior, target_prior: Prior) -> Result<Self> {
        let weights = Weights::from_priors(&source_prior, &target_prior)?;
        Ok(Self { source_prior, target_prior, weights, warnings: Vec::new(), readings: None })
    }

    /// An estimate that keeps `weights` as they are. Its target prior is
    /// `weights × source_prior`, normalised.
    ///
    /// # Errors
    ///
    /// Different lengths, or no class that has both a weight and a share.
    pub fn from_weights(source_prior: Prior, weights: Weights) -> Result<Self> {
        let target_prior = weights.target_prior(&source_prior)?;
        Ok(Self { source_prior, target_prior, weights, warnings: Vec::new(), readings: None })
    }

    pub(crate) fn from_readings(readings: Readings) -> Result<Self> {
        let (target_prior, weights) = readings.settle()?;
        let warnings = Vec::from_iter(readings.history.as_deref().and_then(History::warning));
        let source_prior = readings.source.clone();
        Ok(Self {
            source_prior,
            target_prior,
            weights,
            warnings,
            readings: Some(Box::new(readings)),
        })
    }

    /// The estimate that [`Auto`](crate::Auto) gives with this diagnosis in the place of its own,
    /// such as one that has seen the features. That of another method stays as it is.
    ///
    /// # Errors
    ///
    /// None is known.
    pub fn heeding(self, diagnosis: &Diagnosis) -> Result<Self> {
        let Some(readings) = self.readings else { return Ok(self) };
        Ok(Self::from_readings(Readings { misfit: diagnosis.misfit(), ..*readings })?
            .with_warnings(self.warnings))
    }

    /// The same estimate, with weights that are relative to another source prior.
    ///
    /// # Errors
    ///
    /// Those of [`Weights::rebase`].
    pub fn rebase(&self, source_prior: &Prior) -> Result<Self> {
        let weights = self.weights.rebase(&self.source_prior, source_prior)?;
        Ok(Self { source_prior: source_prior.clone(), weights, ..self.clone() })
    }

    /// What the target's labels make of it.
    pub(crate) fn revised(&self, target_prior: Prior, weights: Weights) -> Self {
        Self { target_prior, weights, ..self.clone() }
    }

    /// Adds those of `warnings` that it does not already have.
    #[must_use]
    pub fn with_warnings(mut self, warnings: impl IntoIterator<Item = Warning>) -> Self {
        for warning in warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        self
    }

    /// The prior that the weights are relative to.
    pub fn source_prior(&self) -> &Prior {
        &self.source_prior
    }

    /// The estimated share of each class in the target, also called its prevalence.
    pub fn target_prior(&self) -> &Prior {
        &self.target_prior
    }

    /// The mix if only the inputs have moved: the mean calibrated probability. Only
    /// [`Auto`](crate::Auto) gives it.
    pub fn if_inputs_shifted(&self) -> Option<&Prior> {
        self.readings.as_ref().map(|readings| &readings.inputs)
    }

    /// What [`Auto`](crate::Auto) learnt from the holdout's periods, if it has any.
    pub fn history(&self) -> Option<&History> {
        self.readings.as_ref()?.history.as_deref()
    }

    /// The class weights that correct the rows. They are proportional to
    /// `target_prior / source_prior`, unless [`Auto`](crate::Auto) holds the correction back.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Reasons to doubt the estimate.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

/// An estimate of 0 only means few, and a weight of 0 would erase a class's probability in every row.
pub(crate) fn without_zeros(weights: &Weights) -> Result<Weights> {
    const IN_PLACE_OF_ZERO: f64 = 1e-4;
    Ok(Weights::new(
        weights.iter().map(|&weight| if weight == 0.0 { IN_PLACE_OF_ZERO } else { weight }),
    )?)
}
