//! The rescale strategy: one unweighted classifier, and a correction for each estimate.

use std::sync::Arc;

use ls_core::{Prior, Weights};
use ls_quantify::{CalibratedBy, Corrector, Estimate, Quantifier};

use crate::dataset::Dataset;
use crate::error::Result;
use crate::learner::{Classifier, Learner, fit_unweighted};
use crate::quantifier::FeatureQuantifier;

/// Two classifiers are compared on this many training rows, evenly spaced.
const COMPARED_ROWS: usize = 256;

#[derive(Debug)]
pub(crate) struct Rescaling {
    pub(crate) classifier: Arc<dyn Classifier>,
    /// The prior that class weights are relative to. It leaves out the learner's own weights, so
    /// that they stay in the result, as they do after retraining.
    pub(crate) train_prior: Prior,
    own_weights: Weights,
    /// The quantifier, if it calibrates this very classifier.
    calibrating: Option<Arc<dyn Quantifier>>,
}

impl Rescaling {
    pub(crate) fn fit(
        learner: &dyn Learner,
        data: &Dataset,
        quantifier: &dyn FeatureQuantifier,
    ) -> Result<Self> {
        let classifier: Arc<dyn Classifier> = fit_unweighted(learner, data)?.into();
        let own_weights = learner.own_weights(data)?;
        let train_prior = match classifier.train_prior() {
            Some(stated) => {
                Prior::from_counts(stated.iter().zip(own_weights.iter()).map(|(p, own)| p / own))?
            }
            None => data.prior().clone(),
        };
        let mut calibrating = None;
        if let Some(pair) = quantifier.as_pair()
            && pair.quantifier.recalibration().is_some_and(|steps| steps.calibrates())
            && is_same(&classifier, pair.classifier(), data)?
        {
            calibrating = Some(Arc::clone(&pair.quantifier));
        }
        Ok(Self { classifier, train_prior, own_weights, calibrating })
    }

    /// The correction for class weights that are relative to the training prior.
    pub(crate) fn corrector(
        &self,
        data: &Dataset,
        weights: &Weights,
        calibrated_by: Option<CalibratedBy>,
    ) -> Result<Corrector> {
        let Some(quantifier) = &self.calibrating else {
            return Ok(Corrector::from_weights(data.classes(), weights.clone())?);
        };
        // Calibration takes the learner's own weights out of the posteriors, so they go back in.
        let weights =
            Weights::new(weights.iter().zip(self.own_weights.iter()).map(|(w, own)| w * own))?;
        let estimate = Estimate::from_weights(self.train_prior.clone(), weights)?
            .with_calibration(calibrated_by);
        Ok(Corrector::new(data.classes(), Arc::clone(quantifier), &estimate)?)
    }
}

/// Whether a calibration of one classifier is one of the other. Scores alone would not tell, since
/// any two full trees agree on their training rows.
fn is_same(a: &dyn Classifier, b: &dyn Classifier, data: &Dataset) -> Result<bool> {
    let step = data.n_rows().div_ceil(COMPARED_ROWS);
    let x = data.features().select(&(0..data.n_rows()).step_by(step).collect::<Vec<_>>())?;
    Ok(a.predict_proba(&x)? == b.predict_proba(&x)? && a.parameters() == b.parameters())
}
