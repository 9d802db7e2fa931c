//! A built-in quantifier that can be saved. `docs/formats.md` describes the format.

use ls_core::ndarray::Array2;
use ls_core::{Classes, Posteriors, Prior};
use ls_quantify::{Error, Holdout, Quantifier, Result};
use ls_store::{State, seal, unseal};
use serde::Deserialize;

use crate::registry;

const KIND: &str = "quantifier";

/// The format versions of a fit, and of a file for serving.
const FIT: u32 = 2;
const SERVING: u32 = 3;

/// A method of the [`registry`], fitted, that can be saved and loaded.
///
/// What is saved is its fitted state and its holdout's rows, sorted. Loading fits nothing, and the estimates
/// are the same, but for the rounding of sums over those rows.
///
/// ```
/// use ls_analyze::quantify::Quantifier;
/// use ls_analyze::{Holdout, Posteriors, StorableQuantifier};
///
/// let scores = Posteriors::binary(&[0.1, 0.4, 0.6, 0.9])?;
/// let fitted = StorableQuantifier::fit("em-bcts", &Holdout::new(scores.clone(), &[0, 1, 0, 1])?)?;
/// let loaded = StorableQuantifier::from_bytes(&fitted.to_bytes())?;
/// assert_eq!(loaded.estimate(&scores)?, fitted.estimate(&scores)?);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Debug)]
pub struct StorableQuantifier {
    method: String,
    holdout: Holdout,
    inner: Box<dyn Quantifier>,
    /// What an analyzer stored in the same file, so that saving again loses none of it.
    analysis: Option<State>,
}

impl StorableQuantifier {
    /// Fits the method that a name, with any settings, stands for.
    ///
    /// # Errors
    ///
    /// Those of [`registry::method`], and of the method's own fit.
    pub fn fit(method: &str, holdout: &Holdout) -> Result<Self> {
        let inner = registry::method(method)?.fit(holdout)?;
        Ok(Self { method: method.to_owned(), holdout: holdout.clone(), inner, analysis: None })
    }

    /// The method's name, with its settings.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// The holdout that it was fitted on, which has the class names.
    pub fn holdout(&self) -> &Holdout {
        &self.holdout
    }

    /// The bytes to save.
    pub fn to_bytes(&self) -> Vec<u8> {
        let bytes = Self::write(&self.method, &self.holdout, &self.inner, self.analysis.clone());
        bytes.expect("every method of the registry has a state")
    }

    /// Loads saved bytes. Those of version 1 hold no fitted state, and are fitted again.
    ///
    /// # Errors
    ///
    /// [`Error::Stored`] if they are damaged, of a newer format, saved for serving, or of something else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (version, content) = unseal(KIND, SERVING, bytes)?;
        let loaded = match version {
            1 => Self::from_version_1(content),
            FIT => Self::from_version_2(content),
            _ => Err(crate::serving::no_fit()),
        };
        loaded.map_err(|error| match error {
            Error::Stored(_) => error,
            _ => damaged(error),
        })
    }

    pub(crate) fn write(
        method: &str,
        holdout: &Holdout,
        quantifier: &dyn Quantifier,
        analysis: Option<State>,
    ) -> Result<Vec<u8>> {
        let mut state = State::default()
            .with_text("method", method)
            .with_part("holdout", holdout.state())
            .with_part("fitted", quantifier.fitted_state().ok_or(Error::CannotSave)?);
        if let Some(analysis) = analysis {
            state = state.with_part("analysis", analysis);
        }
        Ok(seal(KIND, FIT, &serde_json::to_vec(&state).expect("plain data serialises")))
    }

    pub(crate) fn take_analysis(&mut self) -> Option<State> {
        self.analysis.take()
    }

    fn from_version_2(content: &[u8]) -> Result<Self> {
        let state: State = serde_json::from_slice(content).map_err(damaged)?;
        let holdout = Holdout::restore(state.part("holdout")?)?;
        Ok(Self {
            method: state.text("method")?.to_owned(),
            inner: registry::restore(state.part("fitted")?, &holdout)?,
            analysis: state.part("analysis").ok().cloned(),
            holdout,
        })
    }

    fn from_version_1(content: &[u8]) -> Result<Self> {
        let stored: Version1 = serde_json::from_slice(content).map_err(damaged)?;
        let classes = Classes::new(stored.classes)?;
        let shape = (stored.labels.len(), classes.n_classes());
        let posteriors =
            Posteriors::new(Array2::from_shape_vec(shape, stored.posteriors).map_err(damaged)?)?;
        let mut holdout = Holdout::from_indices(posteriors, &classes, &stored.labels)?;
        if let Some(shares) = stored.train_prior {
            holdout = holdout.with_train_prior(Prior::new(shares)?)?;
        }
        Self::fit(&stored.method, &holdout)
    }
}

#[derive(Deserialize)]
struct Version1 {
    method: String,
    classes: Vec<String>,
    /// Absent where it is the label frequency.
    train_prior: Option<Vec<f64>>,
    labels: Vec<usize>,
    posteriors: Vec<f64>,
}

pub(crate) fn write_serving(state: &State) -> Vec<u8> {
    seal(KIND, SERVING, &serde_json::to_vec(state).expect("plain data serialises"))
}

/// The state in these bytes, if they were saved for serving.
pub(crate) fn read_serving(bytes: &[u8]) -> Result<Option<State>> {
    let (version, content) = unseal(KIND, SERVING, bytes)?;
    (version == SERVING).then(|| serde_json::from_slice(content).map_err(damaged)).transpose()
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Stored(format!("the {KIND} is damaged: {cause}"))
}

impl Quantifier for StorableQuantifier {
    ls_quantify::forward_quantifier!(self => self.inner);
}
