//! A trained classifier as it is saved. `docs/files.md` describes the format.

use ls_core::{Classes, Label, Posteriors, Weights};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::features::Features;
use crate::learner::{Classifier, predict};
use crate::learners::{Parameters, Trained};
use crate::preprocessing::{Preprocessor, Steps};

const KIND: &str = "model";
const VERSION: u32 = 1;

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
    rescaling: Option<Weights>,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    classes: Vec<String>,
    preprocessor: Option<Steps>,
    classifier: Trained,
    /// The weights of the rescale strategy.
    rescaling: Option<Vec<f64>>,
}

impl Model {
    /// Freezes a built-in classifier. For an adapted one, see
    /// [`AdaptedClassifier::to_model`](crate::AdaptedClassifier::to_model).
    pub fn new<L: Label>(classifier: &dyn Classifier, classes: &Classes<L>) -> Result<Self> {
        Self::rescaled(classifier, classes, None)
    }

    pub(crate) fn rescaled<L: Label>(
        classifier: &dyn Classifier,
        classes: &Classes<L>,
        weights: Option<&Weights>,
    ) -> Result<Self> {
        let Parameters(classifier) = classifier.parameters().ok_or(Error::CannotSave)?;
        let classes = classes.labels().iter().map(ToString::to_string).collect();
        Self::checked(Stored {
            classes,
            preprocessor: None,
            classifier,
            rescaling: weights.map(|weights| weights.to_vec()),
        })
    }

    /// Stores with it the preprocessing that its features come from.
    pub fn with_preprocessor(self, preprocessor: Preprocessor) -> Result<Self> {
        Self::checked(Stored { preprocessor: Some(preprocessor.steps), ..self.stored })
    }

    fn checked(stored: Stored) -> Result<Self> {
        let classes = Classes::new(stored.classes.clone())?;
        let rescaling = stored.rescaling.clone().map(Weights::new).transpose()?;
        let preprocessor = stored.preprocessor.clone().map(Preprocessor::new);
        let fits = |(n_features, n_classes): (usize, usize)| {
            let is_fed =
                preprocessor.as_ref().is_none_or(|preprocessor| preprocessor.gives(n_features));
            is_fed && n_features > 0 && n_classes == classes.n_classes()
        };
        if !stored.classifier.shape().is_some_and(fits) {
            return Err(Error::Stored(format!("the parts of the {KIND} do not fit together")));
        }
        Ok(Self {
            classifier: stored.classifier.clone().into_classifier()?,
            stored,
            classes,
            preprocessor,
            rescaling,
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
        ls_kernels::seal(
            KIND,
            VERSION,
            &serde_json::to_vec(&self.stored).expect("plain data serialises"),
        )
    }

    /// Loads saved bytes. Damaged ones, and those of a newer format, are an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let content = ls_kernels::unseal(KIND, VERSION, bytes).map_err(Error::Stored)?;
        Self::checked(
            serde_json::from_slice(content)
                .map_err(|error| Error::Stored(format!("the {KIND} is damaged: {error}")))?,
        )
    }
}

impl Classifier for Model {
    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        let mut posteriors = predict(&self.classifier, x, self.classes.n_classes())?;
        self.rescaling.iter().try_for_each(|weights| posteriors.reweight_in_place(weights))?;
        Ok(posteriors)
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Model")
            .field("classes", &self.classes)
            .field("rescaling", &self.rescaling)
            .finish_non_exhaustive()
    }
}
