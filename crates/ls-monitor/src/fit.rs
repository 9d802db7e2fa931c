//! What stays the same from period to period.

use std::sync::Arc;

use ls_analyze::auto::{ModelAverage, ShiftModel};
use ls_analyze::{Analyzer, Posteriors};
use ls_quantify::{CalibratedBy, Gauge};

use crate::error::Result;

/// A period's features are the gauge's and then, for the default method, those of its model.
#[derive(Debug)]
pub(crate) struct Fit {
    pub(crate) analyzer: Analyzer,
    pub(crate) gauge: Gauge,
    pub(crate) model: Option<Arc<ShiftModel>>,
    /// The mean features at the holdout's own mix.
    pub(crate) resting: Vec<f64>,
    pub(crate) level: f64,
    pub(crate) use_labels: bool,
}

impl Fit {
    pub(crate) fn new(analyzer: &Analyzer, level: f64, use_labels: bool) -> Result<Self> {
        let gauge = analyzer.gauge()?;
        let model = ModelAverage::of(gauge.template()).map(|average| Arc::clone(average.model()));
        let mut resting = gauge.resting().to_vec();
        resting
            .extend(model.iter().flat_map(|model| model.expected_features(gauge.source_prior())));
        Ok(Self { analyzer: analyzer.clone(), gauge, model, resting, level, use_labels })
    }

    /// The rows as the model's features need them, if there is a model.
    pub(crate) fn for_model(&self, scores: &Posteriors) -> Result<Option<Posteriors>> {
        let scaling = self.analyzer.quantifier().recalibration_by(Some(CalibratedBy::Bcts));
        Ok(scaling
            .filter(|_| self.model.is_some())
            .map(|scaling| scaling.apply(scores))
            .transpose()?)
    }
}
