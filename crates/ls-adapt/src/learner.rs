//! The traits that users implement for models of their own.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use ls_core::{Posteriors, Prior, Weights};
use ls_quantify::{Prefitted, Warning};

use crate::dataset::Dataset;
use crate::error::{Error, Result, check_count};
use crate::features::Features;
use crate::parameters::Parameters;

/// The settings of a way to train a classifier with class weights.
pub trait Learner: Send + Sync {
    /// Trains a new classifier, with each row's loss multiplied by the weight of its class.
    ///
    /// The weights are used as they are, not normalised. The built-in learners refuse a weight
    /// of 0.
    ///
    /// # Errors
    ///
    /// A setting that is out of range, weights for other classes, or features that it cannot take.
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>>;

    /// Whether `fit` ignores its data and returns a classifier that was trained elsewhere.
    fn is_prefitted(&self) -> bool {
        false
    }

    /// Class weights that it multiplies into every fit, such as the costs of errors. They are part
    /// of the prior that it trains under, and an adapter keeps them in the classifier that it gives.
    ///
    /// # Errors
    ///
    /// [`Error::Count`] if they are for other classes than those of `data`.
    fn own_weights(&self, data: &Dataset) -> Result<Weights> {
        Ok(Weights::ones(data.n_classes())?)
    }

    /// Whether its features must stay in their own units, as counts must.
    fn needs_raw_features(&self) -> bool {
        false
    }

    /// Whether it reads sparse features as they are. If not, [`Validation`](crate::Validation) refuses
    /// more than 200 million values of them, zeros included.
    fn takes_sparse_features(&self) -> bool {
        self.is_prefitted()
    }

    /// Checks its settings, with no data.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] for one that is out of range.
    fn check_settings(&self) -> Result<()> {
        Ok(())
    }

    /// Text that differs whenever its settings do, by which an experiment refuses to resume with
    /// others. The default, the name of its type, suits a learner with no settings.
    fn definition(&self) -> String {
        std::any::type_name::<Self>().to_owned()
    }
}

/// A trained model that gives probabilities.
pub trait Classifier: Send + Sync {
    /// One row of probabilities per row of `x`, with one column per class of the training data.
    ///
    /// # Errors
    ///
    /// Features that it cannot take, such as another number of them.
    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors>;

    /// Reasons to doubt the training, such as a solver that stopped early.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    /// The prior that its probabilities are for, if it knows: that of its training rows, after any
    /// class weights. Without one, the label frequency of the data at hand is assumed.
    fn train_prior(&self) -> Option<Prior> {
        None
    }

    /// What a built-in classifier has learnt, so that it can be saved.
    fn parameters(&self) -> Option<Parameters> {
        None
    }
}

impl<C: Classifier + 'static> Learner for Prefitted<C> {
    fn fit(&self, _: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        if weights.iter().any(|&weight| weight != 1.0) {
            return Err(Error::CannotRetrain);
        }
        Ok(Box::new(self.shared()))
    }

    fn is_prefitted(&self) -> bool {
        true
    }

    fn definition(&self) -> String {
        let fingerprint =
            BuildHasherDefault::<DefaultHasher>::new().hash_one(self.shared().parameters());
        format!("{} {fingerprint:x}", std::any::type_name::<C>())
    }
}

macro_rules! forward_through {
    ($($pointer:ident),*) => {$(
        impl<T: Learner + ?Sized> Learner for $pointer<T> {
            fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
                (**self).fit(data, weights)
            }
            fn is_prefitted(&self) -> bool {
                (**self).is_prefitted()
            }
            fn own_weights(&self, data: &Dataset) -> Result<Weights> {
                (**self).own_weights(data)
            }
            fn needs_raw_features(&self) -> bool {
                (**self).needs_raw_features()
            }
            fn takes_sparse_features(&self) -> bool {
                (**self).takes_sparse_features()
            }
            fn check_settings(&self) -> Result<()> {
                (**self).check_settings()
            }
            fn definition(&self) -> String {
                (**self).definition()
            }
        }

        impl<T: Classifier + ?Sized> Classifier for $pointer<T> {
            fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
                (**self).predict_proba(x)
            }
            fn warnings(&self) -> Vec<Warning> {
                (**self).warnings()
            }
            fn train_prior(&self) -> Option<Prior> {
                (**self).train_prior()
            }
            fn parameters(&self) -> Option<Parameters> {
                (**self).parameters()
            }
        }
    )*};
}
forward_through!(Box, Arc);

/// A built-in classifier, which knows the prior that these data and weights make.
pub(crate) fn trained_under(
    classifier: impl Classifier + 'static,
    data: &Dataset,
    weights: &Weights,
) -> Result<Box<dyn Classifier>> {
    Ok(Box::new(WithPrior { classifier, prior: weights.target_prior(data.prior())? }))
}

struct WithPrior<C> {
    classifier: C,
    prior: Prior,
}

impl<C: Classifier> Classifier for WithPrior<C> {
    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        self.classifier.predict_proba(x)
    }

    fn warnings(&self) -> Vec<Warning> {
        self.classifier.warnings()
    }

    fn train_prior(&self) -> Option<Prior> {
        Some(self.prior.clone())
    }

    fn parameters(&self) -> Option<Parameters> {
        self.classifier.parameters()
    }
}

/// The prior of a classifier that `learner` gave for `data`: the one that it states, or else that
/// of the data after the learner's own weights. One from elsewhere may have none.
pub(crate) fn train_prior(
    learner: &dyn Learner,
    classifier: &dyn Classifier,
    data: &Dataset,
) -> Result<Option<Prior>> {
    match classifier.train_prior() {
        None if !learner.is_prefitted() => {
            Ok(Some(learner.own_weights(data)?.target_prior(data.prior())?))
        }
        stated => Ok(stated),
    }
}

/// Trains with a weight of 1 for each class.
pub(crate) fn fit_unweighted(learner: &dyn Learner, data: &Dataset) -> Result<Box<dyn Classifier>> {
    learner.fit(data, &Weights::ones(data.n_classes())?)
}

/// Predicts, and checks the shape of the answer, since the classifier may be a user's.
pub(crate) fn predict(
    classifier: &dyn Classifier,
    x: &Features<'_>,
    n_classes: usize,
) -> Result<Posteriors> {
    let posteriors = classifier.predict_proba(x)?;
    check_count("rows from the classifier", x.n_rows(), posteriors.n_rows())?;
    check_count("classes from the classifier", n_classes, posteriors.n_classes())?;
    Ok(posteriors)
}

impl std::fmt::Debug for dyn Learner + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Learner").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for dyn Classifier + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Classifier").finish_non_exhaustive()
    }
}
