//! A built-in quantifier that can be saved.

use ls_core::{Classes, Posteriors, Prior};
use serde::{Deserialize, Serialize};

use crate::encoded::Encoded;
use crate::error::{Error, Result};
use crate::estimate::Estimate;
use crate::holdout::Holdout;
use crate::interval::Interval;
use crate::passes::Pass;
use crate::quantifier::{Quantifier, forward_quantifier};
use crate::registry;
use crate::summary::{Summary, posteriors_from};

const KIND: &str = "quantifier";
const VERSION: u32 = 1;

/// A method of the [`registry`], fitted, that can be saved and loaded.
///
/// What is saved is the method's name and the holdout. Loading fits again, which involves nothing
/// random, so the estimates are the same to the bit.
#[derive(Debug)]
pub struct StorableQuantifier {
    method: String,
    holdout: Holdout,
    inner: Box<dyn Quantifier>,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    method: String,
    classes: Vec<String>,
    /// Absent where it is the label frequency.
    train_prior: Option<Vec<f64>>,
    labels: Vec<usize>,
    posteriors: Vec<f64>,
}

impl StorableQuantifier {
    /// Fits the method that a name, with any settings, stands for.
    pub fn fit(method: &str, holdout: &Holdout) -> Result<Self> {
        Ok(Self {
            inner: registry::method(method)?.fit(holdout)?,
            method: method.to_owned(),
            holdout: holdout.clone(),
        })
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
        let holdout = &self.holdout;
        let stored = Stored {
            method: self.method.clone(),
            classes: holdout.classes().iter().map(|class| class.name().to_owned()).collect(),
            train_prior: (holdout.train_prior() != holdout.label_prior())
                .then(|| holdout.train_prior().to_vec()),
            labels: holdout.labels().to_vec(),
            posteriors: holdout.posteriors().as_slice().to_vec(),
        };
        ls_kernels::seal(
            KIND,
            VERSION,
            &serde_json::to_vec(&stored).expect("plain data serialises"),
        )
    }

    /// Loads saved bytes. Damaged ones, and those of a newer format, are an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let content = ls_kernels::unseal(KIND, VERSION, bytes).map_err(Error::Stored)?;
        let damaged = || Error::Stored(format!("the {KIND} is damaged"));
        let stored: Stored = serde_json::from_slice(content).map_err(|_| damaged())?;
        let classes = Classes::new(stored.classes)?;
        if stored.posteriors.len() != stored.labels.len() * classes.n_classes() {
            return Err(damaged());
        }
        let mut holdout = Holdout::from_indices(
            posteriors_from(stored.posteriors, classes.n_classes())?,
            &classes,
            &stored.labels,
        )?;
        if let Some(shares) = stored.train_prior {
            holdout = holdout.with_train_prior(Prior::new(shares)?)?;
        }
        Self::fit(&stored.method, &holdout)
    }
}

impl Quantifier for StorableQuantifier {
    forward_quantifier!(self => self.inner);
}
