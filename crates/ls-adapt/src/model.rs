//! A trained classifier as it is saved. `docs/formats.md` describes the format.

use ls_core::{Classes, Label, Posteriors, Prior, Weights};
use ls_decide::Decider;
use ls_quantify::Corrector;
use ls_store::{State, seal, unseal};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::features::Features;
use crate::learner::{Classifier, predict};
use crate::learners::Trained;
use crate::preprocessing::{Preprocessor, Steps};

const KIND: &str = "model";

/// Version 2 adds a calibration, a decider and sparse preprocessing. A model with none of them is still
/// written as version 1.
const UNCALIBRATED: u32 = 1;
const CALIBRATED: u32 = 2;

/// A built-in classifier with its class names and any preprocessing, frozen so that it can be
/// saved. A loaded model predicts the same, to the bit.
///
/// ```
/// use ls_adapt::{Classifier, Dataset, Features, Learner, Logistic, Model, Weights};
///
/// let data = Dataset::new(Features::from_rows(&[[0.0], [1.0]])?, &["no", "yes"])?;
/// let classifier = Logistic::new().fit(&data, &Weights::ones(2)?)?;
/// let bytes = Model::new(&classifier, data.classes())?.to_bytes();
///
/// let loaded = Model::from_bytes(&bytes)?;
/// assert_eq!(loaded.predict_proba(data.features())?, classifier.predict_proba(data.features())?);
/// # Ok::<(), ls_adapt::Error>(())
/// ```
pub struct Model {
    stored: Stored,
    classes: Classes<String>,
    preprocessor: Option<Preprocessor>,
    classifier: Box<dyn Classifier>,
    corrector: Option<Corrector>,
    train_prior: Option<Prior>,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    classes: Vec<String>,
    preprocessor: Option<Steps>,
    classifier: Trained,
    /// The weights of the rescale strategy.
    rescaling: Option<Vec<f64>>,
    /// The calibration that comes before those weights.
    calibration: Option<State>,
    /// The prior that its probabilities are for.
    train_prior: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decider: Option<Decider>,
}

impl Model {
    /// Freezes a built-in classifier. For an adapted one, see
    /// [`AdaptedClassifier::to_model`](crate::AdaptedClassifier::to_model).
    ///
    /// # Errors
    ///
    /// [`Error::CannotSave`] for any other classifier, and [`Error::Stored`] for another number of
    /// classes.
    pub fn new<L: Label>(classifier: &dyn Classifier, classes: &Classes<L>) -> Result<Self> {
        let parameters = classifier.parameters().ok_or(Error::CannotSave)?;
        Self::checked(Stored {
            classes: classes.labels().iter().map(ToString::to_string).collect(),
            preprocessor: None,
            classifier: serde_json::from_str(&parameters.0).map_err(|_| Error::CannotSave)?,
            rescaling: None,
            calibration: None,
            train_prior: classifier.train_prior().map(|prior| prior.to_vec()),
            decider: None,
        })
    }

    /// Adds a correction, after which its probabilities are for `prior`.
    pub(crate) fn with_corrector(self, corrector: &Corrector, prior: &Prior) -> Result<Self> {
        Self::checked(Stored {
            rescaling: Some(corrector.weights().to_vec()),
            calibration: corrector.calibration_state()?,
            train_prior: Some(prior.to_vec()),
            ..self.stored
        })
    }

    /// Stores with it the preprocessing that its features come from.
    ///
    /// # Errors
    ///
    /// [`Error::Stored`] if that gives another number of features.
    pub fn with_preprocessor(self, preprocessor: Preprocessor) -> Result<Self> {
        Self::checked(Stored { preprocessor: Some(preprocessor.steps), ..self.stored })
    }

    /// Stores with it what decides on its probabilities.
    ///
    /// # Errors
    ///
    /// [`Error::Stored`] if that is for another number of classes.
    pub fn with_decider(self, decider: Decider) -> Result<Self> {
        Self::checked(Stored {
            decider: Some(decider).filter(|new| *new != Decider::default()),
            ..self.stored
        })
    }

    /// What decides on its probabilities, if that was stored.
    pub fn decider(&self) -> Option<&Decider> {
        self.stored.decider.as_ref()
    }

    fn checked(stored: Stored) -> Result<Self> {
        let classes = Classes::new(stored.classes.clone())?;
        let mut corrector = None;
        if let Some(weights) = &stored.rescaling {
            let plain = Corrector::from_weights(&classes, Weights::new(weights.clone())?)?;
            corrector = Some(match &stored.calibration {
                Some(state) => plain.with_calibration_state(state, ls_auto::restore_likelihood)?,
                None => plain,
            });
        }
        let train_prior = stored.train_prior.clone().map(Prior::new).transpose()?;
        let preprocessor = stored.preprocessor.clone().map(Preprocessor::new);
        let fits = |(n_features, n_classes): (usize, usize)| {
            let is_fed =
                preprocessor.as_ref().is_none_or(|preprocessor| preprocessor.gives(n_features));
            is_fed && n_features > 0 && n_classes == classes.n_classes()
        };
        let decides = stored
            .decider
            .as_ref()
            .is_none_or(|decider| decider.check(classes.n_classes()).is_ok());
        if !decides || !stored.classifier.shape().is_some_and(fits) {
            return Err(Error::Stored(format!("the parts of the {KIND} do not fit together")));
        }
        Ok(Self {
            classifier: stored.classifier.clone().into_classifier()?,
            stored,
            classes,
            preprocessor,
            corrector,
            train_prior,
        })
    }

    /// The classes, in the order of the posteriors' columns.
    pub fn classes(&self) -> &Classes<String> {
        &self.classes
    }

    /// The preprocessing to apply before predicting, if it has any.
    pub fn preprocessor(&self) -> Option<&Preprocessor> {
        self.preprocessor.as_ref()
    }

    /// The bytes to save.
    pub fn to_bytes(&self) -> Vec<u8> {
        let is_sparse = self.stored.preprocessor.as_ref().is_some_and(|steps| steps.is_sparse);
        let version =
            if is_sparse || self.stored.calibration.is_some() || self.stored.decider.is_some() {
                CALIBRATED
            } else {
                UNCALIBRATED
            };
        seal(KIND, version, &serde_json::to_vec(&self.stored).expect("plain data serialises"))
    }

    /// Whether [its bytes](Self::to_bytes) hold training rows, and so should be kept private. Those of k-NN do, and
    /// so may those of a model that release 0.2's `auto` rescaled.
    pub fn saves_rows(&self) -> bool {
        let steps = self
            .stored
            .calibration
            .iter()
            .flat_map(|state| state.parts("steps").unwrap_or_default());
        matches!(self.stored.classifier, Trained::Neighbors(_))
            || steps.filter_map(|step| step.kind().ok()).any(|kind| kind == "ensemble")
    }

    /// Loads saved bytes.
    ///
    /// # Errors
    ///
    /// [`Error::Stored`] if they are damaged, of a newer format, or of something else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (_, content) = unseal(KIND, CALIBRATED, bytes)?;
        Self::checked(
            serde_json::from_slice(content)
                .map_err(|error| Error::Stored(format!("the {KIND} is damaged: {error}")))?,
        )
    }
}

impl Classifier for Model {
    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        let posteriors = predict(&self.classifier, x, self.classes.n_classes())?;
        match &self.corrector {
            Some(corrector) => Ok(corrector.correct(&posteriors)?),
            None => Ok(posteriors),
        }
    }

    fn train_prior(&self) -> Option<Prior> {
        self.train_prior.clone()
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Model")
            .field("classes", &self.classes)
            .field("rescaling", &self.stored.rescaling)
            .finish_non_exhaustive()
    }
}
