//! What stays the same from period to period.

use std::sync::Arc;

use ls_analyze::auto::{ModelAverage, ShiftModel};
use ls_analyze::{Analyzer, Posteriors, Target};
use ls_quantify::CalibratedBy;

use crate::chance::frequency_of_coarse;
use crate::error::Result;
use crate::moments::MomentEstimator;
use crate::settings::Settings;

/// A period's features are the estimator's and then, for the default method, those of its model.
#[derive(Debug)]
pub(crate) struct Fit {
    pub(crate) analyzer: Analyzer,
    pub(crate) estimator: MomentEstimator,
    pub(crate) model: Option<Arc<ShiftModel>>,
    /// The mean features at the holdout's own mix.
    pub(crate) resting: Vec<f64>,
    pub(crate) level: f64,
    pub(crate) use_labels: bool,
    pub(crate) id: Option<String>,
    pub(crate) min_accuracy: Option<f64>,
    pub(crate) frequency_of_coarse: f64,
}

impl Fit {
    pub(crate) fn new(analyzer: &Analyzer, level: f64, settings: &Settings) -> Result<Self> {
        let estimator =
            MomentEstimator::fit(analyzer.holdout(), analyzer.quantifier(), analyzer.held_out()?)?;
        let model =
            ModelAverage::of(estimator.template()).map(|average| Arc::clone(average.model()));
        let mut resting = estimator.resting().to_vec();
        resting.extend(
            model.iter().flat_map(|model| model.expected_features(estimator.source_prior())),
        );
        Ok(Self {
            analyzer: analyzer.clone(),
            estimator,
            model,
            resting,
            level,
            use_labels: settings.use_labels,
            id: settings.id.clone(),
            min_accuracy: settings.min_accuracy,
            frequency_of_coarse: frequency_of_coarse(analyzer.holdout().posteriors()),
        })
    }

    /// A row's label, if labels are used. That of no known class is the number of classes.
    pub(crate) fn label(&self, target: &Target<'_>, row: usize) -> Option<usize> {
        let unknown = target.is_unknown(row).then(|| target.posteriors().n_classes());
        unknown.or(target.label(row)).filter(|_| self.use_labels)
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
