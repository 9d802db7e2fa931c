use std::borrow::Cow;
use std::sync::Arc;

use ls_calibrate::Scaling;
use ls_core::{Posteriors, Prior, Weights};
use ls_store::State;

use super::likelihood_model::{LikelihoodModel, RestoreModel};
use crate::bayes::bayes_rule;
use crate::error::{Error, Result};
use crate::holdout::Holdout;

/// What a fitted quantifier does to a classifier's posteriors before its weights apply: it moves
/// them from the training prior to its source prior and, if it calibrates, calibrates them.
///
/// Each row is treated alone. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Recalibration {
    steps: Vec<Step>,
    source_prior: Prior,
}

#[derive(Clone, Debug)]
enum Step {
    Reweight(Weights),
    Scale(Scaling),
    /// A model's likelihoods, as posteriors under a prior.
    Bayes(Arc<dyn LikelihoodModel>, Prior),
}

impl Recalibration {
    /// Moves posteriors from the holdout's training prior to `source_prior`.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a prior of other classes, or one that is too extreme to move to.
    pub fn moving_to(holdout: &Holdout, source_prior: &Prior) -> Result<Self> {
        let mut steps = Vec::new();
        if holdout.train_prior() != source_prior {
            steps.push(Step::Reweight(Weights::from_priors(holdout.train_prior(), source_prior)?));
        }
        Ok(Self { steps, source_prior: source_prior.clone() })
    }

    /// Turns a model's likelihoods into posteriors under `source_prior`, by Bayes' rule.
    pub fn from_likelihoods(model: Arc<dyn LikelihoodModel>, source_prior: &Prior) -> Self {
        Self {
            steps: vec![Step::Bayes(model, source_prior.clone())],
            source_prior: source_prior.clone(),
        }
    }

    /// A scaling that was fitted on a classifier's own scores, with rows weighted to `source_prior`.
    pub fn from_scaling(scaling: Scaling, source_prior: &Prior) -> Self {
        Self { steps: vec![Step::Scale(scaling)], source_prior: source_prior.clone() }
    }

    /// Adds a scaling, which was fitted on its results and for its source prior.
    #[must_use]
    pub fn then_scaling(mut self, scaling: Scaling) -> Self {
        self.steps.push(Step::Scale(scaling));
        self
    }

    pub(crate) fn then(&self, next: Self) -> Self {
        Self { steps: [self.steps.clone(), next.steps].concat(), ..next }
    }

    /// The prior that its results are calibrated for.
    pub fn source_prior(&self) -> &Prior {
        &self.source_prior
    }

    /// Whether it does more than move between priors.
    pub fn calibrates(&self) -> bool {
        self.steps.iter().any(|step| !matches!(step, Step::Reweight(_)))
    }

    /// The posteriors under the source prior.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`] if they have another number of classes.
    pub fn apply(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        let expected = self.source_prior.len();
        if posteriors.n_classes() != expected {
            return Err(Error::ClassCount {
                what: "the target",
                expected,
                found: posteriors.n_classes(),
            });
        }
        let mut rows = Cow::Borrowed(posteriors);
        for step in &self.steps {
            rows = Cow::Owned(match step {
                Step::Reweight(weights) => rows.reweight(weights)?,
                Step::Scale(scaling) => Posteriors::new(scaling.apply(&rows.view()))?,
                Step::Bayes(model, prior) => {
                    Posteriors::new(bayes_rule(model.likelihoods(&rows), prior))?
                }
            });
        }
        Ok(rows.into_owned())
    }

    /// What is saved of it.
    pub fn state(&self) -> State {
        let step = |step: &Step| match step {
            Step::Reweight(weights) => {
                State::of_kind("reweight").with_numbers("weights", weights.iter())
            }
            Step::Scale(scaling) => scaling.state(),
            Step::Bayes(model, prior) => model.state().with_numbers("prior", prior.iter()),
        };
        State::default()
            .with_parts("steps", self.steps.iter().map(step))
            .with_numbers("source_prior", self.source_prior.iter())
    }

    /// Opens a [`state`](Self::state).
    ///
    /// # Errors
    ///
    /// [`Error::Stored`](crate::Error::Stored) if it is damaged.
    pub fn restore(state: &State, n_classes: usize, model: RestoreModel) -> Result<Self> {
        let mut steps = Vec::new();
        for step in state.parts("steps")? {
            steps.push(match step.kind()? {
                "reweight" => Step::Reweight(Weights::new(step.vector("weights", n_classes)?)?),
                "scaling" => Step::Scale(Scaling::restore(step, n_classes)?),
                _ => Step::Bayes(model(step, n_classes)?, step.prior("prior", n_classes)?),
            });
        }
        Ok(Self { steps, source_prior: state.prior("source_prior", n_classes)? })
    }
}
