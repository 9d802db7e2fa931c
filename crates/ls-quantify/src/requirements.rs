use crate::error::{Error, Result};
use crate::prediction::Prediction;

/// What a method needs, so that a caller can ask before any work, and need not know its name.
///
/// The default is that of a method of which nothing is known: it takes any number of classes, and
/// needs probabilities, the training prior and the rows of a batch.
///
/// ```
/// use ls_quantify::{Acc, Hdy, Method};
///
/// assert!(!Acc::new().requirements().needs_probabilities());
/// assert!(Hdy::new().requirements().check_classes(3).is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requirements {
    /// The method's title, if it is for two classes only.
    two_classes: Option<&'static str>,
    probabilities: bool,
    several_passes: bool,
    whole_batch: bool,
    train_prior: bool,
    calibrates: bool,

    class_order: bool,
    turns: bool,
    holdout_scores: bool,
    periods: bool,
}

impl Default for Requirements {
    fn default() -> Self {
        Self::mixture().with_train_prior()
    }
}

impl Requirements {
    /// Those of moment matching: one pass, and probabilities unless the prediction is hard.
    pub fn moments(prediction: Prediction) -> Self {
        Self {
            probabilities: prediction == Prediction::Soft,
            several_passes: false,
            ..Self::mixture()
        }
    }

    /// Those of a mixture likelihood: probabilities, and several passes over the rows.
    pub fn mixture() -> Self {
        Self {
            two_classes: None,
            probabilities: true,
            several_passes: true,
            whole_batch: false,
            train_prior: false,
            calibrates: false,

            class_order: false,
            turns: false,
            holdout_scores: true,
            periods: false,
        }
    }

    /// Adds that there must be two classes. The error calls the method `title`.
    #[must_use]
    pub fn with_two_classes(self, title: &'static str) -> Self {
        Self { two_classes: Some(title), ..self }
    }

    /// Adds that the estimate depends on the holdout's training prior.
    #[must_use]
    pub fn with_train_prior(self) -> Self {
        Self { train_prior: true, ..self }
    }

    pub(crate) fn with_calibration(self) -> Self {
        Self {
            calibrates: true,
            holdout_scores: true,
            probabilities: true,
            train_prior: true,
            ..self
        }
    }

    /// Says that predicted labels alone are enough.
    #[must_use]
    pub fn without_probabilities(self) -> Self {
        Self { probabilities: false, ..self }
    }

    /// Says that it takes the classifier's scores at their word, and learns nothing from the holdout's.
    #[must_use]
    pub fn without_holdout_scores(self) -> Self {
        Self { holdout_scores: false, ..self }
    }

    /// Whether it learns from the holdout's scores, so that a target must be scored as the holdout was.
    pub fn needs_holdout_scores(self) -> bool {
        self.holdout_scores
    }

    /// Says whether it learns from the holdout's [periods](crate::Holdout::holdout_by).
    #[must_use]
    pub fn with_periods(self, periods: bool) -> Self {
        Self { periods, ..self }
    }

    /// Whether it learns from the holdout's periods.
    pub fn uses_periods(self) -> bool {
        self.periods
    }

    /// Says that its answer depends on the order of the classes.
    #[must_use]
    pub fn with_class_order(self, class_order: bool) -> Self {
        Self { class_order, ..self }
    }

    /// Whether its answer depends on the order of the classes.
    pub fn needs_class_order(self) -> bool {
        self.class_order
    }

    /// Adds that it cannot [solve in passes](crate::Quantifier::solve_in_passes).
    #[must_use]
    pub fn with_whole_batch(self) -> Self {
        Self { whole_batch: true, ..self }
    }

    /// Whether it needs all of a batch's rows in one place.
    pub fn needs_whole_batch(self) -> bool {
        self.whole_batch
    }

    /// Adds that an experiment must give it one batch at a time, in order.
    #[must_use]
    pub fn with_turns(self) -> Self {
        Self { turns: true, ..self }
    }

    /// Whether it [takes turns](Self::with_turns).
    pub fn needs_turns(self) -> bool {
        self.turns
    }

    /// What a method needs that runs both. It calibrates nothing by itself.
    #[cfg(feature = "more-methods")]
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            two_classes: self.two_classes.or(other.two_classes),
            probabilities: self.probabilities || other.probabilities,
            several_passes: self.several_passes || other.several_passes,
            whole_batch: self.whole_batch || other.whole_batch,
            train_prior: self.train_prior || other.train_prior,
            class_order: self.class_order || other.class_order,
            turns: self.turns || other.turns,
            periods: false,
            holdout_scores: self.holdout_scores || other.holdout_scores,
            calibrates: false,
        }
    }

    /// The same for a method that is given each class against the rest.
    #[cfg(feature = "more-methods")]
    pub(crate) fn for_each_class(self) -> Self {
        Self { two_classes: None, class_order: false, ..self.and(Self::moments(Prediction::Soft)) }
    }

    /// Whether it takes two classes only.
    pub fn needs_two_classes(self) -> bool {
        self.two_classes.is_some()
    }

    /// Whether predicted labels alone are not enough.
    pub fn needs_probabilities(self) -> bool {
        self.probabilities
    }

    /// Whether it returns to a batch's rows, so that its summaries grow with them.
    pub fn needs_several_passes(self) -> bool {
        self.several_passes
    }

    /// Whether its estimate depends on the training prior. Every method's correction does.
    pub fn needs_train_prior(self) -> bool {
        self.train_prior
    }

    /// Whether it has a [`Calibration`](crate::Calibration) in front.
    pub fn calibrates(self) -> bool {
        self.calibrates
    }

    /// Checks that it takes this many classes.
    ///
    /// # Errors
    ///
    /// [`Error::NotBinary`] if it does not.
    pub fn check_classes(self, n_classes: usize) -> Result<()> {
        match self.two_classes {
            Some(method) if n_classes != 2 => Err(Error::NotBinary { method, found: n_classes }),
            _ => Ok(()),
        }
    }
}
