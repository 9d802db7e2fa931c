use std::fmt;

use ls_core::ClassId;

/// A reason to doubt a result. It displays as a message for people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    kind: WarningKind,
    classes: Vec<ClassId>,
    message: String,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// The classifier's outputs do not separate the named classes.
    IndistinguishableClasses,
    /// The named classes are separated so weakly that noise in their shares is much amplified.
    IllConditioned,
    /// The target batch is too small to show a class mix.
    TooFewRows,
    /// The named classes have very few labelled rows.
    RareClass,
    /// The regulariser, more than the data, set the weights of the named classes.
    RegularizerDominates,
    /// The mean posteriors do not match the prior that the classifier is said to be trained on.
    TrainPriorMismatch,
    /// A solver stopped before its optimality conditions held.
    NotConverged,
    /// Class weights were imitated by resampling.
    ApproximateWeights,
    /// Missing feature values were filled in from the training rows.
    MissingValues,
    /// A text feature has values that the training rows do not.
    UnseenCategories,
    /// A feature looks like an identifier.
    IdentifierColumn,
    /// Anything else, such as a warning from a user's own method.
    Other,
    /// No mix of the holdout's classes explains the target.
    AssumptionRejected,
    /// Something was assumed or skipped in reading or writing rows.
    File,
    /// The holdout looks like rows that the classifier was trained on.
    TrainedOnHoldout,
    /// The holdout has too few periods to learn how it drifts.
    TooFewPeriods,
    /// The holdout has periods, and the method learns nothing from them.
    UnusedPeriods,
    /// The target's labelled rows do not look like a random sample of it.
    LabelsNotRandom,
    /// The target's labels contradict the estimate that assumes label shift.
    LabelsDisagree,
    /// The target's labels were to be used, and it has none.
    NoLabels,
    /// No threshold reaches the wanted precision.
    GoalNotReached,
    /// The named classes are in every prediction set.
    AlwaysInSet,
    /// A monitor counted rows as new that equal earlier ones, as chance explains.
    EqualRows,
    /// Another order of the holdout's columns fits its labels far better.
    ColumnOrder,
    /// The holdout's scores take few values and the target's take others, so the assumption is not tested.
    Rescored,
}

impl WarningKind {
    /// The kinds that a built-in method can give, and so that a stored fit can hold.
    pub(crate) const OF_METHODS: [Self; 7] = [
        Self::IndistinguishableClasses,
        Self::IllConditioned,
        Self::TooFewRows,
        Self::RareClass,
        Self::RegularizerDominates,
        Self::TrainPriorMismatch,
        Self::NotConverged,
    ];

    /// The kind in snake case, as JSON reports give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::IndistinguishableClasses => "indistinguishable_classes",
            Self::IllConditioned => "ill_conditioned",
            Self::TooFewRows => "too_few_rows",
            Self::RareClass => "rare_class",
            Self::RegularizerDominates => "regularizer_dominates",
            Self::TrainPriorMismatch => "train_prior_mismatch",
            Self::NotConverged => "not_converged",
            Self::ApproximateWeights => "approximate_weights",
            Self::MissingValues => "missing_values",
            Self::UnseenCategories => "unseen_categories",
            Self::IdentifierColumn => "identifier_column",
            Self::Other => "other",
            Self::AssumptionRejected => "assumption_rejected",
            Self::File => "file",
            Self::TrainedOnHoldout => "trained_on_holdout",
            Self::TooFewPeriods => "too_few_periods",
            Self::UnusedPeriods => "unused_periods",
            Self::LabelsNotRandom => "labels_not_random",
            Self::LabelsDisagree => "labels_disagree",
            Self::NoLabels => "no_labels",
            Self::GoalNotReached => "goal_not_reached",
            Self::AlwaysInSet => "always_in_set",
            Self::EqualRows => "equal_rows",
            Self::ColumnOrder => "column_order",
            Self::Rescored => "rescored",
        }
    }
}

impl Warning {
    /// A warning about the result as a whole.
    pub fn new(kind: WarningKind, message: impl fmt::Display) -> Self {
        Self { kind, classes: Vec::new(), message: message.to_string() }
    }

    /// A warning that names classes, or `None` if there are none to name.
    pub fn about(
        kind: WarningKind,
        classes: Vec<ClassId>,
        message: impl fmt::Display,
    ) -> Option<Self> {
        let message = (!classes.is_empty()).then(|| format!("{}: {message}", list(&classes)))?;
        Some(Self { kind, classes, message })
    }

    pub(crate) fn from_parts(kind: WarningKind, classes: Vec<ClassId>, message: &str) -> Self {
        Self { kind, classes, message: message.to_owned() }
    }

    /// The same warning, with its place before its message.
    #[must_use]
    pub fn placed(self, place: &str) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// What the warning is about.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }

    /// The classes concerned, if it is about particular ones.
    pub fn classes(&self) -> &[ClassId] {
        &self.classes
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// "class 'a'" or "classes 'a', 'b'", cut short where a line would not hold them.
pub(crate) fn list(classes: &[ClassId]) -> String {
    const SHOWN: usize = 10;
    let names: Vec<String> = classes.iter().take(SHOWN).map(ToString::to_string).collect();
    match classes.len() {
        1 => format!("class {}", names[0]),
        ..=SHOWN => format!("classes {}", names.join(", ")),
        count => format!("classes {} and {} more", names.join(", "), count - SHOWN),
    }
}
