/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an analysis failed. Rows count from 0, within the block that was given unless stated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] ls_core::Error),

    #[error(transparent)]
    Quantify(#[from] ls_quantify::Error),

    #[error(transparent)]
    Decide(#[from] ls_decide::Error),

    #[error("a precision or a recall is that of the positive class; say which of {} that is", .classes.join(" and "))]
    #[non_exhaustive]
    NoPositiveClass { classes: Vec<String> },

    #[error("{what} for a retrained classifier needs its scores out of sample")]
    #[non_exhaustive]
    NeedsValidation { what: &'static str },

    #[error(
        "there are only verdicts, and so no score to put a threshold on; decide by costs instead"
    )]
    NoScore,

    #[error("there are {rows} rows but {found} {what}")]
    #[non_exhaustive]
    RowCount { what: &'static str, rows: usize, found: usize },

    #[error("expected {expected} classes, found {found}")]
    #[non_exhaustive]
    ClassCount { expected: usize, found: usize },

    #[error("there are only predicted labels, and {what} needs probabilities{advice}")]
    #[non_exhaustive]
    NeedsProbabilities { what: String, advice: String },

    #[error("row {row}: there are more groups than the limit of {limit}")]
    #[non_exhaustive]
    TooManyGroups { row: usize, limit: usize },

    #[error("row {row}: there is no estimate for the group '{group}'")]
    #[non_exhaustive]
    UnknownGroup { row: usize, group: String },

    #[error("there is a correction for each group, so each row needs its group")]
    GroupsNeeded,

    #[error("the rows have groups, but the target that they belong with had none")]
    GroupsNotTaken,

    /// `first_row` counts over all the blocks of a target.
    #[error("row {first_row} and all others{} have a count or a weight of 0", in_group(.group))]
    #[non_exhaustive]
    NoWeight { first_row: usize, group: Option<String> },

    #[error("group '{group}': {source}")]
    #[non_exhaustive]
    InGroup { group: String, source: ls_quantify::Error },

    #[error(
        "row {row} is impossible under the target prior, so its posterior is undefined: all of \
         its probability is on classes whose weight is 0"
    )]
    #[non_exhaustive]
    UndefinedRow { row: usize },

    #[error("this quantifier holds no correction, since it was saved without a target")]
    NoCorrection,

    #[error(
        "there are {verdicts} different verdicts for {classes} classes. The shares of so few verdicts \
         fit many class mixes, so have the judge tell more apart, or merge classes{advice}"
    )]
    #[non_exhaustive]
    TooFewVerdicts { verdicts: usize, classes: usize, advice: &'static str },

    #[error("row {row}: the pick weight is {value}; it must be from 1 to 1e15, as pick gave it")]
    #[non_exhaustive]
    PickWeight { row: usize, value: f64 },

    #[error("there is no holdout, and no row{} has a label; label some, or give a holdout", in_group(.group))]
    #[non_exhaustive]
    NoLabels { group: Option<String> },

    #[error(
        "{what} needs intervals, so it cannot go with the point alone, or with a method that has none"
    )]
    #[non_exhaustive]
    NeedsIntervals { what: &'static str },

    #[error(
        "row {row} stands for several rows, and one label cannot; give them one by one to pick from"
    )]
    #[non_exhaustive]
    CountedPick { row: usize },

    #[error(transparent)]
    Time(#[from] ls_time::Error),

    #[error(transparent)]
    Regression(#[from] ls_survey::regression::Error),

    #[error("a regression is of one class's share; say which of {} that is", .classes.join(", "))]
    #[non_exhaustive]
    NoOutcome { classes: Vec<String> },

    #[error("no covariate has the category '{category}' to take for its reference")]
    #[non_exhaustive]
    NoCategory { category: String },

    #[error("no covariate has times in the stated format")]
    NoTimes,

    #[error("a comparison needs at least two groups")]
    OneGroup,

    #[error("there is no group '{group}' to compare with; the first are {}", .groups.join(", "))]
    #[non_exhaustive]
    NoReference { group: String, groups: Vec<String> },

    #[error(
        "the classifier was trained on the holdout's rows, it seems: {evidence}. The estimate would be wrong, so \
         score the holdout by cross-validation, or label rows that the classifier has not seen"
    )]
    #[non_exhaustive]
    TrainedOnHoldout { evidence: &'static str },

    #[error(
        "the labelled rows{} are no random sample, since their scores are unlike the others'; label the rows that \
         pick chooses or a random sample, or give a holdout",
        in_group(.group)
    )]
    #[non_exhaustive]
    LabelsNotRandom { group: Option<String> },

    #[error(
        "most labels{} are none of the classes; spell them as the classes are, and leave a cell empty where there is no label. \
         If they are of new classes, label more rows of the known ones, or add those classes to the classifier",
        in_group(.group)
    )]
    #[non_exhaustive]
    MostlyUnknown { group: Option<String> },
}

impl Error {
    pub(crate) fn named(self, classes: &[String]) -> Self {
        if let Self::Decide(error) = self { Self::Decide(error.named(classes)) } else { self }
    }
}

fn in_group(group: &Option<String>) -> String {
    group.as_ref().map(|group| format!(" of the group '{group}'")).unwrap_or_default()
}

impl From<ls_store::Error> for Error {
    fn from(error: ls_store::Error) -> Self {
        Self::Quantify(error.into())
    }
}
